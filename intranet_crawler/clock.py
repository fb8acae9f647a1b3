"""The time, as the frontier and the store see it. Tests replace these to move it."""

import time

now = time.time  # for what is stored
monotonic = time.monotonic  # for waits within one run


def hour_of(moment: float) -> int:
    """Hours since 1970. They begin when the local ones do, also in half-hour time zones."""
    return int((moment + time.localtime(moment).tm_gmtoff % 3600) // 3600)
