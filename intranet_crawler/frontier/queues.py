"""Each server's queue: which URL is next, and whether it is still to be asked for when its turn has come."""

import math
from dataclasses import dataclass, field

from intranet_crawler.config.crawl import Config
from intranet_crawler.documents.document import Validators
from intranet_crawler.extract import formats
from intranet_crawler.frontier.admission import RETRY_PRIORITY, Admission, tier_of
from intranet_crawler.frontier.first_contact import FirstContact
from intranet_crawler.frontier.login_walls import LoginWalls
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.urls import UrlRow, UrlTable

_ANY = range(-(2**62), 2**62)
_FRESH = range(-(2**62), RETRY_PRIORITY)
_UNPROMISING = range(RETRY_PRIORITY)
# What `recrawl` has asked for comes before all else.
RECRAWL_PAGE = range(-(2**41), -(2**40))
RECRAWL_FOLDER = range(-(2**40), -(2**39))
RECRAWLS = range(RECRAWL_PAGE.start, RECRAWL_FOLDER.stop)
_EXPLORE_EVERY = 8  # in a focused crawl, so that a topic behind unrelated pages is still reached


@dataclass
class Queues:
    config: Config
    gate: Gate
    urls: UrlTable
    catalogue: Catalogue
    servers: Servers
    admission: Admission
    first_contact: FirstContact
    walls: LoginWalls
    refetch: bool
    lent: dict[int, tuple[Server, int]] = field(default_factory=dict)  # by URL, with its priority

    def next_row(self, server: Server) -> UrlRow | None:
        if server.stage is Stage.FIRST_CONTACT:
            row = self.first_contact.entry(server)
            if server.stage is Stage.FIRST_CONTACT:
                return row if row and row.id not in self.lent else None
        row = None
        if self.config.recrawl_job:
            row = self.urls.next_queued(server.row.id, server.visit, self.lent, RECRAWLS)
        elif not self.config.discover_only:
            queue = server.row.id, server.visit, self.lent
            if server.pace.strikes > 1 and server.load.turns % 2:
                # One broken corner of a site must not pass for the whole server being down.
                row = self.urls.next_queued(*queue, _FRESH, from_end=True)
            elif self.config.keywords and server.load.turns % _EXPLORE_EVERY == 0:
                row = self.urls.next_queued(*queue, _UNPROMISING)
            row = row or self.urls.next_queued(*queue, _ANY)
        if row is None:
            server.has_work = False
        elif row.priority >= 0 and row.depth > min(server.load.depths_being_read, default=math.inf) + 1:
            return None  # a page that is still being read may yet give links that come first
        elif row.priority < RETRY_PRIORITY and self._has_an_earlier_tier_out(server, tier_of(row.priority)):
            return None  # it may lead to the page that this view repeats
        return row

    def turn_away(self, row: UrlRow, server: Server) -> bool:
        assert server.robots.policy
        if refusal := self.admission.refuse(row, server):
            self.admission.finish(row, State.SKIPPED, refusal)
            return True
        if other := self._other_case(row, server):
            self.admission.replace_spelling(row, other)
            return True
        for url in filter(None, (row.url, row.fetch_as)):
            if refusal := self.gate.refuse_by_robots(url, server.robots.policy):
                self.admission.withdraw(row, State.SKIPPED, refusal)
                self.walls.notice(row)
                return True
        return False

    def count_page(self, row: UrlRow, server: Server) -> bool:
        """False if that would be one more than `max_pages`."""
        if row.role != Role.PAGE or row.attempts:
            return True
        most = server.site.max_pages
        so_far = server.load.pages_this_visit
        if so_far is None:
            so_far = self.servers.table.count_read(server.row) if most else 0
        if most and so_far >= most:
            refusal = Refusal(Reason.MAX_PAGES, f"its site has had its max_pages of {most:,} in this visit")
            self.admission.finish(row, State.SKIPPED, refusal)
            return False
        server.load.has_read_pages = True
        server.load.pages_this_visit = so_far + 1
        return True

    def validators(self, row: UrlRow, server: Server) -> Validators | None:
        """None where the same file could give another record."""
        page = self.catalogue.get(row.id)
        if page is None or self.refetch or row.priority in RECRAWL_PAGE:
            return None
        site = self.config.sites.options(row.url, server.address)
        ocr = self.config.ocr_for(site)
        archives = self.config.scope.archives.opens(row.url, server.address)
        if not formats.is_current(page.reader, ocr=ocr, archives=archives):
            return None
        return None if site.render else page.validators  # scripts may build a new page from an old file

    def _has_an_earlier_tier_out(self, server: Server, tier: int) -> bool:
        out = (priority for borrower, priority in self.lent.values() if borrower is server)
        return tier > 0 and any(tier_of(priority) < tier for priority in out)

    def _other_case(self, row: UrlRow, server: Server) -> UrlRow | None:
        """Catches the spellings that were queued before the server was known to ignore case."""
        if server.row.ignores_case:
            for other in self.urls.other_cases(row):
                is_crawled = other.state in (State.QUEUED, State.FETCHED) and other.reason is None
                if other.id < row.id and other.pass_id == row.pass_id and is_crawled:
                    return other
        return None
