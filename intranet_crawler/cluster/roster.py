"""The owner's view of its workers: who is there, what each holds, and who gets the next lease."""

import logging
import math
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from intranet_crawler.cluster.logins import OWNER, LoginTurns
from intranet_crawler.cluster.messages import LOST_SECONDS, QUIET_SECONDS, Dispatch, Report
from intranet_crawler.config.sites import Sites
from intranet_crawler.frontier.messages import Abandoned, Follow, Lease, Outcome

logger = logging.getLogger(__name__)

ABANDONED = Abandoned()


@dataclass(slots=True, eq=False)
class Member:
    """A process that fetches: a worker, or the owner itself."""

    name: str
    capacity: int
    leases: dict[int, Lease] = field(default_factory=dict)
    vouched_at: dict[int, float] = field(default_factory=dict)  # when each lease was lent or last listed
    waiting: deque[Lease] = field(default_factory=deque)  # its own to fetch, and not yet handed over
    dispatch: Dispatch | None = None  # what is still to be sent
    edition: str = ""
    clock: float = 0
    heard_at: float = 0
    last_turn: int = 0
    fetched: int = 0

    @property
    def has_room(self) -> bool:
        return len(self.leases) < self.capacity

    def next_dispatch(self) -> Dispatch:
        if self.dispatch is None:
            self.dispatch = Dispatch(clock=self.clock)
        return self.dispatch


class Roster:
    def __init__(self, capacity: int, sites: Sites) -> None:
        self.owner = Member(OWNER, capacity)
        self.workers: dict[str, Member] = {}
        self._logins = LoginTurns(sites)
        self._makers: dict[str, str] = {}  # the worker in whose memory each unstorable request lives
        self._turns = 0

    def hear(self, report: Report) -> Member:
        worker, now = self.workers.get(report.worker), time.monotonic()
        if worker is None:
            logger.info("Worker %s has joined", report.worker)
            worker = self.workers[report.worker] = Member(report.worker, report.capacity)
        worker.capacity, worker.edition = report.capacity, report.edition
        worker.clock, worker.heard_at = report.clock, now
        worker.vouched_at.update((held, now) for held in report.held or () if held in worker.leases)
        return worker

    def forget_leases(self, sites: Sites) -> None:
        """The frontier has taken them all back, and has new site options."""
        self._logins = LoginTurns(sites)
        for member in (self.owner, *self.workers.values()):
            member.leases.clear()
            member.vouched_at.clear()
            member.waiting.clear()
            member.dispatch = None

    def note_maker(self, worker: Member, follows: Iterable[Follow]) -> None:
        self._makers.update((f.request, worker.name) for f in follows if f.request and _is_in_memory(f.request))

    def ready(self, edition: str) -> list[Member]:
        """The workers that may be given leases now."""
        since = time.monotonic() - QUIET_SECONDS
        return [w for w in self.workers.values() if w.has_room and w.edition == edition and w.heard_at > since]

    def assign(self, lease: Lease, ready: list[Member]) -> None:
        """To the least loaded for its size. Equals take turns, so that even two connections are shared out."""
        if lease.request and _is_in_memory(lease.request):
            member = self.workers.get(self._makers.get(lease.request, OWNER), self.owner)
        else:
            pattern = self._logins.pattern(lease)
            able = [w for w in ready if w.has_room and (not pattern or self._logins.allows(w.name, pattern))]
            member = min([self.owner, *able], key=lambda m: (len(m.leases) / m.capacity, m.last_turn))
        self._turns += 1
        member.last_turn = self._turns
        if member is self.owner:
            member.leases[lease.id] = lease
            member.waiting.append(lease)
        elif member.has_room and member in ready:
            self.hand_over(member, lease)
        else:
            member.waiting.append(lease)

    def hand_over(self, worker: Member, lease: Lease) -> None:
        worker.leases[lease.id], worker.vouched_at[lease.id] = lease, time.monotonic()
        worker.next_dispatch().leases.append(lease)
        self._logins.lent(worker.name, lease)

    def take_back(self, member: Member, lease_id: int, outcome: Outcome) -> Lease | None:
        """None for a lease that was given up as lost, or that an earlier run lent."""
        member.vouched_at.pop(lease_id, None)
        if lease := member.leases.pop(lease_id, None):
            if outcome.exchange.status is not None:
                member.fetched += 1
            self._logins.returned(member.name, lease, outcome)
        return lease

    def dismiss(self, worker: Member) -> list[Lease]:
        """Returns the leases that it will not fetch."""
        del self.workers[worker.name]
        self._makers = {request: maker for request, maker in self._makers.items() if maker != worker.name}
        return [*self._recall(worker, math.inf), *worker.waiting]

    def lost_leases(self, now: float) -> list[Lease]:
        """Takes back what no heartbeat has listed lately, whether the worker or Redis lost it."""
        deadline, lost = now - LOST_SECONDS, []
        for worker in list(self.workers.values()):
            lost += self._recall(worker, deadline)
            if worker.heard_at < deadline and not worker.leases:
                logger.warning("Worker %s has gone silent; its URLs go to the others", worker.name)
                lost += self.dismiss(worker)
        return lost

    def status(self) -> list[dict[str, object]]:
        offset = time.time() - time.monotonic()
        return [
            {"name": w.name, "active": len(w.leases), "fetched": w.fetched, "seen_at": w.heard_at + offset}
            for w in self.workers.values()
        ]

    def _recall(self, worker: Member, deadline: float) -> list[Lease]:
        overdue = [lease_id for lease_id, moment in worker.vouched_at.items() if moment < deadline]
        return [lease for lease_id in overdue if (lease := self.take_back(worker, lease_id, ABANDONED))]


def _is_in_memory(request: str) -> bool:
    """A request that JSON cannot hold is stored as a token, a bare JSON string."""
    return request.startswith('"')
