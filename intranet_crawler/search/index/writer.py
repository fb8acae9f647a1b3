"""The built-in index as a follower of the store."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
import tantivy

from intranet_crawler.batches import batches
from intranet_crawler.search import variants
from intranet_crawler.search.anchors import anchors_of, sources_and_targets_since
from intranet_crawler.search.fields import key_of
from intranet_crawler.search.following import catch_up
from intranet_crawler.search.index import folder as folders
from intranet_crawler.search.index.damage import TantivyError, tantivy_errors
from intranet_crawler.search.index.engine import any_value, column, every_match
from intranet_crawler.search.index.folder import State
from intranet_crawler.search.index.schema import VERSION, anchors_key, entry_of
from intranet_crawler.search.terms import has_cjk
from intranet_crawler.store import searchable
from intranet_crawler.store.feed import Change, Cursor, last_cursor, last_seq, store_identity
from intranet_crawler.store.queries import snapshot
from intranet_crawler.store.searchable import LinkText

logger = logging.getLogger(__name__)

_HEAP_BYTES = 48_000_000  # for each thread
_COMMIT_SECONDS = 20  # while it is far behind; each commit makes a segment that must be merged later
_PAGES_AT_ONCE = 100  # tantivy's thread has nothing to do until the first batch is ready

# The key of a URL, and its new entry unless it has left.
Batch = list[tuple[int, tantivy.Document | None]]


class _Ahead(NamedTuple):
    """An entry that was added before the feed came to its change."""

    seq: int
    anchors_key: int
    as_of: int  # the store's last seq when its anchor text was read


class IndexWriter:
    """Its maker holds the folder's lock. An index that cannot be opened, or is of another store, is emptied."""

    name = "The search index"
    batch_size = _PAGES_AT_ONCE

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self._db = db
        self._folder = folder
        self._lock = folders.lock_identity(folder)
        self._committed_at = time.monotonic()
        self._has_changes = False
        self._threads = 1
        self._ahead: dict[int, _Ahead] = {}  # by page
        try:
            self._index = folders.open_index(folder)
            self._state = folders.state_of(self._index.searcher())
            if not self._state.describes(db):
                raise TantivyError("it is of another store or version")
        except TantivyError as error:
            logger.debug("Starting a new index in %s: %s", folder, error)
            folders.clear(folder)
            self._index = folders.open_index(folder, create=True)
            self._begin_filling()
        with tantivy_errors():
            self._writer = self._index.writer(_HEAP_BYTES, num_threads=self._threads)
            # What a failed commit left behind takes room, and has the names that the next commit needs.
            self._writer.garbage_collect_files()

    def update(self, *, anchors: bool = True) -> None:
        """Catches up with the store. Anchor text costs more, and a running crawl has it renewed only now and then."""
        # First, since the pages that are yet to be added come with theirs.
        if anchors:
            self.renew_anchors()
        with tantivy_errors():
            asyncio.run(catch_up(self._db, self))
            if not self._state.is_filled:
                self._state.is_filled = self._has_changes = True
            self._commit()
        self._ahead.clear()

    def renew_anchors(self) -> None:
        """At most once between two updates, since it goes by the last commit."""
        if self._state.anchors_position.seq < last_seq(self._db):
            with tantivy_errors():
                self._index.reload()
                self._renew_anchors()

    def add_finished_sites(self) -> None:
        """Their pages have nearly all the anchor text that they will get. Searches see them after the next update."""
        finished = searchable.on_finished_sites(self._db, self._state.position.seq)
        waiting = [(page_id, seq) for page_id, seq in finished if not self._is_ahead(page_id, seq)]
        for batch in batches(waiting, _PAGES_AT_ONCE):
            with snapshot(self._db), tantivy_errors():
                as_of = last_seq(self._db)
                for page_id, seq in batch:
                    anchors = anchors_of(self._db, page_id)
                    self._add(page_id, anchors)
                    self._ahead[page_id] = _Ahead(seq, anchors_key(anchors), as_of)

    def use_two_threads(self) -> None:
        """Between updates. Each thread makes a segment at every commit, so this pays only with many pages."""
        if self._threads == 1:
            self._threads = 2
            self.close()
            with tantivy_errors():
                self._writer = self._index.writer(self._threads * _HEAP_BYTES, num_threads=self._threads)

    def last_seq(self) -> int:
        return last_seq(self._db)

    def close(self) -> None:
        with tantivy_errors():
            self._writer.wait_merging_threads()

    async def position(self, store: str) -> Cursor:
        if store != self._state.store:
            await self.start_over(store)
        return self._state.position

    async def start_over(self, store: str) -> None:
        self._writer.delete_documents_by_query(tantivy.Query.all_query())
        self._begin_filling()

    def prepare(self, changes: Iterable[Change], store: str) -> tuple[Batch, int]:
        batch: Batch = []
        for change in changes:
            if change.page and self._is_ahead(change.page, change.seq):
                continue
            page = searchable.page(self._db, change.page) if change.page else None
            batch.append((key_of(change.url), self._entry(page, anchors_of(self._db, page.id)) if page else None))
        return batch, change.seq

    async def apply(self, batch: Batch, position: Cursor) -> None:
        self._replace(batch)
        self._state.position = position
        if time.monotonic() - self._committed_at > _COMMIT_SECONDS:
            self._commit()
            if not self._state.is_filled:
                logger.info("The search index is %d%% built", 100 * position.seq // last_seq(self._db))

    def _begin_filling(self) -> None:
        # Each page gets its anchor text as it is added, so only later changes need to be passed on.
        self._state = State(VERSION, store=store_identity(self._db), anchors_position=last_cursor(self._db))
        self._has_changes = True
        self._ahead.clear()

    def _is_ahead(self, page_id: int, seq: int) -> bool:
        return page_id in self._ahead and self._ahead[page_id].seq == seq

    def _add(self, page_id: int, anchors: list[LinkText]) -> None:
        if page := searchable.page(self._db, page_id):
            self._replace([(key_of(page.url), self._entry(page, anchors))])

    def _entry(self, page: searchable.Page, anchors: list[LinkText]) -> tantivy.Document | None:
        if page.is_mere_login_form:
            return None
        texts = [page.title, page.content.text, page.content.hints, unquote(page.url)]
        texts += (anchor.text for anchor in anchors)
        if not self._state.variants and any(map(has_cjk, texts)):
            self._state.variants = variants.ask_opencc()
        return entry_of(page, anchors, self._state.variants)

    def _replace(self, batch: Batch) -> None:
        for key, entry in batch:
            self._writer.delete_documents_by_term("url", key)
            if entry is not None:
                self._writer.add_document(entry)
        self._has_changes = True

    def _renew_anchors(self) -> None:
        """A page's own record does not change when others start or stop linking to it."""
        since = self._state.anchors_position.seq
        with snapshot(self._db):
            until = last_cursor(self._db)
            sources, targets = sources_and_targets_since(self._db, since)
            redirected = searchable.redirect_targets(self._db)  # a new redirect raises no seq
        searcher = self._index.searcher()
        linked = any_value("anchor_sources", sources).or_should_match(any_value("page", targets))
        suspects = every_match(searcher, linked)
        indexed = dict(zip(column(searcher, "page", suspects), column(searcher, "anchors_key", suspects), strict=True))
        for page_id, entry in self._ahead.items():
            if entry.as_of < until.seq or page_id in redirected:
                indexed[page_id] = entry.anchors_key
            else:
                indexed.pop(page_id, None)
        for page_id, key in indexed.items():
            with snapshot(self._db):
                anchors = anchors_of(self._db, page_id)
                if key != anchors_key(anchors):
                    self._add(page_id, anchors)
        self._state.anchors_position = until
        self._has_changes = True

    def _commit(self) -> None:
        if folders.lock_identity(self._folder) != self._lock:
            raise TantivyError("its folder has been deleted")
        if self._has_changes:
            entry = tantivy.Document()
            entry.add_integer("is_state", 1)
            entry.add_bytes("state", msgspec.msgpack.encode(self._state))
            self._writer.delete_documents_by_term("is_state", 1)
            self._writer.add_document(entry)
            self._writer.commit()
        self._has_changes = False
        self._committed_at = time.monotonic()
