"""An index that can be searched, whatever state its folder is in and whoever may write there."""

import logging
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import tantivy

from intranet_crawler.access.permission import Viewer
from intranet_crawler.errors import StoreError
from intranet_crawler.search import results
from intranet_crawler.search.engine import Corpus, IndexNotReadyError
from intranet_crawler.search.index import upkeep
from intranet_crawler.search.index.damage import META, TantivyError, is_damaged, tantivy_errors
from intranet_crawler.search.index.engine import TantivyEngine
from intranet_crawler.search.index.folder import (
    SHARE_SECONDS,
    State,
    discard,
    folder_of,
    is_ours_to_write,
    open_index,
    state_of,
    writer_lock,
)
from intranet_crawler.search.index.indexer import Indexer
from intranet_crawler.search.request import Results, SearchRequest
from intranet_crawler.search.stored_pages import StoredPages
from intranet_crawler.store.feed import last_seq
from intranet_crawler.store.queries import snapshot
from intranet_crawler.store.visibility import GivenRules

if TYPE_CHECKING:
    from intranet_crawler.search.vectors.reader import VectorReader

logger = logging.getLogger(__name__)

T = TypeVar("T")

_QUICKLY_BUILT = 2000  # changes; a smaller index is built before anyone wonders
_FEW_CHANGES = 200
_PATIENCE_SECONDS = 3  # for a few changes, so that a search just after `remove` or a short crawl has them
_RETRY_SECONDS = 30  # after an indexer has failed
_LOOK_AGAIN_SECONDS = 0.2
_TRIES = 10


class View(NamedTuple):
    """The index at one commit."""

    searcher: tantivy.Searcher
    state: State


class IndexReader:
    """It may be shared by threads. Without `wait`, it leaves all writing to an indexer, and answers meanwhile."""

    def __init__(self, store: Path, *, wait: bool = True, meaning: "VectorReader | None" = None) -> None:
        self.wait = wait
        self._meaning = meaning
        self._store = store
        self._folder = folder_of(store)
        self._private: tempfile.TemporaryDirectory[str] | None = None
        self._lock = threading.Lock()
        self._view: View | None = None
        self._commit: bytes | None = None
        self._indexer: Indexer | None = None

    def view(self, db: sqlite3.Connection) -> View:
        """As far on as the store, unless another process is bringing it there, or it cannot be written."""
        with self._lock:
            view = self._usable(db)
            if view is None:
                return self._build(db)
            backlog = last_seq(db) - min(view.state.position.seq, view.state.anchors_position.seq)
            if not backlog or not self._may_write():
                return view
            try:
                self._update(db, backlog)
            except StoreError as error:
                if self.wait:  # an indexer has said so itself
                    logger.warning("The latest pages are not searched: %s", error)
            return self._usable(db) or self._build(db)

    def search(self, db: sqlite3.Connection, request: SearchRequest, rules: GivenRules | None = None) -> Results:
        return self.ask(db, request.viewer, rules, lambda corpus: results.search(corpus, request))

    def ask(
        self, db: sqlite3.Connection, viewer: Viewer, rules: GivenRules | None, question: Callable[[Corpus], T]
    ) -> T:
        """`db` must not be in a transaction, or the index could be ahead of what it sees."""
        for _ in range(2):
            view = self.view(db)
            try:
                with snapshot(db), tantivy_errors():
                    return question(self._corpus(db, view, StoredPages(db, viewer, rules)))
            except (TantivyError, OSError) as error:
                failure = error
                self._give_up_if_damaged()
        raise StoreError(f"the search index cannot be read: {failure}")

    def close(self) -> None:
        if self._meaning:
            self._meaning.close()
        if self._indexer:
            self._indexer.stop()
            self._indexer.succeeded.result()
        if self._private:
            self._private.cleanup()

    def _corpus(self, db: sqlite3.Connection, view: View, pages: StoredPages) -> Corpus:
        permissions = pages.permission_filter(view.state.position.seq)
        withdrawn = pages.withdrawn_since(view.state.anchors_position.seq)
        engine = TantivyEngine(view.searcher, view.state.variants, permissions, withdrawn)
        return Corpus(engine, pages, self._meaning.vectors(db, pages) if self._meaning else None)

    def _give_up_if_damaged(self) -> None:
        with self._lock:
            self._view = None
            if not is_damaged(self._folder):
                return
            if self._may_write():
                discard(self._folder)
            else:
                self._use_private_folder()

    def _use_private_folder(self) -> None:
        logger.warning("Cannot write %s, so this command builds a search index for itself", self._folder)
        self._private = tempfile.TemporaryDirectory(prefix="intranet-index-")
        self._folder = Path(self._private.name)

    def _build(self, db: sqlite3.Connection) -> View:
        if not self._may_write():
            self._use_private_folder()
        if self.wait and last_seq(db) > _QUICKLY_BUILT:
            logger.info("Building the search index from the store")
        while True:
            is_built = self._update(db, last_seq(db))
            if view := self._usable(db):
                return view
            if is_built:
                raise StoreError(f"the search index {self._folder} cannot be read; delete it")
            if not self.wait:
                raise IndexNotReadyError("the search index is being built")
            time.sleep(_LOOK_AGAIN_SECONDS)

    def _update(self, db: sqlite3.Connection, backlog: int) -> bool:
        """Whether this process has brought the index up to date."""
        if self.wait:
            return upkeep.update(db, self._store, self._folder)
        try:
            indexer = self._indexer_at_work()
        except OSError as error:
            raise StoreError(f"cannot write the search index {self._folder}: {error.strerror}") from None
        if indexer and backlog <= _FEW_CHANGES:
            with suppress(TimeoutError):
                indexer.succeeded.result(max(0, _PATIENCE_SECONDS - indexer.age))
        return False

    def _indexer_at_work(self) -> Indexer | None:
        """Starts one if need be. None if the index is being written by another's, such as a crawl's."""
        if self._indexer:
            if not self._indexer.succeeded.done():
                return self._indexer
            if not self._indexer.succeeded.result() and self._indexer.age < _RETRY_SECONDS:
                raise StoreError(f"the search index {self._folder} could not be written")
        with writer_lock(self._folder, self._store, wait=False) as is_free:
            if not is_free:
                return None
        self._indexer = Indexer("search.index.upkeep", self._store, self._folder)
        self._indexer.finish()
        return self._indexer

    def _usable(self, db: sqlite3.Connection) -> View | None:
        for _ in range(_TRIES):
            try:
                commit = (self._folder / META).read_bytes()
                if self._view is None or commit != self._commit:
                    self._view = self._open()
                    self._commit = commit
            except PermissionError:  # its writer is about to share a new commit
                time.sleep(SHARE_SECONDS)
            except (TantivyError, OSError):  # a merge may delete a file just as it is opened
                continue
            else:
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
