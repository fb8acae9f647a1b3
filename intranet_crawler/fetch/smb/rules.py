"""The robots.txt in the root of each share. The frontier knows one for each server, so these are kept here."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace

from intranet_crawler import clock
from intranet_crawler.fetch.files.download import IN_USE
from intranet_crawler.fetch.files.folders import segments_of, url_path
from intranet_crawler.fetch.files.transport import TurnedAwayError, WrongPasswordError
from intranet_crawler.fetch.messages import ExchangeError, Fetch, FetchRequest, FetchResponse
from intranet_crawler.scope import robots, urls
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.states import Reason, RefusedError

NO_SHARE = ("cache-control", "no-store")  # with a 404: the share itself is missing, and may be back at any moment

_LIFETIME = 600  # seconds; short, since a worker does not learn when a new visit begins


@dataclass(slots=True)
class _Share:
    policy: RobotsPolicy = field(default_factory=lambda: RobotsPolicy(b"", ""))
    expires_at: float = 0
    quiet_until: float = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class ShareRules:
    def __init__(self) -> None:
        # By origin, then by name and whether a guest asks: an account may read rules that a guest cannot.
        self._shares: dict[str, dict[tuple[bytes, bool], _Share]] = defaultdict(lambda: defaultdict(_Share))

    def expire(self, origin: str) -> None:
        for share in self._shares[origin].values():
            share.expires_at = 0

    @asynccontextmanager
    async def turn(self, request: FetchRequest, fetch: Fetch, *, as_guest: bool) -> AsyncIterator[None]:
        """The request may be made inside this block. Raises RefusedError if its share forbids it."""
        origin, path = urls.split(request.url.partition("?")[0])
        name, *below = segments_of(path)
        share = self._shares[origin][name.lower(), as_guest]
        async with share.lock:
            if share.expires_at <= clock.monotonic():
                url = origin + url_path([name, b"robots.txt"], is_folder=False)
                response = await _read(url, request, fetch)
                share.policy = RobotsPolicy(response.body, request.agent)
                share.expires_at = 0 if NO_SHARE in response.headers else clock.monotonic() + _LIFETIME
                share.quiet_until = clock.monotonic() + max(share.policy.delay, request.pause)
            within = url_path(below, is_folder=path.endswith("/")) or "/"
            if refusal := share.policy.refuse(within, ignore_case=True):
                raise RefusedError(Reason.ROBOTS, f"the share's {refusal.detail}")
            await asyncio.sleep(max(share.quiet_until - clock.monotonic(), 0))
            if share.policy.delay:  # one request at a time, so the lock is kept
                try:
                    yield
                finally:
                    share.quiet_until = clock.monotonic() + share.policy.delay
                return
        yield


async def _read(url: str, page: FetchRequest, fetch: Fetch) -> FetchResponse:
    request = replace(page, url=url, headers={}, max_size=robots.MAX_BYTES, truncate=True, skip_media=False)
    try:
        response = await fetch(request)
    except WrongPasswordError:
        raise
    except TurnedAwayError:
        return FetchResponse(status=401)
    except RefusedError as error:
        raise ExchangeError(f"the share's robots.txt cannot be read: {error}") from None
    if response.status == IN_USE or robots.is_outage(response.status):
        raise ExchangeError("the share's robots.txt cannot be read just now")
    return response
