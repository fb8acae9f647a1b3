"""The frontier of a worker, which keeps nothing: its rules and leases come from Redis, and its results go there."""

import asyncio
import logging
import os
import secrets
import socket
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from redis.exceptions import AuthenticationError, ResponseError

from intranet_crawler import __version__
from intranet_crawler.cluster.background import BackgroundTasks
from intranet_crawler.cluster.channel import RETRY_SECONDS, Channel
from intranet_crawler.cluster.messages import HEARTBEAT_SECONDS, STALE_SECONDS, Offer, Report
from intranet_crawler.cluster.outbox import Outbox
from intranet_crawler.cluster.rules import Rules, capacity_of, under_rules
from intranet_crawler.config.crawl import Config
from intranet_crawler.config.live import Notice
from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.frontier.interface import Stats, Switch
from intranet_crawler.frontier.messages import Abandoned, Broken, Follow, Lease, Outcome, Read, Unchanged
from intranet_crawler.recent import Recent
from intranet_crawler.scope.gate import Gate, Scope
from intranet_crawler.scope.places import Places
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.store.catalogue import Stamp

logger = logging.getLogger(__name__)


class WorkerFrontier:
    def __init__(
        self,
        config: Config,
        channel: Channel,
        reconfigure: Switch,
        is_stopping: Callable[[], bool],
    ) -> None:
        self.gate = Gate(Scope())  # nothing is in scope until the owner says so
        self.failure: FatalError | None = None
        self.name = f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"
        self._config = config
        self._channel = channel
        self._inbox = channel.dispatches(self.name)
        self._reconfigure = reconfigure
        self._is_stopping = is_stopping
        self._background = BackgroundTasks(channel, self._fail)
        self._outbox = Outbox()
        self._rules: Rules | None = None
        self._refused_run: str | None = None
        self._waiting: deque[tuple[Lease, float]] = deque()  # each with the moment that it goes stale
        self._held: set[int] = set()
        self._seen: Recent[str, bool] = Recent(25_000)
        self._stats = Stats()
        self._wake: Callable[[], None] = lambda: None
        self._heartbeat_due = 0.0
        self._has_owner: bool | None = None
        self._earlier_end: bytes | None = None  # of a pass from before this worker's time
        self._has_ended = False

    async def open(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._background.start(self._report, self._receive)

    def lease(self) -> Lease | None:
        self._give_back_stale()
        return self._waiting.popleft()[0] if self._waiting and not self.is_finished() else None

    def release(self, lease: Lease, outcome: Outcome) -> None:
        self._outbox.release(lease.id, outcome)

    def settle(self, lease: Lease, outcome: Outcome) -> Stamp | None:
        self._held.discard(lease.id)
        if isinstance(outcome, Unchanged) or (isinstance(outcome, Read) and outcome.documents):
            self._stats.pages += 1
        elif isinstance(outcome, Broken) or (outcome.exchange.status or 0) >= 400:
            self._stats.errors += 1
        self._outbox.settle(lease.id, outcome)
        return None

    def offer(self, follow: Follow, parent: Lease | None) -> None:
        if not self._outbox.offer(Offer(follow, parent)):
            logger.warning("Dropped the request for %s: too many wait for the owner already", follow.url)

    def seen_among(self, urls: list[str]) -> set[str]:
        return set(filter(self._seen.get, urls))

    def robots(self, origin: str) -> RobotsPolicy | None:
        return None

    def is_finished(self) -> bool:
        return self._has_ended or self.failure is not None

    def stats(self) -> Stats:
        self._stats.leases, self._stats.queued = len(self._held), len(self._waiting)
        return self._stats

    async def reconfigure(self, config: Config, switch: Switch) -> None:
        """Every live setting that a worker uses comes from the owner."""

    def show_notices(self, notices: Sequence[Notice]) -> None:
        """They are in its log."""

    async def close(self) -> None:
        await self._background.stop()
        if self._channel.is_up:
            with self._channel.outage_tolerated():
                if self._has_owner and not self._has_ended:
                    while self._outbox.settled:
                        await self._send()
                    await self._send(leaving=True)  # which gives back every other lease
                await self._inbox.clear()
        await self._channel.close()

    async def _receive(self) -> None:
        for dispatch in await self._inbox.pop(HEARTBEAT_SECONDS):
            if dispatch.rules:
                await self._adopt(dispatch.rules)
            for url in dispatch.seen:
                self._seen.put(url, True)
            for lease in dispatch.leases:
                self._held.add(lease.id)
                self._waiting.append((lease, dispatch.clock + STALE_SECONDS))
            self._wake()

    async def _adopt(self, rules: Rules) -> None:
        if self._rules is None or rules.run != self._rules.run:
            self._give_back_stale(everything=True)
            config = self._config_under(rules)
            if config is None:
                return
            await self._reconfigure(config)
            logger.info("Working for the crawl %s as %s", self._channel.name, self.name)
        if self._rules is None or rules.edition != self._rules.edition:
            self._rules, self.gate = rules, Gate(rules.scope, Places(rules.servers, rules.names))
            self._seen.clear()
            self._outbox.has_mail.set()  # no lease comes until the owner knows

    def _config_under(self, rules: Rules) -> Config | None:
        """An edit on the owner must not end its workers. One that cannot follow gets no leases, and the rules again."""
        try:
            return under_rules(self._config, rules)
        except ConfigError as error:
            if self._rules is None or rules.version != __version__:
                raise
            if rules.run != self._refused_run:
                logger.error("Waiting, since %s", error)
            self._refused_run = rules.run
            return None

    async def _report(self) -> None:
        if self._has_owner:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._heartbeat_due - time.monotonic()):
                    await self._outbox.has_mail.wait()
        is_heartbeat = time.monotonic() >= self._heartbeat_due or not self._channel.is_up
        if is_heartbeat:
            self._give_back_stale()
            await self._look()
        if self._has_owner:
            await self._send(is_heartbeat=is_heartbeat)
        else:  # nobody would read the reports, so they would only fill Redis
            await asyncio.sleep(RETRY_SECONDS)

    async def _look(self) -> None:
        try:
            has_owner, ended = await self._channel.look()
        except (AuthenticationError, ResponseError) as error:
            if self._earlier_end is not None:
                raise
            raise self._channel.unusable(error) from None
        self._channel.note_contact()
        if self._earlier_end is None:
            self._earlier_end = ended
        if ended and ended != self._earlier_end and not self._config.watch:
            self._has_ended = True
            self._wake()
        elif not has_owner and self._has_owner is not False:
            logger.info("Waiting for the owner of the crawl %s", self._channel.name)
        self._has_owner = has_owner

    async def _send(self, *, is_heartbeat: bool = False, leaving: bool = False) -> None:
        report = Report(
            worker=self.name,
            clock=time.monotonic(),
            capacity=0 if self._is_stopping() else capacity_of(self._config),
            edition=self._rules.edition if self._rules else "",
            held=[*self._held, *self._outbox.settled] if is_heartbeat else None,
            leaving=leaving,
        )
        self._outbox.fill(report)
        await self._channel.reports.push(report)
        self._outbox.sent(report)
        if is_heartbeat:
            self._heartbeat_due = report.clock + HEARTBEAT_SECONDS

    def _give_back_stale(self, *, everything: bool = False) -> None:
        """The owner may have lent their servers' connections to others by now."""
        while self._waiting and (everything or self._waiting[0][1] < time.monotonic()):
            self.settle(self._waiting.popleft()[0], Abandoned())

    def _fail(self, error: FatalError) -> None:
        self.failure = self.failure or error
        self._wake()
