"""The frontier of the process that owns the store: passes, transactions and timers around the rest of this package.

During a pass a transaction is always open, and a timer commits it between calls. So a page's record, its links and its
URL's new state reach the disk together or not at all.
"""

import asyncio
import functools
import logging
import math
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Concatenate, ParamSpec, TypeVar

from msgspec.structs import replace

from intranet_crawler import clock
from intranet_crawler.config.crawl import Config
from intranet_crawler.config.live import Notice
from intranet_crawler.config.recipe import recipe_of
from intranet_crawler.discovery.names import Resolver, look_up
from intranet_crawler.errors import FatalError
from intranet_crawler.frontier import recrawls, restrictions
from intranet_crawler.frontier.crawl_pass import CrawlPass
from intranet_crawler.frontier.host_queue import HostQueue
from intranet_crawler.frontier.interface import Stats, Switch
from intranet_crawler.frontier.messages import Follow, Lease, Outcome, RawCopy, Read
from intranet_crawler.frontier.new_settings import carry_over
from intranet_crawler.frontier.schedule import Schedule
from intranet_crawler.frontier.tasks import Tasks
from intranet_crawler.scope.gate import Gate
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.store.catalogue import Stamp
from intranet_crawler.store.database import CrawlDatabase, store_error
from intranet_crawler.store.notices import store_notices
from intranet_crawler.store.recrawls import store_recipe
from intranet_crawler.store.tables import Tables

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

# A kill costs the work since the last commit, which the next run does again. A commit rewrites every index page that
# was touched, so a large and busy store waits longer, and spends about a twenty-fifth of its time on them.
_COMMIT_SECONDS, _LONGEST_COMMIT_SECONDS, _WORK_PER_COMMIT = 0.5, 2.0, 25
_LOOK_UP_SECONDS = 3600
_SWITCH_TENTHS = 20  # of a second, for the leases that are out when new settings come; the rest are lent again
_GAP_AFTER_COMMIT = 0.001  # lets `remove` in; see database.editing


def _unless_failed(
    method: Callable[Concatenate["LocalFrontier", P], T],
) -> Callable[Concatenate["LocalFrontier", P], T | None]:
    """After any error nothing more is done or committed, so the store keeps its last whole state."""

    @functools.wraps(method)
    def guarded(self: "LocalFrontier", /, *args: P.args, **kwargs: P.kwargs) -> T | None:
        if self.failure:
            return None
        try:
            return method(self, *args, **kwargs)
        except Exception as error:
            self._fail(error)
            return None

    return guarded


