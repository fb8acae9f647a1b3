"""Fetches one URL."""

from intranet_crawler.config.sites import Sites
from intranet_crawler.fetch.client import Client
from intranet_crawler.fetch.cookies import CookieJar
from intranet_crawler.fetch.guard import Guard
from intranet_crawler.fetch.messages import Answer, Ask
from intranet_crawler.states import Reason, RefusedError


class Fetcher:
    """Redirects are returned, not followed: the frontier decides on their targets."""

    def __init__(
        self,
        sites: Sites,
        guard: Guard,
        *,
        cookies: bool = True,
        chromium: str | None = None,
        bind_address: str | None = None,
    ) -> None:
        self._client = Client(bind_address)
        self._jar = CookieJar() if cookies else None

    async def fetch(self, ask: Ask) -> Answer:
        answer = await self._client.send(ask, self._jar)
        if answer.status == 401 and not ask.url.endswith("/robots.txt"):
            raise RefusedError(Reason.LOGIN_REQUIRED, "the server asks for a login; give one in INTRANET_SITES")
        return answer

    async def close(self) -> None:
        self._client.close()
