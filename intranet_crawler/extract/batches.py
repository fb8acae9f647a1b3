"""Results handed over in batches while the event loop is busy.

A page's way to the store is a long stretch of code, which runs faster for several pages in a row than for one now and
then. The wait is counted in turns of the loop, so an idle crawl does not notice it.
"""

import asyncio
from collections.abc import Callable

_TURNS = 50


class Batcher:
    def __init__(self) -> None:
        self._waiting: list[Callable[[], None]] = []

    def call_soon(self, callback: Callable[[], None]) -> None:
        self._waiting.append(callback)
        if len(self._waiting) == 1:
            self._count_down(_TURNS)

    def _count_down(self, turns: int) -> None:
        if turns:
            asyncio.get_running_loop().call_soon(self._count_down, turns - 1)
            return
        batch, self._waiting = self._waiting, []
        for callback in batch:
            callback()
