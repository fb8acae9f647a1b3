"""A request and its answer. File servers answer in HTTP's terms, so that everything after the fetch is shared."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from intranet_crawler.access.acl import AclChain
from intranet_crawler.fetch.budget import Claim
from intranet_crawler.states import Reason, Refusal, RefusedError


class UnreachableError(Exception):
    """No connection could be made: it was refused, had no route, timed out or failed its TLS handshake."""


class ExchangeError(Exception):
    """The server was reached but gave no whole answer. Another try may do better."""


class ShortageError(ExchangeError):
    """This machine has run out of open files or of memory. The server is not to blame."""


class TooLargeError(RefusedError):
    """A body is over the request's `max_size`."""

    def __init__(self, detail: str, headers: Sequence[tuple[str, str]] = ()) -> None:
        super().__init__(Reason.TOO_LARGE, detail)
        self.headers = list(headers)
        self.logged_in = False  # the transport sent credentials of its own


class LoginRefusedError(RefusedError):
    """Credentials were sent and turned down. They are not sent again in this run."""

    def __init__(self, detail: str) -> None:
        super().__init__(Reason.LOGIN_REQUIRED, detail)


@dataclass(slots=True, kw_only=True)
class FetchRequest:
    url: str
    address: str  # the address that passed the scope check; nothing else is connected to, but for a proxy
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)  # names in Title-Case
    body: bytes = b""
    timeout: float = 60  # for the whole exchange, so that a dripping body ends too
    max_size: int = 0  # bytes after decompression; 0 is no limit
    truncate: bool = False  # past `max_size`, keep the start instead of refusing
    takes_no_body: bool = False  # past `max_size`, answer with the headers alone instead of refusing
    skip_media: bool = False  # hang up on an image, a film or an installer
    pause: float = 0  # seconds to leave between requests, where one fetch takes several
    proxy: str | None = None
    proxy_headers: tuple[tuple[str, str], ...] = ()  # for the proxy alone
    login_refused: bool = False  # another process has had this site's password turned down
    offers_tls: bool = False  # the FTP server has offered TLS, in any run; the transport sets it on seeing that
    acls: AclChain = ()  # on a share; the transport sets them, whether or not the file can then be read
    route: str = ""  # such as `#/page/3`; it is not sent, and only a browser heeds it
    cookies: tuple[tuple[str, str], ...] = ()  # from the user's code, to be kept for the host's later requests
    takes_401: bool = False  # a guest's 401 is returned, and not raised
    agent: str = "intranet-crawler"  # for the robots.txt of a share
    claim: Claim = field(default_factory=Claim)  # a large body waits until this is granted


@dataclass(slots=True, frozen=True)
class Handshake:
    """What a TLS server showed."""

    version: str  # such as "TLSv1.2"
    certificate: bytes  # DER


@dataclass(slots=True, kw_only=True)
class FetchResponse:
    status: int
    headers: list[tuple[str, str]] = field(default_factory=list)  # names in lower case, values as Latin-1
    body: bytes = b""  # decompressed
    latency: float = 0  # seconds until the headers came
    tls: Handshake | None = None
    logged_in: bool = False  # fetched with a site's credentials
    earlier: list[tuple[str, int]] = field(default_factory=list)  # URL and status of other requests that it took
    refusal: Refusal | None = None  # why its body was not taken
    as_sent: "FetchResponse | None" = None  # where a browser has built this one from it

    def header(self, name: str) -> str:
        """The last value of a header, or an empty string."""
        return next((value for key, value in reversed(self.headers) if key == name), "")

    def all_headers(self, name: str) -> list[str]:
        return [value for key, value in self.headers if key == name]


Fetch = Callable[[FetchRequest], Awaitable[FetchResponse]]
