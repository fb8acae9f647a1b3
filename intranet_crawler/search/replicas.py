"""Finding replicas, whose words are in their originals' entries alone. index/relations.py says what they are."""

from tantivy import Query, Searcher

from intranet_crawler.search.index.queries import Bounds, any_of, column, every_match, having, marked, narrowed
from intranet_crawler.search.index.schema import Mark


def with_stand_ins(searcher: Searcher, bounds: Bounds, among: Query) -> Bounds:
    """An original from outside the bounds stands in for its replicas inside, if they are among those given."""
    originals = _holding_words_of(searcher, bounds.around(narrowed(marked(Mark.REPLICA), among)))
    if not originals:
        return bounds
    return Bounds((any_of([bounds.around(Query.all_query()), having("page", originals)]),))


def with_replicas(searcher: Searcher, matches: Query, bounds: Bounds) -> Query:
    """All the pages within `bounds` that a few matches stand for."""
    replicas = having("words_at", _holding_words_of(searcher, matches))
    return bounds.around(any_of([matches, Query.const_score_query(replicas, 0)]))


def _holding_words_of(searcher: Searcher, query: Query) -> set[int]:
    return set(column(searcher, "words_at", every_match(searcher, query)))
