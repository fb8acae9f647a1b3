"""Who brings the index up to date: a process beside the crawl, or else whichever command finds it behind."""

import errno
import gc
import logging
import os
import select
import shutil
import signal
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from intranet_crawler.errors import FatalError, StoreError
from intranet_crawler.search.index.damage import TantivyError, is_damaged
from intranet_crawler.search.index.folder import discard, folder_of, sharing, writer_lock
from intranet_crawler.search.index.indexer import begin_as_indexer
from intranet_crawler.search.index.writer import IndexWriter
from intranet_crawler.store.database import reading

Work = Callable[[IndexWriter], None]

_NEARLY_FULL = 2**20  # bytes free
_LOOK_SECONDS = 2
_FAST_LOOK_SECONDS = 0.5  # a site that has finished is work for a core that may be idle
_ANCHORS_SECONDS = 30
_FAST_CRAWL = 50  # changes a second


def update(db: sqlite3.Connection, store: Path, folder: Path | None = None) -> bool:
    """False if another process is writing the index, and so will see to it."""
    return _write(db, store, folder or folder_of(store), IndexWriter.update, wait=False)


def _write(db: sqlite3.Connection, store: Path, folder: Path, work: Work, *, wait: bool) -> bool:
    try:
        with suppress(TantivyError):
            return _attempt(db, store, folder, work, wait=wait)
        if is_damaged(folder):
            discard(folder)
        return _attempt(db, store, folder, work, wait=wait)
    except (TantivyError, OSError) as error:
        cause = _cause(error, folder)
    # A new writer deletes the half-written files, which may be filling the store's disk too.
    with suppress(TantivyError, OSError):
        _attempt(db, store, folder, lambda _: None, wait=False)
    raise StoreError(f"cannot write the search index {folder}: {cause}")


def _attempt(db: sqlite3.Connection, store: Path, folder: Path, work: Work, *, wait: bool) -> bool:
    with writer_lock(folder, store, wait=wait) as is_ours:
        if is_ours:
            with sharing(folder), closing(IndexWriter(db, folder)) as writer:
                work(writer)
        return is_ours


def _cause(error: TantivyError | OSError, folder: Path) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    # When its indexing thread fails, tantivy does not pass on why.
    with suppress(OSError):
        if shutil.disk_usage(folder).free < _NEARLY_FULL:
            return os.strerror(errno.ENOSPC)
    return str(error)


class Following:
    """When a crawl's pages are indexed.

    A page that is indexed at once must be indexed again for each later link with new words. That is cheap in a slow
    crawl. In a fast one, a page waits for the end of its site's visit, or for the next renewal of anchor text.
    """

    def __init__(self, writer: IndexWriter, now: Callable[[], float] = time.monotonic) -> None:
        self._writer = writer
        self._now = now
        self._is_fast = False
        self._measured_at = now()
        self._seq = writer.last_seq()
        self._anchors_due = now() + _ANCHORS_SECONDS
        writer.update(anchors=False)

    def look(self) -> None:
        self._measure_pace()
        if self._is_fast:
            self._writer.use_two_threads()
        if self._now() > self._anchors_due:
            self.catch_up()
        elif self._is_fast:
            self._writer.add_finished_sites()
        else:
            self._writer.update(anchors=False)

    @property
    def pause(self) -> float:
        """Until the next look."""
        return _FAST_LOOK_SECONDS if self._is_fast else _LOOK_SECONDS

    def catch_up(self) -> None:
        # In this order, tantivy's threads have work while the anchor text is checked.
        self._writer.add_finished_sites()
        self._writer.renew_anchors()
        self._writer.update(anchors=False)
        self._anchors_due = self._now() + _ANCHORS_SECONDS

    def _measure_pace(self) -> None:
        """Over a stretch that is long enough to hold one of the crawl's commits."""
        now, seq = self._now(), self._writer.last_seq()
        if now - self._measured_at >= _LOOK_SECONDS:
            self._is_fast = (seq - self._seq) / (now - self._measured_at) > _FAST_CRAWL
            self._measured_at, self._seq = now, seq


def _follow_until_input_ends(writer: IndexWriter) -> None:
    following = Following(writer)
    while not select.select([sys.stdin], [], [], following.pause)[0]:
        following.look()
    following.catch_up()


def main() -> None:
    """The process of an `Indexer`. Its parent closes its input when it ends, or by dying."""
    store = Path(sys.argv[1])
    folder = Path(sys.argv[2]) if sys.argv[2:] else folder_of(store)
    begin_as_indexer()
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    gc.freeze()
    try:
        with reading(store) as db:
            _write(db, store, folder, _follow_until_input_ends, wait=True)
    except FatalError as error:
        logging.warning("Searches will lack the latest pages: %s", error)
        sys.exit(1)


if __name__ == "__main__":
    main()
