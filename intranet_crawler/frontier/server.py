"""One origin during one pass.

Only its own methods change it. Those that may let it have a turn tell the host queue, and whatever they change in its
row is saved at the next commit.
"""

import json
import logging
from collections import deque
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from enum import Enum, auto

from intranet_crawler import clock
from intranet_crawler.config.sites import Site
from intranet_crawler.frontier.messages import Exchange
from intranet_crawler.frontier.pace import Pace
from intranet_crawler.scope import robots, urls
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.states import Problem, Refusal
from intranet_crawler.store.servers import ServerRow, ServerTable

logger = logging.getLogger(__name__)

_WORTH_STORING = 5  # seconds of a site's wish for quiet; a shorter one is over before the next run starts
_HOUR = 3600
_LONGEST_QUIET = 7 * 24 * _HOUR


class Stage(Enum):
    UNTOUCHED = auto()
    RESOLVING = auto()  # its address, or the names of its address, are being looked up
    FIRST_CONTACT = auto()  # robots.txt and the front page come first, to learn what it is
    OPEN = auto()
    REFUSED = auto()  # its name turned out not to be in scope


@dataclass(slots=True, eq=False)
class RobotsFetch:
    """A robots.txt to fetch for `client`, which after a redirect need not be the server that is asked."""

    client: "Server"
    url: str
    hops: int = 0


@dataclass(slots=True)
class Load:
    """What the crawl has out on a server."""

    connections: int = 0
    turns: int = 0
    has_read_pages: bool = False
    pages_this_visit: int | None = None  # counted once `max_pages` asks
    depths_being_read: list[int] = field(default_factory=list)
    bytes_being_read: int = 0


