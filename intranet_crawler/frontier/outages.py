"""Deleting waits until the site, or the share, has shown life after it said so.

An answer that would delete or overwrite a record is held. Once a request that was sent after it has found a page as it
was, the URL is asked again, and that answer stands. A site that shows no life keeps its records until later visits
confirm its word. Whatever may hide a page still hides it at once.
"""

from dataclasses import dataclass, field

from intranet_crawler import clock
from intranet_crawler.access.decision import Cause
from intranet_crawler.extract.reading import Reading
from intranet_crawler.frontier.admission import RETRY_PRIORITY, Admission, Provenance
from intranet_crawler.frontier.messages import Answered, Outcome, Read, Redirected, Refused, Unchanged
from intranet_crawler.frontier.server import Server
from intranet_crawler.frontier.site_models import SiteModels
from intranet_crawler.scope import urls
from intranet_crawler.sites import page_kinds
from intranet_crawler.sites.installed import Installed
from intranet_crawler.sites.stand_ins import Sign
from intranet_crawler.states import Reason, Refusal, Role
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.passes import DAY
from intranet_crawler.store.urls import UrlRow, UrlTable

_VISITS_DOUBTED = 2  # the next one is believed; under `watch`, only once a day has passed too
_FEWEST_PAGES = 3  # a smaller site may rewrite all its pages at once
_HELD = (Reason.OUTAGE, Reason.REDIRECT)


@dataclass
class _Volume:
    """What may be away by itself: a site, an application's folder, or a share. For one visit."""

    held: dict[int, int] = field(default_factory=dict)  # by URL: the last lease that was out when it answered
    believed: set[int] = field(default_factory=set)
    witness: tuple[int, int, int] | None = None  # hops, depth and id of a page that has shown life
    has_asked_witness: bool = False


@dataclass
class _Watch:
    """One server, in one visit."""

    records: int
    has_lasted: bool  # an outage, for so long that the URLs which it took are believed
    installed: Installed
    volumes: dict[str, _Volume] = field(default_factory=dict)

    def volume_of(self, url: str) -> _Volume:
        path = urls.split(url)[1]
        if urls.scheme_of(url).has_shares:
            return self.volumes.setdefault(path.split("/")[1].lower(), _Volume())
        installation = self.installed.at(url)
        folders = [installation.folder if installation else "/", *filter(f"{path}/".startswith, self.volumes)]
        return self.volumes.setdefault(max(folders, key=len), _Volume())


