"""TCP connections: from the user's bind address, and with this machine's troubles told from the server's."""

import asyncio
import errno
import os
import socket

from intranet_crawler.fetch.messages import ShortageError, UnreachableError

CONNECT_TIMEOUT = 10

# This machine is short of something, which says nothing about the server.
SHORTAGES = frozenset([errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EAGAIN])


def new_socket(address: str, bind_address: str | None = None) -> socket.socket:
    connection = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        connection.setblocking(False)
        if bind_address:
            connection.bind((bind_address, 0))
    except OSError:
        connection.close()
        raise
    return connection


async def open_socket(address: str, port: int, bind_address: str | None) -> socket.socket:
    connection = new_socket(address, bind_address)
    try:
        await asyncio.get_running_loop().sock_connect(connection, (address, port))
    except BaseException:
        connection.close()
        raise
    return connection


async def connect(address: str, port: int, bind_address: str | None, timeout: float = CONNECT_TIMEOUT) -> socket.socket:
    """Raises UnreachableError or ShortageError."""
    seconds = min(timeout, CONNECT_TIMEOUT)
    try:
        async with asyncio.timeout(seconds):
            return await open_socket(address, port, bind_address)
    except TimeoutError:
        raise UnreachableError(f"no connection within {seconds:g} s") from None
    except OSError as error:
        raise shortage(error) or UnreachableError(in_words(error)) from None


def shortage(error: OSError) -> ShortageError | None:
    return ShortageError(in_words(error)) if error.errno in SHORTAGES else None


def in_words(error: OSError) -> str:
    if error.errno and error.errno > 0:
        return os.strerror(error.errno).lower()
    return (error.strerror or "the server hung up while connecting").lower()
