"""What a response or a download error means to the frontier."""

import hashlib
import time
from email.utils import mktime_tz, parsedate_tz

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from intranet_crawler.components.guests import was_shown_to_a_guest
from intranet_crawler.components.visit import Visit
from intranet_crawler.extract.directives import header_directives
from intranet_crawler.fetch.http.location import REDIRECTS, resolve_location
from intranet_crawler.fetch.messages import ExchangeError, LoginRefusedError, UnreachableError
from intranet_crawler.frontier.messages import Mishap, Outcome
from intranet_crawler.frontier.results import NOINDEX
from intranet_crawler.states import Reason, Refusal, RefusedError, Role
from intranet_crawler.store.catalogue import Validators

_LONGEST_RETRY_AFTER = 7 * 24 * 3600  # a date decades ahead is a wrong clock, not a wish


def header(response: Response, name: bytes) -> str:
    """`name` is in Title-Case, which spares Headers its slow look-up."""
    values = dict.get(response.headers, name)
    return values[-1].decode("latin-1") if values else ""


def robots_tags(response: Response) -> list[str]:
    return [value.decode("latin-1") for value in dict.get(response.headers, b"X-Robots-Tag", ())]


def note_response(visit: Visit, response: Response, *, read_unchanged: bool) -> None:
    outcome, known = visit.outcome, visit.lease.validators
    outcome.status, outcome.size = response.status, len(response.body)
    outcome.logged_in = not was_shown_to_a_guest(response)
    outcome.software = header(response, b"Server")[:200]
    if response.status in REDIRECTS and b"Location" in response.headers:
        outcome.location = resolve_location(header(response, b"Location"), response.url)
        outcome.sets_cookie = b"Set-Cookie" in response.headers
    elif response.status == 304 and known:
        outcome.unchanged = "noindex" not in header_directives(robots_tags(response), visit.frontier.gate.scope.agent)
        outcome.refusal = None if outcome.unchanged else NOINDEX
    elif not outcome.is_success:
        outcome.retry_after = _retry_after(response) if response.status in (429, 503) else None
    elif visit.lease.role == Role.ROBOTS:
        outcome.robots = response.body
    else:
        outcome.validators = _validators(response, known, logged_in=outcome.logged_in)
        outcome.unchanged = known == outcome.validators and not read_unchanged


def note_error(outcome: Outcome, error: Exception) -> bool:
    """False for an error that is a bug, in a middleware or here."""
    if isinstance(error, UnreachableError | ExchangeError):
        outcome.mishap = Mishap.UNREACHABLE if isinstance(error, UnreachableError) else Mishap.BROKEN
        outcome.error = str(error)
    elif isinstance(error, RefusedError):
        outcome.refusal, outcome.login_refused = error.refusal, isinstance(error, LoginRefusedError)
        outcome.status = 401 if error.refusal.reason == Reason.LOGIN_REQUIRED else None
    elif isinstance(error, IgnoreRequest):
        outcome.refusal = Refusal(Reason.DROPPED, f"a downloader middleware ignored it: {error}".rstrip(": "))
    else:
        outcome.refusal = Refusal(Reason.ERROR, f"its download raised {error!r}")
        return False
    return True


def is_for_the_spider(visit: Visit, request: Request) -> bool:
    """Redirects, robots.txt and unchanged pages reach no callback. An error status goes the way that Scrapy's do."""
    outcome = visit.outcome
    if visit.lease.role == Role.ROBOTS or outcome.is_redirect or outcome.unchanged or outcome.refusal:
        return False
    return outcome.is_success or request.callback is not None


def _validators(response: Response, known: Validators | None, *, logged_in: bool) -> Validators:
    etag, last_modified = header(response, b"Etag") or None, header(response, b"Last-Modified") or None
    if (etag or last_modified) and not known:  # the hash can wait until the server is seen to ignore these
        return Validators(etag, last_modified)
    digest = hashlib.sha256(response.body)
    digest.update(repr((header(response, b"Content-Type"), robots_tags(response), logged_in)).encode())
    return Validators(etag, last_modified, digest.digest()[:12])


def _retry_after(response: Response) -> float | None:
    value = header(response, b"Retry-After").strip()
    if value.isascii() and value.isdigit():
        return min(float(value), _LONGEST_RETRY_AFTER)
    try:
        # Measured against the server's own clock, which may be hours off.
        until, now = parsedate_tz(value), parsedate_tz(header(response, b"Date"))
        seconds = mktime_tz(until) - (mktime_tz(now) if now else time.time()) if until else None
    except (ValueError, OverflowError):
        return None
    return None if seconds is None else min(max(seconds, 0), _LONGEST_RETRY_AFTER)
