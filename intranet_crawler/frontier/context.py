"""What the parts of the frontier share during one pass."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from intranet_crawler.config.crawl import Config
from intranet_crawler.frontier.host_queue import HostQueue
from intranet_crawler.frontier.interface import Stats
from intranet_crawler.scope.gate import Gate
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.passes import PassTable
from intranet_crawler.store.servers import ServerTable
from intranet_crawler.store.urls import UrlTable


@dataclass(kw_only=True)
class Context:
    config: Config
    pass_id: int
    gate: Gate
    hosts: HostQueue
    urls: UrlTable
    catalogue: Catalogue
    servers: ServerTable
    passes: PassTable
    stats: Stats
    refetch: bool
    fail: Callable[[BaseException], None]
    tasks: set[asyncio.Task[None]] = field(default_factory=set)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Runs something beside the crawl, for no longer than the pass."""
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fail(error)
