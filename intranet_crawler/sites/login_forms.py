"""Tells a form to sign in or sign up from a short page that merely has such a box."""

import re

from intranet_crawler.documents.document import PageKind
from intranet_crawler.scope.login_urls import is_among_articles, is_login_url
from intranet_crawler.sites import page_kinds
from intranet_crawler.sites.evidence import Page, Record, Url
from intranet_crawler.text.wording import TITLE_SEPARATOR, width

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
_LONGEST_PROMPT = 100


def is_account_form(url: Url, page: Page) -> bool:
    """Whatever menus stand around it. A front page or a redirect's target may greet its visitor as it likes."""
    if not (page.login_form or (page_kinds.is_short(page) and page_kinds.names_an_account(page))):
        return False
    if not page.asks_password:  # it may ask for the name first, or be an article on logging in
        return is_login_url(url.url) and max(map(width, page.main_text.split("\n"))) <= _LONGEST_PROMPT
    return not url.depth or url.hops > 0 or is_mere_form(url.url, page.title, page.main_text)


def has_its_sites_box(url: Url, page: Page, referrer: Record | None) -> bool:
    """Where other pages have a box too, one that says something is content, even if that is about logging in."""
    if referrer is None or not referrer.may_sign_in or (is_login_url(url.url) and not is_among_articles(url.url)):
        return False
    is_from_a_form = referrer.kind == PageKind.LOGIN_FORM and _names_a_form(referrer.url, referrer.title)
    return not is_from_a_form and any(map(_is_sentence, page.main_text.split("\n")))


def has_kept_its_box(url: Url, page: Page, earlier_text: str) -> bool:
    """Then it has only been edited, and no form has taken its place."""
    lines = page.text.split("\n")
    marks = set(filter(_PROMPTS.search, lines)) or set(filter(_is_sentence, lines))  # a box may have no labels
    return marks <= set(earlier_text.split("\n")) and not is_account_form(url, page)


def is_mere_form(url: str, title: str, main_text: str) -> bool:
    """For a short page with a password box. One that says something else is content."""
    says_more = any(_is_sentence(line) and not _PROMPTS.search(line) for line in main_text.split("\n"))
    return _names_a_form(url, title) or not says_more


def _names_a_form(url: str, title: str) -> bool:
    is_to_sign_up = any(_NAMES_SIGN_UP.fullmatch(part.strip()) for part in TITLE_SEPARATOR.split(title))
    return is_to_sign_up or bool(_NAMES_LOGIN.search(title)) or is_login_url(url)


def _is_sentence(line: str) -> bool:
    if _SENTENCE_END.search(line):
        return width(line) > _SHORTEST_SENTENCE
    return width(line) > _LONGEST_LABEL and not line.endswith((":", "："))
