"""Shorthand for tantivy's queries, and for what they find."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from tantivy import DocAddress, Occur, Order, Query, Searcher

from intranet_crawler.search.index.schema import Mark, schema
from intranet_crawler.search.terms import phrase_terms

_FEW_VALUES = 200


class Entry(NamedTuple):
    page: int
    group: int  # shared by the pages that fold into one result


Scores = dict[Entry, float]


@dataclass(frozen=True)
class Bounds:
    """Which pages may be found. They add nothing to a score."""

    required: tuple[Query, ...] = ()
    excluded: tuple[Query, ...] = ()

    def __and__(self, other: Self) -> "Bounds":
        return Bounds(self.required + other.required, self.excluded + other.excluded)

    def around(self, query: Query) -> Query:
        clauses = [(Occur.Must, query)]
        clauses += ((Occur.Must, Query.const_score_query(each, 0)) for each in self.required)
        clauses += ((Occur.MustNot, each) for each in self.excluded)
        return Query.boolean_query(clauses)


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def without(query: Query, *unwanted: Query) -> Query:
    return Bounds(excluded=unwanted).around(query)


def narrowed(query: Query, *conditions: Query) -> Query:
    return Bounds(required=conditions).around(query)


def having(field: str, values: Iterable[int | str]) -> Query:
    listed = list(values)
    if len(listed) > _FEW_VALUES:
        return Query.term_set_query(schema(), field, listed)  # which takes a millisecond to set up
    return any_of(Query.term_query(schema(), field, value, index_option="basic") for value in listed)


def marked(mark: Mark) -> Query:
    return Query.term_query(schema(), "marks", mark.value, index_option="basic")


def in_field(field: str, words: Iterable[str], *, slop: int = 0) -> Query:
    """The words in a row, or with up to `slop` others between them."""
    terms = phrase_terms(words)
    if not terms:
        return Query.empty_query()
    if len(terms) == 1:
        return Query.term_query(schema(), field, terms[0][1], index_option="freq")
    return Query.phrase_query(schema(), field, list(terms), slop)


def count(searcher: Searcher, query: Query) -> int:
    return int(searcher.search(query, 1).count)  # type: ignore[attr-defined]


def first_matches(searcher: Searcher, query: Query, limit: int) -> list[DocAddress]:
    """The pages that were crawled first."""
    hits = searcher.search(query, max(limit, 1), count=False, order_by_field="page", order=Order.Asc).hits
    return [address for _, address in hits]


def every_match(searcher: Searcher, query: Query) -> list[DocAddress]:
    return first_matches(searcher, query, count(searcher, query))


def column(searcher: Searcher, field: str, addresses: list[DocAddress]) -> list[int]:
    return searcher.fast_field_values(field, addresses)  # type: ignore[return-value]


def entries(searcher: Searcher, addresses: list[DocAddress]) -> list[Entry]:
    return list(map(Entry, *(column(searcher, field, addresses) for field in Entry._fields)))


def scores(searcher: Searcher, query: Query, limit: int) -> Scores:
    """The best first."""
    hits = searcher.search(query, max(limit, 1), count=False).hits
    found = entries(searcher, [address for _, address in hits])
    return {entry: score for entry, (score, _) in zip(found, hits, strict=True)}


def pages_of(searcher: Searcher, query: Query, limit: int) -> list[int]:
    return column(searcher, "page", first_matches(searcher, query, limit))
