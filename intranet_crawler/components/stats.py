"""Scrapy's stats collector, less the check for a deprecated argument that it makes at every attribute access."""

from scrapy.statscollectors import MemoryStatsCollector


class PlainStatsCollector(MemoryStatsCollector):
    __getattribute__ = object.__getattribute__
