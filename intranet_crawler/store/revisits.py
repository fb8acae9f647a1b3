"""How often each page is asked for, under revisit=learnt."""

import sqlite3

from msgspec import Struct
from msgspec.structs import astuple


class Revisit(Struct):
    """The columns of `revisits`, which schema.py explains."""

    page: int
    gap: int = 1
    wait: int = 0
    asked_pass: int = 0
    links: int = 0
    lastmod: float | None = None


class RevisitTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, page_id: int) -> Revisit:
        row = self._db.execute("SELECT * FROM revisits WHERE page = ?", (page_id,)).fetchone()
        return Revisit(*row) if row else Revisit(page_id)

    def save(self, revisit: Revisit) -> None:
        self._db.execute("INSERT OR REPLACE INTO revisits VALUES (?, ?, ?, ?, ?, ?)", astuple(revisit))

    def facts(self, page_id: int) -> tuple[int, float, int] | None:
        """Of a page with a record: the pass of its last change, when it was downloaded, and how many links it has."""
        sql = "SELECT changed_pass, fetched_at, (SELECT count(*) FROM links WHERE source = ?1) FROM pages WHERE id = ?1"
        row = self._db.execute(sql, (page_id,)).fetchone()
        return tuple(row) if row else None

    def passed_over(self, server_id: int, pass_id: int) -> list[int]:
        sql = (
            "SELECT id FROM urls JOIN revisits ON page = id"
            " WHERE server = ?1 AND pass = ?2 AND asked_pass != ?2 AND state = 'fetched' AND reason IS NULL"
        )
        return [row[0] for row in self._db.execute(sql, (server_id, pass_id))]
