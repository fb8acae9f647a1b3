"""The frontier of a shared crawl's owner: the local one, lent out to its own engine and to the workers."""

import asyncio
import logging
import socket
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress

from intranet_crawler.cluster.background import BackgroundTasks
from intranet_crawler.cluster.channel import REDIS_ERRORS, RETRY_SECONDS, Channel
from intranet_crawler.cluster.lending import Lending
from intranet_crawler.cluster.messages import HEARTBEAT_SECONDS, LOST_SECONDS
from intranet_crawler.cluster.start_urls import StartUrls
from intranet_crawler.config.crawl import Config
from intranet_crawler.config.live import Notice
from intranet_crawler.errors import FatalError
from intranet_crawler.frontier.interface import Stats, Switch
from intranet_crawler.frontier.local import LocalFrontier
from intranet_crawler.frontier.messages import Follow, Lease, Outcome
from intranet_crawler.scope.gate import Gate
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.store.catalogue import Stamp

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 2  # at a stop, for the results that workers are about to send
_TURN_SECONDS = 0.02  # of taking reports in, so that leases go out in batches and the engine still gets its turns


class OwnerFrontier:
    def __init__(
        self, frontier: LocalFrontier, channel: Channel, start_urls: StartUrls, is_stopping: Callable[[], bool]
    ) -> None:
        self._frontier = frontier
        self._channel = channel
        self._start_urls = start_urls
        self._is_stopping = is_stopping
        self._identity = f"{socket.gethostname()}:{frontier.config.store.resolve()}"
        self._run = uuid.uuid4().hex
        self._lending = Lending(frontier, self._run)
        self._roster = self._lending.roster
        self._background = BackgroundTasks(channel, self._fail)
        self._has_mail, self._pass_has_begun = asyncio.Event(), asyncio.Event()
        self._seeded_pass: int | None = None
        self._wake: Callable[[], None] = lambda: None
        self._roll_call_due = 0.0
        self._is_open = self._is_woken = self._has_had_workers = False

    @property
    def gate(self) -> Gate:
        return self._frontier.gate

    @gate.setter
    def gate(self, gate: Gate) -> None:
        self._frontier.gate = gate

    @property
    def failure(self) -> FatalError | None:
        return self._frontier.failure

    @failure.setter
    def failure(self, error: FatalError | None) -> None:
        self._frontier.failure = error

    async def open(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        try:
            await self._channel.claim(self._identity)
            await self._channel.reports.clear()  # they answer an earlier run
        except REDIS_ERRORS as error:
            self._fail(self._channel.unusable(error))
        except FatalError as error:
            self._fail(error)
        else:
            self._is_open = True
            self._background.start(self._keep_claim, self._take_reports, self._send_dispatches, self._take_start_urls)
            await self._frontier.open(self._on_ready)

    def lease(self) -> Lease | None:
        if self._awaits_start_urls():
            return None
        waiting = self._roster.owner.waiting
        if not waiting:
            self._share()
        if not waiting and (lease := self._frontier.lease()):  # the engine has room, whatever it is still reading
            self._roster.assign(lease, [])
        return waiting.popleft() if waiting else None

    def release(self, lease: Lease, outcome: Outcome) -> None:
        self._frontier.release(lease, outcome)

    def settle(self, lease: Lease, outcome: Outcome) -> Stamp | None:
        self._roster.take_back(self._roster.owner, lease.id, outcome)
        return self._frontier.settle(lease, outcome)

    def offer(self, follow: Follow, parent: Lease | None) -> None:
        self._frontier.offer(follow, parent)

    def seen_among(self, urls: list[str]) -> set[str]:
        return self._frontier.seen_among(urls)

    def robots(self, origin: str) -> RobotsPolicy | None:
        return self._frontier.robots(origin)

    def is_finished(self) -> bool:
        return self.failure is not None or (not self._awaits_start_urls() and self._frontier.is_finished())

    def stats(self) -> Stats:
        return self._frontier.stats()

    async def reconfigure(self, config: Config, switch: Switch) -> None:
        async def switch_all(config: Config) -> None:
            self._lending.start_over(config)
            await switch(config)

        await self._frontier.reconfigure(config, switch_all)

    def show_notices(self, notices: Sequence[Notice]) -> None:
        self._frontier.show_notices(notices)

    async def close(self) -> None:
        was_open, self._is_open = self._is_open, False
        has_ended = was_open and self.is_finished() and not self.failure
        deadline = time.monotonic() + (0 if has_ended or self.failure else _GRACE_SECONDS)
        while any(worker.leases for worker in self._roster.workers.values()) and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        await self._background.stop()
        await self._frontier.close()
        if was_open:
            await self._sign_off(has_ended=has_ended)
        await self._channel.close()

    def _on_ready(self) -> None:
        """The frontier calls this in the middle of its work, and many times for one page."""
        if not self._is_woken:
            self._is_woken = True
            asyncio.get_running_loop().call_soon(self._after_ready)

    def _after_ready(self) -> None:
        self._is_woken = False
        if self._awaits_start_urls():
            self._pass_has_begun.set()
        else:
            self._share()
        self._wake()

    def _share(self) -> None:
        if self._roster.workers and self._is_open and self._channel.is_up and not self._is_stopping():
            self._lending.share()
            if any(worker.dispatch for worker in self._roster.workers.values()):
                self._has_mail.set()

    async def _send_dispatches(self) -> None:
        """What a failed push loses is taken back like any other lost lease."""
        await self._has_mail.wait()
        self._has_mail.clear()
        for worker in list(self._roster.workers.values()):
            dispatch, worker.dispatch = worker.dispatch, None
            if dispatch:
                await self._channel.dispatches(worker.name).push(dispatch)

    async def _take_reports(self) -> None:
        asked_at = time.monotonic()
        try:
            reports = await self._channel.reports.pop(HEARTBEAT_SECONDS / 2)
        except REDIS_ERRORS:
            self._call_roll(asked_at)
            raise
        turn_began = time.monotonic()
        for report in reports:
            self._has_had_workers = True
            self._lending.take(report)
            self._on_ready()
            if time.monotonic() - turn_began > _TURN_SECONDS:
                await asyncio.sleep(0)
                turn_began = time.monotonic()
        self._call_roll(asked_at)

    def _call_roll(self, as_of: float) -> None:
        """As of the last look at the reports, so that an owner that falls behind does not blame its workers."""
        if as_of >= self._roll_call_due:
            self._roll_call_due = as_of + HEARTBEAT_SECONDS / 4
            self._lending.give_up_lost(as_of)
            self._frontier.workers = self._roster.status()

    async def _keep_claim(self) -> None:
        await asyncio.sleep(HEARTBEAT_SECONDS if self._channel.is_up else 0)
        await self._channel.claim(self._identity)
        self._channel.note_contact()

    def _awaits_start_urls(self) -> bool:
        """A pass takes them first, or a short one would end before it had looked."""
        return self._frontier.pass_id not in (None, self._seeded_pass) and self._channel.is_up

    async def _take_start_urls(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(HEARTBEAT_SECONDS / 2):
                await self._pass_has_begun.wait()
        pass_id = self._frontier.pass_id
        if pass_id is None:  # between the passes of a `watch` they wait in Redis
            self._pass_has_begun.clear()
            return
        try:
            while await self._start_urls.take(self._frontier.seed):
                await asyncio.sleep(0)
        finally:
            self._pass_has_begun.clear()
            self._seeded_pass = pass_id
            self._on_ready()

    async def _sign_off(self, *, has_ended: bool) -> None:
        """After a mere stop the workers stay, for the run that resumes the pass."""
        deadline = time.monotonic() + LOST_SECONDS
        while True:
            with self._channel.outage_tolerated():
                if has_ended:
                    await self._channel.announce_end(self._run)
                await self._channel.resign(self._identity)
                return
            if not (has_ended and self._has_had_workers):
                return
            if time.monotonic() > deadline:
                logger.warning("The workers could not be told that the pass has ended; they wait for the next")
                return
            await asyncio.sleep(RETRY_SECONDS)

    def _fail(self, error: FatalError) -> None:
        self.failure = self.failure or error
        self._wake()
