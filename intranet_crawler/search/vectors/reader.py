"""Vectors that can be searched, or else a reason in the log and search by words alone."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from intranet_crawler.config.settings import Meaning
from intranet_crawler.search.engine import Vectors
from intranet_crawler.search.index.folder import is_ours_to_write, writer_lock
from intranet_crawler.search.index.indexer import Indexer
from intranet_crawler.search.stored_pages import StoredPages
from intranet_crawler.search.vectors.bit_index import BitIndex
from intranet_crawler.search.vectors.centres import Centres
from intranet_crawler.search.vectors.models.embedder import Embedder, ModelUnavailableError, is_same_model
from intranet_crawler.search.vectors.nearest import Neighbours, ViewersVectors
from intranet_crawler.search.vectors.upkeep import start_indexer
from intranet_crawler.search.vectors.writer import recipe_of
from intranet_crawler.store.feed import has_passed, last_seq, store_identity
from intranet_crawler.store.vectors import State, StoredPassage, VectorStore, discard_if_damaged, path_of

logger = logging.getLogger(__name__)

_SMALL_BACKLOG = 300  # changes and passages
_PATIENCE_SECONDS = 30  # for a small backlog, so that the first search has it
_RETRY_SECONDS = 10  # after the model's server, the file or an indexer has failed
_FINGERPRINT_SECONDS = 60
_LOADING_SECONDS = 1  # that a search waits while another loads the vectors
_SAMPLE = 600  # passages
_CENTRES_KEPT = 100  # viewers who may find the same pages share theirs


class VectorReader:
    """It may be shared by threads. With `keeps_up`, it starts an indexer whenever the vectors are behind."""

    def __init__(self, store: Path, settings: Meaning, embedder: Embedder, *, keeps_up: bool = False) -> None:
        self._store = store
        self._path = path_of(store)
        self._settings = settings
        self._embedder = embedder
        self._keeps_up = keeps_up
        self._lock = threading.Lock()
        self._index: BitIndex | None = None
        self._centres: dict[tuple[str, tuple[int, ...]], Centres] = {}
        self._indexer: Indexer | None = None
        self._fingerprint = b""
        self._fingerprint_expires = 0.0
        self._has_matched = False  # the vectors have been those that our settings make
        self._resting_until = 0.0
        self._last_warning = ""

    def start(self, db: sqlite3.Connection) -> None:
        """Waits for a small backlog. Without `keeps_up` it leaves a large one alone, such as a change of model."""
        with self._or_by_words():
            self._renew_fingerprint()
            backlog = self._backlog(db)
            if 0 < backlog <= _SMALL_BACKLOG:
                self._start_indexer()
            if self._indexer:
                with suppress(TimeoutError):
                    self._indexer.succeeded.result(_PATIENCE_SECONDS)
            if self._backlog(db) and not (self._keeps_up and self._may_write()):
                self._warn("Search by meaning lacks some pages until a crawl has embedded them")
            self._current_index(db)

    def vectors(self, db: sqlite3.Connection, pages: StoredPages) -> Vectors:
        """For one request."""
        return ViewersVectors(partial(self._neighbours, db, pages))

    def close(self) -> None:
        if self._indexer:
            self._indexer.stop()
            self._indexer.succeeded.result()

    def _neighbours(self, db: sqlite3.Connection, pages: StoredPages, text: str) -> Neighbours | None:
        if time.monotonic() < self._resting_until:
            return None
        with self._or_by_words():
            self._renew_fingerprint()
            query = self._embedder.query(text)
            index = self._current_index(db)
            if index is None or query.shape != index.centres.common.shape:
                return None
            permissions = pages.permission_filter(index.seq)
            with VectorStore.reading(self._path) as vectors:
                deleted = vectors.pages_at(permissions.deleted)
            visible = index.visible_rows(permissions, deleted)
            # The centres are those of the viewer's own pages, so that what is closed to them moves no score.
            if centres := self._centres_of(index, index.sample(visible, _SAMPLE)):
                return Neighbours(text, query, index, visible, centres, partial(self._read, index))
        return None

    def _centres_of(self, index: BitIndex, ids: list[int]) -> Centres | None:
        key = index.generation, tuple(ids)
        if centres := self._centres.get(key):
            return centres
        sample = self._read(index, ids)
        if not sample:
            return None
        if len(self._centres) >= _CENTRES_KEPT:
            self._centres.clear()
        centres = self._centres[key] = Centres(sample)
        return centres

    def _read(self, index: BitIndex, ids: list[int]) -> list[StoredPassage]:
        with self._or_by_words(), VectorStore.reading(self._path) as vectors:
            if vectors.state.generation == index.generation:
                return vectors.passages(ids)
        return []

    def _current_index(self, db: sqlite3.Connection) -> BitIndex | None:
        if not self._lock.acquire(timeout=_LOADING_SECONDS):
            return None
        try:
            if self._keeps_up:
                self._keep_up(db)
            return self._updated_index(db) if self._is_made() else None
        finally:
            self._lock.release()

    def _updated_index(self, db: sqlite3.Connection) -> BitIndex | None:
        with VectorStore.reading(self._path) as vectors:
            if not self._is_usable(db, vectors.state) or not vectors.last_passage():
                self._index = None
            elif self._index and not self._index.is_outgrown(vectors):
                self._index.update(vectors)
            else:
                self._index = None  # first, so that the two are not in memory together
                self._index = BitIndex(vectors)
        return self._index

    def _is_made(self) -> bool:
        return self._path.exists() and self._path.stat().st_size > 0

    def _is_usable(self, db: sqlite3.Connection, state: State) -> bool:
        # A request's snapshot of the store may be older than the vectors, which is no sign of a restore.
        is_ahead = state.position.seq > last_seq(db)
        is_of_store = state.store == store_identity(db) and (is_ahead or has_passed(db, state.position))
        return is_of_store and is_same_model(state.fingerprint, self._fingerprint)

    def _follows_our_settings(self, state: State) -> bool:
        is_same_recipe = state.recipe == recipe_of(self._settings, self._embedder)
        return is_same_recipe and is_same_model(state.fingerprint, self._fingerprint)

    def _backlog(self, db: sqlite3.Connection) -> int:
        """Roughly how much an indexer has to do."""
        if not self._is_made():
            return last_seq(db)
        with VectorStore.reading(self._path) as vectors:
            state = vectors.state
            if self._follows_our_settings(state) and self._is_usable(db, state):
                self._has_matched = True
                return abs(last_seq(db) - state.position.seq) + vectors.missing(_SMALL_BACKLOG + 1)
            if self._has_matched and state.fingerprint and not self._follows_our_settings(state):
                # Or this process and the crawl would undo each other's work for ever.
                self._warn("The vectors have been made again with another model or settings; restart `serve`")
                return 0
            return last_seq(db) + vectors.passage_count()

    def _keep_up(self, db: sqlite3.Connection) -> None:
        if self._indexer and not self._indexer.succeeded.done():
            return
        has_just_failed = self._indexer and not self._indexer.succeeded.result() and self._indexer.age < _RETRY_SECONDS
        if not has_just_failed and self._backlog(db):
            self._start_indexer()

    def _start_indexer(self) -> None:
        """Unless a crawl's is at work, or the files are another user's."""
        if not self._may_write():
            return
        with writer_lock(self._path.parent, self._store, wait=False) as is_free:
            if not is_free:
                return
        self._indexer = start_indexer(self._store, self._settings)
        self._indexer.finish()

    def _may_write(self) -> bool:
        return is_ours_to_write(self._path.parent, self._store)

    def _renew_fingerprint(self) -> None:
        if time.monotonic() > self._fingerprint_expires:
            self._fingerprint = self._embedder.fingerprint()
            self._fingerprint_expires = time.monotonic() + _FINGERPRINT_SECONDS

    @contextmanager
    def _or_by_words(self) -> Iterator[None]:
        try:
            yield
        except ModelUnavailableError as error:
            self._fingerprint_expires = 0  # the server may come back with another model
            self._rest(str(error))
        except (sqlite3.Error, OSError) as error:
            if self._may_write():
                discard_if_damaged(self._path, error)
            self._rest(f"cannot read {self._path}: {getattr(error, 'strerror', None) or error}")

    def _rest(self, cause: str) -> None:
        """So that searches do not each wait for a server that hangs."""
        self._resting_until = time.monotonic() + _RETRY_SECONDS
        self._warn(f"Search is by words alone for now: {cause}")

    def _warn(self, message: str) -> None:
        if message != self._last_warning:
            logger.warning("%s", message)
        self._last_warning = message
