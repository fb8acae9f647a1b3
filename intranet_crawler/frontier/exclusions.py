"""The addresses of excluded and removed names. Without them, the sweep would find such a site again by number."""

import asyncio
import logging
from collections.abc import Iterable, Iterator, Mapping

from intranet_crawler.discovery.names import Resolver
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import Target, TargetSet

logger = logging.getLogger(__name__)

Addresses = Mapping[str, list[str]]  # by name


async def look_up(patterns: TargetSet, known_names: Iterable[str], resolver: Resolver) -> Addresses:
    """Each name that a pattern spells, or that is known below a wildcard. One that does not resolve has no address."""
    suffixes = tuple(target.suffix for target in patterns if target.suffix)
    names = {target.name for target in patterns if target.name}
    names.update(name for name in known_names if name.endswith(suffixes))
    return dict(zip(names, await asyncio.gather(*map(resolver.addresses, names)), strict=True))


def by_number(patterns: TargetSet, resolved: Addresses, last_known: Addresses) -> tuple[str, ...]:
    """The patterns once more, with addresses for their names."""
    found = []
    for name, addresses in sorted(resolved.items()):
        kept_out = addresses or last_known.get(name, [])
        targets = [t for t in patterns if t.name == name or (t.suffix and name.endswith(t.suffix))]
        if not addresses and kept_out:
            logger.warning("The excluded name %s does not resolve; keeping out of %s", name, ", ".join(kept_out))
        elif not addresses and any(target.name for target in targets):
            logger.warning(
                "The excluded name %s has never resolved, so a sweep may find its server by number;"
                " correct the name, or exclude its address too",
                name,
            )
        found += [pattern for target in targets for address in kept_out for pattern in _at(target, address)]
    return tuple(found)


def _at(target: Target, address: str) -> Iterator[str]:
    if target.url and target.path != "/":
        yield f"{urls.origin_of(target.url)._replace(host=address)}{urls.split(target.url)[1]}"
    else:
        yield from (f"[{address}]:{port}" if port else address for port in target.ports)
