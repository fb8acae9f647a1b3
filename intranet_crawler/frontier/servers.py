"""The servers of one pass: their addresses and names, and whether they answer."""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator
from typing import Any

from intranet_crawler.discovery.directory import Directory
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.messages import Outcome
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, Refusal
from intranet_crawler.store.servers import spellings_of

logger = logging.getLogger(__name__)

_WORTH_STORING = 5  # seconds of a site's wish for quiet; a shorter one is over before the next run starts


class Servers:
    def __init__(self, context: Context, directory: Directory, on_placed: Callable[[Server], None]) -> None:
        """`on_placed` is called once a server has its address, or has been refused."""
        self._context = context
        self._directory = directory
        self._on_placed = on_placed
        self._by_origin: dict[str, Server] = {}
        self._by_id: dict[int, Server] = {}
        self._unsaved: set[Server] = set()

    def __iter__(self) -> Iterator[Server]:
        return iter(list(self._by_id.values()))

    def by_id(self, server_id: int | None) -> Server:
        assert server_id is not None
        return self._by_id[server_id]

    def known(self, origin: str) -> Server | None:
        return self._by_origin.get(origin)

    def get(self, origin: str) -> Server | None:
        """None for an origin that cannot be in scope."""
        if server := self._by_origin.get(origin):
            return server
        if self._context.gate.refuse_server(origin, None):
            return None
        row = self._context.servers.find_or_add(origin)
        server = self._by_origin[origin] = self._by_id[row.id] = Server(row)
        server.quiet_until = time.monotonic() + row.not_before - time.time()
        if row.alias_of:
            self.set_alias(server, self.get(self._context.servers.get(row.alias_of).origin))
        return server

    def set_alias(self, server: Server, site: Server | None) -> None:
        """An alias always points at a site, never at another alias."""
        site = site.crawled_as if site else None
        if former := server.alias_of:
            former.aliases.remove(server)
            self.note_spellings(former)
        server.alias_of = None if site is server else site
        server.row.alias_of = server.alias_of.row.id if server.alias_of else None
        self.changed(server)
        if server.alias_of:
            server.alias_of.aliases.append(server)
            for alias in list(server.aliases):
                self.set_alias(alias, server.alias_of)
        self.note_spellings(server.crawled_as)

    def note_spellings(self, site: Server) -> None:
        """Tells the gate under which names, and in which cases, a site's pages can be asked for."""
        for origin, spellings in spellings_of([each.row for each in (site, *site.aliases)]).items():
            self._context.gate.learn(origin, spellings)

    def visit(self, server: Server, found_by: str, address: str | None = None) -> None:
        """Brings a server into this pass, unless it is in already."""
        if server.stage is not Stage.UNTOUCHED:
            return
        row = server.row
        if row.first_seen is None:
            row.found_by = found_by
        if row.pass_id != self._context.pass_id:
            row.pass_id, row.script_shells = self._context.pass_id, 0
            row.login_required, row.login_problem = False, None
        row.problem, row.login_refused = None, False
        server.stage = Stage.RESOLVING
        self.changed(server)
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

    async def _locate(self, server: Server, address: str | None) -> None:
        host = urls.parse_origin(server.origin).host
        found = [address] if address else await self._directory.addresses(host)
        self._context.begin()
        refusals = {candidate: self._context.gate.refuse_server(server.origin, candidate) for candidate in found}
        permitted = [candidate for candidate, refusal in refusals.items() if refusal is None]
        if permitted:
            if server.address is None or server.address not in permitted:
                self._place(server, permitted[0])
            server.spare_addresses = [other for other in permitted if other != server.address]
        elif found:
            self._refuse(server, refusals[found[0]])
        elif self._context.gate.server_scope(server.origin, server.row.address).folders:
            self.park(server, f"the name {host} does not resolve", answered=False)
        else:
            self._refuse(server, Refusal(Reason.OUT_OF_SCOPE, f"{host} does not resolve, and no target names it"))
        if permitted and server.stage is Stage.RESOLVING:
            if not server.is_named and self._context.gate.server_scope(server.origin, server.address).is_whole:
                names = await self._directory.names(permitted[0])
                self._context.begin()
                for name in names:
                    if refusal := self._context.gate.refuse_by_name(server.origin, name):
                        self._context.servers.note_excluded_name(name, permitted)
                        self._refuse(server, refusal)
                        return
                await self._try_names(server, names)
            server.stage = Stage.GREETING
            self._on_placed(server)

    async def _try_names(self, server: Server, names: dict[str, str]) -> None:
        scheme, _, port = urls.parse_origin(server.origin)
        found_by = {name.lower().rstrip("."): how for name, how in names.items() if "*" not in name}
        origins = {name: str(urls.Origin(scheme, name, port)) for name in found_by if urls.parse_address(name) is None}
        names_in_scope = [n for n in origins if not self._context.gate.refuse_server(origins[n], server.address)]
        resolved = await asyncio.gather(*map(self._directory.addresses, names_in_scope))
        self._context.begin()
        for name, addresses in zip(names_in_scope, resolved, strict=True):
            if server.address in addresses and (named := self.get(origins[name])) and named is not server:
                self.visit(named, found_by[name], server.address)
                if not server.is_named:
                    server.defer_to(named)

    def _place(self, server: Server, address: str) -> None:
        if server.address is None:
            server.row.problem, server.nap_until = None, 0
        self._context.hosts.place(server, address)
        server.site = self._context.config.sites.options(server.origin + "/", address)
        server.row.owner = server.site.owner
        self.changed(server)

    def _refuse(self, server: Server, refusal: Refusal | None) -> None:
        server.stage, server.refusal = Stage.REFUSED, refusal
        server.row.pass_id, server.row.problem = 0, None
        self.changed(server)
        for alias in list(server.aliases):
            self.set_alias(alias, None)
        self.stir_those_behind(server)
        self._on_placed(server)

    def heard_from(self, server: Server, outcome: Outcome) -> None:
        row = server.row
        row.state, row.last_seen = "up", time.time()
        if row.first_seen is None:
            row.first_seen, row.first_pass = row.last_seen, row.pass_id
        row.software = outcome.software or row.software
        if outcome.certificate:
            row.certificate = json.dumps(outcome.certificate)
        self._note_sighting(server, up=True)

    def unpark(self, server: Server) -> None:
        if server.is_parked:
            logger.info("%s answers again", server.origin)
            server.row.problem, server.nap_until = None, 0
            self.changed(server)

    def park(self, server: Server, problem: str, *, answered: bool) -> None:
        """Its queue waits, and it is tried again after longer and longer naps."""
        now = time.monotonic()
        if not server.is_parked:
            logger.info("%s waits: %s", server.origin, problem)
        server.row.problem = problem
        if server.nap_until <= now:  # two connections that fail together are one failure
            server.nap_until = now + server.pace.nap()
        if not answered:
            server.row.state = "asleep"
            self._note_sighting(server, up=False)
        self.changed(server)
        self.stir_those_behind(server)

    def unreachable(self, server: Server, error: str) -> None:
        if server.spare_addresses:
            self._place(server, server.spare_addresses.pop(0))
        else:
            self.park(server, error, answered=False)
            self.look_up_again(server)

    def keep_quiet(self, server: Server, seconds: float) -> None:
        server.quiet_until = max(server.quiet_until, time.monotonic() + seconds)
        if seconds > _WORTH_STORING:
            server.row.not_before = time.time() + seconds
            self.changed(server)

    def stir_those_behind(self, server: Server) -> None:
        """Others may have been waiting to learn what this server is."""
        self._context.hosts.stir(server)
        while server.lessers:
            self._context.hosts.stir(server.lessers.pop())

    def changed(self, server: Server) -> None:
        self._unsaved.add(server)

    def save(self) -> None:
        for server in self._unsaved:
            self._context.servers.save(server.row)
        self._unsaved.clear()

    def _note_sighting(self, server: Server, *, up: bool) -> None:
        self.changed(server)
        sighting = int(time.time() // 3600), up
        if server.row.first_seen and server.last_sighting != sighting:
            server.last_sighting = sighting
            self._context.servers.note_sighting(server.row, up=up)

    def _look_up(self, server: Server, lookup: Coroutine[Any, Any, None]) -> None:
        def done(_: object) -> None:
            server.lookups -= 1
            self._context.hosts.stir(server)

        server.lookups += 1
        self._context.spawn(lookup).add_done_callback(done)
