"""Logged-in sessions that wait for their next request."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Hashable
from typing import Generic, Protocol, TypeVar

IDLE_SECONDS = 5  # small servers admit few users, so a place is not held for long


class Closable(Protocol):
    @property
    def is_open(self) -> bool: ...

    def close(self) -> None: ...


S = TypeVar("S", bound=Closable)


class SessionPool(Generic[S]):
    """A key stands for one account on one server. Every `take` is followed by a `put`."""

    def __init__(self) -> None:
        self._idle: dict[Hashable, dict[S, asyncio.TimerHandle]] = defaultdict(dict)
        self._out: Counter[Hashable] = Counter()
        self._limits: dict[Hashable, int] = {}
        self._returned = asyncio.Event()

    async def take(self, key: Hashable) -> S | None:
        """None is leave to open a new session."""
        while key in self._limits and self._out[key] >= self._limits[key]:
            self._returned.clear()
            await self._returned.wait()
        self._out[key] += 1
        if not self._idle[key]:
            return None
        session, timer = self._idle[key].popitem()
        timer.cancel()
        return session

    def put(self, key: Hashable, session: S | None) -> None:
        self._out[key] -= 1
        self._returned.set()
        if session and session.is_open:
            self._idle[key][session] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._expire, key, session)
        elif session:
            session.close()

    def allow_no_more(self, key: Hashable) -> bool:
        """Makes the number of the caller's fellow sessions the limit. False if it has none."""
        others = self._out[key] - 1 + len(self._idle[key])
        if others:
            self._limits[key] = others
        return bool(others)

    def close(self) -> None:
        for key, sessions in self._idle.items():
            for session in list(sessions):
                self._expire(key, session)

    def _expire(self, key: Hashable, session: S) -> None:
        self._idle[key].pop(session).cancel()
        session.close()
