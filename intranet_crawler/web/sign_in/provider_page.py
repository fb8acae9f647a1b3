"""/sign-in with OpenID Connect: it sends the browser to the provider, which sends it back here.

Nothing is stored meanwhile. All of an attempt is derived from the browser's secret, so any process can finish it.
"""

import base64
from functools import partial
from http import HTTPStatus

from aiohttp import hdrs, web
from cryptography.fernet import Fernet, InvalidToken

from intranet_crawler.text.wording import harmless
from intranet_crawler.web.sign_in import logger
from intranet_crawler.web.sign_in.authentication import Caller
from intranet_crawler.web.sign_in.browsers import derive, own_page
from intranet_crawler.web.sign_in.pages import EXPIRED, Pages
from intranet_crawler.web.sign_in.people import MustSignInError
from intranet_crawler.web.sign_in.provider import Attempt, Provider

_ATTEMPT_SECONDS = 30 * 60


class ProviderPage:
    def __init__(self, pages: Pages, provider: Provider) -> None:
        self._pages = pages
        self._provider = provider

    async def __call__(self, request: web.Request, caller: Caller) -> web.Response:
        is_back = not request.query.keys().isdisjoint({"state", "code", "error"})
        return await (self._finish if is_back else self._begin)(request, caller)

    async def _begin(self, request: web.Request, caller: Caller) -> web.Response:
        # Encrypted, since the page to come back to may hold a query, which is none of the provider's business.
        state = _cipher(caller).encrypt(own_page(request.query.get("next", "")).encode()).decode()
        url = partial(
            self._provider.authorization_url, _attempt(caller, state), asks_consent="consent" in request.query
        )
        return web.Response(status=HTTPStatus.SEE_OTHER, headers={hdrs.LOCATION: await self._pages.in_thread(url)})

    async def _finish(self, request: web.Request, caller: Caller) -> web.Response:
        refuse = partial(self._pages.problem, request, caller, HTTPStatus.FORBIDDEN)
        state, code = request.query.get("state", ""), request.query.get("code")
        try:
            next_page = _cipher(caller).decrypt(state.encode(errors="replace"), _ATTEMPT_SECONDS).decode()
        except InvalidToken:
            return refuse(EXPIRED)
        if not code:
            reason = " ".join(request.query.get(name, "") for name in ("error", "error_description"))
            logger.warning("The provider did not sign someone in: %s", harmless(reason[:300]))
            return refuse("You were not signed in.")
        try:
            person = await self._pages.in_thread(partial(self._provider.redeem, _attempt(caller, state), code))
        except MustSignInError:
            return refuse(EXPIRED)
        return await self._pages.welcome(request, caller, person, next_page)


def _cipher(caller: Caller) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(derive(caller.browser.secret, "state")))


def _attempt(caller: Caller, state: str) -> Attempt:
    nonce, verifier = (derive(caller.browser.secret, f"{purpose} {state}").hex() for purpose in ("nonce", "verifier"))
    return Attempt(caller.visitor.home + "sign-in", state, nonce, verifier)
