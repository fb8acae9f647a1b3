"""What a worker has to tell the owner, kept until Redis has taken it."""

import asyncio
from collections import deque
from itertools import islice

import msgspec

from intranet_crawler.cluster.messages import Offer, Report, Result
from intranet_crawler.documents import content
from intranet_crawler.frontier.messages import Answered, Exchange, Outcome, Read, Refused
from intranet_crawler.states import Reason, Refusal

_RESULTS_PER_REPORT = 64
_BYTES_PER_REPORT = 32 * 1024 * 1024  # of downloads; Redis takes no value over 512 MB
_MOST_OFFERS = 100_000
_SLOW_READING_SECONDS = 0.05


class Outbox:
    """It cannot outgrow the worker's capacity: a lease counts against that until the owner has its result."""

    def __init__(self) -> None:
        self.has_mail = asyncio.Event()
        self.settled: dict[int, Outcome] = {}
        self._released: dict[int, Outcome] = {}
        self._offers: deque[Offer] = deque()
        self._reading: dict[int, asyncio.TimerHandle] = {}

    def release(self, lease_id: int, outcome: Outcome) -> None:
        """Most pages are read in a moment, and their result frees the connection as well."""
        if lease_id not in self._reading:
            loop = asyncio.get_running_loop()
            self._reading[lease_id] = loop.call_later(_SLOW_READING_SECONDS, self._release_now, lease_id, outcome)

    def settle(self, lease_id: int, outcome: Outcome) -> None:
        if timer := self._reading.pop(lease_id, None):
            timer.cancel()
        self._released.pop(lease_id, None)
        self.settled[lease_id] = _sendable(outcome)
        self.has_mail.set()

    def offer(self, offer: Offer) -> bool:
        """False when an outage has filled the box."""
        if len(self._offers) >= _MOST_OFFERS:
            return False
        self._offers.append(offer)
        self.has_mail.set()
        return True

    def fill(self, report: Report) -> None:
        self.has_mail.clear()
        report.released = [Result(*pair) for pair in self._released.items()]
        report.offers = list(self._offers)
        size = 0
        for lease_id, outcome in islice(self.settled.items(), _RESULTS_PER_REPORT):
            report.settled.append(Result(lease_id, outcome))
            if (size := size + outcome.exchange.size) > _BYTES_PER_REPORT:
                break

    def sent(self, report: Report) -> None:
        for result in report.released:
            self._released.pop(result.lease_id, None)
        for result in report.settled:
            self.settled.pop(result.lease_id, None)
        for _ in report.offers:
            self._offers.popleft()
        if self.settled:
            self.has_mail.set()

    def _release_now(self, lease_id: int, outcome: Outcome) -> None:
        self._released[lease_id] = _sendable(Answered(exchange=outcome.exchange))
        self.has_mail.set()


def _sendable(outcome: Outcome) -> Outcome:
    """One page that cannot be encoded must not hold up the rest of its report."""
    try:
        for document in outcome.documents if isinstance(outcome, Read) else ():
            if document.content.extra:  # a pipeline's own fields, as the store would keep them
                document.content = content.unpack(content.pack(document.content))
        msgspec.msgpack.encode(outcome)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        refusal = Refusal(Reason.ERROR, f"its worker could not encode the result: {ascii(error)[:200]}")
        return Refused(refusal, exchange=Exchange(status=outcome.exchange.status))
    return outcome
