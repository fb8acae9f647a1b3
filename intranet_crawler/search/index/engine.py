"""The built-in index as an `Engine`: clauses as tantivy's queries, and what those find."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from string import ascii_lowercase
from typing import NamedTuple

import tantivy
from tantivy import DocAddress, FieldType, Occur, Query, Searcher

from intranet_crawler.search import clauses
from intranet_crawler.search.clauses import Clause, having, marked, narrowed, without
from intranet_crawler.search.engine import Counts, Entry, Member, Order, PermissionFilter, Scores
from intranet_crawler.search.fields import UNDATED, UNSTEMMED, Mark, key_of
from intranet_crawler.search.filters import by_server_and_kind, kind_of
from intranet_crawler.search.index.schema import EVERY_PAGE, schema
from intranet_crawler.search.terms import phrase_terms, prefix_term

_FEW_VALUES = 200
_COUNTED_EXACTLY = 10_000  # results; beyond that, a copy whose original does not match is not worth finding
_MOST_COPIES_COUNTED = 10_000
_MOST_BUCKETS = 30_000
_ORDERS = {"newest": ("modified", tantivy.Order.Desc), "shortest title": ("title_length", tantivy.Order.Asc)}


class _Facets(NamedTuple):
    group: int
    server: int
    type_key: int


class TantivyEngine:
    def __init__(self, searcher: Searcher, variants: str, permissions: PermissionFilter, withdrawn: list[str]) -> None:
        """The anchor text that came from the `withdrawn` URLs is still in the index, and does not count."""
        self.variants = variants
        self._searcher = searcher
        self._permissions = permissions
        self._stale_anchor_text = any_value("anchor_sources", map(key_of, withdrawn)) if withdrawn else None

    def count(self, clause: Clause) -> int:
        return _count(self._searcher, self._visible(clause))

    def best(self, clause: Clause, limit: int) -> Scores:
        hits = self._searcher.search(self._visible(clause), self._at_most(limit), count=False).hits
        return dict(zip(self._entries([address for _, address in hits]), (score for score, _ in hits), strict=True))

    def first(self, clause: Clause, limit: int, order: Order) -> list[Entry]:
        field, direction = _ORDERS[order]
        query = self._visible(clause)
        found = self._searcher.search(query, self._at_most(limit), count=False, order_by_field=field, order=direction)
        return self._entries([address for _, address in found.hits])

    def scores(self, clauses: Sequence[Clause], pages: Collection[int]) -> list[dict[int, float]]:
        among = (Occur.Must, Query.const_score_query(any_value("page", pages), 0))
        scores = []
        for clause in clauses:
            query = Query.boolean_query([(Occur.Must, self._query(clause)), among])
            hits = self._searcher.search(query, self._at_most(len(pages)), count=False).hits
            found = column(self._searcher, "page", [address for _, address in hits])
            scores.append(dict(zip(found, (score for score, _ in hits), strict=True)))
        return scores

    def members(self, clause: Clause, groups: Collection[int]) -> list[Member]:
        sizes = {group: self._searcher.doc_freq("group", group) for group in groups}
        with_copies = [group for group, size in sizes.items() if size > 1]
        if not with_copies:
            return []
        in_groups = self._visible(narrowed(clause, having("group", with_copies)))
        addresses = _first_crawled(self._searcher, in_groups, sum(sizes.values()))
        return list(map(Member, *(column(self._searcher, field, addresses) for field in Member._fields)))

    def tally(self, clause: Clause, *, fold: bool) -> Counts:
        """tantivy cannot count distinct groups exactly. So originals are counted, and then the few copies looked at."""
        originals = without(clause, marked(Mark.COPY)) if fold else clause
        facets = {name: {"terms": {"field": name, "size": _MOST_BUCKETS}} for name in ("server", "content_type")}
        servers, kinds = by_server_and_kind(self._searcher.aggregate(self._visible(originals), facets))
        total = servers.total()
        if not fold or not self._searcher.doc_freq("marks", Mark.COPY.value):
            return Counts(total, servers, kinds, is_partial=False)
        if total > _COUNTED_EXACTLY:
            return Counts(total, servers, kinds, is_partial=True)
        copies = self._facets(narrowed(clause, marked(Mark.COPY)), _MOST_COPIES_COUNTED)
        if copies:
            groups = {each.group for each in copies}
            counted = self._facets(narrowed(originals, having("group", groups)), len(groups))
            total += len(groups) - len(counted)
            on_servers = {(each.group, each.server) for each in copies}
            on_servers -= {(each.group, each.server) for each in counted}
            servers.update(server for _, server in on_servers)
            kind = {key_of(name): kind_of(name) for name, _ in self._searcher.terms_with_prefix("content_type", "")}
            of_kinds = {(each.group, kind[each.type_key]) for each in copies}
            of_kinds -= {(each.group, kind[each.type_key]) for each in counted}
            kinds.update(name for _, name in of_kinds)
        return Counts(total, servers, kinds, is_partial=len(copies) == _MOST_COPIES_COUNTED)

    def near_words(self, word: str) -> Mapping[str, int]:
        frequencies = {edit: self._searcher.doc_freq("spelt", edit) for edit in _edits(word)}
        return {edit: pages for edit, pages in frequencies.items() if pages}

    def _at_most(self, limit: int) -> int:
        """tantivy sets memory aside for as many hits as it is asked for."""
        return max(min(limit, self._searcher.num_docs), 1)

    def _entries(self, addresses: list[DocAddress]) -> list[Entry]:
        return list(map(Entry, *(column(self._searcher, field, addresses) for field in Entry._fields)))

    def _facets(self, clause: Clause, limit: int) -> list[_Facets]:
        addresses = _first_crawled(self._searcher, self._visible(clause), limit)
        return list(map(_Facets, *(column(self._searcher, field, addresses) for field in _Facets._fields)))

    def _visible(self, clause: Clause) -> Query:
        """Each permission in a filter costs time, so a query with few matches is given only theirs."""
        query = self._query(clause)
        if len(self._permissions.listed) > _FEW_VALUES:
            found = _count(self._searcher, query)
            if found < len(self._permissions.listed):
                met = column(self._searcher, "permission", _first_crawled(self._searcher, query, found))
                return _without(query, _left_out_by(self._permissions.among(met)))
        return _without(query, self._left_out)

    @cached_property
    def _left_out(self) -> list[Query]:
        return _left_out_by(self._permissions)

    def _query(self, clause: Clause) -> Query:
        match clause:
            case clauses.Boost(inner, weight):
                return Query.boost_query(self._query(inner), weight)
            case clauses.Text(field, words, slop):
                query = _phrase(field, words, slop)
                if field == "anchor_text" and self._stale_anchor_text:
                    return _without(query, [self._stale_anchor_text])
                return query
            case clauses.Boolean():
                return self._boolean(clause)
            case clauses.Having(field, values):
                return any_value(field, values)
            case clauses.DisjunctionMax(alternatives):
                return Query.disjunction_max_query(list(map(self._query, alternatives)))
            case clauses.ConstantScore(inner, score):
                return Query.const_score_query(self._query(inner), score)
            case clauses.Prefix(field, start):
                return _prefix(field, start)
            case clauses.Modified(since, before):
                first = UNDATED + 1 if since is None else since
                last = -UNDATED if before is None else before - 1
                return Query.range_query(schema(), "modified", FieldType.Integer, first, last)
            case clauses.Everything():
                return any_value("marks", [EVERY_PAGE])
        raise TypeError(clause)

    def _boolean(self, clause: clauses.Boolean) -> Query:
        parts = [(Occur.Must, self._query(each)) for each in clause.must]
        parts += ((Occur.Should, self._query(each)) for each in clause.should)
        parts += ((Occur.Must, Query.const_score_query(self._query(each), 0)) for each in clause.filter)
        parts += ((Occur.MustNot, self._query(each)) for each in clause.must_not)
        return Query.boolean_query(parts)


def any_value(field: str, values: Iterable[int | str]) -> Query:
    listed = list(values)
    if len(listed) > _FEW_VALUES:
        return Query.term_set_query(schema(), field, listed)  # which takes a millisecond to set up
    terms = (Query.term_query(schema(), field, value, index_option="basic") for value in listed)
    return Query.boolean_query([(Occur.Should, term) for term in terms])


def every_match(searcher: Searcher, query: Query) -> list[DocAddress]:
    return _first_crawled(searcher, query, _count(searcher, query))


def column(searcher: Searcher, field: str, addresses: list[DocAddress]) -> list[int]:
    return searcher.fast_field_values(field, addresses)  # type: ignore[return-value]


def _left_out_by(permissions: PermissionFilter) -> list[Query]:
    left_out = []
    if permissions.closed:
        opened = [any_value("page", permissions.opened)] if permissions.opened else []
        if permissions.passed is None:
            closed = any_value("permission", permissions.closed)
        else:
            closed = _without(any_value("marks", [EVERY_PAGE]), [any_value("permission", permissions.passed)])
        left_out.append(_without(closed, opened))
    if permissions.hidden:
        left_out.append(any_value("page", permissions.hidden))
    if permissions.deleted:
        left_out.append(any_value("url", map(key_of, permissions.deleted)))
    return left_out


def _without(query: Query, unwanted: list[Query]) -> Query:
    if not unwanted:
        return query
    return Query.boolean_query([(Occur.Must, query), *((Occur.MustNot, each) for each in unwanted)])


def _phrase(field: str, words: Iterable[str], slop: int) -> Query:
    terms = phrase_terms(words, stems=field not in UNSTEMMED)
    if not terms:
        return Query.empty_query()
    if len(terms) == 1:
        return Query.term_query(schema(), field, terms[0][1], index_option="freq")
    return Query.phrase_query(schema(), field, list(terms), slop)


def _prefix(field: str, start: str) -> Query:
    term = prefix_term(start)
    return Query.regex_query(schema(), field, f"{term}.*") if term else Query.empty_query()


def _count(searcher: Searcher, query: Query) -> int:
    return int(searcher.search(query, 1).count)  # type: ignore[attr-defined]


def _first_crawled(searcher: Searcher, query: Query, limit: int) -> list[DocAddress]:
    hits = searcher.search(query, max(limit, 1), count=False, order_by_field="page", order=tantivy.Order.Asc).hits
    return [address for _, address in hits]


def _edits(word: str) -> set[str]:
    """With a letter dropped, swapped with the next, replaced or added."""
    letters = ascii_lowercase if word.isascii() else _alphabet_around(word)
    edits = set()
    for n in range(len(word) + 1):
        head, tail = word[:n], word[n:]
        edits.add(head + tail[1:])
        edits.add(head + tail[1:2] + tail[:1] + tail[2:])
        edits.update(head + letter + tail[1:] for letter in letters)
        edits.update(head + letter + tail for letter in letters)
    return edits - {word}


def _alphabet_around(word: str) -> str:
    """An alphabet's letters stand together in Unicode."""
    middle = sorted(map(ord, word))[len(word) // 2]
    return "".join(filter(str.islower, filter(str.isalpha, map(chr, range(middle - 32, middle + 32)))))
