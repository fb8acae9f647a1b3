"""Plain TCP connects to every address and port of a plan, at a capped rate."""

import asyncio
import contextlib
import errno
import resource
import selectors
import socket
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any

from intranet_crawler.discovery.names import Resolver
from intranet_crawler.discovery.probe import Found, Probe
from intranet_crawler.fetch.sockets import SHORTAGES, new_socket
from intranet_crawler.scope.sweep_plan import RAW_PRINTER_PORTS, SweepPlan

CONNECT_TIMEOUT = 2.0  # a lost SYN is sent again after one second

_TICK = 0.01
_BURST = 0.25  # seconds of unused rate that may be made up, after the loop was busy with the crawl
_SHORTAGE_PAUSE = 0.2
_MAX_TASKS = 256  # probes and lookups; a firewall may accept every connection
_MAX_SOCKETS = 20_000  # fewer than the local ports that a system hands out
_STEPS_A_TICK = 2000  # so that passing over an excluded range does not hold up the loop
_UNDER_WAY = (0, errno.EINPROGRESS)
_THIS_MACHINE = ("0.0.0.0", "::")


@dataclass(slots=True)
class _Attempt:
    index: int
    host: str
    port: int
    addresses: list[str]  # a name may have several: the first is being tried
    deadline: float = 0


