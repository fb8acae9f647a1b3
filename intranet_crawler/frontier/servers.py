"""The servers of one pass: which visit each is in, and which of them show one site."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from intranet_crawler.frontier.host_queue import HostQueue
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.scope.gate import Gate
from intranet_crawler.store.ledger import Ledger
from intranet_crawler.store.passes import Pass
from intranet_crawler.store.servers import ServerRow, ServerTable
from intranet_crawler.store.urls import UrlRow


@dataclass
class Servers:
    gate: Gate
    hosts: HostQueue
    table: ServerTable
    ledger: Ledger
    latest_pass: Pass
    plan: Callable[[ServerRow], int]  # gives a server's visit
    locate: Callable[[Server, str | None], None]  # finds its address, unless that is given

    def __post_init__(self) -> None:
        self._by_origin: dict[str, Server] = {}
        self._by_id: dict[int | None, Server] = {}

    def __iter__(self) -> Iterator[Server]:
        return iter(list(self._by_id.values()))

    def by_id(self, server_id: int | None) -> Server:
        return self._by_id[server_id]

    def known(self, origin: str) -> Server | None:
        return self._by_origin.get(origin)

    def get(self, origin: str) -> Server | None:
        """None for an origin that cannot be in scope."""
        if origin in self._by_origin:
            return self._by_origin[origin]
        if self.gate.refuse_server(origin, None):
            return None
        row = self.table.find_or_add(origin)
        server = self._by_origin[origin] = self._by_id[row.id] = Server(row, self.plan(row), self.hosts.mark_ready)
        if row.alias_of:
            self.set_alias(server, self.get(self.table.get(row.alias_of).origin))
        return server

    def visit_of(self, server_id: int | None) -> int:
        server = self._by_id.get(server_id)
        return server.visit if server else self.latest_pass.id

    def is_reached(self, row: UrlRow) -> bool:
        """Whether its server's present visit has come to a URL."""
        return row.pass_id == self.visit_of(row.server)

    def visit(self, server: Server, found_by: str, address: str | None = None) -> None:
        """Brings a server into this pass, unless it is in already."""
        if server.stage is not Stage.UNTOUCHED:
            return
        server.enter_pass(self.latest_pass.started_at, found_by)
        if server.alias_of:
            self.visit(server.alias_of, found_by)
            server.defer_to(server.alias_of)
        self.locate(server, address)

    def save(self, *servers: Server) -> None:
        for server in servers:
            if server.inventory.has_changed:
                self.note_place(server)
            server.inventory.save(self.table)

    def set_alias(self, server: Server, site: Server | None) -> None:
        """With None, it stops being one. An alias always points at a site, never at another alias."""
        site = site.crawled_as if site else None
        if server.alias_of:
            server.alias_of.aliases.remove(server)
        server.alias_of = None if site is server else site
        server.row.alias_of = server.alias_of.row.id if server.alias_of else None
        self.note_place(server)
        if server.alias_of:
            server.alias_of.aliases.append(server)
            for alias in list(server.aliases):
                self.set_alias(alias, site)

    def note_place(self, server: Server) -> None:
        """Tells the rules what is now known of a server: where it is, and which site it shows."""
        known = server.row.as_known(server.alias_of.origin if server.alias_of else None)
        self.gate.review(self.ledger.learn(known))