class Server:
    def __init__(self, row: ServerRow, visit: int, on_ready: Callable[["Server"], None]) -> None:
        self.row = row
        self.is_resting = row.pass_id == visit and row.visit_ended_at is not None  # its visit is over
        self.was_asleep = row.state == "asleep"  # before this visit
        self.doubted: str | None = None  # what its pages have been answering, while that is not believed
        self.stage = Stage.UNTOUCHED
        self.site = Site()
        self.address: str | None = None  # checked in this pass, unlike the row's
        self.refusal: Refusal | None = None
        self.lookups = 0
        self.has_work = False
        self.load = Load()
        self.pace = Pace()
        self.nap_until = 0.0  # our own back-off, which may be cut short
        wished_for = min(row.not_before - clock.now(), _LONGEST_QUIET)
        self.quiet_until = clock.monotonic() + wished_for  # the site's wish, which may not

        self.robots: RobotsPolicy | None = None
        self.awaits_robots = False
        self.robots_fetches: deque[RobotsFetch] = deque()
        self.entry: int | None = None  # at first contact, the one URL that may be lent
        self.entry_hops = 0

        self.alias_of: Server | None = None
        self.aliases: list[Server] = []  # those whose `alias_of` this is
        self.candidates: list[Server] = []  # those under which it would rather be crawled

        self._on_ready = on_ready
        self._saved_row = copy(row)
        self._sightings: dict[tuple[int, bool], bool] = {}  # hour and whether it was up; True once it is saved
        self._spare_addresses: list[str] = []
        self._robots_expire_at = 0.0
        self._waiting: list[Server] = []  # those that have it as a candidate
        self._case_evidence = 0
        self._has_answered = False

    @property
    def origin(self) -> str:
        return self.row.origin

    @property
    def is_named(self) -> bool:
        return urls.parse_address(urls.parse_origin(self.origin).host) is None

    @property
    def is_parked(self) -> bool:
        """Its queue waits, and does not keep the pass open."""
        return self.row.problem is not None

    @property
    def is_being_met(self) -> bool:
        return self.stage in (Stage.RESOLVING, Stage.FIRST_CONTACT) and not self.is_parked

    @property
    def is_being_visited(self) -> bool:
        return self.stage not in (Stage.UNTOUCHED, Stage.REFUSED) and not self.is_resting

    @property
    def is_idle(self) -> bool:
        has_leases = self.load.connections or self.load.depths_being_read
        return self.stage is Stage.OPEN and not (has_leases or self.wants_a_turn or self.lookups or self.is_parked)

    @property
    def is_stalled(self) -> bool:
        """It is parked, and nothing is under way."""
        return self.is_parked and not (self.load.connections or self.load.depths_being_read or self.lookups)

    @property
    def wants_a_turn(self) -> bool:
        return self.stage is not Stage.REFUSED and (self.has_work or bool(self.robots_fetches))

    @property
    def has_been_tried(self) -> bool:
        return bool(self._sightings)

    @property
    def crawled_as(self) -> "Server":
        return self.alias_of or self

    @property
    def current_robots(self) -> RobotsPolicy | None:
        return self.robots if self._robots_expire_at > clock.monotonic() else None

    @property
    def crawl_delay(self) -> float:
        return self.robots.delay if self.robots else 0

    def has_shown_a_site(self, host: str, port: int) -> bool:
        is_met = self.stage is Stage.OPEN and bool(self.row.fingerprint) and not self.is_parked
        return is_met and urls.parse_origin(self.origin)[1:] == (host, port)

    @property
    def has_changed(self) -> bool:
        return self.row != self._saved_row

    def save(self, table: ServerTable) -> None:
        if self.has_changed:
            table.save(self.row)
            self._saved_row = copy(self.row)
        for (hour, up), is_saved in self._sightings.items():
            if not is_saved:
                table.note_sighting(self.row, hour, up=up)
                self._sightings[hour, up] = True

    # Its stages

    def enter_pass(self, pass_id: int, started_at: float, found_by: str) -> None:
        row = self.row
        if row.first_seen is None:
            row.found_by = found_by
        if row.pass_id != pass_id:
            row.pass_id = pass_id
            row.visited_at = started_at
            row.visit_ended_at = row.due_at = None
            row.script_shells = 0
            row.post_pagers = 0
            row.login_required = False
            row.login_problem = None
        if not self.is_resting:
            self._clear_problem()
            row.login_refused = False
        self.stage = Stage.RESOLVING

    def end_visit(self) -> None:
        self.is_resting = True
        self.row.visit_ended_at = clock.now()

    def expect_visit(self, due_at: float | None) -> None:
        self.row.due_at = due_at

    def forget_visit(self) -> None:
        """Back to the start, but for its address and its pace."""
        self.stage = Stage.UNTOUCHED
        self.is_resting = self.has_work = self.awaits_robots = self._has_answered = False
        self.was_asleep = self.row.state == "asleep"
        self.entry = self.doubted = self.load.pages_this_visit = None
        self.entry_hops = 0
        self.candidates = []
        self.robots_fetches = deque(self.give_up_others_robots())
        self._robots_expire_at = self.nap_until = 0
        self._sightings = {}

    def begin_lookup(self) -> None:
        self.lookups += 1

    def end_lookup(self) -> None:
        self.lookups -= 1
        self._on_ready(self)

    def place(self, address: str, site: Site) -> None:
        if self.address is None:
            self._clear_problem()
            self.nap_until = 0
        self.address = self.row.address = address
        self.site = site
        self.row.owner = site.owner
        self._on_ready(self)

    def keep_spare_addresses(self, addresses: list[str]) -> None:
        self._spare_addresses = [address for address in addresses if address != self.address]

    def take_spare_address(self) -> str | None:
        return self._spare_addresses.pop(0) if self._spare_addresses else None

    def refuse(self, refusal: Refusal | None) -> None:
        self.stage = Stage.REFUSED
        self.refusal = refusal
        self.has_work = False
        self.row.pass_id = 0
        self._clear_problem()
        self._release_waiting()

    def begin_first_contact(self) -> None:
        self.stage = Stage.FIRST_CONTACT
        self.add_work()

    def enter_by(self, url_id: int) -> None:
        """The front page, or a page that stands in for the one before."""
        if self.entry is not None:
            self.entry_hops += 1
        self.entry = url_id

    def open(self) -> None:
        self.stage = Stage.OPEN
        self._release_waiting()

    # Its queue

    def add_work(self) -> None:
        """Its queue may hold something."""
        if self.stage is not Stage.REFUSED:
            self.has_work = True
        self._on_ready(self)

    def reopen_visit(self) -> None:
        """A link from elsewhere can give a resting server a new page."""
        self.is_resting = False
        self.row.visit_ended_at = None

    def count_page(self, so_far: int) -> None:
        self.load.has_read_pages = True
        self.load.pages_this_visit = so_far + 1

    def run_dry(self) -> None:
        self.has_work = False

    def begin_download(self) -> None:
        self.load.connections += 1
        self.load.turns += 1

    def end_download(self, depth: int, size: int) -> None:
        self.load.connections -= 1
        self.load.depths_being_read.append(depth)
        self.load.bytes_being_read += size
        # Delays run from the end of an answer: the server then sees no shorter gap, wherever the request was made.
        self.keep_quiet(self.crawl_delay)
        self._on_ready(self)

    def end_reading(self, depth: int, size: int) -> None:
        self.load.depths_being_read.remove(depth)
        self.load.bytes_being_read -= size
        self._on_ready(self)

    # robots.txt

    def next_robots_fetch(self) -> RobotsFetch | None:
        if self.has_work and not self.awaits_robots and self.current_robots is None:
            self.awaits_robots = True
            self.robots_fetches.append(RobotsFetch(self, self.origin + "/robots.txt"))
        return self.robots_fetches.popleft() if self.robots_fetches else None

    def add_robots_fetch(self, fetch: RobotsFetch) -> None:
        self.robots_fetches.append(fetch)
        self._on_ready(self)

    def give_up_others_robots(self) -> list[RobotsFetch]:
        """Returns the fetches that it was to make for other servers."""
        others = [fetch for fetch in self.robots_fetches if fetch.client is not self]
        self.robots_fetches = deque(fetch for fetch in self.robots_fetches if fetch.client is self)
        return others

    def ask_for_robots_again(self) -> None:
        self.awaits_robots = False
        self._on_ready(self)

    def adopt_robots(self, content: bytes, agent: str) -> None:
        self.robots = RobotsPolicy(content, agent)
        self.row.robots = content
        self.awaits_robots = False
        self._robots_expire_at = clock.monotonic() + robots.LIFETIME
        self.pace.answered(None)
        self.unpark()
        self.keep_quiet(self.robots.delay)
        self._on_ready(self)

    # Whether it answers

    def heard_from(self, exchange: Exchange) -> None:
        row = self.row
        row.state = "up"
        row.last_seen = clock.now()
        if row.first_seen is None:
            row.first_seen = row.last_seen
            row.first_pass = row.pass_id
        # What answered at an earlier visit may be another machine. A login's refusal comes with no headers.
        if not self._has_answered and exchange.status not in (None, 401):
            self._has_answered = True
            row.ignores_case = row.ignores_case and (exchange.software or None) == row.software
            row.software = row.certificate = None
        row.software = exchange.software or row.software
        if exchange.certificate:
            row.certificate = json.dumps(exchange.certificate)
        self._note_sighting(up=True)

    def park(self, kind: Problem, problem: str) -> None:
        """Its queue waits, and it is tried again after longer and longer naps."""
        if not self.is_parked:
            logger.info("%s waits: %s", self.origin, problem)
        self.row.problem = problem
        self.row.problem_kind = kind.value
        if self.nap_until <= clock.monotonic():  # two connections that fail together are one failure
            self.nap(self.pace.nap())
        if kind is Problem.UNREACHABLE:
            self.row.state = "asleep"
            self._note_sighting(up=False)
        self._release_waiting()

    def unpark(self) -> None:
        if self.is_parked:
            logger.info("%s answers again", self.origin)
            self._clear_problem()
            self.nap(0)

    def nap(self, seconds: float) -> None:
        self.nap_until = clock.monotonic() + seconds
        self._on_ready(self)

    def keep_quiet(self, seconds: float) -> None:
        self.quiet_until = max(self.quiet_until, clock.monotonic() + seconds)
        if seconds > _WORTH_STORING:
            self.row.not_before = clock.now() + seconds

    def doubt(self, what_it_answers: str | None) -> None:
        self.doubted = what_it_answers

    def count_outage(self) -> None:
        self.row.outage = self.doubted or self.row.outage or "its pages all answer alike"
        self.row.outage_since = self.row.outage_since or clock.now()
        self.row.outage_visits += 1

    def end_outage(self) -> None:
        self.row.outage = self.row.outage_since = None
        self.row.outage_visits = 0

    # What it is

    def note_kind(self, kind: str) -> None:
        self.row.kind = self.site.kind or kind

    def note_front_page(self, path: str, title: str, *, logged_in: bool, is_login_form: bool) -> None:
        if logged_in and self.site.publish is not True:
            self.row.title = None
        elif title or not self.entry_hops:
            self.row.title = title or None
        self.row.front_path = path
        self.row.front_title = None if is_login_form else title or None

    def note_tls_offer(self) -> None:
        self.row.offers_tls = True

    def note_fingerprint(self, fingerprint: str | None) -> None:
        self.row.fingerprint = fingerprint

    def note_applications(self, applications: list[dict[str, str]]) -> None:
        self.row.applications = json.dumps(applications)

    def note_given_up(self, families: dict[str, str]) -> None:
        self.row.given_up = json.dumps(families)

    def note_login_form(self) -> None:
        self.row.login_required = True

    def note_locked_page(self, detail: str, *, login_refused: bool) -> None:
        if login_refused or not self.row.login_refused:
            self.row.login_problem = detail
        self.row.login_required = True
        self.row.login_refused = self.row.login_refused or login_refused

    def note_script_shell(self) -> None:
        self.row.script_shells += 1

    def note_post_paging(self) -> None:
        self.row.post_pagers += 1

    def weigh_case(self, *, is_same_page: bool) -> None:
        """Two paths that differ only in case and give the same page are a hint. IIS needs one, others two."""
        self._case_evidence += 1 if is_same_page else -1000
        needed = 1 if "Microsoft" in (self.row.software or "") else 2
        self.row.ignores_case = self._case_evidence >= needed

    def defer_to(self, candidate: "Server") -> None:
        if candidate.crawled_as is not self and self not in candidate.candidates:
            self.candidates.append(candidate)
            candidate._waiting.append(self)

    def become_alias(self, site: "Server | None") -> None:
        """With None, it stops being one. An alias always points at a site, never at another alias."""
        site = site.crawled_as if site else None
        if self.alias_of:
            self.alias_of.aliases.remove(self)
        self.alias_of = None if site is self else site
        self.row.alias_of = self.alias_of.row.id if self.alias_of else None
        if self.alias_of:
            self.alias_of.aliases.append(self)
            for alias in list(self.aliases):
                alias.become_alias(self.alias_of)

    def _clear_problem(self) -> None:
        self.row.problem = self.row.problem_kind = None

    def _release_waiting(self) -> None:
        """Others may have been waiting to learn what this server is."""
        self._on_ready(self)
        while self._waiting:
            self._on_ready(self._waiting.pop())

    def _note_sighting(self, *, up: bool) -> None:
        if self.row.first_seen:
            self._sightings.setdefault((clock.hour_of(clock.now()), up), False)
