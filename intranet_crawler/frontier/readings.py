"""Storing a page that has been read, as its site's model judges it: its record and its links."""

import json
from dataclasses import dataclass

from intranet_crawler.access.decision import Cause
from intranet_crawler.config.sites import Sites
from intranet_crawler.documents.document import Validators
from intranet_crawler.extract.reading import Reading
from intranet_crawler.extract.unread import NAME_ONLY
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.failures import ERRORS, NOINDEX, Failures
from intranet_crawler.frontier.interface import Stats
from intranet_crawler.frontier.links import LinkIntake
from intranet_crawler.frontier.login_walls import ADD_A_LOGIN, LoginWalls
from intranet_crawler.frontier.messages import Read
from intranet_crawler.frontier.server import Server
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.sites import page_kinds
from intranet_crawler.sites.model import SiteModel
from intranet_crawler.sites.stand_ins import StandIn
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.catalogue import Catalogue, Stamp, StoredPage
from intranet_crawler.store.urls import UrlRow, UrlTable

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


@dataclass
class Readings:
    options: Sites
    urls: UrlTable
    catalogue: Catalogue
    servers: Servers
    admission: Admission
    walls: LoginWalls
    links: LinkIntake
    failures: Failures
    stats: Stats

    def confirm(self, row: UrlRow, server: Server, site: SiteModel, old: StoredPage) -> None:
        verdict = site.observe_unchanged(row)
        self.catalogue.confirm(row.id)
        self.stats.pages += 1
        self.admission.take_up_again(server, verdict.reopened)
        self.admission.finish(row, State.FETCHED)
        self.links.take_stored(row, old)

    def take(self, row: UrlRow, server: Server, site: SiteModel, old: StoredPage | None, read: Read) -> Stamp | None:
        reading = read.reading
        is_page = reading.content_type == page_kinds.HTML
        if is_page and site.installed.observe(row.url, reading.generator, reading.assets):
            server.row.applications = json.dumps(site.installed.as_stored())
        self._note_login_page(row, server, site, read)
        if stand_in := site.stand_ins.of(row, reading):
            self._stand_in(row, server, site, old, read, stand_in)
            return None
        row.target = self._canonical(row, reading)
        if row.role == Role.SITEMAP and not reading.is_sitemap:
            row.role = Role.PAGE
        needs_login = read.documents[0].needs_login if read.documents else read.exchange.logged_in
        wanted = list({follow.url for follow in read.follows})
        leads_on = len(self.admission.seen_among(wanted)) < len(wanted)
        if read.documents:
            verdict = site.observe(row, reading, needs_login=needs_login, leads_on=leads_on)
        else:
            verdict = site.observe_unrecorded(row, reading, leads_on=leads_on)
        self.admission.take_up_again(server, verdict.reopened)
        if refusal := verdict.refusal if read.documents else _why_no_record(read):
            self._finish_without_record(row, refusal)
            if refusal.reason not in ERRORS:
                self.catalogue.ledger.note_read(row, needs_login=needs_login, acls=read.exchange.acls)
            self.links.take(row, reading, read.follows, novel=verdict.is_novel, score=0)
            return None

        document = read.documents[0]
        document.kind = verdict.kind
        self.admission.finish(row, State.FETCHED)
        relinked = self.links.take(row, reading, read.follows, novel=verdict.is_novel, score=document.score or 0)
        self.stats.pages += 1
        if reading.script_shell and not self.options.options(row.url, server.address).render:
            server.row.script_shells += 1
        server.row.post_pagers += reading.pages_by_post
        self._weigh_case(row, server, reading)
        return self.catalogue.put(
            row, read.documents, read.validators, novel=verdict.is_novel, relinked=relinked, acls=read.exchange.acls
        )

    def take_unread(self, row: UrlRow, old: StoredPage | None, outcome: Read, refusal: Refusal) -> Stamp | None:
        """A file is known by its name alone. The fault may pass, so an earlier text is only hidden at first."""
        is_damaged = refusal.reason == Reason.UNREADABLE
        had_text = old is not None and old.reader != NAME_ONLY
        if not outcome.documents or (
            had_text and (not is_damaged or self.catalogue.ledger.withhold(row.id, Cause.UNREADABLE))
        ):
            self.failures.refuse(row, old, refusal)
            return None
        if is_damaged:
            self.failures.count_error(row)
        self.admission.finish(row, State.FAILED if is_damaged else State.SKIPPED, refusal)
        relinked = self.links.take(row, outcome.reading, [], novel=False, score=0)
        acls = outcome.exchange.acls
        return self.catalogue.put(row, outcome.documents, Validators(), relinked=relinked, acls=acls)

    def _note_login_page(self, row: UrlRow, server: Server, site: SiteModel, read: Read) -> None:
        """Before its links are replaced, so that what only it led to stays behind the wall."""
        signed_in_before = row.signs_in
        row.signs_in = page_kinds.may_sign_in(read.reading)
        if not row.signs_in:
            return
        if not signed_in_before or site.stand_ins.replaces_a_page(row, read.reading):
            self.walls.hide(row)
        if row.depth == 0 and not read.exchange.logged_in and page_kinds.is_closed_door(read.reading):
            login_url = site.installed.login_url(row.url)
            advice = f'{ADD_A_LOGIN} and login_url = "{login_url}"' if login_url else ADD_A_LOGIN
            server.inventory.note_locked_page(f"its front page asks for a login; {advice}")

    def _stand_in(
        self, row: UrlRow, server: Server, site: SiteModel, old: StoredPage | None, read: Read, stand_in: StandIn
    ) -> None:
        if stand_in in _LOCKS:
            self.failures.lock(row, server, _LOCKS[stand_in])
        elif old is None:  # it may be all that leads on
            self.failures.fail(row, old, _NO_FILE.get(stand_in, _NOT_FOUND))
            self.links.take(row, read.reading, read.follows, novel=False, score=0)
            for exposed in site.stand_ins.exposed_by(row, read.reading):
                self.admission.withdraw(self.urls.get(exposed), State.FAILED, _NOT_FOUND)
        elif stand_in in _NO_FILE:
            if stand_in is not StandIn.CAPTCHA:  # that is meant for robots, but any other page may be a refusal
                self.catalogue.ledger.withhold(row.id, Cause.UNREADABLE)
            self.failures.fail(row, old, _NO_FILE[stand_in])
        elif stand_in is StandIn.FRESH_EDIT:
            self.catalogue.ledger.withhold(row.id, Cause.NOINDEX)
            self.admission.finish(row, State.FETCHED, _HELD_BACK)
            self.links.take_stored(row, old)
        elif self.catalogue.ledger.withhold(
            row.id, Cause.NOT_FOUND
        ):  # it may be a passing fault, and leaves at the next visit
            self.failures.fail(row, old, _NOT_FOUND)
        else:
            self.failures.count_error(row)
            self.admission.withdraw(row, State.FAILED, _NOT_FOUND)

    def _finish_without_record(self, row: UrlRow, refusal: Refusal) -> None:
        if refusal.reason in ERRORS:  # an earlier record stays
            self.failures.count_error(row)
            self.admission.finish(row, State.FAILED, refusal)
        else:
            self.catalogue.delete(row, row.pass_id, refusal.reason)
            self.admission.finish(row, State.FETCHED, refusal)

    def _canonical(self, row: UrlRow, reading: Reading) -> int | None:
        if not reading.canonical or reading.canonical == row.url:
            return None
        provenance = Provenance(row.depth + 1, row, barren=row.barren + 1)
        if reading.noindex or reading.nofollow:
            provenance.barred = Refusal(Reason.NOFOLLOW, "only a rel=canonical on a page marked nofollow names it")
        target = self.admission.offer(reading.canonical, provenance)
        return target if target != row.id else None

    def _weigh_case(self, row: UrlRow, server: Server, reading: Reading) -> None:
        if server.row.ignores_case:
            return
        for other in self.urls.other_cases(row):
            page = self.catalogue.get(other.id) if other.pass_id == row.pass_id else None
            if page:
                server.inventory.weigh_case(is_same_page=page.content_hash == reading.content_hash)
                self.servers.note_place(server)


def _why_no_record(outcome: Read) -> Refusal:
    reading = outcome.reading
    if reading.is_sitemap:
        return Refusal(Reason.SITEMAP, f"a sitemap of {len(reading.links) + len(reading.sitemaps)} URLs")
    if outcome.refusal:
        return outcome.refusal
    return NOINDEX if reading.noindex else Refusal(Reason.DROPPED, "a spider middleware dropped its record")
