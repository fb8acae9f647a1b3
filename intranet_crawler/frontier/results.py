"""What an outcome means for its URL, its record and its links."""

import logging

from intranet_crawler import clock
from intranet_crawler.access.decision import Cause
from intranet_crawler.documents.document import Validators
from intranet_crawler.extract.reading import Reading
from intranet_crawler.extract.unread import NAME_ONLY
from intranet_crawler.frontier.admission import RETRY_PRIORITY, Admission, Provenance
from intranet_crawler.frontier.aliases import alias_refusal
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.first_contact import FirstContact
from intranet_crawler.frontier.links import LinkIntake
from intranet_crawler.frontier.login_walls import ADD_A_LOGIN, LoginWalls
from intranet_crawler.frontier.messages import (
    Abandoned,
    Answered,
    Broken,
    Exchange,
    Locked,
    Outcome,
    Postponed,
    Read,
    Redirected,
    Refused,
    Unchanged,
    Unreachable,
)
from intranet_crawler.frontier.redirects import PERMANENT, Redirects
from intranet_crawler.frontier.retries import allowed_retries, is_worth_retrying
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.scope.login_urls import is_login_url
from intranet_crawler.sites import page_kinds
from intranet_crawler.sites.model import SiteModel, Verdict
from intranet_crawler.sites.stand_ins import StandIn
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import Stamp, StoredPage
from intranet_crawler.store.urls import UrlRow

logger = logging.getLogger(__name__)

NOINDEX = Refusal(Reason.NOINDEX, "the page asks not to be indexed, in a meta tag or X-Robots-Tag")
_HELD_BACK = Refusal(Reason.NOINDEX, "its application says noindex for some days after an edit")
_NOT_FOUND = Refusal(Reason.SOFT_ERROR, "it answers 200, but with an error page")
_NO_FILE = {
    StandIn.CAPTCHA: Refusal(Reason.UNREADABLE, "the server sends a captcha in its place"),
    StandIn.WEB_PAGE: Refusal(Reason.UNREADABLE, "the server sends a short web page in the place of the file"),
}
_LOCKS = {
    StandIn.LOGIN_FORM: f"a login form now stands in its place; {ADD_A_LOGIN}",
    StandIn.DENIAL: "it answers 200, but says that access is denied; give the site a login in INTRANET_SITES",
}
# Every other client error is a refusal. These speak of a proxy, of a file in use or of the moment.
_PASSING_CLIENT_ERRORS = (407, 408, 409, 423, 425, 429)
_ERRORS = (Reason.ERROR, Reason.UNREADABLE, Reason.OUTAGE)


