"""Passes over the targets, and the request log."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from intranet_crawler import clock
from intranet_crawler.scope.gate import Scope
from intranet_crawler.store.queries import LATEST_FIRST

DAY = 24 * 3600
_LONGEST_GAP = 31 * DAY  # between two passes; a longer one is a holiday of the crawler's, or a wrong clock

# Each time that a clock which ran ahead may have left, with its table.
_TIMES = {
    "passes": ("started_at", "active_at", "ended_at"),
    "servers": ("first_seen", "last_seen", "outage_since"),
    "pages": ("fetched_at", "seen_at"),
    "requests": ("at",),
}


@dataclass(frozen=True)
class Pass:
    id: int
    started_at: float
    resumed: bool = False
    sweep_position: int = 0


class PassTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def unfinished(self, definition: str) -> list[Pass]:
        """Oldest first. None can be resumed once a crawl with other arguments has been at their servers."""
        sql = "SELECT * FROM passes WHERE definition = ? AND ended_at IS NULL AND NOT abandoned ORDER BY id"
        rows = self._db.execute(sql, (definition,)).fetchall()
        if any(self._was_overtaken(row["id"], definition) for row in rows):
            self._db.executemany("UPDATE passes SET abandoned = 1 WHERE id = ?", [(row["id"],) for row in rows])
            return []
        return [Pass(row["id"], row["started_at"], True, row["sweep_position"]) for row in rows]

    def get(self, pass_id: int) -> Pass:
        (started_at,) = self._db.execute("SELECT started_at FROM passes WHERE id = ?", (pass_id,)).fetchone()
        return Pass(pass_id, started_at, resumed=True)

    def begin(self, definition: str, keywords: str) -> Pass:
        now = clock.now()
        # `why` reads the latest scope alone, and a long list of targets would be stored again with every pass.
        sql = "UPDATE passes SET scope = '{}' WHERE definition = ? AND ended_at IS NOT NULL AND scope != '{}'"
        self._db.execute(sql, (definition,))
        added = self._db.execute(
            "INSERT INTO passes (definition, scope, keywords, started_at, active_at) VALUES (?, '{}', ?, ?, ?)",
            (definition, keywords, now, now),
        )
        return Pass(added.lastrowid or 0, now)

    def redefine(self, old: str, new: str) -> None:
        """A `watch` whose settings are edited is still the same command, and goes on with its passes."""
        self._db.execute("UPDATE passes SET abandoned = 1 WHERE definition = ? AND ended_at IS NULL", (new,))
        self._db.execute("UPDATE passes SET scope = '{}' WHERE definition IN (?, ?)", (old, new))
        self._db.execute("UPDATE passes SET definition = ? WHERE definition = ?", (new, old))
        self._db.execute("DELETE FROM recipes WHERE definition = ?", (old,))
        self._db.execute("INSERT OR REPLACE INTO counters VALUES ('redefined_at', ?)", (clock.now(),))

    def rewind_sweep(self, definition: str) -> None:
        sql = "UPDATE passes SET sweep_position = 0 WHERE definition = ? AND ended_at IS NULL"
        self._db.execute(sql, (definition,))

    def make_current(self, pass_id: int, ports: Sequence[int]) -> None:
        sql = "UPDATE passes SET run = (SELECT max(run) + 1 FROM passes), ports = ? WHERE id = ?"
        self._db.execute(sql, (msgspec.json.encode(ports).decode(), pass_id))

    def have_keywords_changed(self, keywords: str) -> bool:
        sql = f"SELECT keywords FROM passes WHERE ended_at ORDER BY {LATEST_FIRST}"
        earlier = self._db.execute(sql).fetchone()
        return earlier is not None and earlier[0] != keywords

    def set_scope(self, pass_id: int, scope: Scope) -> None:
        self._db.execute("UPDATE passes SET scope = ? WHERE id = ?", (msgspec.json.encode(scope).decode(), pass_id))

    def report(self, pass_id: int, *, running: bool, workers: object) -> None:
        self._db.execute(
            "UPDATE passes SET active_at = ?, running = ?, workers = ? WHERE id = ?",
            (clock.now(), running, msgspec.json.encode(workers).decode(), pass_id),
        )

    def report_sweep(self, pass_id: int, position: int, total: int) -> None:
        sql = "UPDATE passes SET sweep_position = ?, sweep_total = ? WHERE id = ?"
        self._db.execute(sql, (position, min(total, 2**62), pass_id))

    def announce_next(self, pass_id: int, moment: float | None) -> None:
        self._db.execute("UPDATE passes SET next_at = ? WHERE id = ?", (moment, pass_id))

    def end(self, pass_id: int) -> None:
        self._db.execute("UPDATE passes SET ended_at = ?, running = 0 WHERE id = ?", (clock.now(), pass_id))

    def log_request(self, url_id: int, status: int | None, size: int, seconds: float) -> None:
        values = int(clock.now()), url_id, status, size, round(seconds * 1000)
        self._db.execute("INSERT INTO requests VALUES (?, ?, ?, ?, ?)", values)

    def days_ago(self, days: float) -> float | None:
        """A moment before which the crawler has been at work for so long. A step of the clock counts for little."""
        left = days * DAY
        later = earliest = clock.now()
        for (started_at,) in self._db.execute("SELECT started_at FROM passes ORDER BY id DESC"):
            gap = min(max(later - started_at, 0), _LONGEST_GAP)
            if gap >= left:
                return float(min(started_at + gap - left, earliest))
            left -= gap
            later = started_at
            earliest = min(earliest, started_at)
        return None

    def bring_back_the_future(self) -> None:
        """After the clock was set back, what lies ahead of it would stay the latest for as long."""
        now = clock.now()
        if not self._db.execute("SELECT 1 FROM passes WHERE active_at > ?", (now + 1,)).fetchone():
            return
        # The first pass's start is the store's identity.
        first = tuple(self._db.execute("SELECT started_at, id FROM passes ORDER BY id LIMIT 1").fetchone())
        self._db.execute("UPDATE servers SET not_before = not_before - last_seen + ?1 WHERE last_seen > ?1", (now,))
        # A visit that goes on counts the pages seen since it began. One that ended in the future is due at once.
        sql = "UPDATE servers SET visited_at = ?1 WHERE visited_at > ?1 AND visit_ended_at IS NULL"
        self._db.execute(sql, (now - 1,))
        for table, columns in _TIMES.items():
            for column in columns:
                self._db.execute(f"UPDATE {table} SET {column} = ?1 WHERE {column} > ?1", (now - 1,))
        self._db.execute("UPDATE passes SET started_at = ? WHERE id = ?", first)
        self._db.execute("DELETE FROM sightings WHERE hour > ?", (clock.hour_of(now),))

    def _was_overtaken(self, pass_id: int, definition: str) -> bool:
        sql = (
            "SELECT 1 FROM server_passes JOIN servers ON servers.id = server"
            " JOIN passes ON passes.id = servers.pass WHERE server_passes.pass = ? AND definition != ?"
        )
        return self._db.execute(sql, (pass_id, definition)).fetchone() is not None
