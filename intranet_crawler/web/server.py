"""Listening, and saying where."""

import errno
import ipaddress
import logging
import os
import socket
from pathlib import Path

from aiohttp import web
from aiohttp.http import HttpProcessingError

from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.web.app import Options, has_inventory, make_app

logger = logging.getLogger(__name__)

_LONGEST_REQUEST_LINE = 2**21 + 100  # more than a browser sends, whatever is pasted into it


def serve(store: Path, index: IndexReader, host: str, port: int, options: Options) -> None:
    """Runs until SIGINT or SIGTERM."""
    listener = _listen(host, port)
    address, port = listener.getsockname()[:2]
    bound = ipaddress.ip_address(address)
    shown = f"[{address}]" if bound.version == 6 else address
    if bound.is_unspecified:
        shown = socket.gethostname()
    what = "search and the inventory" if has_inventory(options, is_loopback=bound.is_loopback) else "search"

    def announce(_: str) -> None:
        print(f"Serving {what} at http://{shown}:{port}/ (Ctrl-C stops it)", flush=True)

    app = make_app(store, index, options, is_loopback=bound.is_loopback)
    logger.addFilter(_is_our_fault)
    # No access log: what people search for is their own affair.
    web.run_app(
        app,
        sock=listener,
        print=announce,
        access_log=None,
        shutdown_timeout=2,
        logger=logger,
        max_line_size=_LONGEST_REQUEST_LINE,
    )


def _is_our_fault(record: logging.LogRecord) -> bool:
    """aiohttp would log a request that it cannot read, with its query."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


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
