"""Keeps an OpenSearch or Elasticsearch index in step with the store's change feed.

The store is the queue: one batch is under way at a time, and the position moves only after the server has taken
it. The position is kept in the server, under the index's UUID, so a new or deleted index starts from nothing.
"""

import asyncio
import logging
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field

from intranet_crawler.search.opensearch.documents import Operation, index_definition, operation_for
from intranet_crawler.search.opensearch.server import SearchServer, SearchSettings, reason_of
from intranet_crawler.store.feed import Cursor, cursor_at, has_passed, store_identity
from intranet_crawler.store.queries import snapshot
from intranet_crawler.store.records import changes
from intranet_crawler.text.wording import count

logger = logging.getLogger(__name__)

_BATCH_RECORDS = 200
_BATCH_BYTES = 5 * 1024 * 1024
_PAUSES_WHEN_BUSY = (0.25, 0.5, 1, 2, 4)  # seconds; after the last, it counts as an outage
_REFUSALS_KEPT = 20
_TOO_LARGE, _BUSY = 413, 429


@dataclass
class Tally:
    indexed: int = 0
    deleted: int = 0
    refused: int = 0
    refusals: list[str] = field(default_factory=list)  # the first few, in words

    def __str__(self) -> str:
        refused = f", {self.refused:,} refused" if self.refused else ""
        return f"{count(self.indexed, 'page')} indexed, {self.deleted:,} deleted{refused}"

    def refuse(self, url: str, reason: str) -> None:
        self.refused += 1
        if len(self.refusals) < _REFUSALS_KEPT:
            self.refusals.append(f"{url}: {reason}")


class Follower:
    def __init__(self, db: sqlite3.Connection, server: SearchServer, index: str, tally: Tally) -> None:
        self._db = db
        self._server = server
        self._index = index
        self._positions = f"{index}-positions"
        self._tally = tally

    async def catch_up(self, *, from_start: bool = False) -> None:
        """Sends every change that the index lacks."""
        store = store_identity(self._db)
        if store is None:
            return
        place, position = None, 0
        while True:
            # Asked before each batch: a write to a deleted index would make one with no mapping.
            current = f"/{self._positions}/_doc/{await self._ensure_index()}-{store}"
            if current != place:
                place, position = current, await self._read_position(current, store)
                position = 0 if from_start else position
            batch = self._read_batch(position, store)
            if not batch:
                return
            await self._send(batch)
            position = batch[-1].seq
            await self._server.call("PUT", current, cursor_at(self._db, position)._asdict())

    async def _ensure_index(self) -> str:
        """The UUID of the index, or of those behind an alias of that name."""
        path = f"/{self._index}/_settings/index.uuid"
        reply = await self._server.call("GET", path, accept=(404,))
        if reply.status == 404:
            await self._create(self._index, index_definition())
            reply = await self._server.call("GET", path)
        try:
            return "-".join(sorted(index["settings"]["index"]["uuid"] for index in reply.body.values()))
        except (KeyError, TypeError):
            raise self._server.error("is not a search server: it does not describe the index") from None

    async def _create(self, index: str, definition: object) -> None:
        reply = await self._server.call("PUT", f"/{index}", definition, accept=(400,))
        # Another owner may have been quicker.
        if reply.status == 400 and "already_exists" not in reason_of(reply.body):
            raise self._server.error(f"cannot create the index {index}: {reason_of(reply.body)}")

    async def _read_position(self, place: str, store: str) -> int:
        reply = await self._server.call("GET", place, accept=(404,))
        if "index_not_found" in reason_of(reply.body):
            await self._create(self._positions, {"settings": {"auto_expand_replicas": "0-1"}})
        saved = reply.body.get("_source", {})
        cursor = Cursor(int(saved.get("seq", 0)), str(saved.get("mark", "")))
        if has_passed(self._db, cursor):
            return cursor.seq
        logger.warning("The index %s has changes that the store lacks, as after a restore; refilling it", self._index)
        await self._server.call("POST", f"/{self._index}/_refresh")
        ours = {"query": {"term": {"store": store}}}
        reply = await self._server.call("POST", f"/{self._index}/_delete_by_query?conflicts=proceed", ours)
        if reply.body.get("failures") or reply.body.get("timed_out"):
            raise self._server.error("could not delete the documents from before the restore")
        await self._server.call("PUT", place, Cursor()._asdict())
        return 0

    def _read_batch(self, after: int, store: str) -> list[Operation]:
        batch: list[Operation] = []
        size = 0
        # The snapshot ends before anything is sent, so a slow server never keeps the store's log from shrinking.
        with snapshot(self._db):
            for change in changes(self._db, after, _BATCH_RECORDS):
                batch.append(operation_for(change, store))
                size += len(batch[-1].lines)
                if size >= _BATCH_BYTES:
                    break
        return batch

    async def _send(self, batch: Sequence[Operation]) -> None:
        pauses = iter(_PAUSES_WHEN_BUSY)
        while turned_back := await self._try(batch):
            pause = next(pauses, None)
            if pause is None:
                raise self._server.error(f"takes no writes now ({turned_back[0][1]})")
            await asyncio.sleep(pause)
            batch = [operation for operation, _ in turned_back]

    async def _try(self, batch: Sequence[Operation]) -> list[tuple[Operation, str]]:
        """Returns what is worth another try, each with the server's reason."""
        body = b"".join(operation.lines for operation in batch)
        reply = await self._server.call("POST", f"/{self._index}/_bulk", body, accept=(_TOO_LARGE, _BUSY))
        if reply.status == _BUSY:
            return [(operation, reason_of(reply.body) or "too many requests") for operation in batch]
        if reply.status == _TOO_LARGE and len(batch) > 1:
            half = len(batch) // 2
            return await self._try(batch[:half]) + await self._try(batch[half:])
        if reply.status == _TOO_LARGE:
            self._tally.refuse(batch[0].url, "it is larger than the server takes")
            return []
        items = reply.body.get("items", [])
        if len(items) != len(batch):
            raise self._server.error("did not answer for every document")
        turned_back = []
        for operation, item in zip(batch, items, strict=True):
            ((action, result),) = item.items()
            if "error" not in result:
                self._tally.indexed += action == "index"
                self._tally.deleted += result.get("result") == "deleted"
            elif result["status"] == 400 and "index_closed" not in reason_of(result):
                self._tally.refuse(operation.url, reason_of(result))  # the document's own fault, which no retry mends
            else:
                turned_back.append((operation, reason_of(result)))
        return turned_back


async def export(db: sqlite3.Connection, settings: SearchSettings, *, rebuild: bool = False) -> Tally:
    tally = Tally()
    async with SearchServer(settings) as server:
        await Follower(db, server, settings.index, tally).catch_up(from_start=rebuild)
    return tally
