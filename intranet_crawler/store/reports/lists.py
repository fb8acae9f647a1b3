"""The reports. Each row has the `site` that it concerns and that site's `owner`, so that it can be sent there."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from typing import Any

from intranet_crawler import clock
from intranet_crawler.config.sites import Sites
from intranet_crawler.store.passes import DAY
from intranet_crawler.store.queries import (
    KNOWN_DETAIL,
    KNOWN_REASON,
    OF_LAST_VISIT,
    SHOWN_STATE,
    SiteFilter,
    iso_time,
    snapshot,
)
from intranet_crawler.store.reports import broken as broken_links
from intranet_crawler.store.reports.changes import changes, stale
from intranet_crawler.store.reports.families import families
from intranet_crawler.store.reports.inventory import hosts
from intranet_crawler.store.rules import stored_rules

Rows = Iterator[dict[str, Any]]

_WHOSE = "servers.origin AS site, servers.owner"


def broken(db: sqlite3.Connection, site: str | None = None) -> Rows:
    """A row for each link that ends at an error. `site` means the linking page's, where the link can be mended."""
    return broken_links.by_link(broken_links.links(db, site))


def unchecked(db: sqlite3.Connection, site: str | None = None) -> Rows:
    """As `broken`, for the links that got no answer or were not tried."""
    return broken_links.by_link(broken_links.unchecked_links(db, site))


def skipped(db: sqlite3.Connection, site: str | None = None) -> Rows:
    """The URLs that their server's last visit got no record for, redirects aside. A record that waits is not one."""
    sql = (
        f"SELECT urls.url, {SHOWN_STATE} AS state, {KNOWN_REASON} AS reason, {KNOWN_DETAIL} AS detail,"
        f" referrers.url AS referrer, {_WHOSE}"
        " FROM urls JOIN servers ON servers.id = urls.server"
        " LEFT JOIN urls AS referrers ON referrers.id = urls.referrer"
        f" WHERE urls.role = 'page' AND {KNOWN_REASON} != 'redirect' AND {OF_LAST_VISIT} AND {{chosen}}"
        " AND NOT (urls.state = 'queued' AND urls.earlier_reason IS NULL AND urls.id IN (SELECT id FROM pages))"
        " ORDER BY site, 3, urls.url"
    )
    return _select(db, site, sql)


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


def rules(db: sqlite3.Connection) -> Rows:
    """Those that say who may find what. They belong to no one site."""
    for rule in stored_rules(db):
        yield {"pattern": rule.pattern, "option": rule.option, "left_over": rule.is_left_over}


def with_owners(db: sqlite3.Connection, rows: Iterable[dict[str, Any]], sites: Sites, about: str) -> Rows:
    """With the owner that today's settings give to the URL in the field `about`, in place of the stored one."""
    addresses = dict(map(tuple, db.execute("SELECT origin, address FROM servers")))
    for row in rows:
        url = row[about] if row[about] != row["site"] else row["site"] + "/"
        yield row | {"owner": sites.options(url, addresses[row["site"]]).owner}


def _select(db: sqlite3.Connection, site: str | None, sql: str) -> Rows:
    """`{chosen}` in the query stands for the servers of `site`."""
    with snapshot(db):
        chosen = SiteFilter(db, site)
        for row in db.execute(sql.format(chosen=chosen.on_servers("servers.id"))):
            if chosen.takes_path(row["url"]):
                yield dict(row)


def _certificate_row(host: dict[str, Any]) -> dict[str, Any]:
    certificate: dict[str, Any] = host["certificate"]
    expires = certificate.get("not_after")
    days_left = int((datetime.fromisoformat(expires).timestamp() - clock.now()) // DAY) if expires else None
    row = {"url": host["url"], "expires": expires, "days_left": days_left, "problems": host["tls"]}
    seen = {"shown_at": host["certificate_url"], "state": host["state"], "last_seen": host["last_seen"]}
    return row | certificate | seen | {"site": host["url"], "owner": host["owner"]}


REPORTS: dict[str, Callable[[sqlite3.Connection, str | None], Rows]] = {
    report.__name__: report
    for report in (broken, unchecked, changes, stale, duplicates, certificates, requests, families, skipped)
}
