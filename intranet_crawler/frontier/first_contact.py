"""Meeting a server: its robots.txt first, then its front page, and only then the rest of its queue."""

from dataclasses import dataclass

from intranet_crawler.discovery.devices import classify
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.aliases import Aliases
from intranet_crawler.frontier.messages import Locked, Outcome, Read, Redirected, Refused, Unchanged
from intranet_crawler.frontier.server import Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.sites.front_pages import fingerprint, redirect_fingerprint
from intranet_crawler.states import Reason, Refusal, Role, State
from intranet_crawler.store.urls import UrlRow, UrlTable

_MOST_ENTRY_HOPS = 5


@dataclass
class FirstContact:
    gate: Gate
    urls: UrlTable
    servers: Servers
    admission: Admission
    aliases: Aliases
    discover_only: bool

    def begin(self, server: Server) -> None:
        """The server has its address, or has been refused."""
        if server.stage is Stage.REFUSED:
            self._turn_away(server)
            return
        server.entry = self.admission.offer(server.origin + self._start_path(server), Provenance(verbatim=True))

    def entry(self, server: Server) -> UrlRow | None:
        """The front page, once it is its turn. If there is none to fetch, first contact ends."""
        if server.lookups or any(candidate.is_being_met for candidate in server.candidates):
            return None
        assert server.entry
        row = self.urls.get(server.entry)
        if row.state == State.QUEUED:
            return row
        if row.reason == Reason.ROBOTS:
            self.aliases.match_forbidden(server)
        self._end(server)
        return None

    def inspect_entry(self, server: Server, row: UrlRow, outcome: Outcome) -> bool:
        """Learns what the server is from its front page. False if that page is then not to be stored."""
        self._identify(server, outcome)
        record = self.admission.catalogue.get(row.id) if isinstance(outcome, Unchanged) else None
        if record and record.title and server.row.title:  # it may have been read since as an ordinary page
            server.row.title = record.title
        has_text = isinstance(outcome, Unchanged) or (isinstance(outcome, Read) and outcome.reading.text)
        if server.alias_of and has_text:
            self.aliases.give_way(row, server.crawled_as)
        elif self.discover_only and isinstance(outcome, Read | Unchanged):
            self.admission.finish(row, State.SKIPPED, Refusal(Reason.DENIED, "discover_only crawls nothing"))
        else:
            return True
        return False

    def leave_entry(self, server: Server, row: UrlRow, outcome: Outcome) -> None:
        """A redirect, a frameset or a refresh page says nothing yet, so the page behind it stands in."""
        following = None
        if isinstance(outcome, Redirected):
            following = row.target
        elif isinstance(outcome, Read) and not outcome.reading.text and server.row.kind != "device":
            links = self.urls.links_from(row.id)
            following = next((target for target, _, follow, _ in links if follow), None)
        if following and server.entry_hops < _MOST_ENTRY_HOPS:
            successor = self.urls.get(following)
            if successor.server == server.row.id and successor.state == State.QUEUED:
                server.entry = following
                server.entry_hops += 1
                return
        self._end(server)

    def note_front_page(self, server: Server, read: Read) -> None:
        row, reading = server.row, read.reading
        title = reading.title or None
        if read.exchange.logged_in and server.site.publish is not True:
            row.title = None
        elif title or not server.entry_hops:
            row.title = title
        row.front_path = self._start_path(server)
        row.front_title = None if reading.login_form else title
        row.fingerprint = fingerprint(reading, row.kind) if reading.text else None
        row.login_required = row.login_required or reading.login_form

    def _start_path(self, server: Server) -> str:
        scope = self.gate.server_scope(server.origin, server.address)
        return "/" if scope.is_whole else urls.split(scope.targets[0].url or "")[1]

    def _identify(self, server: Server, outcome: Outcome) -> None:
        row = server.row
        software = row.software or ""
        match outcome:
            case Unchanged():
                row.kind = server.site.kind or row.kind
            case Refused(refusal) if refusal.reason == Reason.OUTAGE:
                return
            case Read(reading):
                row.kind = server.site.kind or classify(software, reading.title, reading.text, "")
                self.note_front_page(server, outcome)
            case Redirected(location) if not location.startswith(server.origin + "/"):
                row.kind = server.site.kind or classify(software, "", "", "")
                row.fingerprint = redirect_fingerprint(location)
            case _:
                realm = outcome.detail if isinstance(outcome, Locked) else ""
                row.kind = server.site.kind or classify(software, "", "", realm)
                if not server.alias_of:
                    row.fingerprint = None
                if outcome.exchange.status == 401 and not server.site.has_login:
                    self.aliases.match_locked(server)
                return
        self.servers.note_place(server)
        if row.fingerprint:
            self.aliases.match(server)

    def _end(self, server: Server) -> None:
        server.open()
        if server.alias_of:
            self.aliases.merge(server)
        elif urls.scheme_of(server.origin).is_web and not self.discover_only:
            self._offer_sitemaps(server)

    def _offer_sitemaps(self, server: Server) -> None:
        assert server.robots.policy
        if server.row.kind == "device":
            return
        for reference in (*server.robots.policy.sitemaps, "/sitemap.xml"):
            if url := urls.normalize(reference, server.origin):
                self.admission.offer(url, Provenance(role=Role.SITEMAP))

    def _turn_away(self, server: Server) -> None:
        for url_id in self.urls.on_server(server.row.id):
            row = self.urls.get(url_id)
            if row.state == State.QUEUED and self.servers.is_reached(row):
                self.admission.finish(row, State.SKIPPED, server.refusal)
