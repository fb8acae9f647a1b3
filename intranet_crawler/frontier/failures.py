"""How a URL ends when nothing was read, and what becomes of the record that it had."""

import logging
from dataclasses import dataclass

from intranet_crawler import clock
from intranet_crawler.access.decision import Cause
from intranet_crawler.frontier.admission import RETRY_PRIORITY, Admission
from intranet_crawler.frontier.interface import Stats
from intranet_crawler.frontier.links import LinkIntake
from intranet_crawler.frontier.login_walls import LoginWalls
from intranet_crawler.frontier.messages import Exchange
from intranet_crawler.frontier.retries import allowed_retries
from intranet_crawler.frontier.server import Server
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import StoredPage
from intranet_crawler.store.ledger import Ledger
from intranet_crawler.store.urls import UrlRow

logger = logging.getLogger(__name__)

NOINDEX = Refusal(Reason.NOINDEX, "the page asks not to be indexed, in a meta tag or X-Robots-Tag")
ERRORS = (Reason.ERROR, Reason.UNREADABLE, Reason.OUTAGE)
# Every other client error is a refusal. These speak of a proxy, of a file in use or of the moment.
_PASSING_CLIENT_ERRORS = (407, 408, 409, 423, 425, 429)


@dataclass
class Failures:
    ledger: Ledger
    admission: Admission
    walls: LoginWalls
    links: LinkIntake
    stats: Stats
    retries: int
    refetch: bool

    def retry(self, row: UrlRow, old: StoredPage | None, exchange: Exchange, failure: Refusal) -> None:
        retries = allowed_retries(exchange, self.retries)
        if row.attempts >= retries:
            self.fail(row, old, Refusal(failure.reason, f"{failure.detail} (tried {row.attempts + 1} times)"))
            return
        row.attempts += 1
        row.priority = row.attempts * RETRY_PRIORITY
        row.due = clock.now() + min(row.attempts, 2)
        self.admission.queue(row)

    def take_status(self, row: UrlRow, old: StoredPage | None, exchange: Exchange) -> None:
        """A status alone, with nothing read."""
        if exchange.is_success:
            self.admission.finish(row, State.FETCHED, Refusal(Reason.DROPPED, "its callback made no page record"))
        elif exchange.status in (404, 410):
            self.count_error(row)
            self.admission.withdraw(row, State.FAILED, http_error(exchange.status))
        else:
            if exchange.status in range(400, 500) and exchange.status not in _PASSING_CLIENT_ERRORS:
                self.ledger.end_redirect(row.id)
                self.walls.hide(row)
            self.fail(row, old, http_error(exchange.status))

    def refuse(self, row: UrlRow, old: StoredPage | None, refusal: Refusal) -> None:
        if refusal.reason == Reason.UNREADABLE:
            self.ledger.withhold(row.id, Cause.UNREADABLE)
        if refusal.reason in ERRORS:
            self.fail(row, old, refusal)
        elif refusal.reason == Reason.NOINDEX:
            self.admission.withdraw(row, State.FETCHED, NOINDEX)
        elif refusal.reason in (Reason.ROBOTS, Reason.HIDDEN):
            self.admission.withdraw(row, State.SKIPPED, refusal)
        else:
            self.admission.finish(row, State.SKIPPED, refusal)

    def fail(self, row: UrlRow, old: StoredPage | None, refusal: Refusal) -> None:
        """The record stays, and what it linked to is still reached."""
        logger.debug("%s failed: %s", row.url, refusal.detail)
        self.count_error(row)
        self.admission.finish(row, State.FAILED, refusal)
        if old and not self.refetch:
            self.links.take_stored(row, old)

    def lock(self, row: UrlRow, server: Server, detail: str, *, login_refused: bool = False) -> None:
        if row.role == Role.PAGE or login_refused:
            server.inventory.note_locked_page(detail, login_refused=login_refused)
        self.walls.hide(row)
        self.admission.finish(row, State.SKIPPED, Refusal(Reason.LOGIN_REQUIRED, detail))

    def count_error(self, row: UrlRow) -> None:
        if row.role == Role.PAGE:
            self.stats.errors += 1


def http_error(status: int | None) -> Refusal:
    return Refusal(f"http-{status}", f"the server answered {status}")
