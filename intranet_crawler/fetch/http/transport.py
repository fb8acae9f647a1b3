"""HTTP, with the site's login."""

from intranet_crawler.fetch.http.client import Client
from intranet_crawler.fetch.http.cookies import Cookie, CookieJar
from intranet_crawler.fetch.http.tls import UntrustedError
from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.logins.offers import parse_offers, unanswered
from intranet_crawler.fetch.logins.trail import Trail
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse, TooLargeError
from intranet_crawler.fetch.transport import Transport
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError


class HttpTransport(Transport):
    def __init__(self, client: Client, jar: CookieJar | None) -> None:
        super().__init__(client, jar)
        self._given_cookies: set[str] = set()  # the hosts that the user's code has sent some to

    async def fetch(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        if login is None:
            return await self._fetch_without_login(request)
        trail = Trail(request.pause)
        try:
            return trail.end_with(await login.fetch(request, trail))
        except UntrustedError as error:
            raise RefusedError(Reason.LOGIN_REQUIRED, error.explain(urls.split(request.url)[0])) from None

    async def _fetch_without_login(self, request: FetchRequest) -> FetchResponse:
        host = urls.origin_of(request.url).host
        if self._jar is not None:
            for name, value in request.cookies:
                self._jar.add(Cookie(name=name, value=value, domain=host))
                self._given_cookies.add(host)
        try:
            response = await self._client.send(request, self._jar)
        except TooLargeError as error:
            error.logged_in = host in self._given_cookies
            raise
        if response.status == 401 and not request.takes_401:
            raise unanswered(parse_offers(response), site=f'"{urls.origin_of(request.url)}"')
        # Any of the user's cookies may be a session, and so may those that the server has set in its place.
        response.logged_in = host in self._given_cookies
        return response

    async def fetch_as_guest(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        return await self._client.send(request, None if login else self._jar)

    async def close(self) -> None:
        """The client is shared with the logins, and is the fetcher's to close."""
