"""One FTP control connection (RFC 959 and 4217). Paths are bytes, as a server need not say what they spell."""

import asyncio
import contextlib
import re
import socket
import ssl
from collections.abc import AsyncIterator
from typing import Any

from intranet_crawler.fetch import sockets
from intranet_crawler.fetch.ftp.replies import DeclinedError, PasswordDeclinedError, Reply
from intranet_crawler.fetch.http.connection import Connection
from intranet_crawler.fetch.http.tls import Trust, UntrustedError, handshake_of, tls_problem
from intranet_crawler.fetch.logins.login import as_bytes
from intranet_crawler.fetch.messages import ExchangeError, Handshake, UnreachableError

_ANONYMOUS = ("anonymous", "intranet-crawler@")
_MAX_REPLY_LINES = 2000


class TlsFailedError(Exception):
    """Its handshake, or a data connection under it: a firewall that cannot read the port's number keeps it shut."""


class _Resuming(ssl.SSLContext):
    """Servers want a data connection to resume the control connection's TLS session, which asyncio has no way to do."""

    control: ssl.SSLObject

    def wrap_bio(self, incoming: ssl.MemoryBIO, outgoing: ssl.MemoryBIO, *_: Any, **__: Any) -> ssl.SSLObject:
        control = self.control
        return control.context.wrap_bio(incoming, outgoing, False, control.server_hostname, control.session)


class Session:
    def __init__(
        self, address: str, bind_address: str | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._address = address
        self._bind_address = bind_address
        self._reader = reader
        self._writer = writer
        self._has_epsv = True
        self._data_context: ssl.SSLContext | None = None
        self._is_closed = False
        self.tls: Handshake | None = None
        self.has_mlsd = False
        self.home = b""  # the login folder, with no trailing slash: URLs are relative to it (RFC 1738, 3.2.2)

    @property
    def is_open(self) -> bool:
        return not (self._is_closed or self._writer.is_closing() or self._reader.at_eof())

    async def read_greeting(self) -> None:
        reply = await self._final_reply()
        if not reply.is_done:
            raise DeclinedError(reply)

    async def ask_for_tls(self) -> Reply:
        try:
            async with asyncio.timeout(sockets.CONNECT_TIMEOUT):
                return await self.command(b"AUTH", b"TLS")
        except OSError:  # some devices hang up on a command that they do not know
            raise TlsFailedError("the server does not answer AUTH TLS") from None

    async def start_tls(self, trust: Trust, host: str) -> None:
        try:
            async with asyncio.timeout(sockets.CONNECT_TIMEOUT):
                await self._writer.start_tls(trust.context, server_hostname=host.rstrip("."))
        except ssl.SSLCertVerificationError as error:
            raise UntrustedError(error.verify_message.rstrip(".")) from None
        except OSError as error:
            raise TlsFailedError(f"the TLS handshake failed: {tls_problem(error)}") from None
        self.tls = handshake_of(self._writer.get_extra_info("ssl_object"))
        trust.check(self.tls)

    async def log_in(self, credentials: tuple[str, str] | None) -> None:
        user, password = credentials or _ANONYMOUS
        reply = await self.command(b"USER", as_bytes(user))
        if reply.code == 331:
            reply = await self.command(b"PASS", as_bytes(password))
            if not reply.is_done:
                raise PasswordDeclinedError(reply)
        if not reply.is_done:
            raise DeclinedError(reply)

    async def prepare(self) -> None:
        if self.tls:
            await self.command(b"PBSZ", b"0")
            if (await self.command(b"PROT", b"P")).is_done:
                self._data_context = context = _Resuming(ssl.PROTOCOL_TLS_CLIENT)
                context.control = self._writer.get_extra_info("ssl_object")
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
    async def transfer(self, verb: bytes, argument: bytes | None = None) -> AsyncIterator[Connection]:
        """Leaving before the data ends closes the session: servers do not agree on what follows ABOR."""
        _, data = await asyncio.get_running_loop().create_connection(Connection, sock=await self._open_data())
        try:
            self._send(verb, argument)
            reply = await self._reply()
            if reply.code >= 300:
                raise DeclinedError(reply)
            await self._secure(data)
            yield data
            if data.buffer or not data.ended:
                self.close()
                return
            if data.error:
                raise ExchangeError("the transfer broke off: its connection was reset")
        finally:
            data.close()
        if not reply.is_done:
            reply = await self._final_reply()
        if not reply.is_done:
            raise ExchangeError(f"the transfer broke off: {reply}")
        if b"failed to open" in reply.text:  # vsftpd reports an unreadable folder as a success
            raise DeclinedError(Reply(550, b"Permission denied"))

    def close(self) -> None:
        if self.is_open:
            self._writer.write(b"QUIT\r\n")
        self._is_closed = True
        self._writer.transport.abort()

    async def _secure(self, data: Connection) -> None:
        """Servers begin the handshake only once they have accepted the command."""
        if self._data_context:
            try:
                async with asyncio.timeout(sockets.CONNECT_TIMEOUT):
                    await data.start_tls(self._data_context, "")
            except OSError as error:
                raise TlsFailedError(f"the data connection's TLS handshake failed: {tls_problem(error)}") from None

    async def _open_data(self) -> socket.socket:
        """The address in a PASV reply is ignored: it may be out of scope, or wrong behind NAT."""
        if self._has_epsv:
            reply = await self.command(b"EPSV")
            if reply.is_done and (match := re.search(rb"\((.)\1\1(\d{1,5})\1\)", reply.text)):
                with contextlib.suppress(UnreachableError):  # older firewalls open the port only for PASV
                    return await self._connect_data(int(match[2]))
            self._has_epsv = False
        reply = await self.command(b"PASV")
        match = re.search(rb"(?:\d+, ?){4}(\d{1,3}), ?(\d{1,3})", reply.text)
        if not (reply.is_done and match):
            raise ExchangeError(f"the server offers no passive data connection: {reply}")
        try:
            return await self._connect_data(int(match[1]) * 256 + int(match[2]))
        except UnreachableError as error:
            problem = f"the data connection failed: {error}"
            raise (TlsFailedError(problem) if self.tls else ExchangeError(problem)) from None

    async def _connect_data(self, port: int) -> socket.socket:
        if not 0 < port < 65536:
            raise ExchangeError(f"the server names {port} as its data port")
        return await sockets.connect(self._address, port, self._bind_address)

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
