"""What may answer 200 in the place of a page: a login form, a denial, an error, a captcha, or a notice of an outage."""

import re
from collections import defaultdict
from enum import Enum, auto
from itertools import filterfalse
from typing import NamedTuple
from urllib.parse import unquote

from intranet_crawler.documents.document import PageKind
from intranet_crawler.recent import Recent
from intranet_crawler.scope import urls
from intranet_crawler.scope.login_urls import is_login_url
from intranet_crawler.sites import login_forms, page_kinds
from intranet_crawler.sites.evidence import Page, Record, SiteStore, Url
from intranet_crawler.sites.installed import Installed
from intranet_crawler.sites.novelty import tokens_of
from intranet_crawler.states import Reason, Role

_FILE_NAME = re.compile(r"([^/=:]+)\.(?:pdf|rtf|(?:doc|xls|ppt)[xm]?|od[tsp]|ofd|wps|zip|rar)(?:\s*[(（].*)?$", re.I)
_FIGURES = re.compile(r"(?<![a-z])[a-z]*+\d[a-z\d-]*|/", re.I)  # numbers, and the ids of requests
_NOTICE_CHARS = 2000
_SEVERAL = -1  # in place of an id or a hash
_DIFFERENT_PAGES = 3  # so many different new texts are no notice


class StandIn(Enum):
    LOGIN_FORM = auto()
    DENIAL = auto()
    ERROR = auto()
    CAPTCHA = auto()
    WEB_PAGE = auto()  # in the place of a file, such as "your download will start"
    FRESH_EDIT = auto()  # its application says noindex for some days after an edit


class Sign(Enum):
    """What an answer shows of its site's state."""

    LIFE = auto()
    NOTHING = auto()
    STRANGER = auto()  # it is nothing like the page that it replaces
    NOTICE = auto()  # other URLs answer the same, or it says that it is no page
    MAINTENANCE = auto()  # other URLs answer the same, and it tells of a failure or of maintenance


class _Edit(NamedTuple):
    """The lines of main text in which an answer differs from its record, figures aside."""

    gained: list[str]
    lost: list[str]
    is_most: bool  # of the record


