"""Scrapy's usual statistics, at a fraction of the cost for each page."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions.corestats import CoreStats
from scrapy.statscollectors import MemoryStatsCollector


class PlainStatsCollector(MemoryStatsCollector):
    # The inherited one looks for a deprecated argument at every attribute access.
    __getattribute__ = object.__getattribute__


class PlainCoreStats(CoreStats):
    """A receiver of `item_scraped` is a task for each item, so the store's pipeline counts items instead."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = super().from_crawler(crawler)
        crawler.signals.disconnect(extension.item_scraped, signals.item_scraped)
        return extension
