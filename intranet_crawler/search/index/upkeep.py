"""Who brings the index up to date: a process beside the crawl, or else whichever command finds it behind."""

import gc
import logging
import os
import select
import signal
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from intranet_crawler.errors import FatalError, StoreError
from intranet_crawler.search.index.folder import DamagedIndexError, folder_of, writer_lock
from intranet_crawler.search.index.writer import IndexWriter
from intranet_crawler.store.database import open_to_read, reporting_errors

QUICKLY_BUILT = 2000  # changes; a smaller index is built before anyone wonders
_PAUSE_SECONDS = 2
_RELATIONS_SECONDS = 30


def update(db: sqlite3.Connection, store: Path, folder: Path | None = None, *, afresh: bool = False) -> bool:
    """False if another process is writing the index, and so will see to it."""
    return _write(db, store, folder or folder_of(store), IndexWriter.update, wait=False, afresh=afresh)


def _write(
    db: sqlite3.Connection,
    store: Path,
    folder: Path,
    work: Callable[[IndexWriter], None],
    *,
    wait: bool,
    afresh: bool = False,
) -> bool:
    try:
        with writer_lock(folder, store, wait=wait) as is_ours:
            if not is_ours:
                return False
            with suppress(DamagedIndexError), closing(IndexWriter(db, folder, afresh=afresh)) as writer:
                work(writer)
                return True
            with closing(IndexWriter(db, folder, afresh=True)) as writer:
                work(writer)
            return True
    except (DamagedIndexError, OSError) as error:
        raise StoreError(f"cannot write the search index {folder}: {error}") from None


def _follow_until_input_ends(writer: IndexWriter) -> None:
    relations_due = time.monotonic() + _RELATIONS_SECONDS
    writer.update(relations=False)
    while not select.select([sys.stdin], [], [], _PAUSE_SECONDS)[0]:
        is_due = time.monotonic() > relations_due
        writer.update(relations=is_due)
        if is_due:
            relations_due = time.monotonic() + _RELATIONS_SECONDS
    writer.update()


def main() -> None:
    """The process beside a crawl. The crawl closes its input when it ends, or by dying, and logs its output."""
    store = Path(sys.argv[1])
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(levelname)s %(message)s")
    os.nice(10)  # as the readers: the crawl's own process is the bottleneck
    gc.freeze()
    try:
        with closing(open_to_read(store)) as db, reporting_errors(store):
            _write(db, store, folder_of(store), _follow_until_input_ends, wait=True)
    except FatalError as error:
        logging.warning("%s. The next search builds it.", error)


if __name__ == "__main__":
    main()
