"""Listening, and saying where."""

import errno
import ipaddress
import os
import socket
from pathlib import Path

from aiohttp import web

from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.web.app import make_app


def serve(store: Path, index: IndexReader, host: str, port: int, *, inventory: bool | None) -> None:
    """Runs until SIGINT or SIGTERM. With None, the inventory is served only where no other machine can see it."""
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    bound = ipaddress.ip_address(address)
    inventory = bound.is_loopback if inventory is None else inventory
    shown = socket.gethostname() if bound.is_unspecified else f"[{address}]" if bound.version == 6 else address
    what = "search and the inventory" if inventory else "search"

    def announce(_: str) -> None:
        print(f"Serving {what} at http://{shown}:{port}/ (Ctrl-C stops it)", flush=True)

    app = make_app(store, index, inventory=inventory, local_only=bound.is_loopback)
    # No access log: what people search for is their own affair.
    web.run_app(app, sock=listener, print=announce, access_log=None, shutdown_timeout=2)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
    except (socket.gaierror, UnicodeError):
        raise ConfigError(f"--bind {host!r} is not an address or a known host name") from None
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise FatalError(f"port {port} on {host} is in use; choose another with --port") from None
        raise FatalError(f"cannot listen on {host} port {port}: {os.strerror(error.errno or errno.EINVAL)}") from None
