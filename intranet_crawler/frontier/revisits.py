"""revisit=learnt: a page that does not change is asked for less and less often."""

from dataclasses import dataclass, field

from intranet_crawler.frontier.admission import Admission
from intranet_crawler.frontier.messages import Outcome, Read, Unchanged
from intranet_crawler.frontier.server import Server
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.states import Role, State
from intranet_crawler.store.revisits import Revisit, RevisitTable
from intranet_crawler.store.urls import UrlRow, UrlTable

_LONGEST_GAP = 8  # visits


@dataclass
class Revisits:
    table: RevisitTable
    urls: UrlTable
    servers: Servers
    admission: Admission
    _asking_all: dict[Server, int] = field(default_factory=dict)  # with the visit for which that holds

    def pass_over(self, row: UrlRow, server: Server) -> bool:
        """Counts this visit against the page's wait. False if the page is due."""
        if row.role != Role.PAGE or not row.depth or self._asking_all.get(server) == row.pass_id:
            return False
        if urls.scheme_of(row.url).has_shares:  # an ACL may change though its file never does
            return False
        revisit = self.table.get(row.id)
        if not revisit.wait or revisit.asked_pass == row.pass_id:
            return False
        revisit.wait -= 1
        self.table.save(revisit)
        return True

    def learn(self, row: UrlRow, outcome: Outcome) -> None:
        """The outcome has been stored."""
        if isinstance(outcome, Read):
            for url, lastmod in outcome.reading.lastmods.items():
                self._note_lastmod(url, lastmod)
        facts = self.table.facts(row.id)
        if facts is None:
            return
        changed_pass, _, links = facts
        revisit = self.table.get(row.id)
        if revisit.asked_pass != row.pass_id:
            is_quiet = isinstance(outcome, Read | Unchanged) and changed_pass != row.pass_id and links <= revisit.links
            revisit.gap = min(2 * revisit.gap, _LONGEST_GAP) if is_quiet else 1
            revisit.wait = revisit.gap - 1
            revisit.asked_pass = row.pass_id
            revisit.links = links
            self.table.save(revisit)

    def ask_for_all(self, server: Server) -> None:
        """Where one page has gone behind a login, others may have, and hiding them cannot wait for their turn."""
        visit = server.visit
        if self._asking_all.get(server) == visit:
            return
        self._asking_all[server] = visit
        for page_id in self.table.passed_over(server.row.id, visit):
            self.admission.queue(self.urls.get(page_id))

    def _note_lastmod(self, url: str, lastmod: float) -> None:
        row = self.urls.find(url)
        facts = self.table.facts(row.id) if row else None
        if row is None or facts is None:
            return
        revisit = self.table.get(row.id)
        _, fetched_at, _ = facts
        # Against its own last word where there is one, since a site's clock need not agree with ours.
        if lastmod > (fetched_at if revisit.lastmod is None else revisit.lastmod):
            self._bring_forward(row, revisit)
        if lastmod != revisit.lastmod:
            revisit.lastmod = lastmod
            self.table.save(revisit)

    def _bring_forward(self, row: UrlRow, revisit: Revisit) -> None:
        revisit.wait = 0
        was_passed_over = self.servers.is_reached(row) and row.state == State.FETCHED
        if was_passed_over and revisit.asked_pass != row.pass_id:
            self.admission.queue(row)
