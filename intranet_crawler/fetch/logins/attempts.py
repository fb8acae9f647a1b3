"""Keeps an account from being locked: an unproven password is tried by one request at a time, a refused one by none."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from intranet_crawler.fetch.messages import FetchRequest, LoginRefusedError

logger = logging.getLogger(__name__)

MAX_DOUBTS = 3
_VERDICT_SECONDS = 10


class Account:
    """A user and a password. Sites that share them usually share one directory, and so one count of failures."""

    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.has_worked = False
        self.refusal: str | None = None
        self.was_excused = False
        self.verdict = asyncio.Event()  # set once it has worked, or has been refused


class Attempts:
    """How an account has fared on one site."""

    def __init__(self, pattern: str, account: Account) -> None:
        self.proven = False
        self._pattern = pattern
        self._account = account
        self._lock = asyncio.Lock()
        self._refusal: str | None = None
        self._doubts = 0

    def refusal(self, request: FetchRequest) -> str | None:
        """Why the password may not be sent, if it may not."""
        if request.login_refused and not self._refusal:
            self._refusal = f"{self._pattern} refused the login earlier in this run; check its user and password"
        return self._refusal or self._account.refusal

    @asynccontextmanager
    async def turn(self, request: FetchRequest) -> AsyncIterator[None]:
        """The password may be sent inside this block. Its outcome is to be reported there too."""
        if not self.proven:
            async with self._lock:
                if not self._account.has_worked:
                    async with self._account.lock:
                        if not self._account.has_worked:
                            self._check(request)
                            yield
                            return
                if not self.proven:
                    self._check(request)
                    yield
                    return
        self._check(request)
        yield

    def worked(self) -> None:
        self.proven = self._account.has_worked = True
        self._account.verdict.set()
        self._doubts = 0

    def excuse(self) -> bool:
        """Whether a refusal may be put down to the path. An account that has yet to work is excused once in all."""
        account = self._account
        is_excused = account.has_worked or not account.was_excused
        account.was_excused = True
        return is_excused

    async def wait_for_verdict(self) -> None:
        """Once the excuse is spent, the site that had it is about to show whether the password is right."""
        async with self._account.lock:
            is_pending = self._account.was_excused
        if is_pending:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._account.verdict.wait(), _VERDICT_SECONDS)

    def suspend(self) -> None:
        """The password may have been changed: it is unproven again."""
        self.proven = False

    def doubt(self, problem: str) -> None:
        """Notes an outcome that may or may not have been a refusal. A few of them count as one."""
        if not self.proven:
            self._doubts += 1
            if self._doubts >= MAX_DOUBTS:
                raise self.refuse(problem, this_site_only=True)

    def refuse(self, problem: str, *, this_site_only: bool = False) -> LoginRefusedError:
        if not self._refusal:
            self._refusal = f"{problem}; it is not tried again in this run"
            logger.warning("%s: %s", self._pattern, self._refusal)
        if not (this_site_only or self._account.has_worked):
            self._account.refusal = f"the same user and password failed at {self._pattern}: {self._refusal}"
            self._account.verdict.set()
        self.proven = False
        return LoginRefusedError(self._refusal)

    def _check(self, request: FetchRequest) -> None:
        if refusal := self.refusal(request):
            raise LoginRefusedError(refusal)
