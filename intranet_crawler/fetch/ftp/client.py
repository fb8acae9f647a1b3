"""The FTP client. It answers in HTTP's terms, so that everything after the fetch is shared."""

import asyncio
import re
import time
from urllib.parse import unquote_to_bytes

from intranet_crawler.fetch.ftp.listing import is_plain_name
from intranet_crawler.fetch.ftp.session import DeclinedError, Reply, Session
from intranet_crawler.fetch.ftp.visit import Visit
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, FetchResponse
from intranet_crawler.scope import urls

IDLE_SECONDS = 5  # small servers admit few users, so a place is not held for long

_BUSY = re.compile(rb"too many|maximum|max\.? (?:users|conn)|limit|try again|busy|in use|being used", re.I)
_WRONG_LOGIN = re.compile(rb"incorrect|invalid|wrong|fail|bad |attempts|locked|denied", re.I)
_FORBIDDEN = re.compile(rb"permission|denied|privilege|not allowed|not permitted|forbidden", re.I)
_TYPE_CODE = re.compile(r";type=[aid]$", re.I)  # RFC 1738, 3.2.2

_Credentials = tuple[str, str] | None
_Account = tuple[str, int, _Credentials]  # address, port, login


class FtpClient:
    def __init__(self) -> None:
        self._idle: dict[_Account, dict[Session, asyncio.TimerHandle]] = {}
        self._refused: set[_Account] = set()  # trying a wrong password again would lock its account

    async def fetch(self, request: FetchRequest, credentials: _Credentials) -> FetchResponse:
        """Logs in as anonymous when there are no credentials."""
        path = _TYPE_CODE.sub("", urls.split(request.url)[1].partition("?")[0])
        segments = [unquote_to_bytes(segment) for segment in path.split("/") if segment]
        account = (request.address, urls.origin_of(request.url).port, credentials)
        if request.method != "GET":
            return FetchResponse(status=405)
        if not all(map(is_plain_name, segments)):
            return FetchResponse(status=404)
        if account in self._refused:
            return FetchResponse(status=401)
        began = time.monotonic()
        while True:
            used = self._take_idle(account)
            session = used or await Session.connect(*account[:2], request.timeout)
            visit = Visit(session, request, segments)
            try:
                async with asyncio.timeout(request.timeout - (time.monotonic() - began)):
                    response = None if used else await self._log_in(session, account)
                    response = response or await _answer(visit, is_folder=path.endswith("/") or not segments)
            except BaseException as error:
                session.close()
                if used and isinstance(error, ConnectionError) and visit.first_byte_at is None:
                    continue  # the server had dropped the idle connection
                if isinstance(error, OSError):
                    raise ExchangeError(str(error) or f"no whole answer came in {request.timeout:g} s") from error
                raise
            if used and response.status == 503 and not session.is_open:
                continue  # or said goodbye on it
            self._keep(account, session)
            response.latency = (visit.first_byte_at or time.monotonic()) - began
            response.logged_in = credentials is not None and response.status not in (401, 503)
            return response

    async def close(self) -> None:
        for account in list(self._idle):
            while session := self._take_idle(account):
                session.close()
        await asyncio.sleep(0)  # transports let go of their sockets on the loop's next turn

    async def _log_in(self, session: Session, account: _Account) -> FetchResponse | None:
        """The answer to give, if the server does not let us in."""
        credentials = account[2]
        try:
            await session.log_in(credentials)
            await session.prepare()
        except DeclinedError as error:
            session.close()
            is_full = _BUSY.search(error.reply.text) and not _WRONG_LOGIN.search(error.reply.text)
            if (400 <= error.reply.code < 500 and error.reply.code != 430) or is_full:
                return FetchResponse(status=503)
            if credentials:
                self._refused.add(account)
            return FetchResponse(status=401)
        return None

    def _keep(self, account: _Account, session: Session) -> None:
        if session.is_open:
            timer = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._expire, account, session)
            self._idle.setdefault(account, {})[session] = timer
        else:
            session.close()

    def _take_idle(self, account: _Account) -> Session | None:
        if account not in self._idle:
            return None
        session = next(reversed(self._idle[account]))
        self._forget(account, session)
        return session

    def _expire(self, account: _Account, session: Session) -> None:
        self._forget(account, session)
        session.close()

    def _forget(self, account: _Account, session: Session) -> None:
        self._idle[account].pop(session).cancel()
        if not self._idle[account]:
            del self._idle[account]


async def _answer(visit: Visit, *, is_folder: bool) -> FetchResponse:
    try:
        return await (visit.folder() if is_folder else visit.file())
    except DeclinedError as error:
        return FetchResponse(status=_status_of(error.reply))


def _status_of(reply: Reply) -> int:
    """Only the server's word that a file is unavailable becomes 404, since that removes its record."""
    words = re.sub(rb"/\S*", b"", reply.text)  # servers repeat the path, which may hold any word
    if reply.code in (425, 426):
        raise ExchangeError(f"the data connection failed: {reply}")
    if re.search(rb"no such|not found|cannot find|not exist", words, re.I) and reply.code in (450, 550):
        return 404
    if reply.code < 500 or _BUSY.search(words):
        return 503
    if reply.code in (530, 532, 534) or _FORBIDDEN.search(words):
        return 403
    return 404 if reply.code in (501, 550, 553) else 502
