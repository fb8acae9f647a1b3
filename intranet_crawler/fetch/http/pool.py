"""Connections that wait for their next request."""

import asyncio
import time

from intranet_crawler.fetch.http.connection import Connection
from intranet_crawler.fetch.http.dial import Route

IDLE_SECONDS = 3  # below Apache's default of 5, so that we hang up first


class Pool:
    def __init__(self) -> None:
        self._idle: dict[str, list[tuple[Route, Connection]]] = {}  # by address, oldest first
        self._timer: asyncio.TimerHandle | None = None

    def take(self, route: Route) -> Connection | None:
        idle = self._idle.get(route.address, [])
        for index in reversed(range(len(idle))):
            if idle[index][1].ended:
                del idle[index]
            elif idle[index][0] == route:
                connection = idle.pop(index)[1]
                connection.idle_since = None
                return connection
        return None

    def make_room(self, address: str) -> None:
        """An idle connection takes up one of a server's slots too, so one goes for each that is opened."""
        idle = self._idle.get(address)
        while idle:
            connection = idle.pop(0)[1]
            if not connection.ended:
                connection.close()
                return

    def keep(self, route: Route, connection: Connection) -> None:
        if connection.buffer:  # the tail of a body that was longer than announced
            connection.close()
            return
        connection.idle_since = time.monotonic()
        self._idle.setdefault(route.address, []).append((route, connection))
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(1, self._expire)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._close_older(float("inf"))

    def _expire(self) -> None:
        self._close_older(time.monotonic() - IDLE_SECONDS)
        self._timer = asyncio.get_running_loop().call_later(1, self._expire) if self._idle else None

    def _close_older(self, moment: float) -> None:
        for address, idle in list(self._idle.items()):
            while idle and (idle[0][1].idle_since or 0) < moment:
                idle.pop(0)[1].close()
            if not idle:
                del self._idle[address]
