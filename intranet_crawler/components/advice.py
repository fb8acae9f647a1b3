"""The extension that says in the log why a crawl is slow or finds little, long before its summary would."""

import asyncio
import logging
from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from intranet_crawler.components.background import WhileOpen
from intranet_crawler.components.services import services_of
from intranet_crawler.errors import FatalError
from intranet_crawler.store.database import reading
from intranet_crawler.store.queries import last_pass_id, snapshot
from intranet_crawler.store.reports.dead_ends import dead_ends
from intranet_crawler.store.reports.slow_servers import WORTH_SAYING, slow_servers
from intranet_crawler.text.wording import duration, harmless

logger = logging.getLogger(__name__)

_FIRST_PAUSE = 2  # seconds, doubled after each look
_LONGEST_PAUSE = 300
_GROWTH_WORTH_REPEATING = 4  # of a server's estimate


class Advice:
    def __init__(self, crawler: Crawler) -> None:
        self._services = services_of(crawler)
        self._has_timed_the_sweep = False
        self._estimates: dict[str, int] = {}  # the seconds that were last given for each slow server
        self._dead_ends: set[str] = set()
        self._watching = WhileOpen(crawler, self._watch)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if services_of(crawler).config.worker:
            raise NotConfigured
        return cls(crawler)

    async def _watch(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
            self._time_the_sweep()
            if self._services.config.discover_only:
                continue
            try:
                lines = await asyncio.to_thread(self._news_from_the_store)
            except FatalError:
                return  # the crawl meets the same fault, and reports it
            for line in lines:
                logger.info("%s", harmless(line))

    def _time_the_sweep(self) -> None:
        stats = self._services.frontier.stats()
        rate = self._services.config.sweep_rate
        seconds = (stats.sweep_total - stats.sweep_position) / rate
        if seconds >= WORTH_SAYING and not self._has_timed_the_sweep:
            self._has_timed_the_sweep = True
            logger.info("The sweep will take about %s, at an INTRANET_SWEEP_RATE of %g", duration(seconds), rate)

    def _news_from_the_store(self) -> list[str]:
        with reading(self._services.config.store) as db, snapshot(db):
            pass_id = last_pass_id(db)
            slow = slow_servers(db, pass_id)
            stopped = list(dead_ends(db, pass_id))
        lines = []
        for server in slow:
            origin = server["origin"]
            if server["seconds_left"] > _GROWTH_WORTH_REPEATING * self._estimates.get(origin, -1):
                self._estimates[origin] = server["seconds_left"]
                lines.append(f"{origin} is slow: {server['cause']}")
        for server in stopped:
            origin = server["origin"]
            if origin not in self._dead_ends:
                self._dead_ends.add(origin)
                lines.append(f"{origin} gave one page or none: {server['cause']}")
        return lines
