"""Fetches one URL: over HTTP or FTP, with the site's login, and through a browser if the site needs one."""

from dataclasses import replace
from functools import partial

from intranet_crawler.config.sites import Sites
from intranet_crawler.fetch.client import Client
from intranet_crawler.fetch.cookies import CookieJar
from intranet_crawler.fetch.ftp import FtpClient
from intranet_crawler.fetch.guard import Guard
from intranet_crawler.fetch.logins.ftp_login import fetch_ftp
from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.logins.offers import parse_offers, unanswered
from intranet_crawler.fetch.logins.registry import Logins
from intranet_crawler.fetch.logins.trail import Trail
from intranet_crawler.fetch.messages import Answer, Ask, ExchangeError, UnreachableError
from intranet_crawler.fetch.render import Renderer
from intranet_crawler.fetch.tls import UntrustedError
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError

_CONDITIONS = ("If-None-Match", "If-Modified-Since")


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
        self._sites = sites
        self._client = Client(bind_address)
        self._ftp = FtpClient()
        self._jar = CookieJar() if cookies else None
        self._logins = Logins(sites, self._client, guard)
        self._renderer = Renderer(guard, chromium) if any(site.render for site in sites.as_written.values()) else None

    async def fetch(self, ask: Ask) -> Answer:
        """Raises UnreachableError, ExchangeError, or RefusedError for what no retry will mend."""
        login = self._logins.find(ask.url, ask.address)
        if ask.url.endswith("/robots.txt") and urls.split(ask.url)[1] == "/robots.txt":
            answer = await self._fetch_robots(ask, login)
        elif self._renderer and not ask.url.startswith("ftp:") and self._sites.options(ask.url, ask.address).render:
            # A shell stays the same while the content that it loads changes.
            ask = replace(ask, headers={name: value for name, value in ask.headers.items() if name not in _CONDITIONS})
            shell = await self._fetch(ask, login)
            answer = await self._renderer.render(ask, shell, partial(self._fetch_for_page, login))
        else:
            answer = await self._fetch(ask, login)
        if login:
            login.scrub(answer)
        return answer

    async def close(self) -> None:
        if self._renderer:
            await self._renderer.close()
        self._client.close()
        await self._ftp.close()

    async def _fetch(self, ask: Ask, login: Login | None) -> Answer:
        if ask.url.startswith("ftp:"):
            return await fetch_ftp(self._ftp, ask, login)
        if login is None:
            answer = await self._client.send(ask, self._jar)
            if answer.status == 401:
                raise unanswered(parse_offers(answer))
            return answer
        trail = Trail(ask.pause)
        try:
            return trail.end_with(await login.fetch(ask, trail))
        except UntrustedError as error:
            raise RefusedError(Reason.LOGIN_REQUIRED, error.explain(urls.split(ask.url)[0])) from None

    async def _fetch_robots(self, ask: Ask, login: Login | None) -> Answer:
        """Where no login opens it, robots.txt is what a guest gets. The pages then report what the login lacks."""
        try:
            if login:
                return await self._fetch(ask, login)
        except RefusedError as error:
            if error.refusal.reason != Reason.LOGIN_REQUIRED:
                raise
        try:
            if ask.url.startswith("ftp:"):
                return await self._ftp.fetch(ask, None)
            return await self._client.send(ask, None if login else self._jar)
        except RefusedError as error:
            if error.refusal.reason != Reason.LOGIN_REQUIRED:
                raise
        except (UnreachableError, ExchangeError):
            if not (login and login.site.client_cert):
                raise
        return Answer(status=401)  # the server talks to nobody without a client certificate

    async def _fetch_for_page(self, page_login: Login | None, ask: Ask) -> Answer:
        """A page's scripts have its own login and no other, or any page could read any site."""
        login = self._logins.find(ask.url, ask.address)
        return await self._fetch(ask, login if login is page_login else None)
