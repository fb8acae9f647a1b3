"""The names of addresses and the addresses of names, as one pass sees them."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from intranet_crawler.discovery.names import Resolver

_AT_ONCE = 16


class Directory:
    def __init__(self, resolver: Resolver, listed_names: Sequence[str]) -> None:
        self._resolver = resolver
        self._listed_names = listed_names
        self._listed: asyncio.Task[dict[str, list[str]]] | None = None
        self._reverse: dict[str, asyncio.Task[list[str]]] = {}

    async def addresses(self, host: str) -> list[str]:
        return await self._resolver.addresses(host)

    async def names(self, address: str) -> dict[str, str]:
        """The names to try on an address, each with where it came from."""
        if self._listed is None:
            self._listed = asyncio.create_task(self._resolve_listed())
        if address not in self._reverse:
            self._reverse[address] = asyncio.create_task(self._resolver.names(address))
        listed, reverse = await asyncio.gather(self._listed, self._reverse[address])
        return dict.fromkeys(reverse, "reverse-dns") | dict.fromkeys(listed.get(address, ()), "names")

    async def _resolve_listed(self) -> dict[str, list[str]]:
        by_address = defaultdict(list)
        remaining = iter(self._listed_names)

        async def work() -> None:
            for name in remaining:
                for address in await self._resolver.addresses(name):
                    by_address[address].append(name)

        await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
        return by_address