class StandIns:
    """For one server, in one visit."""

    def __init__(self, store: SiteStore, installed: Installed) -> None:
        self._store = store
        self._installed = installed
        self._facts: Recent[int, int] = Recent(200)
        self._new_texts: set[int] = set()  # since the last sign of life
        self._errors: Recent[str, bool] = Recent(20)
        self._doubtful_errors: dict[str, list[int]] = defaultdict(list)  # by their text

    def replaces_a_page(self, url: Url, page: Page) -> bool:
        old = self._store.record(url.id)
        return old is not None and old.title != page.title and not is_login_url(url.url)

    def of(self, url: Url, page: Page) -> StandIn | None:
        old = self._store.record(url.id)
        if old and self.replaces_a_page(url, page):
            is_new_form = page.login_form and old.kind != PageKind.LOGIN_FORM
            if is_new_form and not login_forms.has_kept_its_box(url, page, self._store.content(old.id).text):
                return StandIn.LOGIN_FORM
            if page_kinds.is_denial(page):
                return StandIn.DENIAL
        elif old and page_kinds.is_denial(page) and self._gives_way_to_a_denial(url, old, page):
            return StandIn.DENIAL
        if self._is_error(url, page, old):
            return StandIn.ERROR
        if page.is_captcha and url.depth:
            return StandIn.CAPTCHA
        if page.is_sent_as_page and self._replaces_a_file(url, page, old):
            return StandIn.WEB_PAGE
        return StandIn.FRESH_EDIT if old and self._is_freshly_edited(url, page) else None

    def exposed_by(self, url: Url, page: Page) -> list[int]:
        """For an error page: the URL that gave the same, and passed for an article."""
        same = self._doubtful_errors.get(_wording(page.title, page.text, url.url), [])
        return same[:1] if same[1:] == [url.id] else []

    def sign_of(self, url: Url, page: Page) -> Sign:
        old = self._store.record(url.id)
        is_out_of_service = page_kinds.is_out_of_service(page.title, page.main_text)
        if old and old.content_hash == page.content_hash:
            return Sign.NOTHING if is_out_of_service else self._life()
        edit = self._edit(url, old, page) if old else _Edit([], [], is_most=False)
        is_in_frame = old is not None and self._has_the_frame_of(old, page)
        if is_in_frame and not edit.lost:
            return Sign.NOTHING if is_out_of_service else self._life()

        is_missing = page_kinds.says_not_found(page)
        is_refusal = is_missing or page_kinds.is_denial(page)
        failure = "" if is_refusal else page_kinds.failure_in(page, edit.gained)
        # A notice may keep each page's title and template. Then it is known by the lines that it brings.
        text = "\n".join(edit.gained) if is_in_frame else _wording(page.title, page.text[:_NOTICE_CHARS], url.url)
        is_shared = not self._is_always(failure or text, "URL", url.id)
        is_same_edit = self._is_always(failure or text, "lost", hash(tuple(edit.lost)))
        if is_shared and is_same_edit and not edit.is_most:  # a banner has been replaced across the site
            failure = ""
        if is_in_frame and not (edit.is_most or failure):
            return self._life()
        if is_shared:
            return Sign.MAINTENANCE if is_out_of_service or failure else Sign.NOTICE
        if is_out_of_service or failure or is_missing:
            return Sign.NOTICE
        self._new_texts.add(hash(text))
        if is_in_frame or len(self._new_texts) >= _DIFFERENT_PAGES:
            return self._life()
        return Sign.STRANGER if old else Sign.NOTHING

    def _is_always(self, message: str, fact: str, value: int) -> bool:
        """Whether a fact has had this value each time that this message came."""
        key = hash((message, fact))
        is_same = self._facts.get(key) in (None, value)
        self._facts.put(key, value if is_same else _SEVERAL)
        return is_same

    def _edit(self, url: Url, old: Record, page: Page) -> _Edit:
        before = _wording("", self._store.content(old.id).main_text, url.url).split("\n")
        after = _wording("", page.main_text, url.url).split("\n")
        lost = _lines_only_in(before, after)
        return _Edit(_lines_only_in(after, before), lost, is_most=2 * sum(map(len, lost)) > sum(map(len, before)))

    def _gives_way_to_a_denial(self, url: Url, old: Record, page: Page) -> bool:
        """Under its own title. An article on that message had it all along, or keeps its other text."""
        edit = self._edit(url, old, page)
        return edit.is_most and page_kinds.denies_permission("\n".join(edit.gained))

    def _life(self) -> Sign:
        self._new_texts.clear()
        return Sign.LIFE

    def _has_the_frame_of(self, old: Record, page: Page) -> bool:
        return old.title == page.title and 2 * len(page.links) >= len(self._store.links_of(old.id))

    def _is_error(self, url: Url, page: Page, old: Record | None) -> bool:
        if page.content_type != page_kinds.HTML or url.role != Role.PAGE or not (url.depth or url.hops):
            return False
        if url.hops and url.referrer and page_kinds.is_error_page(page, url.url, self._store.url_of(url.referrer)):
            return True
        if not page_kinds.says_not_found(page):
            return False
        is_new_here = old.title != page.title if old else url.earlier_reason == Reason.SOFT_ERROR
        wording = _wording(page.title, page.text, url.url)
        if is_new_here or self._errors.get(wording) or not page_kinds.may_be_an_article(page):
            self._errors.put(wording, True)
            return True
        # It may be an article on that message, until another URL gives the same.
        same = self._doubtful_errors[wording]
        if url.id not in same:
            same.append(url.id)
        return len(same) > 1

    def _replaces_a_file(self, url: Url, page: Page, old: Record | None) -> bool:
        """A wiki's page about a file is linked by the file's name too, but it repeats that name."""
        if not page_kinds.is_short(page) or page.asks_password:
            return False
        if old:
            return not (old.content_type.startswith("text/") or old.content_type.endswith("xhtml+xml"))
        label = self._store.label_of(url.referrer, url.id) if url.referrer else ""
        names = [" ".join(tokens_of(found[1])) for found in map(_FILE_NAME.search, (unquote(url.url), label)) if found]
        shown = " ".join(tokens_of(f"{page.title} {page.text}")) if names else ""
        return bool(names) and not any(f" {name} " in f" {shown} " for name in names)

    def _is_freshly_edited(self, url: Url, page: Page) -> bool:
        """A page that is gone says `follow`."""
        installation = self._installed.at(url.url) if page.noindex and page.nofollow else None
        if not (installation and installation.application.noindex_after_edit):
            return False
        return self._store.content(url.id).main_text != page.main_text and not page_kinds.may_sign_in(page)


def _wording(title: str, text: str, url: str) -> str:
    """The same for every copy of a notice, though it tells the time or quotes the URL."""
    text = f"{title}\n{text}"
    path = urls.split(url)[1]
    return _FIGURES.sub("", text.replace(path, "") if path != "/" else text)


def _lines_only_in(lines: list[str], others: list[str]) -> list[str]:
    return list(filterfalse(set(others).__contains__, lines))
