"""The extension that has a `watch` take up new settings."""

import asyncio
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from intranet_crawler.components.downloader import LeaseDownloader
from intranet_crawler.components.services import services_of
from intranet_crawler.config.crawl import Config
from intranet_crawler.config.live import POLL_SECONDS


class SettingsFollower:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._services = services_of(crawler)
        self._task: asyncio.Task[None] | None = None
        self._services.settings.reload_on_sighup()
        crawler.signals.connect(self._start, signals.spider_opened)
        crawler.signals.connect(self._stop, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not services_of(crawler).config.watch:
            raise NotConfigured
        return cls(crawler)

    def _start(self) -> None:
        self._task = asyncio.create_task(self._follow())

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def _follow(self) -> None:
        settings, frontier = self._services.settings, self._services.frontier
        while True:
            config, notices = settings.current, settings.notices
            await asyncio.sleep(POLL_SECONDS)
            await asyncio.to_thread(settings.poll)  # a long list takes seconds to read
            if settings.current is not config:
                await frontier.reconfigure(settings.current, self._switch)
            if settings.notices != notices:
                frontier.show_notices(settings.notices)

    async def _switch(self, config: Config) -> None:
        downloader = self._crawler.engine.downloader
        assert isinstance(downloader, LeaseDownloader)
        downloader.abandon_all()
        await self._services.reconfigure(config)
