"""Unchanged pages, settled a few dozen at a time.

Downloading and storing each fill the processor's cache with their own code, and taking turns at every page costs 5%.
"""

import asyncio

from intranet_crawler.components.visit import Visit

_LONGEST_WAIT = 0.03  # seconds


class UnchangedPages:
    def __init__(self) -> None:
        self._visits: list[Visit] = []
        self._timer: asyncio.TimerHandle | None = None

    def add(self, visit: Visit) -> None:
        """Its connection is free at once."""
        visit.frontier.release(visit.lease, visit.outcome)
        self._visits.append(visit)
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_LONGEST_WAIT, self.settle)

    def settle(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        visits, self._visits = self._visits, []
        for visit in visits:
            visit.settle()
