"""What the owner and its workers say to each other, and how long each waits for the other."""

from msgspec import Struct

from intranet_crawler.cluster.rules import Rules
from intranet_crawler.frontier.messages import Follow, Lease, Outcome

HEARTBEAT_SECONDS = 1.0
QUIET_SECONDS = 3.0  # a worker that has been silent this long gets no more leases
STALE_SECONDS = 7.0  # a worker does not start a lease that may be older than this...
LOST_SECONDS = 10.0  # ...because at this age the owner lends its URL again


class Dispatch(Struct, kw_only=True, omit_defaults=True):
    """From the owner to one worker."""

    rules: Rules | None = None
    leases: list[Lease] = []
    # The worker's own clock, from a report older than these leases. So no two machines need agree on the time.
    clock: float = 0
    seen: list[str] = []  # links that the worker need not send again under these rules


class Result(Struct, array_like=True):
    lease_id: int
    outcome: Outcome


class Offer(Struct, array_like=True):
    follow: Follow
    parent: Lease | None


class Report(Struct, kw_only=True, omit_defaults=True):
    """From a worker to the owner."""

    worker: str
    clock: float
    capacity: int
    edition: str  # of the rules that it works by
    held: list[int] | None = None  # its leases, which makes the report a heartbeat
    released: list[Result] = []  # downloaded, and still being read
    settled: list[Result] = []
    offers: list[Offer] = []
    leaving: bool = False
