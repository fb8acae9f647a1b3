"""The extension that keeps the built-in search index a few seconds behind the crawl, from a process of its own."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from intranet_crawler.components.services import services_of
from intranet_crawler.search.index.indexer import Indexer

logger = logging.getLogger(__name__)

_PATIENCE_WHEN_STOPPED = 5  # seconds; the next search or crawl does the rest
_FIRST_PAUSE = 1  # seconds before a failed indexer is started again; it doubles with each failure in a row
_LONGEST_PAUSE = 600


class Indexing:
    def __init__(self, crawler: Crawler, store: Path) -> None:
        self._store = store
        self._is_closing = asyncio.Event()
        self._supervisor: asyncio.Task[None] | None = None
        self._indexer: Indexer | None = None
        crawler.signals.connect(self.spider_opened, signals.spider_opened)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = services_of(crawler).config
        if config.worker:
            raise NotConfigured
        return cls(crawler, config.store)

    async def spider_opened(self) -> None:
        self._supervisor = asyncio.create_task(self._supervise())

    async def spider_closed(self, reason: str) -> None:
        if self._supervisor is None:
            return
        self._is_closing.set()
        if self._indexer:
            self._indexer.finish()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._supervisor, _PATIENCE_WHEN_STOPPED if reason == "shutdown" else None)

    async def _supervise(self) -> None:
        """Until an indexer has finished, or one that was started after the crawl's end has failed too."""
        pause = _FIRST_PAUSE
        while True:
            is_last = self._is_closing.is_set()
            if await self._index() or is_last:
                return
            if self._indexer and self._indexer.age > _LONGEST_PAUSE:
                pause = _FIRST_PAUSE
            with suppress(TimeoutError):
                await asyncio.wait_for(self._is_closing.wait(), pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
            logger.info("Starting the search indexer again")

    async def _index(self) -> bool:
        try:
            self._indexer = Indexer(self._store)
        except OSError as error:
            logger.warning("Cannot start the search indexer: %s", error.strerror)
            return False
        if self._is_closing.is_set():
            self._indexer.finish()
        try:
            return await asyncio.wrap_future(self._indexer.succeeded)
        finally:
            self._indexer.stop()
