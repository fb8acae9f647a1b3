"""What the inventory's pictures show. The templates draw them."""

import ipaddress
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from intranet_crawler.scope.urls import parse_address

Host = Mapping[str, Any]

# An address with several servers looks like the first of these that it has.
LOOKS = {"site": "Site", "login": "Needs a login", "device": "Device or default page", "asleep": "Asleep"}


@dataclass
class Cell:
    """One address that has servers."""

    address: str
    hosts: list[Host] = field(default_factory=list)

    @property
    def look(self) -> str:
        return min(map(look_of, self.hosts), key=list(LOOKS).index)


@dataclass
class Block:
    """256 addresses in a row, by their last byte."""

    network: str
    cells: dict[int, Cell] = field(default_factory=dict)


def look_of(host: Host) -> str:
    if host["state"] == "asleep":
        return "asleep"
    if host["kind"] != "site":
        return "device"
    return "login" if host["wholly_locked"] else "site"


def address_blocks(hosts: Iterable[Host]) -> list[Block]:
    blocks: dict[str, Block] = {}
    for host in hosts:
        if address := parse_address(host["address"] or ""):
            network = str(ipaddress.ip_network((address.packed, address.max_prefixlen - 8), strict=False))
            block = blocks.setdefault(network, Block(network))
            block.cells.setdefault(address.packed[-1], Cell(str(address))).hosts.append(host)
    return list(blocks.values())


def servers_up_by_hour(hosts: Sequence[Host]) -> list[tuple[float, int]]:
    """For each local hour: how many servers answer on average, and how many have been tried."""
    shares = ([host["up_hours"][hour] for host in hosts if host["up_hours"][hour] is not None] for hour in range(24))
    return [(sum(tried), len(tried)) for tried in shares]
