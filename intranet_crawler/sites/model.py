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
from intranet_crawler.sites.answers import Answer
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
from intranet_crawler.sites.url_patterns import family_of, numbered_name_in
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
        self._views = views.Views(store, self._revisions)
        self._unlearnt: deque[int] = deque(maxlen=_PAGES_LEARNT_AT_ONCE)  # unchanged, and so not read
        self._recalled: Recent[int, bool] = Recent(100)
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
        """For a page that may have a record."""
        old = self._store.record(url.id)
        if old:
            self.changes.note_revisit(old, page)
            if self._reads_the_same(old, page):
                return self._confirm(url, old)
        form = self._form(url)
        answer = Answer(url, form, page, old, self._referrer_of(url), self._base_of(url, form), needs_login, leads_on)
        kind = self._kind_by_itself(answer)
        # Files are most of what is crawled, and no verdict hangs on one that leads nowhere.
        is_settled = form.is_plain and page_kinds.is_a_file(url.url, page.content_type) and not (leads_on or url.barren)
        is_a_scan = not page.main_text and page.content_type != page_kinds.HTML
        if is_settled or is_a_scan:
            return self._content(answer, kind)

        if form.is_plain:
            self._forms.note_if_permalink(url.url, page.content_hash, answer.referrer)
        self._recall(answer.base)
        is_empty = self._views.is_empty(answer)
        if self._views.is_copy(answer) or (is_empty and self._budgets.is_mostly_empty(form)):
            return self._copy(answer, kind)
        news = self._learn(url.id, url.url, page.title, page.main_text, kind, answer)
        if kind is PageKind.LOGIN_FORM and not news.has_words:
            return self._login_form(answer)
        if self._blanks.mirrors(answer, news):
            self._budgets.note_blank(url, form, is_likely_page=True)
            return Verdict(kind, is_novel=False)
        may_be_a_view = kind is not PageKind.LOGIN_FORM and not form.is_vouched_for
        view = self._views.of(answer, news) if may_be_a_view else None
        if view is None:
            return self._by_its_news(answer, kind, news)
        if view.is_novel:
            return self._content(answer, view.kind)
        self._note_miss(answer, Miss.REPEAT if is_empty else Miss.VIEW, view.cost)
        return Verdict(view.kind, is_novel=False)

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
        if not news.has_words:
            self._budgets.note_blank(url, self._form(url))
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

    def _kind_by_itself(self, answer: Answer) -> PageKind:
        url, page = answer.url, answer.page
        if rule := self.installed.rule_for(url.url):
            return PageKind.LIST if rule.kind == "list" else PageKind.CONTENT
        if login_forms.is_account_form(url, page) and not login_forms.has_its_sites_box(url, page, answer.referrer):
            return PageKind.LOGIN_FORM
        return PageKind.LIST if page_kinds.is_list(page, url.url) else PageKind.CONTENT

    def _copy(self, answer: Answer, kind: PageKind) -> Verdict:
        self._note_miss(answer, Miss.REPEAT, Cost.COPY)
        stays = answer.old is not None and answer.form.kind is not UrlKind.TOKEN_VARIANT  # or each visit would add one
        if not (stays or answer.base):
            self._last_requests.note_copy(answer)
        lesser = kind if kind is PageKind.LOGIN_FORM else PageKind.TOOL
        return Verdict(lesser, is_novel=False, refusal=None if stays else _COPY)

    def _login_form(self, answer: Answer) -> Verdict:
        self._note_miss(answer, Miss.LOGIN, _cost_of_refusal(answer.form))
        is_spare = answer.old is None and "?" in answer.url.url and self._views.has_exact_copy(answer)
        return Verdict(PageKind.LOGIN_FORM, is_novel=False, refusal=_COPY if is_spare else None)

    def _by_its_news(self, answer: Answer, kind: PageKind, news: News) -> Verdict:
        """An entry of a catalogue may differ from the others in its figures alone. So does a calendar's next month."""
        url, referrer = answer.url, answer.referrer
        if kind is PageKind.CONTENT and views.is_a_form_about_its_referrer(answer, news):
            kind = PageKind.TOOL
        is_novel = news.has_words or (news.has_title and self._blanks.is_listed(url))
        if is_novel or (news.has_line and not url.barren):
            return self._content(answer, kind, is_novel=is_novel)
        is_likely_page = self._blanks.is_likely_page(answer, news)
        self._budgets.note_blank(url, answer.form, is_likely_page=is_likely_page)
        is_a_tools_twin = referrer is not None and (referrer.kind, referrer.title) == (PageKind.TOOL, answer.page.title)
        is_machinery = not is_likely_page or (is_a_tools_twin and not answer.form.is_plain)
        is_in_a_trap = url.barren >= BARREN_IN_A_TRAP and is_machinery
        return Verdict(PageKind.TOOL if is_in_a_trap else kind, is_novel=False)

    def _content(self, answer: Answer, kind: PageKind, *, is_novel: bool = True) -> Verdict:
        reopened = self._budgets.note_yield(answer.url, answer.form, had_record=answer.old is not None)
        return Verdict(kind, is_novel, reopened=reopened)

    def _confirm(self, url: Url, old: Record) -> Verdict:
        """An unchanged page counts as it did, or each visit would go further into a trap."""
        kind = PageKind(old.kind)
        form = self._form(url)
        if not (old.is_novel and page_kinds.is_a_file(url.url, old.content_type)):
            self._unlearnt.append(url.id)
        if base := self._base_of(url, form):
            self._views.note_unchanged(old, base)
        if old.is_novel:
            return Verdict(kind, reopened=self._budgets.note_yield(url, form, had_record=True))
        if kind is PageKind.TOOL:
            self._forms.note_if_permalink(url.url, old.content_hash, self._referrer_of(url))
        self._budgets.note_blank(url, form, is_likely_page=kind is not PageKind.TOOL)
        return Verdict(kind, is_novel=False)

    def _note_miss(self, answer: Answer, miss: Miss, cost: float) -> None:
        """A page that has a record is asked for whatever its family does. In a trap, every miss counts."""
        if cost and not answer.old:
            self._budgets.note_miss(answer.url, answer.form, miss, cost)
        if answer.form.is_plain or not cost:
            self._budgets.note_blank(answer.url, answer.form)

    def _referrer_of(self, url: Url) -> Record | None:
        return self._store.record(url.referrer) if url.referrer else None

    def _reads_the_same(self, old: Record, page: Page) -> bool:
        if (old.title, old.reader) != (page.title, page.reader):
            return False
        return old.content_hash == page.content_hash or self._views.repeats(old, page)

    def _base_of(self, url: Url, form: UrlForm) -> Record | None:
        """The page of which it may be a view. One that has not answered in this visit may have moved to this URL."""
        base_id = self._store.id_of(form.base) if form.base else None
        return self._store.record(base_id) if base_id and self._store.is_confirmed_for(url.id, base_id) else None

    def _recall(self, base: Record | None) -> None:
        """Learns the pages that were not read in this visit."""
        if base and not self._recalled.exchange(base.id, True):
            self._unlearnt.appendleft(base.id)
        while self._unlearnt:
            if record := self._store.record(self._unlearnt.popleft()):
                self._learn(record.id, record.url, record.title, self._store.content(record.id).main_text, record.kind)

    def _learn(self, page_id: int, url: str, title: str, text: str, kind: str, answer: Answer | None = None) -> News:
        about = answer.base.title if answer and answer.base else ""
        # It is no news that a message names its issue.
        thing = numbered_name_in(answer.referrer.url) if answer and answer.referrer else ""
        news = self._novelty.learn(page_id, f"{url} {thing}", title, text, about=about, is_list=kind == PageKind.LIST)
        if answer:
            self._views.note_full_quote(answer, news)
        self._revisions.note_page(page_id, url)
        is_its_own = news.source is None or family_of(self._store.url_of(news.source)) == family_of(url)
        if news.source and not is_its_own and kind != PageKind.LIST and self._store.record(news.source):
            self._novelty.weigh_passages(page_id, news, self._store.content(news.source).main_text)
        if kind == PageKind.CONTENT and is_its_own:
            self._novelty.note_template(news)
        return news


def _cost_of_refusal(form: UrlForm) -> float:
    return Cost.REFUSED_PAGE if form.kind is UrlKind.PAGE else Cost.REFUSED_VIEW
