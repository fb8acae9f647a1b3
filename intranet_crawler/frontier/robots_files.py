"""Fetching each server's robots.txt, through its redirects, before anything else."""

from collections import deque
from dataclasses import dataclass

from intranet_crawler import clock
from intranet_crawler.frontier.login_walls import LoginWalls
from intranet_crawler.frontier.messages import Abandoned, Broken, Outcome, Redirected, Refused, RobotsFile, Unreachable
from intranet_crawler.frontier.server import RobotsFetch, Server, Stage
from intranet_crawler.frontier.servers import Servers
from intranet_crawler.scope import robots, urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import Problem, Reason


def next_fetch(server: Server) -> RobotsFetch | None:
    state = server.robots
    if server.has_work and not state.is_awaited and state.current is None:
        state.is_awaited = True
        state.fetches.append(RobotsFetch(server, server.origin + "/robots.txt"))
    return state.fetches.popleft() if state.fetches else None


@dataclass
class RobotsFiles:
    gate: Gate
    servers: Servers
    walls: LoginWalls

    def take(self, fetch: RobotsFetch, asked: Server, outcome: Outcome) -> None:
        """RFC 9309, section 2.3.1: no file allows everything, and a file that cannot be read allows nothing."""
        server = fetch.client
        status = outcome.exchange.status or 0
        match outcome:
            case Abandoned():
                _end_wait(server)
            case Unreachable() if asked is server:
                _end_wait(server)
            case Unreachable(error) | Broken(error):
                self._hold_back(server, f"no answer for {fetch.url}: {error}", answered=asked is not server)
            case Redirected(location) if fetch.hops < robots.MAX_REDIRECTS:
                self._follow(fetch, location)
            case Refused(refusal):
                self._hold_back(server, f"its robots.txt cannot be read: {refusal.detail}")
            case RobotsFile(content):
                self._adopt(server, content)
            case _ if robots.is_outage(status):
                self._hold_back(server, f"its robots.txt answers HTTP {status}, which forbids everything for now")
            case _:
                self._adopt(server, b"")

    def give_up(self, asked: Server) -> None:
        """For a server that is parked or refused, and was to be asked for the robots.txt of others."""
        fetches = asked.robots.fetches
        asked.robots.fetches = deque(fetch for fetch in fetches if fetch.client is asked)
        for fetch in (fetch for fetch in fetches if fetch.client is not asked):
            if asked.stage is Stage.REFUSED:
                self._not_followed(fetch)
            else:
                self._hold_back(fetch.client, f"its robots.txt redirects to {fetch.url}, which does not answer")

    def _follow(self, fetch: RobotsFetch, url: str) -> None:
        following = RobotsFetch(fetch.client, url, fetch.hops + 1)
        asked = self.servers.get(urls.split(url)[0]) if url.startswith(urls.FETCHABLE) else None
        refusal = self.gate.refuse_place(url, asked.address if asked else None)
        is_banned = refusal and refusal.reason != Reason.OUT_OF_SCOPE and not robots.is_robots_file(url)
        if asked is None or asked.refusal or is_banned:
            self._not_followed(following)
            return
        self.servers.visit(asked, "redirect")
        asked.robots.fetches.append(following)
        asked.wake()

    def _not_followed(self, fetch: RobotsFetch) -> None:
        if robots.is_robots_file(fetch.url):
            origin = urls.split(fetch.url)[0]
            self.walls.notice_departure(fetch.client.row.id, fetch.url)
            self._hold_back(fetch.client, f"its robots.txt redirects out of scope; add {origin}/ to targets")
        else:  # a sign-on page, most likely
            self._adopt(fetch.client, b"")

    def _adopt(self, server: Server, content: bytes) -> None:
        server.row.robots = content
        server.robots.policy = robots.RobotsPolicy(content, self.gate.scope.agent)
        server.robots.expires_at = clock.monotonic() + robots.LIFETIME
        server.pace.answered(None)
        server.unpark()
        server.pace.keep_quiet(server.robots.delay)
        _end_wait(server)

    def _hold_back(self, server: Server, problem: str, *, answered: bool = True) -> None:
        server.park(Problem.ROBOTS if answered else Problem.UNREACHABLE, problem)
        _end_wait(server)


def _end_wait(server: Server) -> None:
    """Without a current policy, it then asks again."""
    server.robots.is_awaited = False
    server.wake()
