"""HTTP, with the site's login."""

from intranet_crawler.fetch.http.tls import UntrustedError
from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.logins.offers import parse_offers, unanswered
from intranet_crawler.fetch.logins.trail import Trail
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse
from intranet_crawler.fetch.transport import Transport
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError


class HttpTransport(Transport):
    async def fetch(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        if login is None:
            response = await self._client.send(request, self._jar)
            if response.status == 401:
                raise unanswered(parse_offers(response))
            return response
        trail = Trail(request.pause)
        try:
            return trail.end_with(await login.fetch(request, trail))
        except UntrustedError as error:
            raise RefusedError(Reason.LOGIN_REQUIRED, error.explain(urls.split(request.url)[0])) from None

    async def fetch_as_guest(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        return await self._client.send(request, None if login else self._jar)

    async def close(self) -> None:
        """The client is shared with the logins, and is the fetcher's to close."""
