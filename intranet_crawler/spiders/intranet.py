"""`scrapy crawl intranet`."""

import logging
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, cast

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.link import Link
from scrapy.linkextractors import LinkExtractor
from scrapy.settings import BaseSettings
from scrapy.spiders import CrawlSpider, Rule

from intranet_crawler.components.install import install
from intranet_crawler.components.signals import QuickSignalManager
from intranet_crawler.components.visit import Visit, visit_of
from intranet_crawler.config import ARGUMENTS, check_setting_names, setting_for, values
from intranet_crawler.config.crawl import Config, parse_config
from intranet_crawler.errors import ConfigError
from intranet_crawler.extract.pool import ReaderPool
from intranet_crawler.fetch.fetcher import Fetcher
from intranet_crawler.fetch.logins.secrets import check_secrets
from intranet_crawler.fetch.render.renderer import check_renderer
from intranet_crawler.frontier.guard import SubrequestGuard
from intranet_crawler.frontier.interface import Frontier
from intranet_crawler.frontier.local import LocalFrontier
from intranet_crawler.frontier.screening import screen
from intranet_crawler.scope import urls
from intranet_crawler.scope.focus import Topic
from intranet_crawler.spiders.links import PageLinkExtractor
from intranet_crawler.spiders.records import page_item, source_of
from intranet_crawler.states import Role

logger = logging.getLogger(__name__)

pass_ended = object()  # the signal that a `watch` sends between its passes


