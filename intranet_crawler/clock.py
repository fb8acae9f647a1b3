"""The time, as the frontier and the store see it. Tests replace these to move it."""

import time

now = time.time  # for what is stored
monotonic = time.monotonic  # for waits within one run
