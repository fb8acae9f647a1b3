"""The change feed: `seq` rises with every change to a record, and a follower keeps its place by it."""

import secrets
import sqlite3
from collections.abc import Iterator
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


class Change(NamedTuple):
    """The last change to a URL's record."""

    seq: int
    url: str
    page: int | None  # None if the record has left
    reason: str | None  # why it has


def changes_after(db: sqlite3.Connection, seq: int, limit: int | None = None) -> Iterator[Change]:
    sql = (
        "SELECT seq, (SELECT url FROM urls WHERE id = pages.id), id, NULL FROM pages WHERE seq > ?1"
        " UNION ALL SELECT seq, url, NULL, reason FROM tombstones WHERE seq > ?1 ORDER BY 1 LIMIT ?2"
    )
    return map(Change._make, db.execute(sql, (seq, -1 if limit is None else limit)))


def next_seq(db: sqlite3.Connection) -> int:
    db.execute("UPDATE counters SET value = value + 1 WHERE name = 'seq'")
    return last_seq(db)


def touch(db: sqlite3.Connection, page_id: int) -> None:
    """Puts a record at the end of the feed."""
    db.execute("UPDATE pages SET seq = ? WHERE id = ?", (next_seq(db), page_id))


def begin_epoch(db: sqlite3.Connection) -> None:
    """Every writer calls this first."""
    db.execute("INSERT OR REPLACE INTO epochs VALUES (?, ?)", (last_seq(db) + 1, secrets.token_hex(6)))


def cursor_at(db: sqlite3.Connection, seq: int) -> Cursor:
    row = db.execute("SELECT mark FROM epochs WHERE first_seq <= ? ORDER BY first_seq DESC LIMIT 1", (seq,)).fetchone()
    return Cursor(seq, row[0] if row else "")


def last_cursor(db: sqlite3.Connection) -> Cursor:
    return cursor_at(db, last_seq(db))


def has_passed(db: sqlite3.Connection, cursor: Cursor) -> bool:
    """False if the store was restored from before that change, or is another store."""
    return cursor.seq <= last_seq(db) and cursor_at(db, cursor.seq) == cursor


def is_too_far_behind(db: sqlite3.Connection, seq: int) -> bool:
    """Whether removals after `seq` have been forgotten. Whoever starts from 0 needs none of them."""
    row = db.execute("SELECT value FROM counters WHERE name = 'forgotten_seq'").fetchone()
    return row is not None and 0 < seq < row[0]


def store_identity(db: sqlite3.Connection) -> str | None:
    """Tells this store from any other, wherever its file is moved. None until its first pass has begun."""
    row = db.execute("SELECT started_at FROM passes ORDER BY id LIMIT 1").fetchone()
    return f"{round(row[0] * 1_000_000):x}" if row else None


def last_seq(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT value FROM counters WHERE name = 'seq'").fetchone()[0])
