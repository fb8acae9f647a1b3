"""Results from matching pages: the copies of a page that share its title fold into one."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from intranet_crawler.documents.document import PageKind
from intranet_crawler.search.clauses import Clause
from intranet_crawler.search.engine import Engine, Entry, Pages, Scores
from intranet_crawler.store.searchable import Page

_SERVERS_TRIED = 10  # for a copy whose server answers

Tier = Callable[[int], Scores]  # at least so many pages if there are, the best first


class Folded(NamedTuple):
    score: float
    best: int  # the page that earned its place
    original: int  # the best, where the original does not match
    newest: int
    copies: int  # further matching pages that this result stands for
    others: tuple[int, ...] = ()  # a page of the group for each server that has one


def leaders(tiers: Iterable[Tier], limit: int, *, fold: bool) -> Scores:
    """The best page of each result. A tier is ranked only if those before it leave room."""
    found: dict[int, tuple[Entry, float]] = {}
    ceiling = float("inf")
    for ranked in tiers:
        wanted = 2 * limit
        while len(found) < limit:
            scored = ranked(wanted)
            for entry, score in scored.items():
                found.setdefault(entry.group if fold else entry.page, (entry, min(score, ceiling)))
            if len(scored) < wanted:
                break
            wanted *= 4
        ceiling = min((score for _, score in found.values()), default=ceiling)
    return dict(list(found.values())[:limit])


def alone(entry: Entry, score: float) -> Folded:
    return Folded(score, entry.page, entry.page, entry.page, copies=0)


def folded(engine: Engine, matches: Clause, scores: Scores) -> list[Folded]:
    groups = defaultdict(list)
    for member in engine.members(matches, [entry.group for entry in scores]):
        groups[member.group].append(member)
    results = []
    for leader, score in scores.items():
        if members := groups[leader.group]:
            original = max(members, key=lambda each: (each.is_original, each.page == leader.page))
            newest = max(members, key=lambda each: (each.modified, each == original))
            on_each_server = {each.server: each.page for each in sorted(members, key=lambda each: each.modified)}
            others = tuple(on_each_server.values())[:_SERVERS_TRIED]
            results.append(Folded(score, leader.page, original.page, newest.page, len(members) - 1, others))
        else:
            results.append(alone(leader, score))
    return results


def page_to_show(pages: Pages, result: Folded) -> Page | None:
    """The original speaks for its copies, unless a newer one differs or another is a better answer.

    Where that page's server is off, a copy that is no older is shown from one that answers.
    """
    best = pages.page(result.best)
    if best is None:
        return None

    def as_good_as_best(page_id: int) -> Page | None:
        page = best if page_id == result.best else pages.page(page_id)
        return page if page and page.kind in (PageKind.CONTENT, best.kind) else None

    original = as_good_as_best(result.original)
    if original is None or original.content.main_text != best.content.main_text:
        original = best
    newest = as_good_as_best(result.newest) or original
    is_newer = (newest.modified_at or 0) > (original.modified_at or 0)
    shown = newest if is_newer and newest.content.main_text != original.content.main_text else original
    if shown.is_reachable:
        return shown
    copies = filter(None, map(as_good_as_best, result.others))
    return next((copy for copy in copies if copy.is_reachable and not _is_outdated(copy, shown)), shown)


def _is_outdated(copy: Page, page: Page) -> bool:
    is_older = (copy.modified_at or 0) < (page.modified_at or 0)
    return is_older and copy.content.main_text != page.content.main_text
