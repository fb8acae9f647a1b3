"""What is known and learnt of each site, put to use: which URLs to ask for, and what each page is to its site."""

import json
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from intranet_crawler.documents.document import Document, PageKind
from intranet_crawler.extract.reading import Reading
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.server import Server
from intranet_crawler.scope import urls
from intranet_crawler.scope.recent import Recent
from intranet_crawler.sites.changes import Changes
from intranet_crawler.sites.families import Families, Miss
from intranet_crawler.sites.installed import Installed
from intranet_crawler.sites.known import Rule
from intranet_crawler.sites.lists import is_list
from intranet_crawler.sites.recurring import without_drawings
from intranet_crawler.sites.shapes import parts_of
from intranet_crawler.sites.shown import Memory, Shown
from intranet_crawler.sites.views import UNREAD, Face, Kinship, Likely, Views
from intranet_crawler.states import Reason, Refusal, Role
from intranet_crawler.store.catalogue import StoredPage
from intranet_crawler.store.urls import UrlRow

DEAD = ("http-404", "http-410", Reason.SOFT_ERROR)
_HTML = "text/html"
_FEEDS = ("application/rss+xml", "application/atom+xml")
_PAGES_LEARNT_AT_ONCE = 1000
_HALF_A_PAGE = 0.5
_WHOLE_PAGE = 0.9
_ANSWERS = {
    Miss.REPEAT: "kept giving text that the site had already shown",
    Miss.NOINDEX: "kept asking not to be indexed",
    Miss.MISSING: "kept answering that there is no such page",
    Miss.LOGIN: "kept asking for a login",
}


class Verdict(NamedTuple):
    kind: PageKind
    miss: Miss | None = None


@dataclass(frozen=True, slots=True)
class Lesson:
    """What else must change, now that one more URL has been judged."""

    reopened: list[str]  # families
    needless: list[int]  # records


def given_up(family: str, miss: Miss, reason: str = Reason.GIVEN_UP) -> Refusal:
    detail = (
        f"URLs like {family} {_ANSWERS[miss]}, so they are only sampled;"
        " INTRANET_ALWAYS_FOLLOW or INTRANET_TRAP_PATIENCE overrides this"
    )
    return Refusal(reason, detail, family)


def was_given_up(row: UrlRow) -> bool:
    return Reason.GIVEN_UP in (row.reason, row.earlier_reason)


