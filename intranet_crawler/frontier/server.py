"""One origin during one pass."""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

from intranet_crawler.config.sites import Site
from intranet_crawler.frontier.pace import Pace
from intranet_crawler.scope import urls
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.states import Refusal
from intranet_crawler.store.servers import ServerRow


class Stage(Enum):
    UNTOUCHED = auto()
    RESOLVING = auto()  # its address, or the names of its address, are being looked up
    GREETING = auto()  # robots.txt and the front page come first, to learn what it is
    OPEN = auto()
    REFUSED = auto()  # its name turned out not to be in scope


@dataclass(slots=True, eq=False)
class RobotsFetch:
    """A robots.txt to fetch for `client`, which after a redirect need not be the server that is asked."""

    client: "Server"
    url: str
    hops: int = 0


@dataclass(slots=True, eq=False)
class Server:
    row: ServerRow
    stage: Stage = Stage.UNTOUCHED
    site: Site = field(default_factory=Site)
    address: str | None = None  # checked in this pass, unlike the row's
    spare_addresses: list[str] = field(default_factory=list)
    refusal: Refusal | None = None
    alias_of: "Server | None" = None
    aliases: list["Server"] = field(default_factory=list)  # those whose `alias_of` this is
    betters: list["Server"] = field(default_factory=list)  # those under which it would rather be crawled
    lessers: list["Server"] = field(default_factory=list)  # those that wait to learn what it is
    lookups: int = 0
    lookalikes: dict["Server", int] = field(default_factory=dict)  # with the further pages that matched

    robots: RobotsPolicy | None = None
    robots_expire_at: float = 0
    robots_pending: bool = False
    errands: deque[RobotsFetch] = field(default_factory=deque)
    entry: int | None = None  # while greeting, the one URL that may be lent
    entry_hops: int = 0

    pace: Pace = field(default_factory=Pace)
    nap_until: float = 0  # our own back-off, which may be cut short
    quiet_until: float = 0  # the site's wish, which may not
    has_work: bool = False
    connections: int = 0
    depths_being_read: list[int] = field(default_factory=list)
    bytes_being_read: int = 0
    turns: int = 0
    case_evidence: int = 0
    last_sighting: tuple[int, bool] | None = None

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
        return self.stage in (Stage.RESOLVING, Stage.GREETING) and not self.is_parked

    @property
    def crawled_as(self) -> "Server":
        return self.alias_of or self

    def has_shown_a_site(self, host: str, port: int) -> bool:
        is_met = self.stage is Stage.OPEN and bool(self.row.fingerprint) and not self.is_parked
        return is_met and urls.parse_origin(self.origin)[1:] == (host, port)

    def defer_to(self, better: "Server") -> None:
        if better.crawled_as is not self and self not in better.betters:
            self.betters.append(better)
            better.lessers.append(self)
