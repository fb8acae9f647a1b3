"""The threads in which requests are answered, shared fairly between clients."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")


class Workers:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, "worker")
        self._turns: WeakValueDictionary[str | None, asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, client: str | None, work: Callable[[], T]) -> T:
        """Work that has not begun is dropped when its request is cancelled, as it is when the client leaves."""
        # One client's backlog waits here, so that the pool's queue stays short for the others.
        turns = self._turns.setdefault(client, asyncio.Semaphore(self._threads))
        async with turns:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)
