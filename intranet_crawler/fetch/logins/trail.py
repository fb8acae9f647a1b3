"""The requests that one fetch takes."""

import asyncio
from dataclasses import replace

from intranet_crawler.fetch.http.client import Line
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse


class Trail:
    """Paces the requests, and lists them for the request log."""

    def __init__(self, pause: float) -> None:
        self._pause = pause
        self._steps: list[tuple[str, FetchResponse]] = []

    async def send(
        self, line: Line, request: FetchRequest, headers: dict[str, str] | None = None, *, hide_query: bool = False
    ) -> FetchResponse:
        if self._steps and self._pause:
            await asyncio.sleep(self._pause)
        response = await line.send(request, headers)
        self.note(request.url.partition("?")[0] if hide_query else request.url, response)
        return response

    def note(self, url: str, response: FetchResponse) -> None:
        self._steps.append((url, response))

    def end_with(self, response: FetchResponse) -> FetchResponse:
        return replace(response, earlier=[(url, step.status) for url, step in self._steps if step is not response])
