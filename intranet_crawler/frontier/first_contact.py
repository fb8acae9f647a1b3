"""Meeting a server: its robots.txt first, then its front page, and only then the rest of its queue."""

from intranet_crawler.discovery.devices import classify
from intranet_crawler.extract.reading import Reading
from intranet_crawler.frontier.admission import Admission, Provenance
from intranet_crawler.frontier.aliases import Aliases, fingerprint, redirect_fingerprint
from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.login_walls import LoginWalls
from intranet_crawler.frontier.messages import (
    Abandoned,
    Broken,
    Locked,
    Outcome,
    Read,
    Redirected,
    Refused,
    RobotsFile,
    Unchanged,
    Unreachable,
)
from intranet_crawler.frontier.server import RobotsFetch, Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import robots, urls
from intranet_crawler.states import Problem, Reason, Role, State
from intranet_crawler.store.urls import UrlRow

_MOST_ENTRY_HOPS = 5


class FirstContact:
    def __init__(self, context: Context, servers: Servers, admission: Admission, walls: LoginWalls) -> None:
        self._context = context
        self._servers = servers
        self._admission = admission
        self._walls = walls
        self.aliases = Aliases(context, servers, admission)

    def begin(self, server: Server) -> None:
        """The server has its address, or has been refused."""
        if server.stage is Stage.REFUSED:
            self._turn_away(server)
            return
        server.enter_by(self._admission.offer(server.origin + self._start_path(server), Provenance(verbatim=True)))

    def take_robots(self, fetch: RobotsFetch, asked: Server, outcome: Outcome) -> None:
        """RFC 9309, section 2.3.1: no file allows everything, and a file that cannot be read allows nothing."""
        server = fetch.client
        status = outcome.exchange.status or 0
        if outcome.exchange.certificate and asked.stage is Stage.FIRST_CONTACT:
            self._servers.try_names(asked, outcome.exchange.certificate["names"], "certificate")
        match outcome:
            case Abandoned():
                server.ask_for_robots_again()
            case Unreachable() if asked is server:
                server.ask_for_robots_again()
            case Unreachable(error) | Broken(error):
                self._hold_back(server, f"no answer for {fetch.url}: {error}", answered=asked is not server)
            case Redirected(location) if fetch.hops < robots.MAX_REDIRECTS:
                self._follow_robots(fetch, location)
            case Refused(refusal):
                self._hold_back(server, f"its robots.txt cannot be read: {refusal.detail}")
            case RobotsFile(content):
                self._adopt(server, content)
            case _ if robots.is_outage(status):
                self._hold_back(server, f"its robots.txt answers HTTP {status}, which forbids everything for now")
            case _:
                self._adopt(server, b"")

    def fail_robots_fetches(self, asked: Server) -> None:
        """Those who wait for a parked server's robots.txt are parked with it."""
        for fetch in asked.give_up_others_robots():
            self._hold_back(fetch.client, f"its robots.txt redirects to {fetch.url}, which does not answer")

    def entry(self, server: Server) -> UrlRow | None:
        """The front page, once it is its turn. If there is none to fetch, first contact ends."""
        if server.lookups or any(candidate.is_being_met for candidate in server.candidates):
            return None
        assert server.entry
        row = self._context.urls.get(server.entry)
        if row.state == State.QUEUED:
            return row
        if row.reason == Reason.ROBOTS:
            self.aliases.match_forbidden(server)
        self._end(server)
        return None

    def inspect_entry(self, server: Server, outcome: Outcome) -> None:
        """Learns what the server is from its front page, before that page is stored."""
        software = server.row.software or ""
        match outcome:
            case Unchanged():
                server.note_kind(server.row.kind)
            case Refused(refusal) if refusal.reason == Reason.OUTAGE:
                return
            case Read(reading):
                self._inspect_page(server, reading, logged_in=outcome.exchange.logged_in)
            case Redirected(location) if not location.startswith(server.origin + "/"):
                server.note_kind(classify(software, "", "", ""))
                server.note_fingerprint(redirect_fingerprint(location))
            case _:
                realm = outcome.detail if isinstance(outcome, Locked) else ""
                server.note_kind(classify(software, "", "", realm))
                if not server.alias_of:
                    server.note_fingerprint(None)
                if outcome.exchange.status == 401 and not server.site.has_login:
                    self.aliases.match_locked(server)
                return
        self._servers.note_place(server)
        if server.row.fingerprint:
            self.aliases.match(server)

    def leave_entry(self, server: Server, row: UrlRow, outcome: Outcome) -> None:
        """A redirect, a frameset or a refresh page says nothing yet, so the page behind it stands in."""
        following = None
        if isinstance(outcome, Redirected):
            following = row.target
        elif isinstance(outcome, Read) and not outcome.reading.text and server.row.kind != "device":
            links = self._context.urls.links_from(row.id)
            following = next((target for target, _, follow, _ in links if follow), None)
        if following and server.entry_hops < _MOST_ENTRY_HOPS:
            successor = self._context.urls.get(following)
            if successor.server == server.row.id and successor.state == State.QUEUED:
                server.enter_by(following)
                return
        self._end(server)

    def _start_path(self, server: Server) -> str:
        scope = self._context.gate.server_scope(server.origin, server.address)
        return "/" if scope.is_whole else urls.split(scope.targets[0].url or "")[1]

    def _inspect_page(self, server: Server, reading: Reading, *, logged_in: bool) -> None:
        server.note_kind(classify(server.row.software or "", reading.title, reading.text, ""))
        path = self._start_path(server)
        server.note_front_page(path, reading.title, logged_in=logged_in, is_login_form=reading.login_form)
        server.note_fingerprint(fingerprint(reading, server.row.kind) if reading.text else None)
        if reading.login_form:
            server.note_login_form()

    def _end(self, server: Server) -> None:
        server.open()
        if server.alias_of:
            self.aliases.merge(server)
        elif urls.scheme_of(server.origin).is_web and not self._context.config.discover_only:
            self._offer_sitemaps(server)

    def _offer_sitemaps(self, server: Server) -> None:
        assert server.robots
        if server.row.kind == "device":
            return
        for reference in (*server.robots.sitemaps, "/sitemap.xml"):
            if url := urls.normalize(reference, server.origin):
                self._admission.offer(url, Provenance(role=Role.SITEMAP))

    def _follow_robots(self, fetch: RobotsFetch, url: str) -> None:
        following = RobotsFetch(fetch.client, url, fetch.hops + 1)
        asked = self._servers.get(urls.split(url)[0]) if url.startswith(urls.FETCHABLE) else None
        refusal = self._context.gate.refuse_place(url, asked.address if asked else None)
        is_banned = refusal and refusal.reason != Reason.OUT_OF_SCOPE and not robots.is_robots_file(url)
        if asked is None or asked.refusal or is_banned:
            self._not_followed(following)
            return
        self._servers.visit(asked, "redirect")
        asked.add_robots_fetch(following)

    def _not_followed(self, fetch: RobotsFetch) -> None:
        if robots.is_robots_file(fetch.url):
            origin = urls.split(fetch.url)[0]
            self._walls.notice_departure(fetch.client.row.id, fetch.url)
            self._hold_back(fetch.client, f"its robots.txt redirects out of scope; add {origin}/ to targets")
        else:  # a sign-on page, most likely
            self._adopt(fetch.client, b"")

    def _adopt(self, server: Server, content: bytes) -> None:
        server.adopt_robots(content, self._context.config.scope.agent)

    def _hold_back(self, server: Server, problem: str, *, answered: bool = True) -> None:
        server.park(Problem.ROBOTS if answered else Problem.UNREACHABLE, problem)
        server.ask_for_robots_again()

    def _turn_away(self, server: Server) -> None:
        for fetch in server.give_up_others_robots():
            self._not_followed(fetch)
        for url_id in self._context.urls.on_server(server.row.id):
            row = self._context.urls.get(url_id)
            if row.state == State.QUEUED and self._context.is_reached(row):
                self._admission.finish(row, State.SKIPPED, server.refusal)
