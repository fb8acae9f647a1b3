"""The servers table, and the history of when each was up."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from intranet_crawler import clock
from intranet_crawler.scope.places import KnownServer
from intranet_crawler.scope.urls import parse_origin
from intranet_crawler.store.queries import SERVER_FAULTS


class ServerRow(Struct, gc=False):
    """The columns of `servers`, which schema.py explains."""

    id: int
    origin: str
    address: str | None = None
    pass_id: int = 0
    state: str = "new"
    problem: str | None = None
    not_before: float = 0
    alias_of: int | None = None
    found_by: str = "link"
    kind: str = "site"
    software: str | None = None
    title: str | None = None
    certificate: str | None = None
    robots: bytes | None = None
    fingerprint: str | None = None
    ignores_case: bool = False
    login_required: bool = False
    login_problem: str | None = None
    login_refused: bool = False
    script_shells: int = 0
    owner: str | None = None
    first_pass: int | None = None
    first_seen: float | None = None
    last_seen: float | None = None
    problem_kind: str | None = None
    applications: str = "[]"
    given_up: str = "{}"
    post_pagers: int = 0
    visited_at: float | None = None
    visit_ended_at: float | None = None
    due_at: float | None = None
    outage: str | None = None
    outage_since: float | None = None
    outage_visits: int = 0
    offers_tls: bool = False
    front_path: str | None = None
    front_title: str | None = None

    def as_known(self, alias_of: str | None) -> KnownServer:
        """`alias_of` is the origin of its site."""
        return KnownServer(
            origin=self.origin,
            address=self.address,
            alias_of=alias_of,
            ignores_case=bool(self.ignores_case),
            is_machine_name=self.found_by == "reverse-dns",
            fingerprint=self.fingerprint,
            front_path=self.front_path,
            front_title=self.front_title,
        )


_LATELY_HOURS = 6 * 24
_COLUMNS = [name.replace("pass_id", "pass") for name in ServerRow.__struct_fields__]
_SELECT = f"SELECT {', '.join(_COLUMNS)} FROM servers"
_UPDATE = f"UPDATE servers SET {', '.join(name + ' = ?' for name in _COLUMNS[2:])} WHERE id = ?"
_VERDICT = "coalesce(reason, earlier_reason, '')"
_COUNT_PAGES = f"""
UPDATE server_passes SET
    pages = (
        SELECT count(*) FROM pages JOIN urls ON urls.id = coalesce(container, pages.id) WHERE pages.server = :server
        AND (seen_at >= :began OR {_VERDICT} IN ('', 'outage', 'max-pages') OR {_VERDICT} IN {SERVER_FAULTS})
    ),
    is_cut_short = EXISTS (SELECT 1 FROM urls WHERE state = 'queued' AND server = :server AND pass = :visit)
WHERE server = :server AND pass = :visit
"""


class Hours(NamedTuple):
    """Hours of the day, as `clock.hour_of` counts them."""

    up: set[int]
    tried_lately: set[int]


class ServerTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, server_id: int) -> ServerRow:
        return ServerRow(*self._db.execute(f"{_SELECT} WHERE id = ?", (server_id,)).fetchone())

    def find_or_add(self, origin: str) -> ServerRow:
        if row := self._db.execute(f"{_SELECT} WHERE origin = ?", (origin,)).fetchone():
            return ServerRow(*row)
        return ServerRow(self._db.execute("INSERT INTO servers (origin) VALUES (?)", (origin,)).lastrowid or 0, origin)

    def worth_trying(self) -> list[ServerRow]:
        """The servers that have answered before, or that an earlier pass had to leave waiting."""
        return [ServerRow(*row) for row in self._db.execute(f"{_SELECT} WHERE first_seen OR problem IS NOT NULL")]

    def save(self, row: ServerRow) -> None:
        self._db.execute(_UPDATE, (*astuple(row)[2:], row.id))

    def note_sighting(self, row: ServerRow, hour: int, *, up: bool) -> None:
        """One answer makes a server count as up for that hour and that pass."""
        self._db.execute(
            "INSERT INTO sightings VALUES (?, ?, ?) ON CONFLICT (server, hour) DO UPDATE SET up = max(up, excluded.up)",
            (row.id, hour, up),
        )
        self._db.execute(
            "INSERT INTO server_passes (server, pass, up) VALUES (?, ?, ?)"
            " ON CONFLICT (server, pass) DO UPDATE SET up = max(up, excluded.up)",
            (row.id, row.pass_id, up),
        )

    def hours_of(self, server_id: int) -> Hours:
        lately = clock.now() // 3600 - _LATELY_HOURS
        rows = self._db.execute("SELECT hour, up FROM sightings WHERE server = ?", (server_id,)).fetchall()
        return Hours({hour % 24 for hour, up in rows if up}, {hour % 24 for hour, _ in rows if hour > lately})

    def queue_lengths(self, since_pass: int) -> list[tuple[int, int, int]]:
        """Server, pass and the number of URLs."""
        sql = "SELECT server, pass, count(*) FROM urls WHERE state = 'queued' AND pass >= ? GROUP BY server, pass"
        return list(map(tuple, self._db.execute(sql, (since_pass,))))

    def count_read(self, row: ServerRow) -> int:
        """The pages that its visit has asked for so far."""
        sql = (
            "SELECT count(*) FROM urls WHERE server = ? AND pass = ?"
            " AND role = 'page' AND state IN ('fetched', 'failed')"
        )
        return int(self._db.execute(sql, (row.id, row.pass_id)).fetchone()[0])

    def count_pages(self, row: ServerRow) -> None:
        """Those that its visit has seen, or has had no answer about. A page that could not be asked for is not lost."""
        self._db.execute(_COUNT_PAGES, {"server": row.id, "visit": row.pass_id, "began": row.visited_at})

    def known(self, sites: Iterable[str] | None = None) -> list[KnownServer]:
        """All servers, or those with these origins and their aliases."""
        chosen = "SELECT id FROM servers WHERE origin IN (SELECT value FROM json_each(?1))"
        sql = f"{_SELECT} WHERE ?1 IS NULL OR coalesce(alias_of, id) IN ({chosen})"
        origins_wanted = None if sites is None else json.dumps(list(sites))
        rows = [ServerRow(*row) for row in self._db.execute(sql, (origins_wanted,))]
        origins: dict[int | None, str] = {row.id: row.origin for row in rows}
        return [row.as_known(origins.get(row.alias_of)) for row in rows]

    def tls_ports(self, address: str) -> set[int]:
        """Where an FTP server has ever offered TLS, under any name."""
        rows = self._db.execute("SELECT origin FROM servers WHERE address = ? AND offers_tls", (address,))
        return {parse_origin(origin).port for (origin,) in rows}

    def removals(self) -> tuple[str, ...]:
        return tuple(row[0] for row in self._db.execute("SELECT pattern FROM removals"))

    def removed_matches(self) -> tuple[str, ...]:
        return tuple(row[0] for row in self._db.execute("SELECT pattern FROM removed_matches"))
