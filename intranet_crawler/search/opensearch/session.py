"""The calls that answer one request. They block, and together have one deadline."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

from intranet_crawler.search.opensearch.server import Json, Reply, SearchServer

T = TypeVar("T")


class Session:
    def __init__(self, server: SearchServer, loop: asyncio.AbstractEventLoop, index: str, seconds: float) -> None:
        """`loop` runs in another thread."""
        self._server = server
        self._loop = loop
        self._index = index
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    def call(self, method: str, path: str, body: object, *, accept: tuple[int, ...]) -> Reply:
        """`path` is below the index."""
        return self._run(self._server.call(method, f"/{self._index}{path}", body, accept=accept))

    def search(self, body: Json, **parameters: str) -> Json:
        return self._run(self._server.search(self._index, body, **parameters))

    def rows(self, query: Json, columns: list[Any], limit: int) -> list[list[Any]]:
        return self._run(self._server.rows(self._index, query, columns, limit))

    def _run(self, call: Coroutine[Any, Any, T]) -> T:
        running = asyncio.run_coroutine_threadsafe(call, self._loop)
        try:
            return running.result(max(self._deadline - time.monotonic(), 0))
        except TimeoutError:
            running.cancel()  # that closes the connection, on which the server gives up the search
            raise self._server.error(f"has not answered within {self._seconds:g} seconds") from None
