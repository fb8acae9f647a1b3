"""The requests that one fetch takes."""

import asyncio
from dataclasses import replace

from intranet_crawler.fetch.client import Line
from intranet_crawler.fetch.messages import Answer, Ask


class Trail:
    """Paces the requests, and lists them for the request log."""

    def __init__(self, pause: float) -> None:
        self._pause = pause
        self._steps: list[tuple[str, Answer]] = []

    async def send(
        self, line: Line, ask: Ask, headers: dict[str, str] | None = None, *, hide_query: bool = False
    ) -> Answer:
        if self._steps and self._pause:
            await asyncio.sleep(self._pause)
        answer = await line.send(ask, headers)
        self.note(ask.url.partition("?")[0] if hide_query else ask.url, answer)
        return answer

    def note(self, url: str, answer: Answer) -> None:
        self._steps.append((url, answer))

    def end_with(self, answer: Answer) -> Answer:
        return replace(answer, earlier=[(url, step.status) for url, step in self._steps if step is not answer])
