"""Host names and their addresses, as the system's resolver sees them."""

import asyncio
import contextlib
import queue
import re
import socket
import threading
from collections.abc import Callable, Iterable
from functools import partial

from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.scope.urls import parse_address

_MAX_LOOKUPS = 64  # awaited at once
_MAX_THREADS = 512  # counting those still stuck in a lookup that nobody waits for
_IDLE_SECONDS = 5
_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"
# A last label that is a number would make a browser read the whole name as an address.
_HOST_NAME = re.compile(rf"(?:{_LABEL}\.)*(?!(?:\d+|0x[0-9a-f]*)$){_LABEL}", re.ASCII)

_Lookup = Callable[[], list[str]]


def host_names(candidates: Iterable[str]) -> list[str]:
    """Those that can stand in a URL as a host name, in lower case, each once."""
    names = (name.lower().removesuffix(".") for name in candidates)
    return list(dict.fromkeys(name for name in names if len(name) <= 253 and _HOST_NAME.fullmatch(name)))


class Resolver:
    """Lookups run on daemon threads: the loop's executor is small, and is waited for at exit."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._turns = asyncio.Semaphore(_MAX_LOOKUPS)
        self._jobs: queue.SimpleQueue[tuple[_Lookup, asyncio.Future[list[str]]] | None] = queue.SimpleQueue()
        self._idle_threads = threading.Semaphore(0)
        self._spare_threads = threading.Semaphore(_MAX_THREADS)

    async def addresses(self, name: str) -> list[str]:
        """IPv4 first. Empty when the name does not resolve in time."""
        if address := parse_address(name):
            return [str(address)]
        return await self._run(partial(_addresses_of, name))

    async def names(self, address: str) -> list[str]:
        """Reverse DNS, with aliases."""
        return await self._run(partial(_names_of, address))

    def close(self) -> None:
        while self._idle_threads.acquire(blocking=False):
            self._jobs.put(None)

    async def _run(self, lookup: _Lookup) -> list[str]:
        async with self._turns:
            result: asyncio.Future[list[str]] = asyncio.get_running_loop().create_future()
            self._jobs.put((lookup, result))
            if not self._idle_threads.acquire(blocking=False) and self._spare_threads.acquire(blocking=False):
                threading.Thread(target=self._work, name="resolver", daemon=True).start()
            try:
                return await asyncio.wait_for(result, self._timeout)
            except TimeoutError:
                return []

    def _work(self) -> None:
        while job := self._next_job():
            lookup, result = job
            try:
                found = [] if result.cancelled() else lookup()
            except (OSError, ValueError):
                found = []
            self._idle_threads.release()
            with contextlib.suppress(RuntimeError):  # the loop has closed meanwhile
                result.get_loop().call_soon_threadsafe(_deliver, result, found)
        self._spare_threads.release()

    def _next_job(self) -> tuple[_Lookup, asyncio.Future[list[str]]] | None:
        while True:
            try:
                return self._jobs.get(timeout=_IDLE_SECONDS)
            except queue.Empty:
                if self._idle_threads.acquire(blocking=False):
                    return None


async def look_up(patterns: TargetSet, known_names: Iterable[str], resolver: Resolver) -> dict[str, list[str]]:
    """Each name that a pattern spells, or that is known below a wildcard. One that does not resolve has no address."""
    names = sorted(patterns.names | patterns.names_among(set(known_names)))
    return dict(zip(names, await asyncio.gather(*map(resolver.addresses, names)), strict=True))


def addresses_of(names: Iterable[str], timeout: float) -> dict[str, list[str]]:
    """For a command with no event loop. Names that do not resolve are left out."""
    with contextlib.closing(Resolver(timeout)) as resolver:
        resolved = asyncio.run(look_up(TargetSet(names), (), resolver))
    return {name: addresses for name, addresses in resolved.items() if addresses}


def _deliver(result: asyncio.Future[list[str]], found: list[str]) -> None:
    if not result.done():
        result.set_result(found)


def _addresses_of(name: str) -> list[str]:
    # No AI_ADDRCONFIG: with it, not even localhost resolves on a machine where only loopback is up.
    answers = (parse_address(str(info[4][0])) for info in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM))
    # DNS filters answer 0.0.0.0, and connecting to that reaches this machine.
    usable = dict.fromkeys(address for address in answers if address and not address.is_unspecified)
    # Sorted, so that a round-robin name gives the same first address each time.
    return [str(address) for address in sorted(usable, key=lambda address: (address.version, int(address)))]


def _names_of(address: str) -> list[str]:
    name, aliases, _ = socket.gethostbyaddr(address)
    return [name for name in host_names([name, *aliases]) if not name.endswith((".in-addr.arpa", ".ip6.arpa"))]
