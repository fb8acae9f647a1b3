"""A lease's whole life: when a URL may be lent, when its connection is free again, and when it is overdue."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from intranet_crawler import clock
from intranet_crawler.config.crawl import Config
from intranet_crawler.frontier import robots_files
from intranet_crawler.frontier.addresses import Addresses
from intranet_crawler.frontier.admission import RETRY_PRIORITY, Admission
from intranet_crawler.frontier.host_queue import HostQueue, Machine
from intranet_crawler.frontier.messages import Abandoned, Broken, Exchange, Lease, Outcome, Refused, Unreachable
from intranet_crawler.frontier.queues import Queues
from intranet_crawler.frontier.server import RobotsFetch, Server, Stage
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import Problem, Reason, Role
from intranet_crawler.store.passes import PassTable
from intranet_crawler.store.urls import UrlRow

# For one server. More would only fill memory, and have other servers' small pages queue behind its large ones.
_ALWAYS_BEING_READ, _MOST_BEING_READ, _MOST_BYTES_BEING_READ = 4, 32, 400_000
_SKIPS_PER_TURN = 200
_LONGEST_RETRY_WAIT = 60  # more is left from a clock that has been set back
_PARK_BEYOND_SECONDS = 120  # a server that asks for more is parked, so that it does not keep the pass open
_LONGEST_CRAWL_DELAY = 3600


@dataclass(slots=True)
class Loan:
    lease: Lease
    server: Server
    machine: Machine
    url_id: int
    first_try: bool
    overdue_at: float
    robots_fetch: RobotsFetch | None = None
    released: bool = False
    size: int = 0


@dataclass
class Leases:
    config: Config
    gate: Gate
    hosts: HostQueue
    passes: PassTable
    addresses: Addresses
    admission: Admission
    queues: Queues
    pass_over: Callable[[UrlRow, Server, Lease], bool]  # deals with a page that is not due

    def __post_init__(self) -> None:
        self.loans: dict[int, Loan] = {}
        self.last_id = time.time_ns() // 1000  # so that no result meant for an earlier run or pass is taken
        # Logins and rendering take several requests, and documents wait for a reader: expiry is the last resort.
        self._lifetime = 5 * self.config.timeout + 10 * self.config.read_timeout

    def lend(self) -> Lease | None:
        hosts, now = self.hosts, clock.monotonic()
        while machine := hosts.take_next(now):
            # The server with the fewest connections goes first, so that a hanging port cannot take them all.
            wanting = (server for server in machine.servers if server.wants_a_turn)
            for server in sorted(wanting, key=lambda server: (server.load.connections, server.load.turns)):
                if self._is_free(server, machine, now) and (loan := self._lend_from(server, machine, now)):
                    machine.connections += 1
                    server.load.connections += 1
                    server.load.turns += 1
                    hosts.enlist(machine)
                    self.loans[loan.lease.id] = loan
                    return loan.lease
        return None

    def release(self, loan: Loan, outcome: Outcome) -> None:
        """Frees the connection, and lets the answer set the pace."""
        if loan.released:
            return
        loan.released = True
        loan.size = outcome.exchange.size
        loan.machine.connections -= 1
        server = loan.server
        server.load.connections -= 1
        server.load.depths_being_read.append(loan.lease.depth)
        server.load.bytes_being_read += loan.size
        # Delays run from the end of an answer: the server then sees no shorter gap, wherever the request was made.
        loan.machine.quiet_until = clock.monotonic() + self._address_delay(server)
        server.pace.keep_quiet(server.robots.delay)
        if outcome.exchange.offers_tls:
            server.inventory.note_tls()
        server.wake()
        if not isinstance(outcome, Abandoned):
            self._log(loan, outcome.exchange)
            self._adjust_pace(loan, outcome)
        self.hosts.enlist(loan.machine)  # its server may have moved to another

    def end(self, loan: Loan, outcome: Outcome) -> None:
        self.release(loan, outcome)
        del self.loans[loan.lease.id]
        self.queues.lent.pop(loan.url_id, None)
        loan.server.load.depths_being_read.remove(loan.lease.depth)
        loan.server.load.bytes_being_read -= loan.size
        if loan.robots_fetch:
            loan.server.wake()
        else:
            loan.server.add_work()

    def overdue(self) -> list[Lease]:
        now = clock.monotonic()
        return [loan.lease for loan in self.loans.values() if loan.overdue_at < now]

    def _is_free(self, server: Server, machine: Machine, now: float) -> bool:
        if server.stage in (Stage.RESOLVING, Stage.REFUSED):
            return False
        limit = 1 if self._address_delay(server) else server.site.concurrency or self.config.connections
        one_at_a_time = server.pace.is_strained or server.robots.delay
        if machine.connections >= limit or (one_at_a_time and server.load.connections):
            return False
        not_before = max(machine.quiet_until, server.pace.quiet_until, server.pace.nap_until)
        if not_before > now:
            self.hosts.set_alarm(machine, not_before)
            if server.pace.quiet_until - now > _LONGEST_CRAWL_DELAY and not server.is_parked:
                server.park(Problem.DELAY, _asked_to_wait(server.pace.quiet_until - now))
            return False
        most = _MOST_BEING_READ if server.load.bytes_being_read < _MOST_BYTES_BEING_READ else _ALWAYS_BEING_READ
        return len(server.load.depths_being_read) < most

    def _lend_from(self, server: Server, machine: Machine, now: float) -> Loan | None:
        if robots_fetch := robots_files.next_fetch(server):
            lease = self._lease(server, robots_fetch.url, Role.ROBOTS)
            url_id = self.admission.note(robots_fetch.url, Role.ROBOTS)
            return Loan(lease, server, machine, url_id, True, now + self._lifetime, robots_fetch)
        if server.robots.is_awaited or not server.has_work:
            return None
        for _ in range(_SKIPS_PER_TURN):
            row = self.queues.next_row(server)
            if row is None:
                return None
            if 0 < row.due - clock.now() <= _LONGEST_RETRY_WAIT:
                self.hosts.set_alarm(machine, now + row.due - clock.now())
                return None
            if self.queues.turn_away(row, server):
                continue
            lease = self._page_lease(row, server)
            if not self.pass_over(row, server, lease) and self.queues.count_page(row, server):
                self.queues.lent[row.id] = server, row.priority
                server.set_resting(False)  # a link from elsewhere can give a resting server a new page
                overdue_at = now + self._lifetime_of(lease)
                return Loan(lease, server, machine, row.id, not row.attempts, overdue_at)
        self.hosts.set_alarm(machine, clock.monotonic() + 0.001)  # let the event loop breathe
        return None

    def _lifetime_of(self, lease: Lease) -> float:
        config = self.config
        if lease.may_take_long and config.ocr_for(config.sites.options(lease.url, lease.address)):
            return self._lifetime + _MOST_BEING_READ * config.ocr_timeout  # scans wait for one another
        return self._lifetime

    def _page_lease(self, row: UrlRow, server: Server) -> Lease:
        lease = self._lease(server, row.url, row.role)
        lease.depth = row.depth
        lease.attempts = row.attempts
        lease.request = row.request
        lease.fetch_as = row.fetch_as
        lease.is_last_in_line = row.priority >= RETRY_PRIORITY
        lease.referrer = self.queues.urls.url_of(row.referrer) if row.referrer else None
        lease.validators = self.queues.validators(row, server)
        return lease

    def _lease(self, server: Server, url: str, role: str) -> Lease:
        assert server.address
        self.last_id += 1
        return Lease(
            id=self.last_id,
            url=url,
            address=server.address,
            role=role,
            pause=max(self._address_delay(server), server.robots.delay),
            login_refused=bool(server.row.login_refused),
            offers_tls=bool(server.row.offers_tls),
        )

    def _address_delay(self, server: Server) -> float:
        return self.config.delay if server.site.delay is None else server.site.delay

    def _log(self, loan: Loan, exchange: Exchange) -> None:
        log = self.passes.log_request
        for url, status in exchange.earlier:
            kept = self.gate.as_kept(urls.normalize(url) or loan.lease.url)
            log(self.admission.note(kept, Role.REQUEST), status, 0, 0)
        log(loan.url_id, exchange.status, exchange.size, exchange.seconds)

    def _adjust_pace(self, loan: Loan, outcome: Outcome) -> None:
        server = loan.server
        status = outcome.exchange.status or 0
        match outcome:
            case Unreachable(error):
                self.addresses.unreachable(server, error)
            case Broken(error):
                self._slow_down(loan, outcome.exchange, error)
            case _ if status >= 500 or status == 429:
                server.inventory.heard_from(outcome.exchange)
                self._slow_down(loan, outcome.exchange, f"HTTP {status}")
            case _:
                is_our_error = isinstance(outcome, Refused) and outcome.refusal.reason == Reason.ERROR
                if status or not is_our_error:
                    server.inventory.heard_from(outcome.exchange)
                if loan.robots_fetch is None:
                    server.unpark()
                    server.pace.nap(server.pace.answered(outcome.exchange.seconds))

    def _slow_down(self, loan: Loan, exchange: Exchange, error: str) -> None:
        server = loan.server
        pause = server.pace.erred(exchange.status, first_try=loan.first_try)
        wait = exchange.retry_after or 0
        server.pace.keep_quiet(wait)
        if wait > max(_PARK_BEYOND_SECONDS, self.config.host_wait):
            server.park(Problem.DELAY, _asked_to_wait(wait))
        elif server.pace.is_down:
            kind = Problem.BUSY if exchange.status else Problem.UNREACHABLE
            server.park(kind, f"one request after another fails: {error}")
        elif loan.robots_fetch is None and exchange.retry_after is None:
            server.pace.nap(pause)


def _asked_to_wait(seconds: float) -> str:
    return f"it asked us to wait until {time.strftime('%Y-%m-%d %H:%M', time.localtime(clock.now() + seconds))}"