class Sweep:
    """The sockets have a selector of their own, read once a tick: a task and a timer for each would cost far more."""

    def __init__(
        self,
        plan: SweepPlan,
        *,
        rate: float,
        user_agent: str,
        resolver: Resolver,
        permit: Callable[[str, str, int], bool],
        on_found: Callable[[Found], None],
        start_at: int = 0,
        reserved_files: int = 300,
        bind_address: str | None = None,
    ) -> None:
        self.plan = plan
        self.unresolved: list[str] = []
        self._rate = rate
        self._user_agent = user_agent
        self._resolver = resolver
        self._permit = permit
        self._on_found = on_found
        self._reserved_files = reserved_files
        self._bind_address = bind_address
        self._next = min(start_at, plan.total)
        self._unfinished: OrderedDict[int, None] = OrderedDict()
        self._ready: deque[_Attempt] = deque()
        self._connecting: OrderedDict[socket.socket, _Attempt] = OrderedDict()  # oldest first
        self._tasks: set[asyncio.Task[None]] = set()
        self._lookups: dict[str, asyncio.Task[list[str]]] = {}
        self._paused_until = 0.0

    @property
    def position(self) -> int:
        """Every attempt before this one is finished and reported."""
        return next(iter(self._unfinished), self._next)

    async def run(self) -> None:
        wanted = min(int(self._rate * (CONNECT_TIMEOUT + _BURST)), _MAX_SOCKETS) + 2 * _MAX_TASKS
        files = max(8, min(wanted, _raise_file_limit(wanted + self._reserved_files) - self._reserved_files))
        allowance, last = 1.0, time.monotonic()
        with selectors.DefaultSelector() as selector:
            try:
                while self.position < self.plan.total:
                    now = time.monotonic()
                    allowance, last = min(allowance + (now - last) * self._rate, 1 + self._rate * _BURST), now
                    self._collect(selector, now)
                    room = files - len(self._connecting) - 2 * len(self._tasks)
                    started, is_behind = self._launch(selector, min(int(allowance), room))
                    allowance -= started
                    await asyncio.sleep(0 if is_behind else _TICK)
            finally:
                await self._abandon()

    def _launch(self, selector: selectors.BaseSelector, quota: int) -> tuple[int, bool]:
        """Returns how many connections it started, and whether it stopped only to let the loop run."""
        started = 0
        for _ in range(_STEPS_A_TICK):
            if len(self._tasks) >= _MAX_TASKS:
                return started, False
            if not self._ready and self._next < self.plan.total:
                self._take_next()
            elif self._ready and started < quota and time.monotonic() >= self._paused_until:
                self._connect(selector, self._ready.popleft())
                started += 1
            else:
                return started, False
        return started, True

    def _take_next(self) -> None:
        index = self._next
        host, port, is_name = self.plan[index]
        if port not in RAW_PRINTER_PORTS:
            if is_name:
                self._unfinished[index] = None
                self._spawn(self._resolve(_Attempt(index, host, port, [])))
            elif host not in _THIS_MACHINE and self._permit(host, host, port):
                self._unfinished[index] = None
                self._ready.append(_Attempt(index, host, port, [host]))
        self._next += 1

    async def _resolve(self, attempt: _Attempt) -> None:
        if is_first := attempt.host not in self._lookups:
            self._lookups[attempt.host] = asyncio.create_task(self._resolver.addresses(attempt.host))
        addresses = await self._lookups[attempt.host]
        if is_first and not addresses:
            self.unresolved.append(attempt.host)
        attempt.addresses = [address for address in addresses if self._permit(attempt.host, address, attempt.port)]
        self._queue_or_finish(attempt)

    def _connect(self, selector: selectors.BaseSelector, attempt: _Attempt) -> None:
        address, connection = attempt.addresses[0], None
        try:
            connection = new_socket(address, self._bind_address)
            if (code := connection.connect_ex((address, attempt.port))) not in _UNDER_WAY:
                raise OSError(code, "connect")
            selector.register(connection, selectors.EVENT_WRITE, connection)
        except OSError as error:
            if connection:
                connection.close()
            self._failed(attempt, error.errno)
        else:
            attempt.deadline = time.monotonic() + CONNECT_TIMEOUT
            self._connecting[connection] = attempt

    def _collect(self, selector: selectors.BaseSelector, now: float) -> None:
        """Answers are read before deadlines, so a stalled loop does not take an open port for a silent one."""
        for key, _ in selector.select(0) if self._connecting else ():
            connection = key.data
            selector.unregister(connection)
            attempt = self._connecting.pop(connection)
            if code := connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                connection.close()
                self._failed(attempt, code)
            else:
                self._spawn(self._probe(attempt, connection))
        while self._connecting and next(iter(self._connecting.values())).deadline < now:
            connection, attempt = self._connecting.popitem(last=False)
            selector.unregister(connection)
            connection.close()
            self._failed(attempt, errno.ETIMEDOUT)
        for task in [task for task in self._tasks if task.done()]:
            self._tasks.remove(task)
            task.result()  # an error in `on_found` ends the sweep, with that attempt unfinished

    def _failed(self, attempt: _Attempt, code: int | None) -> None:
        # With our own connections under way this means no free local port; without, no address to send from.
        is_out_of_ports = code == errno.EADDRNOTAVAIL and len(self._connecting) > 1000
        if code in SHORTAGES or is_out_of_ports:
            self._paused_until = time.monotonic() + _SHORTAGE_PAUSE
        else:
            del attempt.addresses[0]
        self._queue_or_finish(attempt)

    def _queue_or_finish(self, attempt: _Attempt) -> None:
        if attempt.addresses:
            self._ready.append(attempt)
        else:
            del self._unfinished[attempt.index]

    async def _probe(self, attempt: _Attempt, connection: socket.socket) -> None:
        address = attempt.addresses[0]
        other_names = partial(self._other_names, attempt)
        probe = Probe(attempt.host, address, attempt.port, self._user_agent, other_names, self._bind_address)
        if found := await probe.identify(connection):
            self._on_found(found)
        del self._unfinished[attempt.index]

    async def _other_names(self, attempt: _Attempt) -> list[str]:
        address = attempt.addresses[0]
        if attempt.host != address:
            return []
        return [name for name in await self._resolver.names(address) if self._permit(name, address, attempt.port)]

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(asyncio.create_task(work))

    async def _abandon(self) -> None:
        for connection in self._connecting:
            connection.close()
        tasks = [*self._tasks, *self._lookups.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _raise_file_limit(wanted: int) -> int:
    """Returns how many files may be open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft >= wanted:  # Linux has no infinite limit on files
        return wanted
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard), hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
