"""The sweep, as it runs beside the crawl and hands over the servers that it finds."""

import asyncio
import logging

from intranet_crawler.discovery.names import Resolver
from intranet_crawler.discovery.probe import Found
from intranet_crawler.discovery.sweep import Sweep
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.messages import Exchange
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.store.passes import Pass

logger = logging.getLogger(__name__)


class Sweeping:
    def __init__(self, context: Context, servers: Servers, resolver: Resolver) -> None:
        self._context = context
        self._servers = servers
        self._resolver = resolver
        self._sweep: Sweep | None = None
        self._task: asyncio.Task[None] | None = None
        self.pass_id: int | None = None

    @property
    def is_running(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(self, record: Pass) -> None:
        config = self._context.config
        assert config.sweep
        self._sweep = Sweep(
            config.sweep,
            rate=config.sweep_rate,
            user_agent=config.user_agent,
            resolver=self._resolver,
            permit=self._permits,
            on_found=self._found,
            start_at=record.sweep_position,
            bind_address=config.bind_address,
            reserved_files=2 * config.capacity + 100,
        )
        self.pass_id = record.id
        self._context.schedule.note_sweep(record.started_at)
        self._task = self._context.spawn(self._run(self._sweep))

    def report(self) -> None:
        context = self._context
        if self._sweep and self.pass_id and context.config.sweep:
            context.stats.sweep_position = self._sweep.position
            context.stats.sweep_total = context.config.sweep.total
            context.passes.report_sweep(self.pass_id, self._sweep.position, context.config.sweep.total)

    async def _run(self, sweep: Sweep) -> None:
        await sweep.run()
        for name in sweep.unresolved:
            logger.warning("The target %s does not resolve", name)

    def _permits(self, host: str, address: str, port: int) -> bool:
        if any(server.has_shown_a_site(host, port) for server in self._context.hosts.servers_at(address)):
            return False  # a probe would be one connection more than the pace allows
        # Only the port decides here: what speaks on it is not known yet.
        scheme = next((scheme for scheme, default in urls.DEFAULT_PORTS.items() if default == port), "http")
        return self._context.gate.refuse_server(str(urls.Origin(scheme, host, port)), address) is None

    def _found(self, found: Found) -> None:
        server = self._servers.get(str(found.origin))
        if server is None or (server.is_resting and server.row.state == "up"):
            return
        self._servers.visit(server, "sweep", found.address)
        if server.row.state == "asleep":
            server.nap(0)
            server.unpark()
            server.add_work()
        if not server.refusal:
            server.heard_from(Exchange())
            self._servers.try_names(server, found.names, "certificate")
