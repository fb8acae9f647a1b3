"""Keeps an OpenSearch or Elasticsearch index in step with the store's change feed.

The store is the queue: one batch is under way at a time, and the position moves only after the server has taken
it. The position is kept in the server, under the index's UUID, so a new or deleted index starts from nothing.
"""

import asyncio
import sqlite3
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from intranet_crawler.batches import batches
from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.search import variants
from intranet_crawler.search.anchors import anchors_of, sources_and_targets_since
from intranet_crawler.search.fields import key_of
from intranet_crawler.search.following import catch_up
from intranet_crawler.search.opensearch.bulk import BulkSender, Tally
from intranet_crawler.search.opensearch.catalogue import (
    POSITIONS_MAPPING,
    VARIANTS_ID,
    as_document,
    catalogue_of,
    from_document,
    is_sent,
    positions_of,
)
from intranet_crawler.search.opensearch.documents import (
    ADDED_MAPPING,
    READERS_MAPPING,
    VERSION,
    Ties,
    Update,
    any_value,
    ascending,
    deletion,
    index_definition,
    indexing,
)
from intranet_crawler.search.opensearch.fed_note import leave_note
from intranet_crawler.search.opensearch.server import Json, SearchServer, reason_of
from intranet_crawler.store import searchable
from intranet_crawler.store.feed import (
    Change,
    Cursor,
    has_passed,
    is_too_far_behind,
    last_cursor,
    last_seq,
    store_identity,
)
from intranet_crawler.store.queries import snapshot
from intranet_crawler.store.records import Record, RecordReader

_BATCH_RECORDS = 200
_BATCH_CHARACTERS = 1_000_000
_KEYS_AT_ONCE = 1000


class Progress(Struct, frozen=True):
    """The document that says how far one store has fed the index."""

    seq: int = 0
    mark: str = ""
    readers: bool = False  # whether the pages with readers were sent
    version: int = 0
    hidden: Cursor = Cursor()  # the pages that were hidden up to here have left, however far behind `seq` is
    ties: int = 0  # the changes up to this seq have reached the documents that they bear on
    catalogue: int = 0  # its stamp

    @property
    def position(self) -> Cursor:
        return Cursor(self.seq, self.mark)


class Batch(NamedTuple):
    changes: list[Update | str]  # a URL alone is deleted
    hidden: list[str]  # the URLs that have left the store or are not for everyone, since the last batch
    ahead: list[str]  # those of them whose turn has not come
    end: Cursor  # of the store's feed
    catalogue: Json | None  # as it is at `end`, unless the server has that one


