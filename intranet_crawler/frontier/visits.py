"""Each site on its own clock: when a server's visit begins, and what is seen to before it ends."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from intranet_crawler.config.crawl import Config
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.outages import Outages
from intranet_crawler.frontier.redirects import Redirects
from intranet_crawler.frontier.schedule import Schedule
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.frontier.site_models import SiteModels
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.scope.targets import Target
from intranet_crawler.sites import views
from intranet_crawler.states import Reason, Refusal, State
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.passes import PassTable
from intranet_crawler.store.urls import UrlTable

_LEFT_OVERS_AT_ONCE = 2000
_STRAY = Refusal(Reason.GIVEN_UP, "it is a copy of another page, and no link leads to it any more")


@dataclass
class Visits:
    config: Config
    gate: Gate
    schedule: Schedule
    urls: UrlTable
    catalogue: Catalogue
    servers: Servers
    sites: SiteModels
    admission: Admission
    redirects: Redirects
    outages: Outages

    def __post_init__(self) -> None:
        self._unlinked: dict[Server, list[int]] = defaultdict(list)  # records under a query
        self._checked_up_to: dict[Server, int | None] = {}  # the last left-over URL; None once there are no more

    def offer_start_pages(self, targets: Iterable[Target]) -> None:
        for target in targets:
            if target.url:
                self.admission.offer(target.url, Provenance(found_by="target", verbatim=True))

    def due_again(self, *, with_others: bool) -> list[Server]:
        """The sites whose visit is over and whose next is due. Without `watch`, a run reads a site once."""
        config = self.config
        due = []
        for site in self.servers:
            group = [site, *site.aliases]
            if site.alias_of or site.stage is Stage.REFUSED or not site.row.visited_at:
                continue
            if not config.watch and any(each.load.has_read_pages for each in group):
                continue
            is_over = all(
                each.is_resting or (config.watch and each.is_parked and not each.is_under_way) for each in group
            )
            if is_over and self.schedule.is_due(site.row, resuming=True, with_others=with_others):
                due += group
        return due

    def begin_anew(self, servers: list[Server]) -> None:
        """In the latest pass."""
        for server in servers:
            self.end(server)
            self.sites.end_visit(server)
            server.begin_anew(self.servers.latest_pass.id)
        self.admission.forget()
        for server in servers:
            self.servers.visit(server, server.row.found_by)
            targets = self.gate.server_scope(server.origin, server.row.address).targets
            self.offer_start_pages(t for t in targets if t.url and t.url.startswith(server.origin + "/"))

    def wind_up(self, server: Server) -> bool:
        """For a server that has run out of work. True if that has given it more."""
        if not server.is_being_visited or self.config.discover_only:
            return False
        return self._queue_left_overs(server) or (not server.is_parked and self._queue_last_requests(server))

    def end(self, server: Server) -> None:
        if not server.is_being_visited:
            return
        self._checked_up_to.pop(server, None)
        if not self.config.discover_only:
            self.redirects.drop_moved_records(server, self.outages.is_believed)
            self._drop_strays(server)
            self.outages.end_visit(server)
            self.servers.save(server)
            self.servers.table.count_pages(server.row)
        self.sites.end_visit(server)
        server.set_resting(True)
        server.row.due_at = self.schedule.due_at(server.row) if self.config.watch else None

    def expire(self, passes: PassTable) -> None:
        """Only on servers whose visit has just missed the page once more."""
        days = self.config.expire_days
        cutoff = passes.days_ago(days) if days and not self.config.discover_only else None
        if cutoff is None:
            return
        refusal = Refusal(Reason.EXPIRED, f"not seen for {days:g} days (INTRANET_EXPIRE_DAYS)")
        for page_id, seen_at in self.catalogue.unseen_since(cutoff):
            row = self.urls.get(page_id)
            server = self.servers.table.get(row.server or 0)
            origin, path = urls.split(urls.identity(row.url))
            is_ours = path.startswith(self.gate.server_scope(origin, server.address).folders)
            was_missed = server.pass_id == 0 or (server.visit_ended_at and seen_at < (server.visited_at or 0))
            if is_ours and (was_missed or self.gate.refuse_server(origin, server.address)):
                self.admission.withdraw(row, State.GONE, refusal)

    def _queue_left_overs(self, server: Server) -> bool:
        """The pages that no link led to this time, since only their server can say that they are gone, or locked."""
        after = self._checked_up_to.get(server, 0)
        if after is None:
            return False
        table = self.urls
        rows = table.left_over(server.row.id, server.row.pass_id, after, _LEFT_OVERS_AT_ONCE)
        for row in rows:
            refusal = self.gate.refuse_place(row.url, server.address)
            is_out_of_scope = refusal is not None and refusal.reason == Reason.OUT_OF_SCOPE
            if is_out_of_scope:
                continue
            if "?" in row.url and row.state != State.QUEUED:
                self._unlinked[server].append(row.id)
            referrer = table.get(row.referrer) if row.referrer else None
            provenance = Provenance(row.depth, referrer, request=row.request, barren=row.barren, verbatim=True)
            asked = self.admission.offer(row.url, provenance)
            if asked != row.id and server.row.ignores_case:
                self.admission.replace_spelling(row, table.get(asked))
        self._checked_up_to[server] = rows[-1].id if len(rows) == _LEFT_OVERS_AT_ONCE else None
        return bool(rows)

    def _queue_last_requests(self, server: Server) -> bool:
        wanted = self.sites.of(server).last_requests(server.row.id, server.row.pass_id)
        wanted = wanted or self.outages.witnesses(server)
        for url_id in wanted:
            self.admission.queue(self.urls.get(url_id))
        return bool(wanted)

    def _drop_strays(self, server: Server) -> None:
        """Copies under a one-off query, such as a time stamp. Each visit would add to them, and ask for them all."""
        for row in map(self.urls.get, self._unlinked.pop(server, ())):
            original = self.catalogue.duplicates.exchangeable_original(row.id) if row.state == State.FETCHED else None
            if original and views.say_the_same(
                *(self.catalogue.content(each).main_text for each in (row.id, original))
            ):
                self.admission.withdraw(row, State.FETCHED, _STRAY)
