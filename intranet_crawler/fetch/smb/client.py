"""The SMB client. It answers in HTTP's terms, so that everything after the fetch is shared."""

import asyncio
import contextlib
import logging
import math
import struct
import time
from typing import NamedTuple

from smbprotocol.exceptions import SMBException, SMBResponseException

from intranet_crawler import clock
from intranet_crawler.fetch import sockets
from intranet_crawler.fetch.files.pool import SessionPool
from intranet_crawler.fetch.files.transport import TurnedAwayError, WrongPasswordError
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, FetchResponse
from intranet_crawler.fetch.smb.ancestors import Ancestors
from intranet_crawler.fetch.smb.session import Session
from intranet_crawler.fetch.smb.statuses import status_name
from intranet_crawler.fetch.smb.visit import Visit
from intranet_crawler.fetch.spool import Spool
from intranet_crawler.scope import urls

logging.getLogger("smbprotocol").setLevel(logging.WARNING)  # it logs every message, and at DEBUG their bytes

_Credentials = tuple[str, str] | None
_Account = tuple[str, urls.Origin, _Credentials]
_FAULTS = (SMBException, OSError, ValueError, LookupError, struct.error)  # the last three, from a malformed answer
_REFUSAL_SECONDS = 600  # a worker does not learn when a new visit begins


class _Refusal(NamedTuple):
    error: TurnedAwayError
    until: float  # for ever for a wrong password, since trying it again would lock its account


class SmbClient:
    def __init__(self, bind_address: str | None = None) -> None:
        self._bind_address = bind_address
        self._pool: SessionPool[Session] = SessionPool()
        self._refused: dict[_Account, _Refusal] = {}
        self._ancestors: dict[_Account, Ancestors] = {}

    async def greet(self, request: FetchRequest) -> None:
        """Makes sure that an SMB server is there, with no login. It may admit others by now, and have new ACLs."""
        origin = urls.origin_of(request.url)
        for account, refusal in list(self._refused.items()):
            if account[1] == origin and refusal.until != math.inf:
                del self._refused[account]
        self._ancestors.clear()
        with contextlib.closing(await self._connect(request, None)) as session:
            try:
                await asyncio.wait_for(session.run(session.negotiate), request.timeout)
            except TimeoutError as error:
                raise _broken(error, request) from None

    async def fetch(
        self, request: FetchRequest, path: list[str], credentials: _Credentials, *, is_rules: bool
    ) -> FetchResponse:
        """As a guest when there are no credentials. `is_rules` is for a share's robots.txt. Raises TurnedAwayError."""
        account = request.address, urls.origin_of(request.url), credentials
        with Spool() as spool:
            response = None
            while response is None:
                ancestors = None if is_rules else self._ancestors_for(account)
                response = await self._try(request, path, account, spool, ancestors)
            if response.status == 200 and spool.size:
                response.body = await spool.load(request.claim, request.max_size)
        response.logged_in = credentials is not None
        return response

    def close(self) -> None:
        self._pool.close()

    def _ancestors_for(self, account: _Account) -> Ancestors:
        if account not in self._ancestors or self._ancestors[account].has_expired:
            self._ancestors[account] = Ancestors()
        return self._ancestors[account]

    async def _try(
        self, request: FetchRequest, path: list[str], account: _Account, spool: Spool, ancestors: Ancestors | None
    ) -> FetchResponse | None:
        """None if the server had dropped the idle session."""
        refusal = self._refused.get(account)
        if refusal and clock.monotonic() < refusal.until:
            raise type(refusal.error)(*refusal.error.args)
        began = time.monotonic()
        session = used = await self._pool.take(account)
        is_fit = used is not None
        try:
            session = session or await self._connect(request, account[2])
            visit = Visit(session, request, path, spool, ancestors)
            async with asyncio.timeout(request.timeout):
                if not used:
                    await self._log_in(session, account)
                is_fit = True
                response = await session.run(visit.answer)
        except asyncio.CancelledError:
            is_fit = False
            raise
        except _FAULTS as error:
            is_fit = False
            if used and visit.first_byte_at is None and not isinstance(error, TimeoutError):
                return None
            raise _broken(error, request) from error
        finally:
            if session and not is_fit:
                session.close()
            self._pool.put(account, session)
        response.latency = (visit.first_byte_at or time.monotonic()) - began
        return response

    async def _connect(self, request: FetchRequest, credentials: _Credentials) -> Session:
        origin = urls.origin_of(request.url)
        connected = await sockets.connect(request.address, origin.port, self._bind_address, request.timeout)
        return Session(connected, origin.host, credentials)

    async def _log_in(self, session: Session, account: _Account) -> None:
        await session.run(session.negotiate)
        try:
            await session.run(session.log_in)
        except TurnedAwayError as error:
            is_final = isinstance(error, WrongPasswordError) and not session.is_guest
            self._refused[account] = _Refusal(error, math.inf if is_final else clock.monotonic() + _REFUSAL_SECONDS)
            raise


def _broken(error: Exception, request: FetchRequest) -> ExchangeError:
    if isinstance(error, TimeoutError):
        return ExchangeError(f"no whole answer came in {request.timeout:g} s (DOWNLOAD_TIMEOUT)")
    if isinstance(error, SMBResponseException):
        return ExchangeError(f"the server answered {status_name(error.status)}")
    return ExchangeError(f"the SMB session broke off: {error}")
