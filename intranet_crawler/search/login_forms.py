"""Tells a form to sign in or sign up from a short page that merely has such a box, which the crawl takes for one."""

import re

from intranet_crawler.documents.document import PageKind
from intranet_crawler.scope.login_urls import is_login_url
from intranet_crawler.search.terms import TITLE_SEPARATOR
from intranet_crawler.store.searchable import Page
from intranet_crawler.text.wording import width

_LOGGING_IN = r"(?<![a-z])(?:log|sign)[ _-]?[io]n(?![a-z])|登[录錄入陆]"
_NAMES_LOGIN = re.compile(_LOGGING_IN, re.IGNORECASE)
_SIGNING_UP = r"sign[ _-]?up|regist(?:er|ration)(?: form)?|create(?: an?| your)?(?: new)? account|[注註][册冊]"
# "Register for the summer party" is content, so these words must be all of the title, less the site's name.
_NAMES_SIGN_UP = re.compile(rf"(?:(?:new )?user |新?用[户戶])?(?:{_SIGNING_UP})", re.IGNORECASE)
_PROMPTS = re.compile(
    f"{_LOGGING_IN}|{_SIGNING_UP}|password|user ?name|account|密[码碼]|[帐账帳][号號户]|用[户戶]名|©", re.IGNORECASE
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
    if any(_NAMES_SIGN_UP.fullmatch(part.strip()) for part in TITLE_SEPARATOR.split(page.title)):
        return True
    lines = page.content.main_text.split("\n")
    return not any(_is_sentence(line) and not _PROMPTS.search(line) for line in lines)


def _is_sentence(line: str) -> bool:
    return width(line) > (_SHORTEST_SENTENCE if _SENTENCE_END.search(line) else _LONGEST_LABEL)
