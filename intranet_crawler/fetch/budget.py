"""The memory that large bodies share."""

import asyncio
import gc

SMALL = 256 * 1024  # bytes; a body up to this size stays in memory, and never waits
BUDGET = 96 * 1024 * 1024
_WORTH_COLLECTING = 16 * 1024 * 1024


class Budget:
    """The bytes of all large bodies between their download and their record. One that exceeds it goes alone."""

    def __init__(self, size: int = BUDGET) -> None:
        self._size = size
        self._used = 0
        self._uncollected = 0
        self._freed = asyncio.Event()

    async def take(self, size: int, *, wait: bool) -> None:
        while wait and self._used and self._used + size > self._size:
            self._freed.clear()
            await self._freed.wait()
        self._used += size
        # A response dies in a reference cycle, and Python times its collections by objects, not by bytes.
        if self._uncollected > _WORTH_COLLECTING:
            self._uncollected = 0
            gc.collect()

    def give_back(self, size: int) -> None:
        self._used -= size
        self._uncollected += size
        self._freed.set()


class Claim:
    """One URL's part of the budget."""

    def __init__(self, budget: Budget | None = None) -> None:
        self._budget = budget
        self._size = 0

    async def take(self, size: int) -> None:
        if (budget := self._budget) and size > SMALL:
            # Two that each held some and waited for more would wait for ever.
            await budget.take(size, wait=not self._size)
            self._size += size

    def give_back(self, size: int) -> None:
        if self._budget and size > SMALL:
            self._size -= size
            self._budget.give_back(size)

    def close(self) -> None:
        self.give_back(self._size)
        self._budget = None
