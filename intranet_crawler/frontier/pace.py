"""How hard a server may be pressed, judged by how it has been answering."""

from intranet_crawler import clock
from intranet_crawler.store.servers import ServerRow

OVERLOADED = frozenset({429, 502, 503, 504})
_GIVE_UP_AFTER = 8  # different URLs in a row that time out or meet an overloaded server
_LONGEST_NAP = 300
_LONGEST_SLOW_PAUSE = 5
_NEVER_SLOW_BELOW = 0.25
WORTH_STORING = 5  # seconds of a site's wish for quiet; a shorter one is over before the next run starts
_LONGEST_QUIET = 7 * 24 * 3600


class Pace:
    def __init__(self, row: ServerRow) -> None:
        self._row = row
        self.nap_until = 0.0  # our own back-off, which may be cut short
        wished_for = min(row.not_before - clock.now(), _LONGEST_QUIET)
        self.quiet_until = clock.monotonic() + wished_for  # the site's wish, which may not
        self.strikes = 0  # errors in a row
        self._hard_strikes = 0  # those of them that say more about the server than about the page
        self._naps = self._answers = 0
        self._usual_latency = self._recent_latency = 0.0

    @property
    def is_strained(self) -> bool:
        """Then it gets one connection."""
        return self.strikes > 0 or self._naps > 0 or self._is_slow

    @property
    def is_down(self) -> bool:
        return self._hard_strikes >= _GIVE_UP_AFTER

    @property
    def _is_slow(self) -> bool:
        return self._recent_latency > max(_NEVER_SLOW_BELOW, 3 * self._usual_latency)

    def answered(self, latency: float | None) -> float:
        """Returns the seconds to pause. `latency` is None for an answer that is not typical, such as robots.txt."""
        self.strikes = self._hard_strikes = self._naps = 0
        if latency is not None:
            self._answers += 1
            self._usual_latency += (latency - self._usual_latency) * max(0.02, 1 / self._answers)
            self._recent_latency += (latency - self._recent_latency) * max(0.3, 1 / self._answers)
        return min(self._recent_latency, _LONGEST_SLOW_PAUSE) if self._is_slow else 0

    def erred(self, status: int | None, *, first_try: bool) -> float:
        """Returns the seconds to pause. `status` is None where the answer never came."""
        self.strikes += 1
        self._hard_strikes += first_try and (status is None or status in OVERLOADED)
        # A 500 is mostly the page's own fault, and so earns the shortest pause.
        doubling = 2.0 ** min(self.strikes - 1, 3)
        return doubling if status == 429 else min(0.1 * doubling, 0.2 if status == 500 else 0.5)

    def nap(self, seconds: float) -> None:
        self.nap_until = clock.monotonic() + seconds

    def back_off(self) -> None:
        """For a server that cannot be crawled. Two connections that fail together are one failure."""
        if self.nap_until <= clock.monotonic():
            self.nap(min(2.0 ** min(self._naps, 10), _LONGEST_NAP))
            self._naps += 1

    def keep_quiet(self, seconds: float) -> None:
        self.quiet_until = max(self.quiet_until, clock.monotonic() + seconds)
        if seconds > WORTH_STORING:
            self._row.not_before = clock.now() + seconds