class IntranetSpider(CrawlSpider):
    """Yields a record for every page that its rules reach, whatever callbacks the rules have besides."""

    name = "intranet"
    rules: Sequence[Rule] = (Rule(cast(LinkExtractor, PageLinkExtractor(in_scope_only=True)), follow=True),)
    config: Config

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        install(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        config = cls.configure(crawler.settings, kwargs)
        if config.dry_run:
            raise ConfigError("dry_run works only with the crawl command")
        if crawler.settings.getbool("HTTPCACHE_ENABLED"):
            logger.warning("HTTPCACHE_ENABLED: nothing shows that a cached page is public, so it gets `access: login`")
        check_secrets(config.sites)
        check_renderer(config.sites, config.chromium)
        crawler.signals = QuickSignalManager(crawler)
        spider = super().from_crawler(crawler, *args, **{k: v for k, v in kwargs.items() if k not in ARGUMENTS})
        spider.config = config
        crawler.signals.connect(spider._close_helpers, signals.spider_closed)
        return spider

    @classmethod
    def configure(cls, settings: BaseSettings, arguments: Mapping[str, Any]) -> Config:
        for name, value in arguments.items():
            # scrapyd adds _job, and a subclass declares an argument of its own as a class attribute.
            is_declared = hasattr(cls, name) and not hasattr(IntranetSpider, name)
            if name in ARGUMENTS or not (name.startswith("_") or is_declared):
                settings.set(setting_for(name), value, "cmdline")
        check_setting_names(settings)
        return parse_config(settings)

    @cached_property
    def frontier(self) -> Frontier:
        def open_frontier() -> LocalFrontier:
            # A user's rules and callbacks need each page's body, so no request of theirs is conditional.
            refetch = self.rules is not IntranetSpider.rules
            return LocalFrontier(self.config, refetch=refetch, on_pass_end=self._announce_pass_end)

        if not self.config.redis_url:
            return open_frontier()
        from intranet_crawler.components.redis import shared_frontier  # loads the Redis client

        return shared_frontier(self, self.config, open_frontier)

    @cached_property
    def checkpoint(self) -> SubrequestGuard:
        return SubrequestGuard(self.config, self.frontier, lambda ask: self.fetcher.fetch(ask))

    @cached_property
    def fetcher(self) -> Fetcher:
        bind_address = self.settings["DOWNLOAD_BIND_ADDRESS"]
        return Fetcher(
            self.config.sites,
            self.checkpoint,
            cookies=values.flag(self.settings["COOKIES_ENABLED"]),
            chromium=self.config.chromium,
            bind_address=bind_address[0] if isinstance(bind_address, tuple | list) else bind_address,
        )

    @cached_property
    def readers(self) -> ReaderPool:
        return ReaderPool(self.config.read_timeout, self.config.read_memory_mb)

    @cached_property
    def _topic(self) -> Topic | None:
        return Topic(self.config.keywords) if self.config.keywords else None

    async def parse_with_rules(
        self, response: Response, callback: Any, cb_kwargs: dict[str, Any], follow: bool = True
    ) -> AsyncIterator[Any]:
        """The record and the links come before the rule's callback, so that an error in it loses neither."""
        visit = visit_of(response.request)
        if visit and visit.outcome.is_success:
            reading = await self.readers.read(source_of(response, visit))
            if reading.refusal:
                visit.outcome.refusal = reading.refusal
            else:
                screen(reading, visit.url, visit.frontier.gate, logged_in=visit.outcome.logged_in)
                visit.outcome.reading = reading
            if self.config.discover_only:
                return
            if visit.lease.role != Role.REQUEST and not (reading.refusal or reading.noindex or reading.is_sitemap):
                visit.page_item = page_item(visit, reading, self._topic)
                yield visit.page_item
            if self.rules is not IntranetSpider.rules and reading.charset and isinstance(response, HtmlResponse):
                response = response.replace(encoding=reading.charset)
            if follow:
                for request in self._follow(response, visit):
                    yield request
            if reading.is_sitemap:
                return
        async for output in super().parse_with_rules(response, callback, cb_kwargs, follow=False):
            yield output

    async def reconfigure(self, config: Config) -> None:
        """For a worker, whose rules come with each run of the owner."""
        fetcher, checkpoint, self.config = self.fetcher, self.checkpoint, config
        for name in ("fetcher", "checkpoint", "_topic"):
            vars(self).pop(name, None)
        checkpoint.close()
        await fetcher.close()

    def rule_request(self, url: str, rule_index: int = 0, text: str = "") -> Request:
        meta = {"rule": rule_index, "link_text": text, "verbatim_url": True}
        return Request(url, callback=self._callback, errback=self._errback, meta=meta)

    def _follow(self, response: Response, visit: Visit) -> Iterator[Request]:
        """As CrawlSpider does it, but also for documents, and with the site's nofollow holding for every rule."""
        reading = visit.outcome.reading
        if reading is None:
            return
        taken = {link.url for link in reading.links if not link.follow}
        if taken and len(taken) == len(reading.links):
            return
        for index, rule in enumerate(self._rules):
            links = [link for link in self._extract(rule, response, visit) if link.url not in taken]
            normal = {link.url for link in links}
            for link in cast(Any, rule.process_links)(links):
                taken.add(link.url)
                url = link.url if link.url in normal else urls.normalize(link.url)
                if url and url.startswith(urls.FETCHABLE):
                    request = cast(Any, rule.process_request)(self.rule_request(url, index, link.text), response)
                    if request:
                        yield request

    @staticmethod
    def _extract(rule: Rule, response: Response, visit: Visit) -> list[Link]:
        extractor: Any = rule.link_extractor
        if isinstance(extractor, PageLinkExtractor):
            return extractor.extract_links(response)
        if isinstance(response, HtmlResponse) and not (visit.outcome.reading and visit.outcome.reading.is_sitemap):
            found = extractor.extract_links(response)
        else:  # Scrapy's extractors read only HTML, but their patterns apply to any link
            matches = getattr(extractor, "matches", lambda url: False)
            found = [link for link in PageLinkExtractor().extract_links(response) if matches(link.url)]
        resolved = ((urls.normalize(link.url), link) for link in found if not link.nofollow)
        return [Link(url, link.text) for url, link in resolved if url and not visit.frontier.has_seen(url)]

    def _announce_pass_end(self) -> None:
        self.crawler.signals.send_catch_log(pass_ended, spider=self)

    async def _close_helpers(self) -> None:
        await self.readers.close()
        await self.fetcher.close()
        self.checkpoint.close()


def spider_of(crawler: Crawler) -> IntranetSpider:
    assert isinstance(crawler.spider, IntranetSpider)
    return crawler.spider
