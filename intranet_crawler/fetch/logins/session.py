"""Logins that live in cookies: a form that we fill in, or a browser's exported session."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from intranet_crawler.fetch.cookies import CookieJar
from intranet_crawler.fetch.location import redirect_target
from intranet_crawler.fetch.logins.login import UNLINKED, Login, Setup
from intranet_crawler.fetch.logins.offers import parse_offers, unanswered
from intranet_crawler.fetch.logins.sign_on import ObstacleError, Outcome, SignOn, no_form
from intranet_crawler.fetch.logins.trail import Trail
from intranet_crawler.fetch.logins.walls import Walls, same_site, sounds_like_login
from intranet_crawler.fetch.messages import Answer, Ask, ExchangeError, LoginRefusedError
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError

_MAX_ROUNDS = 4
_HIDING = (403, 404, 410)  # what sites tell a guest about pages that are there for members


class _SessionLogin(Login):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._walls = Walls(setup.site)
        self._opened: Ask | None = None  # a page that is known to need the login, and to open with it
        self._latest: Ask | None = None  # the last page that was served in a session

    def _is_walled(self, ask: Ask, answer: Answer) -> bool:
        return self._walls.stands(ask.url, answer) or self._walls.may_stand(ask.url, answer)

    def _served(self, ask: Ask, answer: Answer) -> Answer:
        if answer.logged_in and answer.status in (200, 304) and ask.method == "GET" and not _is_unlinked(ask.url):
            self._latest = ask
        return answer

    async def _session_has_ended(self, ask: Ask, answer: Answer, trail: Trail) -> bool:
        """Some sites show no login, and say "not found". That removes a record, so an earlier page is tried too."""
        page = self._opened or self._latest
        if not (answer.logged_in and answer.status in _HIDING and page) or _is_unlinked(ask.url):
            return False
        probe = replace(page, truncate=True, skip_media=False)
        again = await self.send(probe, trail)
        return again.status in _HIDING or self._is_walled(probe, again)


class CookieLogin(_SessionLogin):
    async def fetch(self, ask: Ask, trail: Trail) -> Answer:
        answer = await self.send(ask, trail)
        if answer.status in (404, 410) and not (self._latest or _is_unlinked(ask.url)):
            detail = f"it answers {answer.status}, and no page has opened with {self.site.cookie_file} yet"
            raise RefusedError(Reason.LOGIN_REQUIRED, f"{detail}; if it exists, export the cookies again")
        if not (self._is_walled(ask, answer) or await self._session_has_ended(ask, answer, trail)):
            return self._served(ask, answer)
        if _is_odd_page(ask.url, self._walls):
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

    async def fetch(self, ask: Ask, trail: Trail) -> Answer:
        try:
            return await self._fetch_in_session(ask, trail)
        except LoginRefusedError:
            answer = await self.send_as_guest(ask, trail)
            if answer.status in _HIDING or self._is_walled(ask, answer):
                raise
            return answer

    async def _fetch_in_session(self, ask: Ask, trail: Trail) -> Answer:
        for _ in range(_MAX_ROUNDS):
            async with self._lock:  # waits out a login that is under way
                if refusal := self.attempts.refusal(ask):
                    raise LoginRefusedError(refusal)
                if self._entry and not self._has_session:
                    # A site may show guests less without saying so, so we do not wait to be asked.
                    return await self._log_in_and_fetch(ask, trail, None)
                jar, has_session = self.jar, self._has_session
            answer = await (self.send(ask, trail) if has_session else self.send_as_guest(ask, trail))
            is_walled = self._is_walled(ask, answer)
            if not is_walled and answer.status not in _HIDING:
                return self._served(ask, answer)
            async with self._lock:
                if self.jar is not jar:
                    continue
                if is_walled:
                    return await self._pass_wall(ask, trail, answer)
                if not await self._session_has_ended(ask, answer, trail):
                    return answer
                self._opened = self._latest = None  # or that page is gone too
                return await self._log_in_and_fetch(ask, trail, None)
        raise ExchangeError("the site's sessions end before this page can be fetched")

    async def _pass_wall(self, ask: Ask, trail: Trail, wall: Answer) -> Answer:
        if self._has_session and await self._session_works(trail):
            return await self._wall_of_one_page(ask, trail, wall)
        return await self._log_in_and_fetch(ask, trail, wall)

    async def _log_in_and_fetch(self, ask: Ask, trail: Trail, wall: Answer | None) -> Answer:
        """`wall` is the answer that called for the login, if one did."""
        start = self._entry or ask.url
        async with self.attempts.turn(ask):
            outcome = await self._walk(start, ask, trail)
            if outcome is Outcome.NO_FORM and not self._has_session:
                if wall is None:
                    raise self.attempts.refuse(no_form(start), this_site_only=True)
                if not self._walls.stands(ask.url, wall):
                    return wall  # an ordinary redirect after all
                if offers := parse_offers(wall):
                    raise unanswered(offers, "form")
                raise RefusedError(Reason.LOGIN_REQUIRED, no_form(start))
            self._has_session = True
            answer = await self.send(ask, trail)
            if not self._is_walled(ask, answer):
                if wall and answer.status < 400 and ask.method == "GET":
                    self._entry, self._opened = start, ask
                    self.attempts.worked()
                return self._served(ask, answer)
            if outcome is Outcome.SENT and not await self._session_works(trail):
                self._judge_lasting_wall(ask, answer)
        return await self._wall_of_one_page(ask, trail, answer)

    def _judge_lasting_wall(self, ask: Ask, wall: Answer) -> None:
        """The form did not say no, yet nothing shows that it said yes."""
        problem = self._problem("the site still shows its login after the form was sent for")
        if self._walls.stands(ask.url, wall) and not _is_odd_page(ask.url, self._walls):
            raise self.attempts.refuse(problem)
        self.attempts.suspend()
        self.attempts.doubt(problem)

    async def _wall_of_one_page(self, ask: Ask, trail: Trail, wall: Answer) -> Answer:
        if not self._walls.stands(ask.url, wall):
            return wall
        target = redirect_target(ask.url, wall)
        if target and not same_site(ask.url, target):
            # Applications on one server may each want a ticket of their own from the sign-on host.
            with suppress(ObstacleError):
                await SignOn(self._setup, self._walls, self.jar, ask.url, ask, trail).walk(use_password=False)
            answer = await self.send(ask, trail)
            if not self._walls.stands(ask.url, answer):
                return answer
        raise RefusedError(
            Reason.LOGIN_REQUIRED,
            f"the site shows its login form here even to {self.site.user}; if it is a page, give the account access",
        )

    async def _walk(self, start: str, ask: Ask, trail: Trail) -> Outcome:
        self.jar = CookieJar(self.jar)
        sign_on = SignOn(self._setup, self._walls, self.jar, start, ask, trail)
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
        if outcome is Outcome.REFUSED:
            raise self.attempts.refuse(self._problem("the site's login form refused"))
        return outcome

    async def _session_works(self, trail: Trail) -> bool:
        """Whether the session opens a page that a guest does not get."""
        if not (page := self._opened or self._latest):
            return False
        probe = replace(page, truncate=True, skip_media=False)
        if not self._opened:
            answer = await self.send_as_guest(probe, trail)
            if answer.status not in _HIDING and not self._is_walled(probe, answer):
                return False
        answer = await self.send(probe, trail)
        if answer.status >= 400 or self._is_walled(probe, answer):
            return False
        self._opened = page
        self.attempts.worked()
        return True

    def _problem(self, what_happened: str) -> str:
        return f"{what_happened} {self.site.user}; {self.what_to_check}, or set user_field"


def _is_odd_page(url: str, walls: Walls) -> bool:
    """Whether a login form at this URL says nothing about the session."""
    return walls.is_login_page(url) or sounds_like_login(url) or _is_unlinked(url)


def _is_unlinked(url: str) -> bool:
    return urls.split(url)[1] in UNLINKED
