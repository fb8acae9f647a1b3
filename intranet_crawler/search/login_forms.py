"""Tells a login form from a short page that merely has a login box, which the crawl takes for one too."""

import re

from intranet_crawler.documents.document import PageKind
from intranet_crawler.scope.login_urls import is_login_url
from intranet_crawler.store.searchable import Page
from intranet_crawler.text.wording import width

_LOGGING_IN = r"(?<![a-z])(?:log|sign)[ _-]?[io]n(?![a-z])|登[录錄入陆]"
_NAMES_LOGIN = re.compile(_LOGGING_IN, re.IGNORECASE)
_PROMPTS = re.compile(
    f"{_LOGGING_IN}|password|user ?name|account|密[码碼]|[帐账帳][号號户]|用[户戶]名|©", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"[.!。！](?![a-z0-9])", re.IGNORECASE)
_SHORTEST_SENTENCE = 16  # cells
_LONGEST_LABEL = 40


def is_mere_login_form(page: Page) -> bool:
    """One that says something else is content."""
    if page.kind != PageKind.LOGIN_FORM:
        return False
    if _NAMES_LOGIN.search(page.title) or is_login_url(page.url):
        return True
    lines = page.content.main_text.split("\n")
    return not any(_is_sentence(line) and not _PROMPTS.search(line) for line in lines)


def _is_sentence(line: str) -> bool:
    return width(line) > (_SHORTEST_SENTENCE if _SENTENCE_END.search(line) else _LONGEST_LABEL)
