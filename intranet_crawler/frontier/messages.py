"""What the frontier lends out and what it gets back. Both may cross Redis, so they hold plain data only."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from intranet_crawler.extract.reading import Reading
from intranet_crawler.states import Refusal, Role
from intranet_crawler.store.catalogue import Record, Validators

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


class Follow(Struct, array_like=True, gc=False):
    """A request that the spider made."""

    url: str
    request: str | None = None
    role: str = Role.PAGE
    priority: int = 0


class Mishap(StrEnum):
    UNREACHABLE = "unreachable"  # no connection: the server's state, not the URL's
    BROKEN = "broken"  # timed out or cut off
    ABANDONED = "abandoned"  # given back untried, or its worker is gone


class Outcome(Struct, kw_only=True, omit_defaults=True):
    # From the download
    mishap: Mishap | None = None
    error: str = ""
    refusal: Refusal | None = None
    logged_in: bool = False
    login_refused: bool = False
    status: int | None = None
    seconds: float = 0
    size: int = 0
    retry_after: float | None = None
    location: str | None = None
    sets_cookie: bool = False
    software: str = ""
    certificate: dict[str, Any] | None = None
    earlier: list[tuple[str, int]] = []
    robots: bytes = b""
    validators: Validators = Validators()
    unchanged: bool = False
    # From the spider and the item pipelines
    reading: Reading | None = None
    follows: list[Follow] = []
    record: Record | None = None

    @property
    def is_success(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def is_redirect(self) -> bool:
        return self.location is not None
