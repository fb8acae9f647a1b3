"""Who a request is from, by its token or its session, and whether it may go on."""

from dataclasses import dataclass, replace
from http import HTTPStatus

from aiohttp import hdrs, web

from intranet_crawler.access.permission import GUEST
from intranet_crawler.config.sign_in import OidcOptions, SignInOptions
from intranet_crawler.errors import StoreError
from intranet_crawler.store.sign_ins import Kind
from intranet_crawler.text.wording import harmless
from intranet_crawler.web.rendering import Renderer, is_for_programs, problem
from intranet_crawler.web.sign_in import logger
from intranet_crawler.web.sign_in.browsers import SESSION, Browser
from intranet_crawler.web.sign_in.people import Person, UnavailableError
from intranet_crawler.web.sign_in.sessions import Sessions
from intranet_crawler.web.visitors import AccountMenu, Visitor

UNAVAILABLE = "Accounts cannot be checked just now. Try again in a few minutes."


@dataclass(frozen=True)
class Caller:
    visitor: Visitor
    browser: Browser
    person: Person | None = None
    has_token: bool = False  # they sent one, good or bad
    is_unchecked: bool = False  # they may be someone, but that cannot be looked up now


class Authentication:
    def __init__(self, options: SignInOptions, sessions: Sessions) -> None:
        self._options = options
        self._sessions = sessions

    async def caller(self, request: web.Request, visitor: Visitor) -> Caller:
        """`visitor` is who they are without a session or a token."""
        browser = Browser(request)
        scheme, _, token = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
        has_token = scheme.lower() == "bearer"
        person, is_unchecked = None, False
        try:
            if has_token:
                person = await self._sessions.holder(Kind.TOKEN, token.strip())
            elif browser.session:
                person = await self._sessions.holder(Kind.SESSION, browser.session)
        except (UnavailableError, StoreError) as error:
            logger.error("A session cannot be checked: %s", harmless(str(error)))
            is_unchecked = True
        name = person.display_name if person else None
        menu = AccountMenu(browser.sign_in_page, browser.form_token, name, is_unchecked)
        visitor = replace(visitor, account=menu)
        if person:
            is_admin = person.viewer.is_among(self._options.admins)
            # A token is for searching, whoever made it.
            visitor = replace(visitor, viewer=person.viewer, is_admin=is_admin and not has_token)
        return Caller(visitor, browser, person, has_token, is_unchecked)

    def refusal(
        self, request: web.Request, caller: Caller, renderer: Renderer, *, is_for_admins: bool
    ) -> web.Response | None:
        """The answer for someone who has to sign in first."""
        if caller.person:
            return None

        def refuse(status: HTTPStatus, message: str) -> web.Response:
            answer = problem(status, message, request.path, caller.visitor.language)
            response = renderer.respond(answer, request.path, caller.visitor.account)
            if status == HTTPStatus.UNAUTHORIZED:
                response.headers[hdrs.WWW_AUTHENTICATE] = "Bearer"
            return response

        is_program = caller.has_token or is_for_programs(request.path)
        must_sign_in = is_for_admins or (self._options.required and caller.visitor.viewer == GUEST)
        if caller.is_unchecked:
            # A page says that it shows only what is public. A program would take that for all there is.
            return refuse(HTTPStatus.SERVICE_UNAVAILABLE, UNAVAILABLE) if is_program or must_sign_in else None
        if caller.has_token:
            return refuse(HTTPStatus.UNAUTHORIZED, "The token is not valid, or its owner has to sign in again.")
        if is_program:
            return refuse(HTTPStatus.UNAUTHORIZED, "Sign in, or send a token.") if must_sign_in else None
        # A provider that still knows the browser sends it straight back, with a new session.
        can_be_renewed = caller.browser.session and isinstance(self._options, OidcOptions)
        return to_sign_in(caller.browser) if must_sign_in or can_be_renewed else None


def to_sign_in(browser: Browser) -> web.Response:
    response = browser.redirect(browser.sign_in_page)
    if browser.session:
        browser.set_cookie(response, SESSION, None)
    return response
