"""What the parts of the frontier share during one pass."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from intranet_crawler.config.crawl import Config
from intranet_crawler.frontier.host_queue import HostQueue
from intranet_crawler.frontier.interface import Stats
from intranet_crawler.frontier.schedule import Schedule
from intranet_crawler.scope.gate import Gate
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.ledger import Ledger
from intranet_crawler.store.passes import PassTable
from intranet_crawler.store.revisits import RevisitTable
from intranet_crawler.store.servers import ServerTable
from intranet_crawler.store.site_view import SiteView
from intranet_crawler.store.urls import UrlRow, UrlTable


@dataclass(kw_only=True)
class Context:
    config: Config
    pass_id: int  # the latest
    started_at: float  # of that pass
    schedule: Schedule
    gate: Gate
    hosts: HostQueue
    urls: UrlTable
    catalogue: Catalogue
    site_view: SiteView
    servers: ServerTable
    passes: PassTable
    revisits: RevisitTable
    stats: Stats
    refetch: bool
    tidy: Callable[[], None]
    fail: Callable[[BaseException], None]
    visits: dict[int | None, int] = field(default_factory=dict)  # by server
    tasks: set[asyncio.Task[None]] = field(default_factory=set)

    @property
    def ledger(self) -> Ledger:
        return self.catalogue.ledger

    def visit_of(self, server_id: int | None) -> int:
        """A server's visit is known by the pass in which it began, which need not be the latest."""
        return self.visits.get(server_id, self.pass_id)

    def is_reached(self, row: UrlRow) -> bool:
        """Whether its server's present visit has come to a URL."""
        return row.pass_id == self.visits.get(row.server, self.pass_id)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Runs something beside the crawl, for no longer than the pass."""
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._reap)
        task.add_done_callback(lambda _: work.close())  # one that is cancelled before its first step is never awaited
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fail(error)
