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

from intranet_crawler.frontier.desk import Figures
from intranet_crawler.spiders.intranet import spider_of

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_UPDATES = 0.5
_ERASE_LINE = "\r\x1b[K"


class Progress:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._is_live = sys.stderr.isatty() and crawler.settings.getbool("LOG_ENABLED")
        self._log_every = crawler.settings.getfloat("LOGSTATS_INTERVAL")
        self._recent: deque[tuple[float, int]] = deque(maxlen=20)
        self._task: asyncio.Task[None] | None = None
        crawler.signals.connect(self._start, signals.spider_opened)
        crawler.signals.connect(self._stop, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _start(self) -> None:
        for handler in logging.root.handlers if self._is_live else ():
            handler.addFilter(lambda _: self._erase())
        self._task = asyncio.create_task(self._show())

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()
        self._update_stats()
        self._erase()
        self._is_live = False

    async def _show(self) -> None:
        logged_at = time.monotonic()
        while True:
            line = self._line(self._update_stats())
            if self._is_live:
                print(_ERASE_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)
            elif 0 < self._log_every <= time.monotonic() - logged_at:
                logged_at = time.monotonic()
                logger.info(line)
            await asyncio.sleep(_SECONDS_BETWEEN_UPDATES)

    def _update_stats(self) -> Figures:
        figures = spider_of(self._crawler).desk.figures()
        for name, value in asdict(figures).items():
            self._crawler.stats.set_value(f"intranet/{name}", value)
        return figures

    def _line(self, figures: Figures) -> str:
        now = time.monotonic()
        self._recent.append((now, figures.pages))
        then, pages_then = self._recent[0]
        rate = max(0, figures.pages - pages_then) / max(now - then, _SECONDS_BETWEEN_UPDATES)
        parts = [
            f"servers {figures.servers_up:,}"
            + (f" ({figures.servers_asleep:,} asleep)" * bool(figures.servers_asleep)),
            f"pages {figures.pages:,}",
            f"queue {figures.queued:,}",
            f"{rate:,.0f} pages/s",
            f"errors {figures.errors:,}",
        ]
        if figures.sweep_position < figures.sweep_total:
            parts.insert(0, f"sweep {figures.sweep_position / figures.sweep_total:.0%}")
        if figures.workers:
            parts.append(f"workers {figures.workers}")
        return " | ".join(parts)

    def _erase(self) -> bool:
        """Makes room for a log line. As a logging filter, it lets every record through."""
        if self._is_live:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
        return True
