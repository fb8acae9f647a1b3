"""Copies the write-ahead log into the store on a thread, so that the crawl does not wait for the disk.

SQLite's own checkpoint still runs in the crawl's commits and rewinds the log, but finds little left to do.
"""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import closing, suppress

_CHANGED_ROWS = 25_000  # about 500 pages


class Checkpointer:
    def __init__(self, connect: Callable[[], sqlite3.Connection]) -> None:
        self._connect = connect
        self._due_at = _CHANGED_ROWS
        self._thread: threading.Thread | None = None

    def committed(self, total_changes: int) -> None:
        if total_changes >= self._due_at and not (self._thread and self._thread.is_alive()):
            self._due_at = total_changes + _CHANGED_ROWS
            self._thread = threading.Thread(target=self._checkpoint, name="checkpoint")
            self._thread.start()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def _checkpoint(self) -> None:
        # The crawl's own connection meets the same trouble, and reports it.
        with suppress(sqlite3.Error), closing(self._connect()) as db:
            db.execute("PRAGMA wal_checkpoint(PASSIVE)")
