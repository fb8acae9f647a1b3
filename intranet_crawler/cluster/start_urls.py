"""The key that scrapy-redis users push start URLs to."""

import logging
from collections.abc import Callable
from typing import Any

from intranet_crawler.frontier.messages import Follow

logger = logging.getLogger(__name__)

_AT_ONCE = 500


class StartUrls:
    """An entry leaves Redis only after the store has it, so a kill at any moment loses none."""

    def __init__(self, redis: Any, key: str, parse: Callable[[bytes], Follow]) -> None:
        self._redis = redis
        self._key = key
        self._parse = parse  # raises ValueError

    async def take(self, store: Callable[[list[Follow]], bool | None]) -> bool:
        """Hands over one batch, which stays in Redis unless `store` returns True. Returns whether more may wait."""
        kind = await self._redis.type(self._key)
        entries = await self._peek(kind)
        follows, mistakes = [], []
        for entry in entries:
            try:
                follows.append(self._parse(entry))
            except ValueError as error:
                mistakes.append(error)
        if not (entries and store(follows)):
            return False
        for mistake in mistakes:
            logger.warning("Dropped an entry of %s: %s", self._key, mistake)
        await self._remove(kind, entries)
        return len(entries) == _AT_ONCE

    async def _peek(self, kind: bytes) -> list[bytes]:
        if kind == b"list":
            return list(await self._redis.lrange(self._key, 0, _AT_ONCE - 1))
        if kind == b"set":
            return list(await self._redis.srandmember(self._key, _AT_ONCE))
        if kind == b"zset":
            return list(await self._redis.zrevrange(self._key, 0, _AT_ONCE - 1))
        return []

    async def _remove(self, kind: bytes, entries: list[bytes]) -> None:
        if kind == b"set":
            await self._redis.srem(self._key, *entries)
        elif kind == b"zset":
            await self._redis.zrem(self._key, *entries)
        else:
            # By value, since more may have been pushed at either end meanwhile.
            pipeline = self._redis.pipeline(transaction=False)
            for entry in entries:
                pipeline.lrem(self._key, 1, entry)
            await pipeline.execute()
