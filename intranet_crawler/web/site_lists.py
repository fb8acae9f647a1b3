"""The lists on a site's page. Each is shown in groups that are paged apart, and can be downloaded whole."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from operator import itemgetter

from intranet_crawler.store.reports import broken, published
from intranet_crawler.store.reports.published import Row
from intranet_crawler.web.paging import Paging, whole_number

_ROWS_A_PAGE = 25

# By the name of the report that has the same columns.
DOWNLOADS: dict[str, Callable[[sqlite3.Connection, str], Iterable[Row]]] = {
    "changes": published.changes,
    "broken": lambda db, origin: broken.by_link(published.broken(db, origin)),
    "unchecked": lambda db, origin: broken.by_link(published.unchecked(db, origin)),
    "skipped": lambda db, origin: published.skipped(db, origin, _linked(db, origin)),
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

    @property
    def total(self) -> int:
        return sum(group.paging.total for group in self.groups)


def listings(db: sqlite3.Connection, origin: str, parameters: Mapping[str, str]) -> dict[str, Listing]:
    """The parameters `list`, `group` and `page` turn the pages of one group."""
    dead = list(broken.by_url(published.broken(db, origin)))
    unchecked = list(broken.by_url(published.unchecked(db, origin)))
    changes = _grouped(published.changes(db, origin), "change")
    skipped = _grouped(published.skipped(db, origin, {row["url"] for row in dead + unchecked}), "reason")
    lists = {
        "changes": {change: changes[change] for change in ("new", "changed", "gone")},
        "broken": {"": dead},
        "unchecked": {"": unchecked},
        "skipped": dict(sorted(skipped.items(), key=lambda item: -len(item[1]))),
        "stale": {"": list(published.stale(db, origin))},
    }
    return {name: _listing(name, groups, parameters) for name, groups in lists.items()}


def _linked(db: sqlite3.Connection, origin: str) -> set[str]:
    """The URLs that are listed as broken or unchecked."""
    return set(map(itemgetter("url"), [*published.broken(db, origin), *published.unchecked(db, origin)]))


def _grouped(rows: Iterable[Row], field: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[field]].append(row)
    return groups


def _listing(name: str, groups: Mapping[str, list[Row]], parameters: Mapping[str, str]) -> Listing:
    shown = []
    for group, rows in groups.items():
        is_asked_for = (name, group) == (parameters.get("list"), parameters.get("group", ""))
        paging = Paging(whole_number(parameters, "page", 1) if is_asked_for else 1, _ROWS_A_PAGE, len(rows))
        if rows:
            shown.append(Group(group, paging.part_of(rows), paging, is_asked_for))
    return Listing(name, shown)
