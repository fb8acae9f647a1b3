"""Work on a huge page that is done in turns, so that other servers do not wait for it."""

from collections import deque
from collections.abc import Iterator

from intranet_crawler import clock
from intranet_crawler.frontier.tasks import Tasks
from intranet_crawler.turns import give_way

_LONGEST_SECONDS = 60  # of one huge page after another, during which nothing is committed


class Backlog:
    """While it has work, a page is half stored: nothing may be committed, and no visit may end."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._jobs: deque[Iterator[None]] = deque()
        self._since = 0.0

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def add(self, job: Iterator[None]) -> None:
        """A job yields wherever it can pause."""
        self._jobs.append(job)
        if len(self._jobs) == 1:
            self._since = clock.monotonic()
            self._tasks.spawn(self._work_off())

    def finish(self) -> None:
        while self._jobs:
            self._take_turn()

    async def _work_off(self) -> None:
        while self._jobs:
            self._take_turn()
            if self._jobs and clock.monotonic() - self._since < _LONGEST_SECONDS:
                await give_way()

    def _take_turn(self) -> None:
        try:
            next(self._jobs[0])
        except StopIteration:
            self._jobs.popleft()
