"""What an engine is asked: a tree of clauses, which each engine translates into its own queries.

They score as Lucene's queries of the same names do. fields.py says what each field holds.
"""

from collections.abc import Iterable
from typing import Self

from msgspec import Struct

from intranet_crawler.search.fields import KeyField, Mark, SpeltField, TextField
from intranet_crawler.search.terms import Words


class Clause(Struct, frozen=True):
    pass


class Everything(Clause, frozen=True):
    pass


class Text(Clause, frozen=True):
    """The words in a row, or with up to `slop` others between them. It scores by BM25."""

    field: TextField
    words: Words
    slop: int = 0


class Prefix(Clause, frozen=True):
    """Any word that starts with these letters or digits. It scores 1."""

    field: SpeltField
    start: str


class Having(Clause, frozen=True):
    """Any of the values."""

    field: KeyField
    values: tuple[int | str, ...]


class Modified(Clause, frozen=True):
    """In seconds since 1970. A page with no date never matches."""

    since: int | None = None
    before: int | None = None


class Boolean(Clause, frozen=True):
    """`should` is optional beside `must` or `filter`. With none of those three, nothing matches."""

    must: tuple[Clause, ...] = ()
    should: tuple[Clause, ...] = ()
    filter: tuple[Clause, ...] = ()
    must_not: tuple[Clause, ...] = ()


class DisjunctionMax(Clause, frozen=True):
    clauses: tuple[Clause, ...]


class Boost(Clause, frozen=True):
    clause: Clause
    weight: float


class ConstantScore(Clause, frozen=True):
    clause: Clause
    score: float


EVERYTHING = Everything()
NOTHING = Boolean()


class Bounds(Struct, frozen=True):
    """Which pages may be found. They add nothing to a score."""

    required: tuple[Clause, ...] = ()
    excluded: tuple[Clause, ...] = ()

    def __and__(self, other: Self) -> "Bounds":
        return Bounds(self.required + other.required, self.excluded + other.excluded)

    def around(self, clause: Clause) -> Clause:
        if self == Bounds():
            return clause
        return Boolean(must=(clause,), filter=self.required, must_not=self.excluded)


def all_of(clauses: Iterable[Clause]) -> Clause:
    return Boolean(must=tuple(clauses))


def any_of(clauses: Iterable[Clause]) -> Clause:
    return Boolean(should=tuple(clauses))


def without(clause: Clause, *unwanted: Clause) -> Clause:
    return Bounds(excluded=unwanted).around(clause)


def narrowed(clause: Clause, *conditions: Clause) -> Clause:
    return Bounds(required=conditions).around(clause)


def having(field: KeyField, values: Iterable[int | str]) -> Clause:
    return Having(field, tuple(values))


def marked(mark: Mark) -> Clause:
    return Having("marks", (mark.value,))
