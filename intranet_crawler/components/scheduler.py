"""Scrapy's scheduler, as a front for the frontier."""

import asyncio
from collections import deque
from functools import cached_property
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from intranet_crawler.components import engine
from intranet_crawler.components.downloader import LeaseDownloader
from intranet_crawler.components.services import services_of
from intranet_crawler.components.visit import PARENT, Visit, visit_of
from intranet_crawler.states import Reason, Refusal

_GRACE_SECONDS = 3  # for downloads under way at a stop; the rest are given back for the next run
_WATCH_SECONDS = 0.25


class FrontierScheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        services = services_of(crawler)
        self._frontier = services.frontier
        self._codec = services.codec
        self._dupefilter = services.dupefilter
        self._parses_start_pages = services.parses_start_pages
        self._again: deque[Request] = deque()
        self._watcher: asyncio.Task[None] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> Deferred[None]:
        return deferred_from_coro(self._open())

    def close(self, reason: str) -> Deferred[None]:
        if self._watcher:
            self._watcher.cancel()
        self._downloader.unchanged.settle()
        self._dupefilter.close(reason)
        return deferred_from_coro(self._frontier.close())

    def has_pending_requests(self) -> bool:
        return bool(self._again) or not self._frontier.is_finished()

    def enqueue_request(self, request: Request) -> bool:
        if visit_of(request):  # a downloader middleware sends it round again, under the same lease
            self._again.append(request)
            return True
        if not request.dont_filter and self._dupefilter.request_seen(request):
            return False
        parent: Visit | None = request.meta.get(PARENT)
        follow = self._codec.to_follow(request, is_start=request.meta.get("is_start_request", False))
        if parent and not parent.settled:
            parent.follow(follow)
        else:
            self._frontier.offer(follow, parent.lease if parent else None)
        return True

    def next_request(self) -> Request | None:
        if self._again:
            return self._again.popleft()
        while lease := self._frontier.lease():
            if lease.depth == 0 and self._parses_start_pages:
                lease.validators = None  # the user's callback needs the body
            visit = Visit(self._frontier, lease)
            try:
                return self._codec.to_request(visit)
            except LookupError:
                detail = "its Request could not be stored as JSON, and the process that held it is gone"
                visit.refuse(Refusal(Reason.ERROR, detail))
                visit.settle()
        if not self._downloader.active:  # their links may be all that is left to do
            self._downloader.unchanged.settle()
        return None

    @cached_property
    def _downloader(self) -> LeaseDownloader:
        downloader = self._crawler.engine.downloader
        assert isinstance(downloader, LeaseDownloader)
        return downloader

    async def _open(self) -> None:
        self._dupefilter.open()
        engine.skip_scraper_for_no_callback(self._crawler.engine)
        await services_of(self._crawler).readers.start()
        await self._frontier.open(lambda: engine.wake(self._crawler.engine))
        self._watcher = asyncio.create_task(self._end_stragglers())

    async def _end_stragglers(self) -> None:
        """The engine closes only once every download has ended, and a hanging server would make that minutes."""
        while not (engine.is_closing(self._crawler.engine) or self._frontier.is_finished()):
            await asyncio.sleep(_WATCH_SECONDS)
        if not self._frontier.is_finished():
            await asyncio.sleep(_GRACE_SECONDS)
        self._downloader.abandon_all()
        engine.wake(self._crawler.engine)
