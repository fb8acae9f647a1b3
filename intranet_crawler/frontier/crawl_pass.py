"""One pass over the targets, from its start pages to its tidying up."""

import asyncio
import logging

from intranet_crawler import clock
from intranet_crawler.discovery.directory import Directory
from intranet_crawler.discovery.names import Resolver
from intranet_crawler.discovery.sweep import Found, Sweep
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.first_contact import FirstContact
from intranet_crawler.frontier.leases import Leases
from intranet_crawler.frontier.login_walls import LoginWalls
from intranet_crawler.frontier.messages import Broken, Exchange, Follow, Lease, Outcome
from intranet_crawler.frontier.results import Results
from intranet_crawler.frontier.server import Server
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, Refusal, State
from intranet_crawler.store.catalogue import Stamp
from intranet_crawler.store.passes import DAY, Pass
from intranet_crawler.store.urls import UrlRow

logger = logging.getLogger(__name__)

_REVISITS_AT_ONCE = 2000
_LONGEST_NAP_AT_THE_END = 4


class CrawlPass:
    def __init__(self, context: Context, record: Pass, resolver: Resolver) -> None:
        self.context = context
        self.record = record
        self._resolver = resolver
        self._directory = Directory(resolver, context.config.names)
        self.servers = Servers(context, self._directory, lambda server: self._first_contact.begin(server))
        self.admission = Admission(context, self.servers)
        self._first_contact = FirstContact(context, self.servers, self.admission)
        walls = LoginWalls(context, self.servers)
        self.leases = Leases(context, self.servers, self.admission, self._first_contact, walls)
        self._results = Results(context, self.servers, self.admission, self._first_contact, walls)
        self._sweep: Sweep | None = None
        self._sweeping: asyncio.Task[None] | None = None
        self._revisited_up_to: int | None = 0
        self._stalled_since: float | None = None

    def start(self) -> None:
        context = self.context
        self._heed_publish()
        for server_id, length in context.urls.queue_lengths(context.pass_id).items():
            context.stats.queued += length
            self._visit(context.servers.get(server_id).origin, "link")
        for target in context.gate.targets:
            if target.url:
                self.admission.offer(target.url, Provenance(found_by="target", verbatim=True))
        for row in context.servers.worth_trying():
            if context.gate.server_scope(row.origin, row.address).folders:
                self._visit(row.origin, row.found_by)
        if plan := context.config.sweep:
            self._sweep = Sweep(
                plan,
                rate=context.config.sweep_rate,
                user_agent=context.config.user_agent,
                resolver=self._resolver,
                permit=self._may_sweep,
                on_found=self._found,
                start_at=self.record.sweep_position,
                reserved_files=2 * context.config.capacity + 100,
            )
            self._sweeping = context.spawn(self._run_sweep(self._sweep))

    def settle(self, lease: Lease, outcome: Outcome) -> Stamp | None:
        loan = self.leases.loans.get(lease.id)
        if loan is None:  # it expired, and its URL has been lent again
            return None
        self.leases.end(loan, outcome)
        if loan.robots_fetch:
            self._first_contact.take_robots(loan.robots_fetch, loan.server, outcome)
            return None
        return self._results.take(loan.url_id, loan.lease, outcome)

    def offer(self, follow: Follow, parent: Lease | None) -> None:
        referrer = self.context.urls.find(parent.url) if parent else None
        provenance = Provenance(
            parent.depth + 1 if parent else 0, referrer, follow.role, follow.request, follow.priority
        )
        provenance.found_by = "link" if parent else "target"
        self.admission.offer(follow.url, provenance)

    def upkeep(self) -> None:
        """What is seen to about once a second."""
        for lease in self.leases.overdue():
            logger.warning("No word of %s for too long; trying it again", lease.url)
            self.settle(lease, Broken("its result never came back"))
        for server in self.servers:
            if server.is_parked:
                self._tend(server)
        stats = self.context.stats
        sites = [server for server in self.servers if server.row.pass_id == self.record.id and not server.alias_of]
        stats.servers_up = len([server for server in sites if server.row.state == "up" and server.has_been_tried])
        stats.servers_asleep = len([server for server in sites if server.row.state == "asleep"])
        if self._sweep and self.context.config.sweep:
            stats.sweep_position, stats.sweep_total = self._sweep.position, self.context.config.sweep.total

    def is_over(self) -> bool:
        """Nothing can be done now, and the parked servers have had their INTRANET_HOST_WAIT."""
        if self._is_busy():
            self._stalled_since = None
            return False
        if self._revisit() or self._is_busy():
            return False
        if not any(server.is_parked for server in self.servers):
            return True
        now = clock.monotonic()
        if self._stalled_since is None:
            self._stalled_since = now
            if wait := self.context.config.host_wait:
                logger.info("Only waiting servers are left; trying them for %g s more (INTRANET_HOST_WAIT)", wait)
        return now - self._stalled_since >= self.context.config.host_wait

    def end(self) -> None:
        context, config = self.context, self.context.config
        self.stop()
        if not config.discover_only:
            for server in self.servers:
                self._results.redirects.drop_moved_records(server.row.id)
            if config.expire_days:
                self._expire(min(self.record.started_at, clock.now() - config.expire_days * DAY))
        self.servers.save()
        context.passes.end(context.pass_id, crawled=not config.discover_only)
        context.passes.tidy(context.pass_id, config.log_days)

    def stop(self) -> None:
        for task in self.context.tasks:
            task.cancel()

    def _heed_publish(self) -> None:
        """A change of `publish` or `readers` holds at once, whether or not the site answers."""
        context = self.context
        for server in context.servers.worth_trying():
            if not context.gate.server_scope(server.origin, server.address).folders:
                continue
            for page_id, url, access in context.catalogue.accesses(server.id):
                wanted = context.config.sites.options(url, server.address).access(needs_login=access.kind == "login")
                # More people see a page that needed a login only once the site has given it again.
                is_widened = access.kind == "login" and not access.audience
                if wanted != access and not is_widened:
                    context.catalogue.set_access(page_id, wanted)

    def _is_busy(self) -> bool:
        if any(not loan.server.is_parked for loan in self.leases.loans.values()):
            return True
        if self._sweeping and not self._sweeping.done():
            return True
        return any((server.wants_a_turn or server.lookups) and not server.is_parked for server in self.servers)

    def _tend(self, server: Server) -> None:
        now = clock.monotonic()
        self._first_contact.fail_robots_fetches(server)
        if self._stalled_since is not None and server.nap_until > now + _LONGEST_NAP_AT_THE_END:
            server.nap(_LONGEST_NAP_AT_THE_END)
        if server.address is None and server.nap_until <= now:
            self.servers.look_up_again(server)

    def _revisit(self) -> bool:
        """Queues the pages that no link led to this time, since only their server can say that they are gone."""
        if self._revisited_up_to is None or self.context.config.discover_only:
            return False
        table, gate = self.context.urls, self.context.gate
        self.servers.save()
        rows = table.not_reached(self.context.pass_id, self._revisited_up_to, _REVISITS_AT_ONCE)
        for row in rows:
            server = self.servers.get(urls.split(row.url)[0])
            refusal = gate.refuse_place(row.url, server.address if server else None)
            if server and not (refusal and refusal.reason == Reason.OUT_OF_SCOPE) and not self._is_stray(row, server):
                referrer = table.get(row.referrer) if row.referrer else None
                self.admission.offer(row.url, Provenance(row.depth, referrer, request=row.request, barren=row.barren))
        self._revisited_up_to = rows[-1].id if len(rows) == _REVISITS_AT_ONCE else None
        return bool(rows)

    def _is_stray(self, row: UrlRow, server: Server) -> bool:
        """A copy under a one-off query, such as a time stamp, is left to expire. Each pass would add to them."""
        is_forbidden = server.robots and server.robots.refuse(urls.split(row.url)[1])
        return "?" in row.url and not is_forbidden and self.context.catalogue.duplicates.is_copy(row.id)

    def _expire(self, unseen_since: float) -> None:
        context = self.context
        refusal = Refusal(Reason.EXPIRED, f"not seen for {context.config.expire_days:g} days (INTRANET_EXPIRE_DAYS)")
        for page_id in context.catalogue.unseen_since(unseen_since):
            row = context.urls.get(page_id)
            origin, path = urls.split(urls.identity(row.url))
            address = context.servers.get(row.server or 0).address
            if path.startswith(context.gate.server_scope(origin, address).folders):
                self.admission.withdraw(row, State.GONE, refusal)

    def _visit(self, origin: str, found_by: str, address: str | None = None) -> Server | None:
        server = self.servers.get(origin)
        if server:
            self.servers.visit(server, found_by, address)
        return server

    async def _run_sweep(self, sweep: Sweep) -> None:
        await sweep.run()
        for name in sweep.unresolved:
            logger.warning("The target %s does not resolve", name)

    def _may_sweep(self, host: str, address: str, port: int) -> bool:
        if any(server.has_shown_a_site(host, port) for server in self.context.hosts.servers_at(address)):
            return False  # a probe would be one connection more than the pace allows
        # Only the port decides here: what speaks on it is not known yet.
        scheme = next((scheme for scheme, default in urls.DEFAULT_PORTS.items() if default == port), "http")
        return self.context.gate.refuse_server(str(urls.Origin(scheme, host, port)), address) is None

    def _found(self, found: Found) -> None:
        server = self._visit(str(found.origin), "sweep", found.address)
        if server and server.row.state == "asleep":
            server.nap(0)
            server.unpark()
        if server and not server.refusal:
            server.heard_from(Exchange())
            self.servers.try_names(server, found.names, "certificate")
