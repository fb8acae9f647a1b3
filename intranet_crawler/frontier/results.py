"""What an outcome means for its URL, its record and its links."""

import logging
import time

from intranet_crawler.extract.reading import Reading
from intranet_crawler.frontier.admission import RETRY_PRIORITY, Admission, Provenance
from intranet_crawler.frontier.aliases import alias_refusal
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.first_contact import FirstContact
from intranet_crawler.frontier.links import LinkIntake
from intranet_crawler.frontier.login_walls import ADD_A_LOGIN, LoginWalls, is_sign_on, may_sign_in
from intranet_crawler.frontier.messages import Lease, Mishap, Outcome
from intranet_crawler.frontier.pace import OVERLOADED
from intranet_crawler.frontier.redirects import PERMANENT, Redirects
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import Stamp, StoredPage
from intranet_crawler.store.urls import UrlRow

logger = logging.getLogger(__name__)

WORTH_RETRYING = OVERLOADED | {408, 500}
_RETRIES_WHEN_ASKED_TO_WAIT = 5
_ERRORS = (Reason.ERROR, Reason.UNREADABLE)
NOINDEX = Refusal(Reason.NOINDEX, "the page asks not to be indexed, in a meta tag or X-Robots-Tag")


class Results:
    def __init__(
        self, context: Context, servers: Servers, admission: Admission, first_contact: FirstContact, walls: LoginWalls
    ) -> None:
        self._context = context
        self._servers = servers
        self._admission = admission
        self._first_contact = first_contact
        self._links = LinkIntake(context, admission)
        self.redirects = Redirects(context, servers, admission, walls)
        self._walls = walls

    def take(self, url_id: int, lease: Lease, outcome: Outcome) -> Stamp | None:
        row = self._context.urls.get(url_id)
        # It may have been removed, or merged into its twin, while it was out.
        if row.state != State.QUEUED or outcome.mishap in (Mishap.UNREACHABLE, Mishap.ABANDONED):
            return None
        server = self._servers.by_id(row.server)
        if refusal := self._context.gate.refuse_place(row.url, server.address, row.role):
            self._admission.finish(row, State.SKIPPED, refusal)
            return None
        row.status = outcome.status
        if server.stage is not Stage.GREETING or server.entry != row.id:
            stamp = self._conclude(row, server, lease, outcome)
            if server.lookalikes and row.state == State.FETCHED and (page := self._context.pages.get(row.id)):
                self._first_contact.twins.compare_inner_page(server, row, page.content_hash)
            return stamp
        if outcome.mishap or outcome.status in WORTH_RETRYING:
            # This says nothing of what the server is. The greeting goes on until the retries end.
            return self._conclude(row, server, lease, outcome)
        self._first_contact.inspect_entry(server, outcome)
        stamp = None
        if server.alias_of and (outcome.unchanged or (outcome.reading and outcome.reading.text)):
            self._admission.withdraw(row, State.SKIPPED, alias_refusal(server.crawled_as))
        elif self._context.config.discover_only and (outcome.reading or outcome.unchanged):
            self._admission.finish(row, State.SKIPPED, Refusal(Reason.DENIED, "discover_only crawls nothing"))
        else:
            stamp = self._conclude(row, server, lease, outcome)
        self._first_contact.leave_entry(server, row, outcome)
        return stamp

    def _conclude(self, row: UrlRow, server: Server, lease: Lease, outcome: Outcome) -> Stamp | None:
        if outcome.reading:
            row.signs_in = may_sign_in(outcome.reading)
        stamp = self._apply(row, server, lease, outcome)
        self._walls.notice(row)
        return stamp

    def _apply(self, row: UrlRow, server: Server, lease: Lease, outcome: Outcome) -> Stamp | None:
        old, status = self._context.pages.get(row.id), outcome.status
        if outcome.mishap or status in WORTH_RETRYING:
            self._retry(row, old, outcome)
        elif outcome.refusal and outcome.refusal.reason == Reason.LOGIN_REQUIRED:
            self._locked(row, server, outcome.refusal.detail, refused=outcome.login_refused)
        elif outcome.location and status not in PERMANENT and is_sign_on(outcome.location) and not is_sign_on(row.url):
            sign_on = outcome.location.partition("?")[0]
            row.target = self._admission.offer(urls.normalize(sign_on) or sign_on, Provenance(row.depth + 1, row))
            self._locked(row, server, f"it redirects to the sign-on page {sign_on}; {ADD_A_LOGIN}")
        elif outcome.is_redirect:
            self.redirects.follow(row, outcome)
        elif outcome.unchanged and old:
            self._unchanged(row, lease, old, logged_in=outcome.logged_in)
        elif outcome.reading:
            return self._read(row, server, lease, old, outcome, outcome.reading)
        elif outcome.refusal:
            self._refused(row, old, outcome.refusal)
        else:
            if outcome.follows:
                self._links.take(row, None, outcome.follows, novel=True, score=0)
            self._answered(row, old, outcome)
        return None

    def _retry(self, row: UrlRow, old: StoredPage | None, outcome: Outcome) -> None:
        retries = self._context.config.retries
        if retries and (outcome.status == 429 or outcome.retry_after is not None):
            retries = max(retries, _RETRIES_WHEN_ASKED_TO_WAIT)
        if row.attempts >= retries:
            failure = Refusal(Reason.ERROR, outcome.error) if outcome.mishap else _http_error(outcome.status)
            self._fail(row, old, Refusal(failure.reason, f"{failure.detail} (tried {row.attempts + 1} times)"))
            return
        row.attempts += 1
        row.priority, row.due = row.attempts * RETRY_PRIORITY, time.time() + min(row.attempts, 2)
        self._admission.queue(row)

    def _answered(self, row: UrlRow, old: StoredPage | None, outcome: Outcome) -> None:
        """A status alone, with nothing read."""
        if outcome.is_success:
            self._admission.finish(row, State.FETCHED, Refusal(Reason.DROPPED, "its callback made no page record"))
        elif outcome.status in (404, 410):
            self._context.stats.errors += row.role == Role.PAGE
            self._admission.withdraw(row, State.FAILED, _http_error(outcome.status))
        else:
            if old and outcome.status == 403:
                self._walls.hide(row)
            self._fail(row, old, _http_error(outcome.status))

    def _refused(self, row: UrlRow, old: StoredPage | None, refusal: Refusal) -> None:
        if refusal.reason in _ERRORS:
            self._fail(row, old, refusal)
        elif refusal.reason == Reason.NOINDEX:
            self._admission.withdraw(row, State.FETCHED, NOINDEX)
        else:
            self._admission.finish(row, State.SKIPPED, refusal)

    def _fail(self, row: UrlRow, old: StoredPage | None, refusal: Refusal) -> None:
        """The record stays, and what it linked to is still reached."""
        logger.debug("%s failed: %s", row.url, refusal.detail)
        self._context.stats.errors += row.role == Role.PAGE
        self._admission.finish(row, State.FAILED, refusal)
        if old and not self._context.refetch:
            self._links.take_stored(row, novel=old.novel, score=old.score or 0)

    def _locked(self, row: UrlRow, server: Server, detail: str, *, refused: bool = False) -> None:
        if row.role == Role.PAGE or refused:
            if refused or not server.row.login_refused:
                server.row.login_problem = detail
            server.row.login_required = True
            server.row.login_refused = server.row.login_refused or refused
            self._servers.changed(server)
        self._walls.hide(row)
        self._admission.finish(row, State.SKIPPED, Refusal(Reason.LOGIN_REQUIRED, detail))

    def _unchanged(self, row: UrlRow, lease: Lease, old: StoredPage, *, logged_in: bool) -> None:
        self._context.pages.confirm(row.id)
        if logged_in and old.access == "public":
            self._walls.hide(row)
        self._context.stats.pages += 1
        traps = self._admission.traps
        if not old.novel:  # or the trap's next page would pass for news, and each pass would go further into it
            traps.is_novel(row.url, f"{old.title}\n{self._context.pages.duplicates.main_text(row.id)}")
        traps.learn(row.url, lease.referrer, novel=old.novel, barren=row.barren)
        self._admission.finish(row, State.FETCHED)
        self._links.take_stored(row, novel=old.novel, score=old.score or 0)

    def _read(
        self, row: UrlRow, server: Server, lease: Lease, old: StoredPage | None, outcome: Outcome, reading: Reading
    ) -> Stamp | None:
        if reading.login_form and old and old.title != reading.title and not is_sign_on(row.url):
            self._locked(row, server, f"a login form now stands in its place; {ADD_A_LOGIN}")
            return None
        traps, record, pages = self._admission.traps, outcome.record, self._context.pages
        novel = True
        # Most pages lead nowhere new and were reached from a real page, and then no verdict hangs on them.
        leads_on = not all(self._admission.has_seen(follow.url) for follow in outcome.follows)
        if (leads_on or row.barren) and not reading.is_sitemap:
            novel = traps.is_novel(row.url, f"{reading.title}\n{reading.main_text}")
            traps.learn(row.url, lease.referrer, novel=novel, barren=row.barren)
        row.target = self._canonical(row, reading)
        if row.role == Role.SITEMAP and not reading.is_sitemap:
            row.role = Role.PAGE
        refusal = outcome.refusal or (NOINDEX if reading.noindex else None)
        if reading.is_sitemap:
            refusal = Refusal(Reason.SITEMAP, f"a sitemap of {len(reading.links) + len(reading.sitemaps)} URLs")
        elif record is None and refusal is None:
            refusal = Refusal(Reason.DROPPED, "a spider middleware dropped its record")
        if refusal and refusal.reason in _ERRORS and record is None:
            self._context.stats.errors += 1
            self._admission.finish(row, State.FAILED, refusal)
        else:
            if record is None and refusal:
                pages.delete(row, row.pass_id, refusal.reason)
            self._admission.finish(row, State.FETCHED, None if record else refusal)
        relinked = self._links.take(row, reading, outcome.follows, novel=novel, score=(record and record.score) or 0)
        if record is None:
            return None
        self._context.stats.pages += 1
        site = self._context.config.sites.options(row.url, server.address)
        if reading.script_shell and not site.render:
            server.row.script_shells += 1
        self._weigh_case(row, server, reading)
        published = record.access == "public" or site.publish
        return pages.write(row, old, record, outcome.validators, published=published, novel=novel, relinked=relinked)

    def _canonical(self, row: UrlRow, reading: Reading) -> int | None:
        if not reading.canonical or reading.canonical == row.url:
            return None
        provenance = Provenance(row.depth + 1, row, barren=row.barren + 1)
        if reading.noindex or reading.nofollow:
            provenance.barred = Refusal(Reason.NOFOLLOW, "only a rel=canonical on a page marked nofollow names it")
        target = self._admission.offer(reading.canonical, provenance)
        return target if target != row.id else None

    def _weigh_case(self, row: UrlRow, server: Server, reading: Reading) -> None:
        """Two paths that differ only in case and give the same page are a hint. IIS needs one, others two."""
        if server.row.ignores_case:
            return
        for other in self._context.urls.other_cases(row):
            if other.pass_id == row.pass_id and (page := self._context.pages.get(other.id)):
                server.case_evidence += 1 if page.content_hash == reading.content_hash else -1000
                needed = 1 if "Microsoft" in (server.row.software or "") else 2
                server.row.ignores_case = server.case_evidence >= needed
                self._servers.note_spellings(server.crawled_as)


def _http_error(status: int | None) -> Refusal:
    return Refusal(f"http-{status}", f"the server answered {status}")
