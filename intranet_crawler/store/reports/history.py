"""A site's past, under all of its names: when it first answered, its absences, and its number of pages."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Any

from intranet_crawler.scope import urls
from intranet_crawler.store.queries import iso_time

_RETURNS_IN_A_HABIT = 2


def first_sightings(db: sqlite3.Connection) -> dict[int, sqlite3.Row]:
    """For each site, the `first_seen`, `first_pass` and `found_by` of the origin under which it first answered."""
    sql = "SELECT id, origin, address, alias_of, found_by, first_seen, first_pass FROM servers WHERE first_seen"
    servers = {server["origin"]: server for server in db.execute(sql)}
    origins = defaultdict(list)
    for server in servers.values():
        site = server["alias_of"] or server["id"]
        origins[site].append(server)
        if server["found_by"] == "reverse-dns" and server["address"]:  # the machine's own name, whatever it shows
            by_number = str(urls.parse_origin(server["origin"])._replace(host=server["address"]))
            origins[site].append(servers.get(by_number, server))
    return {site: _earliest(site, known) for site, known in origins.items()}


def _earliest(site: int, origins: list[sqlite3.Row]) -> sqlite3.Row:
    """Within one pass, the order in which its names answered is chance."""
    return min(origins, key=lambda server: (server["first_pass"], server["id"] != site))


def is_missing(db: sqlite3.Connection, server: sqlite3.Row) -> bool:
    """It does not answer, and has no habit of coming back from so long an absence, as a day-time machine has."""
    if server["state"] != "asleep":
        return False
    absences = _absences(db, server["id"])
    present = next(absences, 0)
    as_long = (hours for hours in absences if hours >= present)
    return len(list(islice(as_long, _RETURNS_IN_A_HABIT))) < _RETURNS_IN_A_HABIT


def _absences(db: sqlite3.Connection, server: int) -> Iterator[int]:
    """The hours of its present absence so far, and then of each one that it came back from."""
    end = None
    has_missed_a_try = True
    for hour, up in db.execute("SELECT hour, up FROM sightings WHERE server = ? ORDER BY hour DESC", (server,)):
        end = end or hour
        if not up:
            has_missed_a_try = True
            continue
        if has_missed_a_try:
            yield end - hour
        end = hour
        has_missed_a_try = False


def page_counts(db: sqlite3.Connection, origin: str) -> list[dict[str, Any]]:
    """How many `pages` a site had after each of its recent visits, and `at` what time. The oldest is first."""
    sql = (
        "SELECT started_at, sum(pages) FROM server_passes JOIN passes ON passes.id = server_passes.pass"
        " JOIN servers ON servers.id = server"
        " WHERE coalesce(alias_of, servers.id) = (SELECT id FROM servers WHERE origin = ?)"
        " AND up AND pages IS NOT NULL GROUP BY passes.id"
    )
    return [{"at": iso_time(at), "pages": pages} for at, pages in sorted(db.execute(sql, (origin,)), key=itemgetter(0))]
