"""The one model of a site: in which order to ask for its URLs, which to pass over, and what each answer is to it.

A URL's form only orders and groups. A family is given up for what its answers have shown, and is still sampled.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from intranet_crawler.documents.document import PageKind
from intranet_crawler.recent import Recent
from intranet_crawler.scope import urls
from intranet_crawler.sites import login_forms, page_kinds, views
from intranet_crawler.sites.blanks import Blanks
from intranet_crawler.sites.budgets import BARREN_IN_A_TRAP, Budgets, Cost, Miss
from intranet_crawler.sites.changes import Changes
from intranet_crawler.sites.evidence import Page, Record, SiteStore, Url
from intranet_crawler.sites.installed import Installed
from intranet_crawler.sites.last_requests import LastRequests
from intranet_crawler.sites.novelty import News, Novelty
from intranet_crawler.sites.revisions import Revisions
from intranet_crawler.sites.stand_ins import StandIns
from intranet_crawler.sites.url_forms import UrlForm, UrlForms, UrlKind
from intranet_crawler.sites.url_patterns import family_of
from intranet_crawler.states import Reason, Refusal, Role

_PAGES_LEARNT_AT_ONCE = 1000
_COPY = Refusal(Reason.GIVEN_UP, "it is another URL of a page that has a record")
_MISSES = {
    **dict.fromkeys(("http-404", "http-410", Reason.SOFT_ERROR), Miss.MISSING),
    **dict.fromkeys(("http-401", "http-403", Reason.LOGIN_REQUIRED), Miss.LOGIN),
    Reason.NOINDEX: Miss.NOINDEX,
}


@dataclass(slots=True)
class Verdict:
    kind: PageKind = PageKind.CONTENT
    is_novel: bool = True  # or else its links may lead into a trap
    refusal: Refusal | None = None  # why it is to have no record
    reopened: list[str] = field(default_factory=list)  # the families that are taken up again


class SiteModel:
    """One server, in one visit. Its applications, and the families that were of no use, outlast the visit."""

    def __init__(
        self,
        store: SiteStore,
        installed: Installed,
        budgets: Budgets,
        novelty: Novelty,
        is_always_followed: Callable[[str], bool],
    ) -> None:
        self.installed = installed
        self.changes = Changes(store)
        self.stand_ins = StandIns(store, installed)
        self._store = store
        self._budgets = budgets
        self._novelty = novelty
        self._is_always_followed = is_always_followed
        self._forms = UrlForms(store)
        self._blanks = Blanks(store)
        self._revisions = Revisions(store)
        self._unlearnt: deque[int] = deque(maxlen=_PAGES_LEARNT_AT_ONCE)  # unchanged, and so not read
        self._recalled: Recent[int, bool] = Recent(100)
        self._frames: Recent[int, bool] = Recent(2000)
        self._last_requests = LastRequests(store, budgets, self._forms)

    # Before a request

    def order(self, url: Url) -> int:
        """Its tier in the queue."""
        return self._form(url).tier

    def refuse_by_application(self, url: str) -> Refusal | None:
        installation = self.installed.at(url)
        rule = installation.rule_for(url) if installation else None
        if not (installation and rule) or self._is_always_followed(url):
            return None
        return installation.refusal(rule)

    def admit(self, url: Url) -> Refusal | None:
        """For a URL whose turn has come. One with a record is always asked for, as is a redirect's target."""
        self.changes.note_turn(url)
        if not self._budgets.may_refuse(url) or url.hops or url.attempts or url in self._last_requests:
            return None
        if self._is_always_followed(url.url) or self._store.record(url.id):
            return None
        self._last_requests.may_have_more = True
        return self._budgets.refuse(url, self._form(url))

    def last_requests(self, server: int, visit: int) -> list[int]:
        """What to ask for once the queue is empty."""
        return [*self._last_requests.take(server, visit), *self.changes.witnesses()]

    # After an answer

    def observe(self, url: Url, page: Page, *, needs_login: bool, leads_on: bool) -> Verdict:
        """For a page that may have a record. `leads_on` is whether it links to a URL that this visit has not seen."""
        old = self._store.record(url.id)
        if old:
            self.changes.note_revisit(old, page)
            if self._reads_the_same(old, page):
                return self._confirm(url, old)
        form = self._form(url)
        referrer = self._referrer_of(url)
        kind = self._kind_by_itself(url, page, referrer)
        # Files are most of what is crawled, and no verdict hangs on one that leads nowhere.
        is_settled = form.is_plain and page_kinds.is_a_file(url.url, page.content_type) and not (leads_on or url.barren)
        is_a_scan = not page.main_text and page.content_type != page_kinds.HTML
        if is_settled or is_a_scan:
            return self._content(url, form, kind, old)

        if form.is_plain:
            self._note_if_permalink(url, page.content_hash, referrer)
        base = self._base_of(url, form)
        self._recall(base)
        is_empty = False
        if base and base.needs_login == needs_login:
            is_empty = self._has_a_known_frame(form, page.title, page.main_text, base)
        is_empty_sample = is_empty and self._budgets.keeps_repeating(form)
        is_copy = form.may_be_a_copy and views.is_copy(self._store, url, page, base, needs_login=needs_login)
        if is_copy or is_empty_sample:
            self._note_miss(url, form, Miss.REPEAT, Cost.COPY, old)
            stays = old is not None and form.kind is not UrlKind.TOKEN_VARIANT  # or each visit would add a token
            if not (stays or base):
                self._last_requests.note_copy(url, page.content_hash, needs_login=needs_login)
            lesser = kind if kind is PageKind.LOGIN_FORM else PageKind.TOOL
            return Verdict(lesser, is_novel=False, refusal=None if stays else _COPY)
        news = self._learn(url.id, url.url, page.title, page.main_text, kind, about=base.title if base else "")
        if kind is PageKind.LOGIN_FORM and not news.has_words:
            self._note_miss(url, form, Miss.LOGIN, _cost_of_refusal(form), old)
            may_be_spare = old is None and "?" in url.url
            is_spare = may_be_spare and self._store.has_copy(url.id, page.content_hash, needs_login=needs_login)
            return Verdict(kind, is_novel=False, refusal=_COPY if is_spare else None)
        if form.is_plain and self._blanks.mirrors(url, page, news):
            if url.barren:
                self._budgets.note_miss(url, form, Miss.BLANK, Cost.LIKELY_PAGE)
            return Verdict(kind, is_novel=False)
        may_be_a_view = kind is not PageKind.LOGIN_FORM and not form.is_vouched_for
        if may_be_a_view and (view := self._as_a_view(url, form, page, news, base, referrer)):
            if view.is_novel:
                return self._content(url, form, view.kind, old)
            self._note_miss(url, form, Miss.REPEAT if is_empty else Miss.VIEW, view.cost, old)
            return Verdict(view.kind, is_novel=False)
        return self._by_its_news(url, form, kind, old, page, news, leads_on=leads_on)

    def observe_unchanged(self, url: Url) -> Verdict:
        old = self._store.record(url.id)
        assert old
        self.changes.note_revisit(old)
        return self._confirm(url, old)

    def observe_unrecorded(self, url: Url, page: Page, *, leads_on: bool) -> Verdict:
        """Its text is learnt as a list's is, since it must not make a view of a page that has a record."""
        if url.role == Role.SITEMAP or not (leads_on or url.barren):
            return Verdict()
        news = self._learn(url.id, url.url, page.title, page.main_text, PageKind.LIST)
        if url.barren and not news.has_words:
            self._budgets.note_miss(url, self._form(url), Miss.BLANK, Cost.BLANK)
        return Verdict(is_novel=news.has_words)

    def observe_refusal(self, url: Url) -> None:
        """For a URL that has ended with no record, and had none."""
        form = self._form(url)
        reason = url.reason or ""
        is_fruitless = reason.startswith("http-") or reason in (Reason.REDIRECT, Reason.ERROR, Reason.REDIRECT_LOOP)
        if reason in _MISSES or (is_fruitless and form.kind is not UrlKind.PAGE):
            self._budgets.note_miss(url, form, _MISSES.get(reason, Miss.REPEAT), _cost_of_refusal(form))

    def _form(self, url: Url) -> UrlForm:
        if url.role != Role.PAGE or not url.depth or not url.referrer:
            return UrlForm(UrlKind.PAGE, ())
        if not url.url.startswith(urls.WEB) or self.installed.rule_for(url.url) or self._is_always_followed(url.url):
            return UrlForm(UrlKind.PAGE, (family_of(url.url),), is_vouched_for=True)
        if url.hops and self._store.record(url.referrer):  # a page has moved here
            return UrlForm(UrlKind.PAGE, (family_of(url.url),))
        return self._forms.of(url.url, url.referrer)

    def _kind_by_itself(self, url: Url, page: Page, referrer: Record | None) -> PageKind:
        if rule := self.installed.rule_for(url.url):
            return PageKind.LIST if rule.kind == "list" else PageKind.CONTENT
        if login_forms.is_account_form(url, page) and not login_forms.has_its_sites_box(url, page, referrer):
            return PageKind.LOGIN_FORM
        return PageKind.LIST if page_kinds.is_list(page, url.url) else PageKind.CONTENT

    def _as_a_view(
        self, url: Url, form: UrlForm, page: Page, news: News, base: Record | None, referrer: Record | None
    ) -> views.View | None:
        has_title = views.has_own_title(page, news)
        if self._revisions.shows_one(url.url, page, has_title=has_title, has_words=news.has_words):
            return views.View(PageKind.HISTORY, Cost.COPY if form.kind else 0)
        view = views.view_of(self._store, url, form, page, news, base)
        if not view and self._revisions.rewrites_a_page(url.url, page, referrer):
            return views.View(PageKind.HISTORY, Cost.COPY if form.kind >= UrlKind.TOKEN_VARIANT else 0)
        return view

    def _by_its_news(
        self, url: Url, form: UrlForm, kind: PageKind, old: Record | None, page: Page, news: News, *, leads_on: bool
    ) -> Verdict:
        """An entry of a catalogue may differ from the others in its figures alone. So does a calendar's next month."""
        referrer = None if news.has_words else self._referrer_of(url)
        if referrer and kind is PageKind.CONTENT and views.is_a_form_about(referrer, url, page, news):
            kind = PageKind.TOOL
        is_novel = news.has_words or (news.has_title and self._blanks.is_listed(url))
        if is_novel or (news.has_line and not url.barren):
            return self._content(url, form, kind, old, is_novel=is_novel)
        is_likely_page = self._blanks.is_likely_page(url, page, news, referrer, leads_on=leads_on)
        if url.barren:
            self._budgets.note_miss(url, form, Miss.BLANK, Cost.LIKELY_PAGE if is_likely_page else _cost_of_blank(form))
        is_a_tools_twin = referrer is not None and (referrer.kind, referrer.title) == (PageKind.TOOL, page.title)
        is_machinery = not is_likely_page or (is_a_tools_twin and not form.is_plain)
        is_in_a_trap = url.barren >= BARREN_IN_A_TRAP and is_machinery
        return Verdict(PageKind.TOOL if is_in_a_trap else kind, is_novel=False)

    def _content(
        self, url: Url, form: UrlForm, kind: PageKind, old: Record | None, *, is_novel: bool = True
    ) -> Verdict:
        return Verdict(kind, is_novel, reopened=self._budgets.note_yield(url, form, had_record=old is not None))

    def _confirm(self, url: Url, old: Record) -> Verdict:
        """An unchanged page counts as it did, or each visit would go further into a trap."""
        kind = PageKind(old.kind)
        if not (old.is_novel and page_kinds.is_a_file(url.url, old.content_type)):
            self._unlearnt.append(url.id)
        form = self._form(url)
        if base := self._base_of(url, form):
            self._has_a_known_frame(form, old.title, self._store.content(old.id).main_text, base)
        if old.is_novel:
            return self._content(url, form, kind, old)
        if kind is PageKind.TOOL:
            self._note_if_permalink(url, old.content_hash, self._referrer_of(url))
        if url.barren:
            cost = _cost_of_blank(form) if kind is PageKind.TOOL else Cost.LIKELY_PAGE
            self._budgets.note_miss(url, form, Miss.BLANK, cost)
        return Verdict(kind, is_novel=False)

    def _referrer_of(self, url: Url) -> Record | None:
        return self._store.record(url.referrer) if url.referrer else None

    def _note_if_permalink(self, url: Url, content_hash: str, referrer: Record | None) -> None:
        if referrer and referrer.is_novel and referrer.content_hash == content_hash:
            self._forms.note_permalink(url.url, referrer.url)

    def _note_miss(self, url: Url, form: UrlForm, miss: Miss, cost: float, old: Record | None) -> None:
        """A page that has a record is asked for whatever its family does. In a trap, every miss counts."""
        if cost and not old:
            self._budgets.note_miss(url, form, miss, cost)
        if url.barren and (form.is_plain or not cost):
            self._budgets.note_miss(url, form, Miss.BLANK, Cost.BLANK)

    def _reads_the_same(self, old: Record, page: Page) -> bool:
        if (old.title, old.reader) != (page.title, page.reader):
            return False
        return old.content_hash == page.content_hash or views.repeats(self._store, old, page)

    def _base_of(self, url: Url, form: UrlForm) -> Record | None:
        """The page of which it may be a view. One that has not answered in this visit may have moved to this URL."""
        base_id = self._store.id_of(form.base) if form.base else None
        return self._store.record(base_id) if base_id and self._store.is_confirmed_for(url.id, base_id) else None

    def _has_a_known_frame(self, form: UrlForm, title: str, text: str, base: Record) -> bool:
        """Another view has added just the same to its own page."""
        key = hash(views.frame_of(title, text, base.title, self._store.content(base.id).main_text))
        is_known = bool(self._frames.get(key))
        self._frames.put(key, True)
        return is_known and form.kind is UrlKind.VIEW

    def _recall(self, base: Record | None) -> None:
        """Learns the pages that were not read in this visit."""
        if base and not self._recalled.get(base.id):
            self._recalled.put(base.id, True)
            self._unlearnt.appendleft(base.id)
        while self._unlearnt:
            if record := self._store.record(self._unlearnt.popleft()):
                self._learn(record.id, record.url, record.title, self._store.content(record.id).main_text, record.kind)

    def _learn(self, page_id: int, url: str, title: str, text: str, kind: str, about: str = "") -> News:
        news = self._novelty.learn(page_id, url, title, text, about=about, is_list=kind == PageKind.LIST)
        self._revisions.note_page(page_id, url)
        is_its_own = news.source is None or family_of(self._store.url_of(news.source)) == family_of(url)
        if news.source and not is_its_own and kind != PageKind.LIST and self._store.record(news.source):
            self._novelty.weigh_passages(page_id, news, self._store.content(news.source).main_text)
        if kind == PageKind.CONTENT and is_its_own:
            self._novelty.note_template(news)
        return news


def _cost_of_blank(form: UrlForm) -> float:
    """Patience is for the gaps in a calendar, and no calendar goes by hashes."""
    return Cost.VIEW if form.kind >= UrlKind.TOKEN_VARIANT else Cost.BLANK


def _cost_of_refusal(form: UrlForm) -> float:
    return Cost.REFUSED_PAGE if form.kind is UrlKind.PAGE else Cost.REFUSED_VIEW
