"""What the Scrapy side needs from a frontier, whether that is in this process or behind Redis."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from intranet_crawler.config.crawl import Config
from intranet_crawler.config.live import Notice
from intranet_crawler.errors import FatalError
from intranet_crawler.frontier.messages import Follow, Lease, Outcome
from intranet_crawler.scope.gate import Gate
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.store.catalogue import Stamp

Switch = Callable[[Config], Awaitable[None]]


@dataclass(slots=True)
class Stats:
    """For the progress line and the metrics."""

    servers_up: int = 0
    servers_asleep: int = 0
    queued: int = 0
    pages: int = 0
    errors: int = 0
    leases: int = 0
    sweep_position: int = 0
    sweep_total: int = 0
    workers: int = 0


class Frontier(Protocol):
    gate: Gate
    failure: FatalError | None  # why the crawl cannot go on

    async def open(self, wake: Callable[[], None]) -> None:
        """`wake` is called whenever `lease` or `is_finished` may have a new answer."""

    def lease(self) -> Lease | None:
        """A URL that can be fetched now. None means "not yet", which is not the same as finished."""

    def release(self, lease: Lease, outcome: Outcome) -> None:
        """The download has ended, so the server's connection is free."""

    def settle(self, lease: Lease, outcome: Outcome) -> Stamp | None:
        """Takes the URL back, with its record and its links."""

    def offer(self, follow: Follow, parent: Lease | None) -> None:
        """Takes a request that comes outside a lease: from `Spider.start`, or after its page was settled."""

    def seen_among(self, urls: list[str]) -> set[str]:
        """Those that are known to have been offered in this pass. Some of the others may have been too."""

    def robots(self, origin: str) -> RobotsPolicy | None:
        """The origin's current rules, if they are at hand."""

    def is_finished(self) -> bool: ...

    def stats(self) -> Stats: ...

    async def reconfigure(self, config: Config, switch: Switch) -> None:
        """Takes up new settings. `switch` is called when every lease has been taken back, before any under the new."""

    def show_notices(self, notices: Sequence[Notice]) -> None:
        """For `status`."""

    async def close(self) -> None: ...
