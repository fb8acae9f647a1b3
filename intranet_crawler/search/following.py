"""The one loop by which an index follows the store's change feed."""

import logging
import sqlite3
from collections.abc import Iterable
from typing import Protocol, TypeVar

from intranet_crawler.store.feed import (
    Change,
    Cursor,
    changes_after,
    cursor_at,
    has_passed,
    is_too_far_behind,
    last_seq,
    store_identity,
)
from intranet_crawler.store.queries import snapshot

logger = logging.getLogger(__name__)

Batch = TypeVar("Batch")


class Follower(Protocol[Batch]):
    name: str
    batch_size: int

    async def position(self, store: str) -> Cursor:
        """How far it has followed the store of this identity. It is asked before every batch."""

    async def start_over(self, store: str) -> None:
        """Drops all that it has from the store, and its position."""

    def prepare(self, changes: Iterable[Change], store: str) -> tuple[Batch, int]:
        """Reads what it needs for some or all of the changes. Returns that, and the seq of the last one."""

    async def apply(self, batch: Batch, position: Cursor) -> None:
        """The position must never be kept without its batch."""


async def catch_up(db: sqlite3.Connection, follower: Follower[Batch]) -> None:
    """As far as the store is now. A crawl may add changes faster than they are taken."""
    store = store_identity(db)
    end = last_seq(db)
    if store is None:
        return
    # Asked once, since an index that is being filled passes through early changes too.
    if is_too_far_behind(db, (await follower.position(store)).seq):
        logger.warning("%s is so far behind that removals have been forgotten; filling it anew", follower.name)
        await follower.start_over(store)
    while True:
        position = await follower.position(store)
        if not has_passed(db, position):
            logger.warning("%s has changes that the store lacks, as after a restore; filling it anew", follower.name)
            await follower.start_over(store)
            position = Cursor()
        # The snapshot ends before anything is sent, so a slow server never keeps the store's log from shrinking.
        with snapshot(db):
            changes = list(changes_after(db, position.seq, follower.batch_size))
            if not changes:
                return
            batch, seq = follower.prepare(changes, store)
            position = cursor_at(db, seq)
        await follower.apply(batch, position)
        if seq >= end:
            return
