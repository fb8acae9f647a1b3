"""The extension that has a `watch` take up new settings."""

import asyncio
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from intranet_crawler.components.background import WhileOpen
from intranet_crawler.components.downloader import LeaseDownloader
from intranet_crawler.components.services import services_of
from intranet_crawler.config.crawl import Config
from intranet_crawler.config.live import POLL_SECONDS


class SettingsFollower:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._services = services_of(crawler)
        self._services.settings.reload_on_sighup()
        self._following = WhileOpen(crawler, self._follow)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not services_of(crawler).config.watch:
            raise NotConfigured
        return cls(crawler)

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
