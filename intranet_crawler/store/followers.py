"""What a follower of the change feed must know to keep its place outside the store."""

import sqlite3


def store_identity(db: sqlite3.Connection) -> str | None:
    """Tells this store from any other, wherever its file is moved. None until its first pass has begun."""
    row = db.execute("SELECT started_at FROM passes ORDER BY id LIMIT 1").fetchone()
    return f"{round(row[0] * 1_000_000):x}" if row else None


def last_seq(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT value FROM counters WHERE name = 'seq'").fetchone()[0])