class SiteModel:
    """One web server, in one visit. Its applications, and the families that were of no use, outlast the visit."""

    def __init__(self, context: Context, server: Server, memory: Memory) -> None:
        self._context = context
        self._server = server
        row = server.row
        self.installed = Installed(context.config.applications, json.loads(row.applications), self._chosen)
        self._families = Families(json.loads(row.given_up), context.config.trap_patience, context.visit_of(row.id))
        self._views = Views(lambda url: context.urls.find(url) is not None)
        self._shown = Shown(memory)
        self._unlearnt: deque[int] = deque(maxlen=_PAGES_LEARNT_AT_ONCE)  # shown, but not yet in `_shown`
        self._changes = Changes()
        self._missed: Recent[int, Kinship] = Recent(2000)  # pages that may yet lead to content
        server.note_applications(self.installed.as_stored())

    def rule_for(self, url: str) -> Rule | None:
        return self.installed.rule_for(url)

    def refuse_by_application(self, url: str) -> Refusal | None:
        installation = self.installed.at(url)
        rule = installation.rule_for(url) if installation else None
        if not (installation and rule) or self._context.gate.is_always_followed(url):
            return None
        return installation.refusal(rule)

    def kinship(self, row: UrlRow, reading: Reading | None = None) -> Kinship:
        """A start page, and what the user or an application's file vouches for, belong to no family."""
        is_vouched_for = self.rule_for(row.url) or self._context.gate.is_always_followed(row.url)
        if is_vouched_for or row.role != Role.PAGE or not row.depth or not row.url.startswith(urls.WEB):
            return Kinship(Likely.PAGE, ())
        # A file's title may be no more than the end of its URL.
        face = Face(reading.title, reading.main_text) if reading and reading.content_type == _HTML else UNREAD
        kinship = self._views.kinship(row.url, was_a_view=was_given_up(row), face=face)
        if kinship.likely is Likely.COPY and _is_history(*self._base_of(kinship)):
            return kinship._replace(likely=Likely.VIEW)  # there is no page of which it could be a copy
        if kinship.has_hash and row.referrer:
            referrer = self._context.urls.get(row.referrer)
            if _is_history(referrer, self._context.catalogue.get(referrer.id)):
                return kinship._replace(likely=Likely.REVISION)
        return kinship

    def refuse_by_family(self, row: UrlRow) -> Refusal | None:
        """For a URL whose turn has come. One with a record is always asked for, as is a redirect's target."""
        if not self._families.has_given_up:
            return None
        kinship = self.kinship(row)
        verdict = self._families.given_up(kinship)
        if verdict is None or row.hops or row.attempts or self._context.catalogue.get(row.id):
            return None
        family, miss = verdict
        if self._families.takes_sample(family, kinship):
            return None
        if row.earlier_reason in DEAD:  # it stays a broken link
            return given_up(family, miss, row.earlier_reason)
        return given_up(family, miss, Reason.LOGIN_REQUIRED if miss is Miss.LOGIN else Reason.GIVEN_UP)

    def is_given_up(self, kinship: Kinship) -> tuple[str, Miss] | None:
        return self._families.given_up(kinship)

    def recognise(self, url: str, reading: Reading) -> None:
        if reading.content_type == _HTML and self.installed.observe(url, reading.generator, reading.assets):
            self._server.note_applications(self.installed.as_stored())

    def judge(self, row: UrlRow, kinship: Kinship, reading: Reading) -> Verdict:
        """For a page that may have a record."""
        if rule := self.rule_for(row.url):
            return Verdict(PageKind.LIST if rule.kind == "list" else PageKind.CONTENT)
        if reading.login_form:
            return Verdict(PageKind.LOGIN_FORM, Miss.LOGIN)
        if kinship.likely is Likely.COPY and self._is_copy_of_base(kinship, reading):
            return Verdict(PageKind.HISTORY, Miss.REPEAT)
        lists = _is_list(row.url, reading)
        standing = PageKind.LIST if lists else PageKind.CONTENT
        if kinship.likely is Likely.COPY or (kinship.likely is Likely.PAGE and not kinship.base):
            self._note_shown(row, reading.content_type)
            return Verdict(standing)

        self._learn_shown_text()
        is_history = self._is_view_of_base(kinship, reading)
        adds = kinship.likely is Likely.PAGE or (not is_history and self._adds(row, kinship, reading, lists=lists))
        self._shown.add(reading.main_text, is_list=lists)
        if not adds:
            return Verdict(PageKind.HISTORY, Miss.REPEAT)
        return Verdict(PageKind.HISTORY if is_history else standing)

    def note_unchanged(self, row: UrlRow, old: StoredPage) -> None:
        if old.content_type == _HTML:
            self._changes.note_revisit(parts_of(row.url).section)
        if not self.rule_for(row.url):
            self._note_shown(row, old.content_type)

    def note_reread(self, row: UrlRow, old: StoredPage, document: Document, reading: Reading) -> None:
        """Before the new document and its links are stored."""
        if reading.content_type in _FEEDS:
            before = self._context.catalogue.content(row.id)
            self._changes.note_new_feed((row.id, old.changed_pass), before, document.content)
            return
        if old.content_type != _HTML:
            return
        section = parts_of(row.url).section
        self._changes.note_revisit(section)
        if old.content_hash == document.content_hash or old.title != document.title:
            return
        links = [f"{link.url} {link.text}" for link in reading.links]
        links += [f"{url} {text}" for url, text, *_ in self._context.urls.links_with_urls(row.id)]
        linked = unquote(" ".join([row.url, document.title, *links]))
        before = self._context.catalogue.content(row.id)
        self._changes.note_change(section, (row.id, old.changed_pass), before, document.content, linked)

    def learn(self, row: UrlRow, kinship: Kinship, miss: Miss | None, *, had_record: bool) -> Lesson:
        """A page that had a record says little of its family: that is asked for whatever the family does."""
        families = self._families
        remembered = len(families.remembered)
        lesson = Lesson([], [])
        if miss is None:
            if not (had_record and families.given_up(kinship)):
                lesson.reopened.extend(families.note_yield(kinship))
            # A list that is itself of no use earns its keep by what it leads to.
            if row.referrer and (leading := self._missed.get(row.referrer)):
                self._missed.put(row.referrer, Kinship(Likely.PAGE, ()))
                lesson.reopened.extend(families.note_yield(leading))
        elif not had_record:
            if kinship.likely is not Likely.REVISION:
                self._missed.put(row.id, kinship)
            lesson.needless.extend(families.note_miss(kinship, miss, row.id if miss is Miss.REPEAT else None))
        if len(families.remembered) != remembered:
            self._server.note_given_up(families.remembered)
        return lesson

    def take_back_false_changes(self) -> None:
        for page_id, changed_pass in self._changes.only_recurring():
            self._context.catalogue.take_back_change(page_id, changed_pass)

    def _chosen(self, url: str) -> str | None:
        return self._context.config.sites.options(url, self._server.address or self._server.row.address).application

    def _note_shown(self, row: UrlRow, content_type: str) -> None:
        if not _is_a_file(row.url, content_type):
            self._unlearnt.append(row.id)

    def _learn_shown_text(self) -> None:
        """It is slow, and most sites never have a view to measure against it."""
        catalogue = self._context.catalogue
        while self._unlearnt:
            page_id = self._unlearnt.popleft()
            if page := catalogue.get(page_id):
                self._shown.add(catalogue.content(page_id).main_text, is_list=page.kind == PageKind.LIST)

    def _adds(self, row: UrlRow, kinship: Kinship, reading: Reading, *, lists: bool) -> bool:
        if not reading.main_text:  # a scan or a frameset cannot be compared
            return reading.content_type != _HTML
        news = self._shown.news(row.url, reading.main_text, is_list=lists)
        was_of_no_use = any(family in self._families.remembered for family in kinship.families)
        if kinship.likely is Likely.VIEW and not was_of_no_use:
            return news.has_new_words or (news.is_mostly_new and not kinship.is_namesake)
        return news.has_new_words and news.is_mostly_new_wording

    def _base_of(self, kinship: Kinship) -> tuple[UrlRow | None, StoredPage | None]:
        base = self._context.urls.find(kinship.base) if kinship.base else None
        return base, self._context.catalogue.get(base.id) if base else None

    def _is_copy_of_base(self, kinship: Kinship, reading: Reading) -> bool:
        base, page = self._base_of(kinship)
        if not (base and page):
            return False
        if page.content_hash == reading.content_hash:
            return True
        said = without_drawings(reading.main_text)
        if not said or page.title != reading.title or reading.content_type != _HTML:
            return False
        return said == without_drawings(self._context.catalogue.content(base.id).main_text)

    def _is_view_of_base(self, kinship: Kinship, reading: Reading) -> bool:
        base, page = self._base_of(kinship)
        if not (base and page and page.kind == PageKind.CONTENT):
            return False
        content = self._context.catalogue.content(base.id)
        self._shown.add(content.main_text, is_list=False)
        # A revision may have been rewritten from end to end, but for its name.
        has_its_name = page.title == reading.title and any(heading in page.title for heading in reading.headings[:1])
        is_revised = kinship.likely is Likely.REVISION and has_its_name
        # Two departments may each keep a form of one name, much alike.
        enough = _WHOLE_PAGE if kinship.is_namesake else _HALF_A_PAGE
        return is_revised or self._shown.likeness(reading.main_text, content.main_text) > enough


