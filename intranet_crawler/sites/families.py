"""Which of a site's families of URLs are worth asking for, by what their members have given so far."""

from dataclasses import dataclass, field
from enum import StrEnum

from intranet_crawler.scope.recent import Recent
from intranet_crawler.sites.views import Kinship, Likely

# Misses in a row after which a family is given up, at the default INTRANET_TRAP_PATIENCE.
_DEFAULT_PATIENCE = 100
_VIEW_MISSES = 6
_PAGE_MISSES = 25
_MISSES_PER_YIELD = 4  # so an archive that has given a thousand pages outlasts any gap in it
_PAGES_PER_SAMPLE = 10
_FIRST_VIEW_SAMPLE = 4  # and then at ever wider steps, since views have no end
_MOST_REMEMBERED = 500


class Miss(StrEnum):
    """What a URL gave in place of content. These are stored."""

    REPEAT = "repeat"
    NOINDEX = "noindex"
    MISSING = "missing"
    LOGIN = "login"


@dataclass(slots=True)
class _Tally:
    misses: int = 0  # in a row
    yields: int = 0
    given_up: Miss | None = None
    passed_over: int = 0
    samples: int = 0
    repeats: list[int] = field(default_factory=list)  # the records that its present misses have left


class Families:
    """For one server, in one visit."""

    def __init__(self, remembered: dict[str, str], patience: int, visit: int) -> None:
        self._patience = patience
        self._visit = visit
        self._tallies: Recent[str, _Tally] = Recent(5000)
        self.remembered = remembered if patience else {}  # those given up that have never been of use, each with why
        self.has_given_up = bool(self.remembered)  # on any family, at any time

    def given_up(self, kinship: Kinship) -> tuple[str, Miss] | None:
        for family in kinship.families:
            if miss := self._tally(family).given_up:
                return family, miss
        return None

    def takes_sample(self, family: str, kinship: Kinship) -> bool:
        """Asked once for each URL of a family that is given up. Each visit samples other ones."""
        tally = self._tally(family)
        tally.passed_over += 1
        may_be_repeats = kinship.has_hash and tally.given_up is Miss.REPEAT
        if kinship.likely is Likely.PAGE and not may_be_repeats:
            return (tally.passed_over + self._visit) % _PAGES_PER_SAMPLE == 0
        is_due: bool = tally.passed_over == _FIRST_VIEW_SAMPLE ** (tally.samples + 1) - self._visit % _FIRST_VIEW_SAMPLE
        if is_due:
            tally.samples += 1
        return is_due

    def note_yield(self, kinship: Kinship) -> list[str]:
        """Returns the families that are taken up again."""
        reopened = []
        for family in kinship.families:
            tally = self._tally(family)
            if tally.given_up:
                reopened.append(family)
                self.remembered.pop(family, None)
            self._tallies.put(family, _Tally(yields=tally.yields + 1))
        return reopened

    def note_miss(self, kinship: Kinship, miss: Miss, record: int | None = None) -> list[int]:
        """`record` is the one that a repeat is about to get. Returns those of the families that are now given up."""
        usual = _PAGE_MISSES if kinship.likely is Likely.PAGE else _VIEW_MISSES
        allowed = max(2, usual * self._patience / _DEFAULT_PATIENCE)
        may_be_an_archive = kinship.likely is not Likely.REVISION and not kinship.is_namesake
        needless = []
        for family in kinship.families if self._patience else ():
            tally = self._tally(family)
            tally.misses += 1
            # A family's first page brings the wording of its template, which is no sign of more.
            earned = _MISSES_PER_YIELD * max(tally.yields - 1, 0) if may_be_an_archive else 0
            if tally.given_up:
                continue
            if tally.misses >= allowed + earned:
                tally.given_up = miss
                self.has_given_up = True
                needless += tally.repeats
                if not earned and len(self.remembered) < _MOST_REMEMBERED:
                    self.remembered[family] = miss
            elif record:
                tally.repeats.append(record)
        return needless

    def _tally(self, family: str) -> _Tally:
        tally = self._tallies.get(family)
        if tally is None:
            tally = _Tally(given_up=Miss(self.remembered[family]) if family in self.remembered else None)
            self._tallies.put(family, tally)
        return tally
