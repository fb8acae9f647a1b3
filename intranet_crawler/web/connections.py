"""What clients may hold of the server: connections, memory and time. aiohttp bounds none of them in total."""

import asyncio
import logging
import math
import resource
import socket
import ssl
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

from aiohttp import web
from aiohttp.typedefs import Handler

logger = logging.getLogger(__name__)

_SPARE_FILES = 100  # for the store, the index and the directory
_CONNECTION_BYTES = 100_000  # about what an idle TLS connection takes
_COPIES = 3  # of a request's bytes: in the socket's buffer, in OpenSSL and in the parser
_DROPPED_AT_ONCE = 0.05  # of a client's connections, since choosing them means looking at all
_FRAMING_BYTES = 1000  # more than a request's method, separators and line ends
_ACCEPT_RETRY_SECONDS = 0.1


@dataclass(frozen=True)
class Limits:
    connections: int = 1000
    memory: int = 128 * 2**20  # bytes, for all connections with their requests and replies
    request_size: int = 128 * 2**10  # bytes: the URL, the headers and the body
    client_seconds: float = 20  # for the handshake and a request, or to read a reply and send the next request
    answer_seconds: float = 30


class Connections:
    """Always accepts. Room is made at the cost of the client that holds the most, so nobody can lock others out."""

    def __init__(self, server: web.Server, tls: ssl.SSLContext | None, limits: Limits) -> None:
        self.limits = limits
        self.open: set[Connection] = set()
        self._server = server
        self._tls = tls
        self._most = _within_file_limit(limits.connections)

    async def accept(self, listener: socket.socket) -> NoReturn:
        loop = asyncio.get_running_loop()
        listener.setblocking(False)
        while True:
            try:
                sock, address = await loop.sock_accept(listener)
            except OSError as error:
                logger.warning("Cannot accept a connection: %s", error.strerror)
                await asyncio.sleep(_ACCEPT_RETRY_SECONDS)
                continue
            connection = Connection(self._server, self, sock, client=address[0])
            self.open.add(connection)
            connection.begin(self._tls)
            self.make_room()

    def make_room(self) -> None:
        while len(self.open) > 1 and self._is_crowded():
            held: Counter[str] = Counter()
            for connection in self.open:
                held[connection.client] += connection.memory
            ((client, _),) = held.most_common(1)
            theirs = [connection for connection in self.open if connection.client == client]
            idle = [connection for connection in theirs if not connection.awaits_answer]
            oldest_first = sorted(idle or theirs, key=lambda connection: connection.since)
            for connection in oldest_first[: math.ceil(_DROPPED_AT_ONCE * len(oldest_first))]:
                connection.drop()
            logger.warning("The server is full, so it is closing connections, such as those of %s", client)

    def _is_crowded(self) -> bool:
        return len(self.open) > self._most or sum(each.memory for each in self.open) > self.limits.memory


class Connection(web.RequestHandler):
    """aiohttp's protocol with a deadline for each step, and a count of the bytes that it holds."""

    def __init__(self, server: web.Server, connections: Connections, sock: socket.socket, client: str) -> None:
        self._limits = connections.limits
        super().__init__(
            server,
            loop=asyncio.get_running_loop(),
            logger=logger,
            # What people search for is their own affair.
            access_log=None,  # type: ignore[arg-type]
            auto_decompress=False,
            read_bufsize=self._limits.request_size,
            max_line_size=self._limits.request_size,
            max_field_size=self._limits.request_size,
        )
        self.client = client
        self.awaits_answer = False  # otherwise it is we who wait for the client
        self.since = 0.0  # when its present step began
        self._connections = connections
        self._socket = sock
        self._unanswered_bytes = 0
        self._reply_bytes = 0
        self._is_refused = False
        self._deadline: asyncio.TimerHandle | None = None
        self._handshake: asyncio.Task[None] | None = None  # the loop holds a task only weakly

    @property
    def memory(self) -> int:
        return _CONNECTION_BYTES + _COPIES * self._unanswered_bytes + self._reply_bytes

    def begin(self, tls: ssl.SSLContext | None) -> None:
        self._allow(self._limits.client_seconds)
        self._handshake = asyncio.create_task(self._establish(tls))

    def data_received(self, data: bytes) -> None:
        if self._is_refused:
            return
        if self._unanswered_bytes + len(data) > self._limits.request_size:
            self._refuse_as_too_large()
            return
        self._unanswered_bytes += len(data)
        super().data_received(data)

    def connection_lost(self, exc: BaseException | None) -> None:
        self._forget()
        super().connection_lost(exc)

    async def answer(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        await request.content.wait_eof()
        self.awaits_answer = True
        self._reply_bytes = 0
        self._allow(self._limits.answer_seconds + self._limits.client_seconds)
        try:
            async with asyncio.timeout(self._limits.answer_seconds):
                response = await handler(request)
            self._reply_bytes = response.content_length or 0
            return response
        except TimeoutError:
            raise web.HTTPServiceUnavailable(text="The server is too busy to answer. Try again later.\n") from None
        finally:
            # Not simply zero, since further requests may have been sent behind this one.
            self._unanswered_bytes = max(0, self._unanswered_bytes - _size_of(request))
            self._allow(self._limits.client_seconds)
            self._connections.make_room()
            self.awaits_answer = False

    def drop(self) -> None:
        """Closing the transport would wait for the client to read, and during a handshake there is none to close."""
        self._forget()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    async def _establish(self, tls: ssl.SSLContext | None) -> None:
        try:
            await asyncio.get_running_loop().connect_accepted_socket(lambda: self, self._socket, ssl=tls)
        except OSError:  # the handshake failed, or was cut short
            self._forget()

    def _allow(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if self._deadline:
            self._deadline.cancel()
        self.since = loop.time()
        if self in self._connections.open:
            self._deadline = loop.call_later(seconds, self.drop)

    def _forget(self) -> None:
        self._connections.open.discard(self)
        if self._deadline:
            self._deadline.cancel()

    def _refuse_as_too_large(self) -> None:
        """The rest is read and thrown away. To close now would reset the connection before the client has seen why."""
        self._is_refused = True
        text = f"The request is too large: the limit is {self._limits.request_size // 1024} KB.\n"
        head = f"HTTP/1.1 413 Content Too Large\r\nContent-Type: text/plain\r\nContent-Length: {len(text)}\r\n"
        if self.transport:
            self.transport.write(f"{head}Connection: close\r\n\r\n{text}".encode())


@web.middleware
async def within_limits(request: web.Request, handler: Handler) -> web.StreamResponse:
    assert isinstance(request.protocol, Connection)
    return await request.protocol.answer(request, handler)


def _size_of(request: web.Request) -> int:
    headers = sum(len(name) + len(value) for name, value in request.raw_headers)
    return _FRAMING_BYTES + len(request.raw_path) + headers + request.content.total_bytes


def _within_file_limit(connections: int) -> int:
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY:
        return connections
    return min(connections, max(files - _SPARE_FILES, files // 4))
