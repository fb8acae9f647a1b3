"""The one count of misses: which of a site's families of URLs are still worth asking for."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from intranet_crawler.recent import Recent
from intranet_crawler.sites.evidence import Url
from intranet_crawler.sites.url_forms import UrlForm, UrlKind
from intranet_crawler.sites.url_patterns import REST, parts_of
from intranet_crawler.states import Reason, Refusal


class Miss(StrEnum):
    """What a URL gave in place of content. These are stored."""

    BLANK = "blank"  # nothing new but a date or a number, on a page reached from another such
    VIEW = "view"  # another page's text, with a title or a line that earns it a record
    REPEAT = "repeat"  # another page word for word, or an empty tab of it
    NOINDEX = "noindex"
    MISSING = "missing"
    LOGIN = "login"


class Cost:
    """Of a miss to its family, whose budget is INTRANET_TRAP_PATIENCE, or 100."""

    COPY = 25.0  # a view with nothing that its page lacks
    REFUSED_VIEW = 17.0
    VIEW = 12.5  # one with a few words of its own, or an empty template that others may fill
    REFUSED_PAGE = 4.0
    BLANK = 1.0
    LIKELY_PAGE = 0.05  # a blank with figures of its own, or with a name and no way on


BARREN_IN_A_TRAP = 2  # one barren page, such as a frameset, may lead to real ones
_REPEATS = 4  # barren pages in a row, and repeats of one part of a URL, that show it to be growing without end
_MISSES_PER_YIELD = 4  # are forgiven, so an archive that has given a thousand pages outlasts any gap in it
_FEWEST_MISSES = 2
EMPTY_TAB = (Miss.REPEAT, Miss.MISSING)  # what a tab gives until someone fills it
_EVEN_STEP = 10
_WIDENING_STEP = 4
_MOST_REMEMBERED = 500
_OVERRIDE = "INTRANET_ALWAYS_FOLLOW or INTRANET_TRAP_PATIENCE overrides this"
_GROWING = Refusal(Reason.TRAP, f"its site's URLs keep growing, with nothing new; {_OVERRIDE}", REST)
_VERDICTS = {
    Miss.BLANK: (Reason.TRAP, "kept leading to one another with nothing new"),
    Miss.VIEW: (Reason.GIVEN_UP, "kept giving text that the site had already shown"),
    Miss.REPEAT: (Reason.GIVEN_UP, "kept giving pages that the site had already shown"),
    Miss.NOINDEX: (Reason.GIVEN_UP, "kept asking not to be indexed"),
    Miss.MISSING: (Reason.UNCHECKED, "kept answering that there is no such page"),
    Miss.LOGIN: (Reason.LOGIN_REQUIRED, "kept asking for a login"),
}


@dataclass(slots=True)
class _Budget:
    misses: int = 0  # since the last yield
    spent: float = 0  # what they have cost
    yields: int = 0
    likely_pages: int = 0  # among the misses
    has_repeated: bool = False  # since the last yield
    given_up: Miss | None = None
    passed_over: int = 0  # with the samples among them
    has_refused: bool = False
    samples: int = 0


class Budgets:
    """For one server, in one visit. `remembered` has the families that earlier visits gave up, each with its miss."""

    def __init__(
        self, remembered: dict[str, str], remember: Callable[[dict[str, str]], None], patience: int, visit: int
    ) -> None:
        self._remembered = remembered if patience else {}
        # They stay so, though a sample has them taken up again.
        self.mostly_empty = {family for family, miss in self._remembered.items() if miss in EMPTY_TAB}
        self._remember = remember
        self._patience = patience
        self._visit = visit
        self._budgets: Recent[str, _Budget] = Recent(5000)
        self._missed: Recent[int | None, tuple[str, ...]] = Recent(2000)  # pages that may yet lead to content
        self._likely_pages: Recent[int | None, bool] = Recent(2000)
        self._views_of_views = 0  # that have repeated a page
        self._has_given_up = bool(self._remembered)  # on any family, at any time

    def may_refuse(self, url: Url) -> bool:
        return self._has_given_up or (self._patience > 0 and url.barren > 0)

    def is_mostly_empty(self, form: UrlForm) -> bool:
        return not self.mostly_empty.isdisjoint(form.families)

    def refuse(self, url: Url, form: UrlForm) -> Refusal | None:
        """Asked once for each URL without a record. Some of a family that is given up are let through as samples."""
        if url.barren >= _REPEATS and _repeats_itself(url.url):
            return _GROWING
        for family in self._with_its_site(url, form):
            budget = self._of(family)
            miss = budget.given_up or (Miss.VIEW if self._is_a_dead_end(budget, url, form) else None)
            if miss and _speaks_for(miss, url, form):
                if self._goes_on(budget, url) or self._takes_sample(budget, miss, url, form):
                    return None
                budget.has_refused = True
                reason, answers = _VERDICTS[miss]
                return Refusal(reason, f"URLs like {family} {answers}, so they are only sampled; {_OVERRIDE}", family)
        return None

    def note_yield(self, url: Url, form: UrlForm, *, had_record: bool) -> list[str]:
        """Returns the families that are taken up again. A list is credited with what it leads to."""
        families = [*form.families, *(self._missed.get(url.referrer) or ())]
        self._missed.put(url.referrer, ())
        if url.barren:
            families += _trees_around(url)
        reopened = []
        for family in families:
            budget = self._of(family)
            if had_record and family in self._remembered:  # it was given up in spite of this page
                continue
            if budget.given_up or budget.has_refused:
                reopened.append(family)
            if self._remembered.pop(family, None):
                self._remember(self._remembered)
            self._budgets.put(family, _Budget(yields=budget.yields + 1))
        return reopened

    def note_blank(self, url: Url, form: UrlForm, *, is_likely_page: bool = False) -> None:
        """It counts if the page before had nothing new either. Patience is for calendars, and none goes by hashes."""
        if not url.barren:
            return
        cost = Cost.VIEW if form.kind >= UrlKind.TOKEN_VARIANT else Cost.BLANK
        self.note_miss(url, form, Miss.BLANK, Cost.LIKELY_PAGE if is_likely_page else cost)
        self._likely_pages.put(url.id, is_likely_page)
        for family in self._with_its_site(url, form):
            self._of(family).likely_pages += is_likely_page

    def note_miss(self, url: Url, form: UrlForm, miss: Miss, cost: float) -> None:
        is_history = miss is Miss.VIEW and form.kind >= UrlKind.TOKEN_VARIANT
        if not (is_history or miss is Miss.LOGIN):
            self._missed.put(url.id, form.families)
        is_a_repeat = miss in (Miss.VIEW, Miss.REPEAT)
        self._views_of_views += is_a_repeat and _is_a_view_of_a_view(url, form)
        families = self._with_its_site(url, form) if miss is Miss.BLANK else form.families
        for family in families if self._patience else ():
            budget = self._of(family)
            budget.misses += 1
            budget.has_repeated |= is_a_repeat
            # A family's first page brings the wording of its template, which is no sign of more.
            is_a_gap = budget.misses <= _MISSES_PER_YIELD * (budget.yields - 1)
            if is_a_gap and not (is_history or miss is Miss.BLANK):
                continue
            budget.spent += cost if family in form.families else min(cost, Cost.BLANK) / 2
            if budget.spent >= self._patience and budget.misses >= _FEWEST_MISSES and not budget.given_up:
                self._give_up(family, budget, miss)

    def _with_its_site(self, url: Url, form: UrlForm) -> tuple[str, ...]:
        """Families that have never yielded are counted together too, since ever deeper paths each start a new one."""
        is_proven = any(self._of(family).yields for family in form.families)
        return form.families if is_proven else (*form.families, *_trees_around(url))

    def _is_a_dead_end(self, budget: _Budget, url: Url, form: UrlForm) -> bool:
        """Views of views come in many small families. Once they keep repeating, each gets one miss and no budget."""
        is_common = self._views_of_views * Cost.VIEW >= self._patience
        has_missed = url.earlier_reason == Reason.GIVEN_UP or (is_common and budget.has_repeated)
        return has_missed and budget.yields <= 1 and _is_a_view_of_a_view(url, form)

    def _goes_on(self, budget: _Budget, url: Url) -> bool:
        """A log's empty future says nothing of its past."""
        is_within_budget = budget.likely_pages * Cost.LIKELY_PAGE < self._patience
        return budget.given_up is Miss.BLANK and is_within_budget and bool(self._likely_pages.get(url.referrer))

    def _takes_sample(self, budget: _Budget, miss: Miss, url: Url, form: UrlForm) -> bool:
        """Each visit takes other samples. Those that get a record would pile up, so only new URLs are taken then."""
        if miss in (Miss.BLANK, Miss.VIEW, Miss.REPEAT) and url.earlier_reason in (Reason.TRAP, Reason.GIVEN_UP):
            return False
        budget.passed_over += 1
        if form.kind is UrlKind.PAGE and url.barren < BARREN_IN_A_TRAP:
            return (budget.passed_over + self._visit) % _EVEN_STEP == 0
        # Traps, and views of views, have no end.
        is_due: bool = budget.passed_over == _WIDENING_STEP ** (budget.samples + 1) - self._visit % _WIDENING_STEP
        budget.samples += is_due
        return is_due

    def _give_up(self, family: str, budget: _Budget, miss: Miss) -> None:
        budget.given_up = miss
        self._has_given_up = True
        # A calendar is counted afresh in each visit, since its events move on.
        if miss is not Miss.BLANK and len(self._remembered) < _MOST_REMEMBERED:
            self._remembered[family] = miss
            self._remember(self._remembered)
            if miss in EMPTY_TAB:
                self.mostly_empty.add(family)

    def _of(self, family: str) -> _Budget:
        budget = self._budgets.get(family)
        if budget is None:
            miss = self._remembered.get(family)
            budget = _Budget(given_up=Miss(miss) if miss else None)
            self._budgets.put(family, budget)
        return budget


