"""One FTP control connection (RFC 959). Paths are bytes throughout, as a server need not say what they spell."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator
from typing import NamedTuple

from intranet_crawler.fetch.messages import ExchangeError, UnreachableError

CONNECT_TIMEOUT = 10

_ANONYMOUS = ("anonymous", "intranet-crawler@")
_MAX_REPLY_LINES = 2000


class Reply(NamedTuple):
    code: int
    text: bytes

    def __str__(self) -> str:
        return f"{self.code} {' '.join(self.text.decode(errors='replace').split())[:200]}"

    @property
    def is_done(self) -> bool:
        return 200 <= self.code < 300


class DeclinedError(Exception):
    """The server said no."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(str(reply))
        self.reply = reply


class Session:
    def __init__(self, address: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._address = address
        self._reader, self._writer = reader, writer
        self._has_epsv = True
        self.has_mlsd = False
        self.home = b""  # the login folder, with no trailing slash: URLs are relative to it (RFC 1738, 3.2.2)

    @classmethod
    async def connect(cls, address: str, port: int, timeout: float) -> "Session":
        try:
            async with asyncio.timeout(min(timeout, CONNECT_TIMEOUT)):
                return cls(address, *await asyncio.open_connection(address, port))
        except OSError as error:
            raise UnreachableError(str(error) or "the connection timed out") from error

    @property
    def is_open(self) -> bool:
        return not (self._writer.is_closing() or self._reader.at_eof())

    async def log_in(self, credentials: tuple[str, str] | None) -> None:
        user, password = credentials or _ANONYMOUS
        reply = await self._final_reply()
        if reply.is_done:
            reply = await self.command(b"USER", user.encode())
        if reply.code == 331:
            reply = await self.command(b"PASS", password.encode())
        if not reply.is_done:
            raise DeclinedError(reply)

    async def prepare(self) -> None:
        features = (await self.command(b"FEAT")).text.upper()
        self.has_mlsd = b"MLST" in features or b"MLSD" in features
        if b"UTF8" in features:
            await self.command(b"OPTS", b"UTF8 ON")
        await self.command(b"TYPE", b"I")
        self.home = (await self.current_folder() or b"").rstrip(b"/")

    async def current_folder(self) -> bytes | None:
        reply = await self.command(b"PWD")
        quoted = re.search(rb'"(/(?:[^"]|"")*)"', reply.text) if reply.is_done else None
        return quoted[1].replace(b'""', b'"') if quoted else None

    async def command(self, verb: bytes, argument: bytes | None = None) -> Reply:
        self._send(verb, argument)
        return await self._final_reply()

    @contextlib.asynccontextmanager
    async def transfer(self, verb: bytes, argument: bytes | None = None) -> AsyncIterator[asyncio.StreamReader]:
        """Leaving before the data ends closes the session: servers do not agree on what follows ABOR."""
        reader, writer = await self._open_data()
        try:
            self._send(verb, argument)
            reply = await self._reply()
            if reply.code >= 300:
                raise DeclinedError(reply)
            yield reader
            if not reader.at_eof():
                self.close()
                return
        finally:
            writer.transport.abort()
        if not reply.is_done:
            reply = await self._final_reply()
        if not reply.is_done:
            raise ExchangeError(f"the transfer broke off: {reply}")
        if b"failed to open" in reply.text:  # vsftpd reports an unreadable folder as a success
            raise DeclinedError(Reply(550, b"Permission denied"))

    def close(self) -> None:
        if self.is_open:
            self._writer.write(b"QUIT\r\n")
        self._writer.transport.abort()

    async def _open_data(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """The address in a PASV reply is ignored: it may be out of scope, or wrong behind NAT."""
        if self._has_epsv:
            reply = await self.command(b"EPSV")
            if reply.is_done and (match := re.search(rb"\((.)\1\1(\d{1,5})\1\)", reply.text)):
                with contextlib.suppress(OSError):  # older firewalls open the port only for PASV
                    return await self._connect_data(int(match[2]))
            self._has_epsv = False
        reply = await self.command(b"PASV")
        match = re.search(rb"(?:\d+, ?){4}(\d{1,3}), ?(\d{1,3})", reply.text)
        if not (reply.is_done and match):
            raise ExchangeError(f"the server offers no passive data connection: {reply}")
        return await self._connect_data(int(match[1]) * 256 + int(match[2]))

    async def _connect_data(self, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        if not 0 < port < 65536:
            raise ExchangeError(f"the server names {port} as its data port")
        async with asyncio.timeout(CONNECT_TIMEOUT):
            return await asyncio.open_connection(self._address, port)

    def _send(self, verb: bytes, argument: bytes | None) -> None:
        line = verb if argument is None else verb + b" " + argument
        if re.search(rb"[\r\n\0]", line):
            raise ExchangeError(f"the argument of {verb.decode()} holds a line break")
        if not self.is_open:
            raise ConnectionResetError("the server closed the connection")
        self._writer.write(line + b"\r\n")

    async def _final_reply(self) -> Reply:
        while (reply := await self._reply()).code < 200:
            continue
        return reply

    async def _reply(self) -> Reply:
        line = await self._line()
        if not re.match(rb"[1-5]\d\d(?:[ -]|$)", line):
            raise ExchangeError(f"the answer is not FTP: {line[:60]!r}")
        code, lines = line[:3], [line[4:]]
        is_last = line[3:4] != b"-"
        while not is_last:
            if len(lines) > _MAX_REPLY_LINES:
                raise ExchangeError("the server's reply does not end")
            lines.append(await self._line())
            is_last = lines[-1][:4].rstrip() == code
        reply = Reply(int(code), b"\n".join(lines))
        if reply.code == 421:  # may answer any command, and the server then hangs up
            self.close()
            raise DeclinedError(reply)
        return reply

    async def _line(self) -> bytes:
        try:
            line = await self._reader.readline()
        except ValueError:
            raise ExchangeError("the server's reply does not end") from None
        if not line:
            raise ConnectionResetError("the server closed the connection")
        return line.rstrip(b"\r\n")
