"""Whose turn it is. Connections and DOWNLOAD_DELAY are counted per address, whatever names and ports it has."""

import heapq
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from intranet_crawler.frontier.pace import WORTH_STORING
from intranet_crawler.frontier.server import Server


@dataclass(slots=True, eq=False)
class Machine:
    address: str
    servers: list[Server] = field(default_factory=list)
    connections: int = 0
    quiet_until: float = 0
    alarm: float = math.inf


class HostQueue:
    """A machine is looked at again only when something has happened to it, so an idle one costs nothing."""

    def __init__(self, wake: Callable[[], None], quiet_until: Mapping[str, float] | None = None) -> None:
        """`quiet_until` is what the pass before has left of each address's delay."""
        self._wake = wake
        self._machines: dict[str, Machine] = {}
        for address, moment in (quiet_until or {}).items():
            self.machine(address).quiet_until = moment
        self._ready: dict[Machine, None] = {}
        self._alarms: list[tuple[float, str]] = []

    def machine(self, address: str) -> Machine:
        if address not in self._machines:
            self._machines[address] = Machine(address)
        return self._machines[address]

    def delays_left(self, now: float) -> dict[str, float]:
        """A server's longer wait is in the store, and does not hold up its neighbours."""
        moments = {}
        for machine in self._machines.values():
            wishes = (min(server.pace.quiet_until, now + WORTH_STORING) for server in machine.servers)
            moments[machine.address] = max([machine.quiet_until, *wishes])
        return {address: moment for address, moment in moments.items() if moment > now}

    def servers_at(self, address: str) -> list[Server]:
        return self._machines[address].servers if address in self._machines else []

    def move(self, server: Server, address: str) -> None:
        if server.address:
            self.machine(server.address).servers.remove(server)
        self.machine(address).servers.append(server)

    def mark_ready(self, server: Server) -> None:
        """Something has changed that may let this server, or a neighbour, have a turn."""
        if server.address:
            self.enlist(self._machines[server.address])
        self._wake()

    def enlist(self, machine: Machine) -> None:
        self._ready[machine] = None

    def set_alarm(self, machine: Machine, moment: float) -> None:
        if moment < machine.alarm:
            machine.alarm = moment
            heapq.heappush(self._alarms, (moment, machine.address))

    @property
    def next_alarm(self) -> float:
        return self._alarms[0][0] if self._alarms else math.inf

    def take_next(self, now: float) -> Machine | None:
        while self._alarms and self._alarms[0][0] <= now:
            moment, address = heapq.heappop(self._alarms)
            machine = self._machines[address]
            if machine.alarm == moment:
                machine.alarm = math.inf
                self.enlist(machine)
        first = next(iter(self._ready), None)
        if first:
            del self._ready[first]
        return first
