"""`scrapy crawl intranet`."""

from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, TypeVar, cast

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy.link import Link
from scrapy.linkextractors import LinkExtractor
from scrapy.settings import BaseSettings
from scrapy.spiders import CrawlSpider, Rule

from intranet_crawler.components.dupefilter import FrontierDupeFilter
from intranet_crawler.components.install import install
from intranet_crawler.components.raw_copies import raw_copy_of
from intranet_crawler.components.services import Services, services_of
from intranet_crawler.components.signals import has_receivers
from intranet_crawler.components.visit import Visit, visit_of
from intranet_crawler.config.names import setting_for
from intranet_crawler.config.settings import ARGUMENTS
from intranet_crawler.extract.formats import has_unread_scans
from intranet_crawler.extract.reading import Link as FoundLink
from intranet_crawler.extract.reading import Reading
from intranet_crawler.extract.screening import screen
from intranet_crawler.extract.unread import name_only
from intranet_crawler.frontier.messages import Answered, Follow, Postponed, Read
from intranet_crawler.items import PageItem
from intranet_crawler.scope import urls
from intranet_crawler.scope.focus import topic_of
from intranet_crawler.spiders.links import PageLinkExtractor
from intranet_crawler.spiders.records import last_modified, page_item, source_of
from intranet_crawler.states import Role
from intranet_crawler.turns import in_turns

AnyLink = TypeVar("AnyLink", Link, FoundLink)

_BUILT_IN_EXTRACTOR = PageLinkExtractor()


