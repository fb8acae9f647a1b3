"""One lease on its way through Scrapy."""

from dataclasses import dataclass, field

from scrapy import Request

from intranet_crawler.documents.document import Document
from intranet_crawler.extract.reading import Reading
from intranet_crawler.fetch.budget import Claim
from intranet_crawler.frontier.interface import Frontier
from intranet_crawler.frontier.messages import Abandoned, Answered, Exchange, Follow, Lease, Outcome, Read, Refused
from intranet_crawler.states import Refusal
from intranet_crawler.store.catalogue import Stamp

VISIT = "intranet_visit"  # the meta key of a request that is out on a lease
PARENT = "intranet_parent"  # the meta key of a request that a callback made


@dataclass(slots=True, eq=False, repr=False)
class Visit:
    """The downloader, the spider and the store's pipeline each take the outcome further; the last settles it."""

    frontier: Frontier
    lease: Lease
    exchange: Exchange = field(default_factory=Exchange)
    outcome: Outcome = field(default_factory=Abandoned)
    unfetched: Refusal | None = None  # why the response has no body
    page_item: object = None
    last_modified: float | None = None  # the server's date, where it is worth anything
    members: dict[str, Reading] = field(default_factory=dict)  # by URL, until each has entered the pipelines
    member_documents: list[Document] = field(default_factory=list)  # those that have come through
    claim: Claim = field(default_factory=Claim)  # the memory that a large body has until its record is stored
    is_edited: bool = False  # a pipeline has changed the text of one of its records
    downloads: int = 0
    settled: bool = False

    @property
    def url(self) -> str:
        """What is asked for."""
        return self.lease.fetch_as or self.lease.url.partition("#")[0]

    def refuse(self, refusal: Refusal) -> None:
        """What has been read keeps its links."""
        if isinstance(self.outcome, Read):
            self.outcome.refusal = refusal
        else:
            self.outcome = Refused(refusal, exchange=self.exchange)

    def follow(self, follow: Follow) -> None:
        if isinstance(self.outcome, Read | Answered):
            self.outcome.follows.append(follow)

    def settle(self) -> Stamp | None:
        if self.settled:
            return None
        self.settled = True
        self.claim.close()
        stamp = self.frontier.settle(self.lease, self.outcome)
        # A response lives on in reference cycles until the next collection, and must not keep its text alive.
        self.outcome = Abandoned()
        self.page_item = None
        self.members = {}
        self.member_documents = []
        return stamp


def visit_of(request: Request | None) -> Visit | None:
    visit: Visit | None = request.meta.get(VISIT) if request else None
    return visit if visit and not visit.settled else None
