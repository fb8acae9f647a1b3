"""How pages change: at each site's last visit, and over time."""

import sqlite3
from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from intranet_crawler import clock
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason
from intranet_crawler.store.passes import DAY
from intranet_crawler.store.queries import IS_PUBLISHED, SERVER_FAULTS, SiteFilter, iso_time, last_pass_id, snapshot
from intranet_crawler.store.urls import key_of

Row = dict[str, Any]

# Earlier versions, tool pages and login forms come and go with a site's machinery.
_IS_NEWS = "page_kind IN ('content', 'list')"
_JUNK = "('given-up', 'application')"
_PAGES = f"""
SELECT url, pages.title, pages.first_pass, changed_pass, modified_at, fetched_at, {IS_PUBLISHED} AS is_published,
       origin, owner, servers.pass AS visit
FROM pages JOIN urls USING (id) JOIN servers ON servers.id = pages.server WHERE {_IS_NEWS}
"""
_ENDED_WITHOUT_RECORD = f"""
SELECT reason FROM urls WHERE key = ?1 AND url = ?2
    AND reason NOT IN ('given-up', 'alias', 'outage', 'max-pages') AND reason NOT IN {SERVER_FAULTS}
    AND NOT EXISTS (SELECT 1 FROM pages WHERE id = urls.id) AND NOT EXISTS (SELECT 1 FROM tombstones WHERE url = ?3)
"""


def changes(db: sqlite3.Connection, site: str | None = None) -> Iterator[Row]:
    """What each server's current or last visit found new, changed or gone."""
    with snapshot(db):
        chosen = SiteFilter(db, site)
        yield from _new_or_changed(db, chosen)
        yield from _gone(db, chosen)


def stale(db: sqlite3.Connection, site: str | None = None) -> Iterator[Row]:
    """Pages by the time since they last changed, the longest first."""
    with snapshot(db):
        chosen = SiteFilter(db, site)
        passes = db.execute("SELECT id, started_at FROM passes ORDER BY id").fetchall()
        pages = db.execute(f"{_PAGES} AND {chosen.on_servers('servers.id')}")
        rows = [_with_age(page, passes) for page in pages if chosen.takes_path(page["url"])]
    return iter(sorted(rows, key=itemgetter("changed_at", "url")))


def _new_or_changed(db: sqlite3.Connection, chosen: SiteFilter) -> Iterator[Row]:
    sql = (
        f"{_PAGES} AND visit AND changed_pass >= visit AND {chosen.on_servers('servers.id')}"
        " ORDER BY origin, pages.first_pass >= visit, url"
    )
    for page in db.execute(sql):
        if chosen.takes_path(page["url"]):
            change = "new" if page["first_pass"] >= page["visit"] else "changed"
            yield {"url": page["url"], "change": change, "reason": None, **_facts(page)}


def _gone(db: sqlite3.Connection, chosen: SiteFilter) -> Iterator[Row]:
    current = last_pass_id(db)
    sql = f"SELECT origin, owner, pass FROM servers WHERE {chosen.on_servers('id')}"
    servers = {server["origin"]: server for server in db.execute(sql)}
    for page in sorted(_tombstones(db), key=itemgetter("url")):
        server = servers.get(urls.split(page["url"])[0])
        if server is None or not chosen.takes_path(page["url"]):
            continue
        # A server that is removed or refused has no next visit, which would make this old news.
        is_visited = server["pass"] and page["reason"] != Reason.REMOVED
        if page["pass"] >= (server["pass"] if is_visited else current):
            facts = _facts({"title": None, "is_published": page["was_published"], **server})
            yield {"url": page["url"], "change": "gone", "reason": page["reason"], **facts}


def _tombstones(db: sqlite3.Connection) -> Iterator[Row]:
    """Junk that was taken out, or a page's other name, is news only to the change feed."""
    sql = "SELECT alias.origin, site.origin FROM servers AS alias JOIN servers AS site ON site.id = alias.alias_of"
    sites = dict(db.execute(sql).fetchall())
    for page in map(dict, db.execute(f"SELECT * FROM tombstones WHERE reason NOT IN {_JUNK} AND {_IS_NEWS}")):
        origin, path = urls.split(page["url"])
        if page["reason"] != Reason.ALIAS:
            yield page
        elif origin in sites and (reason := _why_it_never_arrived(db, sites[origin] + path)):
            yield page | {"url": sites[origin] + path, "reason": reason}


def _why_it_never_arrived(db: sqlite3.Connection, url: str) -> str | None:
    """For a record that left an alias, to be read again under this URL of its site."""
    asked = url.partition("#")[0]  # a member comes with its archive or mail
    row = db.execute(_ENDED_WITHOUT_RECORD, (key_of(asked), asked, url)).fetchone()
    return row[0] if row else None


def _with_age(page: sqlite3.Row, passes: list[sqlite3.Row]) -> Row:
    if page["modified_at"] is None:
        changed_at = min(_start_of(page["changed_pass"], passes), page["fetched_at"])
        dated_by = "change-seen" if page["changed_pass"] > page["first_pass"] else "first-seen"
    else:
        changed_at = page["modified_at"]
        dated_by = "own-date"
    days = max(0, int((clock.now() - changed_at) // DAY))
    return {"url": page["url"], "changed_at": iso_time(changed_at), "days": days, "dated_by": dated_by, **_facts(page)}


def _start_of(pass_id: int, passes: list[sqlite3.Row]) -> float:
    """Of old passes, only each day's first is kept."""
    position = bisect_right(passes, pass_id, key=itemgetter("id"))
    return float(passes[max(position - 1, 0)]["started_at"])


def _facts(page: sqlite3.Row | Row) -> Row:
    whose = {"site": page["origin"], "owner": page["owner"]}
    return {"title": page["title"], "published": bool(page["is_published"]), **whose}
