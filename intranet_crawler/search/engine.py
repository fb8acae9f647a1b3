"""What the query logic needs of an engine. Each of these objects serves one request of one viewer.

Pages, groups and servers are numbers that mean nothing to the logic, so an engine may choose its own.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import ClassVar, Literal, NamedTuple, Protocol, TypeVar

from intranet_crawler.access.permission import Viewer
from intranet_crawler.access.rules import Rule
from intranet_crawler.errors import FatalError, StoreError
from intranet_crawler.search.clauses import Clause
from intranet_crawler.store.searchable import Page, SiteName

T = TypeVar("T")
Order = Literal["newest", "shortest title"]


class IndexNotReadyError(StoreError):
    """There is no index to search until another process has built it."""


class TooManyClausesError(FatalError):
    """The engine would take a shorter query."""


class PermissionFilter(NamedTuple):
    """All that an engine is told about a viewer."""

    closed: frozenset[int]  # the ids of the permissions that the viewer does not pass
    # Where the index is behind the store, or a command was given other rules than the stored ones:
    opened: frozenset[int] = frozenset()  # pages to find although their permission is closed
    hidden: frozenset[int] = frozenset()  # pages to leave out whatever their permission
    deleted: frozenset[str] = frozenset()  # URLs to leave out
    passed: frozenset[int] | None = None  # the ids of all other permissions, where those are the shorter list

    @property
    def listed(self) -> frozenset[int]:
        return self.closed if self.passed is None else self.passed

    def among(self, permissions: Iterable[int]) -> "PermissionFilter":
        """The same filter, for pages that have no other permissions than these."""
        met = frozenset(permissions)
        return self._replace(closed=met & self.closed if self.passed is None else met - self.passed, passed=None)


class Entry(NamedTuple):
    page: int
    group: int  # shared by the pages that fold into one result


Scores = dict[Entry, float]  # the best first


class Member(NamedTuple):
    """A page of a group."""

    page: int
    group: int
    server: int
    is_original: int
    modified: int  # very early if it has no date


class Counts(NamedTuple):
    total: int
    servers: Counter[int]
    kinds: Counter[str]  # by `filters.kind_of`
    is_partial: bool  # there may be more


class Engine(Protocol):
    """An index behind a `PermissionFilter`. No answer but that of `near_words` depends on a page that it leaves out."""

    variants: str  # the table from `variants.ask_opencc` by which its text was spelt

    def count(self, clause: Clause) -> int:
        """How many pages match."""

    def best(self, clause: Clause, limit: int) -> Scores:
        """The pages that score highest."""

    def first(self, clause: Clause, limit: int, order: Order) -> list[Entry]:
        """The first pages in that order."""

    def scores(self, clauses: Sequence[Clause], pages: Collection[int]) -> list[dict[int, float]]:
        """For each clause, the scores of those that match among a few pages that this engine has found."""

    def members(self, clause: Clause, groups: Collection[int]) -> list[Member]:
        """The matching pages of a few groups. A group of one page may be left out."""

    def tally(self, clause: Clause, *, fold: bool) -> Counts:
        """With `fold`, a group counts once, and once for each server and kind that has it. Another thread calls it."""

    def near_words(self, word: str) -> Mapping[str, int]:
        """The words of the `spelt` field that are one edit away, with how many pages of any viewer have each."""


class Pages(Protocol):
    """The records behind an index. They have the last word on what the viewer is shown."""

    def page(self, page_id: int) -> Page | None:
        """None if it is gone, or the viewer may not see it."""

    def read_ahead(self, pages: Collection[int]) -> None:
        """Says which pages are about to be asked for."""

    def titles(self, pages: Collection[int]) -> Mapping[int, str]:
        """Of those that `page` would give, without reading their text."""

    def page_at(self, url: str) -> int | None:
        """The page that a URL in normal form leads to, whoever may see it."""

    def site_names(self) -> list[SiteName]:
        """What `site:` is matched against."""

    def origins(self, servers: Collection[int]) -> dict[int, str]:
        """By server."""


class Similarity(NamedTuple):
    score: float  # 1 for the nearest page, and 0 for an average one
    is_other_script: bool  # the page is not in the query's script, so it cannot have its words
    passage: tuple[int, int] | None = None  # the nearest one's start and end in the page's text


class Vectors(Protocol):
    """Search by meaning, behind a `PermissionFilter` too. While its model is down, it finds nothing."""

    def nearest(self, text: str, limit: int) -> list[int]:
        """The pages that are closest in meaning."""

    def similarities(self, text: str, pages: Collection[int]) -> Mapping[int, Similarity]:
        """Of those pages that have a vector."""


class Corpus(NamedTuple):
    """All that one viewer may search."""

    engine: Engine
    pages: Pages
    vectors: Vectors | None = None


class Backend(Protocol):
    """What the web pages search: a store with its index, or a search server. Threads may share it."""

    threads: ClassVar[int]  # how many requests to answer at once

    def ask(self, viewer: Viewer, question: Callable[[Corpus], T]) -> T:
        """The corpus serves only for that question."""

    def size(self, viewer: Viewer) -> tuple[int, int]:
        """How many pages the viewer may find, and on how many sites."""

    def under(self, given: Sequence[Rule], pinned: Iterable[str] = ()) -> "Backend":
        """For the rules and the pinned pages of new settings. A restriction that they lack stays."""
