"""Scrapy's statistics and log lines, which it attends to several times for every page."""

import logging
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.corestats import CoreStats
from scrapy.logformatter import LogFormatter
from scrapy.statscollectors import MemoryStatsCollector

_ENGINE_LOG = logging.getLogger("scrapy.core.engine")
_SCRAPER_LOG = logging.getLogger("scrapy.core.scraper")


class QuickStatsCollector(MemoryStatsCollector):
    # Scrapy's own looks at every attribute that is read, to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__


class QuickCoreStats(CoreStats):
    """Our downloader keeps `response_received_count`, so that its signal need not be sent for that alone."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = super().from_crawler(crawler)
        crawler.signals.disconnect(extension.response_received, signals.response_received)
        return extension


class QuickLogFormatter(LogFormatter):
    """Prepares no line that would not be logged."""

    def crawled(self, *args: Any, **kwargs: Any) -> Any:
        return super().crawled(*args, **kwargs) if _ENGINE_LOG.isEnabledFor(logging.DEBUG) else None

    def scraped(self, *args: Any, **kwargs: Any) -> Any:
        return super().scraped(*args, **kwargs) if _SCRAPER_LOG.isEnabledFor(logging.DEBUG) else None
