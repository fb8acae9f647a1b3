"""The download handler for http, https and ftp: between Scrapy's messages and the fetcher's."""

import ipaddress
import time
from functools import lru_cache

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from intranet_crawler.components.guests import GuestFlag
from intranet_crawler.components.visit import Visit, visit_of
from intranet_crawler.credentials import is_credential
from intranet_crawler.discovery import certificates
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse
from intranet_crawler.scope import robots, urls
from intranet_crawler.spiders.intranet import spider_of
from intranet_crawler.states import Role

_describe = lru_cache(maxsize=1024)(certificates.describe)
_response_class = lru_cache(maxsize=256)(responsetypes.from_content_type)
_ip_address = lru_cache(maxsize=1024)(ipaddress.ip_address)


class IntranetDownloadHandler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider = spider_of(crawler)

    async def download_request(self, request: Request) -> Response:
        visit = visit_of(request)
        ask = await self._ask(request, visit)
        began = time.monotonic()
        try:
            answer = await self._spider.fetcher.fetch(ask)
        finally:
            if visit:
                visit.outcome.seconds = time.monotonic() - began
        request.meta["download_latency"] = answer.latency
        # A login may also come from the user's own code.
        answer.logged_in = answer.logged_in or any(map(is_credential, ask.headers))
        if visit:
            outcome = visit.outcome
            outcome.seconds, outcome.earlier = answer.latency, answer.earlier
            outcome.certificate = _describe(answer.tls) if answer.tls else None
        return _response(request, ask, answer, is_robots=bool(visit and visit.lease.role == Role.ROBOTS))

    async def _ask(self, request: Request, visit: Visit | None) -> FetchRequest:
        config, meta = self._spider.config, request.meta
        if visit and request.url == visit.url:
            url, address = request.url, visit.lease.address
        else:
            url = urls.resolve(request.url) or ""
            address = await self._spider.checkpoint.address(url) or ""
            if not address:
                raise IgnoreRequest(f"{request.url} is out of scope")
        ask = FetchRequest(
            url=url,
            address=address,
            method=request.method,
            headers={name.decode(): b", ".join(v).decode("latin-1") for name, v in dict.items(request.headers) if v},
            body=request.body,
            timeout=meta.get("download_timeout", config.timeout),
            max_size=meta.get("download_maxsize", config.max_size),
            proxy=meta.get("proxy", config.proxy),
        )
        ask.proxy_headers = tuple(
            (name, ask.headers.pop(name)) for name in list(ask.headers) if name.startswith("Proxy-")
        )
        if cookies := request.cookies:
            pairs = cookies.items() if isinstance(cookies, dict) else ((c["name"], c["value"]) for c in cookies)
            ask.headers["Cookie"] = "; ".join(f"{name!s}={value!s}" for name, value in pairs)
        if visit:
            lease = visit.lease
            ask.pause, ask.login_refused, ask.skip_media = lease.pause, lease.login_refused, lease.role == Role.PAGE
            if lease.role == Role.ROBOTS:
                ask.max_size, ask.truncate = robots.MAX_BYTES, True
        return ask


def _response(request: Request, ask: FetchRequest, answer: FetchResponse, *, is_robots: bool) -> Response:
    response = _response_class(answer.header("content-type"))(
        url=request.url,
        status=answer.status,
        body=answer.body,
        flags=["login" if answer.logged_in else GuestFlag(answer.status), *(["robots.txt"] if is_robots else [])],
        certificate=answer.tls.certificate if answer.tls else None,
        ip_address=_ip_address(ask.address),
    )
    headers = response.headers
    for name, value in answer.headers:
        # Already in the form that Headers would spend longer on than the download took.
        dict.setdefault(headers, name.encode("latin-1").title(), []).append(value.encode("latin-1"))
    return response
