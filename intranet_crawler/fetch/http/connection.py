"""One connection to a server, and the bytes that have come over it."""

import asyncio
import ssl
from typing import cast

from intranet_crawler.fetch.messages import Handshake

_MOST_BUFFERED = 128 * 1024


class Connection(asyncio.Protocol):
    """A reader takes bytes from `buffer` and calls `fill` for more."""

    transport: asyncio.Transport
    # Reading is paused here, below any TLS: a paused TLS transport drops what it holds when the server hangs up.
    _tcp: asyncio.Transport

    def __init__(self) -> None:
        self.buffer = bytearray()
        self.tls: Handshake | None = None
        self.received = 0  # bytes since the last request
        self.ended = False
        self.error: Exception | None = None  # why it ended, unless the server closed it in good order
        self.idle_since: float | None = None
        self._is_paused = False
        self._waiter: asyncio.Future[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = self._tcp = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        if self.idle_since is not None:  # nobody asked: the tail of a body that was longer than announced
            self.close()
            return
        self.buffer += data
        self.received += len(data)
        if len(self.buffer) > _MOST_BUFFERED and not (self._is_paused or self._tcp.is_closing()):
            self._is_paused = True
            self._tcp.pause_reading()
        self._wake()

    def eof_received(self) -> None:
        self.ended = True
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.ended:
            self.ended, self.error = True, exc
        self._wake()

    def write(self, data: bytes) -> None:
        self.received = 0
        if not self.transport.is_closing():
            self.transport.write(data)

    async def fill(self) -> bool:
        """Waits for more bytes. False means that none will come."""
        before = self.received
        if not self.ended:
            self._waiter = asyncio.get_running_loop().create_future()
            self._resume()
            await self._waiter
        return self.received > before

    async def read(self) -> bytes:
        """Whatever comes next; nothing at the end."""
        if not self.buffer:
            await self.fill()
        return self.take(len(self.buffer))

    async def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        secured = await asyncio.get_running_loop().start_tls(self.transport, self, context, server_hostname=host)
        if secured is None:
            raise ConnectionResetError
        self.transport = secured

    def take(self, size: int) -> bytes:
        """Removes up to `size` bytes from the buffer."""
        if size >= len(self.buffer):
            data = bytes(self.buffer)
            self.buffer.clear()
        else:
            data = bytes(memoryview(self.buffer)[:size])
            del self.buffer[:size]
        if not self.buffer:
            self._resume()
        return data

    def close(self) -> None:
        self.ended = True
        # An orderly TLS shutdown waits for the server, which would count the connection all that time.
        self.transport.abort()

    def _resume(self) -> None:
        if self._is_paused and not self._tcp.is_closing():
            self._is_paused = False
            self._tcp.resume_reading()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)
