"""The FTP client. It answers in HTTP's terms, so that everything after the fetch is shared."""

import asyncio
import re
import time
from typing import NamedTuple

from intranet_crawler.fetch import sockets
from intranet_crawler.fetch.files.download import IN_USE
from intranet_crawler.fetch.files.folders import is_plain_name, segments_of
from intranet_crawler.fetch.files.pool import SessionPool
from intranet_crawler.fetch.files.transport import TurnedAwayError, WrongPasswordError
from intranet_crawler.fetch.ftp.replies import DeclinedError, PasswordDeclinedError
from intranet_crawler.fetch.ftp.session import Session, TlsFailedError
from intranet_crawler.fetch.ftp.visit import Visit
from intranet_crawler.fetch.http.tls import Trust, trust_anyone
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, FetchResponse, UnreachableError
from intranet_crawler.fetch.spool import Spool
from intranet_crawler.scope import urls

_TYPE_CODE = re.compile(r";type=[aid]$", re.I)  # RFC 1738, 3.2.2


class _Account(NamedTuple):
    address: str
    origin: urls.Origin
    credentials: tuple[str, str] | None
    trust: Trust | None  # with one, TLS is a must
    allow_plaintext: bool  # even if the server has offered TLS

    @property
    def server(self) -> tuple[str, int]:
        """The same under each of its names."""
        return self.address, self.origin.port

    @property
    def may_go_plain(self) -> bool:
        return self.trust is None and self.origin.scheme == "ftp"


class DowngradeError(Exception):
    """The server has offered TLS, so the password is not sent without. The message says what became of TLS."""


class _TryAgainError(Exception):
    """Another session may do better."""


class _OtherWayError(Exception):
    """It may work with TLS where it failed without, or the reverse. `verdict` stands if it does not."""

    def __init__(self, verdict: Exception) -> None:
        self.verdict = verdict


