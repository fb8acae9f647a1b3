"""What a response or a download error means to the frontier."""

import hashlib
import time

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from intranet_crawler.components.guests import was_shown_to_a_guest
from intranet_crawler.components.headers import header, robots_tags
from intranet_crawler.components.robots import ForbiddenError
from intranet_crawler.components.visit import Visit
from intranet_crawler.documents.document import Validators
from intranet_crawler.extract.directives import forbids_copies, header_directives
from intranet_crawler.fetch.http.location import REDIRECTS, resolve_location
from intranet_crawler.fetch.messages import ExchangeError, LoginRefusedError, ShortageError, UnreachableError
from intranet_crawler.frontier.failures import NOINDEX
from intranet_crawler.frontier.messages import (
    Abandoned,
    Answered,
    Broken,
    Exchange,
    Locked,
    Outcome,
    Redirected,
    Refused,
    RobotsFile,
    Unchanged,
    Unreachable,
)
from intranet_crawler.frontier.retries import allowed_retries, is_worth_retrying
from intranet_crawler.states import Reason, Refusal, RefusedError, Role
from intranet_crawler.text.http_dates import parse_http_date

_LONGEST_RETRY_AFTER = 7 * 24 * 3600  # a date decades ahead is a wrong clock, not a wish


def location_of(response: Response) -> str | None:
    if response.status in REDIRECTS and b"Location" in response.headers:
        return resolve_location(header(response, b"Location"), response.url)
    return None


def handles_status(crawler: Crawler, request: Request, status: int) -> bool:
    """Whether the user's code has asked to be given answers with this status."""
    for_all_requests = getattr(crawler.spider, "handle_httpstatus_list", ())
    wanted = request.meta.get("handle_httpstatus_list", for_all_requests)
    return bool(request.meta.get("handle_httpstatus_all")) or status in wanted


def outcome_of(response: Response, visit: Visit, *, read_unchanged: bool, follow_redirect: bool) -> Outcome:
    exchange = visit.exchange
    exchange.status = response.status
    exchange.size = len(response.body)
    exchange.software = header(response, b"Server")[:200]
    exchange.logged_in = not was_shown_to_a_guest(response)
    known = visit.lease.validators

    if follow_redirect and (location := location_of(response)):
        return Redirected(location, sets_cookie=b"Set-Cookie" in response.headers, exchange=exchange)
    if response.status == 304 and known:
        directives = header_directives(robots_tags(response), visit.frontier.gate.scope.agent)
        if "noindex" in directives:
            return Refused(NOINDEX, exchange=exchange)
        return Unchanged(noarchive=forbids_copies(directives), exchange=exchange)
    if not exchange.is_success:
        exchange.retry_after = _retry_after(response) if response.status in (429, 503) else None
        return Answered(exchange=exchange)
    if visit.lease.role == Role.ROBOTS:
        return RobotsFile(response.body, exchange=exchange)
    validators = _validators(response, known, logged_in=exchange.logged_in)
    if validators == known and not read_unchanged:
        return Unchanged(exchange=exchange)
    return Answered(validators, exchange=exchange)


def outcome_of_error(error: Exception, exchange: Exchange) -> Outcome | None:
    """None for an error that is a bug, in a middleware or here."""
    match error:
        case ShortageError():
            return Abandoned()
        case UnreachableError():
            return Unreachable(str(error), exchange=exchange)
        case ExchangeError():
            return Broken(str(error), exchange=exchange)
        case RefusedError() if error.refusal.reason == Reason.LOGIN_REQUIRED:
            exchange.status = 401
            return Locked(error.refusal.detail, isinstance(error, LoginRefusedError), exchange=exchange)
        case RefusedError() | ForbiddenError():
            return Refused(error.refusal, exchange=exchange)
        case IgnoreRequest():
            detail = f"a downloader middleware ignored it: {error}".rstrip(": ")
            return Refused(Refusal(Reason.DROPPED, detail), exchange=exchange)
    return None


def will_come_again(visit: Visit, retry_times: int) -> bool:
    """Until its last try, a request has not failed."""
    if isinstance(visit.outcome, Abandoned | Unreachable):
        return True
    return is_worth_retrying(visit.outcome) and visit.lease.attempts < allowed_retries(visit.exchange, retry_times)


def is_for_the_spider(visit: Visit, request: Request) -> bool:
    """Redirects, robots.txt and unchanged pages reach no callback. An error status goes the way that Scrapy's do."""
    if visit.lease.role == Role.ROBOTS or not isinstance(visit.outcome, Answered):
        return False
    return visit.exchange.is_success or request.callback is not None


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
    until = parse_http_date(value)
    if until is None:
        return None
    now = parse_http_date(header(response, b"Date")) or time.time()  # the server's own clock may be hours off
    return min(max(until - now, 0), _LONGEST_RETRY_AFTER)
