"""Which servers a pattern stands for, by what the crawl has learnt of their names and addresses.

A permission is for what it names. A restriction also covers whatever may be the same place under another name.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import Target, TargetSet

GENERIC = "generic:"  # begins the fingerprint of a front page that different sites may have in common


class KnownServer(Struct, frozen=True, array_like=True):
    origin: str
    address: str | None = None
    alias_of: str | None = None  # the origin under which its site is crawled
    ignores_case: bool = False
    is_machine_name: bool = False  # reverse DNS gave its name
    fingerprint: str | None = None  # of its front page
    front_path: str | None = None  # where it was entered, which may have redirected to that page
    front_title: str | None = None

    @property
    def host(self) -> str:
        return urls.parse_origin(self.origin).host.rstrip(".")

    @property
    def is_named(self) -> bool:
        return urls.parse_address(self.host) is None

    @property
    def site(self) -> str:
        return self.alias_of or self.origin


class NameRecord(NamedTuple):
    name: str
    address: str
    is_current: bool  # or else the name has moved on


class Places:
    def __init__(self, servers: Iterable[KnownServer] = (), names: Iterable[NameRecord] = ()) -> None:
        self.servers: dict[str, KnownServer] = {}
        self._by_site: dict[str, set[str]] = defaultdict(set)
        self._by_host: dict[str, set[str]] = defaultdict(set)
        self._by_address: dict[str | None, set[str]] = defaultdict(set)
        # Each says whether that is current.
        self._addresses_of: dict[str, dict[str, bool]] = defaultdict(dict)
        self._names_of: dict[str, dict[str, bool]] = defaultdict(dict)
        for record in names:
            self._note(record)
        for server in servers:
            self._add(server)

    def learn(self, server: KnownServer) -> set[str]:
        """Returns the origins for which a pattern may now stand, or no longer."""
        former = self.servers.get(server.origin)
        if former == server:
            return set()
        affected = self._related(server.origin)
        if former:
            self._by_site[former.site].discard(server.origin)
            self._by_address[former.address].discard(server.origin)
        self._add(server)
        return affected | self._related(server.origin)

    def learn_addresses(self, name: str, addresses: Iterable[str]) -> set[str]:
        """What a name resolves to now. Returns the origins that are affected, as `learn` does."""
        wanted = dict.fromkeys(self._addresses_of[name], False) | dict.fromkeys(addresses, True)
        if wanted == self._addresses_of[name]:
            return set()
        for address, is_current in wanted.items():
            self._note(NameRecord(name, address, is_current))
        hosts = {name, *wanted}.union(*(self._names_of[address] for address in wanted))
        return set().union(*(self._by_host[host] for host in hosts))

    def names(self) -> list[NameRecord]:
        return [NameRecord(name, *each) for name, known in self._addresses_of.items() for each in known.items()]

    def known_names(self) -> list[str]:
        return [name for name, addresses in self._addresses_of.items() if addresses]

    def addresses_of(self, name: str) -> list[str]:
        """Where it last resolved to."""
        return [address for address, is_current in self._addresses_of.get(name, {}).items() if is_current]

    def ignores_case(self, origin: str) -> bool:
        return any(server.ignores_case for server in self._site_of(origin))

    def naming(self, patterns: TargetSet, origin: str) -> list[Target]:
        """The patterns that name a server, or an alias that has been seen to serve its site."""
        found = []
        for server in self._site_of(origin):
            targets = patterns.matching(urls.parse_origin(server.origin), server.address)
            found += [target for target in targets if not (target.is_url_by_number and server.is_named)]
        return list(dict.fromkeys(found))

    def covering(self, patterns: TargetSet, origin: str) -> list[Target]:
        """The patterns that may stand for a server, as restrictions. They stay with a name's former addresses too."""
        server = self._known(origin)
        found = list(self._by_shared_address(patterns, server, self._addresses(server), former=True))
        for twin in self._twins(server):
            port = urls.parse_origin(twin.origin).port
            found += _on_port(patterns, twin.host, port, self._addresses(twin))
        return list(dict.fromkeys(found))

    def banning(self, patterns: TargetSet, origin: str, address: str | None) -> list[Target]:
        """The patterns that keep a crawl from a server, or from a part of it. `address` is where it is asked.

        A ban on a whole server spares the other names and ports of its machine, unless they are aliases or stand for
        the machine itself. Nothing else could ever show that they are other sites.
        """
        if not patterns:
            return []
        server = self._known(origin)
        port = urls.parse_origin(origin).port
        addresses = list(filter(None, [address if server.is_named else server.host]))
        found = _on_port(patterns, server.host, port, addresses)
        for alias in self._site_of(origin):
            if alias.is_named:
                found += _on_port(patterns, alias.host, port, [])
        for twin in self._twins(server):
            twin_port = urls.parse_origin(twin.origin).port
            found += (each for each in _on_port(patterns, twin.host, twin_port, []) if not each.is_whole_server)
        is_the_machine = server.is_machine_name or not server.is_named
        shared = self._by_shared_address(patterns, server, addresses, former=False)
        found += (each for each in shared if is_the_machine or not each.is_whole_server)
        return list(dict.fromkeys(found))

    def _by_shared_address(
        self, patterns: TargetSet, server: KnownServer, addresses: list[str], *, former: bool
    ) -> Iterator[Target]:
        """Patterns with another name of its machine."""
        port = urls.parse_origin(server.origin).port
        for address in addresses:
            names = self._names_of.get(address, {})
            for name in patterns.names_among(names.keys()):
                if former or names[name]:
                    targets = _on_port(patterns, name, port, [])
                    yield from (target for target in targets if not self._shows_another_site(server, name, target))

    def _shows_another_site(self, server: KnownServer, name: str, target: Target) -> bool:
        """By the titles of front pages, which seldom change and are the same for every visitor."""
        named = (self.servers[origin] for origin in self._by_host.get(name, ()))
        titled = [other for other in named if other.front_title]
        # Two start pages of one site have different titles too. That is risked only where a whole site is at stake.
        comparable = [other for other in titled if target.is_whole_server or other.front_path == server.front_path]
        if not (server.front_title and comparable):
            return False
        return _title_of(server) not in map(_title_of, titled)

    def _twins(self, server: KnownServer) -> list[KnownServer]:
        """Itself, its aliases, and what shows its front page on another port or name of its address."""
        twins = self._site_of(server.origin)
        if server.address and server.fingerprint and not server.fingerprint.startswith(GENERIC):
            neighbours = (self.servers[origin] for origin in self._by_address[server.address])
            twins += (other for other in neighbours if other.fingerprint == server.fingerprint)
        return twins

    def _site_of(self, origin: str) -> list[KnownServer]:
        server = self._known(origin)
        return [server, *(self.servers[other] for other in self._by_site.get(server.site, ()) if other != origin)]

    def _related(self, origin: str) -> set[str]:
        server = self._known(origin)
        on_its_machine = (self._by_address[address] for address in self._addresses(server))
        return {origin}.union(self._by_site[server.site], *on_its_machine)

    def _addresses(self, server: KnownServer) -> list[str]:
        """All that it has ever had."""
        if not server.is_named:
            return [server.host]
        return list(filter(None, {server.address, *self._addresses_of.get(server.host, ())}))

    def _known(self, origin: str) -> KnownServer:
        return self.servers.get(origin) or KnownServer(origin)

    def _add(self, server: KnownServer) -> None:
        self.servers[server.origin] = server
        self._by_site[server.site].add(server.origin)
        self._by_host[server.host].add(server.origin)
        self._by_address[server.address].add(server.origin)
        if server.is_named and server.address and server.address not in self._addresses_of[server.host]:
            self._note(NameRecord(server.host, server.address, is_current=True))

    def _note(self, record: NameRecord) -> None:
        self._addresses_of[record.name][record.address] = record.is_current
        self._names_of[record.address][record.name] = record.is_current


def _on_port(patterns: TargetSet, host: str, port: int, addresses: list[str]) -> list[Target]:
    """A port has one server, whichever scheme it is asked with, and the sweep knows no scheme yet."""
    on_host = (target for address in addresses or [""] for target in patterns.on_host(host, address))
    return [target for target in on_host if port in target.ports or None in target.ports]


def _title_of(server: KnownServer) -> str:
    return (server.front_title or "").lower().replace(server.host, "")
