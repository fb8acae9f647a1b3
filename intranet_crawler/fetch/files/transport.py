"""Logging in to a file server, as a guest or with the site's account."""

from abc import abstractmethod

from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse
from intranet_crawler.fetch.transport import Transport
from intranet_crawler.states import Reason, RefusedError

_ADD_A_LOGIN = "set user and password_env for the site in INTRANET_SITES"


class TurnedAwayError(Exception):
    """The server does not let us in. The message is its own words."""


class WrongPasswordError(TurnedAwayError):
    """It said so after it had been given the password."""


class FileTransport(Transport):
    auths: tuple[str | None, ...]  # a password that is meant for a safer scheme than these stays at home

    @abstractmethod
    async def ask(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        """As a guest where there is no login. Raises TurnedAwayError."""

    async def fetch_as_guest(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        try:
            return await self.ask(request, None)
        except TurnedAwayError:
            return FetchResponse(status=401)

    async def fetch(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        if request.method != "GET":
            return FetchResponse(status=405)
        if not (login and login.site.user and login.secrets.password and login.site.auth in self.auths):
            try:
                return await self.ask(request, None)
            except TurnedAwayError as error:
                detail = f'the server turns a guest away with "{error}"; {_ADD_A_LOGIN}'
                raise RefusedError(Reason.LOGIN_REQUIRED, detail) from None
        # A login for a whole host may be meant for its web site alone.
        is_for_this_server = "://" in login.pattern or login.pattern.startswith("\\")
        try:
            return await self._fetch_logged_in(request, login, this_site_only=not is_for_this_server)
        except RefusedError as error:
            if is_for_this_server or error.refusal.reason != Reason.LOGIN_REQUIRED:
                raise
            response = await self.fetch_as_guest(request, login)
            if response.status == 401:
                raise
            return response

    async def _fetch_logged_in(self, request: FetchRequest, login: Login, *, this_site_only: bool) -> FetchResponse:
        user = login.site.user
        async with login.attempts.turn(request):
            try:
                response = await self.ask(request, login)
            except WrongPasswordError as error:
                problem = f'the server refused the login of {user} with "{error}"; {login.what_to_check}'
                raise login.attempts.refuse(problem, this_site_only=this_site_only) from None
            except TurnedAwayError as error:
                detail = f'the server turns {user} away with "{error}", which says nothing of the password'
                raise RefusedError(Reason.LOGIN_REQUIRED, detail) from None
            if response.logged_in:
                login.attempts.worked()
        return response