class Results:
    def __init__(
        self, context: Context, servers: Servers, admission: Admission, first_contact: FirstContact, walls: LoginWalls
    ) -> None:
        self._context = context
        self._servers = servers
        self._admission = admission
        self._first_contact = first_contact
        self._walls = walls
        self._ledger = context.ledger
        self._links = LinkIntake(context, admission)
        self.redirects = Redirects(context, servers, admission, walls)

    def take(self, row: UrlRow, outcome: Outcome) -> Stamp | None:
        # It may have been removed, or merged into its site's other name, while it was out.
        if row.state != State.QUEUED or isinstance(outcome, Unreachable | Abandoned):
            return None
        server = self._servers.by_id(row.server)
        if refusal := self._context.gate.refuse_place(row.url, server.address, row.role):
            self._admission.finish(row, State.SKIPPED, refusal)
            return None
        row.status = outcome.exchange.status

        is_entry = server.stage is Stage.FIRST_CONTACT and server.entry == row.id
        # A failure says nothing of what the server is, so first contact goes on until the retries end.
        if is_entry and not is_worth_retrying(outcome):
            return self._take_entry(row, server, outcome)
        stamp = self._conclude(row, server, outcome)
        self._first_contact.aliases.compare_inner_page(server, row)
        return stamp

    def _take_entry(self, row: UrlRow, server: Server, outcome: Outcome) -> Stamp | None:
        self._first_contact.inspect_entry(server, outcome)
        has_text = isinstance(outcome, Unchanged) or (isinstance(outcome, Read) and outcome.reading.text)
        stamp = None
        if server.alias_of and has_text:
            self._admission.withdraw(row, State.SKIPPED, alias_refusal(server.crawled_as))
        elif self._context.config.discover_only and isinstance(outcome, Read | Unchanged):
            self._admission.finish(row, State.SKIPPED, Refusal(Reason.DENIED, "discover_only crawls nothing"))
        else:
            stamp = self._conclude(row, server, outcome)
        self._first_contact.leave_entry(server, row, outcome)
        return stamp

    def _conclude(self, row: UrlRow, server: Server, outcome: Outcome) -> Stamp | None:
        old = self._context.catalogue.get(row.id)
        stamp = None
        site = self._admission.sites.of(server)
        match outcome:
            case Read(reading) if reading.refusal:
                stamp = self._unread(row, old, outcome, reading.refusal)
            case Read():
                stamp = self._read(row, server, site, old, outcome)
            case Unchanged() if old:
                if outcome.noarchive:
                    self._context.catalogue.mark_noarchive(row.id)
                self._unchanged(row, server, old, site.observe_unchanged(row))
            case Postponed():
                row.attempts += 1  # so that no further link moves it forward again
                row.priority = RETRY_PRIORITY
                self._admission.queue(row)
            case Redirected():
                self._redirected(row, server, outcome)
            case Locked(detail, login_refused):
                self._ledger.end_redirect(row.id)
                self._locked(row, server, detail, login_refused=login_refused)
            case Refused(refusal):
                self._refused(row, old, refusal)
            case Broken(error):
                self._retry(row, old, outcome.exchange, Refusal(Reason.ERROR, error))
            case Answered() if is_worth_retrying(outcome):
                self._retry(row, old, outcome.exchange, _http_error(row.status))
            case Answered():
                if outcome.follows:
                    self._links.take(row, None, outcome.follows, novel=True, score=0)
                self._answered(row, old, outcome.exchange)
            case _:  # unchanged, but its record went while it was out
                self._admission.queue(row)
        exchange = outcome.exchange
        if stamp is None and (exchange.is_success or isinstance(outcome, Unchanged)):
            self._ledger.note_answer(row, needs_login=exchange.logged_in, acls=exchange.acls)
        elif stamp is None and exchange.acls:
            self._ledger.note_acls(row.id, exchange.acls)
        self._walls.notice(row)
        if row.reason and not old:  # one with a record is asked for whatever its family does
            site.observe_refusal(row)
        return stamp

    def _retry(self, row: UrlRow, old: StoredPage | None, exchange: Exchange, failure: Refusal) -> None:
        retries = allowed_retries(exchange, self._context.config.retries)
        if row.attempts >= retries:
            self._fail(row, old, Refusal(failure.reason, f"{failure.detail} (tried {row.attempts + 1} times)"))
            return
        row.attempts += 1
        row.priority = row.attempts * RETRY_PRIORITY
        row.due = clock.now() + min(row.attempts, 2)
        self._admission.queue(row)

    def _answered(self, row: UrlRow, old: StoredPage | None, exchange: Exchange) -> None:
        """A status alone, with nothing read."""
        if exchange.is_success:
            self._admission.finish(row, State.FETCHED, Refusal(Reason.DROPPED, "its callback made no page record"))
        elif exchange.status in (404, 410):
            self._count_error(row)
            self._admission.withdraw(row, State.FAILED, _http_error(exchange.status))
        else:
            if exchange.status in range(400, 500) and exchange.status not in _PASSING_CLIENT_ERRORS:
                self._ledger.end_redirect(row.id)
                self._walls.hide(row)
            self._fail(row, old, _http_error(exchange.status))

    def _redirected(self, row: UrlRow, server: Server, outcome: Redirected) -> None:
        is_for_now = outcome.exchange.status not in PERMANENT
        is_to_login = self._is_login_page(outcome.location, server) and not self._is_login_page(row.url, server)
        if is_to_login:  # before a permanent redirect takes its links away
            self._walls.hide(row)
        if not (is_for_now and is_to_login):
            self.redirects.follow(row, outcome)
            return
        sign_on = outcome.location.partition("?")[0]
        row.target = self._admission.offer(urls.normalize(sign_on) or sign_on, Provenance(row.depth + 1, row))
        self._ledger.note_redirect(row, needs_login=outcome.exchange.logged_in)
        self._locked(row, server, f"it redirects to the sign-on page {sign_on}; {ADD_A_LOGIN}")

    def _is_login_page(self, url: str, server: Server) -> bool:
        rule = self._admission.sites.of(server).installed.rule_for(url) if url.startswith(server.origin + "/") else None
        return is_login_url(url) or (rule is not None and rule.kind == "login")

    def _refused(self, row: UrlRow, old: StoredPage | None, refusal: Refusal) -> None:
        if refusal.reason == Reason.UNREADABLE:
            self._ledger.withhold(row.id, Cause.UNREADABLE)
        if refusal.reason in _ERRORS:
            self._fail(row, old, refusal)
        elif refusal.reason == Reason.NOINDEX:
            self._admission.withdraw(row, State.FETCHED, NOINDEX)
        elif refusal.reason in (Reason.ROBOTS, Reason.HIDDEN):
            self._admission.withdraw(row, State.SKIPPED, refusal)
        else:
            self._admission.finish(row, State.SKIPPED, refusal)

    def _fail(self, row: UrlRow, old: StoredPage | None, refusal: Refusal) -> None:
        """The record stays, and what it linked to is still reached."""
        logger.debug("%s failed: %s", row.url, refusal.detail)
        self._count_error(row)
        self._admission.finish(row, State.FAILED, refusal)
        if old and not self._context.refetch:
            self._links.take_stored(row, novel=old.novel, score=old.score or 0)

    def _locked(self, row: UrlRow, server: Server, detail: str, *, login_refused: bool = False) -> None:
        if row.role == Role.PAGE or login_refused:
            server.note_locked_page(detail, login_refused=login_refused)
        self._walls.hide(row)
        self._admission.finish(row, State.SKIPPED, Refusal(Reason.LOGIN_REQUIRED, detail))

    def _unchanged(self, row: UrlRow, server: Server, old: StoredPage, verdict: Verdict) -> None:
        self._context.catalogue.confirm(row.id)
        self._context.stats.pages += 1
        self._admission.take_up_again(server, verdict.reopened)
        self._admission.finish(row, State.FETCHED)
        self._links.take_stored(row, novel=old.novel, score=old.score or 0)

    def _read(self, row: UrlRow, server: Server, site: SiteModel, old: StoredPage | None, read: Read) -> Stamp | None:
        reading = read.reading
        if reading.content_type == page_kinds.HTML and site.installed.observe(
            row.url, reading.generator, reading.assets
        ):
            server.note_applications(site.installed.as_stored())
        self._note_login_page(row, server, site, read)
        if stand_in := site.stand_ins.of(row, reading):
            self._stand_in(row, server, site, old, read, stand_in)
            return None
        row.target = self._canonical(row, reading)
        if row.role == Role.SITEMAP and not reading.is_sitemap:
            row.role = Role.PAGE
        needs_login = read.documents[0].needs_login if read.documents else read.exchange.logged_in
        wanted = list({follow.url for follow in read.follows})
        leads_on = len(self._admission.seen_among(wanted)) < len(wanted)
        if read.documents:
            verdict = site.observe(row, reading, needs_login=needs_login, leads_on=leads_on)
        else:
            verdict = site.observe_unrecorded(row, reading, leads_on=leads_on)
        self._admission.take_up_again(server, verdict.reopened)
        if refusal := verdict.refusal if read.documents else _why_no_record(read):
            self._finish_without_record(row, refusal)
            if refusal.reason not in _ERRORS:
                self._ledger.note_read(row, needs_login=needs_login, acls=read.exchange.acls)
            self._links.take(row, reading, read.follows, novel=verdict.is_novel, score=0)
            return None

        document = read.documents[0]
        document.kind = verdict.kind
        self._admission.finish(row, State.FETCHED)
        relinked = self._links.take(row, reading, read.follows, novel=verdict.is_novel, score=document.score or 0)
        self._context.stats.pages += 1
        if reading.script_shell and not self._context.config.sites.options(row.url, server.address).render:
            server.note_script_shell()
        if reading.pages_by_post:
            server.note_post_paging()
        self._weigh_case(row, server, reading)
        return self._context.catalogue.put(
            row, read.documents, read.validators, novel=verdict.is_novel, relinked=relinked, acls=read.exchange.acls
        )

    def _unread(self, row: UrlRow, old: StoredPage | None, outcome: Read, refusal: Refusal) -> Stamp | None:
        """A file is known by its name alone. The fault may pass, so an earlier text is only hidden at first."""
        is_damaged = refusal.reason == Reason.UNREADABLE
        had_text = old is not None and old.reader != NAME_ONLY
        if not outcome.documents or (had_text and (not is_damaged or self._ledger.withhold(row.id, Cause.UNREADABLE))):
            self._refused(row, old, refusal)
            return None
        if is_damaged:
            self._count_error(row)
        self._admission.finish(row, State.FAILED if is_damaged else State.SKIPPED, refusal)
        relinked = self._links.take(row, outcome.reading, [], novel=False, score=0)
        acls = outcome.exchange.acls
        return self._context.catalogue.put(row, outcome.documents, Validators(), relinked=relinked, acls=acls)

    def _note_login_page(self, row: UrlRow, server: Server, site: SiteModel, read: Read) -> None:
        """Before its links are replaced, so that what only it led to stays behind the wall."""
        signed_in_before = row.signs_in
        row.signs_in = page_kinds.may_sign_in(read.reading)
        if not row.signs_in:
            return
        if not signed_in_before or site.stand_ins.replaces_a_page(row, read.reading):
            self._walls.hide(row)
        if row.depth == 0 and not read.exchange.logged_in and page_kinds.is_closed_door(read.reading):
            login_url = site.installed.login_url(row.url)
            advice = f'{ADD_A_LOGIN} and login_url = "{login_url}"' if login_url else ADD_A_LOGIN
            server.note_locked_page(f"its front page asks for a login; {advice}", login_refused=False)

    def _stand_in(
        self, row: UrlRow, server: Server, site: SiteModel, old: StoredPage | None, read: Read, stand_in: StandIn
    ) -> None:
        if stand_in in _LOCKS:
            self._locked(row, server, _LOCKS[stand_in])
        elif old is None:  # it may be all that leads on
            self._fail(row, old, _NO_FILE.get(stand_in, _NOT_FOUND))
            self._links.take(row, read.reading, read.follows, novel=False, score=0)
            for exposed in site.stand_ins.exposed_by(row, read.reading):
                self._admission.withdraw(self._context.urls.get(exposed), State.FAILED, _NOT_FOUND)
        elif stand_in in _NO_FILE:
            if stand_in is not StandIn.CAPTCHA:  # that is meant for robots, but any other page may be a refusal
                self._ledger.withhold(row.id, Cause.UNREADABLE)
            self._fail(row, old, _NO_FILE[stand_in])
        elif stand_in is StandIn.FRESH_EDIT:
            self._ledger.withhold(row.id, Cause.NOINDEX)
            self._admission.finish(row, State.FETCHED, _HELD_BACK)
            self._links.take_stored(row, novel=old.novel, score=old.score or 0)
        elif self._ledger.withhold(row.id, Cause.NOT_FOUND):  # it may be a passing fault, and leaves at the next visit
            self._fail(row, old, _NOT_FOUND)
        else:
            self._count_error(row)
            self._admission.withdraw(row, State.FAILED, _NOT_FOUND)

    def _finish_without_record(self, row: UrlRow, refusal: Refusal) -> None:
        if refusal.reason in _ERRORS:  # an earlier record stays
            self._count_error(row)
            self._admission.finish(row, State.FAILED, refusal)
        else:
            self._context.catalogue.delete(row, row.pass_id, refusal.reason)
            self._admission.finish(row, State.FETCHED, refusal)

    def _canonical(self, row: UrlRow, reading: Reading) -> int | None:
        if not reading.canonical or reading.canonical == row.url:
            return None
        provenance = Provenance(row.depth + 1, row, barren=row.barren + 1)
        if reading.noindex or reading.nofollow:
            provenance.barred = Refusal(Reason.NOFOLLOW, "only a rel=canonical on a page marked nofollow names it")
        target = self._admission.offer(reading.canonical, provenance)
        return target if target != row.id else None

    def _weigh_case(self, row: UrlRow, server: Server, reading: Reading) -> None:
        if server.row.ignores_case:
            return
        for other in self._context.urls.other_cases(row):
            page = self._context.catalogue.get(other.id) if other.pass_id == row.pass_id else None
            if page:
                server.weigh_case(is_same_page=page.content_hash == reading.content_hash)
                self._servers.note_place(server)

    def _count_error(self, row: UrlRow) -> None:
        if row.role == Role.PAGE:
            self._context.stats.errors += 1


def _why_no_record(outcome: Read) -> Refusal:
    reading = outcome.reading
    if reading.is_sitemap:
        return Refusal(Reason.SITEMAP, f"a sitemap of {len(reading.links) + len(reading.sitemaps)} URLs")
    if outcome.refusal:
        return outcome.refusal
    return NOINDEX if reading.noindex else Refusal(Reason.DROPPED, "a spider middleware dropped its record")


def _http_error(status: int | None) -> Refusal:
    return Refusal(f"http-{status}", f"the server answered {status}")
