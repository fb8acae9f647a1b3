"""`seq`: the number that rises with every change to a record."""

import sqlite3


def next_seq(db: sqlite3.Connection) -> int:
    ((seq,),) = db.execute("UPDATE counters SET value = value + 1 WHERE name = 'seq' RETURNING value")
    return int(seq)


def touch(db: sqlite3.Connection, page_id: int) -> None:
    """Puts a record at the end of the change feed."""
    db.execute("UPDATE pages SET seq = ? WHERE id = ?", (next_seq(db), page_id))