def _speaks_for(miss: Miss, url: Url, form: UrlForm) -> bool:
    """Whatever a real page lists under a plain URL is asked for, however alike the others were."""
    if miss is Miss.BLANK:
        return url.barren >= BARREN_IN_A_TRAP
    if miss in (Miss.VIEW, Miss.REPEAT) and (form.is_plain or form.may_be_translated):
        return False
    return not form.is_vouched_for


def _is_a_view_of_a_view(url: Url, form: UrlForm) -> bool:
    return url.barren > 0 and form.kind is not UrlKind.PAGE and "?" in url.url


def _trees_around(url: Url) -> list[str]:
    """The whole site, and the folder where a barren way began if each step has led one folder deeper."""
    parts = parts_of(url.url)
    trunk = parts.segments[: max(len(parts.segments) - url.barren - 2, 0)]
    return ["/".join([parts.origin, *folders, REST]) for folders in dict.fromkeys([(), trunk])]


def _repeats_itself(url: str) -> bool:
    """The same folders or parameter again and again, or a URL escaped inside a URL inside a URL."""
    parts = parts_of(url)
    names = [parameter.partition("=")[0] for parameter in parts.parameters]
    repeats = Counter([*pairwise(["", *parts.segments]), *names])
    return max(repeats.values()) >= _REPEATS or "".join(parts.parameters).count("%25") >= _REPEATS
