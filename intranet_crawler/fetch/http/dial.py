"""Opens a connection: to the checked address, or through the user's proxy, with TLS where the URL says so."""

import asyncio
import ssl
from typing import NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit

from w3lib.http import basic_auth_header

from intranet_crawler.fetch.http.connection import Connection
from intranet_crawler.fetch.http.head import read_head, write_head
from intranet_crawler.fetch.http.tls import (
    OutdatedError,
    Trust,
    UntrustedError,
    handshake_of,
    tls_problem,
    trust_anyone,
)
from intranet_crawler.fetch.messages import ExchangeError, UnreachableError
from intranet_crawler.fetch.sockets import CONNECT_TIMEOUT, in_words, shortage
from intranet_crawler.scope.urls import Origin


class Route(NamedTuple):
    """Requests on the same route can share a connection."""

    origin: Origin
    address: str
    proxy: str | None
    trust: Trust
    proxy_headers: tuple[tuple[str, str], ...] = ()

    def headers_for_proxy(self) -> dict[str, str]:
        return {**_login_of(self.proxy or ""), **dict(self.proxy_headers)}


class _HandshakeError(UnreachableError):
    """The server was reached, and TLS failed."""


async def dial(route: Route, timeout: float, bind_address: str | None) -> Connection:
    try:
        return await _dial(route, timeout, bind_address)
    except _HandshakeError:
        if route.trust.context.verify_mode == ssl.CERT_NONE:
            raise
    # If a guest gets in, the server is not down: it is too old for a login.
    (await _dial(route._replace(trust=trust_anyone()), timeout, bind_address)).close()
    raise OutdatedError


async def _dial(route: Route, timeout: float, bind_address: str | None) -> Connection:
    failure = UnreachableError
    seconds = min(timeout, CONNECT_TIMEOUT)
    try:
        async with asyncio.timeout(seconds):
            return await _open(route, bind_address)
    except TimeoutError:
        problem = f"no connection within {seconds:g} s"
    except ssl.SSLCertVerificationError as error:
        raise UntrustedError(error.verify_message.rstrip(".")) from None
    except (ssl.SSLError, ConnectionResetError) as error:
        problem = "the server hung up while connecting"
        if route.origin.scheme == "https":
            failure = _HandshakeError
            problem = f"the TLS handshake failed: {tls_problem(error)}"
        if "ALERT_HANDSHAKE_FAILURE" in str(error):  # all that TLS 1.2 says of a missing one
            problem += "; the server may want a client certificate"
    except OSError as error:
        if our_own := shortage(error):
            raise our_own from None
        problem = in_words(error)
    except (ExchangeError, ValueError) as error:
        problem = str(error)
    raise failure(f"{problem}, by way of the proxy" if route.proxy else problem)


def _split_proxy(proxy: str) -> SplitResult:
    return urlsplit(proxy if "://" in proxy else f"http://{proxy}")


def _login_of(proxy: str) -> dict[str, str]:
    parts = _split_proxy(proxy)
    if not parts.username:
        return {}
    header = basic_auth_header(unquote(parts.username), unquote(parts.password or ""), "utf-8")
    return {"Proxy-Authorization": header.decode()}


async def _open(route: Route, bind_address: str | None) -> Connection:
    loop = asyncio.get_running_loop()
    host, port = _proxy_server(route.proxy) if route.proxy else (route.address, route.origin.port)
    local = (bind_address, 0) if bind_address else None
    _, connection = await loop.create_connection(Connection, host, port, local_addr=local)
    if route.origin.scheme != "https":
        return connection
    try:
        if route.proxy:
            await _tunnel(connection, route)
        await connection.start_tls(route.trust.context, route.origin.host.rstrip("."))
        connection.tls = handshake_of(connection.transport.get_extra_info("ssl_object"))
        route.trust.check(connection.tls)
    except BaseException:
        connection.close()
        raise
    return connection


def _proxy_server(proxy: str) -> tuple[str, int]:
    parts = _split_proxy(proxy)
    if parts.scheme != "http" or not parts.hostname:
        raise ValueError("a proxy is written http://HOST:PORT")
    return parts.hostname, parts.port or 80


async def _tunnel(connection: Connection, route: Route) -> None:
    host = route.address or route.origin.host
    target = f"[{host}]:{route.origin.port}" if ":" in host else f"{host}:{route.origin.port}"
    connection.write(write_head("CONNECT", target, {"Host": target, **route.headers_for_proxy()}))
    head = await read_head(connection)
    if head.status != 200:
        raise ExchangeError(f"the tunnel was refused with status {head.status}")
