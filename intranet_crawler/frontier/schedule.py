"""When each site's next visit is due, and the next sweep."""

import math
import time
from collections.abc import Callable

from intranet_crawler import clock
from intranet_crawler.config.crawl import Config
from intranet_crawler.store.servers import Hours, ServerRow

HOUR = 3600
_LEFT_FOR_TOO_LONG = 12 * HOUR  # a run that only resumes a pass still revisits the sites that finished before this
_MOST_SLACK = 60  # seconds by which a visit may come early, to share a pass with others
# Sweeps come this share of `watch` apart: with a day, 2.8 hours earlier each time, and so round the clock.
_SWEEP_STRIDE = 0.882


class Schedule:
    """It lasts for the whole run. A time that lies ahead of the clock was taken from a wrong one, and counts as due."""

    def __init__(self, config: Config, hours_of: Callable[[int], Hours]) -> None:
        self.config = config
        self._hours_of = hours_of
        self._swept_at: float | None = None
        self._tidy_after = 0.0
        self._outdated: dict[int, int] = {}  # by server, a visit that began under other settings
        self.is_first_pass = True

    def is_due(self, row: ServerRow, *, resuming: bool = False, with_others: bool = True) -> bool:
        """`with_others` lets a visit come a little early, to share a pass that begins anyway."""
        every = self._every(row)
        is_scheduled = self.config.watch or self.config.time_limit
        if self.is_first_pass and not resuming and not (every and is_scheduled):
            return True
        if self.config.watch:
            return _has_come(self.due_at(row), every or self.config.watch, with_others)
        interval = (every or 0) if self.config.time_limit else _LEFT_FOR_TOO_LONG
        return _after(row.visited_at, interval) <= clock.now()

    def due_at(self, row: ServerRow) -> float:
        """Under `watch`."""
        if self._outdated.get(row.id) == row.pass_id:
            return clock.now()
        due = _after(row.visited_at, self._every(row) or self.config.watch)
        if row.state == "asleep" and row.visited_at:
            return min(due, self._next_try(row.id, row.visit_ended_at or row.visited_at))
        return due

    @property
    def sweep_due_at(self) -> float:
        watch = self.config.watch
        if self.config.sweep is None or (self._swept_at is not None and not watch):
            return math.inf
        return _after(self._swept_at, watch * _SWEEP_STRIDE if watch >= 3 * HOUR else watch)

    def is_sweep_due(self, *, with_others: bool = True) -> bool:
        return _has_come(self.sweep_due_at, self.config.watch, with_others)

    def note_sweep(self, started_at: float) -> None:
        self._swept_at = started_at

    def forget_sweep(self) -> None:
        self._swept_at = None

    def bring_forward(self, row: ServerRow) -> None:
        """Its next visit is due as soon as the present one is over."""
        self._outdated[row.id] = row.pass_id

    def may_tidy(self) -> bool:
        return clock.monotonic() >= self._tidy_after

    def note_tidying(self, seconds: float) -> None:
        self._tidy_after = clock.monotonic() + 100 * seconds if self.config.watch else 0

    def _every(self, row: ServerRow) -> float | None:
        return self.config.sites.options(row.origin + "/", row.address).every

    def _next_try(self, server_id: int, tried_at: float) -> float:
        """Half past the next hour in which it has been up, or has not been tried lately."""
        hours = self._hours_of(server_id)
        this_hour = clock.hour_of(tried_at)
        following = range(this_hour + 1, this_hour + 25)
        promising = (hour for hour in following if hour % 24 in hours.up or hour % 24 not in hours.tried_lately)
        return (next(promising, math.inf) + 0.5) * HOUR - time.localtime(tried_at).tm_gmtoff % HOUR


def _has_come(due: float, interval: float, with_others: bool) -> bool:
    return due <= clock.now() + (min(interval / 10, _MOST_SLACK) if with_others else 0)


def _after(moment: float | None, interval: float) -> float:
    now = clock.now()
    return now if moment is None or moment > now + _MOST_SLACK else moment + interval
