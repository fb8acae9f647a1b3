"""The process that writes the index or the vectors, as a crawl or `serve` sees it. Its own code is an upkeep.py."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future

from intranet_crawler.processes import child_environment, command_for

logger = logging.getLogger(__name__)


class Indexer:
    """It follows the store until it is told to finish."""

    def __init__(self, module: str, *arguments: object) -> None:
        self.succeeded: Future[bool] = Future()
        self.succeeded.set_running_or_notify_cancel()  # so that nobody who waits can cancel it
        self._started = time.monotonic()
        self._is_stopped = False
        self._process = subprocess.Popen(
            command_for(module, *arguments),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=child_environment(),
            text=True,
            errors="replace",
        )
        # Not an executor's thread, which a second Ctrl-C would wait for.
        threading.Thread(target=self._watch, name="index log", daemon=True).start()

    @property
    def age(self) -> float:
        return time.monotonic() - self._started

    def finish(self) -> None:
        """It catches up once more, and ends."""
        assert self._process.stdin
        self._process.stdin.close()

    def stop(self) -> None:
        """The index stays at its last commit."""
        self._is_stopped = True
        self._process.kill()

    def _watch(self) -> None:
        assert self._process.stdout
        with self._process.stdout:
            for line in self._process.stdout:
                _log(line.rstrip())
        status = self._process.wait()
        self.finish()
        if status < 0 and not self._is_stopped:
            logger.warning("The search indexer was ended by signal %d (%s)", -status, signal.strsignal(-status))
        self.succeeded.set_result(status == 0)


def begin_as_indexer() -> None:
    """In the process itself. Its parent decides when it stops, and logs what it prints."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.basicConfig(stream=sys.stdout, level=logging.INFO, format="%(levelname)s %(message)s")
    os.nice(10)  # as the extractors: the crawl's own process is the bottleneck


def _log(line: str) -> None:
    level, _, message = line.partition(" ")
    if level in ("INFO", "WARNING"):
        logger.log(logging.getLevelNamesMapping()[level], "%s", message)
    else:
        logger.error("The search index: %s", line)
