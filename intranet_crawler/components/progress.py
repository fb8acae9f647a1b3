"""Progress while the crawl runs: one live line on a terminal, a log line now and then elsewhere."""

import asyncio
import logging
import shutil
import sys
import time
from collections import deque
from dataclasses import asdict
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from intranet_crawler.components.background import WhileOpen
from intranet_crawler.components.services import services_of
from intranet_crawler.frontier.interface import Stats

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_UPDATES = 0.5
_ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._is_live = sys.stderr.isatty() and crawler.settings.getbool("LOG_ENABLED")
        self._log_every = crawler.settings.getfloat("LOGSTATS_INTERVAL")
        self._recent: deque[tuple[float, int]] = deque(maxlen=20)
        self._showing = WhileOpen(crawler, self._show)
        crawler.signals.connect(self._stop, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _stop(self) -> None:
        self._update_stats()
        self._erase()
        self._is_live = False

    async def _show(self) -> None:
        for handler in logging.root.handlers if self._is_live else ():
            handler.addFilter(lambda _: self._erase())
        logged_at = time.monotonic()
        while True:
            line = self._line(self._update_stats())
            if self._is_live:
                print(_ERASE_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
            elif 0 < self._log_every <= time.monotonic() - logged_at:
                logged_at = time.monotonic()
                logger.info(line)
            await asyncio.sleep(_SECONDS_BETWEEN_UPDATES)

    def _update_stats(self) -> Stats:
        stats = services_of(self._crawler).frontier.stats()
        for name, value in asdict(stats).items():
            self._crawler.stats.set_value(f"intranet/{name}", value)
        return stats

    def _line(self, stats: Stats) -> str:
        now = time.monotonic()
        self._recent.append((now, stats.pages))
        then, pages_then = self._recent[0]
        rate = max(0, stats.pages - pages_then) / max(now - then, _SECONDS_BETWEEN_UPDATES)
        parts = [
            f"servers {stats.servers_up:,}" + (f" ({stats.servers_asleep:,} asleep)" * bool(stats.servers_asleep)),
            f"pages {stats.pages:,}",
            f"queue {stats.queued:,}",
            f"{rate:,.0f} pages/s",
            f"errors {stats.errors:,}",
        ]
        if stats.sweep_position < stats.sweep_total:
            parts.insert(0, f"sweep {stats.sweep_position / stats.sweep_total:.0%}")
        if stats.workers:
            parts.append(f"workers {stats.workers}")
        return " | ".join(parts)

    def _erase(self) -> bool:
        """Makes room for a log line. As a logging filter, it lets every record through."""
        if self._is_live:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
        return True
