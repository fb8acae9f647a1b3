"""One lease on its way through Scrapy."""

from dataclasses import dataclass, field

from scrapy import Request

from intranet_crawler.frontier.interface import Frontier
from intranet_crawler.frontier.messages import Lease, Outcome
from intranet_crawler.store.catalogue import Stamp

VISIT = "intranet_visit"  # the meta key of a request that is out on a lease
PARENT = "intranet_parent"  # the meta key of a request that a callback made


@dataclass(slots=True, eq=False, repr=False)
class Visit:
    """The downloader, the spider and the store's pipeline each add to the outcome; whoever is last settles it."""

    frontier: Frontier
    lease: Lease
    outcome: Outcome = field(default_factory=Outcome)
    page_item: object = None
    downloads: int = 0
    settled: bool = False

    @property
    def url(self) -> str:
        """What is asked for."""
        return self.lease.fetch_as or self.lease.url.partition("#")[0]

    def settle(self) -> Stamp | None:
        if self.settled:
            return None
        self.settled = True
        stamp = self.frontier.settle(self.lease, self.outcome)
        # A response lives on in reference cycles until the next collection, and must not keep its text alive.
        self.outcome, self.page_item = Outcome(), None
        return stamp


def visit_of(request: Request | None) -> Visit | None:
    visit: Visit | None = request.meta.get(VISIT) if request else None
    return visit if visit and not visit.settled else None
