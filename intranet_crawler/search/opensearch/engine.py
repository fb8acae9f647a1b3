"""OpenSearch as an `Engine`: clauses as its queries, and what those find."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

from intranet_crawler.search import clauses
from intranet_crawler.search.clauses import NOTHING, Clause, having, marked, narrowed
from intranet_crawler.search.engine import Counts, Entry, Member, Order, Scores
from intranet_crawler.search.fields import UNDATED, UNSTEMMED, Mark
from intranet_crawler.search.filters import by_server_and_kind
from intranet_crawler.search.opensearch.documents import any_value, ascending, descending, field
from intranet_crawler.search.opensearch.server import MOST_HITS, Json
from intranet_crawler.search.opensearch.session import Session
from intranet_crawler.search.opensearch.stores import ViewerFilter
from intranet_crawler.search.terms import phrase_terms, prefix_term

_BM25_SCALE = 2.2  # Lucene leaves out BM25's factor of k1 + 1, which the weights of other clauses allow for
_COUNTED_EXACTLY = 10_000  # matching pages
_MOST_BUCKETS = 20_000
_MOST_NEAR_WORDS = 300
_NO_PAGE: Json = {"match_none": {}}
_ORDERS = {"newest": descending("modified"), "shortest title": ascending("title_length")}
# Ties go by the order of the crawl, so that every replica gives the same pages of results.
_ENTRY = [ascending("record"), ascending("page"), ascending("group")]


class OpenSearchEngine:
    def __init__(self, session: Session, variants: str, permitted: ViewerFilter) -> None:
        self.variants = variants
        self._session = session
        self._filter = permitted

    def count(self, clause: Clause) -> int:
        if clause == NOTHING:
            return 0
        return int(self._totals(clause, {})["hits"]["total"]["value"])

    def best(self, clause: Clause, limit: int) -> Scores:
        rows = self._session.rows(self._visible(clause), ["_score", *_ENTRY], limit)
        return {Entry(page, group): score for score, _, page, group in rows}

    def first(self, clause: Clause, limit: int, order: Order) -> list[Entry]:
        rows = self._session.rows(self._visible(clause), [_ORDERS[order], *_ENTRY], limit)
        return [Entry(page, group) for _, _, page, group in rows]

    def scores(self, clauses: Sequence[Clause], pages: Collection[int]) -> list[dict[int, float]]:
        """Each hit comes with the score of each named query that it matches."""
        scores: list[dict[int, float]] = [{} for _ in clauses]
        asked = {str(n): clause for n, clause in enumerate(clauses) if clause != NOTHING}
        named = [{"bool": {"must": self._query(clause), "_name": name}} for name, clause in asked.items()]
        if not (named and pages):
            return scores
        query = {"bool": {"filter": any_value("page", pages), "should": named}}
        body = {"query": query, "size": len(pages), "sort": [ascending("page")], "stored_fields": "_none_"}
        for hit in self._session.search(body, include_named_queries_score="true")["hits"]["hits"]:
            for name, score in hit.get("matched_queries", {}).items():
                scores[int(name)][hit["sort"][0]] = score
        return scores

    def members(self, clause: Clause, groups: Collection[int]) -> list[Member]:
        if not groups:
            return []
        in_groups = self._visible(narrowed(clause, having("group", groups)))
        columns = list(map(ascending, ("record", *Member._fields)))
        return [Member(*row[1:]) for row in self._session.rows(in_groups, columns, MOST_HITS)]

    def tally(self, clause: Clause, *, fold: bool) -> Counts:
        """Its count of distinct values is an estimate. So pages are counted, and then the groups of several."""
        facets = {name: {"terms": {"field": field(name), "size": _MOST_BUCKETS}} for name in ("server", "content_type")}
        copies = {"filter": self._query(marked(Mark.COPY)), "aggs": facets}
        found = self._aggregated(clause, facets | ({"copies": copies} if fold else {}))
        servers, kinds = by_server_and_kind(found)
        total = servers.total()
        if not fold or total < 2:
            return Counts(total, servers, kinds, is_partial=False)
        if total > _COUNTED_EXACTLY:
            on_servers, of_kinds = by_server_and_kind(found["copies"])
            return Counts(total - on_servers.total(), servers - on_servers, kinds - of_kinds, bool(on_servers))
        # With every group from every shard, none of two or more is missed.
        several = {"terms": {"field": field("group"), "min_doc_count": 2, "size": total}}
        groups = self._aggregated(clause, {"groups": several})["groups"]["buckets"]
        if groups:  # asked apart, or each shard would work out the facets of every single page
            in_groups = narrowed(clause, having("group", (group["key"] for group in groups)))
            groups = self._aggregated(in_groups, {"groups": several | {"aggs": facets}})["groups"]["buckets"]
        for group in groups:
            total -= group["doc_count"] - 1
            on_servers, of_kinds = by_server_and_kind(group)
            servers.subtract({server: pages - 1 for server, pages in on_servers.items()})
            kinds.subtract({kind: pages - 1 for kind, pages in of_kinds.items()})
        return Counts(total, servers, kinds, is_partial=False)

    def near_words(self, word: str) -> Mapping[str, int]:
        wanted = {"field": field("spelt"), "max_edits": 1, "prefix_length": 0, "suggest_mode": "always"}
        wanted |= {"size": _MOST_NEAR_WORDS, "sort": "frequency", "max_term_freq": 2**30}
        found = self._session.search({"size": 0, "suggest": {"near": {"text": word, "term": wanted}}})
        options = (option for entry in found["suggest"]["near"] for option in entry["options"])
        return {option["text"]: option["freq"] for option in options if option["text"].isalpha()}

    def _aggregated(self, clause: Clause, aggregations: Json) -> Json:
        return dict(self._totals(clause, aggregations)["aggregations"])

    def _totals(self, clause: Clause, aggregations: Json) -> Json:
        query = {"constant_score": {"filter": self._visible(clause)}}
        return self._session.search({"query": query, "size": 0, "track_total_hits": True, "aggs": aggregations})

    def _visible(self, clause: Clause) -> Json:
        return {"bool": {"must": self._query(clause), "filter": self._filter.visible}}

    def _query(self, clause: Clause, boost: float = 1) -> Json:
        match clause:
            case clauses.Boost(inner, weight):
                return self._query(inner, boost * weight)
            case clauses.Text(name, words, slop):
                query = _phrase(name, words, slop, boost * _BM25_SCALE)
                if name == "anchor_text" and self._filter.stale_anchor_text:
                    return {"bool": {"must": query, "must_not": self._filter.stale_anchor_text}}
                return query
            case clauses.Boolean(must, should, required, excluded):
                if not (must or should or required):
                    return _NO_PAGE
                parts = {"must": must, "should": should, "filter": required, "must_not": excluded}
                queries = {name: list(map(self._query, part)) for name, part in parts.items() if part}
                return {"bool": {**queries, "boost": boost}}
            case clauses.Having(name, values):
                return {"constant_score": {"filter": any_value(name, values), "boost": boost}}
            case clauses.DisjunctionMax(alternatives):
                return {"dis_max": {"queries": list(map(self._query, alternatives)), "boost": boost}}
            case clauses.ConstantScore(inner, score):
                return {"constant_score": {"filter": self._query(inner), "boost": boost * score}}
            case clauses.Prefix(name, start):
                term = prefix_term(start)
                return {"prefix": {field(name): {"value": term, "boost": boost}}} if term else _NO_PAGE
            case clauses.Modified(since, before):
                first = UNDATED + 1 if since is None else since
                return {"range": {field("modified"): {"gte": first, "lt": before, "boost": boost}}}
            case clauses.Everything():
                return {"match_all": {"boost": boost}}
        raise TypeError(clause)


def _phrase(name: str, words: Iterable[str], slop: int, boost: float) -> Json:
    terms = phrase_terms(words, stems=name not in UNSTEMMED)
    if not terms:
        return _NO_PAGE
    path = field(name)
    if len(terms) == 1:
        return {"term": {path: {"value": terms[0][1], "boost": boost}}}
    if terms[-1][0] - terms[0][0] < len(terms):
        return {"match_phrase": {path: {"query": " ".join(term for _, term in terms), "slop": slop, "boost": boost}}}
    # The pairs of a CJK run have other terms between them, which only a span query can pass over.
    spans: list[Json] = [{"span_term": {path: terms[0][1]}}]
    for (previous, _), (position, term) in pairwise(terms):
        if gap := position - previous - 1:
            spans.append({"span_gap": {path: gap}})
        spans.append({"span_term": {path: term}})
    return {"span_near": {"clauses": spans, "slop": slop, "in_order": True, "boost": boost}}
