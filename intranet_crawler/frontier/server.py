"""One origin during one pass: how far its visit has come, and whether it may have a turn."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from intranet_crawler import clock
from intranet_crawler.config.sites import Site
from intranet_crawler.frontier.inventory import Inventory
from intranet_crawler.frontier.pace import Pace
from intranet_crawler.scope import urls
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.states import Problem, Refusal
from intranet_crawler.store.servers import ServerRow

logger = logging.getLogger(__name__)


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
class Robots:
    """Kept by `RobotsFiles`."""

    policy: RobotsPolicy | None = None
    expires_at: float = 0
    is_awaited: bool = False
    fetches: deque[RobotsFetch] = field(default_factory=deque)  # that this server is to be asked for

    @property
    def current(self) -> RobotsPolicy | None:
        return self.policy if self.expires_at > clock.monotonic() else None

    @property
    def delay(self) -> float:
        return self.policy.delay if self.policy else 0


@dataclass(slots=True)
class Load:
    """What the crawl has out on a server. Kept by `Leases`."""

    connections: int = 0
    turns: int = 0
    has_read_pages: bool = False
    pages_this_visit: int | None = None  # counted once `max_pages` asks
    depths_being_read: list[int] = field(default_factory=list)
    bytes_being_read: int = 0


class Server:
    def __init__(self, row: ServerRow, visit: int, on_ready: Callable[["Server"], None]) -> None:
        self.row = row
        self.visit = visit  # the pass in which its visit began, which need not be the latest
        self.stage = Stage.UNTOUCHED
        self.is_resting = row.pass_id == visit and row.visit_ended_at is not None  # its visit is over
        self.has_work = False
        self.load = Load()
        self.pace = Pace(row)
        self.robots = Robots()
        self.inventory = Inventory(row)
        self._on_ready = on_ready
        # Kept by `Addresses`.
        self.address: str | None = None  # checked in this pass, unlike the row's
        self.lookups = 0
        self.site = Site()
        self.refusal: Refusal | None = None
        # Kept by `Servers`.
        self.alias_of: Server | None = None
        self.aliases: list[Server] = []  # those whose `alias_of` this is
        self.candidates: list[Server] = []  # those under which it would rather be crawled
        self._waiting: list[Server] = []  # those that have it as a candidate
        # Kept by `FirstContact`, and by `Outages`.
        self.entry: int | None = None  # the one URL that may be lent
        self.entry_hops = 0
        self.doubted: str | None = None  # what its pages have been answering, while that is not believed

    @property
    def origin(self) -> str:
        return self.row.origin

    @property
    def is_named(self) -> bool:
        return urls.parse_address(urls.parse_origin(self.origin).host) is None

    @property
    def crawled_as(self) -> "Server":
        return self.alias_of or self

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
    def is_under_way(self) -> bool:
        return bool(self.load.connections or self.load.depths_being_read or self.lookups)

    @property
    def is_idle(self) -> bool:
        return self.stage is Stage.OPEN and not (self.is_under_way or self.wants_a_turn or self.is_parked)

    @property
    def wants_a_turn(self) -> bool:
        return self.stage is not Stage.REFUSED and (self.has_work or bool(self.robots.fetches))

    def wake(self) -> None:
        """Something has changed that may let it have a turn."""
        self._on_ready(self)

    def add_work(self) -> None:
        """Its queue may hold something."""
        self.has_work = self.stage is not Stage.REFUSED
        self.wake()

    def enter_pass(self, started_at: float, found_by: str) -> None:
        if self.row.first_seen is None:
            self.row.found_by = found_by
        if self.row.pass_id != self.visit:
            self.inventory.begin_visit(self.visit, started_at)
        if not self.is_resting:
            self.clear_problem()
            self.row.login_refused = False
        self.stage = Stage.RESOLVING

    def begin_first_contact(self) -> None:
        self.stage = Stage.FIRST_CONTACT
        self.add_work()

    def open(self) -> None:
        self.stage = Stage.OPEN
        self._release_waiting()

    def refuse(self, refusal: Refusal | None) -> None:
        self.stage = Stage.REFUSED
        self.refusal = refusal
        self.has_work = False
        self.row.pass_id = 0
        self.clear_problem()
        self._release_waiting()

    def set_resting(self, is_resting: bool) -> None:
        self.is_resting = is_resting
        self.row.visit_ended_at = clock.now() if is_resting else None

    def begin_anew(self, visit: int) -> None:
        """Back to the start, but for its address, its pace and what it is to fetch for others."""
        self.visit = visit
        self.stage = Stage.UNTOUCHED
        self.is_resting = self.has_work = False
        self.entry = self.doubted = self.load.pages_this_visit = None
        self.entry_hops = 0
        self.candidates = []
        for_others = deque(fetch for fetch in self.robots.fetches if fetch.client is not self)
        self.robots = Robots(self.robots.policy, fetches=for_others)
        self.pace.nap(0)
        self.inventory.forget_visit()

    def make_way_for_recrawl(self) -> None:
        self.robots.expires_at = 0  # a new robots.txt may be the reason for the request
        self.load.pages_this_visit = 0

    def park(self, kind: Problem, problem: str) -> None:
        """Its queue waits, and it is tried again after longer and longer naps."""
        if not self.is_parked:
            logger.info("%s waits: %s", self.origin, problem)
        self.row.problem = problem
        self.row.problem_kind = kind.value
        self.pace.back_off()
        if kind is Problem.UNREACHABLE:
            self.inventory.note_sighting(up=False)
        self._release_waiting()

    def unpark(self) -> None:
        if self.is_parked:
            logger.info("%s answers again", self.origin)
        self.try_again()

    def try_again(self) -> None:
        """Ends its wait, though it has not answered."""
        if self.is_parked:
            self.clear_problem()
            self.pace.nap(0)
            self.wake()

    def clear_problem(self) -> None:
        self.row.problem = self.row.problem_kind = None

    def defer_to(self, candidate: "Server") -> None:
        if candidate.crawled_as is not self and self not in candidate.candidates:
            self.candidates.append(candidate)
            candidate._waiting.append(self)

    def _release_waiting(self) -> None:
        """Others may have been waiting to learn what this server is."""
        self.wake()
        while self._waiting:
            self._waiting.pop().wake()
