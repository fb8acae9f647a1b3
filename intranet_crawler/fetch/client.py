"""A small HTTP/1.1 client.

The libraries do not fit a crawler of old servers and devices. They reject answers that browsers accept (odd header
names, lines with no colon, bare line feeds, false lengths and encodings), and they respell URLs. Here the connection
also has to go to the very address that passed the scope check, and NTLM needs several requests on one connection.
"""

import asyncio
import ssl
import time
from typing import Self

from intranet_crawler.fetch.body import BodyReader
from intranet_crawler.fetch.connection import Connection
from intranet_crawler.fetch.cookies import CookieJar
from intranet_crawler.fetch.dial import Route, dial, tls_problem
from intranet_crawler.fetch.head import read_head, write_head
from intranet_crawler.fetch.messages import Answer, Ask, ExchangeError, Handshake
from intranet_crawler.fetch.pool import Pool
from intranet_crawler.fetch.tls import Trust, lenient_context
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError

_REPEATABLE = ("GET", "HEAD", "OPTIONS")


class Client:
    def __init__(self, bind_address: str | None = None) -> None:
        self.bind_address = bind_address
        self.pool = Pool()
        self._anyone = Trust(lenient_context())

    async def send(self, ask: Ask, jar: CookieJar | None = None, trust: Trust | None = None) -> Answer:
        with self.line(ask, jar, trust) as line:
            return await line.send(ask)

    def line(self, ask: Ask, jar: CookieJar | None = None, trust: Trust | None = None) -> "Line":
        return Line(
            self, Route(urls.origin_of(ask.url), ask.address, ask.proxy, trust or self._anyone, ask.proxy_headers), jar
        )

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

    async def open(self, ask: Ask) -> bool:
        """Makes sure of a connection. True means that it has carried a request before."""
        if self._connection and not self._connection.ended:
            return True
        # A kept connection may turn out to be closed, and only some requests are safe to send twice.
        self._connection = self._client.pool.take(self._route) if ask.method in _REPEATABLE else None
        if self._connection:
            return True
        await self._dial(ask)
        return False

    async def send(self, ask: Ask, extra_headers: dict[str, str] | None = None) -> Answer:
        """Sends a request, and again on a new connection if the kept one has gone stale."""
        deadline = asyncio.get_running_loop().time() + ask.timeout
        if await self.open(ask) and ask.method in _REPEATABLE:
            try:
                return await self._exchange(ask, extra_headers, deadline)
            except _UnansweredError:
                await self._dial(ask)
        return await self._exchange(ask, extra_headers, deadline)

    async def follow_up(self, ask: Ask, extra_headers: dict[str, str]) -> Answer:
        """Sends a request that makes sense only on the connection of the last one."""
        return await self._exchange(ask, extra_headers, asyncio.get_running_loop().time() + ask.timeout)

    async def _dial(self, ask: Ask) -> None:
        self._client.pool.make_room(ask.address)
        self._connection = await dial(self._route, ask.timeout, self._client.bind_address)

    def _request(self, ask: Ask, extra_headers: dict[str, str] | None) -> bytes:
        origin = self._route.origin
        path = urls.split(ask.url)[1].partition("#")[0]
        headers = {"Host": origin.authority, "Accept": "*/*", **ask.headers, "Accept-Encoding": "gzip, deflate"}
        if extra_headers:
            headers.update(extra_headers)
        if self._jar and (cookies := self._jar.header(origin, path, headers.get("Cookie", ""))):
            headers["Cookie"] = cookies
        if ask.body or ask.method not in _REPEATABLE:
            headers["Content-Length"] = str(len(ask.body))
        if ask.proxy and origin.scheme == "http":
            headers.update(self._route.headers_for_proxy())
            path = f"{origin}{path}"
        return write_head(ask.method, path, headers) + ask.body

    async def _exchange(self, ask: Ask, extra_headers: dict[str, str] | None, deadline: float) -> Answer:
        connection, self._connection = self._connection, None
        if connection is None:
            raise ExchangeError("the server closed the connection in the middle of a login that needs it kept alive")
        started = time.monotonic()
        try:
            async with asyncio.timeout_at(deadline):
                connection.write(self._request(ask, extra_headers))
                if not connection.buffer and not await connection.fill():
                    raise _unanswered(connection)
                head = await read_head(connection)
                latency = time.monotonic() - started
                reader = BodyReader(connection, head, ask)
                body = await reader.read()
        except BaseException as error:
            connection.close()
            if isinstance(error, TimeoutError):
                what = "did not finish its answer" if connection.received else "did not answer"
                raise ExchangeError(f"the server {what} within {ask.timeout:g} s (DOWNLOAD_TIMEOUT)") from None
            raise
        if reader.reusable and not connection.buffer and not connection.ended:
            self._connection = connection
        else:
            connection.close()
        headers = head.headers
        if "content-encoding" in head.last:  # it no longer describes the body
            headers = [header for header in headers if header[0] != "content-encoding"]
        answer = Answer(status=head.status, headers=headers, body=body, latency=latency, tls=connection.tls)
        if self._jar is not None and "set-cookie" in head.last:
            self._jar.receive(self._route.origin, urls.split(ask.url)[1], answer.all_headers("set-cookie"))
        return answer


class _UnansweredError(ExchangeError):
    """The connection ended before the first byte of an answer."""


def _unanswered(connection: Connection) -> Exception:
    if isinstance(connection.error, ssl.SSLError):
        if connection.error.reason == "TLSV13_ALERT_CERTIFICATE_REQUIRED":  # TLS 1.3 says so after the handshake
            detail = "the server asks for a client certificate; set client_cert for the site in INTRANET_SITES"
            return RefusedError(Reason.LOGIN_REQUIRED, detail)
        return _UnansweredError(f"the server ended the TLS session: {tls_problem(connection.error)}")
    return _UnansweredError("the server closed the connection without an answer")
