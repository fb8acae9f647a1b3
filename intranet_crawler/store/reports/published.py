"""The reading queries, less whatever they would tell of pages that are not published. For the web pages."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from intranet_crawler.store.queries import IS_PUBLISHED
from intranet_crawler.store.reports import broken as broken_links
from intranet_crawler.store.reports import inventory
from intranet_crawler.store.reports import lists as reports
from intranet_crawler.store.reports import why as explanations
from intranet_crawler.store.visibility import Preview

Row = dict[str, Any]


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


def broken(db: sqlite3.Connection, origin: str) -> Iterator[Row]:
    """A row for each dead URL."""
    links = _of_site(db, broken_links.links(db, origin + "/"), origin)
    # A page without a record, such as one marked noindex, may be behind a login too.
    return broken_links.by_url(link if link["published"] else link | {"text": ""} for link in links)


def skipped(db: sqlite3.Connection, origin: str) -> Iterator[Row]:
    return _of_site(db, reports.skipped(db, origin + "/"), origin)


def _of_site(db: sqlite3.Connection, rows: Iterable[Row], origin: str) -> Iterator[Row]:
    """A pattern also takes in the other names of an address. And a private page's links are part of its content."""
    sql = f"SELECT url FROM pages CROSS JOIN urls USING (id) WHERE NOT {IS_PUBLISHED}"
    private = {row[0] for row in db.execute(sql)}
    return (row for row in rows if row["site"] == origin and row["referrer"] not in private)
