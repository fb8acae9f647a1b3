"""A lease's whole life: when a URL may be lent, when its connection is free again, and when it is overdue."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from intranet_crawler import clock
from intranet_crawler.documents.document import Validators
from intranet_crawler.extract import formats
from intranet_crawler.frontier.admission import RETRY_PRIORITY, Admission, tier_of
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.first_contact import FirstContact
from intranet_crawler.frontier.host_queue import Machine
from intranet_crawler.frontier.login_walls import LoginWalls
from intranet_crawler.frontier.messages import Abandoned, Broken, Exchange, Lease, Outcome, Refused, Unreachable
from intranet_crawler.frontier.server import RobotsFetch, Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.states import Problem, Reason, Refusal, Role, State
from intranet_crawler.store.urls import UrlRow

_ANY = range(-(2**62), 2**62)
_FRESH = range(-(2**62), RETRY_PRIORITY)
_UNPROMISING = range(RETRY_PRIORITY)
_EXPLORE_EVERY = 8  # in a focused crawl, so that a topic behind unrelated pages is still reached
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
    priority: int = 0


class Leases:
    def __init__(
        self,
        context: Context,
        servers: Servers,
        admission: Admission,
        first_contact: FirstContact,
        walls: LoginWalls,
        pass_over: Callable[[UrlRow, Server, Lease], bool],
    ) -> None:
        self._context = context
        self._config = context.config
        self._servers = servers
        self._admission = admission
        self._first_contact = first_contact
        self._walls = walls
        self._pass_over = pass_over  # deals with a page that is not due
        self._lent_urls: set[int] = set()
        self.last_id = time.time_ns() // 1000  # so that no result meant for an earlier run or pass is taken
        # Logins and rendering take several requests, and documents wait for a reader: expiry is the last resort.
        self._lifetime = 5 * self._config.timeout + 10 * self._config.read_timeout
        self.loans: dict[int, Loan] = {}

    def lend(self) -> Lease | None:
        hosts, now = self._context.hosts, clock.monotonic()
        while machine := hosts.take_next(now):
            # The server with the fewest connections goes first, so that a hanging port cannot take them all.
            wanting = (server for server in machine.servers if server.wants_a_turn)
            for server in sorted(wanting, key=lambda server: (server.load.connections, server.load.turns)):
                if self._is_free(server, machine, now) and (loan := self._lend_from(server, machine, now)):
                    machine.connections += 1
                    server.begin_download()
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
        loan.machine.quiet_until = clock.monotonic() + self._address_delay(loan.server)
        loan.server.end_download(loan.lease.depth, loan.size)
        if outcome.exchange.offers_tls:
            loan.server.note_tls_offer()
        if not isinstance(outcome, Abandoned):
            self._log(loan, outcome.exchange)
            self._adjust_pace(loan, outcome)
        self._context.hosts.enlist(loan.machine)  # its server may have moved to another

    def end(self, loan: Loan, outcome: Outcome) -> None:
        self.release(loan, outcome)
        del self.loans[loan.lease.id]
        self._lent_urls.discard(loan.url_id)
        loan.server.end_reading(loan.lease.depth, loan.size)
        if loan.robots_fetch is None:
            loan.server.add_work()

    def overdue(self) -> list[Lease]:
        now = clock.monotonic()
        return [loan.lease for loan in self.loans.values() if loan.overdue_at < now]

    def _is_free(self, server: Server, machine: Machine, now: float) -> bool:
        if server.stage in (Stage.RESOLVING, Stage.REFUSED):
            return False
        limit = 1 if self._address_delay(server) else server.site.concurrency or self._config.connections
        one_at_a_time = server.pace.is_strained or server.crawl_delay
        if machine.connections >= limit or (one_at_a_time and server.load.connections):
            return False
        not_before = max(machine.quiet_until, server.quiet_until, server.nap_until)
        if not_before > now:
            self._context.hosts.set_alarm(machine, not_before)
            if server.quiet_until - now > _LONGEST_CRAWL_DELAY and not server.is_parked:
                server.park(Problem.DELAY, _asked_to_wait(server.quiet_until - now))
            return False
        most = _MOST_BEING_READ if server.load.bytes_being_read < _MOST_BYTES_BEING_READ else _ALWAYS_BEING_READ
        return len(server.load.depths_being_read) < most

    def _lend_from(self, server: Server, machine: Machine, now: float) -> Loan | None:
        if robots_fetch := server.next_robots_fetch():
            lease = self._lease(server, robots_fetch.url, Role.ROBOTS)
            url_id = self._admission.note(robots_fetch.url, Role.ROBOTS)
            return Loan(lease, server, machine, url_id, True, now + self._lifetime, robots_fetch)
        if server.awaits_robots or not server.has_work:
            return None
        for _ in range(_SKIPS_PER_TURN):
            row = self._next_row(server)
            if row is None:
                return None
            if 0 < row.due - clock.now() <= _LONGEST_RETRY_WAIT:
                self._context.hosts.set_alarm(machine, now + row.due - clock.now())
                return None
            if self._is_turned_away(row, server):
                continue
            lease = self._page_lease(row, server)
            if not self._pass_over(row, server, lease) and self._fits_budget(row, server):
                self._lent_urls.add(row.id)
                server.reopen_visit()
                overdue_at = now + self._lifetime_of(lease)
                return Loan(lease, server, machine, row.id, not row.attempts, overdue_at, priority=row.priority)
        self._context.hosts.set_alarm(machine, clock.monotonic() + 0.001)  # let the event loop breathe
        return None

    def _lifetime_of(self, lease: Lease) -> float:
        config = self._config
        if lease.may_take_long and config.ocr_for(config.sites.options(lease.url, lease.address)):
            return self._lifetime + _MOST_BEING_READ * config.ocr_timeout  # scans wait for one another
        return self._lifetime

    def _next_row(self, server: Server) -> UrlRow | None:
        if server.stage is Stage.FIRST_CONTACT:
            row = self._first_contact.entry(server)
            if server.stage is Stage.FIRST_CONTACT:
                return row if row and row.id not in self._lent_urls else None
        row = None
        if not self._config.discover_only:
            queue = server.row.id, self._context.visit_of(server.row.id), self._lent_urls
            if server.pace.strikes > 1 and server.load.turns % 2:
                # One broken corner of a site must not pass for the whole server being down.
                row = self._context.urls.next_queued(*queue, _FRESH, from_end=True)
            elif self._config.keywords and server.load.turns % _EXPLORE_EVERY == 0:
                row = self._context.urls.next_queued(*queue, _UNPROMISING)
            row = row or self._context.urls.next_queued(*queue, _ANY)
        if row is None:
            server.run_dry()
        elif row.priority >= 0 and row.depth > min(server.load.depths_being_read, default=math.inf) + 1:
            return None  # a page that is still being read may yet give links that come first
        elif row.priority < RETRY_PRIORITY and self._has_an_earlier_tier_out(server, tier_of(row.priority)):
            return None  # it may lead to the page that this view repeats
        return row

    def _has_an_earlier_tier_out(self, server: Server, tier: int) -> bool:
        if not tier:
            return False
        return any(loan.server is server and tier_of(loan.priority) < tier for loan in self.loans.values())

    def _is_turned_away(self, row: UrlRow, server: Server) -> bool:
        assert server.robots
        if refusal := self._admission.refuse(row, server):
            self._admission.finish(row, State.SKIPPED, refusal)
            return True
        if other := self._other_case(row, server):
            self._admission.replace_spelling(row, other)
            return True
        for url in filter(None, (row.url, row.fetch_as)):
            if refusal := self._context.gate.refuse_by_robots(url, server.robots):
                self._admission.withdraw(row, State.SKIPPED, refusal)
                self._walls.notice(row)
                return True
        return False

    def _fits_budget(self, row: UrlRow, server: Server) -> bool:
        if row.role != Role.PAGE or row.attempts:
            return True
        most = server.site.max_pages
        so_far = server.load.pages_this_visit
        if so_far is None:
            so_far = self._context.servers.count_read(server.row) if most else 0
        if most and so_far >= most:
            refusal = Refusal(Reason.MAX_PAGES, f"its site has had its max_pages of {most:,} in this visit")
            self._admission.finish(row, State.SKIPPED, refusal)
            return False
        server.count_page(so_far)
        return True

    def _other_case(self, row: UrlRow, server: Server) -> UrlRow | None:
        """Catches the spellings that were queued before the server was known to ignore case."""
        if server.row.ignores_case:
            for other in self._context.urls.other_cases(row):
                is_crawled = other.state in (State.QUEUED, State.FETCHED) and other.reason is None
                if other.id < row.id and other.pass_id == row.pass_id and is_crawled:
                    return other
        return None

    def _page_lease(self, row: UrlRow, server: Server) -> Lease:
        lease = self._lease(server, row.url, row.role)
        lease.depth = row.depth
        lease.attempts = row.attempts
        lease.request = row.request
        lease.fetch_as = row.fetch_as
        lease.is_last_in_line = row.priority >= RETRY_PRIORITY
        lease.referrer = self._context.urls.url_of(row.referrer) if row.referrer else None
        lease.validators = None if self._context.refetch else self._validators(row, server)
        return lease

    def _validators(self, row: UrlRow, server: Server) -> Validators | None:
        """None where the same file could give another record."""
        page = self._context.catalogue.get(row.id)
        if page is None:
            return None
        site = self._config.sites.options(row.url, server.address)
        ocr = self._config.ocr_for(site)
        archives = self._config.scope.archives.opens(row.url, server.address)
        if not formats.is_current(page.reader, ocr=ocr, archives=archives):
            return None
        return None if site.render else page.validators  # scripts may build a new page from an old file

    def _lease(self, server: Server, url: str, role: str) -> Lease:
        assert server.address
        self.last_id += 1
        return Lease(
            id=self.last_id,
            url=url,
            address=server.address,
            role=role,
            pause=max(self._address_delay(server), server.crawl_delay),
            login_refused=bool(server.row.login_refused),
            offers_tls=bool(server.row.offers_tls),
        )

    def _address_delay(self, server: Server) -> float:
        return self._config.delay if server.site.delay is None else server.site.delay

    def _log(self, loan: Loan, exchange: Exchange) -> None:
        log = self._context.passes.log_request
        for url, status in exchange.earlier:
            kept = self._context.gate.as_kept(urls.normalize(url) or loan.lease.url)
            log(self._admission.note(kept, Role.REQUEST), status, 0, 0)
        log(loan.url_id, exchange.status, exchange.size, exchange.seconds)

    def _adjust_pace(self, loan: Loan, outcome: Outcome) -> None:
        server = loan.server
        status = outcome.exchange.status or 0
        match outcome:
            case Unreachable(error):
                self._servers.unreachable(server, error)
            case Broken(error):
                self._slow_down(loan, outcome.exchange, error)
            case _ if status >= 500 or status == 429:
                server.heard_from(outcome.exchange)
                self._slow_down(loan, outcome.exchange, f"HTTP {status}")
            case _:
                is_our_error = isinstance(outcome, Refused) and outcome.refusal.reason == Reason.ERROR
                if status or not is_our_error:
                    server.heard_from(outcome.exchange)
                if loan.robots_fetch is None:
                    server.unpark()
                    server.nap(server.pace.answered(outcome.exchange.seconds))

    def _slow_down(self, loan: Loan, exchange: Exchange, error: str) -> None:
        server = loan.server
        pause = server.pace.erred(exchange.status, first_try=loan.first_try)
        wait = exchange.retry_after or 0
        server.keep_quiet(wait)
        if wait > max(_PARK_BEYOND_SECONDS, self._config.host_wait):
            server.park(Problem.DELAY, _asked_to_wait(wait))
        elif server.pace.is_down:
            kind = Problem.BUSY if exchange.status else Problem.UNREACHABLE
            server.park(kind, f"one request after another fails: {error}")
        elif loan.robots_fetch is None and exchange.retry_after is None:
            server.nap(pause)


def _asked_to_wait(seconds: float) -> str:
    return f"it asked us to wait until {time.strftime('%Y-%m-%d %H:%M', time.localtime(clock.now() + seconds))}"
