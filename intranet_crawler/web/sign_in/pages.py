"""What the pages of sign-in share, and /sign-out."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any, TypeVar

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from intranet_crawler.errors import ConfigError, FatalError, StoreError
from intranet_crawler.text.wording import harmless
from intranet_crawler.web.rendering import Answer, Renderers
from intranet_crawler.web.sign_in import logger
from intranet_crawler.web.sign_in.authentication import UNAVAILABLE, Authentication, Caller, to_sign_in
from intranet_crawler.web.sign_in.browsers import BROWSER, SESSION, own_page
from intranet_crawler.web.sign_in.people import Person, UnavailableError
from intranet_crawler.web.sign_in.sessions import Sessions
from intranet_crawler.web.visitors import Proxy, client_address, is_encrypted, visitor_of

T = TypeVar("T")
Page = Callable[[web.Request, Caller], Awaitable[web.Response]]
Action = Callable[[Mapping[str, str]], dict[str, Any]]  # from a form's fields to the values for a template

EXPIRED = "That page had expired. Please try again."
_NO_ADMIN = "Only an administrator who has signed in can do that."


class Pages:
    def __init__(
        self, authentication: Authentication, sessions: Sessions, proxy: Proxy | None, renderers: Renderers
    ) -> None:
        self._authentication = authentication
        self._sessions = sessions
        self._proxy = proxy
        self._renderers = renderers
        self._threads = ThreadPoolExecutor(8, "sign-in")

    def handler(self, page: Page) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            caller = await self._authentication.caller(request, visitor_of(request, self._proxy))
            if not is_encrypted(request, self._proxy):
                return self.problem(request, caller, HTTPStatus.FORBIDDEN, "Signing in needs HTTPS.")
            if caller.has_token:  # or a stolen one could make others, which would outlast it
                return self.problem(request, caller, HTTPStatus.FORBIDDEN, "A token can only search.")
            try:
                response = await page(request, caller)
            except (UnavailableError, StoreError) as error:
                logger.error("Sign-in failed: %s", harmless(str(error)))
                response = self.problem(request, caller, HTTPStatus.SERVICE_UNAVAILABLE, UNAVAILABLE)
            caller.browser.set_cookie(response, BROWSER, caller.browser.secret)
            response.headers[hdrs.CACHE_CONTROL] = "no-store"
            return response

        return handle

    def for_admins(self, action: Action, template: str) -> Handler:
        async def page(request: web.Request, caller: Caller) -> web.Response:
            is_post = request.method == hdrs.METH_POST
            if caller.is_unchecked:
                return self.problem(request, caller, HTTPStatus.SERVICE_UNAVAILABLE, UNAVAILABLE)
            if caller.person is None and not is_post:
                return to_sign_in(caller.browser)
            if not (caller.person and caller.visitor.is_admin):
                return self.problem(request, caller, HTTPStatus.FORBIDDEN, _NO_ADMIN)
            fields = await caller.browser.form() if is_post else dict(request.query)
            if fields is None:
                return self.problem(request, caller, HTTPStatus.FORBIDDEN, EXPIRED)
            try:
                values = await self.in_thread(lambda: action(fields))
            except FatalError as error:
                status = HTTPStatus.BAD_REQUEST if isinstance(error, ConfigError) else HTTPStatus.SERVICE_UNAVAILABLE
                return self.render(request, caller, "not_done.html", status, error=str(error))
            if is_post:
                logger.info("%s", harmless(f"{caller.person.name} asked to {request.path[1:]} {fields['url']}"))
            return self.render(request, caller, template, **values)

        return self.handler(page)

    async def in_thread(self, work: Callable[[], T]) -> T:
        """For what asks the directory or the provider. Once begun, it is finished even if the client leaves."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def address_of(self, request: web.Request) -> str:
        return client_address(request, self._proxy)

    def render(
        self, request: web.Request, caller: Caller, template: str, status: HTTPStatus = HTTPStatus.OK, **values: Any
    ) -> web.Response:
        visitor = caller.visitor
        answer = Answer(template, values, status, visitor.language)
        return self._renderers(request, visitor).respond(answer, request.path, visitor.account)

    def problem(self, request: web.Request, caller: Caller, status: HTTPStatus, message: str) -> web.Response:
        return self.render(request, caller, "problem.html", status, error=message)

    async def welcome(self, request: web.Request, caller: Caller, person: Person, next_page: str) -> web.Response:
        """Starts a session under a new secret, so that one which was planted in the browser is worth nothing."""
        browser = caller.browser
        secret = await asyncio.to_thread(self._sessions.start, person)
        if browser.session:
            await asyncio.to_thread(self._sessions.end, browser.session)
        logger.info("%s signed in from %s", harmless(person.name), self.address_of(request))
        response = browser.redirect(own_page(next_page))
        browser.set_cookie(response, SESSION, secret)
        return response

    async def sign_out(self, request: web.Request, caller: Caller) -> web.Response:
        """It ends on a page of its own: the front page might go to the provider, which would sign them in again."""
        browser = caller.browser
        is_signed_in = bool(caller.person or caller.is_unchecked)
        if request.method != hdrs.METH_POST or not browser.session:
            return self.render(request, caller, "sign_out.html", is_signed_in=is_signed_in)
        if await browser.form() is None:
            return self.render(request, caller, "sign_out.html", HTTPStatus.FORBIDDEN, is_signed_in=is_signed_in)
        await asyncio.to_thread(self._sessions.end, browser.session)
        response = browser.redirect("sign-out")
        browser.set_cookie(response, SESSION, None)
        return response
