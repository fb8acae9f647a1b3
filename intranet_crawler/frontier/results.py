"""Hands each outcome to the part that stores its kind."""

from dataclasses import dataclass

from intranet_crawler.frontier.admission import RETRY_PRIORITY, Admission
from intranet_crawler.frontier.failures import Failures, http_error
from intranet_crawler.frontier.first_contact import FirstContact
from intranet_crawler.frontier.links import LinkIntake
from intranet_crawler.frontier.login_walls import LoginWalls
from intranet_crawler.frontier.messages import (
    Abandoned,
    Answered,
    Broken,
    Locked,
    Outcome,
    Postponed,
    Read,
    Redirected,
    Refused,
    Unchanged,
    Unreachable,
)
from intranet_crawler.frontier.readings import Readings
from intranet_crawler.frontier.redirects import Redirects
from intranet_crawler.frontier.retries import is_worth_retrying
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.site_models import SiteModels
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import Reason, Refusal, State
from intranet_crawler.store.catalogue import Catalogue, Stamp
from intranet_crawler.store.urls import UrlRow


@dataclass
class Results:
    gate: Gate
    catalogue: Catalogue
    sites: SiteModels
    admission: Admission
    first_contact: FirstContact
    walls: LoginWalls
    links: LinkIntake
    redirects: Redirects
    failures: Failures
    readings: Readings

    def take(self, row: UrlRow, server: Server, outcome: Outcome) -> Stamp | None:
        # It may have been removed, or merged into its site's other name, while it was out.
        if row.state != State.QUEUED or isinstance(outcome, Unreachable | Abandoned):
            return None
        if refusal := self.gate.refuse_place(row.url, server.address, row.role):
            self.admission.finish(row, State.SKIPPED, refusal)
            return None
        row.status = outcome.exchange.status

        is_entry = server.stage is Stage.FIRST_CONTACT and server.entry == row.id
        # A failure says nothing of what the server is, so first contact goes on until the retries end.
        if is_entry and not is_worth_retrying(outcome):
            is_wanted = self.first_contact.inspect_entry(server, row, outcome)
            stamp = self._conclude(row, server, outcome) if is_wanted else None
            self.first_contact.leave_entry(server, row, outcome)
            return stamp
        stamp = self._conclude(row, server, outcome)
        if stamp and server.entry == row.id and isinstance(outcome, Read):  # held back at first, or recrawled
            self.first_contact.note_front_page(server, outcome)
        self.first_contact.aliases.compare_inner_page(server, row)
        return stamp

    def _conclude(self, row: UrlRow, server: Server, outcome: Outcome) -> Stamp | None:
        old = self.catalogue.get(row.id)
        stamp = None
        site = self.sites.of(server)
        match outcome:
            case Read(reading) if reading.refusal:
                stamp = self.readings.take_unread(row, old, outcome, reading.refusal)
            case Read():
                stamp = self.readings.take(row, server, site, old, outcome)
            case Unchanged() if old:
                if outcome.noarchive:
                    self.catalogue.mark_noarchive(row.id, outcome.noarchive)
                self.readings.confirm(row, server, site, old)
            case Postponed():
                row.attempts += 1  # so that no further link moves it forward again
                row.priority = RETRY_PRIORITY
                self.admission.queue(row)
            case Redirected():
                self.redirects.take(row, server, site.installed, outcome)
            case Locked(detail, login_refused):
                self.catalogue.ledger.end_redirect(row.id)
                self.failures.lock(row, server, detail, login_refused=login_refused)
            case Refused(refusal):
                self.failures.refuse(row, old, refusal)
            case Broken(error):
                self.failures.retry(row, old, outcome.exchange, Refusal(Reason.ERROR, error))
            case Answered() if is_worth_retrying(outcome):
                self.failures.retry(row, old, outcome.exchange, http_error(row.status))
            case Answered():
                if outcome.follows:
                    self.links.take(row, None, outcome.follows, novel=True, score=0)
                self.failures.take_status(row, old, outcome.exchange)
            case _:  # unchanged, but its record went while it was out
                self.admission.queue(row)
        exchange = outcome.exchange
        if stamp is None and (exchange.is_success or isinstance(outcome, Unchanged)):
            self.catalogue.ledger.note_answer(row, needs_login=exchange.logged_in, acls=exchange.acls)
        elif stamp is None and exchange.acls:
            self.catalogue.ledger.note_acls(row.id, exchange.acls)
        self.walls.notice(row)
        if row.reason and not old:  # one with a record is asked for whatever its family does
            site.observe_refusal(row)
        return stamp
