"""Fetches one URL: by its scheme's transport, with the site's login, and through a browser if the site needs one."""

from dataclasses import replace
from functools import partial
from pkgutil import resolve_name

from intranet_crawler.config.sites import Sites
from intranet_crawler.fetch.guard import Guard
from intranet_crawler.fetch.http.client import Client
from intranet_crawler.fetch.http.cookies import CookieJar
from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.logins.registry import Logins
from intranet_crawler.fetch.messages import (
    ExchangeError,
    FetchRequest,
    FetchResponse,
    ShortageError,
    TooLargeError,
    UnreachableError,
)
from intranet_crawler.fetch.render.renderer import Renderer
from intranet_crawler.fetch.transport import Transport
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
        self._jar = CookieJar() if cookies else None
        self._transports: dict[str, Transport] = {}
        self._logins = Logins(sites, self._client, guard)
        self._renderer = Renderer(guard, chromium) if any(site.render for site in sites.as_written.values()) else None

    async def fetch(self, request: FetchRequest) -> FetchResponse:
        """Raises UnreachableError, ExchangeError, or RefusedError for what no retry will mend."""
        login = self._logins.find(request.url, request.address)
        if urls.split(request.url)[1] == "/robots.txt":
            response = await self._fetch_robots(request, login)
        elif self._renderer and self._is_rendered(request):
            response = await self._fetch_rendered(request, login, self._renderer)
        else:
            response = await self._fetch_file(request, login)
        if login:
            login.scrub(response)
        if login and response.as_sent:
            login.scrub(response.as_sent)
        return response

    async def close(self) -> None:
        if self._renderer:
            await self._renderer.close()
        for transport in self._transports.values():
            await transport.close()
        self._client.close()

    def _transport(self, request: FetchRequest) -> Transport:
        name = urls.scheme_of(request.url).transport
        if name not in self._transports:  # some are slow to import, and seldom needed
            self._transports[name] = resolve_name(name)(self._client, self._jar)
        return self._transports[name]

    async def _fetch(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        transport = self._transport(request)
        withheld = None if login else self._logins.find_withheld(request.url)
        if withheld:
            return await withheld.fetch(request, partial(transport.fetch, login=None))
        return await transport.fetch(request, login)

    async def _fetch_file(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        try:
            return await self._fetch(request, login)
        except TooLargeError as error:
            if not request.takes_no_body:
                raise
            logged_in = login is not None or error.logged_in  # nothing shows that a guest would have got it
            return FetchResponse(status=200, headers=error.headers, logged_in=logged_in, refusal=error.refusal)

    async def _fetch_robots(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        """Where no login opens it, robots.txt is what a guest gets. The pages then report what the login lacks."""
        try:
            if login:
                return await self._fetch(request, login)
        except RefusedError as error:
            if error.refusal.reason != Reason.LOGIN_REQUIRED:
                raise
        try:
            return await self._transport(request).fetch_as_guest(request, login)
        except RefusedError as error:
            if error.refusal.reason != Reason.LOGIN_REQUIRED:
                raise
        except (UnreachableError, ExchangeError) as error:
            if isinstance(error, ShortageError) or not (login and login.site.client_cert):
                raise
        return FetchResponse(status=401)  # the server talks to nobody without a client certificate

    def _is_rendered(self, request: FetchRequest) -> bool:
        return request.url.startswith(urls.WEB) and self._sites.options(request.url, request.address).render

    async def _fetch_rendered(self, request: FetchRequest, login: Login | None, renderer: Renderer) -> FetchResponse:
        # A shell stays the same while the content that it loads changes.
        headers = {name: value for name, value in request.headers.items() if name not in _CONDITIONS}
        request = replace(request, headers=headers)
        shell = await self._fetch(request, login)
        response = await renderer.render(request, shell, partial(self._fetch_for_page, login))
        if response.body is not shell.body:
            response.as_sent = shell
        return response

    async def _fetch_for_page(self, page_login: Login | None, request: FetchRequest) -> FetchResponse:
        """A page's scripts have its own login and no other, or any page could read any site."""
        login = self._logins.find(request.url, request.address)
        request = replace(request, cookies=(), takes_401=False)  # these were meant for the page itself
        return await self._fetch(request, login if login is page_login else None)
