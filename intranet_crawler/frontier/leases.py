"""A lease's whole life: when a URL may be lent, when its connection is free again, and when it is overdue."""

import math
import time
from dataclasses import dataclass

from intranet_crawler.frontier.admission import RETRY_PRIORITY, Admission
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.first_contact import FirstContact
from intranet_crawler.frontier.host_queue import Machine
from intranet_crawler.frontier.login_walls import LoginWalls
from intranet_crawler.frontier.messages import Lease, Mishap, Outcome
from intranet_crawler.frontier.server import RobotsFetch, Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.urls import UrlRow

_ANY = range(-(2**62), 2**62)
_FRESH = range(-(2**62), RETRY_PRIORITY)
_UNPROMISING = range(RETRY_PRIORITY)
_EXPLORE_EVERY = 8  # in a focused crawl, so that a topic behind unrelated pages is still reached
# For one server. More would only fill memory, and have other servers' small pages queue behind its large ones.
_ALWAYS_BEING_READ, _MOST_BEING_READ, _MOST_BYTES_BEING_READ = 4, 32, 400_000
_SKIPS_PER_TURN = 200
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
    errand: RobotsFetch | None = None
    released: bool = False
    size: int = 0


class Leases:
    def __init__(
        self, context: Context, servers: Servers, admission: Admission, first_contact: FirstContact, walls: LoginWalls
    ) -> None:
        self._context = context
        self._config = context.config
        self._servers = servers
        self._admission = admission
        self._first_contact = first_contact
        self._walls = walls
        self._lent_urls: set[int] = set()
        self._last_id = time.time_ns() // 1000  # so that no result meant for an earlier run or pass is taken
        # Logins and rendering take several requests, and documents wait for a reader: expiry is the last resort.
        self._lifetime = 5 * self._config.timeout + 10 * self._config.read_timeout
        self.loans: dict[int, Loan] = {}

    def lend(self) -> Lease | None:
        hosts, now = self._context.hosts, time.monotonic()
        while machine := hosts.take_next(now):
            # The server with the fewest connections goes first, so that a hanging port cannot take them all.
            wanting = (server for server in machine.servers if server.has_work or server.errands)
            for server in sorted(wanting, key=lambda server: (server.connections, server.turns)):
                if self._is_free(server, machine, now) and (loan := self._lend_from(server, machine, now)):
                    machine.connections += 1
                    server.connections += 1
                    server.turns += 1
                    hosts.enlist(machine)
                    self.loans[loan.lease.id] = loan
                    return loan.lease
        return None

    def release(self, loan: Loan, outcome: Outcome) -> None:
        """Frees the connection, and lets the answer set the pace."""
        if loan.released:
            return
        loan.released, loan.size = True, outcome.size
        server, machine = loan.server, loan.machine
        machine.connections -= 1
        server.connections -= 1
        server.depths_being_read.append(loan.lease.depth)
        server.bytes_being_read += loan.size
        # Delays run from the end of an answer: the server then sees no shorter gap, wherever the request was made.
        machine.quiet_until = time.monotonic() + self._address_delay(server)
        if server.robots and server.robots.delay:
            self._servers.keep_quiet(server, server.robots.delay)
        if outcome.mishap is not Mishap.ABANDONED:
            self._log(loan, outcome)
            self._adjust_pace(loan, outcome)
        self._context.hosts.enlist(machine)
        self._context.hosts.stir(server)

    def end(self, loan: Loan, outcome: Outcome) -> None:
        self.release(loan, outcome)
        del self.loans[loan.lease.id]
        self._lent_urls.discard(loan.url_id)
        loan.server.depths_being_read.remove(loan.lease.depth)
        loan.server.bytes_being_read -= loan.size
        if loan.errand is None and loan.server.stage is not Stage.REFUSED:
            loan.server.has_work = True
        self._context.hosts.stir(loan.server)

    def overdue(self) -> list[Lease]:
        now = time.monotonic()
        return [loan.lease for loan in self.loans.values() if loan.overdue_at < now]

    def _is_free(self, server: Server, machine: Machine, now: float) -> bool:
        if server.stage in (Stage.RESOLVING, Stage.REFUSED):
            return False
        limit = 1 if self._address_delay(server) else server.site.concurrency or self._config.connections
        one_at_a_time = server.pace.is_strained or (server.robots and server.robots.delay)
        if machine.connections >= limit or (one_at_a_time and server.connections):
            return False
        not_before = max(machine.quiet_until, server.quiet_until, server.nap_until)
        if not_before > now:
            self._context.hosts.set_alarm(machine, not_before)
            if server.quiet_until - now > _LONGEST_CRAWL_DELAY and not server.is_parked:
                self._servers.park(server, _asked_to_wait(server.quiet_until - now), answered=True)
            return False
        most = _MOST_BEING_READ if server.bytes_being_read < _MOST_BYTES_BEING_READ else _ALWAYS_BEING_READ
        return len(server.depths_being_read) < most

    def _lend_from(self, server: Server, machine: Machine, now: float) -> Loan | None:
        if errand := self._first_contact.next_errand(server, now):
            lease = self._lease(server, errand.url, Role.ROBOTS)
            url_id = self._admission.note(errand.url, Role.ROBOTS)
            return Loan(lease, server, machine, url_id, True, now + self._lifetime, errand)
        if server.robots_pending or not server.has_work:
            return None
        for _ in range(_SKIPS_PER_TURN):
            row = self._next_row(server)
            if row is None:
                return None
            if row.due > time.time():
                self._context.hosts.set_alarm(machine, now + row.due - time.time())
                return None
            if not self._is_turned_away(row, server):
                self._lent_urls.add(row.id)
                lease = self._page_lease(row, server)
                return Loan(lease, server, machine, row.id, not row.attempts, now + self._lifetime)
        self._context.hosts.set_alarm(machine, time.monotonic() + 0.001)  # let the event loop breathe
        return None

    def _next_row(self, server: Server) -> UrlRow | None:
        if server.stage is Stage.GREETING:
            row = self._first_contact.entry(server)
            if server.stage is Stage.GREETING:
                return row if row and row.id not in self._lent_urls else None
        row = None
        if not self._config.discover_only:
            queue = server.row.id, self._context.pass_id, self._lent_urls
            if server.pace.strikes > 1 and server.turns % 2:
                # One broken corner of a site must not pass for the whole server being down.
                row = self._context.urls.next_queued(*queue, _FRESH, from_end=True)
            elif self._config.keywords and server.turns % _EXPLORE_EVERY == 0:
                row = self._context.urls.next_queued(*queue, _UNPROMISING)
            row = row or self._context.urls.next_queued(*queue, _ANY)
        if row is None:
            server.has_work = False
        elif row.priority >= 0 and row.depth > min(server.depths_being_read, default=math.inf) + 1:
            return None  # a page that is still being read may yet give links that come first
        return row

    def _is_turned_away(self, row: UrlRow, server: Server) -> bool:
        assert server.robots
        refusal = self._admission.refuse(row, server) or self._other_case(row, server)
        if refusal:
            self._admission.finish(row, State.SKIPPED, refusal)
            return True
        for url in filter(None, (row.url, row.fetch_as)):
            if refusal := self._context.gate.refuse_by_robots(url, server.robots):
                self._admission.withdraw(row, State.SKIPPED, refusal)
                self._walls.notice(row)
                return True
        return False

    def _other_case(self, row: UrlRow, server: Server) -> Refusal | None:
        """Catches the spellings that were queued before the server was known to ignore case."""
        if server.row.ignores_case:
            for other in self._context.urls.other_cases(row):
                is_crawled = other.state in (State.QUEUED, State.FETCHED) and other.reason is None
                if other.id < row.id and other.pass_id == row.pass_id and is_crawled:
                    return Refusal(Reason.ALIAS, f"its server ignores case, so it is crawled as {other.url}")
        return None

    def _page_lease(self, row: UrlRow, server: Server) -> Lease:
        lease = self._lease(server, row.url, row.role)
        lease.depth, lease.request, lease.fetch_as = row.depth, row.request, row.fetch_as
        lease.referrer = self._context.urls.url_of(row.referrer) if row.referrer else None
        if not self._context.refetch and (page := self._context.pages.get(row.id)):
            site = self._config.sites.options(row.url, server.address)
            # Scripts may build a new page from an old file, and a record must follow its site's `publish`.
            if not site.render and page.published == (page.access == "public" or site.publish):
                lease.validators = page.validators
        return lease

    def _lease(self, server: Server, url: str, role: str) -> Lease:
        assert server.address
        self._last_id += 1
        return Lease(
            id=self._last_id,
            url=url,
            address=server.address,
            role=role,
            pause=max(self._address_delay(server), server.robots.delay if server.robots else 0),
            login_refused=bool(server.row.login_refused),
        )

    def _address_delay(self, server: Server) -> float:
        return self._config.delay if server.site.delay is None else server.site.delay

    def _log(self, loan: Loan, outcome: Outcome) -> None:
        log = self._context.passes.log_request
        for url, status in outcome.earlier:
            log(self._admission.note(urls.normalize(url) or loan.lease.url, Role.REQUEST), status, 0, 0)
        log(loan.url_id, outcome.status, outcome.size, outcome.seconds)

    def _adjust_pace(self, loan: Loan, outcome: Outcome) -> None:
        server, status = loan.server, outcome.status
        if outcome.mishap is Mishap.UNREACHABLE:
            self._servers.unreachable(server, outcome.error)
            return
        if status or (outcome.refusal and outcome.refusal.reason != Reason.ERROR):
            self._servers.heard_from(server, outcome)
        if outcome.mishap is None and not (status and (status >= 500 or status == 429)):
            if loan.errand is None:
                self._servers.unpark(server)
                server.nap_until = time.monotonic() + server.pace.answered(outcome.seconds)
            return
        pause = server.pace.erred(status, first_try=loan.first_try)
        if outcome.retry_after:
            self._servers.keep_quiet(server, outcome.retry_after)
        if (outcome.retry_after or 0) > max(_PARK_BEYOND_SECONDS, self._config.host_wait):
            self._servers.park(server, _asked_to_wait(outcome.retry_after or 0), answered=True)
        elif server.pace.is_down:
            answers = f"HTTP {status}" if status else outcome.error
            self._servers.park(server, f"one request after another fails: {answers}", answered=bool(status))
        elif loan.errand is None and outcome.retry_after is None:
            server.nap_until = time.monotonic() + pause


def _asked_to_wait(seconds: float) -> str:
    return f"it asked us to wait until {time.strftime('%Y-%m-%d %H:%M', time.localtime(time.time() + seconds))}"
