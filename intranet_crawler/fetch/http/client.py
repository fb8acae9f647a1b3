"""A small HTTP/1.1 client.

The libraries do not fit a crawler of old servers and devices. They reject answers that browsers accept (odd header
names, lines with no colon, bare line feeds, false lengths and encodings), and they respell URLs. Here the connection
also has to go to the very address that passed the scope check, and NTLM needs several requests on one connection.
"""

import asyncio
import ssl
import time
from typing import Self

from intranet_crawler.fetch.http.body import BodyReader
from intranet_crawler.fetch.http.connection import Connection
from intranet_crawler.fetch.http.cookies import CookieJar
from intranet_crawler.fetch.http.dial import Route, dial
from intranet_crawler.fetch.http.head import read_head, write_head
from intranet_crawler.fetch.http.pool import Pool
from intranet_crawler.fetch.http.tls import Trust, tls_problem, trust_anyone
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, FetchResponse, Handshake
from intranet_crawler.fetch.spool import Spool
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError

_REPEATABLE = ("GET", "HEAD", "OPTIONS")


class Client:
    def __init__(self, bind_address: str | None = None) -> None:
        self.bind_address = bind_address
        self.pool = Pool()

    async def send(self, request: FetchRequest, jar: CookieJar | None) -> FetchResponse:
        with self.line(request, jar) as line:
            return await line.send(request)

    def line(self, request: FetchRequest, jar: CookieJar | None, trust: Trust | None = None) -> "Line":
        origin = urls.origin_of(request.url)
        route = Route(origin, request.address, request.proxy, trust or trust_anyone(), request.proxy_headers)
        return Line(self, route, jar)

    def close(self) -> None:
        self.pool.close()


class Line:
    """Keeps one connection for a series of requests, as long as the server does."""

    def __init__(self, client: Client, route: Route, jar: CookieJar | None) -> None:
        self._client = client
        self._route = route
        self._jar = jar
        self._connection: Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._connection:
            self._client.pool.keep(self._route, self._connection)
            self._connection = None

    @property
    def tls(self) -> Handshake | None:
        return self._connection.tls if self._connection else None

    async def open(self, request: FetchRequest) -> bool:
        """Makes sure of a connection. True means that it has carried a request before."""
        if self._connection and not self._connection.ended:
            return True
        # A kept connection may turn out to be closed, and only some requests are safe to send twice.
        self._connection = self._client.pool.take(self._route) if request.method in _REPEATABLE else None
        if self._connection:
            return True
        await self._dial(request)
        return False

    async def send(self, request: FetchRequest, extra_headers: dict[str, str] | None = None) -> FetchResponse:
        """Sends a request, and again on a new connection if the kept one has gone stale."""
        deadline = asyncio.get_running_loop().time() + request.timeout
        if await self.open(request) and request.method in _REPEATABLE:
            try:
                return await self._exchange(request, extra_headers, deadline)
            except _UnansweredError:
                await self._dial(request)
        return await self._exchange(request, extra_headers, deadline)

    async def follow_up(self, request: FetchRequest, extra_headers: dict[str, str]) -> FetchResponse:
        """Sends a request that makes sense only on the connection of the last one."""
        return await self._exchange(request, extra_headers, asyncio.get_running_loop().time() + request.timeout)

    async def _dial(self, request: FetchRequest) -> None:
        self._client.pool.make_room(request.address)
        self._connection = await dial(self._route, request.timeout, self._client.bind_address)

    def _request(self, request: FetchRequest, extra_headers: dict[str, str] | None) -> bytes:
        origin = self._route.origin
        path = urls.split(request.url)[1].partition("#")[0]
        headers = {"Host": origin.authority, "Accept": "*/*", **request.headers, "Accept-Encoding": "gzip, deflate"}
        if extra_headers:
            headers.update(extra_headers)
        if self._jar and (cookies := self._jar.header(origin, path, headers.get("Cookie", ""))):
            headers["Cookie"] = cookies
        if request.body or request.method not in _REPEATABLE:
            headers["Content-Length"] = str(len(request.body))
        if request.proxy and origin.scheme == "http":
            headers.update(self._route.headers_for_proxy())
            path = f"{origin}{path}"
        return write_head(request.method, path, headers) + request.body

    async def _exchange(
        self, request: FetchRequest, extra_headers: dict[str, str] | None, deadline: float
    ) -> FetchResponse:
        connection, self._connection = self._connection, None
        if connection is None:
            raise ExchangeError("the server closed the connection in the middle of a login that needs it kept alive")
        with Spool() as spool:
            started = time.monotonic()
            try:
                async with asyncio.timeout_at(deadline):
                    connection.write(self._request(request, extra_headers))
                    if not connection.buffer and not await connection.fill():
                        raise _unanswered(connection)
                    head = await read_head(connection)
                    latency = time.monotonic() - started
                    reader = BodyReader(connection, head, request, spool)
                    await reader.receive()
            except BaseException as error:
                connection.close()
                if isinstance(error, TimeoutError):
                    raise _timed_out(connection, request) from None
                raise
            if reader.reusable and not connection.buffer and not connection.ended:
                self._connection = connection
            else:
                connection.close()
            body = await reader.load()
        headers = head.headers
        if "content-encoding" in head.last:  # it no longer describes the body
            headers = [header for header in headers if header[0] != "content-encoding"]
        response = FetchResponse(status=head.status, headers=headers, body=body, latency=latency, tls=connection.tls)
        if self._jar is not None and "set-cookie" in head.last:
            path = urls.split(request.url)[1]
            self._jar.receive(self._route.origin, path, response.all_headers("set-cookie"), response.header("date"))
        return response


def _timed_out(connection: Connection, request: FetchRequest) -> ExchangeError:
    what = "did not finish its answer" if connection.received else "did not answer"
    return ExchangeError(f"the server {what} within {request.timeout:g} s (DOWNLOAD_TIMEOUT)")


class _UnansweredError(ExchangeError):
    """The connection ended before the first byte of an answer."""


def _unanswered(connection: Connection) -> Exception:
    if isinstance(connection.error, ssl.SSLError):
        if connection.error.reason == "TLSV13_ALERT_CERTIFICATE_REQUIRED":  # TLS 1.3 says so after the handshake
            detail = "the server asks for a client certificate; set client_cert for the site in INTRANET_SITES"
            return RefusedError(Reason.LOGIN_REQUIRED, detail)
        return _UnansweredError(f"the server ended the TLS session: {tls_problem(connection.error)}")
    return _UnansweredError("the server closed the connection without an answer")
