"""Keeps an OpenSearch or Elasticsearch index in step with the store's change feed.

The store is the queue: one batch is under way at a time, and the position moves only after the server has taken
it. The position is kept in the server, under the index's UUID, so a new or deleted index starts from nothing.
"""

import asyncio
import re
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.search.following import catch_up
from intranet_crawler.search.opensearch.documents import READERS_MAPPING, Operation, index_definition, operation_for
from intranet_crawler.search.opensearch.server import SearchServer, reason_of
from intranet_crawler.store import searchable
from intranet_crawler.store.feed import Change, Cursor, has_passed, store_identity
from intranet_crawler.store.records import Record, RecordReader
from intranet_crawler.text.wording import count

_BATCH_RECORDS = 200
_BATCH_BYTES = 5 * 1024 * 1024
_PAUSES_WHEN_BUSY = (0.25, 0.5, 1, 2, 4)  # seconds; after the last, it counts as an outage
_REFUSALS_KEPT = 20
_TOO_LARGE, _BUSY = 413, 429
_ABOUT_A_DOCUMENT = re.compile("pars(e|ing)|mapp(er|ing)|field|immense term|offset", re.IGNORECASE)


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


class OpenSearchFollower:
    def __init__(self, db: sqlite3.Connection, server: SearchServer, settings: SearchSettings, tally: Tally) -> None:
        index = settings.index
        self.name = f"The index {index}"
        self.batch_size = _BATCH_RECORDS
        self._db = db
        self._server = server
        self._index = index
        self._positions = f"{index}-positions"
        self._sends_readers = settings.sends_readers
        self._tally = tally
        self._place = ""  # the path of the document that holds the position
        self._position = Cursor()

    async def position(self, store: str) -> Cursor:
        # A write to a deleted index would make one with no mapping.
        place = f"/{self._positions}/_doc/{await self._ensure_index()}-{store}"
        if place != self._place:
            self._position = await self._read_position(place)
            self._place = place
        return self._position

    async def rewind(self) -> None:
        """Has every record sent again, while the index stays searchable."""
        if (store := store_identity(self._db)) and has_passed(self._db, await self.position(store)):
            self._position = Cursor()

    async def start_over(self, store: str) -> None:
        await self._server.call("POST", f"/{self._index}/_refresh")
        ours = {"query": {"term": {"store": store}}}
        reply = await self._server.call("POST", f"/{self._index}/_delete_by_query?conflicts=proceed", ours)
        if reply.body.get("failures") or reply.body.get("timed_out"):
            raise self._server.error("could not delete the documents from before the restore")
        await self._keep_position(Cursor())

    def prepare(self, changes: Iterable[Change], store: str) -> tuple[list[Operation], int]:
        reader = RecordReader(self._db)
        batch: list[Operation] = []
        size = 0
        for change in changes:
            record = self._without_private_urls(reader.of_change(change))
            batch.append(operation_for(record, store, self._readers_of(change)))
            size += len(batch[-1].lines)
            if size >= _BATCH_BYTES:
                break
        return batch, batch[-1].seq

    async def apply(self, batch: list[Operation], position: Cursor) -> None:
        await self._send(batch)
        await self._keep_position(position)

    def _readers_of(self, change: Change) -> tuple[str, ...]:
        page = searchable.title_and_permission(self._db, change.page) if change.page else None
        if page is None:
            return ()
        _, permission = page
        return tuple(sorted(permission.audience)) if permission.is_public or self._sends_readers else ()

    def _without_private_urls(self, record: Record) -> Record:
        """Those who find this page need not be the ones who may know of those."""
        named = (name for name in ("referrer", "duplicate_of") if record.get(name))
        return record | {name: None for name in named if searchable.is_private(self._db, record[name])}

    async def _keep_position(self, position: Cursor) -> None:
        await self._write_position(self._place, position)
        self._position = position

    async def _write_position(self, place: str, position: Cursor) -> None:
        await self._server.call("PUT", place, position._asdict() | {"readers": self._sends_readers})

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

    async def _read_position(self, place: str) -> Cursor:
        reply = await self._server.call("GET", place, accept=(404,))
        if "index_not_found" in reason_of(reply.body):
            await self._create(self._positions, {"settings": {"auto_expand_replicas": "0-1"}})
        saved = reply.body.get("_source", {})
        position = Cursor(int(saved.get("seq", 0)), str(saved.get("mark", "")))
        if saved.get("readers", False) == self._sends_readers:
            return position
        if self._sends_readers:  # an index from an earlier release lacks the field
            await self._server.call("PUT", f"/{self._index}/_mapping", READERS_MAPPING)
        # Every record is sent again, so that the pages with readers come or go. A restore must still be noticed.
        if has_passed(self._db, position):
            position = Cursor()
        await self._write_position(place, position)
        return position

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
            elif _is_the_documents_fault(result):
                self._tally.refuse(operation.url, reason_of(result))
            else:
                turned_back.append((operation, reason_of(result)))
        return turned_back


def _is_the_documents_fault(result: dict[str, Any]) -> bool:
    """No retry mends that. A closed index, or an alias with no write index, answers 400 too, for every document."""
    return bool(result["status"] == 400 and _ABOUT_A_DOCUMENT.search(reason_of(result)))


async def export(db: sqlite3.Connection, settings: SearchSettings, *, rebuild: bool = False) -> Tally:
    tally = Tally()
    async with SearchServer(settings) as server:
        follower = OpenSearchFollower(db, server, settings, tally)
        if rebuild:
            await follower.rewind()
        await catch_up(db, follower)
    return tally
