"""Passes over the targets, the request log, and the tidying that keeps a store from growing."""

import sqlite3
from dataclasses import dataclass

import msgspec

from intranet_crawler import clock
from intranet_crawler.scope.gate import Scope

DAY = 24 * 3600
_PASSES_KEPT = 30  # of each server's history
_SIGHTING_DAYS = 90


@dataclass(frozen=True)
class Pass:
    id: int
    started_at: float
    resumed: bool
    sweep_position: int
    keywords_changed: bool


class PassTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def begin(self, definition: str, keywords: str) -> Pass:
        """Resumes the unfinished pass of this definition, unless a later pass has been at its servers."""
        earlier = self._db.execute("SELECT keywords FROM passes WHERE ended_at ORDER BY active_at DESC").fetchone()
        keywords_changed = bool(earlier) and earlier[0] != keywords
        last = self._db.execute("SELECT * FROM passes WHERE definition = ? ORDER BY id DESC", (definition,)).fetchone()
        if last and last["ended_at"] is None and not self._was_overtaken(last["id"]):
            return Pass(last["id"], last["started_at"], True, last["sweep_position"], keywords_changed)
        now = clock.now()
        # `why` reads the latest scope alone, and a long list of targets would be stored again with every pass.
        self._db.execute("UPDATE passes SET scope = '{}' WHERE definition = ?", (definition,))
        added = self._db.execute(
            "INSERT INTO passes (definition, scope, keywords, started_at, active_at) VALUES (?, '{}', ?, ?, ?)",
            (definition, keywords, now, now),
        )
        return Pass(added.lastrowid or 0, now, False, 0, keywords_changed)

    def _was_overtaken(self, pass_id: int) -> bool:
        sql = (
            "SELECT 1 FROM server_passes JOIN servers ON id = server"
            " WHERE server_passes.pass = ?1 AND servers.pass != ?1"
        )
        return self._db.execute(sql, (pass_id,)).fetchone() is not None

    def set_scope(self, pass_id: int, scope: Scope) -> None:
        self._db.execute("UPDATE passes SET scope = ? WHERE id = ?", (msgspec.json.encode(scope).decode(), pass_id))

    def report(self, pass_id: int, *, running: bool, sweep: tuple[int, int], workers: object) -> None:
        self._db.execute(
            "UPDATE passes SET active_at = ?, running = ?, sweep_position = ?, sweep_total = ?, workers = ?"
            " WHERE id = ?",
            (clock.now(), running, sweep[0], min(sweep[1], 2**62), msgspec.json.encode(workers).decode(), pass_id),
        )

    def end(self, pass_id: int, *, crawled: bool) -> None:
        self._db.execute("UPDATE passes SET ended_at = ? WHERE id = ?", (clock.now(), pass_id))
        if crawled:
            self._db.execute(
                "UPDATE server_passes SET pages = (SELECT count(*) FROM pages WHERE server = server_passes.server"
                " AND seen_at >= (SELECT started_at FROM passes WHERE id = ?1)) WHERE pass = ?1",
                (pass_id,),
            )

    def log_request(self, url_id: int, status: int | None, size: int, seconds: float) -> None:
        values = int(clock.now()), url_id, status, size, round(seconds * 1000)
        self._db.execute("INSERT INTO requests VALUES (?, ?, ?, ?, ?)", values)

    def tidy(self, pass_id: int, log_days: float) -> None:
        now = clock.now()
        if log_days:
            self._db.execute("DELETE FROM requests WHERE at < ?", (now - log_days * DAY,))
        self._db.execute("DELETE FROM sightings WHERE hour < ?", ((now - _SIGHTING_DAYS * DAY) // 3600,))
        self._db.execute(
            "DELETE FROM server_passes WHERE (server, pass) IN (SELECT server, pass FROM (SELECT server, pass,"
            " row_number() OVER (PARTITION BY server ORDER BY pass DESC) AS age FROM server_passes) WHERE age > ?)",
            (_PASSES_KEPT,),
        )
        self._forget_urls(pass_id)

    def _forget_urls(self, pass_id: int) -> None:
        """Forgets the URLs of earlier passes that have no record and that nothing refers to any more."""
        forgotten = self._db.execute(
            "SELECT id FROM urls WHERE pass != ?1 AND state IN ('skipped', 'failed', 'fetched')"
            " AND NOT EXISTS (SELECT 1 FROM pages WHERE id = urls.id)"
            " AND NOT EXISTS (SELECT 1 FROM links WHERE target = urls.id)"
            " AND (server IS NULL OR (SELECT pass FROM servers WHERE id = urls.server) IN (0, ?1))"
            " AND id NOT IN (SELECT url FROM requests)"
            " AND id NOT IN (SELECT referrer FROM urls WHERE referrer IS NOT NULL)"
            " AND id NOT IN (SELECT target FROM urls WHERE target IS NOT NULL)",
            (pass_id,),
        ).fetchall()
        self._db.executemany("DELETE FROM urls WHERE id = ?", forgotten)
        self._db.executemany("DELETE FROM links WHERE source = ?", forgotten)
