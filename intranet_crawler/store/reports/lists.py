"""The reports. Each row has the `site` that it concerns and that site's `owner`, so that it can be sent there."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from intranet_crawler.scope import urls
from intranet_crawler.store.queries import (
    SHOWN_DETAIL,
    SHOWN_REASON,
    SHOWN_STATE,
    SiteFilter,
    iso_time,
    last_pass_id,
    snapshot,
)
from intranet_crawler.store.reports.inventory import hosts

Rows = Iterator[dict[str, Any]]

_WHOSE = "servers.origin AS site, servers.owner"
_SECONDS_A_DAY = 86_400

# A locked page (401, 403, 407) or a server that is busy or down (408, 429, 502 to 504) may be fine for a reader.
_BROKEN = f"""
WITH RECURSIVE dead (id, last) AS (
    SELECT id, id FROM urls
    WHERE state != 'queued' AND (reason = 'redirect-loop' OR reason GLOB 'http-*'
        AND CAST(substr(reason, 6) AS INTEGER) NOT IN (401, 403, 407, 408, 429, 502, 503, 504))
    UNION
    SELECT urls.id, dead.last FROM dead CROSS JOIN urls ON urls.target = dead.id AND urls.reason = 'redirect'
)
SELECT linked.url, last.status, sources.url AS referrer, links.text, last.reason,
       nullif(last.url, linked.url) AS redirects_to, {_WHOSE}
FROM dead CROSS JOIN links ON links.target = dead.id
JOIN urls AS linked ON linked.id = dead.id JOIN urls AS last ON last.id = dead.last
JOIN urls AS sources ON sources.id = links.source JOIN servers ON servers.id = sources.server
WHERE sources.state != 'gone' AND sources.role = 'page' AND {{chosen}} ORDER BY site, linked.url, sources.url, position
"""


def broken(db: sqlite3.Connection, site: str | None = None) -> Rows:
    """A row for each link that ends at an error. `site` means the linking page's, where the link can be mended."""
    return _select(db, site, _BROKEN, about="referrer")


def skipped(db: sqlite3.Connection, site: str | None = None) -> Rows:
    """The URLs that their server's last pass got no record for, redirects aside."""
    sql = (
        f"SELECT urls.url, {SHOWN_STATE} AS state, {SHOWN_REASON} AS reason, {SHOWN_DETAIL} AS detail,"
        f" referrers.url AS referrer, {_WHOSE}"
        " FROM urls JOIN servers ON servers.id = urls.server"
        " LEFT JOIN urls AS referrers ON referrers.id = urls.referrer"
        f" WHERE urls.role = 'page' AND urls.pass >= servers.pass AND {SHOWN_REASON} != 'redirect' AND {{chosen}}"
        " ORDER BY site, 3, urls.url"
    )
    return _select(db, site, sql)


def changes(db: sqlite3.Connection, site: str | None = None) -> Rows:
    """What the current or last pass found new, changed or gone."""
    live = (
        f"SELECT url, iif(pages.first_pass = ?1, 'new', 'changed') AS change, NULL AS reason, pages.title, {_WHOSE}"
        " FROM pages JOIN urls USING (id) JOIN servers ON servers.id = pages.server"
        " WHERE ?1 IN (pages.first_pass, changed_pass) AND {chosen} ORDER BY site, change, url"
    )
    with snapshot(db):
        current = last_pass_id(db)
        yield from _select(db, site, live, current)
        chosen = SiteFilter(db, site)
        owners = dict(map(tuple, db.execute(f"SELECT origin, owner FROM servers WHERE {chosen.on_servers('id')}")))
        for url, reason in db.execute("SELECT url, reason FROM tombstones WHERE pass = ? ORDER BY url", (current,)):
            origin = urls.split(url)[0]
            if origin in owners and chosen.takes_path(url):
                whose = {"site": origin, "owner": owners[origin]}
                yield {"url": url, "change": "gone", "reason": reason, "title": None, **whose}


def duplicates(db: sqlite3.Connection, site: str | None = None) -> Rows:
    sql = (
        "SELECT urls.url, original_urls.url AS duplicate_of,"
        f" iif(pages.content_hash = originals.content_hash, 'exact', 'near') AS match, pages.title, {_WHOSE}"
        " FROM pages JOIN urls USING (id) JOIN servers ON servers.id = pages.server"
        " JOIN urls AS original_urls ON original_urls.id = pages.duplicate_of"
        " LEFT JOIN pages AS originals ON originals.id = pages.duplicate_of"
        " WHERE pages.duplicate_of IS NOT NULL AND {chosen} ORDER BY original_urls.url, urls.url"
    )
    return _select(db, site, sql)


def certificates(db: sqlite3.Connection, site: str | None = None) -> Rows:
    """Each server's certificate, the first to expire first."""
    rows = [_certificate_row(host) for host in hosts(db, site) if host["certificate"]]
    return iter(sorted(rows, key=lambda row: (row["expires"] or "", row["url"])))


def requests(db: sqlite3.Connection, site: str | None = None) -> Rows:
    """What the crawler asked of a site, oldest first."""
    sql = (
        f"SELECT at, urls.url, requests.status, bytes, ms, {_WHOSE}"
        " FROM requests CROSS JOIN urls ON urls.id = requests.url JOIN servers ON servers.id = urls.server"
        " WHERE {chosen} ORDER BY requests.rowid"
    )
    return (row | {"at": iso_time(row["at"])} for row in _select(db, site, sql))


def _select(db: sqlite3.Connection, site: str | None, sql: str, *values: object, about: str = "url") -> Rows:
    """`{chosen}` in the query stands for the servers of `site`, and `about` is the column that it filters."""
    with snapshot(db):
        chosen = SiteFilter(db, site)
        for row in db.execute(sql.format(chosen=chosen.on_servers("servers.id")), values):
            if chosen.takes_path(row[about]):
                yield dict(row)


def _certificate_row(host: dict[str, Any]) -> dict[str, Any]:
    certificate: dict[str, Any] = host["certificate"]
    expires = certificate.get("not_after")
    days_left = int((datetime.fromisoformat(expires).timestamp() - time.time()) // _SECONDS_A_DAY) if expires else None
    row = {"url": host["url"], "expires": expires, "days_left": days_left, "problems": host["tls"]}
    return row | certificate | {"site": host["url"], "owner": host["owner"]}


REPORTS: dict[str, Callable[[sqlite3.Connection, str | None], Rows]] = {
    report.__name__: report for report in (broken, changes, duplicates, certificates, requests, skipped)
}
