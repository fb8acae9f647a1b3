"""smbprotocol's connection, on a socket of ours.

Its own socket would look the host up again, take no bind address, and fail once a sweep has many files open.
"""

import contextlib
import socket
import uuid
from typing import Any

from smbprotocol.connection import Connection

_LENGTH = 4  # bytes before each message (MS-SMB2, 2.1)
_LONGEST_MESSAGE = 2**24


class Wire:
    """What the library asks of a transport."""

    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(True)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connected = True
        self._socket = connected
        self._stream = connected.makefile("rb")

    def connect(self) -> None:
        """It is connected already."""

    def send(self, message: Any) -> None:
        data = message if isinstance(message, bytes) else message.pack()  # an encrypted one comes as a structure
        self._socket.sendall(len(data).to_bytes(_LENGTH) + data)

    def recv(self, timeout: float) -> bytes:
        """Nothing, once the connection has ended."""
        with contextlib.suppress(OSError):
            length = int.from_bytes(self._stream.read(_LENGTH))
            if 0 < length < _LONGEST_MESSAGE and len(message := self._stream.read(length)) == length:
                return message
        self.close()
        self._stream.close()
        return b""

    def close(self) -> None:
        """From any thread. Whatever waits for an answer then fails."""
        self.connected = False
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()


class WiredConnection(Connection):  # type: ignore[misc]
    def __init__(self, wire: Wire, host: str, *, require_signing: bool) -> None:
        self._wire = wire
        super().__init__(uuid.uuid4(), host, require_signing=require_signing)

    @property
    def transport(self) -> Wire:
        return self._wire

    @transport.setter
    def transport(self, _: object) -> None:
        """The library's own is never connected."""

    def receive(
        self, request: Any, wait: bool = True, timeout: int | None = None, resolve_symlinks: bool = False
    ) -> Any:
        """A link is not followed here, since its target has to pass the gate."""
        return super().receive(request, wait, timeout, resolve_symlinks)
