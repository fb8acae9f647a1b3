"""The servers that have answered."""

import json
import sqlite3
import time
from collections import defaultdict
from typing import Any
from urllib.parse import unquote

from intranet_crawler import clock
from intranet_crawler.discovery import certificates
from intranet_crawler.scope import urls
from intranet_crawler.store.database import is_being_crawled
from intranet_crawler.store.queries import SiteFilter, iso_time, snapshot, store_file, without_removed
from intranet_crawler.store.reports.history import first_sightings, is_missing
from intranet_crawler.store.reports.locks import locks_of

_SECONDS_AN_HOUR = 3600

Row = dict[str, Any]

# An alias has the pages that are served under it alone.
_PAGES_BY_SITE = """
SELECT coalesce(alias_of, id), sum(records)
FROM (SELECT server AS id, count(*) AS records FROM pages GROUP BY 1) JOIN servers USING (id) GROUP BY 1
"""


def hosts(db: sqlite3.Connection, site: str | None = None, *, with_private: bool = True) -> list[Row]:
    """One row for each site, in the order of their addresses. Aliases only add their names and certificates.

    `with_private` names also those locked folders that only an unpublished page has led to.
    """
    with snapshot(db):
        chosen = SiteFilter(db, site)
        sql = f"SELECT * FROM servers WHERE first_seen IS NOT NULL AND alias_of IS NULL AND {chosen.on_servers('id')}"
        servers = without_removed(db, db.execute(sql))
        pages = dict(map(tuple, db.execute(_PAGES_BY_SITE)))
        aliases = _aliases(db)
        first = first_sightings(db)
        up_hours = _up_hours(db, chosen)
        is_watched = is_being_crawled(store_file(db))
        rows = []
        for server in sorted(servers, key=_by_address):
            locks = locks_of(db, server, with_private=with_private)
            counted = {
                "login_required": locks.whole_site or locks.in_part,
                "wholly_locked": locks.whole_site,
                "locked_folders": list(locks.folders),
                "open_shares": _open_shares(db, server),
                "pages": pages.get(server["id"], 0),
                "change": _change(db, server, first[server["id"]]),
                "next_visit": iso_time(server["due_at"]) if is_watched else None,
                "up_hours": up_hours[server["id"]],
            }
            own_aliases = aliases[server["id"]]
            described = _describe(server, own_aliases, first[server["id"]])
            rows.append(described | counted | _certificate(server, own_aliases))
        return rows


def _describe(server: sqlite3.Row, aliases: list[sqlite3.Row], first_sighting: sqlite3.Row) -> Row:
    origin = urls.parse_origin(server["origin"])
    known_as = map(_host_of, (server, *aliases))
    applications = (each.get("title") or each["name"] for each in json.loads(server["applications"]))
    return {
        "url": server["origin"],
        "address": server["address"],
        "port": origin.port,
        "protocol": origin.scheme,
        "names": [host for host in dict.fromkeys(known_as) if urls.parse_address(host) is None],
        "aliases": [alias["origin"] for alias in aliases],
        "asleep_aliases": {alias["origin"]: iso_time(alias["last_seen"]) for alias in _gone_off(server, aliases)},
        "state": "asleep" if server["state"] == "asleep" else "up",
        "problem": server["problem"],
        "problem_kind": server["problem_kind"],
        "outage": server["outage"],
        "kind": server["kind"],
        "login_problem": server["login_problem"],
        "found_by": first_sighting["found_by"],
        "server": server["software"],
        "applications": list(dict.fromkeys(applications)),
        "title": server["title"],
        "owner": server["owner"],
        "first_seen": iso_time(first_sighting["first_seen"]),
        "last_seen": iso_time(server["last_seen"]),
    }


def _gone_off(server: sqlite3.Row, aliases: list[sqlite3.Row]) -> list[sqlite3.Row]:
    """The ports and names that have stopped answering, of a site that still does."""
    return [] if server["state"] == "asleep" else [alias for alias in aliases if alias["state"] == "asleep"]


