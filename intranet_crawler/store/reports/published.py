"""The reading queries, less whatever they would tell of pages that are not published. For the web pages."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from intranet_crawler.store.reports import inventory
from intranet_crawler.store.reports import lists as reports
from intranet_crawler.store.reports import why as explanations
from intranet_crawler.store.urls import key_of

Row = dict[str, Any]


def size(db: sqlite3.Connection) -> tuple[int, int]:
    """How many pages can be found, and on how many sites."""
    sql = "SELECT count(*), count(DISTINCT server) FROM pages WHERE published"
    pages, sites = db.execute(sql).fetchone()
    return pages, sites


def hosts(db: sqlite3.Connection, site: str | None = None) -> list[Row]:
    """Where a site's title may have come from behind a login, it is shown only if a published page has it too."""
    sql = (
        "SELECT origin FROM servers"
        " WHERE NOT EXISTS (SELECT 1 FROM pages WHERE server = servers.id AND published AND title = servers.title)"
        " AND (id IN (SELECT server FROM pages WHERE NOT published)"
        # Of a page without a record, the store does not say whether it was read with a login.
        " OR NOT login_required"
        " AND EXISTS (SELECT 1 FROM urls WHERE server = servers.id AND reason IN ('noindex', 'dropped')))"
    )
    withheld = {row[0] for row in db.execute(sql)}
    return [host | {"title": None} if host["url"] in withheld else host for host in inventory.hosts(db, site)]


def why(db: sqlite3.Connection, url: str) -> Row:
    answer = explanations.why(db, url)
    sql = "SELECT 1 FROM urls JOIN pages USING (id) WHERE key = ? AND url = ? AND published"
    is_published = db.execute(sql, (key_of(answer["url"]), answer["url"])).fetchone()
    return answer if is_published else answer | {"title": None}


def broken(db: sqlite3.Connection, origin: str) -> Iterator[Row]:
    sql = "SELECT url FROM pages JOIN urls USING (id) JOIN servers ON servers.id = pages.server"
    published = {row[0] for row in db.execute(f"{sql} WHERE origin = ? AND published", (origin,))}
    for row in _of_site(db, reports.broken(db, origin + "/"), origin):
        # A page without a record, such as one marked noindex, may be behind a login too.
        yield row if row["referrer"] in published else row | {"text": ""}


def skipped(db: sqlite3.Connection, origin: str) -> Iterator[Row]:
    return _of_site(db, reports.skipped(db, origin + "/"), origin)


def _of_site(db: sqlite3.Connection, rows: Iterable[Row], origin: str) -> Iterator[Row]:
    """A pattern also takes in the other names of an address. And a private page's links are part of its content."""
    sql = "SELECT url FROM pages CROSS JOIN urls USING (id) WHERE NOT published"
    private = {row[0] for row in db.execute(sql)}
    return (row for row in rows if row["site"] == origin and row["referrer"] not in private)
