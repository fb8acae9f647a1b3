"""An index that can be searched, whatever state its folder is in and whoever may write there."""

import logging
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

import tantivy

from intranet_crawler.errors import StoreError
from intranet_crawler.search.index import upkeep
from intranet_crawler.search.index.folder import (
    DamagedIndexError,
    State,
    folder_of,
    is_ours_to_write,
    open_index,
    state_of,
    watching_for_damage,
)
from intranet_crawler.store.feed import last_seq
from intranet_crawler.store.queries import snapshot

logger = logging.getLogger(__name__)

T = TypeVar("T")

_LOOK_AGAIN_SECONDS = 0.2
_TRIES = 3


class View(NamedTuple):
    """The index at one commit."""

    searcher: tantivy.Searcher
    state: State


class IndexReader:
    """It may be shared by threads. Without `wait`, an index that another process is still filling is an error."""

    def __init__(self, store: Path, *, wait: bool = True) -> None:
        self.wait = wait
        self._store = store
        self._folder = folder_of(store)
        self._private: tempfile.TemporaryDirectory[str] | None = None
        self._lock = threading.Lock()
        self._view: View | None = None
        self._commit: bytes | None = None

    def view(self, db: sqlite3.Connection, *, afresh: bool = False) -> View:
        """As far on as the store, unless a crawl is bringing it there. `afresh` is for one that proved damaged."""
        with self._lock:
            view = None if afresh else self._usable(db)
            if view is None:
                return self._build(db, afresh=afresh)
            is_behind = min(view.state.position.seq, view.state.relations_position.seq) < last_seq(db)
            if is_behind and self._may_write() and upkeep.update(db, self._store, self._folder):
                return self._usable(db) or self._build(db)
            return view

    def ask(self, db: sqlite3.Connection, question: Callable[[View], T]) -> T:
        """`db` must not be in a transaction, or the index could be ahead of what it sees."""
        for afresh in (False, True):
            view = self.view(db, afresh=afresh)
            try:
                with snapshot(db), watching_for_damage():
                    return question(view)
            except DamagedIndexError as error:
                damage = error
        raise StoreError(f"the search index cannot be read: {damage}")

    def close(self) -> None:
        if self._private:
            self._private.cleanup()

    def _build(self, db: sqlite3.Connection, *, afresh: bool = False) -> View:
        if not self._may_write():
            logger.warning("Cannot write %s, so this command builds a search index for itself", self._folder)
            self._private = tempfile.TemporaryDirectory(prefix="intranet-index-")
            self._folder = Path(self._private.name)
        if last_seq(db) > upkeep.QUICKLY_BUILT:
            logger.info("Building the search index from the store")
        while True:
            is_built = upkeep.update(db, self._store, self._folder, afresh=afresh)
            if view := self._usable(db):
                return view
            if is_built:
                raise StoreError(f"the search index {self._folder} cannot be read; delete it")
            if not self.wait:
                raise StoreError("the search index is still being built")
            time.sleep(_LOOK_AGAIN_SECONDS)

    def _usable(self, db: sqlite3.Connection) -> View | None:
        for _ in range(_TRIES):  # a merge may delete a file just as it is opened
            with suppress(DamagedIndexError, OSError):
                commit = (self._folder / "meta.json").read_bytes()
                if self._view is None or commit != self._commit:
                    self._view = self._open()
                    self._commit = commit
                return self._view if self._view.state.is_filled and self._view.state.describes(db) else None
        return None

    def _open(self) -> View:
        if self._may_write():
            searcher = open_index(self._folder).searcher()
            return View(searcher, state_of(searcher))
        # tantivy wants to write a lock file beside whatever it opens.
        with tempfile.TemporaryDirectory(prefix="intranet-index-") as links:
            for path in self._folder.iterdir():
                if path.suffix != ".lock":
                    Path(links, path.name).symlink_to(path)
            searcher = open_index(Path(links)).searcher()
            return View(searcher, state_of(searcher))

    def _may_write(self) -> bool:
        return self._private is not None or is_ours_to_write(self._folder, self._store)
