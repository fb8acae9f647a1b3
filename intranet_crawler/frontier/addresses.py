"""Finding each server's address, and the names that lead to it."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any

from intranet_crawler.config.sites import Sites
from intranet_crawler.discovery.directory import Directory
from intranet_crawler.frontier.host_queue import HostQueue
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.frontier.tasks import Tasks
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import Problem, Reason, Refusal
from intranet_crawler.store.ledger import Ledger


@dataclass
class Addresses:
    options: Sites
    gate: Gate
    hosts: HostQueue
    ledger: Ledger
    servers: Servers
    tasks: Tasks
    directory: Directory
    on_placed: Callable[[Server], None]  # once it has its address, or has been refused
    _spare: dict[Server, list[str]] = field(default_factory=dict)

    def locate(self, server: Server, address: str | None) -> None:
        self._look_up(server, self._locate(server, address))

    def try_names(self, server: Server, names: Iterable[str], found_by: str) -> None:
        """Visits the same port under each name that leads to this server's address."""
        self._look_up(server, self._try_names(server, dict.fromkeys(names, found_by)))

    def look_up_again(self, server: Server) -> None:
        """A name that does not answer may have moved, as desktops on DHCP do."""
        if server.is_named and not server.lookups:
            self.locate(server, None)

    def unreachable(self, server: Server, error: str) -> None:
        if spare := self._spare.get(server):
            self._place(server, spare.pop(0))
        else:
            server.park(Problem.UNREACHABLE, error)
            self.look_up_again(server)

    async def _locate(self, server: Server, address: str | None) -> None:
        host = urls.parse_origin(server.origin).host
        found = [address] if address else await self.directory.addresses(host)
        if found and server.is_named and not address:
            self.gate.review(self.ledger.learn_addresses(host.rstrip("."), found))
        permitted = [each for each in found if self.gate.refuse_server(server.origin, each) is None]
        if permitted:
            if server.address not in permitted:
                self._place(server, permitted[0])
            self._spare[server] = [each for each in permitted if each != server.address]
            self._part_from_old_addresses(server, found)
            if server.stage is Stage.RESOLVING:
                await self._meet(server, permitted[0])
        elif found:
            self._refuse(server, self.gate.refuse_server(server.origin, found[0]))
        elif self.gate.server_scope(server.origin, server.row.address).folders:
            server.park(Problem.UNREACHABLE, f"the name {host} does not resolve")
            if server.alias_of:
                self.servers.set_alias(server, None)
        else:
            detail = f"{host} does not resolve, and no target names it"
            self._refuse(server, Refusal(Reason.OUT_OF_SCOPE, detail, rule="unresolved"))

    def _part_from_old_addresses(self, server: Server, addresses: list[str]) -> None:
        """Whatever answers where a name used to lead is another site."""
        for alias in list(server.aliases):
            if server.is_named and not alias.is_named and alias.row.address not in addresses:
                self.servers.set_alias(alias, None)

    async def _meet(self, server: Server, address: str) -> None:
        """A server that was found by number is first tried under the names of its address."""
        if not server.is_named and self.gate.server_scope(server.origin, address).is_whole:
            names = await self.directory.names(address)
            for name in names:
                if refusal := self.gate.refuse_by_name(server.origin, name):
                    self.gate.review(self.ledger.add_address(name, address))
                    self._refuse(server, refusal)
                    return
            await self._try_names(server, names)
        server.begin_first_contact()
        self.on_placed(server)

    async def _try_names(self, server: Server, names: dict[str, str]) -> None:
        scheme, _, port = urls.parse_origin(server.origin)
        found_by = {name.lower().rstrip("."): how for name, how in names.items() if "*" not in name}
        origins = {name: str(urls.Origin(scheme, name, port)) for name in found_by if urls.parse_address(name) is None}
        names_in_scope = [n for n in origins if not self.gate.refuse_server(origins[n], server.address)]
        resolved = await asyncio.gather(*map(self.directory.addresses, names_in_scope))
        for name, addresses in zip(names_in_scope, resolved, strict=True):
            named = self.servers.get(origins[name]) if server.address in addresses else None
            if named is None or named is server:
                continue
            self.servers.visit(named, found_by[name], server.address)
            if not server.is_named:
                server.defer_to(named)

    def _place(self, server: Server, address: str) -> None:
        self.hosts.move(server, address)
        if server.address is None:
            server.clear_problem()
            server.pace.nap(0)
        server.address = server.row.address = address
        server.site = self.options.options(server.origin + "/", address)
        server.row.owner = server.site.owner
        server.wake()
        self.servers.note_place(server)
        origin = urls.parse_origin(server.origin)
        if origin.scheme == "ftp" and origin.port in self.servers.table.tls_ports(address):
            server.inventory.note_tls()

    def _refuse(self, server: Server, refusal: Refusal | None) -> None:
        server.refuse(refusal)
        for alias in list(server.aliases):
            self.servers.set_alias(alias, None)
        self.on_placed(server)

    def _look_up(self, server: Server, lookup: Coroutine[Any, Any, None]) -> None:
        def end(_: object) -> None:
            server.lookups -= 1
            server.wake()

        server.lookups += 1
        self.tasks.spawn(lookup).add_done_callback(end)