class LocalFrontier:
    pass_class: type[CrawlPass] = CrawlPass

    def __init__(
        self,
        config: Config,
        *,
        spider: str = "intranet",
        refetch: bool = False,
        on_pass_end: Callable[[], object] = lambda: None,
        on_published: Callable[[str, RawCopy], object] = lambda url, copy: None,
        resolver: Resolver | None = None,
    ) -> None:
        self.config = config
        self.failure: FatalError | None = None
        self.workers: list[dict[str, object]] = []  # for `status`
        self._refetch = refetch
        self._spider = spider
        self._on_pass_end = on_pass_end
        self._on_published = on_published
        self._database = CrawlDatabase(config.store, gives_way=config.recrawl_job is not None)
        self._tables = Tables(self._database.db)
        self._ledger = self._tables.catalogue.ledger
        self.gate = Gate(config.scope, self._ledger.places)
        self._resolver = resolver or Resolver(config.dns_timeout)
        self._stats = Stats()
        self._pass: CrawlPass | None = None
        self._schedule = Schedule(config, self._tables.servers.hours_of)
        self._next_pass: tuple[float, float] | None = None  # by the wall clock and the monotonic one
        self._looked_up_at = 0.0
        self._shown_pass = 0
        self._finished = False
        self._is_switching = False
        self._delays_left: dict[str, float] = {}
        self._turn = asyncio.Lock()  # held while a pass is begun or the settings are switched
        self._wake: Callable[[], None] = lambda: None
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at = math.inf
        self._tasks: list[asyncio.Task[None]] = []

    async def open(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        await self._look_up_rules()
        self._adopt_settings()
        self.show_notices(())
        self._start_pass()
        self._wake()
        self._tasks.append(asyncio.create_task(self._keep_house()))

    @_unless_failed
    def lease(self) -> Lease | None:
        if self._pass is None or self._is_switching:
            return None
        lease = self._pass.leases.lend()
        if lease is None:
            self._set_alarm(self._pass.hosts.next_alarm)
        return lease

    @_unless_failed
    def release(self, lease: Lease, outcome: Outcome) -> None:
        if self._pass and (loan := self._pass.leases.loans.get(lease.id)):
            self._pass.leases.release(loan, outcome)

    @_unless_failed
    def settle(self, lease: Lease, outcome: Outcome) -> Stamp | None:
        stamp = self._pass.settle(lease, outcome) if self._pass else None
        if stamp and stamp.published and isinstance(outcome, Read) and outcome.raw_copy:
            self._on_published(stamp.url, outcome.raw_copy)
        return stamp

    @_unless_failed
    def offer(self, follow: Follow, parent: Lease | None) -> None:
        if self._pass:
            self._pass.offer(follow, parent)

    @_unless_failed
    def seed(self, follows: list[Follow]) -> bool:
        """Offers start URLs. True once they are on disk."""
        for follow in follows:
            self.offer(follow, None)
        if self._pass:
            self._commit()
        return self._pass is not None and not self.failure

    @property
    def pass_id(self) -> int | None:
        """None between the passes of a `watch`."""
        return self._pass.servers.latest_pass.id if self._pass else None

    def seen_among(self, urls: list[str]) -> set[str]:
        return self._pass.admission.seen_among(urls) if self._pass else set()

    def robots(self, origin: str) -> RobotsPolicy | None:
        server = self._pass.servers.known(origin) if self._pass else None
        return server.robots.current if server else None

    def is_finished(self) -> bool:
        self._end_pass_if_over()
        return self._finished or self.failure is not None

    def stats(self) -> Stats:
        self._stats.leases = len(self._pass.leases.loans) if self._pass else 0
        self._stats.workers = len(self.workers)
        return self._stats

    async def reconfigure(self, config: Config, switch: Switch) -> None:
        """As if the crawl were stopped and resumed, so that no part can be left with the old settings."""
        async with self._turn:
            self._is_switching = True
            for _ in range(_SWITCH_TENTHS):
                if self._pass and self._pass.leases.loans:
                    await asyncio.sleep(0.1)
            if self._finished:
                return
            self._carry_over(config)
            await switch(config)
            await self._look_up_rules()
            self._adopt_settings()
            self._is_switching = False
            self._start_pass()
            self._wake()

    @_unless_failed
    def show_notices(self, notices: Sequence[Notice]) -> None:
        if self._finished:
            return
        is_between_passes = not self._database.db.in_transaction
        self._begin()
        store_notices(self._database.db, notices)
        if is_between_passes:
            self._database.commit()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        async with self._turn:
            if self._pass:
                self._pass.tasks.cancel()
                self._sign_off()
            self._pass, self._finished = None, True
        self._set_alarm(math.inf)
        self._resolver.close()
        self._database.close()

    async def _look_up_rules(self) -> None:
        """A rule covers the addresses of its name, and that may have moved."""
        self._looked_up_at = clock.monotonic()
        try:
            bans = [*self.config.scope.exclude, *self._tables.servers.removals()]
            rules = [rule.pattern for rule in (*self.config.rules, *self._ledger.rules) if rule.is_restriction]
            known_names = [*self._ledger.places.known_names(), *self.config.names]
            resolved = await look_up(TargetSet(bans + rules), known_names, self._resolver)
            restrictions.warn_of_unresolved(TargetSet(bans), resolved, self._ledger.places)
            self._database.begin()
            for name, addresses in resolved.items():
                if addresses:
                    self._ledger.learn_addresses(name, addresses)
            self._heed_removals()
        except sqlite3.Error as error:
            self._fail(error)

    @_unless_failed
    def _carry_over(self, config: Config) -> None:
        if self._pass:
            self._pass.interrupt()
            self._sign_off()
        self._next_pass = None
        self._begin()
        carry_over(self.config, config, self._tables, self._schedule)
        self.config = config

    @_unless_failed
    def _adopt_settings(self) -> None:
        """Their rules hold at once, whether or not their sites answer."""
        store_recipe(self._database.db, self.config.definition, recipe_of(self.config, self._spider))
        self._ledger.adopt(self.config.rules, lambda each: self.gate.server_scope(each.origin, each.address).folders)
        restrictions.warn_of_left_overs(self._ledger.rules)

    @_unless_failed
    def _start_pass(self) -> None:
        self._tables.passes.bring_back_the_future()
        hosts = HostQueue(self._wake, self._delays_left)
        parts = self._tables, self._schedule, self._resolver, hosts, Tasks(self._fail)
        self._pass = self.pass_class(self.config, self.gate, *parts, refetch=self._refetch or self.config.refetch)
        self._stats = self._pass.stats
        record = self._pass.servers.latest_pass
        logger.info("%s pass %d in %s", "Resuming" if record.resumed else "Starting", record.id, self.config.store)
        self._show_scope()
        self._pass.start()
        self.upkeep()

    @_unless_failed
    def _end_pass_if_over(self) -> None:
        if self._pass is None or not self._pass.is_over():
            return
        self._pass.end()
        if self._schedule.is_first_pass and not self.config.discover_only:
            restrictions.warn_of_likely_mistakes(self._ledger, self.config.rules)
        # A pass that only tried a sleeping server, or only swept, has nothing to sum up.
        is_news = self._schedule.is_first_pass or self._stats.pages
        self._schedule.is_first_pass = False
        due = self._pass.next_due() if self.config.watch else None
        self._tables.passes.announce_next(self._pass.shown_pass, due)
        self._sign_off()
        if self.failure:
            return
        if due is None:
            self._finished = True
            self._wake()
            return
        if is_news:
            self._on_pass_end()
        wait = max(due - clock.now(), 0)
        self._next_pass = due, clock.monotonic() + wait
        logger.info(
            "The next pass starts at %s", time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(clock.now() + wait))
        )

    @_unless_failed
    def _sign_off(self) -> None:
        """Commits, and leaves the store free."""
        if self._pass:
            self._pass.backlog.finish()
            self._pass.keep_lessons()
            self._delays_left = self._pass.hosts.delays_left(clock.monotonic())
        self._report(running=False)
        self._database.commit()
        self._pass = None

    async def _keep_house(self) -> None:
        took = 0.0
        while not self.failure:
            await asyncio.sleep(min(max(_WORK_PER_COMMIT * took, _COMMIT_SECONDS), _LONGEST_COMMIT_SECONDS))
            async with self._turn:
                await self.keep_time()
            began = time.monotonic()
            self.upkeep()
            took = time.monotonic() - began

    async def keep_time(self) -> None:
        """Ends a pass that is over, and begins one that is due."""
        self._end_pass_if_over()
        if self._next_pass:
            # By either clock: one stands still while the machine sleeps, and the other can be set back.
            due, due_in_this_run = self._next_pass
            if clock.now() >= due or clock.monotonic() >= due_in_this_run or self._is_recrawl_waiting():
                self._next_pass = None
                await self._look_up_rules()
                self._start_pass()
                self._wake()
        elif self._pass and clock.monotonic() - self._looked_up_at > _LOOK_UP_SECONDS:
            self._pass.tasks.spawn(self._look_up_rules())

    @_unless_failed
    def _is_recrawl_waiting(self) -> bool:
        requests = () if self.config.discover_only else self._tables.recrawls.pending()
        return any(recrawls.is_for(self.gate, request) for request in requests)

    @_unless_failed
    def upkeep(self) -> None:
        """Takes back overdue leases, tends parked servers, and commits."""
        if self._pass and not self._pass.backlog:
            self._pass.upkeep()
            self._report(running=True)
            self._commit()

    def _report(self, *, running: bool) -> None:
        assert self._pass
        self._pass.report()
        self._pass.servers.save(*self._pass.servers)
        if self._shown_pass != self._pass.shown_pass:
            self._shown_pass = self._pass.shown_pass
            self._tables.passes.make_current(self._shown_pass, self.config.ports if self.config.sweep else ())
        self._tables.passes.report(self._shown_pass, running=running, workers=self.workers if running else [])

    def _commit(self) -> None:
        assert self._pass
        self._pass.backlog.finish()
        self._pass.servers.save(*self._pass.servers)
        self._database.commit()
        time.sleep(_GAP_AFTER_COMMIT)
        self._begin()

    def _begin(self) -> None:
        if self._database.begin():
            self._heed_removals()

    def _heed_removals(self) -> None:
        self._ledger.heed_removals()
        removed = self._tables.servers.removals()
        scope = replace(self.config.scope, removed=removed, removed_matches=self._tables.servers.removed_matches())
        self.gate.set_scope(scope)
        self._show_scope()

    def _show_scope(self) -> None:
        if self._pass:
            self._tables.passes.set_scope(self._pass.shown_pass, self.gate.scope)

    def _set_alarm(self, moment: float) -> None:
        if moment == self._alarm_at:
            return
        if self._alarm:
            self._alarm.cancel()
        self._alarm, self._alarm_at = None, moment
        if moment < math.inf:
            # The loop's clock counts whole milliseconds, and must not ring early.
            self._alarm = asyncio.get_running_loop().call_later(moment - clock.monotonic() + 0.001, self._ring)

    def _ring(self) -> None:
        self._alarm, self._alarm_at = None, math.inf
        self._wake()

    def _fail(self, error: BaseException) -> None:
        if self.failure:
            return
        # The other kinds of DatabaseError are bugs of ours.
        if isinstance(error, sqlite3.OperationalError) or type(error) is sqlite3.DatabaseError:
            self.failure = store_error(self.config.store, error)
        else:
            logger.error("The frontier failed", exc_info=error)
            self.failure = FatalError(f"the crawl stopped on an unexpected error: {error!r}")
        self._wake()
