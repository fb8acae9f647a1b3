"""Following the store beside a running crawl, which a search server's troubles must never disturb."""

import asyncio
import logging
import time
from contextlib import suppress
from pathlib import Path

from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.errors import FatalError
from intranet_crawler.search.opensearch.bulk import Tally
from intranet_crawler.search.opensearch.follower import OpenSearchFollower
from intranet_crawler.search.opensearch.server import SearchServer
from intranet_crawler.store.database import reading
from intranet_crawler.text.wording import harmless

logger = logging.getLogger(__name__)

_PAUSE = 2.0  # seconds between looks at the store, doubled after each failure
_LONGEST_PAUSE = 60.0
_SECONDS_BETWEEN_RENEWALS = 300  # of link texts, which has pages sent a second time


class LiveFeed:
    def __init__(self, store: Path, settings: SearchSettings) -> None:
        self.tally = Tally()
        self._store = store
        self._settings = settings
        self._task: asyncio.Task[None] | None = None
        self._trouble: str | None = None
        self._refusals_logged = 0

    def start(self) -> None:
        self._task = asyncio.create_task(self._follow())

    async def finish(self, patience: float | None) -> None:
        """Sends what is left, for at most `patience` seconds, or until the first failure."""
        if self._task:
            self._task.cancel()
            with suppress(asyncio.CancelledError):
                await self._task
        try:
            async with asyncio.timeout(patience):
                trouble = await self._catch_up(renews_ties=True)
        except TimeoutError:
            trouble = "the crawl was stopped"
        if trouble:
            logger.warning(
                "The index %s is behind: %s. The next crawl or `export opensearch` sends the rest.",
                self._settings.index,
                trouble,
            )
        else:
            logger.info("The index %s is up to date: %s", self._settings.index, self.tally)

    async def _follow(self) -> None:
        pause = _PAUSE
        renewed_at = time.monotonic()
        while True:
            await asyncio.sleep(pause)
            is_due = time.monotonic() - renewed_at > _SECONDS_BETWEEN_RENEWALS
            trouble = await self._catch_up(renews_ties=is_due)
            if is_due:
                renewed_at = time.monotonic()
            if trouble and not self._trouble:
                logger.warning("The index %s has to wait: %s. The crawl goes on.", self._settings.index, trouble)
            elif self._trouble and not trouble:
                logger.info("The index %s has caught up", self._settings.index)
            self._trouble = trouble
            pause = min(2 * pause, _LONGEST_PAUSE) if trouble else _PAUSE

    async def _catch_up(self, *, renews_ties: bool) -> str | None:
        """Returns what kept it from catching up."""
        try:
            with reading(self._store) as db:
                async with SearchServer(self._settings) as server:
                    await OpenSearchFollower(db, server, self._settings, self.tally).follow(renews_ties=renews_ties)
        except FatalError as error:
            return harmless(str(error))
        finally:
            for refusal in self.tally.refusals[self._refusals_logged :]:
                logger.warning("The index %s refused %s", self._settings.index, harmless(refusal))
            self._refusals_logged = len(self.tally.refusals)
        return None