class IntranetSpider(CrawlSpider):
    """Yields a record for every page that its rules reach, whatever callbacks the rules have besides."""

    name = "intranet"
    rules: Sequence[Rule] = (Rule(cast(LinkExtractor, _BUILT_IN_EXTRACTOR), follow=True),)

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        install(settings, cls.custom_settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        cls.take_arguments(crawler.settings, kwargs)
        return super().from_crawler(crawler, *args, **{k: v for k, v in kwargs.items() if k not in ARGUMENTS})

    @classmethod
    def take_arguments(cls, settings: BaseSettings, arguments: Mapping[str, Any]) -> None:
        """Each of ours becomes its setting."""
        for name, value in arguments.items():
            # scrapyd adds _job, and a subclass declares an argument of its own as a class attribute.
            is_declared = hasattr(cls, name) and not hasattr(IntranetSpider, name)
            if name in ARGUMENTS or not (name.startswith("_") or is_declared):
                settings.set(setting_for(name), value, "cmdline")

    @property
    def has_own_rules(self) -> bool:
        return self.rules is not IntranetSpider.rules

    @property
    def parses_start_pages(self) -> bool:
        return type(self).parse_start_url is not IntranetSpider.parse_start_url

    @cached_property
    def _services(self) -> Services:
        return services_of(self.crawler)

    @cached_property
    def _has_own_components(self) -> bool:
        """Of those that a request for a link passes through."""
        has_own_callback = type(self).parse_with_rules is not IntranetSpider.parse_with_rules
        has_own_filter = type(self._services.dupefilter) is not FrontierDupeFilter
        has_own_middlewares = bool(self.settings.getdict("SPIDER_MIDDLEWARES"))
        return self.has_own_rules or has_own_callback or has_own_filter or has_own_middlewares

    async def parse_with_rules(
        self, response: Response, callback: Any, cb_kwargs: dict[str, Any], follow: bool = True
    ) -> AsyncIterator[Any]:
        """The record and the links come before the rule's callback, so that an error in it loses neither."""
        config = self._services.config
        visit = visit_of(response.request)
        reading = await self._read(response, visit) if visit else None
        if visit and visit.exchange.is_success and config.discover_only:
            return
        if visit and isinstance(visit.outcome, Postponed):
            return
        if visit and reading:
            if visit.lease.role != Role.REQUEST and not (reading.noindex or reading.is_sitemap):
                for record in self._records(visit, reading):
                    yield record
            if self.has_own_rules and reading.charset and isinstance(response, HtmlResponse):
                response = response.replace(encoding=reading.charset)
            if follow and not self._may_see_requests():
                await self._follow_without_requests(visit, reading)
            elif follow:
                async for request in in_turns(self._follow(response, reading)):
                    yield request
            if reading.is_sitemap:
                return
        if visit and visit.unfetched:  # a callback needs the body
            return
        async for output in super().parse_with_rules(response, callback, cb_kwargs, follow=False):
            yield output

    def rule_request(self, url: str, rule_index: int = 0, text: str = "") -> Request:
        meta = {"rule": rule_index, "link_text": text, "verbatim_url": True}
        return Request(url, callback=self._callback, errback=self._errback, meta=meta)

    async def _read(self, response: Response, visit: Visit) -> Reading | None:
        answered = visit.outcome
        if not (isinstance(answered, Answered) and visit.exchange.is_success):
            return None
        config = self._services.config
        site = config.sites.options(visit.url, visit.lease.address)
        source = source_of(response, visit)
        reading = Reading(refusal=visit.unfetched) if visit.unfetched else await self._services.readers.read(source)
        makes_a_record = visit.lease.role != Role.REQUEST and not reading.noindex
        if makes_a_record and has_unread_scans(reading) and (languages := config.ocr_for(site)):
            if not visit.lease.may_take_long:
                visit.outcome = Postponed(exchange=visit.exchange)
                return None
            reading = await self._services.readers.read_with_ocr(source, languages, reading)
        if reading.refusal:
            named = name_only(source, reading.refusal) if visit.lease.role == Role.PAGE else None
            if named is None:
                visit.refuse(reading.refusal)
                return None
            visit.last_modified = last_modified(response)
            visit.outcome = Read(named, exchange=visit.exchange)
            return named
        gate = visit.frontier.gate
        url = visit.url + urls.route_of(visit.lease.url)
        screen(reading, url, gate, config.applications, logged_in=visit.exchange.logged_in, site=site)
        visit.last_modified = last_modified(response)
        visit.outcome = Read(reading, answered.validators, answered.follows, exchange=visit.exchange)
        if config.keeps_copies:
            visit.outcome.raw_copy = raw_copy_of(response)
        return reading

    def _records(self, visit: Visit, reading: Reading) -> Iterator[PageItem]:
        topic = topic_of(self._services.config.keywords)
        members = reading.members
        reading.members = []  # or they would cross Redis twice
        visit.page_item = record = page_item(visit, reading, topic)
        yield record
        for member in members:
            record = page_item(visit, member, topic)
            visit.members[record["url"]] = member
            yield record

    def _may_see_requests(self) -> bool:
        """Whether any code of the user's could notice the requests for a page's links."""
        return self._has_own_components or has_receivers(signals.request_scheduled, self.crawler)

    async def _follow_without_requests(self, visit: Visit, reading: Reading) -> None:
        """The scheduler would only take each request apart again."""
        new = self._unseen([link for link in reading.links if link.follow])
        async for link in in_turns(_BUILT_IN_EXTRACTOR.choose(new, visit.frontier.gate)):
            visit.follow(Follow(link.url))

    def _follow(self, response: Response, reading: Reading) -> Iterator[Request]:
        """As CrawlSpider does it, but also for documents, and with the site's nofollow holding for every rule."""
        taken = {link.url for link in reading.links if not link.follow}
        if taken and len(taken) == len(reading.links):
            return
        new = self._unseen([link for link in reading.links if link.follow])
        for index, rule in enumerate(self._rules):
            links = [link for link in self._extract(rule, response, reading, new) if link.url not in taken]
            normal = {link.url for link in links}
            for link in cast(Any, rule.process_links)(links):
                taken.add(link.url)
                url = link.url if link.url in normal else urls.normalize(link.url)
                if url and url.startswith(urls.FETCHABLE):
                    request = cast(Any, rule.process_request)(self.rule_request(url, index, link.text), response)
                    if request:
                        yield request

    def _extract(self, rule: Rule, response: Response, reading: Reading, new: list[FoundLink]) -> list[Link]:
        extractor: Any = rule.link_extractor
        if isinstance(extractor, PageLinkExtractor):
            return extractor.choose(new, self._services.frontier.gate)
        if reading.is_sitemap or not isinstance(response, HtmlResponse):
            # Scrapy's extractors read only HTML, but their patterns apply to any link.
            matches = getattr(extractor, "matches", lambda url: False)
            return [Link(link.url, link.text) for link in new if matches(link.url)]
        resolved = ((urls.normalize(link.url), link) for link in extractor.extract_links(response) if not link.nofollow)
        return self._unseen([Link(url, link.text) for url, link in resolved if url])

    def _unseen(self, links: list[AnyLink]) -> list[AnyLink]:
        """Any other dupe filter is asked by the scheduler, a request at a time."""
        dupefilter = self._services.dupefilter
        return dupefilter.unseen(links) if isinstance(dupefilter, FrontierDupeFilter) else links
