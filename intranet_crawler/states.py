"""The words for what a URL is, and how it ended. They are stored, so their values never change."""

from enum import StrEnum

from msgspec import Struct


class Role(StrEnum):
    PAGE = "page"
    ROBOTS = "robots"
    SITEMAP = "sitemap"
    REQUEST = "request"  # a POST or an unfiltered request from a user's callback
    MEMBER = "member"  # of an archive or a mail; it has a record, and is never asked for


class State(StrEnum):
    QUEUED = "queued"
    FETCHED = "fetched"
    SKIPPED = "skipped"
    FAILED = "failed"
    GONE = "gone"
    WAITING = "waiting"  # derived, never stored: queued on a server that does not answer
    UNKNOWN = "unknown"  # derived, never stored: not seen


class Reason(StrEnum):
    """Why a URL has no fresh record. An error status is spelled `http-404`."""

    ACTION = "action"
    ALIAS = "alias"
    APPLICATION = "application"
    DENIED = "denied"
    DEPTH = "depth"
    DEVICE = "device"
    DROPPED = "dropped"
    ERROR = "error"
    EXCLUDED = "excluded"
    EXPIRED = "expired"
    GIVEN_UP = "given-up"
    HIDDEN = "hidden"
    LEFT_CONTAINER = "left-container"
    LOGIN_REQUIRED = "login-required"
    MAX_PAGES = "max-pages"
    MEDIA = "media"
    NOFOLLOW = "nofollow"
    NOINDEX = "noindex"
    OUT_OF_SCOPE = "out-of-scope"
    OUTAGE = "outage"
    REDIRECT = "redirect"
    REDIRECT_LOOP = "redirect-loop"
    REMOVED = "removed"
    ROBOTS = "robots"
    SITEMAP = "sitemap"
    SOFT_ERROR = "soft-error"
    TOO_LARGE = "too-large"
    TRAP = "trap"
    UNCHECKED = "unchecked"
    UNREACHABLE = "unreachable"
    UNREADABLE = "unreadable"


class Problem(StrEnum):
    """Why a server's queue waits."""

    UNREACHABLE = "unreachable"
    ROBOTS = "robots"  # its robots.txt cannot be read
    BUSY = "busy"  # one request after another fails
    DELAY = "delay"  # it asked for a long wait, by Retry-After or Crawl-delay


class Refusal(Struct, frozen=True):
    """A named reason, and a sentence for `why`: the rule or the error, and what to change."""

    reason: str
    detail: str
    rule: str | None = None  # which of the reason's rules applied, where it has several


class RefusedError(Exception):
    """Raised wherever fetching or reading one URL cannot go on."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.refusal = Refusal(reason, detail)
