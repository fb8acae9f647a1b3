"""Meeting a server: its robots.txt first, then its front page, and only then the rest of its queue."""

import time

from intranet_crawler.discovery.devices import classify
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.aliases import Aliases, fingerprint, redirect_fingerprint
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.messages import Mishap, Outcome
from intranet_crawler.frontier.server import RobotsFetch, Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import robots, urls
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.states import Reason, Role, State
from intranet_crawler.store.urls import UrlRow

_MOST_ENTRY_HOPS = 5


class FirstContact:
    def __init__(self, context: Context, servers: Servers, admission: Admission) -> None:
        self._context = context
        self._servers = servers
        self._admission = admission
        self.twins = Aliases(context, servers, admission)

    def begin(self, server: Server) -> None:
        """The server has its address, or has been refused."""
        if server.stage is Stage.REFUSED:
            self._turn_away(server)
            return
        scope = self._context.gate.server_scope(server.origin, server.address)
        start = "/" if scope.is_whole else urls.split(scope.targets[0].url or "")[1]
        server.entry = self._admission.offer(server.origin + start, Provenance(verbatim=True))
        server.has_work = True
        self._context.hosts.stir(server)

    def next_errand(self, server: Server, now: float) -> RobotsFetch | None:
        if server.has_work and not server.robots_pending and server.robots_expire_at <= now:
            server.robots_pending = True
            server.errands.append(RobotsFetch(server, server.origin + "/robots.txt"))
        return server.errands.popleft() if server.errands else None

    def take_robots(self, errand: RobotsFetch, asked: Server, outcome: Outcome) -> None:
        """RFC 9309, section 2.3.1: no file allows everything, and a file that cannot be read allows nothing."""
        server, status = errand.client, outcome.status or 0
        if outcome.certificate and asked.stage is Stage.GREETING:
            self._servers.try_names(asked, outcome.certificate["names"], "certificate")
        if outcome.mishap is Mishap.ABANDONED or (outcome.mishap is Mishap.UNREACHABLE and asked is server):
            server.robots_pending = False
        elif outcome.mishap:
            self._hold_back(server, f"no answer for {errand.url}: {outcome.error}", answered=asked is not server)
        elif outcome.location and errand.hops < robots.MAX_REDIRECTS:
            self._follow_robots(errand, outcome.location)
        elif robots.is_outage(status):
            self._hold_back(server, f"its robots.txt answers HTTP {status}, which forbids everything for now")
        elif outcome.refusal and outcome.refusal.reason != Reason.LOGIN_REQUIRED:
            self._hold_back(server, f"its robots.txt cannot be read: {outcome.refusal.detail}")
        else:
            self._adopt(server, outcome.robots if outcome.is_success else b"")
        self._context.hosts.stir(server)

    def fail_errands(self, asked: Server) -> None:
        """Those who wait for a parked server's robots.txt are parked with it."""
        for errand in [errand for errand in asked.errands if errand.client is not asked]:
            asked.errands.remove(errand)
            self._hold_back(errand.client, f"its robots.txt redirects to {errand.url}, which does not answer")

    def entry(self, server: Server) -> UrlRow | None:
        """The front page, once it is its turn. If there is none to fetch, the greeting ends."""
        if server.lookups or any(better.is_being_met for better in server.betters):
            return None
        assert server.entry
        row = self._context.urls.get(server.entry)
        if row.state == State.QUEUED:
            return row
        self._end(server)
        return None

    def inspect_entry(self, server: Server, outcome: Outcome) -> None:
        """Learns what the server is from its front page, before that page is stored."""
        row, reading, sends_away = server.row, outcome.reading, False
        if outcome.unchanged:
            row.kind = server.site.kind or row.kind
        else:
            title, text = (reading.title, reading.text) if reading else ("", "")
            realm = outcome.refusal.detail if outcome.refusal and outcome.status == 401 else ""
            row.kind = server.site.kind or classify(row.software or "", title, text, realm)
            if reading:
                is_private = outcome.logged_in and not server.site.publish
                row.title = None if is_private else title or (row.title if server.entry_hops else None)
                row.login_required = row.login_required or reading.login_form
            if outcome.location and not outcome.location.startswith(server.origin + "/"):
                row.fingerprint, sends_away = redirect_fingerprint(outcome.location), True
            elif reading or not server.alias_of:
                row.fingerprint = fingerprint(reading, row.kind) if reading and text else None
        self._servers.changed(server)
        if row.fingerprint and (reading or outcome.unchanged or sends_away):
            self.twins.match(server)
        elif outcome.status == 401 and not server.site.has_login:
            self.twins.match_locked(server)

    def leave_entry(self, server: Server, row: UrlRow, outcome: Outcome) -> None:
        """A redirect, a frameset or a refresh page says nothing yet, so the page behind it stands in."""
        following = None
        if outcome.is_redirect and row.target:
            following = row.target
        elif outcome.reading and not outcome.reading.text and server.row.kind != "device":
            following = next((link.target for link in self._context.urls.links_from(row.id) if link.follow), None)
        if following and server.entry_hops < _MOST_ENTRY_HOPS:
            successor = self._context.urls.get(following)
            if successor.server == server.row.id and successor.state == State.QUEUED:
                server.entry, server.entry_hops = following, server.entry_hops + 1
                return
        self._end(server)

    def _end(self, server: Server) -> None:
        server.stage = Stage.OPEN
        self._servers.stir_those_behind(server)
        if server.alias_of:
            self.twins.merge(server)
        elif not (self._context.config.discover_only or server.origin.startswith("ftp:")):
            self._offer_sitemaps(server)

    def _offer_sitemaps(self, server: Server) -> None:
        assert server.robots
        if server.row.kind == "device":
            return
        for reference in (*server.robots.sitemaps, "/sitemap.xml"):
            if url := urls.normalize(reference, server.origin):
                self._admission.offer(url, Provenance(role=Role.SITEMAP))

    def _follow_robots(self, errand: RobotsFetch, url: str) -> None:
        following = RobotsFetch(errand.client, url, errand.hops + 1)
        asked = self._servers.get(urls.split(url)[0]) if url.startswith(urls.FETCHABLE) else None
        refusal = self._context.gate.refuse_place(url, asked.address if asked else None)
        is_banned = refusal and refusal.reason != Reason.OUT_OF_SCOPE and not robots.is_robots_file(url)
        if asked is None or asked.refusal or is_banned:
            self._not_followed(following)
            return
        asked.errands.append(following)
        self._servers.visit(asked, "redirect")
        self._context.hosts.stir(asked)

    def _not_followed(self, errand: RobotsFetch) -> None:
        if robots.is_robots_file(errand.url):
            origin = urls.split(errand.url)[0]
            self._hold_back(errand.client, f"its robots.txt redirects out of scope; add {origin}/ to targets")
        else:  # a sign-on page, most likely
            self._adopt(errand.client, b"")

    def _adopt(self, server: Server, content: bytes) -> None:
        server.robots = RobotsPolicy(content, self._context.config.scope.agent)
        server.robots_pending, server.robots_expire_at = False, time.monotonic() + robots.LIFETIME
        server.row.robots = content
        server.pace.answered(None)
        self._servers.unpark(server)
        self._servers.keep_quiet(server, server.robots.delay)
        self._servers.changed(server)
        self._context.hosts.stir(server)

    def _hold_back(self, server: Server, problem: str, *, answered: bool = True) -> None:
        server.robots_pending = False
        self._servers.park(server, problem, answered=answered)

    def _turn_away(self, server: Server) -> None:
        while server.errands:
            self._not_followed(server.errands.popleft())
        for url_id in self._context.urls.on_server(server.row.id):
            row = self._context.urls.get(url_id)
            if row.state == State.QUEUED and row.pass_id == self._context.pass_id:
                self._admission.finish(row, State.SKIPPED, server.refusal)
        server.has_work = False
