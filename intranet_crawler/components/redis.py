"""The shared frontier on scrapy-redis: its settings, its connection and its queue, with an asyncio client."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Generic, TypeVar

import msgspec
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from scrapy_redis import connection, defaults
from scrapy_redis.queue import FifoQueue

from intranet_crawler.cluster.channel import Channel
from intranet_crawler.cluster.codec import Codec, GarbageError
from intranet_crawler.cluster.messages import Dispatch, Report
from intranet_crawler.cluster.owner import OwnerFrontier
from intranet_crawler.cluster.start_urls import StartUrls
from intranet_crawler.cluster.worker import WorkerFrontier
from intranet_crawler.components import engine
from intranet_crawler.components.requests import RequestCodec
from intranet_crawler.components.start_urls import start_follow
from intranet_crawler.config.crawl import Config
from intranet_crawler.errors import ConfigError
from intranet_crawler.frontier.interface import Frontier
from intranet_crawler.frontier.local import LocalFrontier

logger = logging.getLogger(__name__)

T = TypeVar("T")

_TIMEOUTS = {"socket_timeout": 10, "socket_connect_timeout": 5}
_MESSAGES_AT_ONCE = 256
_UNREAD_SECONDS = 60  # so that nothing stays behind when a queue's reader dies


class MessageQueue(FifoQueue, Generic[T]):  # type: ignore[misc]
    """scrapy-redis's queue, awaited and in batches. Its key has the crawl's name where the spider's would be."""

    def __init__(self, server: Any, crawl: "_Named", key: str, codec: Codec[T]) -> None:
        super().__init__(server, crawl, key, serializer=codec)

    async def push(self, message: T) -> None:
        pipeline = self.server.pipeline(transaction=False)
        await pipeline.lpush(self.key, self.serializer.dumps(message)).expire(self.key, _UNREAD_SECONDS).execute()

    async def pop(self, timeout: float) -> list[T]:
        pipeline = self.server.pipeline(transaction=False)
        first, rest = await pipeline.brpop(self.key, timeout).rpop(self.key, _MESSAGES_AT_ONCE).execute()
        messages = []
        for data in [*(first or ())[1:], *(rest or ())]:
            try:
                messages.append(self.serializer.loads(data))
            except GarbageError as error:
                logger.warning("Dropped %d bytes from %s that are not a message: %s", len(data), self.key, error)
        return messages

    async def clear(self) -> None:
        await self.server.delete(self.key)


class _Named(msgspec.Struct):
    name: str


def worker_frontier(crawler: Crawler, config: Config, reconfigure: Callable[[Config], Awaitable[None]]) -> Frontier:
    return WorkerFrontier(
        config, open_channel(crawler.settings, config.name), reconfigure, partial(_is_stopping, crawler)
    )


def owner_frontier(
    crawler: Crawler, config: Config, codec: RequestCodec, open_frontier: Callable[[], LocalFrontier]
) -> Frontier:
    channel = open_channel(crawler.settings, config.name)
    key = crawler.settings.get("REDIS_START_URLS_KEY", defaults.START_URLS_KEY) % {"name": config.name}
    start_urls = StartUrls(channel.redis, key, lambda entry: start_follow(entry, codec))
    return OwnerFrontier(open_frontier(), channel, start_urls, partial(_is_stopping, crawler))


def _is_stopping(crawler: Crawler) -> bool:
    return crawler.engine.running and engine.is_closing(crawler.engine)


def open_channel(settings: BaseSettings, name: str) -> Channel:
    redis, crawl, dispatch_codec = _connect(settings), _Named(name), Codec(Dispatch)
    requests_key = settings.get("SCHEDULER_QUEUE_KEY", defaults.SCHEDULER_QUEUE_KEY)

    def dispatches(worker: str) -> MessageQueue[Dispatch]:
        return MessageQueue(redis, crawl, f"{requests_key}:{worker.replace('%', '%%')}", dispatch_codec)

    return Channel(redis, name, MessageQueue(redis, crawl, "%(spider)s:results", Codec(Report)), dispatches)


def _connect(settings: BaseSettings) -> Any:
    params = {**_TIMEOUTS, "redis_cls": Redis, **settings.getdict("REDIS_PARAMS")}
    if not issubclass(load_object(params["redis_cls"]), Redis):
        raise ConfigError("REDIS_PARAMS: redis_cls must be redis.asyncio.Redis or a subclass of it")
    # A push that the client repeated by itself could arrive twice, and have a page fetched twice at once.
    params |= {"retry": Retry(NoBackoff(), 0), "retry_on_timeout": False, "decode_responses": False}
    chosen = {name: settings[name] for name in ("REDIS_URL", "REDIS_DB", "REDIS_ENCODING")}
    try:
        redis = connection.get_redis_from_settings(BaseSettings({**chosen, "REDIS_PARAMS": params}))
        redis.connection_pool.make_connection()  # opens nothing, but meets a wrong option now
    except TypeError as error:
        raise ConfigError(f"REDIS_URL or REDIS_PARAMS: {error}") from None
    except ValueError:  # its text may quote a part of the password
        raise ConfigError("REDIS_URL: expected redis://[:PASSWORD@]HOST:PORT/DB, its password URL-encoded") from None
    return redis
