"""Scope and robots.txt for requests that no lease covers: a browser's, a login's, or one that a user's code sends."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from intranet_crawler.config.crawl import Config
from intranet_crawler.discovery.names import Resolver
from intranet_crawler.fetch.location import redirect_target
from intranet_crawler.fetch.messages import Answer, Ask, ExchangeError, UnreachableError
from intranet_crawler.frontier.desk import Desk
from intranet_crawler.scope import robots, urls
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.states import Reason, RefusedError, Role

_NOTHING_ALLOWED = b"User-agent: *\nDisallow: /"
_RETRY_ROBOTS_AFTER = 60


class Checkpoint:
    def __init__(self, config: Config, desk: Desk, fetch: Callable[[Ask], Awaitable[Answer]]) -> None:
        self._config = config
        self._desk = desk
        self._fetch = fetch
        self._resolver = Resolver(config.dns_timeout)
        self._policies: dict[str, tuple[RobotsPolicy, float]] = {}
        self._fetching_robots = asyncio.Lock()

    async def permit(self, url: str) -> str | None:
        address = await self.address(url)
        if address is None:
            return None
        origin, path = urls.split(url)
        return None if (await self.policy(origin)).refuse(path) else address

    async def sign_on_address(self, url: str) -> str | None:
        for address in await self._resolver.addresses(urls.origin_of(url).host):
            origin, path = urls.split(url)
            if not self._desk.gate.server_scope(origin, address).ban_on(path):
                return address
        return None

    async def address(self, url: str, role: str = Role.PAGE) -> str | None:
        """The address to connect to, if the URL is in scope."""
        gate = self._desk.gate
        if gate.refuse_place(url, None, role):  # before the look-up, which would tell a DNS server of the name
            return None
        addresses = await self._resolver.addresses(urls.origin_of(url).host)
        return next((address for address in addresses if not gate.refuse_place(url, address, role)), None)

    async def policy(self, origin: str) -> RobotsPolicy:
        if policy := self._desk.robots(origin):
            return policy
        async with self._fetching_robots:
            if origin not in self._policies or self._policies[origin][1] < time.monotonic():
                content = await self._read_robots(origin + "/robots.txt")
                policy = RobotsPolicy(_NOTHING_ALLOWED if content is None else content, self._desk.gate.scope.agent)
                lifetime = _RETRY_ROBOTS_AFTER if content is None else robots.LIFETIME
                self._policies[origin] = policy, time.monotonic() + lifetime
        return self._policies[origin][0]

    def close(self) -> None:
        self._resolver.close()

    async def _read_robots(self, url: str) -> bytes | None:
        """None where the rules cannot be known."""
        for _ in range(robots.MAX_REDIRECTS + 1):
            address = await self.address(url, Role.ROBOTS)
            if address is None:
                return None if robots.is_robots_file(url) else b""
            ask = Ask(url=url, address=address, timeout=self._config.timeout, max_size=robots.MAX_BYTES, truncate=True)
            ask.headers["User-Agent"], ask.proxy = self._config.user_agent, self._config.proxy
            try:
                answer = await self._fetch(ask)
            except (UnreachableError, ExchangeError):
                return None
            except RefusedError as error:
                return b"" if error.refusal.reason == Reason.LOGIN_REQUIRED else None
            if not (target := redirect_target(url, answer)):
                return None if robots.is_outage(answer.status) else answer.body if answer.status < 300 else b""
            url = target
        return b""
