"""`seq`: the number that rises with every change to a record."""

import sqlite3


def next_seq(db: sqlite3.Connection) -> int:
    # Not RETURNING: that opens a savepoint, at which FTS5 writes out a segment for every single page.
    db.execute("UPDATE counters SET value = value + 1 WHERE name = 'seq'")
    return int(db.execute("SELECT value FROM counters WHERE name = 'seq'").fetchone()[0])


def touch(db: sqlite3.Connection, page_id: int) -> None:
    """Puts a record at the end of the change feed."""
    db.execute("UPDATE pages SET seq = ? WHERE id = ?", (next_seq(db), page_id))
