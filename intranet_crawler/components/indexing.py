"""The extension that keeps the built-in search index a few seconds behind the crawl, from a process of its own."""

import asyncio
import logging
import subprocess
import threading
from concurrent.futures import Future
from pathlib import Path
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from intranet_crawler.components.services import services_of
from intranet_crawler.processes import child_environment, command_for

logger = logging.getLogger(__name__)

_PATIENCE_WHEN_STOPPED = 5  # seconds; the next search or crawl does the rest


class Indexing:
    def __init__(self, crawler: Crawler, store: Path) -> None:
        self._store = store
        self._process: subprocess.Popen[str] | None = None
        self._relay: asyncio.Future[None] | None = None
        crawler.signals.connect(self.spider_opened, signals.spider_opened)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = services_of(crawler).config
        if config.worker:
            raise NotConfigured
        return cls(crawler, config.store)

    async def spider_opened(self) -> None:
        self._process = subprocess.Popen(
            command_for("search.index.upkeep", self._store),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=child_environment(),
            text=True,
        )
        # Not the loop's executor, which a second Ctrl-C would wait for.
        ended: Future[None] = Future()
        threading.Thread(target=_log_output, args=(self._process, ended), name="index log", daemon=True).start()
        self._relay = asyncio.wrap_future(ended)

    async def spider_closed(self, reason: str) -> None:
        if not (self._process and self._process.stdin and self._relay):
            return
        self._process.stdin.close()
        await asyncio.wait([self._relay], timeout=_PATIENCE_WHEN_STOPPED if reason == "shutdown" else None)
        self._process.kill()
        await self._relay


def _log_output(process: "subprocess.Popen[str]", ended: Future[None]) -> None:
    assert process.stdout
    with process.stdout:
        for line in process.stdout:
            level, _, message = line.rstrip().partition(" ")
            if level in ("INFO", "WARNING"):
                logger.log(logging.getLevelNamesMapping()[level], "%s", message)
            else:
                logger.error("The search index: %s", line.rstrip())
    process.wait()
    if ended.set_running_or_notify_cancel():
        ended.set_result(None)
