"""Results from matching pages: the copies of a page that share its title fold into one, in the list and the counts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tantivy import Query, Searcher

from intranet_crawler.search.filters import kind_of
from intranet_crawler.search.index.queries import column, first_matches, having, marked, narrowed, without
from intranet_crawler.search.index.schema import Mark, key_of

_MOST_COPIES_COUNTED = 3000
_MOST_BUCKETS = 30_000

Ranked = Callable[[int], dict[int, float]]  # at least so many pages if there are, with their scores, the best first


class Member(NamedTuple):
    page: int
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
    is_partial: bool  # too many copies match for each to be looked at


def leaders(searcher: Searcher, tiers: Iterable[Ranked], limit: int, *, fold: bool) -> dict[int, float]:
    """The best page of each result, with its score. A tier is ranked only if those before it leave room."""
    found: dict[int, tuple[int, float]] = {}
    ceiling = float("inf")
    for ranked in tiers:
        wanted = 2 * limit
        while len(found) < limit:
            by_page = ranked(min(wanted, searcher.num_docs + 1))
            groups = {member.page: member.group for member in _members(searcher, having("page", by_page))}
            for page, score in by_page.items():
                found.setdefault(groups[page] if fold else page, (page, min(score, ceiling)))
            if len(by_page) < wanted:
                break
            wanted *= 4
        ceiling = min((score for _, score in found.values()), default=ceiling)
    return dict(list(found.values())[:limit])


def folded(searcher: Searcher, matches: Query, scores: dict[int, float]) -> list[Folded]:
    group_of = {member.page: member.group for member in _members(searcher, having("page", scores))}
    groups = defaultdict(list)
    for member in _members(searcher, narrowed(matches, having("group", group_of.values()))):
        groups[member.group].append(member)
    results = []
    for best, score in scores.items():
        members = groups[group_of[best]]
        original = max(members, key=lambda each: (each.is_original, each.page == best))
        newest = max(members, key=lambda each: (each.modified, each == original))
        results.append(Folded(score, best, original.page, newest.page, len(members) - 1))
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
    matching_copies = narrowed(matches, marked(Mark.COPY))
    copies = _whereabouts(searcher, matching_copies, _MOST_COPIES_COUNTED)
    if copies:
        groups = {each.group for each in copies}
        counted = _whereabouts(searcher, narrowed(originals, having("group", groups)), len(groups))
        total += len(groups) - len(counted)
        on_servers = {(each.group, each.server) for each in copies} - {(each.group, each.server) for each in counted}
        servers.update(server for _, server in on_servers)
        known_types = [*types, *_tallies(searcher, matching_copies)[1]]
        kind = {key_of(content_type): kind_of(content_type) for content_type in known_types}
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


def _members(searcher: Searcher, query: Query) -> list[Member]:
    addresses = first_matches(searcher, query)
    return list(map(Member, *(column(searcher, field, addresses) for field in Member._fields)))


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
