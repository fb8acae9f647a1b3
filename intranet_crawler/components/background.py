"""Work that an extension keeps up beside the crawl."""

import asyncio
from collections.abc import Callable, Coroutine

from scrapy import signals
from scrapy.crawler import Crawler


class WhileOpen:
    """Runs from the spider's opening to its closing. Keep a reference to it: signals hold their receivers weakly."""

    def __init__(self, crawler: Crawler, work: Callable[[], Coroutine[None, None, None]]) -> None:
        self._work = work
        self._task: asyncio.Task[None] | None = None
        crawler.signals.connect(self._start, signals.spider_opened)
        crawler.signals.connect(self._stop, signals.spider_closed)

    def _start(self) -> None:
        self._task = asyncio.create_task(self._work())

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()