class OpenSearchFollower:
    def __init__(self, db: sqlite3.Connection, server: SearchServer, settings: SearchSettings, tally: Tally) -> None:
        self.name = f"The index {settings.index}"
        self.batch_size = _BATCH_RECORDS
        self._db = db
        self._server = server
        self._settings = settings
        self._bulk = BulkSender(server, settings.index, tally)
        self._index = settings.index
        self._positions = positions_of(settings.index)
        self._store = ""
        self._place = ""  # the path of the document that holds the progress
        self._progress = Progress()
        self._variants: str | None = None

    async def follow(self, *, rebuild: bool = False, renews_ties: bool = True) -> None:
        """`rebuild` sends every record again, while the index stays searchable."""
        store = store_identity(self._db)
        if store is None:
            return
        await self.position(store)
        leave_note(self._db, self._settings)
        if rebuild:
            self._progress = replace(self._rewound(self._progress), catalogue=0)
        await catch_up(self._db, self)
        # A server falls asleep without any change to its pages.
        with snapshot(self._db):
            catalogue = self._catalogue() if last_seq(self._db) == self._progress.hidden.seq else None
        await self._send_catalogue(catalogue)
        if renews_ties:
            await self._renew_ties()

    async def position(self, store: str) -> Cursor:
        # A write to a deleted index would make one with no mapping.
        place = f"/{self._positions}/_doc/{await self._ensure_index()}-{store}"
        if place != self._place:
            self._store, self._place = store, place
            await self._read_progress()
        # What was done ahead of the position may be lost in a restore too.
        return self._progress.position if has_passed(self._db, self._progress.hidden) else self._progress.hidden

    async def start_over(self, store: str) -> None:
        await self._server.call("POST", f"/{self._index}/_refresh")
        ours = {"query": {"term": {"store": store}}}
        reply = await self._server.call("POST", f"/{self._index}/_delete_by_query?conflicts=proceed&refresh", ours)
        if reply.body.get("failures") or reply.body.get("timed_out"):
            raise self._server.error("could not delete the documents from before the restore")
        end = last_cursor(self._db)
        await self._keep(replace(self._progress, seq=0, mark="", hidden=end, ties=end.seq))

    def prepare(self, changes: Iterable[Change], store: str) -> tuple[Batch, int]:
        taken = self._read_some(changes)
        seq = max(taken)
        since = self._progress.hidden.seq
        hidden = searchable.hidden_or_deleted_since(self._db, since)
        ahead = searchable.hidden_or_deleted_since(self._db, max(since, seq))
        end = last_cursor(self._db)
        is_known = self._progress.catalogue and end == self._progress.hidden
        return Batch(list(taken.values()), hidden, ahead, end, None if is_known else self._catalogue()), seq

    async def apply(self, batch: Batch, position: Cursor) -> None:
        # A page that has been hidden does not wait behind a backlog. If it has readers, it comes back in its turn.
        for urls in batches(batch.ahead, _KEYS_AT_ONCE):
            await self._bulk.send(list(map(deletion, urls)), refresh=True)
        await self._send(batch.changes, refresh=bool(batch.hidden) or position == batch.end)
        for urls in batches(batch.hidden, _KEYS_AT_ONCE):
            await self._renew("anchor_sources", list(map(key_of, urls)))
        # Last, since it tells `serve` that the store's rules have been applied.
        await self._send_catalogue(batch.catalogue)
        await self._keep(replace(self._progress, seq=position.seq, mark=position.mark, hidden=batch.end))

    def _read_some(self, changes: Iterable[Change]) -> dict[int, Update | str]:
        """As many as make a batch, by seq. A page that nobody may find there is deleted: it may have been public."""
        reader = RecordReader(self._db)
        taken: dict[int, Update | str] = {}
        characters = 0
        for change in changes:
            page = searchable.page(self._db, change.page) if change.page else None
            if page is None or not is_sent(page.permission, sends_readers=self._settings.sends_readers):
                taken[change.seq] = change.url
                continue
            taken[change.seq] = Update(self._without_private_urls(reader.of_change(change)), page, self._ties(page.id))
            characters += len(page.content.text)
            if characters >= _BATCH_CHARACTERS:
                break
        return taken

    def _ties(self, page_id: int) -> Ties:
        db = self._db
        return Ties(
            anchors_of(db, page_id), searchable.redirects_to(db, page_id), searchable.original_hash(db, page_id)
        )

    def _without_private_urls(self, record: Record) -> Record:
        """Those who find this page need not be the ones who may know of those."""
        named = (name for name in ("referrer", "duplicate_of") if record.get(name))
        return record | {name: None for name in named if searchable.is_private(self._db, record[name])}

    async def _send(self, changes: list[Update | str], *, refresh: bool) -> None:
        if self._variants is None:
            self._variants = await self._shared_variants()
        store, table = self._store, self._variants
        operations = (deletion(each) if isinstance(each, str) else indexing(each, store, table) for each in changes)
        # Making the terms takes too long for the loop, which may be a crawl's.
        await self._bulk.send(await asyncio.to_thread(lambda: list(operations)), refresh=refresh)

    async def _renew_ties(self) -> None:
        """A page's own record does not change when others start or stop linking to it."""
        since = self._progress.ties
        with snapshot(self._db):
            until = last_cursor(self._db).seq
            sources, targets = sources_and_targets_since(self._db, since)
            targets |= searchable.copies_of_changed(self._db, since)
        for field, values in (("anchor_sources", sources), ("record", sorted(targets))):
            for some in batches(values, _KEYS_AT_ONCE):
                await self._renew(field, some)
                # This can take minutes, and a page that a running crawl hides must not wait for that.
                if searchable.hidden_or_deleted_since(self._db, self._progress.hidden.seq):
                    await catch_up(self._db, self)
        if until != since:
            await self._keep(replace(self._progress, ties=until))

    async def _renew(self, field: str, values: Sequence[int]) -> None:
        """Sends those of our documents with any of the values again whose ties have changed."""
        columns = [ascending("record"), ascending("ties_key")]
        suspects = {"bool": {"filter": [any_value("store", [key_of(self._store)]), any_value(field, values)]}}
        rows = await self._server.rows(self._index, suspects, columns, sys.maxsize)
        stale = [page_id for page_id, key in rows if key != self._ties(page_id).key]
        while stale:
            with snapshot(self._db):
                changes = searchable.last_changes(self._db, stale[:_BATCH_RECORDS])
                taken = self._read_some(changes)
            stale = [change.page for change in changes[len(taken) :] if change.page] + stale[_BATCH_RECORDS:]
            if taken:
                await self._send(list(taken.values()), refresh=not stale)

    def _catalogue(self) -> Json:
        return as_document(catalogue_of(self._db, self._store, sends_readers=self._settings.sends_readers))

    async def _send_catalogue(self, document: Json | None) -> None:
        if document and document["stamp"] != self._progress.catalogue:
            await self._server.call("PUT", f"/{self._positions}/_doc/catalogue-{self._store}?refresh=true", document)
            await self._keep(replace(self._progress, catalogue=document["stamp"]))

    async def _shared_variants(self) -> str:
        """The table of the first store that came."""
        path = f"/{self._positions}/_doc/{VARIANTS_ID}"
        reply = await self._server.call("GET", path, accept=(404,))
        if not reply.body.get("_source"):
            ours = await asyncio.to_thread(variants.ask_opencc)
            place = f"{path}?op_type=create&refresh=true"
            created = await self._server.call("PUT", place, as_document(ours), accept=(409,))
            if created.status != 409:  # or another owner was quicker
                return ours
            reply = await self._server.call("GET", path)
        return from_document(reply.body["_source"], str)

    async def _read_progress(self) -> None:
        reply = await self._server.call("GET", self._place, accept=(404,))
        if "index_not_found" in reason_of(reply.body):
            await self._create(self._positions, {"settings": {"auto_expand_replicas": "0-1"}})
        self._progress = saved = msgspec.convert(reply.body.get("_source", {}), Progress)
        if saved.version > VERSION:
            raise self._server.error(f"has the index {self._index} from a later release; upgrade the crawler")
        if saved.version < VERSION:
            await self._server.call("PUT", f"/{self._positions}/_mapping", POSITIONS_MAPPING)
            await self._server.call("PUT", f"/{self._index}/_mapping", ADDED_MAPPING)
            saved = replace(saved, hidden=saved.position if saved.seq else last_cursor(self._db))
        elif saved.readers == self._settings.sends_readers:
            return
        if self._settings.sends_readers and not saved.readers:
            await self._server.call("PUT", f"/{self._index}/_mapping", READERS_MAPPING)
        await self._keep(replace(self._rewound(saved), version=VERSION, readers=self._settings.sends_readers))

    def _rewound(self, progress: Progress) -> Progress:
        """For every record to be sent again. A restore, or removals that were missed, must still be noticed."""
        if not has_passed(self._db, progress.position) or is_too_far_behind(self._db, progress.seq):
            return progress
        return replace(progress, seq=0, mark="", ties=last_cursor(self._db).seq)

    async def _keep(self, progress: Progress) -> None:
        await self._server.call("PUT", self._place, msgspec.to_builtins(progress))
        self._progress = progress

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


async def export(db: sqlite3.Connection, settings: SearchSettings, *, rebuild: bool = False) -> Tally:
    tally = Tally()
    async with SearchServer(settings) as server:
        await OpenSearchFollower(db, server, settings, tally).follow(rebuild=rebuild)
    return tally
