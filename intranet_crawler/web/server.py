"""Listening, and saying where."""

import asyncio
import errno
import ipaddress
import logging
import os
import signal
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress

import uvloop
from aiohttp import web
from aiohttp.http import HttpProcessingError

from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.web import app as pages
from intranet_crawler.web import connections, sign_in
from intranet_crawler.web.connections import Connections, Limits, within_limits

_QUIET_SECONDS = 60


def serve(
    host: str,
    port: int,
    current: Callable[[], pages.Options],
    tls: ssl.SSLContext | None,
    name: str | None = None,
) -> None:
    """Runs until SIGINT or SIGTERM. `name` is what browsers call this machine, if that is known."""
    options = current()
    listener = _listen(host, port)
    is_loopback = ipaddress.ip_address(listener.getsockname()[0]).is_loopback
    is_behind_a_proxy = options.proxy and options.proxy.addresses
    if options.sign_in and not (tls or is_loopback or is_behind_a_proxy):
        raise ConfigError("sign-in needs HTTPS: give --cert and --key, or --trusted-proxy for a proxy that has them")
    app = pages.make_app(current, is_loopback=is_loopback)
    what = "search and the inventory" if pages.has_inventory(options, is_loopback=is_loopback) else "search"
    connections.logger.addFilter(_is_our_fault)
    for logger in (connections.logger, pages.logger, sign_in.logger):
        logger.addFilter(_NoRepeats())

    async def run_until_stopped() -> None:
        running = asyncio.create_task(run(app, listener, tls, Limits()))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, running.cancel)
        print(f"Serving {what} at {_url_of(listener, tls, name)} (Ctrl-C stops it)", flush=True)
        with suppress(asyncio.CancelledError):
            await running

    # asyncio's own loop fills 256 KB for each TLS connection, before the client has sent a byte.
    with listener:
        uvloop.run(run_until_stopped())


async def run(app: web.Application, listener: socket.socket, tls: ssl.SSLContext | None, limits: Limits) -> None:
    """Answers until it is cancelled."""
    app.middlewares.insert(0, within_limits)
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=2)
    await runner.setup()
    assert runner.server
    try:
        await Connections(runner.server, tls, limits).accept(listener)
    finally:
        await runner.cleanup()


def _url_of(listener: socket.socket, tls: ssl.SSLContext | None, name: str | None) -> str:
    address, port = listener.getsockname()[:2]
    host = f"[{address}]" if listener.family == socket.AF_INET6 else address
    if ipaddress.ip_address(address).is_unspecified:
        host = name or socket.gethostname()
    return f"{'https' if tls else 'http'}://{host}:{port}/"


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp would log a request that it cannot read, with its query."""
    error = record.exc_info[1] if record.exc_info else None
    return not isinstance(error, HttpProcessingError | web.RequestPayloadError)


class _NoRepeats(logging.Filter):
    """Each kind of complaint is logged once a minute at most, however many requests meet its cause."""

    def __init__(self) -> None:
        self._quiet_until: dict[tuple[object, object], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        kind = (record.msg, record.exc_info[0] if record.exc_info else None)
        now = time.monotonic()
        if now < self._quiet_until.get(kind, now):
            return False
        self._quiet_until[kind] = now + _QUIET_SECONDS
        return True


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
    except (socket.gaierror, UnicodeError):
        raise ConfigError(f"--bind {host!r} is not an address or a known host name") from None
    try:
        return socket.create_server(address, family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise FatalError(f"port {port} on {host} is in use; choose another with --port") from None
        raise FatalError(f"cannot listen on {host} port {port}: {os.strerror(error.errno or errno.EINVAL)}") from None
