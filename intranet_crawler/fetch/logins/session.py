"""Logins that live in cookies: a form that we fill in, or a browser's exported session."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from intranet_crawler.fetch.http.cookies import CookieJar
from intranet_crawler.fetch.http.location import redirect_target
from intranet_crawler.fetch.logins.forms import Page
from intranet_crawler.fetch.logins.login import UNLINKED, Login, Setup
from intranet_crawler.fetch.logins.offers import parse_offers, unanswered
from intranet_crawler.fetch.logins.sign_on import ObstacleError, Outcome, SignOn, no_form
from intranet_crawler.fetch.logins.trail import Trail
from intranet_crawler.fetch.logins.walls import Walls, same_site
from intranet_crawler.fetch.messages import (
    ExchangeError,
    FetchRequest,
    FetchResponse,
    LoginRefusedError,
    UnreachableError,
)
from intranet_crawler.scope import urls
from intranet_crawler.scope.login_urls import is_login_url
from intranet_crawler.states import Reason, RefusedError

_MAX_ROUNDS = 4
_HIDING = (403, 404, 410)  # what sites tell a guest about pages that are there for members


class _SessionLogin(Login):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._walls = Walls(setup.site)
        self._opened: FetchRequest | None = None  # a page that is known to need the login, and to open with it
        self._latest: FetchRequest | None = None  # the last page that was served in a session

    def _is_walled(self, request: FetchRequest, response: FetchResponse) -> bool:
        return self._walls.may_be_login_response(request.url, response)

    def _served(self, request: FetchRequest, response: FetchResponse) -> FetchResponse:
        if (
            response.logged_in
            and response.status in (200, 304)
            and request.method == "GET"
            and not _is_unlinked(request.url)
        ):
            self._latest = request
        return response

    async def _session_has_ended(self, request: FetchRequest, response: FetchResponse, trail: Trail) -> bool:
        """Some sites show no login, and say "not found". That removes a record, so an earlier page is tried too."""
        page = self._opened or self._latest
        if not (response.logged_in and response.status in _HIDING and page) or _is_unlinked(request.url):
            return False
        probe = replace(page, truncate=True, skip_media=False)
        again = await self.send(probe, trail)
        return again.status in _HIDING or self._is_walled(probe, again)


class CookieLogin(_SessionLogin):
    async def fetch(self, request: FetchRequest, trail: Trail) -> FetchResponse:
        response = await self.send(request, trail)
        if response.status in (404, 410) and not (self._latest or _is_unlinked(request.url)):
            detail = f"it answers {response.status}, and no page has opened with {self.site.cookie_file} yet"
            raise RefusedError(Reason.LOGIN_REQUIRED, f"{detail}; if it exists, export the cookies again")
        if not (self._is_walled(request, response) or await self._session_has_ended(request, response, trail)):
            return self._served(request, response)
        if _is_odd_page(request.url, self._walls):
            raise RefusedError(Reason.LOGIN_REQUIRED, "the site shows its login form here")
        # There is no password to wear out, so the other pages are still tried.
        raise LoginRefusedError(f"the site shows its login despite {self.site.cookie_file}; export the cookies again")


class FormLogin(_SessionLogin):
    """Each login starts a new jar. So a request can tell whether its session has been replaced since it left, and
    a late answer from the old session cannot overwrite the new one's cookies.
    """

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._setup = setup
        self._lock = asyncio.Lock()
        self._entry = self._walls.login_url  # where a login starts
        self._has_session = False

    async def fetch(self, request: FetchRequest, trail: Trail) -> FetchResponse:
        try:
            return await self._fetch_in_session(request, trail)
        except LoginRefusedError:
            response = await self.send_as_guest(request, trail)
            if response.status in _HIDING or self._is_walled(request, response):
                raise
            return response

    async def _fetch_in_session(self, request: FetchRequest, trail: Trail) -> FetchResponse:
        for _ in range(_MAX_ROUNDS):
            async with self._lock:  # waits out a login that is under way
                if refusal := self.attempts.refusal(request):
                    raise LoginRefusedError(refusal)
                if self._entry and not self._has_session:
                    # A site may show guests less without saying so, so we do not wait to be asked.
                    return await self._log_in_and_fetch(request, trail, None)
                jar, has_session = self.jar, self._has_session
            response = await (self.send(request, trail) if has_session else self.send_as_guest(request, trail))
            is_walled = self._is_walled(request, response)
            if not is_walled and response.status not in _HIDING:
                return self._served(request, response)
            async with self._lock:
                if self.jar is not jar:
                    continue
                if is_walled:
                    return await self._pass_wall(request, trail, response)
                if not await self._session_has_ended(request, response, trail):
                    return response
                self._opened = self._latest = None  # or that page is gone too
                return await self._log_in_and_fetch(request, trail, None)
        raise ExchangeError("the site's sessions end before this page can be fetched")

    async def _pass_wall(self, request: FetchRequest, trail: Trail, wall: FetchResponse) -> FetchResponse:
        if self._has_session and await self._session_works(trail):
            return await self._wall_of_one_page(request, trail, wall)
        return await self._log_in_and_fetch(request, trail, wall)

    async def _log_in_and_fetch(self, request: FetchRequest, trail: Trail, wall: FetchResponse | None) -> FetchResponse:
        """`wall` is the answer that called for the login, if one did."""
        start = self._entry or request.url
        async with self.attempts.turn(request):
            outcome = await self._walk(start, request, trail)
            if outcome is Outcome.NO_FORM and not self._has_session:
                if wall is None:
                    raise self.attempts.refuse(no_form(start), this_site_only=True)
                if not self._walls.is_login_response(request.url, wall):
                    return wall  # an ordinary redirect after all
                if offers := parse_offers(wall):
                    raise unanswered(offers, "form")
                raise RefusedError(Reason.LOGIN_REQUIRED, no_form(start))
            self._has_session = True
            response = await self.send(request, trail)
            if not self._is_walled(request, response):
                if wall and response.status < 400 and request.method == "GET":
                    self._entry, self._opened = start, request
                    self.attempts.worked()
                return self._served(request, response)
            if outcome is Outcome.SENT and not await self._session_works(trail):
                self._judge_lasting_wall(request, response)
        return await self._wall_of_one_page(request, trail, response)

    def _judge_lasting_wall(self, request: FetchRequest, wall: FetchResponse) -> None:
        """The form did not say no, yet nothing shows that it said yes."""
        problem = self._problem("the site still shows its login after the form was sent for")
        if self._walls.is_login_response(request.url, wall) and not _is_odd_page(request.url, self._walls):
            raise self.attempts.refuse(problem)
        self.attempts.suspend()
        self.attempts.doubt(problem)

    async def _wall_of_one_page(self, request: FetchRequest, trail: Trail, wall: FetchResponse) -> FetchResponse:
        if not self._walls.is_login_response(request.url, wall):
            return wall
        target = redirect_target(request.url, wall)
        if target and not same_site(request.url, target):
            # Applications on one server may each want a ticket of their own from the sign-on host.
            with suppress(ObstacleError):
                await SignOn(self._setup, self._walls, self.jar, request.url, request, trail).walk(use_password=False)
            response = await self.send(request, trail)
            if not self._walls.is_login_response(request.url, response):
                return response
        raise RefusedError(
            Reason.LOGIN_REQUIRED,
            f"the site shows its login form here even to {self.site.user}; if it is a page, give the account access",
        )

    async def _walk(self, start: str, request: FetchRequest, trail: Trail) -> Outcome:
        self.jar = CookieJar(self.jar)
        sign_on = SignOn(self._setup, self._walls, self.jar, start, request, trail)
        try:
            outcome = await sign_on.walk(use_password=True)
        except ObstacleError as error:
            if self._entry or sign_on.password_sent:
                raise self.attempts.refuse(str(error), this_site_only=True) from None
            raise RefusedError(Reason.LOGIN_REQUIRED, str(error)) from None  # another page may lead to the real login
        except ExchangeError as error:
            if sign_on.password_sent:
                self.attempts.suspend()
                self.attempts.doubt(f"the form login keeps failing ({error}); {self.what_to_check}")
            raise
        if outcome is Outcome.FORM_AGAIN and await self._opens_the_site(sign_on, request, trail):
            self.attempts.worked()
            return Outcome.SENT
        if outcome in (Outcome.REFUSED, Outcome.FORM_AGAIN):
            raise self.attempts.refuse(self._problem("the site's login form refused"))
        return outcome

    async def _opens_the_site(self, sign_on: SignOn, request: FetchRequest, trail: Trail) -> bool:
        """Whether the new session gets what a guest does not: the page that is wanted, or else the front page."""
        is_a_page = request.method == "GET" and not _is_unlinked(request.url)
        url = request.url if is_a_page else urls.split(request.url)[0] + "/"
        headers = {name: value for name, value in request.headers.items() if not name.startswith("If-")}
        with suppress(ExchangeError, UnreachableError, ObstacleError):  # or the password would be tried again
            for _ in range(_MAX_ROUNDS):
                if not (url == request.url or await sign_on.may_open(url)):
                    return False
                probe = replace(request, url=url, method="GET", body=b"", headers=headers, truncate=True)
                response = await self.send(probe, trail)
                if response.status >= 400 or self._is_walled(probe, response):
                    return False
                target = redirect_target(url, response)
                if target is None:
                    return self._is_more_than(probe, response, await self.send_as_guest(probe, trail))
                if not target.startswith(urls.split(url)[0] + "/"):
                    return False
                url = target
        return False

    def _is_more_than(self, probe: FetchRequest, response: FetchResponse, for_guests: FetchResponse) -> bool:
        if for_guests.status in _HIDING or self._is_walled(probe, for_guests):
            return True
        return Page(probe.url, response).offers_to_sign_out() and not Page(probe.url, for_guests).offers_to_sign_out()

    async def _session_works(self, trail: Trail) -> bool:
        """Whether the session opens a page that a guest does not get."""
        if not (page := self._opened or self._latest):
            return False
        probe = replace(page, truncate=True, skip_media=False)
        if not self._opened:
            response = await self.send_as_guest(probe, trail)
            if response.status not in _HIDING and not self._is_walled(probe, response):
                return False
        response = await self.send(probe, trail)
        if response.status >= 400 or self._is_walled(probe, response):
            return False
        self._opened = page
        self.attempts.worked()
        return True

    def _problem(self, what_happened: str) -> str:
        return f"{what_happened} {self.site.user}; {self.what_to_check}, or set user_field"


def _is_odd_page(url: str, walls: Walls) -> bool:
    """Whether a login form at this URL says nothing about the session."""
    return walls.is_login_page(url) or is_login_url(url) or _is_unlinked(url)


def _is_unlinked(url: str) -> bool:
    return urls.split(url)[1] in UNLINKED
