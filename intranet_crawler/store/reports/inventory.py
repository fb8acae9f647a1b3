"""The servers that have answered."""

import json
import sqlite3
import time
from collections import defaultdict
from typing import Any

from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.store.queries import SiteFilter, iso_time, last_pass_id, snapshot
from intranet_crawler.store.records import tls_problems
from intranet_crawler.store.servers import ServerTable

_SECONDS_AN_HOUR = 3600


def hosts(db: sqlite3.Connection, site: str | None = None) -> list[dict[str, Any]]:
    """One row for each site, in the order of their addresses. Aliases only add their names."""
    with snapshot(db):
        chosen = SiteFilter(db, site)
        removed = TargetSet(ServerTable(db).removals())
        sql = f"SELECT * FROM servers WHERE first_seen IS NOT NULL AND alias_of IS NULL AND {chosen.on_servers('id')}"
        servers = [row for row in db.execute(sql) if not removed.naming(row["origin"] + "/", row["address"])]
        pages = dict(map(tuple, db.execute("SELECT server, count(*) FROM pages GROUP BY server")))
        aliases = _aliases(db)
        up_hours = _up_hours(db, chosen)
        current = last_pass_id(db)
        return [
            _describe(row, aliases[row["id"]])
            | {
                "pages": pages.get(row["id"], 0),
                "change": _change(db, row, current),
                "up_hours": up_hours.get(row["id"]) or [None] * 24,
            }
            for row in sorted(servers, key=_by_address)
        ]


def _describe(server: sqlite3.Row, aliases: list[str]) -> dict[str, Any]:
    origin = urls.parse_origin(server["origin"])
    known_as = [origin.host, *(urls.parse_origin(alias).host for alias in aliases)]
    return {
        "url": server["origin"],
        "address": server["address"],
        "port": origin.port,
        "protocol": origin.scheme,
        "names": [host for host in dict.fromkeys(known_as) if urls.parse_address(host) is None],
        "aliases": aliases,
        "state": "asleep" if server["state"] == "asleep" else "up",
        "problem": server["problem"],
        "kind": server["kind"],
        "login_required": bool(server["login_required"]),
        "login_problem": server["login_problem"],
        "found_by": server["found_by"],
        "server": server["software"],
        "title": server["title"],
        "owner": server["owner"],
        "first_seen": iso_time(server["first_seen"]),
        "last_seen": iso_time(server["last_seen"]),
        "certificate": json.loads(server["certificate"] or "null"),
        "tls": tls_problems(server["certificate"], server["origin"]),
    }


def _aliases(db: sqlite3.Connection) -> dict[int, list[str]]:
    aliases = defaultdict(list)
    for site, origin in db.execute("SELECT alias_of, origin FROM servers WHERE alias_of IS NOT NULL ORDER BY origin"):
        aliases[site].append(origin)
    return aliases


def _change(db: sqlite3.Connection, server: sqlite3.Row, current: int) -> str | None:
    if server["first_pass"] == current:
        return "new"
    sql = "SELECT pass, up FROM server_passes WHERE server = ? AND pass <= ? ORDER BY pass DESC LIMIT 2"
    match [tuple(row) for row in db.execute(sql, (server["id"], current))]:
        case [(latest, 0), (_, 1)] if latest == current:
            return "missing"
    return None


def _up_hours(db: sqlite3.Connection, chosen: SiteFilter) -> dict[int, list[float | None]]:
    """For each local hour of the day, the share of tries that were answered."""
    shares: dict[int, list[float | None]] = defaultdict(lambda: [None] * 24)
    first, last = db.execute("SELECT min(hour), max(hour) FROM sightings").fetchone()
    if first is None:
        return shares
    # One byte an hour lets SQLite follow summer time without asking the C library about each row.
    clock = bytes(time.localtime(hour * _SECONDS_AN_HOUR).tm_hour for hour in range(first, last + 1))
    sql = (
        "SELECT server, substr(?, hour - ? + 1, 1) AS of_day, avg(up) FROM sightings"
        f" WHERE {chosen.on_servers('server')} GROUP BY server, of_day"
    )
    for server, of_day, share in db.execute(sql, (clock, first)):
        shares[server][of_day[0]] = round(share, 2)
    return shares


def _by_address(server: sqlite3.Row) -> tuple[int, int, int, str]:
    origin = urls.parse_origin(server["origin"])
    address = urls.parse_address(server["address"] or origin.host)
    return (address.version, int(address), origin.port, origin.host) if address else (7, 0, origin.port, origin.host)
