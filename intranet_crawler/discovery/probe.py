"""What listens on an open port: HTTP or FTP, with or without TLS, SMB, or something else, judged by its answers."""

import asyncio
import contextlib
import re
import socket
import ssl
import struct
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field

from intranet_crawler.discovery.certificates import describe
from intranet_crawler.discovery.names import host_names
from intranet_crawler.fetch.http.tls import handshake_of, lenient_context
from intranet_crawler.fetch.sockets import SHORTAGES, open_socket
from intranet_crawler.scope.urls import DEFAULT_PORTS, Origin, parse_address

GREETING_WAIT = 0.2  # before we speak; a greeting that comes later is still recognised
PATIENCE = 6.0  # for an answer; doubled on a scheme's own port, where silence is more likely a slow server

# Mail, directories, queues and the like. One that refuses our handshake cannot show that it is no web server.
_OTHER_TLS_PORTS = frozenset([465, 563, 636, 853, 990, 992, 993, 995, 3269, 5061, 5223, 5671, 6514, 6697, 8883])
_TLS_SPOKEN = re.compile(r"ALERT|UNRECOGNIZED_NAME|UNSUPPORTED_PROTOCOL|DH_KEY_TOO_SMALL|WRONG_SIGNATURE_TYPE")
_HTTP = re.compile(rb"\s*HTTP/\d(?:\.\d)? +\d{3}|\s*<(?:!doctype html|html)", re.I)
# How TLS servers answer plain HTTP: a 400, a redirect to https, or a page that says so.
_MAY_WANT_TLS = re.compile(rb"\A\s*HTTP/\S+ +(?:400|426|497|5\d\d)|https|ssl|tls", re.I)
# How the others answer it: with a TLS alert, or as vsftpd does, with an FTP error.
_MISSES_TLS = re.compile(rb"\x15\x03|500")
_UNFINISHED = re.compile(rb"\s{0,9}(?:H[HTP/\d. ]{0,10}|\d{0,3})")
_GREETING = re.compile(rb"(?:120|220|421)[ -]")
_LAST_LINE = re.compile(rb"^[2-5]\d\d(?: .*)?\r?\n", re.M)
_NOT_FTP = re.compile(rb"\b(?:E?SMTP|LMTP|Postfix|Sendmail|Exim|VMware Authentication)\b", re.I)
_NAMES_FTP = re.compile(rb"ftp(?![\w-]*\.\w)|filezilla", re.I)
_FTP_REPLY_TO_PWD = re.compile(rb"(?:257|530|550|332)[ -](?!\d\.\d\.\d)")  # mail servers add a code such as 5.7.0
_ENOUGH = 4096
# NEGOTIATE, with the dialects 2.0.2 to 3.0.2 (MS-SMB2, 2.2.3). A server that wants 3.1.1 refuses it in SMB too.
_SMB_NEGOTIATE = struct.pack("<4sH58x", b"\xfeSMB", 64) + struct.pack(
    "<HHH6x16s8x4H", 36, 4, 1, b"intranet-crawler", 0x202, 0x210, 0x300, 0x302
)

_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


@dataclass(frozen=True, slots=True)
class Found:
    origin: Origin  # under the name, for a name target
    address: str
    names: list[str] = field(default_factory=list)  # from the certificate


