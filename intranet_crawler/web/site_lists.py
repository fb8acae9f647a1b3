"""The lists on a site's page. Each is shown in groups that are paged apart, and can be downloaded whole."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from intranet_crawler.store.reports import broken, published
from intranet_crawler.store.reports.published import Row
from intranet_crawler.web.paging import Paging, whole_number

_ROWS_A_PAGE = 25

# By the name of the report that has the same columns.
DOWNLOADS: dict[str, Callable[[sqlite3.Connection, str], Iterable[Row]]] = {
    "changes": lambda db, origin: published.changes(db, origin).rows,
    "broken": lambda db, origin: broken.by_link(published.broken(db, origin)),
    "unchecked": lambda db, origin: broken.by_link(published.unchecked(db, origin)),
    "skipped": lambda db, origin: _skipped(db, origin, published.broken(db, origin) + published.unchecked(db, origin)),
    "stale": published.stale,
}


@dataclass(frozen=True)
class Group:
    name: str
    rows: list[Row]  # those of the page that is shown
    paging: Paging
    is_asked_for: bool


@dataclass(frozen=True)
class Listing:
    name: str
    groups: list[Group]
    rows: int = 0  # of its download, where a line on the page stands for several
    withheld: int = 0

    @property
    def total(self) -> int:
        return sum(group.paging.total for group in self.groups)


def listings(db: sqlite3.Connection, origin: str, parameters: Mapping[str, str]) -> dict[str, Listing]:
    """The parameters `list`, `group` and `page` turn the pages of one group."""

    def listing(name: str, groups: Mapping[str, list[Row]], **counts: int) -> Listing:
        return Listing(name, [_page_of(name, *group, parameters) for group in groups.items() if group[1]], **counts)

    dead = published.broken(db, origin)
    unchecked = published.unchecked(db, origin)
    changes = published.changes(db, origin)
    by_change = _grouped(changes.rows, "change")
    by_reason = _grouped(_skipped(db, origin, dead + unchecked), "reason")
    lists = [
        listing("changes", {name: by_change[name] for name in ("new", "changed", "gone")}, withheld=changes.withheld),
        listing("broken", {"": list(broken.by_url(dead))}),
        listing("unchecked", {"": list(broken.by_url(unchecked))}, rows=len(unchecked)),
        listing("skipped", dict(sorted(by_reason.items(), key=lambda group: -len(group[1])))),
        listing("stale", {"": list(published.stale(db, origin))}),
    ]
    return {each.name: each for each in lists}


def _skipped(db: sqlite3.Connection, origin: str, links: list[Row]) -> list[Row]:
    """Less the URLs that are listed with their `links`."""
    listed = {link[end] for link in links for end in ("url", "redirects_to")}
    return [row for row in published.skipped(db, origin) if row["url"] not in listed]


def _grouped(rows: Iterable[Row], field: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[field]].append(row)
    return groups


def _page_of(listing: str, group: str, rows: list[Row], parameters: Mapping[str, str]) -> Group:
    is_asked_for = (listing, group) == (parameters.get("list"), parameters.get("group", ""))
    paging = Paging(whole_number(parameters, "page", 1) if is_asked_for else 1, _ROWS_A_PAGE, len(rows))
    return Group(group, paging.part_of(rows), paging, is_asked_for)
