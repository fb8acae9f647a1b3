"""The dupe filter, which answers from the frontier's recent URLs. The store's own index has the last word."""

from collections.abc import Sequence
from typing import Protocol, Self, TypeVar

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter

from intranet_crawler.components.services import services_of


class _HasUrl(Protocol):
    @property
    def url(self) -> str: ...


L = TypeVar("L", bound=_HasUrl)


class FrontierDupeFilter(BaseDupeFilter):
    def __init__(self, crawler: Crawler) -> None:
        self._frontier = services_of(crawler).frontier
        self._stats = crawler.stats

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def request_seen(self, request: Request) -> bool:
        is_plain = request.method == "GET" and not request.body
        return is_plain and not self.unseen([request])

    def unseen(self, links: Sequence[L]) -> list[L]:
        """The spider asks this before it makes requests, since most links on most pages are the site's menus."""
        seen = self._frontier.seen_among([link.url for link in links])
        new = [link for link in links if link.url not in seen]
        if len(new) < len(links):
            self._stats.inc_value("dupefilter/filtered", len(links) - len(new))
        return new
