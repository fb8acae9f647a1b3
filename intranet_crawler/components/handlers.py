"""The download handler of every scheme: between Scrapy's messages and the fetcher's."""

import ipaddress
import time
from functools import lru_cache

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from intranet_crawler.components import headers
from intranet_crawler.components.guests import GuestFlag
from intranet_crawler.components.outcomes import handles_status
from intranet_crawler.components.raw_copies import RenderedFlag
from intranet_crawler.components.services import services_of
from intranet_crawler.components.visit import Visit, visit_of
from intranet_crawler.credentials import is_credential
from intranet_crawler.discovery import certificates
from intranet_crawler.fetch.budget import Budget, Claim
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse
from intranet_crawler.frontier.messages import Lease
from intranet_crawler.scope import robots, urls
from intranet_crawler.scope.archives import names_archive
from intranet_crawler.states import Role

_describe = lru_cache(maxsize=1024)(certificates.describe)
_response_class = lru_cache(maxsize=256)(responsetypes.from_content_type)
_ip_address = lru_cache(maxsize=1024)(ipaddress.ip_address)


class IntranetDownloadHandler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._services = services_of(crawler)
        self._budget = Budget()

    async def download_request(self, request: Request) -> Response:
        visit = visit_of(request)
        fetch_request = await self._fetch_request(request, visit)
        began = time.monotonic()
        try:
            fetched = await self._services.fetcher.fetch(fetch_request)
        finally:
            if visit:
                visit.exchange.seconds = time.monotonic() - began
                visit.exchange.offers_tls = fetch_request.offers_tls
                visit.exchange.acls = fetch_request.acls
        request.meta["download_latency"] = fetched.latency
        # A login may also come from the user's own code.
        fetched.logged_in = fetched.logged_in or any(map(is_credential, fetch_request.headers))
        if visit:
            visit.exchange.seconds = fetched.latency
            visit.unfetched = fetched.refusal
            visit.exchange.earlier = fetched.earlier
            visit.exchange.certificate = _describe(fetched.tls) if fetched.tls else None
        return _response(request, fetch_request, fetched, is_robots=bool(visit and visit.lease.role == Role.ROBOTS))

    async def _fetch_request(self, request: Request, visit: Visit | None) -> FetchRequest:
        config, meta = self._services.config, request.meta
        if visit and request.url == visit.url:
            url, address = request.url, visit.lease.address
        else:
            url = urls.resolve(request.url) or ""
            address = await self._services.guard.address(url) or ""
            if not address:
                raise IgnoreRequest(f"{request.url} is out of scope")
        fetch_request = FetchRequest(
            url=url,
            address=address,
            method=request.method,
            headers=headers.from_scrapy(request.headers),
            body=request.body,
            timeout=meta.get("download_timeout", config.timeout),
            max_size=meta.get("download_maxsize", config.max_size),
            proxy=meta.get("proxy", config.proxy),
            agent=config.scope.agent,
        )
        fetch_request.proxy_headers = tuple(
            (name, fetch_request.headers.pop(name)) for name in list(fetch_request.headers) if name.startswith("Proxy-")
        )
        if request.cookies:
            cookies = _cookies(request)
            fetch_request.headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies)
            fetch_request.cookies = () if meta.get("dont_merge_cookies") else cookies
        fetch_request.takes_401 = handles_status(self.crawler, request, 401)
        if visit:
            self._apply_lease(fetch_request, visit)
        return fetch_request

    def _apply_lease(self, fetch_request: FetchRequest, visit: Visit) -> None:
        lease = visit.lease
        fetch_request.pause = lease.pause
        fetch_request.login_refused = lease.login_refused
        fetch_request.offers_tls = lease.offers_tls
        fetch_request.route = urls.route_of(lease.url)
        fetch_request.takes_no_body = lease.role == Role.PAGE and lease.depth > 0
        fetch_request.skip_media = lease.role == Role.PAGE and not self._is_wanted_archive(lease)
        if lease.role == Role.ROBOTS:
            fetch_request.max_size = robots.MAX_BYTES
            fetch_request.truncate = True
            return
        # A request with no lease never waits for memory: the page whose pipeline made it may be holding all there is.
        visit.claim.close()
        visit.claim = fetch_request.claim = Claim(self._budget)

    def _is_wanted_archive(self, lease: Lease) -> bool:
        archives = self._services.config.scope.archives
        return names_archive(urls.split(lease.url)[1]) and archives.opens(lease.url, lease.address)


def _cookies(request: Request) -> tuple[tuple[str, str], ...]:
    given = request.cookies
    pairs = given.items() if isinstance(given, dict) else ((cookie["name"], cookie["value"]) for cookie in given)
    return tuple((_as_header_text(name), _as_header_text(value)) for name, value in pairs)


def _as_header_text(value: object) -> str:
    return (value if isinstance(value, bytes) else str(value).encode()).decode("latin-1")


def _response(request: Request, fetch_request: FetchRequest, fetched: FetchResponse, *, is_robots: bool) -> Response:
    flags = ["login" if fetched.logged_in else GuestFlag(fetched.status)]
    if is_robots:
        flags.append("robots.txt")
    if fetched.as_sent:
        flags.append(RenderedFlag(fetched.as_sent))
    response = _response_class(fetched.header("content-type"))(
        url=request.url,
        status=fetched.status,
        body=fetched.body,
        flags=flags,
        certificate=fetched.tls.certificate if fetched.tls else None,
        ip_address=_ip_address(fetch_request.address),
    )
    response.headers = headers.to_scrapy(fetched.headers)
    return response
