"""Results from matching pages: the copies of a page that share its title fold into one, in the list and the counts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tantivy import Query, Searcher

from intranet_crawler.search.filters import kind_of
from intranet_crawler.search.index.queries import (
    Bounds,
    Entry,
    Scores,
    column,
    first_matches,
    having,
    marked,
    narrowed,
    without,
)
from intranet_crawler.search.index.schema import Mark, key_of
from intranet_crawler.search.replicas import with_replicas

_COUNTED_EXACTLY = 10_000  # results; beyond that, a copy whose original does not match is not worth finding
_MOST_COPIES_COUNTED = 10_000
_MOST_BUCKETS = 30_000

Ranked = Callable[[int], Scores]  # at least so many pages if there are, the best first


class Member(NamedTuple):
    page: int
    words_at: int
    group: int
    is_original: int
    modified: int


class Folded(NamedTuple):
    score: float
    best: int  # the page that earned its place
    original: int  # the best, where the original does not match
    newest: int
    copies: int  # further matching pages that this result stands for


class Counts(NamedTuple):
    total: int
    servers: Counter[int]
    kinds: Counter[str]
    is_partial: bool  # too many pages match for each copy to be looked at


def leaders(searcher: Searcher, tiers: Iterable[Ranked], limit: int, *, fold: bool) -> Scores:
    """The best page of each result. A tier is ranked only if those before it leave room."""
    found: dict[int, tuple[Entry, float]] = {}
    ceiling = float("inf")
    for ranked in tiers:
        wanted = 2 * limit
        while len(found) < limit:
            scored = ranked(min(wanted, searcher.num_docs + 1))
            for entry, score in scored.items():
                found.setdefault(entry.group if fold else entry.page, (entry, min(score, ceiling)))
            if len(scored) < wanted:
                break
            wanted *= 4
        ceiling = min((score for _, score in found.values()), default=ceiling)
    return dict(list(found.values())[:limit])


def alone(entry: Entry, score: float) -> Folded:
    return Folded(score, entry.page, entry.page, entry.page, copies=0)


def folded(searcher: Searcher, matches: Query, bounds: Bounds, scores: Scores) -> list[Folded]:
    sizes = {entry.group: searcher.doc_freq("group", entry.group) for entry in scores}
    with_copies = [group for group, size in sizes.items() if size > 1]
    addresses = []
    if with_copies:
        in_groups = with_replicas(searcher, narrowed(matches, having("group", with_copies)), bounds)
        addresses = first_matches(searcher, in_groups, sum(sizes.values()))
    groups = defaultdict(list)
    for member in map(Member, *(column(searcher, field, addresses) for field in Member._fields)):
        groups[member.group].append(member)
    results = []
    for leader, score in scores.items():
        if members := groups[leader.group]:
            # The leader may only be standing in for a replica.
            best = max(members, key=lambda each: (each.page == leader.page, each.words_at == leader.page))
            original = max(members, key=lambda each: (each.is_original, each == best))
            newest = max(members, key=lambda each: (each.modified, each == original))
            results.append(Folded(score, best.page, original.page, newest.page, len(members) - 1))
        else:
            results.append(alone(leader, score))
    return results


def count_results(searcher: Searcher, matches: Query, *, fold: bool) -> Counts:
    """A result counts once for each site and each type that has it, which is what choosing that filter gives."""
    if not fold:
        servers, types = _tallies(searcher, matches)
        return Counts(servers.total(), servers, _by_kind(types), is_partial=False)
    originals = without(matches, marked(Mark.COPY))
    servers, types = _tallies(searcher, originals)
    total = servers.total()
    kinds = _by_kind(types)
    if total > _COUNTED_EXACTLY:
        return Counts(total, servers, kinds, is_partial=bool(searcher.doc_freq("marks", Mark.COPY.value)))
    copies = _whereabouts(searcher, narrowed(matches, marked(Mark.COPY)), _MOST_COPIES_COUNTED)
    if copies:
        groups = {each.group for each in copies}
        counted = _whereabouts(searcher, narrowed(originals, having("group", groups)), len(groups))
        total += len(groups) - len(counted)
        on_servers = {(each.group, each.server) for each in copies} - {(each.group, each.server) for each in counted}
        servers.update(server for _, server in on_servers)
        kind = {key_of(name): kind_of(name) for name, _ in searcher.terms_with_prefix("content_type", "")}
        of_kinds = {(each.group, kind[each.type_key]) for each in copies}
        of_kinds -= {(each.group, kind[each.type_key]) for each in counted}
        kinds.update(name for _, name in of_kinds)
    return Counts(total, servers, kinds, is_partial=len(copies) == _MOST_COPIES_COUNTED)


class _Whereabouts(NamedTuple):
    group: int
    server: int
    type_key: int


def _whereabouts(searcher: Searcher, query: Query, limit: int) -> list[_Whereabouts]:
    addresses = first_matches(searcher, query, limit)
    columns = [column(searcher, field, addresses) for field in _Whereabouts._fields]
    return list(map(_Whereabouts, *columns))


def _tallies(searcher: Searcher, query: Query) -> tuple[Counter[int], Counter[str]]:
    fields = ("server", "content_type")
    found = searcher.aggregate(query, {name: {"terms": {"field": name, "size": _MOST_BUCKETS}} for name in fields})
    servers, types = ({each["key"]: each["doc_count"] for each in found[name]["buckets"]} for name in fields)
    return Counter(servers), Counter(types)


def _by_kind(types: Counter[str]) -> Counter[str]:
    kinds: Counter[str] = Counter()
    for content_type, number in types.items():
        kinds[kind_of(content_type)] += number
    return kinds
