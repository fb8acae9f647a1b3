"""Whose turn it is. Connections and DOWNLOAD_DELAY are counted per address, whatever names and ports it has."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, field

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

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._machines: dict[str, Machine] = {}
        self._ready: dict[Machine, None] = {}
        self._alarms: list[tuple[float, str]] = []

    def machine(self, address: str) -> Machine:
        if address not in self._machines:
            self._machines[address] = Machine(address)
        return self._machines[address]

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
