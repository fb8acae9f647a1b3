"""Logs searches from a thread of its own, so that a slow or broken log cannot hold one up."""

import logging
import queue
import threading
from contextlib import suppress
from pathlib import Path

from intranet_crawler import clock
from intranet_crawler.errors import StoreError
from intranet_crawler.search.query import shortened
from intranet_crawler.search.request import Results, SearchRequest
from intranet_crawler.store import query_log
from intranet_crawler.store.query_log import Search

logger = logging.getLogger(__name__)

_MOST_WAITING = 10_000  # more are dropped
_WRITE_SECONDS = 0.5
_PRUNE_SECONDS = 60  # while nobody searches
_PATIENCE_AT_THE_END = 2


class QueryLog:
    def __init__(self, path: Path, log_days: float) -> None:
        self.path = path
        self.log_days = log_days
        self.failure: str | None = None  # of the last write
        self._waiting: queue.Queue[Search] = queue.Queue(_MOST_WAITING)
        self._is_closed = threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, name="query-log", daemon=True)
        self._writer.start()

    def note(self, request: SearchRequest, results: Results) -> None:
        """A further page of results is no new search."""
        if request.offset or request.similar_to or not request.query.strip():
            return
        # With its filters, or a word that one site lacks would seem to find nothing anywhere.
        filters = [f"{each.name}:{each.value}" for each in request.narrowing]
        words = shortened(" ".join([request.query, *filters])).split()
        query = " ".join(words).encode(errors="replace").decode()
        found = 0 if results.only_related else results.total
        with suppress(queue.Full):
            self._waiting.put_nowait(Search(query, found, clock.now()))

    def close(self) -> None:
        self._is_closed.set()
        self._writer.join(_PATIENCE_AT_THE_END)

    def _keep_writing(self) -> None:
        self._write()
        written_at = clock.monotonic()
        while not self._is_closed.wait(_WRITE_SECONDS):
            if self._waiting.qsize() or clock.monotonic() - written_at > _PRUNE_SECONDS:
                self._write()
                written_at = clock.monotonic()
        self._write()

    def _write(self) -> None:
        asked = [self._waiting.get() for _ in range(self._waiting.qsize())]
        try:
            query_log.record(self.path, asked, self.log_days)
        except StoreError as error:
            if self.failure is None:
                logger.warning("Searches are not being logged: %s", error)
            self.failure = str(error)
        else:
            self.failure = None
