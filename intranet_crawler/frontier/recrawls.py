"""What `recrawl` has asked for goes ahead of its server's queue, within the visit that the server is in or had last."""

from dataclasses import dataclass, field

from intranet_crawler.frontier.admission import RETRY_PRIORITY, Admission
from intranet_crawler.frontier.outages import Outages
from intranet_crawler.frontier.queues import RECRAWL_FOLDER, RECRAWL_PAGE, Queues
from intranet_crawler.frontier.redirects import Redirects
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import Problem, Reason, Role
from intranet_crawler.store.recrawls import Recrawl, RecrawlRow, RecrawlTable
from intranet_crawler.store.urls import UrlRow, UrlTable

_MOST_WITNESSES = 3  # the front page alone may have been rewritten, or have no record


def is_for(gate: Gate, request: RecrawlRow) -> bool:
    """One store may serve several crawls. What ours has since excluded is ours too, and ends as skipped."""
    refusal = request.recrawl.refusal(gate, request.address)
    return refusal is None or refusal.reason != Reason.OUT_OF_SCOPE


@dataclass
class Recrawls:
    gate: Gate
    table: RecrawlTable
    urls: UrlTable
    servers: Servers
    admission: Admission
    queues: Queues
    outages: Outages
    redirects: Redirects
    are_pending: bool = False
    _begun: set[int] = field(default_factory=set)
    _unasked_witnesses: dict[int, list[int]] = field(default_factory=dict)  # by request

    def tend(self) -> None:
        self.are_pending = False
        for request in self.table.pending():
            if self.queues.config.discover_only or not is_for(self.gate, request):
                continue
            server = self.servers.get(request.recrawl.origin)
            if server and self._advance(request, server):
                self.are_pending = True
            else:
                self.table.delete(request.id)

    def _advance(self, request: RecrawlRow, server: Server) -> bool:
        """False once there is nothing more to do. If the server does not answer, its URLs stay in its queue."""
        recrawl = request.recrawl
        if not request.is_queued:
            self._queue_known(request, server)
        if request.id not in self._begun:
            self._begun.add(request.id)
            self._rouse(server)
        if server.is_parked or server.stage is Stage.REFUSED:
            return False
        priorities = _priorities_of(recrawl)
        if not request.is_queued or self.urls.next_queued(server.row.id, server.visit, (), priorities):
            return True
        # New links, retries, and then a sign of life for the answers that would delete a record.
        further = self.table.queued_urls(recrawl, server.row.id, server.visit) or self._witnesses(request, server)
        for url_id in further:
            self._put_ahead(self.urls.get(url_id), priorities)
        if not further:
            self.redirects.drop_moved_records(server, self.outages.is_believed)
        return bool(further)

    def _queue_known(self, request: RecrawlRow, server: Server) -> None:
        recrawl = request.recrawl
        if recrawl.is_folder:
            known = self.table.known_urls(recrawl, server.row.id, server.visit)
            rows = [self.urls.get(url_id) for url_id in known] or [self._row_of(recrawl)]
        else:
            page = self._row_of(recrawl)
            if page.id in self.queues.lent:  # the answer that is on its way may be older than the request
                return
            self.outages.said_to_have_changed.add(page.id)
            rows = [page]
        for row in rows:
            if row.reason != Reason.ACTION:
                row.attempts = 0
                row.due = 0
                self._put_ahead(row, _priorities_of(recrawl))
        self.table.note_queued(request.id)

    def _row_of(self, recrawl: Recrawl) -> UrlRow:
        seen = self.urls.find(recrawl.url)
        if seen and seen.server:
            return seen
        row = self.urls.get(self.admission.note(recrawl.url, Role.PAGE))
        row.depth = row.depth if seen else 1  # a start page would escape the rules for links
        return row

    def _put_ahead(self, row: UrlRow, priorities: range) -> None:
        if row.priority not in priorities:
            row.priority = priorities.start + min(max(row.priority, 0), RETRY_PRIORITY)
        self.admission.queue(row)

    def _rouse(self, server: Server) -> None:
        """Our own back-off is cut short, but not a wait that the site has asked for."""
        can_be_tried = server.address is not None or not server.is_being_visited
        if can_be_tried and server.row.problem_kind != Problem.DELAY:
            server.try_again()
        server.make_way_for_recrawl()
        self.servers.visit(server, "link")
        server.add_work()

    def _witnesses(self, request: RecrawlRow, server: Server) -> list[int]:
        if witnesses := self.outages.witnesses(server):
            return witnesses
        if not server.doubted:
            return []
        if request.id not in self._unasked_witnesses:
            self._unasked_witnesses[request.id] = self.table.sound_pages(server.row.id, _MOST_WITNESSES)
        unasked = self._unasked_witnesses[request.id]
        return [unasked.pop(0)] if unasked else []


def _priorities_of(recrawl: Recrawl) -> range:
    return RECRAWL_FOLDER if recrawl.is_folder else RECRAWL_PAGE