def _certificate(server: sqlite3.Row, aliases: list[sqlite3.Row]) -> Row:
    """A site that is crawled over http may show one on its https port. Visitors meet it under the site's own name."""

    def remoteness(other: sqlite3.Row) -> tuple[bool, ...]:
        host = _host_of(other)
        return other["state"] == "asleep", host != _host_of(server), urls.parse_address(host) is not None

    gone_off = _gone_off(server, aliases)
    showing = [each for each in (server, *aliases) if each["certificate"] and each not in gone_off]
    shown_by = min(showing, key=remoteness, default=None)
    if shown_by is None:
        return {"certificate": None, "certificate_url": None, "tls": []}
    certificate = json.loads(shown_by["certificate"])
    now = clock.now()
    warnings = certificates.problems(certificate, _host_of(shown_by), now)
    if certificates.expires_soon(certificate, now):
        warnings.append("expires-soon")
    return {"certificate": certificate, "certificate_url": shown_by["origin"], "tls": warnings}


def _aliases(db: sqlite3.Connection) -> dict[int, list[sqlite3.Row]]:
    aliases = defaultdict(list)
    sql = "SELECT alias_of, origin, state, last_seen, certificate FROM servers WHERE alias_of ORDER BY origin"
    for alias in db.execute(sql):
        aliases[alias["alias_of"]].append(alias)
    return aliases


def _open_shares(db: sqlite3.Connection, server: sqlite3.Row) -> list[str]:
    """Those that a guest has read something of."""
    if not urls.scheme_of(server["origin"]).has_shares:
        return []
    sql = (
        "SELECT DISTINCT substr(path, 1, instr(path, '/') - 1) FROM (SELECT substr(url, length(?) + 2) AS path"
        " FROM pages CROSS JOIN urls USING (id) WHERE pages.server = ? AND access = 'public') ORDER BY 1"
    )
    return [unquote(name) for (name,) in db.execute(sql, (server["origin"], server["id"])) if name]


def _change(db: sqlite3.Connection, server: sqlite3.Row, first_sighting: sqlite3.Row) -> str | None:
    """By its own visits, whatever has been crawled since."""
    if is_missing(db, server):
        return "missing"
    return "new" if first_sighting["first_pass"] == server["pass"] else None


def _up_hours(db: sqlite3.Connection, chosen: SiteFilter) -> dict[int, list[float | None]]:
    """For each local hour of the day, the share of tries that a site answered, under any of its names."""
    shares: dict[int, list[float | None]] = defaultdict(lambda: [None] * 24)
    hours = [row[0] for row in db.execute("SELECT DISTINCT hour FROM sightings ORDER BY hour")]
    if not hours:
        return shares
    # One byte an hour lets SQLite follow summer time without asking the C library about each row.
    of_day = bytearray(hours[-1] - hours[0] + 1)
    for hour in hours:
        of_day[hour - hours[0]] = time.localtime(hour * _SECONDS_AN_HOUR).tm_hour
    sql = (
        "SELECT site, substr(?, hour - ? + 1, 1) AS of_day, avg(up) FROM"
        " (SELECT coalesce(alias_of, id) AS site, hour, max(up) AS up FROM sightings JOIN servers ON id = server"
        f" WHERE {chosen.on_servers('site')} GROUP BY site, hour) GROUP BY site, of_day"
    )
    for server, (hour,), share in db.execute(sql, (of_day, hours[0])):
        shares[server][hour] = round(share, 2)
    return shares


def _host_of(server: sqlite3.Row) -> str:
    return urls.parse_origin(server["origin"]).host


def _by_address(server: sqlite3.Row) -> tuple[int, int, int, str]:
    origin = urls.parse_origin(server["origin"])
    address = urls.parse_address(server["address"] or origin.host)
    if address is None:
        return 7, 0, origin.port, origin.host  # after IPv4 and IPv6
    return address.version, int(address), origin.port, origin.host