@dataclass
class Outages:
    urls: UrlTable
    catalogue: Catalogue
    sites: SiteModels
    admission: Admission
    is_watching: bool
    _watches: dict[Server, _Watch] = field(default_factory=dict)
    said_to_have_changed: set[int] = field(default_factory=set)  # URLs, by whoever asked for a recrawl of one page

    def is_in_doubt(self, row: UrlRow, server: Server) -> bool:
        watch = self._watch(server)
        volume = watch.volume_of(row.url)
        return bool(watch.records) and (volume.witness is None or bool(volume.held))

    def is_believed(self, row: UrlRow, server: Server) -> bool:
        watch = self._watch(server)
        return not watch.records or row.id in watch.volume_of(row.url).believed

    def screen(self, row: UrlRow, server: Server, outcome: Outcome, lease: int, last_lease: int) -> Outcome:
        """The outcome, or in its place one that keeps the record."""
        watch = self._watch(server)
        if not watch.records or row.role != Role.PAGE:
            return outcome
        is_sent_away = outcome.exchange.status in (302, 307) and self.catalogue.get(row.id)
        if outcome.exchange.status == 404 or is_sent_away:
            self._note_if_an_application(row, watch)
        volume = watch.volume_of(row.url)
        volume.held.pop(row.id, None)
        if watch.has_lasted and row.earlier_reason in _HELD:
            volume.believed.add(row.id)
            return outcome
        sign = self._sign_of(row, server, outcome)
        if sign is Sign.LIFE:
            self._see_life(row, server, volume, lease)
            return outcome
        if row.id in self.said_to_have_changed:
            self.said_to_have_changed.remove(row.id)
            if sign is Sign.STRANGER:
                return outcome
        loss = self._loss(row, outcome, sign, has_lived=watch.records < _FEWEST_PAGES or volume.witness is not None)
        if loss is None or (row.id in volume.believed and sign is not Sign.MAINTENANCE):
            return outcome
        if sign is not Sign.MAINTENANCE:  # other pages' life says nothing against that
            volume.held[row.id] = last_lease
        if sign is Sign.NOTICE and row.priority >= 0:  # asked again last, when other URLs may have said the same
            row.priority = RETRY_PRIORITY - 1
        server.doubted = f"its pages answer with {loss}"
        if isinstance(outcome, Redirected):  # it is followed, and its record stays until the visit ends
            return outcome
        if cause := _cause_to_hide(outcome):
            self.catalogue.ledger.withhold(row.id, cause)
        if isinstance(outcome, Read):  # a site that has been rebuilt shows life on its new pages
            for follow in outcome.follows:
                self.admission.offer(follow.url, Provenance(row.depth + 1, row, follow.role, follow.request))
        detail = f"it answers with {loss}, and its site has shown no life since; its record stays for now"
        return Refused(Refusal(Reason.OUTAGE, detail), exchange=outcome.exchange)

    def witnesses(self, server: Server) -> list[int]:
        """For a server that has run out of work: the pages that have shown life, to be asked for again."""
        pages = []
        for volume in self._watch(server).volumes.values():
            if volume.witness and not volume.has_asked_witness and self._still_held(volume):
                volume.has_asked_witness = True
                pages.append(volume.witness[-1])
        return pages

    def end_visit(self, server: Server) -> None:
        watch = self._watch(server)
        del self._watches[server]
        has_lived = any(volume.witness for volume in watch.volumes.values())
        is_out = any(map(self._still_held, watch.volumes.values())) or self._with_outage(server)
        row = server.row
        if is_out:
            row.outage = server.doubted or row.outage or "its pages all answer alike"
            row.outage_since = row.outage_since or clock.now()
            row.outage_visits += 1
        elif has_lived or ((watch.has_lasted or not watch.records) and server.load.has_read_pages):
            row.outage = row.outage_since = None
            row.outage_visits = 0

    def _watch(self, server: Server) -> _Watch:
        if server not in self._watches:
            row = server.row
            is_old = not self.is_watching or clock.now() - (row.outage_since or 0) >= DAY
            has_lasted = is_old and row.outage_visits >= _VISITS_DOUBTED
            installed = self.sites.of(server).installed
            watch = self._watches[server] = _Watch(self.catalogue.count(row.id), has_lasted, installed)
            # A run that takes up a visit finds what the one before has held.
            moved = self.urls.redirected_records(row.id, server.visit)
            for held in [*self._with_outage(server), *moved]:
                self._note_if_an_application(held, watch)
                watch.volume_of(held.url).held[held.id] = 0
        return self._watches[server]

    def _note_if_an_application(self, row: UrlRow, watch: _Watch) -> None:
        """A folder with a way in of its own may be served by another program, for which its proxy now answers."""
        origin, path = urls.split(row.url.partition("?")[0])
        for folder in {path.rpartition("/")[0] + "/", path.rstrip("/") + "/"} - {"/", *watch.volumes}:
            if self.urls.is_way_into_silent_folder(row, origin + folder):
                watch.volumes[folder] = _Volume()

    def _sign_of(self, row: UrlRow, server: Server, outcome: Outcome) -> Sign:
        match outcome:
            case Read(reading) if not (reading.asks_password or reading.noindex or reading.refusal):
                return self.sites.of(server).stand_ins.sign_of(row, reading)
        return Sign.LIFE if isinstance(outcome, Unchanged) else Sign.NOTHING

    def _loss(self, row: UrlRow, outcome: Outcome, sign: Sign, *, has_lived: bool) -> str | None:
        """What a URL answers, if that would cost its record. A notice gets no new one while its site is in doubt."""
        has_record = self.catalogue.get(row.id) is not None
        match outcome:
            case Answered() if has_record and outcome.exchange.status in (404, 410):
                return f"HTTP {outcome.exchange.status}"
            case Redirected() if has_record:
                return "redirects"
            case Refused(refusal) if has_record and refusal.reason == Reason.NOINDEX:
                return "noindex"
            case Read(reading) if has_record and reading.noindex and not reading.asks_password:
                return "noindex"
            case Read(reading) if sign is not Sign.NOTHING:
                is_doubted = not has_lived or (has_record and sign is not Sign.STRANGER)
                return f"one page, {reading.title[:60]!r}" if is_doubted else None
        return None

    def _see_life(self, row: UrlRow, server: Server, volume: _Volume, lease: int) -> None:
        if row.hops and any(each.id in volume.held for each in self.urls.redirecting_to(row.id)):
            return  # it may be a notice that has a record from the night before
        volume.witness = min(volume.witness or (row.hops, row.depth, row.id), (row.hops, row.depth, row.id))
        for held in self._still_held(volume):
            if volume.held[held.id] < lease:
                del volume.held[held.id]
                volume.believed.add(held.id)
                volume.has_asked_witness = False
                self.admission.queue(held)
        if not volume.held:
            server.doubted = None

    def _still_held(self, volume: _Volume) -> list[UrlRow]:
        """A redirect may meanwhile have turned out to be a move, or a demand to log in."""
        rows = [row for row in map(self.urls.get, volume.held) if row.reason in _HELD]
        rows = [row for row in rows if row.reason == Reason.OUTAGE or self.catalogue.get(row.id)]
        volume.held = {row.id: volume.held[row.id] for row in rows}
        return rows

    def _with_outage(self, server: Server) -> list[UrlRow]:
        return self.urls.with_reason(server.row.id, server.visit, Reason.OUTAGE)


def _cause_to_hide(outcome: Outcome) -> Cause | None:
    reading: Reading | None = outcome.reading if isinstance(outcome, Read) else None
    if reading and page_kinds.may_lead_to_a_login(reading):
        return Cause.REFUSED
    is_noindex = isinstance(outcome, Refused) or (reading and reading.noindex)
    return Cause.NOINDEX if is_noindex else None
