"""Results from matching pages: the copies of a page fold into one, in the list and in the counts."""

from collections import Counter, defaultdict
from typing import NamedTuple

from tantivy import Query, Searcher

from intranet_crawler.search.matching import having, narrowed
from intranet_crawler.search.ranking import TITLE

_MOST_COPIES_COUNTED = 20_000
_MOST_BUCKETS = 30_000


class Match(NamedTuple):
    score: float
    page: int
    original: int


class Folded(NamedTuple):
    page: int
    score: float
    copies: int  # further matching pages that this one stands for


class Counts(NamedTuple):
    servers: Counter[int]
    content_types: Counter[str]
    is_partial: bool  # too many copies match for each to be looked at


def best_results(searcher: Searcher, query: Query, limit: int) -> list[Folded]:
    wanted = max(2 * limit, 1)
    while True:
        matches = _matches(searcher, query, wanted)
        originals = list(dict.fromkeys(match.original for match in matches))
        is_all = len(matches) < wanted
        if is_all or len(originals) >= limit:
            break
        wanted *= 4
    originals = originals[:limit]
    if not is_all:
        matches = _every_match(searcher, narrowed(query, having("original", originals)))
    groups = defaultdict(list)
    for match in matches:
        groups[match.original].append(match)
    return [_fold(groups[original]) for original in originals]


def count_results(searcher: Searcher, query: Query) -> Counts:
    """Each original that matches counts, and one copy of each that does not."""
    copies = _matches(searcher, narrowed(query, having("is_copy", [1])), _MOST_COPIES_COUNTED)
    stand_ins = {match.original: match.page for match in reversed(copies)}
    for match in _every_match(searcher, narrowed(query, having("page", stand_ins))) if copies else ():
        del stand_ins[match.page]
    counted = narrowed(query, having("is_copy", [0]).or_should_match(having("page", stand_ins.values())))
    fields = ("server", "content_type")
    found = searcher.aggregate(counted, {name: {"terms": {"field": name, "size": _MOST_BUCKETS}} for name in fields})
    servers, types = ({each["key"]: each["doc_count"] for each in found[name]["buckets"]} for name in fields)
    return Counts(Counter(servers), Counter(types), len(copies) == _MOST_COPIES_COUNTED)


def _fold(group: list[Match]) -> Folded:
    """The original speaks for its copies, unless the query is the title of one of those."""
    shown = max(group, key=lambda each: (each.score >= TITLE, each.page == each.original, each.score, -each.page))
    return Folded(shown.page, max(match.score for match in group), len(group) - 1)


def _every_match(searcher: Searcher, query: Query) -> list[Match]:
    return _matches(searcher, query, searcher.search(query, 1).count or 1)  # type: ignore[attr-defined]


def _matches(searcher: Searcher, query: Query, limit: int) -> list[Match]:
    hits = searcher.search(query, min(limit, searcher.num_docs + 1), count=False).hits
    addresses = [address for _, address in hits]
    pages = searcher.fast_field_values("page", addresses)
    originals = searcher.fast_field_values("original", addresses)
    columns = zip(hits, pages, originals, strict=True)
    return [Match(score, int(page or 0), int(original or 0)) for (score, _), page, original in columns]
