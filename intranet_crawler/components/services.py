"""The add-on that owns a crawl's services. Components and the spider get theirs from `services_of`."""

import logging
from functools import cached_property
from typing import Protocol, Self, cast

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.settings import default_settings
from scrapy.utils.misc import build_from_crawler, load_object

from intranet_crawler.components.requests import RequestCodec
from intranet_crawler.components.signals import skip_unheard_signals
from intranet_crawler.components.subrequests import SubrequestGuard
from intranet_crawler.config.crawl import Config, parse_config
from intranet_crawler.config.declaration import Settings
from intranet_crawler.config.live import LiveSettings
from intranet_crawler.config.names import check_setting_names
from intranet_crawler.config.settings import Searching
from intranet_crawler.errors import ConfigError
from intranet_crawler.extract.ocr import check_ocr
from intranet_crawler.extract.pool import ReaderPool
from intranet_crawler.fetch.fetcher import Fetcher
from intranet_crawler.fetch.logins.secrets import check_secrets
from intranet_crawler.fetch.render.renderer import check_renderer
from intranet_crawler.frontier.interface import Frontier
from intranet_crawler.frontier.local import LocalFrontier
from intranet_crawler.frontier.recrawl_only import RecrawlFrontier

logger = logging.getLogger(__name__)

pass_ended = object()  # the signal that a `watch` sends between its passes
page_published = object()  # the signal that everyone may find a page that has just been stored, with its raw copy


class RuleSpider(Protocol):
    """What the services need of the spider."""

    @property
    def has_own_rules(self) -> bool: ...

    @property
    def parses_start_pages(self) -> bool: ...

    def rule_request(self, url: str) -> Request: ...


def config_from(settings: Settings) -> Config:
    check_setting_names(settings)
    return parse_config(settings, vars(default_settings))


def _checked_config(settings: Settings) -> Config:
    """Also against what this machine has."""
    config = config_from(settings)
    if config.dry_run:
        raise ConfigError("dry_run works only with the crawl command")
    if not config.recrawl_job:  # which needs only its own site's
        check_secrets(config.sites)
    check_renderer(config.sites, config.chromium)
    check_ocr(config.ocr_languages())
    return config


def _is_for_crawls(name: str) -> bool:
    return all(setting.name != name for setting in Searching.declared())


class Services:
    """Each is made when it is first needed, so a mistake in the settings leaves no store behind."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._spider = cast(RuleSpider, crawler.spider)
        self.settings = LiveSettings(crawler.settings, _checked_config, _is_for_crawls)
        self.config = self.settings.current
        if crawler.settings.getbool("HTTPCACHE_ENABLED"):
            logger.warning("HTTPCACHE_ENABLED: nothing shows that a cached page is public, so it gets `access: login`")
        self.readers = ReaderPool(
            self.config.read_timeout, self.config.read_memory_mb, self.config.read_processes, self.config.ocr_timeout
        )
        self.parses_start_pages = self._spider.parses_start_pages
        self.codec = RequestCodec(cast(Spider, crawler.spider), self._spider.rule_request)
        crawler.signals.connect(self._close, signals.spider_closed)
        skip_unheard_signals(crawler.signals)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @cached_property
    def frontier(self) -> Frontier:
        if not self.config.redis_url:
            return self._open_local_frontier()
        from intranet_crawler.components import redis  # loads the Redis client

        if self.config.worker:
            return redis.worker_frontier(self._crawler, self.config, self.reconfigure)
        return redis.owner_frontier(self._crawler, self.config, self.codec, self._open_local_frontier)

    @cached_property
    def dupefilter(self) -> BaseDupeFilter:
        kind: type[BaseDupeFilter] = load_object(self._crawler.settings["DUPEFILTER_CLASS"])
        return build_from_crawler(kind, self._crawler)

    @cached_property
    def guard(self) -> SubrequestGuard:
        return SubrequestGuard(self.config, self.frontier, lambda request: self.fetcher.fetch(request))

    @cached_property
    def fetcher(self) -> Fetcher:
        config = self.config
        return Fetcher(
            config.sites, self.guard, cookies=config.cookies, chromium=config.chromium, bind_address=config.bind_address
        )

    def _open_local_frontier(self) -> LocalFrontier:
        # A user's rules and callbacks need each page's body, so no request of theirs is conditional.
        send = self._crawler.signals.send_catch_log
        kind = RecrawlFrontier if self.config.recrawl_job else LocalFrontier
        return kind(
            self.config,
            spider=self._crawler.spidercls.name,
            refetch=self._spider.has_own_rules,
            on_pass_end=lambda: send(pass_ended, crawler=self._crawler),
            on_published=lambda url, copy: send(page_published, url=url, copy=copy),
        )

    async def reconfigure(self, config: Config) -> None:
        """For new settings, which a worker gets from the owner."""
        fetcher = self.fetcher
        self.guard.close()
        self.config = config
        del self.fetcher, self.guard
        await fetcher.close()

    async def _close(self) -> None:
        await self.readers.close()
        await self.fetcher.close()
        self.guard.close()


def services_of(crawler: Crawler) -> Services:
    services = crawler.get_addon(Services)
    assert services, "only an IntranetSpider installs the crawl's components"
    return services
