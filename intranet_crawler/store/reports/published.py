"""The reading queries, less whatever they would tell of pages that are not published. For the web pages."""

import sqlite3
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from intranet_crawler.store import searchable
from intranet_crawler.store.queries import IS_PUBLISHED
from intranet_crawler.store.reports import broken as broken_links
from intranet_crawler.store.reports import changes as page_changes
from intranet_crawler.store.reports import inventory
from intranet_crawler.store.reports import lists as reports
from intranet_crawler.store.reports import why as explanations
from intranet_crawler.store.visibility import Preview

Row = dict[str, Any]


class Shown(NamedTuple):
    rows: list[Row]
    withheld: int  # how many more there are


def hosts(db: sqlite3.Connection, site: str | None = None) -> list[Row]:
    """Where a site's title may have come from behind a login, it is shown only if a published page has it too."""
    sql = (
        "SELECT origin FROM servers"
        f" WHERE title NOT IN (SELECT title FROM pages WHERE server = servers.id AND {IS_PUBLISHED})"
        f" AND (id IN (SELECT server FROM pages WHERE NOT {IS_PUBLISHED})"
        " OR NOT login_required"
        " AND EXISTS (SELECT 1 FROM urls WHERE server = servers.id AND reason IN ('noindex', 'dropped')))"
    )
    withheld = {row[0] for row in db.execute(sql)}
    found = inventory.hosts(db, site, with_private=False)
    return [host | {"title": None} if host["url"] in withheld else host for host in found]


def why(db: sqlite3.Connection, url: str, preview: Preview) -> Row:
    answer = explanations.why(db, url, preview)
    return answer if answer["published"] else answer | {"title": None, "remark": None}


def changes(db: sqlite3.Connection, origin: str) -> Shown:
    found = [row for row in page_changes.changes(db, origin + "/") if row["site"] == origin]
    rows = [row for row in found if row["published"]]
    return Shown(rows, withheld=len(found) - len(rows))


def stale(db: sqlite3.Connection, origin: str) -> Iterator[Row]:
    return (row for row in page_changes.stale(db, origin + "/") if row["site"] == origin and row["published"])


def broken(db: sqlite3.Connection, origin: str) -> list[Row]:
    return _links(db, broken_links.links(db, origin + "/"), origin)


def unchecked(db: sqlite3.Connection, origin: str) -> list[Row]:
    return _links(db, broken_links.unchecked_links(db, origin + "/"), origin)


def skipped(db: sqlite3.Connection, origin: str) -> Iterator[Row]:
    return _of_site(db, reports.skipped(db, origin + "/"), origin)


def _links(db: sqlite3.Connection, links: Iterable[Row], origin: str) -> list[Row]:
    """A page without a record, such as one marked noindex, may be behind a login too."""
    return [link if link["published"] else link | {"text": ""} for link in _of_site(db, links, origin)]


def _of_site(db: sqlite3.Connection, rows: Iterable[Row], origin: str) -> Iterator[Row]:
    """A pattern also takes in the other names of an address. And a private page's links are part of its content."""
    is_private = cache(partial(searchable.is_private, db))
    return (row for row in rows if row["site"] == origin and not (row["referrer"] and is_private(row["referrer"])))
