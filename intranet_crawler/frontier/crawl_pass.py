"""A pass over the targets, and the further passes that begin for quick sites while slow ones are still at it."""

import logging
import time

from intranet_crawler import clock
from intranet_crawler.config.crawl import Config
from intranet_crawler.discovery.directory import Directory
from intranet_crawler.discovery.names import Resolver
from intranet_crawler.frontier.addresses import Addresses
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.aliases import Aliases
from intranet_crawler.frontier.backlog import Backlog
from intranet_crawler.frontier.failures import Failures
from intranet_crawler.frontier.first_contact import FirstContact
from intranet_crawler.frontier.host_queue import HostQueue
from intranet_crawler.frontier.interface import Stats
from intranet_crawler.frontier.leases import Leases
from intranet_crawler.frontier.links import LinkIntake
from intranet_crawler.frontier.login_walls import LoginWalls
from intranet_crawler.frontier.messages import Abandoned, Broken, Exchange, Follow, Lease, Outcome, Unchanged
from intranet_crawler.frontier.outages import Outages
from intranet_crawler.frontier.queues import RECRAWLS, Queues
from intranet_crawler.frontier.readings import Readings
from intranet_crawler.frontier.recrawls import Recrawls
from intranet_crawler.frontier.redirects import Redirects
from intranet_crawler.frontier.results import Results
from intranet_crawler.frontier.revisits import Revisits
from intranet_crawler.frontier.robots_files import RobotsFiles
from intranet_crawler.frontier.schedule import Schedule
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.frontier.site_models import SiteModels
from intranet_crawler.frontier.sweeping import Sweeping
from intranet_crawler.frontier.tasks import Tasks
from intranet_crawler.frontier.visits import Visits
from intranet_crawler.scope.focus import topic_of
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import State
from intranet_crawler.store.catalogue import Stamp
from intranet_crawler.store.passes import Pass
from intranet_crawler.store.servers import ServerRow
from intranet_crawler.store.tables import Tables
from intranet_crawler.store.tidying import tidy
from intranet_crawler.store.urls import UrlRow

logger = logging.getLogger(__name__)

_LONGEST_NAP_AT_THE_END = 4


