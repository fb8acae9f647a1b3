"""The servers of one pass, with their addresses and names."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator
from typing import Any

from intranet_crawler.discovery.directory import Directory
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.scope import urls
from intranet_crawler.states import Problem, Reason, Refusal
from intranet_crawler.store.servers import ServerRow


class Servers:
    def __init__(
        self,
        context: Context,
        directory: Directory,
        plan: Callable[[ServerRow], int],
        on_placed: Callable[[Server], None],
    ) -> None:
        """`plan` gives a server's visit. `on_placed` is called once it has its address, or has been refused."""
        self._context = context
        self.directory = directory
        self._plan = plan
        self._on_placed = on_placed
        self._by_origin: dict[str, Server] = {}
        self._by_id: dict[int, Server] = {}

    def __iter__(self) -> Iterator[Server]:
        return iter(list(self._by_id.values()))

    def by_id(self, server_id: int | None) -> Server:
        assert server_id is not None
        return self._by_id[server_id]

    def known(self, origin: str) -> Server | None:
        return self._by_origin.get(origin)

    def get(self, origin: str) -> Server | None:
        """None for an origin that cannot be in scope."""
        if origin in self._by_origin:
            return self._by_origin[origin]
        if self._context.gate.refuse_server(origin, None):
            return None
        row = self._context.servers.find_or_add(origin)
        self._context.visits[row.id] = self._plan(row)
        server = Server(row, self._context.visits[row.id], self._context.hosts.mark_ready)
        self._by_origin[origin] = self._by_id[row.id] = server
        if row.alias_of:
            self.set_alias(server, self.get(self._context.servers.get(row.alias_of).origin))
        return server

    def save(self) -> None:
        for server in self._by_id.values():
            if server.has_changed:
                self.note_place(server)
            server.save(self._context.servers)

    def set_alias(self, server: Server, site: Server | None) -> None:
        former_aliases = list(server.aliases)
        server.become_alias(site)
        for each in (server, *former_aliases):
            self.note_place(each)

    def note_place(self, server: Server) -> None:
        """Tells the rules what is now known of a server: where it is, and which site it shows."""
        known = server.row.as_known(server.alias_of.origin if server.alias_of else None)
        self._context.gate.review(self._context.ledger.learn(known))

    def visit(self, server: Server, found_by: str, address: str | None = None) -> None:
        """Brings a server into this pass, unless it is in already."""
        if server.stage is not Stage.UNTOUCHED:
            return
        server.enter_pass(self._context.visit_of(server.row.id), self._context.started_at, found_by)
        if server.alias_of:
            self.visit(server.alias_of, found_by)
            server.defer_to(server.alias_of)
        self._look_up(server, self._locate(server, address))

    def try_names(self, server: Server, names: Iterable[str], found_by: str) -> None:
        """Visits the same port under each name that leads to this server's address."""
        self._look_up(server, self._try_names(server, dict.fromkeys(names, found_by)))

    def look_up_again(self, server: Server) -> None:
        """A name that does not answer may have moved, as desktops on DHCP do."""
        if server.is_named and not server.lookups:
            self._look_up(server, self._locate(server, None))

    def unreachable(self, server: Server, error: str) -> None:
        if spare := server.take_spare_address():
            self._place(server, spare)
        else:
            server.park(Problem.UNREACHABLE, error)
            self.look_up_again(server)

    async def _locate(self, server: Server, address: str | None) -> None:
        host = urls.parse_origin(server.origin).host
        found = [address] if address else await self.directory.addresses(host)
        if found and server.is_named and not address:
            self._context.gate.review(self._context.ledger.learn_addresses(host.rstrip("."), found))
        permitted = [each for each in found if self._context.gate.refuse_server(server.origin, each) is None]
        if permitted:
            if server.address not in permitted:
                self._place(server, permitted[0])
            server.keep_spare_addresses(permitted)
            self._part_from_old_addresses(server, found)
            if server.stage is Stage.RESOLVING:
                await self._meet(server, permitted[0])
        elif found:
            self._refuse(server, self._context.gate.refuse_server(server.origin, found[0]))
        elif self._context.gate.server_scope(server.origin, server.row.address).folders:
            server.park(Problem.UNREACHABLE, f"the name {host} does not resolve")
            if server.alias_of:
                self.set_alias(server, None)
        else:
            self._refuse(server, Refusal(Reason.OUT_OF_SCOPE, f"{host} does not resolve, and no target names it"))

    def _part_from_old_addresses(self, server: Server, addresses: list[str]) -> None:
        """Whatever answers where a name used to lead is another site."""
        for alias in list(server.aliases):
            if server.is_named and not alias.is_named and alias.row.address not in addresses:
                self.set_alias(alias, None)

    async def _meet(self, server: Server, address: str) -> None:
        """A server that was found by number is first tried under the names of its address."""
        if not server.is_named and self._context.gate.server_scope(server.origin, address).is_whole:
            names = await self.directory.names(address)
            for name in names:
                if refusal := self._context.gate.refuse_by_name(server.origin, name):
                    self._context.gate.review(self._context.ledger.add_address(name, address))
                    self._refuse(server, refusal)
                    return
            await self._try_names(server, names)
        server.begin_first_contact()
        self._on_placed(server)

    async def _try_names(self, server: Server, names: dict[str, str]) -> None:
        scheme, _, port = urls.parse_origin(server.origin)
        found_by = {name.lower().rstrip("."): how for name, how in names.items() if "*" not in name}
        origins = {name: str(urls.Origin(scheme, name, port)) for name in found_by if urls.parse_address(name) is None}
        names_in_scope = [n for n in origins if not self._context.gate.refuse_server(origins[n], server.address)]
        resolved = await asyncio.gather(*map(self.directory.addresses, names_in_scope))
        for name, addresses in zip(names_in_scope, resolved, strict=True):
            named = self.get(origins[name]) if server.address in addresses else None
            if named is None or named is server:
                continue
            self.visit(named, found_by[name], server.address)
            if not server.is_named:
                server.defer_to(named)

    def _place(self, server: Server, address: str) -> None:
        self._context.hosts.move(server, address)
        server.place(address, self._context.config.sites.options(server.origin + "/", address))
        self.note_place(server)
        origin = urls.parse_origin(server.origin)
        if origin.scheme == "ftp" and origin.port in self._context.servers.tls_ports(address):
            server.note_tls_offer()

    def _refuse(self, server: Server, refusal: Refusal | None) -> None:
        server.refuse(refusal)
        for alias in list(server.aliases):
            self.set_alias(alias, None)
        self._on_placed(server)

    def _look_up(self, server: Server, lookup: Coroutine[Any, Any, None]) -> None:
        server.begin_lookup()
        self._context.spawn(lookup).add_done_callback(lambda _: server.end_lookup())
