"""The extension that feeds OpenSearch or Elasticsearch while the crawl runs."""

from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from intranet_crawler.config.crawl import Config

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
        config: Config | None = getattr(crawler.spider, "config", None)
        if not crawler.settings.get("INTRANET_OPENSEARCH_URL") or config is None or config.worker:
            raise NotConfigured
        from intranet_crawler.search.opensearch.live import LiveFeed
        from intranet_crawler.search.opensearch.server import SearchSettings

        settings = SearchSettings.read(crawler.settings)
        if settings is None or config.dry_run:
            raise NotConfigured
        return cls(crawler, LiveFeed(config.store, settings))

    async def spider_opened(self) -> None:
        self._feed.start()

    async def spider_closed(self, reason: str) -> None:
        await self._feed.finish(_PATIENCE_WHEN_STOPPED if reason == "shutdown" else None)
        tally = self._feed.tally
        for name, number in (("indexed", tally.indexed), ("deleted", tally.deleted), ("refused", tally.refused)):
            self._crawler.stats.set_value(f"intranet/opensearch/{name}", number)