class CrawlPass:
    """It puts the frontier's parts together, and gives each what it needs."""

    def __init__(
        self,
        config: Config,
        gate: Gate,
        tables: Tables,
        schedule: Schedule,
        resolver: Resolver,
        hosts: HostQueue,
        tasks: Tasks,
        *,
        refetch: bool,
    ) -> None:
        self._config = config
        self._gate = gate
        self._tables = tables
        self._schedule = schedule
        self._resolver = resolver
        self._idle: set[Server] = set()
        self._stalled_since: float | None = None
        self._has_logged_stall = False
        self._open = self._open_passes()
        self.hosts = hosts
        self.tasks = tasks
        self.backlog = Backlog(tasks)
        self.stats = stats = Stats()
        refetch = refetch or tables.passes.have_keywords_changed(config.reading_rules)
        urls, catalogue, ledger = tables.urls, tables.catalogue, tables.catalogue.ledger

        self.servers = servers = Servers(gate, hosts, tables.servers, ledger, self._open[-1], self._plan, self._locate)
        directory = Directory(resolver, config.names)
        addresses = Addresses(config.sites, gate, hosts, ledger, servers, tasks, directory, self._meet)
        sites = SiteModels(config, gate, tables.site_view, catalogue)
        self.admission = admission = Admission(gate, urls, catalogue, servers, sites, stats)
        walls = LoginWalls(urls, ledger, servers)
        aliases = Aliases(gate, hosts, urls, catalogue, servers, admission)
        contact = FirstContact(gate, urls, servers, admission, aliases, config.discover_only)
        queues = Queues(config, gate, urls, catalogue, servers, admission, contact, walls, refetch)
        self.leases = Leases(config, gate, hosts, tables.passes, addresses, admission, queues, self._pass_over)

        links = LinkIntake(gate, urls, ledger, admission, self.backlog, topic_of(config.keywords))
        failures = Failures(ledger, admission, walls, links, stats, config.retries, refetch)
        redirects = Redirects(gate, urls, catalogue, servers, admission, walls, failures, config.max_redirects)
        readings = Readings(config.sites, urls, catalogue, servers, admission, walls, links, failures, stats)
        self._results = Results(gate, catalogue, sites, admission, contact, walls, links, redirects, failures, readings)
        self._outages = outages = Outages(urls, catalogue, sites, admission, is_watching=bool(config.watch))
        self._visits = Visits(config, gate, schedule, urls, catalogue, servers, sites, admission, redirects, outages)
        self._revisits = Revisits(tables.revisits, urls, servers, admission) if config.learns_revisits else None
        self._sweeping = Sweeping(config, gate, hosts, servers, addresses, tasks, resolver)
        self._recrawls = Recrawls(gate, tables.recrawls, urls, servers, admission, queues, outages, redirects)
        self._robots_files = RobotsFiles(gate, servers, walls)
        self._addresses = addresses
        self._sites = sites
        self._first_contact = contact

    @property
    def shown_pass(self) -> int:
        """The one that `status` speaks of."""
        return self._open[-1].id if self._open else self.servers.latest_pass.id

    def start(self) -> None:
        known = [row for row in self._tables.servers.worth_trying() if self._is_ours(row)]
        self._resume_queues()
        self._visits.offer_start_pages(self._gate.targets)
        for row in known:
            server = self.servers.get(row.origin)
            if server and not server.is_resting:
                self.servers.visit(server, row.found_by)
        if self._schedule.is_sweep_due():
            self._sweep(self._open[-1])
        self._begin_what_is_due()

    def settle(self, lease: Lease, outcome: Outcome) -> Stamp | None:
        loan = self.leases.loans.get(lease.id)
        if loan is None:  # it expired, and its URL has been lent again
            return None
        self.leases.end(loan, outcome)
        if loan.robots_fetch:
            certificate = outcome.exchange.certificate
            if certificate and loan.server.stage is Stage.FIRST_CONTACT:
                self._addresses.try_names(loan.server, certificate["names"], "certificate")
            self._robots_files.take(loan.robots_fetch, loan.server, outcome)
            return None
        row = self._tables.urls.get(loan.url_id)
        if row.state == State.QUEUED:
            outcome = self._outages.screen(row, loan.server, outcome, lease.id, self.leases.last_id)
        hidden_before = self._tables.catalogue.ledger.times_hidden
        stamp = self._results.take(row, self.servers.by_id(row.server), outcome)
        if self._revisits:
            self._revisits.learn(row, outcome)
            if self._tables.catalogue.ledger.times_hidden > hidden_before:
                self._revisits.ask_for_all(loan.server)
        return stamp

    def offer(self, follow: Follow, parent: Lease | None) -> None:
        referrer = self._tables.urls.find(parent.url) if parent else None
        depth = parent.depth + 1 if parent else 0
        provenance = Provenance(depth, referrer, follow.role, follow.request, follow.priority)
        provenance.found_by = "link" if parent else "target"
        self.admission.offer(follow.url, provenance)

    def upkeep(self) -> None:
        """What is seen to about once a second."""
        self._take_back_overdue()
        self._recrawls.tend()
        for server in self.servers:
            if server.is_parked and server.is_being_visited:
                self._tend(server)
        self._end_idle_visits()
        self._begin_what_is_due()
        self._end_finished_passes()

    def report(self) -> None:
        stats = self.stats
        sites = [server for server in self.servers if server.inventory.has_been_tried and not server.alias_of]
        stats.servers_up = len([server for server in sites if server.row.state == "up"])
        stats.servers_asleep = len(sites) - stats.servers_up
        self._sweeping.report(stats, self._tables.passes)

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
            wait = self._config.host_wait
            if wait and not self._has_logged_stall:  # each recrawl starts the wait again
                self._has_logged_stall = True
                logger.info("Only waiting servers are left; trying them for %g s more (INTRANET_HOST_WAIT)", wait)
        return now - self._stalled_since >= self._config.host_wait

    def end(self) -> None:
        self.tasks.cancel()
        for server in self.servers:
            self._visits.end(server)
        for record in self._open:
            self._tables.passes.end(record.id)
        self._tidy()

    def keep_lessons(self) -> None:
        """Stores what the unfinished visits have learnt about their sites, for the run that takes them up."""
        for server in self.servers:
            if server.is_being_visited:
                self._sites.end_visit(server)

    def next_due(self) -> float:
        """For a `watch` whose pass has ended."""
        schedule = self._schedule
        rows = [server.row for server in self.servers if server.row.pass_id and not server.alias_of]
        soonest = min((schedule.due_at(row) for row in rows if row.visited_at), default=None)
        return min(soonest or self.servers.latest_pass.started_at + self._config.watch, schedule.sweep_due_at)

    def interrupt(self) -> None:
        """Takes back every lease, and leaves the rest as a stop does."""
        for loan in list(self.leases.loans.values()):
            self.settle(loan.lease, Abandoned())
        if self._sweeping.is_running:
            self._schedule.forget_sweep()
        self.tasks.cancel()

    def _open_passes(self) -> list[Pass]:
        return self._tables.passes.unfinished(self._config.definition) or [self._begin_pass()]

    def _take_back_overdue(self) -> None:
        for lease in self.leases.overdue():
            logger.warning("No word of %s for too long; trying it again", lease.url)
            self.settle(lease, Broken("its result never came back"))

    def _plan(self, row: ServerRow) -> int:
        """The visit that a server is in: one that it goes on with, its last if the next is not due, or a new one."""
        oldest = self._open[0]
        if oldest.resumed and row.pass_id >= oldest.id:
            return row.pass_id
        site = self._tables.servers.get(row.alias_of) if row.alias_of else row
        is_resting = row.pass_id and row.visit_ended_at and site.pass_id != self.servers.latest_pass.id
        return row.pass_id if is_resting and not self._schedule.is_due(site) else self.servers.latest_pass.id

    def _resume_queues(self) -> None:
        for server_id, pass_id, length in self._tables.servers.queue_lengths(self._open[0].id):
            server = self.servers.get(self._tables.servers.get(server_id).origin)
            if server and server.visit == pass_id:
                self.stats.queued += length
                self.servers.visit(server, "link")

    def _begin_what_is_due(self) -> None:
        if not (self._visits.due_again(with_others=False) or self._is_sweep_due(with_others=False)):
            return
        due = self._visits.due_again(with_others=True)
        sweeps = self._is_sweep_due(with_others=True)
        record = self.servers.latest_pass = self._begin_pass()
        logger.debug("Starting pass %d for %d servers", record.id, len(due))
        self._tables.passes.set_scope(record.id, self._gate.scope)
        self._open.append(record)
        self._stalled_since = None
        self._visits.begin_anew(due)
        if sweeps:
            self._addresses.directory = Directory(self._resolver, self._config.names)
            self._sweep(record)

    def _begin_pass(self) -> Pass:
        return self._tables.passes.begin(self._config.definition, self._config.reading_rules)

    def _sweep(self, record: Pass) -> None:
        self._schedule.note_sweep(record.started_at)
        self._sweeping.start(record)

    def _is_sweep_due(self, *, with_others: bool) -> bool:
        return not self._sweeping.is_running and self._schedule.is_sweep_due(with_others=with_others)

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
                self._tables.passes.end(record.id)
                self._open.remove(record)
            self._tidy()

    def _tidy(self) -> None:
        """It reads whole tables, so a `watch` with many short passes spends a hundredth of its time on it at most."""
        self.servers.save(*self.servers)
        if self._schedule.may_tidy():
            began = time.monotonic()
            self._visits.expire(self._tables.passes)
            tidy(self._tables.db, self._tables.catalogue.ledger, self._config.log_days)
            self._schedule.note_tidying(time.monotonic() - began)

    def _pass_over(self, row: UrlRow, server: Server, lease: Lease) -> bool:
        """A page that is not due counts as unchanged."""
        if not (self._revisits and lease.validators) or self._outages.is_in_doubt(row, server):
            return False
        if row.priority in RECRAWLS or not self._revisits.pass_over(row, server):
            return False
        self._results.take(row, server, Unchanged(exchange=Exchange(status=row.status)))
        return True

    def _is_ours(self, row: ServerRow) -> bool:
        return bool(self._gate.server_scope(row.origin, row.address).folders)

    def _is_busy(self) -> bool:
        if self.backlog or self._sweeping.is_running or self._recrawls.are_pending:
            return True
        if any(not loan.server.is_parked for loan in self.leases.loans.values()):
            return True
        return any((server.wants_a_turn or server.lookups) and not server.is_parked for server in self.servers)

    def _tend(self, server: Server) -> None:
        now = clock.monotonic()
        self._robots_files.give_up(server)
        if self._stalled_since is not None and server.pace.nap_until > now + _LONGEST_NAP_AT_THE_END:
            server.pace.nap(_LONGEST_NAP_AT_THE_END)
            server.wake()
        if server.address is None and server.pace.nap_until <= now:
            self._addresses.look_up_again(server)

    def _locate(self, server: Server, address: str | None) -> None:
        self._addresses.locate(server, address)

    def _meet(self, server: Server) -> None:
        if server.stage is Stage.REFUSED:
            self._robots_files.give_up(server)
        self._first_contact.begin(server)
