"""Copying the write-ahead log into the store.

Before SQLite 3.51.3, a checkpoint that starts while another connection commits can corrupt the database ("the
WAL-reset bug"). So no connection checkpoints of its own accord, and the crawl does it while nobody can write.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

_LOG_BYTES = 32 * 1024 * 1024


def keep_from_checkpointing(db: sqlite3.Connection) -> None:
    """The last connection to close still does, but under an exclusive lock."""
    db.execute("PRAGMA wal_autocheckpoint = 0")
    db.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")


def checkpoint_if_due(db: sqlite3.Connection, store: Path, connect: Callable[[], sqlite3.Connection]) -> None:
    log = Path(f"{store}-wal")
    if not log.exists() or log.stat().st_size <= _LOG_BYTES:
        return
    # A connection cannot checkpoint inside a transaction, so a second one holds the write lock meanwhile.
    with closing(connect()) as guard:
        guard.execute("BEGIN IMMEDIATE")
        db.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