class SiteModels:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._memory = Memory()
        self._models: dict[Server, SiteModel] = {}

    def of(self, server: Server) -> SiteModel:
        if server not in self._models:
            self._models[server] = SiteModel(self._context, server, self._memory)
        return self._models[server]

    def end_visit(self, server: Server) -> None:
        if model := self._models.pop(server, None):
            model.take_back_false_changes()


def _is_history(row: UrlRow | None, page: StoredPage | None) -> bool:
    if page:
        return page.kind == PageKind.HISTORY
    return row is not None and row.reason == Reason.GIVEN_UP


def _is_a_file(url: str, content_type: str) -> bool:
    """Files are most of what is crawled and seldom have views, so their text is not learnt until one does."""
    if not url.startswith(urls.WEB):
        return True
    return "?" not in url and (url.endswith((".html", ".htm")) or not content_type.startswith("text/"))


def _is_list(url: str, reading: Reading) -> bool:
    if reading.content_type != _HTML:
        return reading.content_type in _FEEDS
    home = urls.split(url)[0] + "/"
    itself = (url, reading.canonical)
    labels = {link.text for link in reading.links if link.url.startswith(home) and link.url not in itself}
    is_generated = not _is_a_file(url, _HTML) and bool("?" in url or reading.generator)
    return is_list(reading.main_text, reading.headings, labels, is_generated=is_generated)
