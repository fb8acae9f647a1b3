"""The process that makes the vectors, beside a crawl or `serve`."""

import json
import logging
import os
import select
import sqlite3
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from intranet_crawler.config.settings import Meaning
from intranet_crawler.errors import FatalError, StoreError
from intranet_crawler.search.index.folder import lock_identity, writer_lock
from intranet_crawler.search.index.indexer import Indexer, begin_as_indexer
from intranet_crawler.search.vectors.models.loading import load
from intranet_crawler.search.vectors.writer import VectorWriter
from intranet_crawler.store.database import file_mode, reading
from intranet_crawler.store.vectors import VectorStore, discard_if_damaged, path_of

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 2
_PROGRESS_SECONDS = 30
_BATCH_TIMEOUT = 300  # seconds


def start_indexer(store: Path, settings: Meaning) -> Indexer:
    """The settings hold no secret, only the name of its variable."""
    names = [setting.name for setting in settings.declared() if setting.name in settings.given]
    given = json.dumps({name: settings.given[name] for name in names}, default=str)
    return Indexer("search.vectors.upkeep", store, given, os.getpid())


def _follow(db: sqlite3.Connection, store: Path, settings: Meaning, is_wanted: Callable[[], bool]) -> None:
    """Until its input has ended and nothing is left to do."""
    path = path_of(store)
    lock = lock_identity(path.parent)
    embedder = load(settings, threads=max(1, (os.cpu_count() or 1) // 2), timeout=_BATCH_TIMEOUT)
    with closing(VectorStore.create(path, file_mode(store))) as vectors:
        writer = VectorWriter(db, vectors, settings, embedder)
        report_at = time.monotonic() + _PROGRESS_SECONDS
        is_last_round = False
        while is_wanted():
            if lock_identity(path.parent) != lock or not path.exists():
                raise StoreError(f"{path} has been deleted")
            if not writer.step():
                if is_last_round:
                    _report(vectors)
                    return
                is_last_round = bool(select.select([sys.stdin], [], [], _PAUSE_SECONDS)[0])
            elif time.monotonic() > report_at:
                _report(vectors)
                report_at = time.monotonic() + _PROGRESS_SECONDS


def _report(vectors: VectorStore) -> None:
    with vectors.writing():
        logger.info("Search by meaning covers %s", vectors.progress())


def _write(db: sqlite3.Connection, store: Path, settings: Meaning, is_wanted: Callable[[], bool]) -> None:
    path = path_of(store)
    try:
        with writer_lock(path.parent, store, wait=True):
            try:
                _follow(db, store, settings, is_wanted)
            except sqlite3.DatabaseError as error:
                if not discard_if_damaged(path, error):
                    raise
                logger.warning("%s is damaged, so every passage is embedded again", path)
                _follow(db, store, settings, is_wanted)
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


def main() -> None:
    """The work may take hours, so unlike the word index's process, it ends with its parent."""
    store, settings, parent = Path(sys.argv[1]), Meaning(json.loads(sys.argv[2])), int(sys.argv[3])
    begin_as_indexer()
    try:
        with reading(store) as db:
            _write(db, store, settings, lambda: os.getppid() == parent)
    except FatalError as error:
        logger.warning("Search by meaning will lack the latest pages: %s", error)
        sys.exit(1)


if __name__ == "__main__":
    main()