class Probe:
    """`other_names` gives names to offer a TLS server that will not talk without one."""

    def __init__(
        self,
        host: str,
        address: str,
        port: int,
        user_agent: str,
        other_names: Callable[[], Awaitable[list[str]]],
        bind_address: str | None = None,
    ) -> None:
        self._bind_address = bind_address
        self._host, self._address, self._port = host, address, port
        self._user_agent = " ".join(user_agent.split())
        self._other_names = other_names
        self._patience = PATIENCE * (2 if port in DEFAULT_PORTS.values() else 1)
        self._connected: socket.socket | None = None
        self._refused_tls = False

    async def identify(self, connected: socket.socket) -> Found | None:
        """Takes over a connection that the sweep opened, and closes it."""
        self._connected = connected
        with contextlib.ExitStack() as stack:
            stack.callback(self._close_unused)
            if self._port == DEFAULT_PORTS["smb"] and await self._is_smb():
                return self._found("smb")
            plain = asyncio.create_task(self._try_plain())
            stack.callback(plain.cancel)
            # Some TLS servers take a request for the start of a long record, and wait for the rest.
            await asyncio.wait([plain], timeout=self._patience / 3)
            if not plain.done():
                secure = asyncio.create_task(self._try_tls())
                stack.callback(secure.cancel)
                await asyncio.wait([plain, secure], return_when=asyncio.FIRST_COMPLETED)
                if secure.done() and (found := secure.result()):
                    return found
                return await self._judge(await plain, lambda: secure)
            return await self._judge(plain.result(), self._try_tls)

    def _close_unused(self) -> None:
        if self._connected:
            self._connected.close()

    async def _judge(self, answer: bytes, try_tls: Callable[[], Awaitable[Found | None]]) -> Found | None:
        if _GREETING.match(answer):
            return self._found("ftp") if await self._is_ftp(answer) else None
        is_http = _HTTP.match(answer)
        if is_http and not _MAY_WANT_TLS.search(answer):
            return self._found("http")
        if answer and not is_http and not _MISSES_TLS.match(answer):
            return None
        if found := await try_tls():
            return found
        if self._refused_tls and (is_http or self._port not in _OTHER_TLS_PORTS):
            return self._found("https")  # it wants a client certificate, or a name that we do not know yet
        return self._found("http") if is_http else None

    async def _is_smb(self) -> bool:
        with contextlib.suppress(OSError, EOFError):
            async with asyncio.timeout(self._patience), self._connection() as (reader, writer):
                writer.write(len(_SMB_NEGOTIATE).to_bytes(4) + _SMB_NEGOTIATE)
                return (await reader.readexactly(8)).endswith(b"\xfeSMB")
        return False

    async def _try_plain(self) -> bytes:
        with contextlib.suppress(OSError):
            async with asyncio.timeout(self._patience), self._connection() as (reader, writer):
                with contextlib.suppress(TimeoutError):
                    wait = self._patience / 2 if self._port == DEFAULT_PORTS["ftp"] else GREETING_WAIT
                    return await _read_start(reader, await asyncio.wait_for(reader.read(_ENOUGH), wait))
                writer.write(self._request("http", self._host))
                return await _read_start(reader, await reader.read(_ENOUGH))
        return b""

    async def _try_tls(self) -> Found | None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._patience):
                try:
                    return await self._ask_over_tls(self._host)
                except OSError as error:
                    self._refused_tls = isinstance(error, ssl.SSLError) and bool(_TLS_SPOKEN.search(str(error)))
                    # IIS hangs up on a handshake without a name that it knows.
                    if not (self._refused_tls or isinstance(error, ConnectionResetError)):
                        return None
                for name in (await self._other_names())[:3]:
                    with contextlib.suppress(OSError):
                        return await self._ask_over_tls(name)
        return None

    async def _ask_over_tls(self, host: str) -> Found | None:
        async with self._connection(tls_name="" if parse_address(host) else host) as (reader, writer):
            handshake = handshake_of(writer.get_extra_info("ssl_object"))
            if self._port != DEFAULT_PORTS["ftps"]:
                writer.write(self._request("https", host))
            try:
                scheme = self._scheme_under_tls(await _read_start(reader, await reader.read(_ENOUGH)))
            except (ssl.SSLError, ConnectionError):
                # TLS 1.3 turns away a client without a certificate only after the handshake.
                scheme = None if self._port in _OTHER_TLS_PORTS else "https"
        self._refused_tls = False
        if scheme is None:
            return None
        names = describe(handshake)["names"] + ([host] if host != self._host else [])
        return self._found(scheme, host_names(names))

    def _scheme_under_tls(self, answer: bytes) -> str | None:
        if _GREETING.match(answer) and not _NOT_FTP.search(answer):
            return "ftps" if self._port == DEFAULT_PORTS["ftps"] or _NAMES_FTP.search(answer) else None
        return "https" if _HTTP.match(answer) else None

    async def _is_ftp(self, greeting: bytes) -> bool:
        """Mail servers greet with 220 too."""
        if _NOT_FTP.search(greeting):
            return False
        if self._port == DEFAULT_PORTS["ftp"] or _NAMES_FTP.search(greeting):
            return True
        with contextlib.suppress(OSError):
            async with asyncio.timeout(2 * self._patience), self._connection() as (reader, writer):
                if (await _read_reply(reader)).startswith(b"220"):
                    writer.write(b"PWD\r\n")
                    return bool(_FTP_REPLY_TO_PWD.match(await _read_reply(reader)))
        return False

    @contextlib.asynccontextmanager
    async def _connection(self, tls_name: str | None = None) -> AsyncIterator[_Streams]:
        connected = self._connected or await self._connect()
        self._connected = None  # the sweep's own connection serves once
        reader, writer = await asyncio.open_connection(sock=connected)
        try:
            # A step of its own: if uvloop is cancelled while it does both, it logs the handshake's error.
            if tls_name is not None:
                await writer.start_tls(lenient_context(), server_hostname=tls_name or None)
            yield reader, writer
        finally:
            writer.transport.abort()

    async def _connect(self) -> socket.socket:
        while True:
            try:
                return await open_socket(self._address, self._port, self._bind_address)
            except OSError as error:
                if error.errno not in SHORTAGES:
                    raise
            await asyncio.sleep(0.1)

    def _request(self, scheme: str, host: str) -> bytes:
        authority = Origin(scheme, host, self._port).authority
        headers = f"Host: {authority}\r\nUser-Agent: {self._user_agent}\r\nAccept: */*\r\nConnection: close"
        return f"GET /robots.txt HTTP/1.1\r\n{headers}\r\n\r\n".encode()

    def _found(self, scheme: str, names: list[str] | None = None) -> Found:
        return Found(Origin(scheme, self._host, self._port), self._address, names or [])


async def _read_start(reader: asyncio.StreamReader, start: bytes) -> bytes:
    """Enough to judge by, from a server that sends its first line in pieces."""
    with contextlib.suppress(OSError):
        while start and _UNFINISHED.fullmatch(start):
            more = await asyncio.wait_for(reader.read(_ENOUGH), PATIENCE / 3)
            if not more:
                break
            start += more
    return start


async def _read_reply(reader: asyncio.StreamReader) -> bytes:
    """The last line of an FTP reply."""
    text = b""
    while len(text) < 16 * _ENOUGH and (more := await reader.read(_ENOUGH)):
        text += more
        if last := _LAST_LINE.search(text):
            return last[0]
    return b""
