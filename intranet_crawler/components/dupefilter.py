"""The dupe filter: a quick look at the frontier's recent URLs. The store's own index has the last word."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter

from intranet_crawler.spiders.intranet import spider_of


class FrontierDupeFilter(BaseDupeFilter):
    def __init__(self, crawler: Crawler) -> None:
        self._frontier = spider_of(crawler).frontier

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def request_seen(self, request: Request) -> bool:
        return request.method == "GET" and not request.body and self._frontier.has_seen(request.url)