class FtpClient:
    """TLS is used wherever a server offers it. An ftp:// server on which it fails is asked without.

    A password never goes without TLS to a server that has offered it, since anyone on the path can make TLS fail.
    """

    def __init__(self, bind_address: str | None = None) -> None:
        self._bind_address = bind_address
        self._pool: SessionPool[Session] = SessionPool()
        self._plain: set[_Account] = set()
        self._offering_tls: set[tuple[str, int]] = set()
        self._refused: dict[_Account, str] = {}  # trying a wrong password again would lock its account

    async def fetch(
        self,
        request: FetchRequest,
        credentials: tuple[str, str] | None,
        trust: Trust | None = None,
        *,
        allow_plaintext: bool = False,
    ) -> FetchResponse:
        """Logs in as anonymous when there are no credentials. Raises TurnedAwayError or DowngradeError."""
        path = _TYPE_CODE.sub("", urls.split(request.url)[1].partition("?")[0])
        if not all(map(is_plain_name, segments_of(path))):
            return FetchResponse(status=404)
        account = _Account(request.address, urls.origin_of(request.url), credentials, trust, allow_plaintext)
        if request.offers_tls:
            self._offering_tls.add(account.server)
        with Spool() as spool:
            try:
                response = await self._fetch_either_way(request, path, account, spool)
            finally:
                request.offers_tls = account.server in self._offering_tls
            if response.status == 200 and spool.size:
                response.body = await spool.load(request.claim, request.max_size)
        if response.status == IN_USE and path == "/robots.txt":
            response.status = 503  # or the server would seem to have none
        response.logged_in = credentials is not None and response.status != 503
        return response

    async def close(self) -> None:
        self._pool.close()
        await asyncio.sleep(0)  # transports let go of their sockets on the loop's next turn

    def _password_needs_tls(self, account: _Account) -> bool:
        return bool(account.credentials) and account.server in self._offering_tls and not account.allow_plaintext

    async def _fetch_either_way(
        self, request: FetchRequest, path: str, account: _Account, spool: Spool
    ) -> FetchResponse:
        use_tls = account not in self._plain or self._password_needs_tls(account)
        first_verdict: Exception | None = None
        while True:
            try:
                response = await self._try(request, path, account, spool, use_tls=use_tls)
            except _TryAgainError:
                continue
            except _OtherWayError as error:
                if first_verdict or spool.size or not account.may_go_plain:
                    raise first_verdict or error.verdict from None
                if use_tls and self._password_needs_tls(account):
                    raise DowngradeError(str(error.verdict)) from None
                first_verdict = error.verdict
                use_tls = not use_tls
                continue
            if first_verdict and use_tls:
                self._plain.discard(account)
            elif first_verdict:
                self._plain.add(account)
            return response

    async def _try(
        self, request: FetchRequest, path: str, account: _Account, spool: Spool, *, use_tls: bool
    ) -> FetchResponse:
        session = used = await self._pool.take(account)
        began = time.monotonic()
        try:
            if account in self._refused:
                raise WrongPasswordError(self._refused[account])
            session = session or await self._connect(request, account)
            visit = Visit(session, request, path, spool)
            async with asyncio.timeout(request.timeout):
                response = None if used else await self._log_in(session, account, use_tls=use_tls)
                response = response or await visit.answer()
        except BaseException as error:
            if session:
                session.close()
            if isinstance(error, TlsFailedError):
                raise _OtherWayError(ExchangeError(str(error))) from None
            if not isinstance(error, OSError):
                raise
            if used and isinstance(error, ConnectionError) and visit.first_byte_at is None:
                raise _TryAgainError from None  # the server had dropped the idle connection
            problem = str(error) or f"no whole answer came in {request.timeout:g} s"
            raise sockets.shortage(error) or ExchangeError(problem) from error
        finally:
            self._pool.put(account, session)
        if used and response.status == 503 and not (session.is_open or spool.size):
            raise _TryAgainError  # or said goodbye on it
        response.latency = (visit.first_byte_at or time.monotonic()) - began
        response.tls = session.tls
        return response

    async def _connect(self, request: FetchRequest, account: _Account) -> Session:
        connected = await sockets.connect(account.address, account.origin.port, self._bind_address, request.timeout)
        reader, writer = await asyncio.open_connection(sock=connected)
        return Session(account.address, self._bind_address, reader, writer)

    async def _log_in(self, session: Session, account: _Account, *, use_tls: bool) -> FetchResponse | None:
        """The answer to give, if the server has no room."""
        try:
            await self._greet(session, account, use_tls=use_tls)
            if not session.tls and self._password_needs_tls(account):
                raise DowngradeError("it now refuses AUTH TLS")
            await session.log_in(account.credentials)
            await session.prepare()
        except DeclinedError as error:
            session.close()
            is_wrong = isinstance(error, PasswordDeclinedError) and not error.reply.is_about_tls
            # Whatever the words, a server that has just let the account in minds the number of its sessions.
            if self._pool.allow_no_more(account):
                raise _TryAgainError from None
            if error.reply.says_full:
                return FetchResponse(status=503)
            if is_wrong and account.credentials:
                self._refused[account] = str(error)
                raise WrongPasswordError(str(error)) from None
            # A password goes out in the clear only if TLS is what the server objects to.
            may_go_plain = session.tls and (error.reply.is_about_tls or not account.credentials)
            if may_go_plain or not use_tls:
                raise _OtherWayError(TurnedAwayError(str(error))) from None
            raise TurnedAwayError(str(error)) from None
        return None

    async def _greet(self, session: Session, account: _Account, *, use_tls: bool) -> None:
        trust = account.trust or trust_anyone()
        if account.origin.scheme == "ftps":
            try:
                await session.start_tls(trust, account.origin.host)
            except TlsFailedError as error:
                raise UnreachableError(str(error)) from None
            self._offering_tls.add(account.server)
            await session.read_greeting()
            return
        await session.read_greeting()
        if not use_tls:
            return
        reply = await session.ask_for_tls()
        if reply.is_done:
            self._offering_tls.add(account.server)  # whatever becomes of the handshake
            await session.start_tls(trust, account.origin.host)
        elif account.trust:
            raise TurnedAwayError(f"{reply} (to AUTH TLS, which the site's ca_file or fingerprint calls for)")
