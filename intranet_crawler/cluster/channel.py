"""One crawl's keys in Redis, and what its processes do with them."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from redis.exceptions import AuthenticationError, RedisError

from intranet_crawler.cluster.messages import HEARTBEAT_SECONDS, LOST_SECONDS, Dispatch, Report
from intranet_crawler.errors import FatalError

logger = logging.getLogger(__name__)

T = TypeVar("T")

REDIS_ERRORS = (RedisError, OSError)
RETRY_SECONDS = 0.25
_END_KEPT_SECONDS = 7 * 24 * 3600  # for a worker that was cut off when the pass ended

_CLAIM = """
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return {holder, redis.call('PTTL', KEYS[1])} end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
"""
_RESIGN = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class Queue(Protocol[T]):
    async def push(self, message: T) -> None: ...

    async def pop(self, timeout: float) -> list[T]:
        """The oldest messages, waiting up to `timeout` seconds for the first."""

    async def clear(self) -> None: ...


class Channel:
    def __init__(
        self, redis: Any, name: str, reports: Queue[Report], dispatches: Callable[[str], Queue[Dispatch]]
    ) -> None:
        self.redis = redis
        self.name = name
        self.reports = reports
        self.dispatches = dispatches  # a worker's own queue
        self.is_up = True
        self._owner_key, self._end_key = f"{name}:owner", f"{name}:ended"

    @property
    def address(self) -> str:
        """For messages, so without the URL's password."""
        options = self.redis.connection_pool.connection_kwargs
        return str(options.get("path") or f"{options.get('host', 'localhost')}:{options.get('port', 6379)}")

    def unusable(self, error: Exception) -> FatalError:
        problem = str(error)
        if isinstance(error, AuthenticationError):  # Redis words a missing password as a fault of the protocol
            problem = "its password is missing or wrong"
        return FatalError(f"cannot use Redis at {self.address} (REDIS_URL): {problem}")

    @contextmanager
    def outage_tolerated(self) -> Iterator[None]:
        """Ends the block at an error from Redis. One line is logged for a whole outage."""
        try:
            yield
        except REDIS_ERRORS as error:
            if self.is_up:
                logger.warning("Redis at %s is out of reach; trying until it is back: %s", self.address, error)
            self.is_up = False

    def note_contact(self) -> None:
        if not self.is_up:
            logger.info("Redis at %s is back", self.address)
        self.is_up = True

    async def claim(self, owner: str) -> None:
        """Takes or renews the crawl's name. A dead owner's claim is waited out; a live one's is a FatalError."""
        shortest = LOST_SECONDS * 1000
        while rival := await self.redis.eval(_CLAIM, 1, self._owner_key, owner, int(LOST_SECONDS * 1000)):
            holder, milliseconds_left = rival
            if not 0 <= milliseconds_left <= shortest:  # it has been renewed
                raise FatalError(
                    f"the name {self.name} in Redis at {self.address} belongs to the crawl of"
                    f" {holder.decode(errors='replace')}; join it with -a worker=1, or set another INTRANET_NAME"
                )
            shortest = milliseconds_left
            await asyncio.sleep(HEARTBEAT_SECONDS / 4)

    async def resign(self, owner: str) -> None:
        await self.redis.eval(_RESIGN, 1, self._owner_key, owner)

    async def announce_end(self, run: str) -> None:
        await self.redis.set(self._end_key, run, ex=_END_KEPT_SECONDS)

    async def look(self) -> tuple[bool, bytes]:
        """Whether the crawl has an owner, and the last run that ended its pass."""
        owner, ended = await self.redis.mget(self._owner_key, self._end_key)
        return owner is not None, ended or b""

    async def close(self) -> None:
        with self.outage_tolerated():
            await self.redis.aclose()
