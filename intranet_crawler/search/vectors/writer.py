"""The vectors as a follower of the store. It notes each change at once, and embeds what is missing afterwards."""

import asyncio
import logging
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from intranet_crawler.config.settings import Meaning
from intranet_crawler.extract.language import language_of
from intranet_crawler.search.fields import key_of
from intranet_crawler.search.following import catch_up
from intranet_crawler.search.vectors.chunking import Passage, passages_of
from intranet_crawler.search.vectors.models.embedder import Embedder, is_same_model
from intranet_crawler.search.vectors.packing import pack
from intranet_crawler.store import searchable
from intranet_crawler.store.feed import Change, Cursor
from intranet_crawler.store.vectors import Spans, StoredPassage, VectorStore

logger = logging.getLogger(__name__)

_VERSION = 2  # raise it with any change to how passages are cut; those that stay the same keep their vectors
_PASSAGES_AT_ONCE = 32  # a kill loses no more work than this

# Each change, with its page's permission and passages unless the page has left.
Batch = list[tuple[Change, int | None, Spans]]


class _Missing(NamedTuple):
    page: int
    digest: int
    passage: Passage
    language: str


def recipe_of(settings: Meaning, embedder: Embedder) -> str:
    return f"{_VERSION} {settings.most_passages} {embedder.passage_prefix}"


class VectorWriter:
    """Its maker holds the folder's lock. No transaction is open while the model works."""

    name = "The vector index"
    batch_size = 100

    def __init__(self, db: sqlite3.Connection, vectors: VectorStore, settings: Meaning, embedder: Embedder) -> None:
        self._db = db
        self._vectors = vectors
        self._most_passages = settings.most_passages
        self._embedder = embedder
        self._recipe = recipe_of(settings, embedder)
        self._may_have_strays = True
        self._is_model_checked = False

    def step(self) -> bool:
        """Catches up with the store, and embeds some passages. False if nothing was left to embed."""
        asyncio.run(catch_up(self._db, self))
        with self._vectors.writing():
            if self._may_have_strays:
                self._vectors.delete_strays()
            is_finished = not self._vectors.unfinished(1)
        self._may_have_strays = False
        if is_finished and self._is_model_checked:
            return False
        self._check_model()
        self._embed(self._next_passages())
        return True

    async def position(self, store: str) -> Cursor:
        with self._vectors.writing():
            state = self._vectors.state
        if (state.store, state.recipe) != (store, self._recipe):
            await self.start_over(store)
        return self._vectors.state.position

    async def start_over(self, store: str) -> None:
        with self._vectors.writing():
            self._vectors.start_over(store, self._recipe)
        self._may_have_strays = True

    def prepare(self, changes: Iterable[Change], store: str) -> tuple[Batch, int]:
        batch: Batch = []
        for change in changes:
            page = searchable.page(self._db, change.page) if change.page else None
            batch.append((change, page.permission.id if page else None, _spans(self._passages(page))))
        return batch, change.seq

    async def apply(self, batch: Batch, position: Cursor) -> None:
        with self._vectors.writing():
            for change, permission, spans in batch:
                if change.page is None or permission is None:
                    self._vectors.delete_page(change.url)
                else:
                    self._vectors.put_page(change.page, change.url, change.seq, permission)
                    self._vectors.want(change.page, spans)
            self._vectors.state.position = position

    def _check_model(self) -> None:
        """Before each batch, since a server can be given another model under the same name."""
        fingerprint = self._embedder.fingerprint()
        with self._vectors.writing():
            stored = self._vectors.state.fingerprint
            if not is_same_model(stored, fingerprint):
                if stored:
                    logger.info("The embedding model has changed, so every passage is embedded again")
                self._vectors.change_model(fingerprint)
        self._is_model_checked = True

    def _next_passages(self) -> list[_Missing]:
        """Every page's opening comes first. The long documents then take turns."""
        chosen: list[_Missing] = []
        with self._vectors.writing():
            for page_id, embedded in self._vectors.unfinished(_PASSAGES_AT_ONCE):
                page = searchable.page(self._db, page_id)
                passages = self._passages(page)
                digests = self._vectors.want(page_id, _spans(passages))
                for digest in digests[: _PASSAGES_AT_ONCE - len(chosen) if embedded else 1]:
                    language = language_of(passages[digest].text, page.language if page else None)
                    chosen.append(_Missing(page_id, digest, passages[digest], language or ""))
                if len(chosen) == _PASSAGES_AT_ONCE:
                    break
        return chosen

    def _embed(self, missing: list[_Missing]) -> None:
        with self._vectors.writing():
            known = {each.digest: self._vectors.vector_of(each.digest) for each in missing}
        texts = {each.digest: each.passage.text for each in missing if known[each.digest] is None}
        if texts:
            known.update(zip(texts, map(pack, self._embedder.passages(list(texts.values()))), strict=True))
        with self._vectors.writing():
            for page, digest, passage, language in missing:
                vector = known[digest]
                assert vector
                self._vectors.add(digest, StoredPassage(page, passage.start, passage.end, language, vector))

    def _passages(self, page: searchable.Page | None) -> dict[int, Passage]:
        """By their digests."""
        passages: dict[int, Passage] = {}
        if page:
            for passage in passages_of(page.title, page.content, self._most_passages):
                passages.setdefault(key_of(self._embedder.passage_prefix + passage.text), passage)
        return passages


def _spans(passages: dict[int, Passage]) -> Spans:
    return {digest: (passage.start, passage.end) for digest, passage in passages.items()}
