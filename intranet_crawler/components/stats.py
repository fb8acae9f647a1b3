"""Scrapy's statistics, which are counted several times for every page."""

from scrapy.statscollectors import MemoryStatsCollector


class QuickStatsCollector(MemoryStatsCollector):
    # Scrapy's own looks at every attribute that is read, to warn of a deprecated argument.
    __getattribute__ = object.__getattribute__
