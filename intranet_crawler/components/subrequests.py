"""Scope and robots.txt for requests that no lease covers: a browser's, a login's, or one that a user's code sends."""

import asyncio
import logging
from contextlib import nullcontext

from intranet_crawler import clock
from intranet_crawler.config.crawl import Config
from intranet_crawler.discovery.names import Resolver
from intranet_crawler.fetch.http.location import redirect_target
from intranet_crawler.fetch.messages import ExchangeError, Fetch, FetchRequest, UnreachableError
from intranet_crawler.frontier.interface import Frontier
from intranet_crawler.scope import robots, urls
from intranet_crawler.scope.robots import RobotsPolicy
from intranet_crawler.states import Reason, RefusedError, Role

logger = logging.getLogger(__name__)

_NOTHING_ALLOWED = b"User-agent: *\nDisallow: /"
_RETRY_ROBOTS_AFTER = 60


class SubrequestGuard:
    def __init__(self, config: Config, frontier: Frontier, fetch: Fetch) -> None:
        self._config = config
        self._frontier = frontier
        self._fetch = fetch
        self._resolver = Resolver(config.dns_timeout)
        self._policies: dict[str, tuple[RobotsPolicy, float]] = {}
        self._fetching_robots = asyncio.Lock()

    async def permit(self, url: str, post: bytes | None = None, *, fetch: Fetch | None = None) -> str | None:
        gate = self._frontier.gate
        refusal = gate.refuse_action(url) or (None if post is None else gate.refuse_post(url, post))
        if refusal:
            logger.debug("Left alone %s: %s", url.partition("?")[0], refusal.detail)
            return None
        address = await self.address(url)
        if address is None or gate.refuse_by_robots(url, await self.policy(urls.split(url)[0], fetch)):
            return None
        return address

    async def sign_on_address(self, url: str, known: str | None = None) -> str | None:
        addresses = [known] if known else await self._resolver.addresses(urls.origin_of(url).host)
        return next((address for address in addresses if not self._frontier.gate.refuse_excluded(url, address)), None)

    async def address(self, url: str, role: str = Role.PAGE) -> str | None:
        """The address to connect to, if the URL is in scope."""
        gate = self._frontier.gate
        if gate.refuse_place(url, None, role):  # before the look-up, which would tell a DNS server of the name
            return None
        addresses = await self._resolver.addresses(urls.origin_of(url).host)
        return next((address for address in addresses if not gate.refuse_place(url, address, role)), None)

    async def policy(self, origin: str, fetch: Fetch | None = None) -> RobotsPolicy:
        if policy := self._frontier.robots(origin):
            return policy
        async with nullcontext() if fetch else self._fetching_robots:
            if origin not in self._policies or self._policies[origin][1] < clock.monotonic():
                content = await self._read_robots(origin + "/robots.txt", fetch or self._fetch)
                policy = RobotsPolicy(_NOTHING_ALLOWED if content is None else content, self._frontier.gate.scope.agent)
                lifetime = _RETRY_ROBOTS_AFTER if content is None else robots.LIFETIME
                self._policies[origin] = policy, clock.monotonic() + lifetime
        return self._policies[origin][0]

    def close(self) -> None:
        self._resolver.close()

    async def _read_robots(self, url: str, fetch: Fetch) -> bytes | None:
        """None where the rules cannot be known."""
        for _ in range(robots.MAX_REDIRECTS + 1):
            address = await self.address(url, Role.ROBOTS)
            if address is None:
                return None if robots.is_robots_file(url) else b""
            request = FetchRequest(
                url=url,
                address=address,
                headers={"User-Agent": self._config.user_agent},
                timeout=self._config.timeout,
                max_size=robots.MAX_BYTES,
                truncate=True,
                proxy=self._config.proxy,
            )
            try:
                response = await fetch(request)
            except (UnreachableError, ExchangeError):
                return None
            except RefusedError as error:
                return b"" if error.refusal.reason == Reason.LOGIN_REQUIRED else None
            if target := redirect_target(url, response):
                url = target
            elif robots.is_outage(response.status):
                return None
            else:
                return response.body if response.status < 300 else b""
        return b""
