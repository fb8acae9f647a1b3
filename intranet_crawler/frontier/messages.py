"""What the frontier lends out and what it gets back. Both may cross Redis, so they hold plain data only."""

from typing import Any

from msgspec import Struct, field

from intranet_crawler.access.acl import AclChain
from intranet_crawler.documents.document import CopyBan, Document, Validators
from intranet_crawler.extract.reading import Reading
from intranet_crawler.states import Refusal, Role

AS_GET = ":get"  # ends the URL's fragment once a redirect has turned a user's request into a GET


class Lease(Struct, kw_only=True):
    """Permission to fetch one URL now: scope, robots.txt and pace have all been checked."""

    id: int
    url: str
    address: str
    role: str = Role.PAGE
    depth: int = 0
    referrer: str | None = None
    request: str | None = None  # JSON: what a user's Request had besides its URL
    fetch_as: str | None = None  # the URL with its session id, for a server that insists on one
    validators: Validators | None = None
    pause: float = 0  # the server's delay, for a fetch that takes several requests
    login_refused: bool = False
    offers_tls: bool = False  # its FTP server has done so before
    attempts: int = 0  # the tries that have failed so far
    is_last_in_line: bool = False  # nothing fresh waits behind it on its server

    @property
    def may_take_long(self) -> bool:
        """A start page cannot be postponed, as it may be its server's first contact."""
        return self.is_last_in_line or self.depth == 0


class Follow(Struct, array_like=True, gc=False):
    """A request that the spider made."""

    url: str
    request: str | None = None
    role: str = Role.PAGE
    priority: int = 0


class Exchange(Struct, kw_only=True, omit_defaults=True):
    """What a download showed of its server, however it ended."""

    status: int | None = None
    seconds: float = 0
    size: int = 0
    retry_after: float | None = None
    software: str = ""
    certificate: dict[str, Any] | None = None
    earlier: list[tuple[str, int]] = []  # URL and status of the other requests that it took
    logged_in: bool = False  # no guest was seen to get this answer
    acls: AclChain = ()
    offers_tls: bool = False

    @property
    def is_success(self) -> bool:
        return self.status is not None and 200 <= self.status < 300


class RawCopy(Struct, array_like=True):
    """What the server sent."""

    status: int
    headers: list[tuple[str, str]]
    body: bytes


class _Outcome(Struct, kw_only=True, omit_defaults=True, tag=True):
    exchange: Exchange = field(default_factory=Exchange)


class Abandoned(_Outcome):
    """Given back untried, or its worker is gone."""


class Unreachable(_Outcome):
    """No connection was made. That is the server's state, and not the URL's."""

    error: str


class Broken(_Outcome):
    """Timed out or cut off."""

    error: str


class Locked(_Outcome):
    """It needs a login that is missing, or that was turned down."""

    detail: str
    login_refused: bool = False


class Refused(_Outcome):
    """It cannot be fetched or read, and no retry would mend that."""

    refusal: Refusal


class Redirected(_Outcome):
    location: str
    sets_cookie: bool = False


class RobotsFile(_Outcome):
    content: bytes


class Unchanged(_Outcome):
    """It is as the lease's validators describe it."""

    noarchive: CopyBan = CopyBan.NONE  # the X-Robots-Tag of a 304 says so


class Postponed(_Outcome):
    """It is a scan, and OCR is slow. It is to be lent again after the rest of its server."""


class Answered(_Outcome):
    """A status, with nothing read: an error, or an answer that went to a user's own callback."""

    validators: Validators = Validators()
    follows: list[Follow] = []


class Read(_Outcome):
    reading: Reading
    validators: Validators = Validators()
    follows: list[Follow] = []
    documents: list[Document] = []  # the URL's own first; none if it is not to have a record
    refusal: Refusal | None = None  # why the item pipelines left none
    raw_copy: RawCopy | None = None  # if the store's owner keeps them


Outcome = (
    Abandoned
    | Unreachable
    | Broken
    | Locked
    | Refused
    | Redirected
    | RobotsFile
    | Unchanged
    | Postponed
    | Answered
    | Read
)


def is_login_refused(outcome: Outcome) -> bool:
    return isinstance(outcome, Locked) and outcome.login_refused
