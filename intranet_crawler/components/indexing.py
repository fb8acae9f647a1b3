"""The extensions that keep the search index and the vectors up with the crawl, each from a process of its own."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from intranet_crawler.components.services import services_of
from intranet_crawler.search.index.indexer import Indexer
from intranet_crawler.search.vectors import meaning_settings

logger = logging.getLogger(__name__)

_PATIENCE_WHEN_STOPPED = 5  # seconds; the next search or crawl does the rest
_WATCH_SECONDS = 0.25
_FIRST_PAUSE = 1  # seconds before a failed indexer is started again; it doubles with each failure in a row
_LONGEST_PAUSE = 600


class Indexing:
    name = "search indexer"

    def __init__(self, crawler: Crawler, start_indexer: Callable[[], Indexer]) -> None:
        self._crawler = crawler
        self._start_indexer = start_indexer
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
        return cls(crawler, partial(Indexer, "search.index.upkeep", config.store))

    async def spider_opened(self) -> None:
        self._supervisor = asyncio.create_task(self._supervise())

    async def spider_closed(self, reason: str) -> None:
        if self._supervisor is None:
            return
        self._is_closing.set()
        if self._indexer:
            self._indexer.finish()
        while self._may_finish(reason) and not self._supervisor.done():
            await asyncio.wait([self._supervisor], timeout=_WATCH_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._supervisor, _PATIENCE_WHEN_STOPPED)

    def _may_finish(self, reason: str) -> bool:
        return reason != "shutdown"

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
            logger.info("Starting the %s again", self.name)

    async def _index(self) -> bool:
        try:
            self._indexer = self._start_indexer()
        except OSError as error:
            logger.warning("Cannot start the %s: %s", self.name, error.strerror)
            return False
        if self._is_closing.is_set():
            self._indexer.finish()
        try:
            return await asyncio.wrap_future(self._indexer.succeeded)
        finally:
            self._indexer.stop()


class Embedding(Indexing):
    name = "vector indexer"

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = services_of(crawler).config
        # `recrawl` must not wait for a whole backlog. Its pages are embedded by `serve`, or at the next crawl.
        settings = None if config.worker or config.recrawl_job else meaning_settings(crawler.settings)
        if settings is None:
            raise NotConfigured
        from intranet_crawler.search.vectors.models.loading import load_and_try
        from intranet_crawler.search.vectors.upkeep import start_indexer

        load_and_try(settings)
        return cls(crawler, partial(start_indexer, config.store, settings))

    async def spider_closed(self, reason: str) -> None:
        if self._may_finish(reason):
            logger.info("Finishing the vectors for search by meaning; if you stop this, `serve` or a crawl goes on")
        await super().spider_closed(reason)

    def _may_finish(self, reason: str) -> bool:
        """It may take hours, which a crawl does not have once it reaches its time limit, or gets a signal."""
        return reason == "finished" and self._crawler.crawling
