"""The tasks that a shared frontier keeps running beside the crawl."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from intranet_crawler.cluster.channel import RETRY_SECONDS, Channel
from intranet_crawler.errors import FatalError

logger = logging.getLogger(__name__)


class BackgroundTasks:
    """Each task is one step, repeated. An outage delays the next step, and any other error ends the crawl."""

    def __init__(self, channel: Channel, fail: Callable[[FatalError], None]) -> None:
        self._channel = channel
        self._fail = fail
        self._tasks: list[asyncio.Task[None]] = []

    def start(self, *steps: Callable[[], Awaitable[None]]) -> None:
        self._tasks += [asyncio.create_task(self._repeat(step)) for step in steps]

    async def stop(self) -> None:
        tasks, self._tasks = self._tasks, []
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _repeat(self, step: Callable[[], Awaitable[None]]) -> None:
        try:
            while self._tasks:  # the Redis client can turn a cancellation into an error of its own
                with self._channel.outage_tolerated():
                    await step()
                    continue
                await asyncio.sleep(RETRY_SECONDS)
        except FatalError as error:
            self._fail(error)
        except Exception as error:
            logger.exception("Sharing the crawl failed")
            self._fail(FatalError(f"the crawl stopped on an unexpected error: {error!r}"))
