"""A pass over the targets, and the further passes that begin for quick sites while slow ones are still at it."""

import logging
import time

from intranet_crawler import clock
from intranet_crawler.discovery.directory import Directory
from intranet_crawler.discovery.names import Resolver
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.first_contact import FirstContact
from intranet_crawler.frontier.leases import Leases
from intranet_crawler.frontier.login_walls import LoginWalls
from intranet_crawler.frontier.messages import Broken, Exchange, Follow, Lease, Outcome, Unchanged
from intranet_crawler.frontier.outages import Outages
from intranet_crawler.frontier.results import Results
from intranet_crawler.frontier.revisits import Revisits
from intranet_crawler.frontier.server import Server
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.frontier.sweeping import Sweeping
from intranet_crawler.frontier.visits import Visits
from intranet_crawler.states import State
from intranet_crawler.store.catalogue import Stamp
from intranet_crawler.store.passes import Pass
from intranet_crawler.store.servers import ServerRow
from intranet_crawler.store.urls import UrlRow

logger = logging.getLogger(__name__)

_LONGEST_NAP_AT_THE_END = 4


class CrawlPass:
    def __init__(self, context: Context, passes: list[Pass], resolver: Resolver) -> None:
        """`passes` are the unfinished ones, oldest first, or a new one."""
        self.context = context
        self._open = list(passes)
        self._resolver = resolver
        self.servers = Servers(context, self._new_directory(), self._plan, lambda each: self._first_contact.begin(each))
        self.admission = Admission(context, self.servers)
        walls = LoginWalls(context)
        self._first_contact = FirstContact(context, self.servers, self.admission, walls)
        self.leases = Leases(context, self.servers, self.admission, self._first_contact, walls, self._pass_over)
        self._results = Results(context, self.servers, self.admission, self._first_contact, walls)
        self._outages = Outages(context, self.admission)
        self._revisits = Revisits(context, self.admission) if context.config.learns_revisits else None
        self._visits = Visits(context, self.servers, self.admission, self._results, self._outages)
        self._sweeping = Sweeping(context, self.servers, resolver)
        self._idle: set[Server] = set()
        self._stalled_since: float | None = None

    @property
    def shown_pass(self) -> int:
        """The one that `status` speaks of."""
        return self._open[-1].id if self._open else self.context.pass_id

    def start(self) -> None:
        context = self.context
        known = [row for row in context.servers.worth_trying() if self._is_ours(row)]
        self._resume_queues()
        self._visits.offer_start_pages(context.gate.targets)
        for row in known:
            server = self.servers.get(row.origin)
            if server and not server.is_resting:
                self.servers.visit(server, row.found_by)
        if context.schedule.is_sweep_due():
            self._sweeping.start(self._open[-1])
        self._begin_what_is_due()

    def settle(self, lease: Lease, outcome: Outcome) -> Stamp | None:
        loan = self.leases.loans.get(lease.id)
        if loan is None:  # it expired, and its URL has been lent again
            return None
        self.leases.end(loan, outcome)
        if loan.robots_fetch:
            self._first_contact.take_robots(loan.robots_fetch, loan.server, outcome)
            return None
        row = self.context.urls.get(loan.url_id)
        if row.state == State.QUEUED:
            outcome = self._outages.screen(row, loan.server, outcome, lease.id, self.leases.last_id)
        hidden_before = self.context.ledger.times_hidden
        stamp = self._results.take(row, outcome)
        if self._revisits:
            self._revisits.learn(row, outcome)
            if self.context.ledger.times_hidden > hidden_before:
                self._revisits.ask_for_all(loan.server)
        return stamp

    def offer(self, follow: Follow, parent: Lease | None) -> None:
        referrer = self.context.urls.find(parent.url) if parent else None
        depth = parent.depth + 1 if parent else 0
        provenance = Provenance(depth, referrer, follow.role, follow.request, follow.priority)
        provenance.found_by = "link" if parent else "target"
        self.admission.offer(follow.url, provenance)

    def upkeep(self) -> None:
        """What is seen to about once a second."""
        for lease in self.leases.overdue():
            logger.warning("No word of %s for too long; trying it again", lease.url)
            self.settle(lease, Broken("its result never came back"))
        for server in self.servers:
            if server.is_parked and server.is_being_visited:
                self._tend(server)
        self._end_idle_visits()
        self._begin_what_is_due()
        self._end_finished_passes()

    def report(self) -> None:
        stats = self.context.stats
        sites = [server for server in self.servers if server.has_been_tried and not server.alias_of]
        stats.servers_up = len([server for server in sites if server.row.state == "up"])
        stats.servers_asleep = len(sites) - stats.servers_up
        self._sweeping.report()

    def is_over(self) -> bool:
        """Nothing can be done now, and the parked servers have had their INTRANET_HOST_WAIT."""
        if self._is_busy():
            self._stalled_since = None
            return False
        given_more = [server for server in self.servers if self._visits.wind_up(server)]
        if given_more or self._is_busy():
            return False
        if not any(server.is_parked and server.is_being_visited for server in self.servers):
            return True
        now = clock.monotonic()
        if self._stalled_since is None:
            self._stalled_since = now
            if wait := self.context.config.host_wait:
                logger.info("Only waiting servers are left; trying them for %g s more (INTRANET_HOST_WAIT)", wait)
        return now - self._stalled_since >= self.context.config.host_wait

    def end(self) -> None:
        self.stop()
        for server in self.servers:
            self._visits.end(server)
        for record in self._open:
            self.context.passes.end(record.id)
        self._tidy()

    def stop(self) -> None:
        for task in self.context.tasks:
            task.cancel()

    def keep_lessons(self) -> None:
        """Stores what the unfinished visits have learnt about their sites, for the run that takes them up."""
        for server in self.servers:
            if server.is_being_visited:
                self.admission.end_visit(server)

    def next_due(self) -> float:
        """For a `watch` whose pass has ended."""
        schedule = self.context.schedule
        rows = [server.row for server in self.servers if server.row.pass_id and not server.alias_of]
        soonest = min((schedule.due_at(row) for row in rows if row.visited_at), default=None)
        return min(soonest or self.context.started_at + self.context.config.watch, schedule.sweep_due_at)

    def _plan(self, row: ServerRow) -> int:
        """The visit that a server is in: one that it goes on with, its last if the next is not due, or a new one."""
        oldest = self._open[0]
        if oldest.resumed and row.pass_id >= oldest.id:
            return row.pass_id
        site = self.context.servers.get(row.alias_of) if row.alias_of else row
        is_resting = row.pass_id and row.visit_ended_at and site.pass_id != self.context.pass_id
        return row.pass_id if is_resting and not self.context.schedule.is_due(site) else self.context.pass_id

    def _resume_queues(self) -> None:
        for server_id, pass_id, length in self.context.servers.queue_lengths(self._open[0].id):
            server = self.servers.get(self.context.servers.get(server_id).origin)
            if server and self.context.visit_of(server_id) == pass_id:
                self.context.stats.queued += length
                self.servers.visit(server, "link")

    def _begin_what_is_due(self) -> None:
        context = self.context
        if not (self._visits.due_again(with_others=False) or self._is_sweep_due(with_others=False)):
            return
        due = self._visits.due_again(with_others=True)
        sweeps = self._is_sweep_due(with_others=True)
        record = context.passes.begin(context.config.definition, context.config.reading_rules)
        logger.debug("Starting pass %d for %d servers", record.id, len(due))
        context.passes.set_scope(record.id, context.gate.scope)
        context.pass_id = record.id
        context.started_at = record.started_at
        self._open.append(record)
        self._stalled_since = None
        self._visits.begin_anew(due)
        if sweeps:
            self.servers.directory = self._new_directory()
            self._sweeping.start(record)

    def _is_sweep_due(self, *, with_others: bool) -> bool:
        return not self._sweeping.is_running and self.context.schedule.is_sweep_due(with_others=with_others)

    def _end_idle_visits(self) -> None:
        """A server must be idle twice running, since another's page may be about to link to it."""
        idle = {server for server in self.servers if server.is_being_visited and server.is_idle}
        for server in idle & self._idle:
            if not self._visits.wind_up(server):
                self._visits.end(server)
        self._idle = idle

    def _end_finished_passes(self) -> None:
        """The last one to be open ends with the crawl."""
        busy = {server.row.pass_id for server in self.servers if server.is_being_visited and not server.is_parked}
        if self._sweeping.is_running:
            busy.add(self._sweeping.pass_id or 0)
        finished = [record for record in self._open if record.id not in busy]
        if finished and len(finished) < len(self._open):
            for record in finished:
                self.context.passes.end(record.id)
                self._open.remove(record)
            self._tidy()

    def _tidy(self) -> None:
        """It reads whole tables, so a `watch` with many short passes spends a hundredth of its time on it at most."""
        self.servers.save()
        if self.context.schedule.may_tidy():
            began = time.monotonic()
            self._visits.expire()
            self.context.tidy()
            self.context.schedule.note_tidying(time.monotonic() - began)

    def _pass_over(self, row: UrlRow, server: Server, lease: Lease) -> bool:
        """A page that is not due counts as unchanged."""
        if not (self._revisits and lease.validators) or self._outages.is_in_doubt(row, server):
            return False
        if not self._revisits.pass_over(row, server):
            return False
        self._results.take(row, Unchanged(exchange=Exchange(status=row.status)))
        return True

    def _is_ours(self, row: ServerRow) -> bool:
        return bool(self.context.gate.server_scope(row.origin, row.address).folders)

    def _is_busy(self) -> bool:
        if self._sweeping.is_running or any(not loan.server.is_parked for loan in self.leases.loans.values()):
            return True
        return any((server.wants_a_turn or server.lookups) and not server.is_parked for server in self.servers)

    def _tend(self, server: Server) -> None:
        now = clock.monotonic()
        self._first_contact.fail_robots_fetches(server)
        if self._stalled_since is not None and server.nap_until > now + _LONGEST_NAP_AT_THE_END:
            server.nap(_LONGEST_NAP_AT_THE_END)
        if server.address is None and server.nap_until <= now:
            self.servers.look_up_again(server)

    def _new_directory(self) -> Directory:
        return Directory(self._resolver, self.context.config.names)
