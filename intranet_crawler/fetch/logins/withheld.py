"""A login whose pattern names a server's host but not its scheme. The server is crawled as a guest."""

import logging

from intranet_crawler.config.sites import Sites
from intranet_crawler.fetch.http.location import redirect_target
from intranet_crawler.fetch.logins.forms import Page
from intranet_crawler.fetch.logins.login import UNLINKED
from intranet_crawler.fetch.logins.offers import LoginNeededError
from intranet_crawler.fetch.logins.walls import Walls
from intranet_crawler.fetch.messages import Fetch, FetchRequest, FetchResponse
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import Target

logger = logging.getLogger(__name__)

_UNCHALLENGED = ("form", "cookies", "header")  # sites with these logins often turn a guest away without a 401


class WithheldLogin:
    """Sends nothing, and says which pattern to write when the server asks for a login."""

    def __init__(self, sites: Sites, pattern: Target, origin: urls.Origin) -> None:
        self._sites = sites
        self._site = sites.as_written[pattern.text]
        self._walls = Walls(self._site)
        self._advice = f'the login for "{pattern.text}" goes over https only; add one for "{origin}" to INTRANET_SITES'
        self._should_warn = pattern.url is None  # a pattern with a scheme leaves no doubt about what was meant

    async def fetch(self, request: FetchRequest, fetch_as_guest: Fetch) -> FetchResponse:
        try:
            response = await fetch_as_guest(request)
        except LoginNeededError as error:
            raise LoginNeededError(error.demand, self._advice) from None
        origin, path = urls.split(request.url)
        if path in UNLINKED or response.status == 401:  # a 401 that was not raised is one that the caller wants
            return response
        if demand := self._demand_in(request.url, response):
            raise LoginNeededError(demand, self._advice)
        if self._should_warn and response.status in (200, 304):
            # A server may show a guest less, and never ask for a login.
            logger.warning("%s is crawled as a guest: %s", origin, self._advice)
            self._should_warn = False
        return response

    def _demand_in(self, url: str, response: FetchResponse) -> str | None:
        """How the answer asks for a login, if it does."""
        is_web = urls.scheme_of(url).is_web
        if is_web and self._site.auth not in _UNCHALLENGED:
            return None
        if response.status == 403:
            return "the server refuses this to a guest"
        if not is_web or not self._walls.may_be_login_response(url, response):
            return None
        target = redirect_target(url, response)
        if target is None:
            # A longer page is content, with a login box beside it.
            return "the site shows its login form" if Page(url, response).is_short() else None
        if self._sites.login_pattern(target):
            return None  # such as from http to https, where the login is sent
        return f"it redirects to the sign-on page {target.partition('?')[0]}"
