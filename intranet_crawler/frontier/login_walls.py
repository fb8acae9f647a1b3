"""Pages that have gone behind a login. Their records stay, and leave public view at once.

A record stays public behind a redirect only if the redirect is seen to end at a notice or an error. Where the end
cannot be read, because it is out of scope or forbidden, its URL has to say that it is a notice.
"""

from dataclasses import dataclass

from intranet_crawler.access.decision import Cause
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.sites.page_kinds import names_a_notice
from intranet_crawler.states import Reason, State
from intranet_crawler.store.ledger import Ledger
from intranet_crawler.store.urls import UrlRow, UrlTable

ADD_A_LOGIN = 'give the site a login in INTRANET_SITES, with auth = "form"'


def may_be_a_wall(end: UrlRow) -> bool:
    """Whether a redirect that ends at this URL may be a demand to log in."""
    if end.reason in (Reason.LOGIN_REQUIRED, "http-401", "http-403"):
        return True
    if end.state == State.FETCHED:
        return bool(end.signs_in) and end.reason != Reason.REDIRECT
    if end.state in (State.SKIPPED, State.QUEUED):
        return not names_a_notice(end.url)
    return False


@dataclass
class LoginWalls:
    urls: UrlTable
    ledger: Ledger
    servers: Servers

    def hide(self, row: UrlRow) -> None:
        self.ledger.withhold(row.id, Cause.REFUSED)

    def notice_departure(self, server_id: int, location: str) -> None:
        """For a site whose robots.txt redirects out of scope, so that none of its pages can be asked for."""
        if not names_a_notice(location):
            for url_id in self.urls.on_server(server_id):
                self.ledger.withhold(url_id, Cause.REFUSED)

    def notice_redirect(self, chain: list[UrlRow]) -> None:
        """For a new redirect, with all that is known to follow it."""
        if chain[-1].state != State.QUEUED and may_be_a_wall(chain[-1]):
            self.hide(chain[0])
            self._hide_way_to(chain[0])

    def notice(self, end: UrlRow) -> None:
        """Hides whatever redirects to a URL, if its verdict is that of a wall. A queued one has none yet."""
        if end.state != State.QUEUED and may_be_a_wall(end):
            self._hide_way_to(end)

    def _hide_way_to(self, end: UrlRow) -> None:
        seen = {end.id}
        waiting = [end]
        while waiting:
            for row in self.urls.redirecting_to(waiting.pop().id):
                if row.id not in seen and self.servers.is_reached(row):
                    seen.add(row.id)
                    waiting.append(row)
                    self.hide(row)
