"""Logging in to a file server, as a guest or with the site's account."""

from abc import abstractmethod

from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.logins.offers import LoginNeededError
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse
from intranet_crawler.fetch.transport import Transport
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError


class TurnedAwayError(Exception):
    """The server does not let us in. The message is its own words."""


class WrongPasswordError(TurnedAwayError):
    """It said so after it had been given the password."""


class FileTransport(Transport):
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
        if login:
            return await self._fetch_logged_in(request, login)
        try:
            return await self.ask(request, None)
        except TurnedAwayError as error:
            advice = f'set user and password_env for "{urls.origin_of(request.url)}" in INTRANET_SITES'
            raise LoginNeededError(f'the server turns a guest away with "{error}"', advice) from None

    async def _fetch_logged_in(self, request: FetchRequest, login: Login) -> FetchResponse:
        user = login.site.user
        async with login.attempts.turn(request):
            try:
                response = await self.ask(request, login)
            except WrongPasswordError as error:
                problem = f'the server refused the login of {user} with "{error}"; {login.what_to_check}'
                raise login.attempts.refuse(problem) from None
            except TurnedAwayError as error:
                detail = f'the server turns {user} away with "{error}", though it does not call the password wrong'
                raise RefusedError(Reason.LOGIN_REQUIRED, detail) from None
            if response.logged_in:
                login.attempts.worked()
        return response
