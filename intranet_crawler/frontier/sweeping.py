"""The sweep, as it runs beside the crawl and hands over the servers that it finds."""

import asyncio
import logging
from dataclasses import dataclass

from intranet_crawler.config.crawl import Config
from intranet_crawler.discovery.names import Resolver
from intranet_crawler.discovery.probe import Found
from intranet_crawler.discovery.sweep import Sweep
from intranet_crawler.frontier.addresses import Addresses
from intranet_crawler.frontier.host_queue import HostQueue
from intranet_crawler.frontier.interface import Stats
from intranet_crawler.frontier.messages import Exchange
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.frontier.tasks import Tasks
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.store.passes import Pass, PassTable

logger = logging.getLogger(__name__)


@dataclass
class Sweeping:
    config: Config
    gate: Gate
    hosts: HostQueue
    servers: Servers
    addresses: Addresses
    tasks: Tasks
    resolver: Resolver
    pass_id: int | None = None
    _sweep: Sweep | None = None
    _task: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(self, record: Pass) -> None:
        config = self.config
        assert config.sweep
        self._sweep = Sweep(
            config.sweep,
            rate=config.sweep_rate,
            user_agent=config.user_agent,
            resolver=self.resolver,
            permit=self._permits,
            on_found=self._found,
            start_at=record.sweep_position,
            bind_address=config.bind_address,
            reserved_files=2 * config.capacity + 100,
        )
        self.pass_id = record.id
        self._task = self.tasks.spawn(self._run(self._sweep))

    def report(self, stats: Stats, passes: PassTable) -> None:
        if self._sweep and self.pass_id and self.config.sweep:
            stats.sweep_position = self._sweep.position
            stats.sweep_total = self.config.sweep.total
            passes.report_sweep(self.pass_id, stats.sweep_position, stats.sweep_total)

    async def _run(self, sweep: Sweep) -> None:
        await sweep.run()
        for name in sweep.unresolved:
            logger.warning("The target %s does not resolve", name)

    def _permits(self, host: str, address: str, port: int) -> bool:
        if any(_has_shown_a_site(server, host, port) for server in self.hosts.servers_at(address)):
            return False  # a probe would be one connection more than the pace allows
        # Only the port decides here: what speaks on it is not known yet.
        scheme = next((scheme for scheme, default in urls.DEFAULT_PORTS.items() if default == port), "http")
        return self.gate.refuse_server(str(urls.Origin(scheme, host, port)), address) is None

    def _found(self, found: Found) -> None:
        server = self.servers.get(str(found.origin))
        if server is None or (server.is_resting and server.row.state == "up"):
            return
        self.servers.visit(server, "sweep", found.address)
        if server.row.state == "asleep":
            server.pace.nap(0)
            server.unpark()
            server.add_work()
        if not server.refusal:
            server.inventory.heard_from(Exchange())
            self.addresses.try_names(server, found.names, "certificate")


def _has_shown_a_site(server: Server, host: str, port: int) -> bool:
    is_met = server.stage is Stage.OPEN and bool(server.row.fingerprint) and not server.is_parked
    return is_met and urls.parse_origin(server.origin)[1:] == (host, port)
