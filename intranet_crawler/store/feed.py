"""What a follower of the change feed must know to keep its place outside the store."""

import secrets
import sqlite3
from typing import NamedTuple, Self


class Cursor(NamedTuple):
    """A place in the change feed, with the mark of the writer that made the change there."""

    seq: int = 0
    mark: str = ""

    def __str__(self) -> str:
        return f"{self.seq}:{self.mark}"

    @classmethod
    def parse(cls, text: str) -> Self:
        seq, _, mark = text.partition(":")
        return cls(int(seq), mark)


def begin_epoch(db: sqlite3.Connection) -> None:
    """Every writer calls this first."""
    db.execute("INSERT OR REPLACE INTO epochs VALUES (?, ?)", (last_seq(db) + 1, secrets.token_hex(6)))


def cursor_at(db: sqlite3.Connection, seq: int) -> Cursor:
    row = db.execute("SELECT mark FROM epochs WHERE first_seq <= ? ORDER BY first_seq DESC LIMIT 1", (seq,)).fetchone()
    return Cursor(seq, row[0] if row else "")


def has_passed(db: sqlite3.Connection, cursor: Cursor) -> bool:
    """False if the store was restored from before that change, or is another store."""
    return cursor.seq <= last_seq(db) and cursor_at(db, cursor.seq) == cursor


def store_identity(db: sqlite3.Connection) -> str | None:
    """Tells this store from any other, wherever its file is moved. None until its first pass has begun."""
    row = db.execute("SELECT started_at FROM passes ORDER BY id LIMIT 1").fetchone()
    return f"{round(row[0] * 1_000_000):x}" if row else None


def last_seq(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT value FROM counters WHERE name = 'seq'").fetchone()[0])
