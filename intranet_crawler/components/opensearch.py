"""The extension that feeds OpenSearch or Elasticsearch while the crawl runs."""

from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from intranet_crawler.components.services import services_of

if TYPE_CHECKING:
    from intranet_crawler.search.opensearch.live import LiveFeed

_PATIENCE_WHEN_STOPPED = 5  # seconds; whoever stops a crawl does not want to wait for a backlog


class OpenSearchFeed:
    def __init__(self, crawler: Crawler, feed: "LiveFeed") -> None:
        self._crawler = crawler
        self._feed = feed
        crawler.signals.connect(self.spider_opened, signals.spider_opened)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = services_of(crawler).config
        if config.search_server is None:
            raise NotConfigured
        from intranet_crawler.search.opensearch.live import LiveFeed

        return cls(crawler, LiveFeed(config.store, config.search_server))

    async def spider_opened(self) -> None:
        self._feed.start()

    async def spider_closed(self, reason: str) -> None:
        await self._feed.finish(_PATIENCE_WHEN_STOPPED if reason == "shutdown" else None)
        tally = self._feed.tally
        for name, number in (("indexed", tally.indexed), ("deleted", tally.deleted), ("refused", tally.refused)):
            self._crawler.stats.set_value(f"intranet/opensearch/{name}", number)
