"""Logins that travel in a request's headers: Basic, Digest, NTLM, Negotiate, and a fixed token."""

from dataclasses import replace

from intranet_crawler.fetch.logins.login import UNLINKED, Login, Setup
from intranet_crawler.fetch.logins.offers import HandshakeError, Offer, describe, parse_offers
from intranet_crawler.fetch.logins.schemes import Scheme, choose_scheme, token_header
from intranet_crawler.fetch.logins.trail import Trail
from intranet_crawler.fetch.logins.walls import Walls
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse, LoginRefusedError
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError

_MAX_FOLDERS = 10_000
_DENIALS_BEFORE_RECHECK = 2


class Folders:
    """Which folders have shown only protected pages. There, asking as a guest first would double the requests."""

    def __init__(self) -> None:
        self._protected: dict[str, bool] = {}

    def is_protected(self, path: str) -> bool:
        folder = path.partition("?")[0]
        while folder:
            folder = folder.rpartition("/")[0]
            if folder in self._protected:
                return self._protected[folder]
        return False

    def note(self, path: str, *, protected: bool) -> None:
        folder = path.partition("?")[0].rpartition("/")[0]
        if path not in UNLINKED and (folder in self._protected or len(self._protected) < _MAX_FOLDERS):
            self._protected[folder] = protected and self._protected.get(folder, True)


class HeaderLogin(Login):
    """Sends a fixed token with every request, and judges the answers for the schemes below too."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._witness: FetchRequest | None = None  # a page that the credentials have opened
        self._denials = 0  # in a row

    async def fetch(self, request: FetchRequest, trail: Trail) -> FetchResponse:
        response = await self._fetch_with(token_header(self.site, self.secrets.password), request, trail)
        if Walls(self.site).is_login_response(request.url, response):
            raise RefusedError(Reason.LOGIN_REQUIRED, f"the site shows its login form instead; {self.what_to_check}")
        return response

    async def _fetch_with(self, scheme: Scheme, request: FetchRequest, trail: Trail) -> FetchResponse:
        is_robots = urls.split(request.url)[1] == "/robots.txt"
        if is_robots:
            await self.attempts.wait_for_verdict()
        async with self.attempts.turn(request):
            was_proven = self.attempts.proven
            response = await self._send_with(scheme, request, trail)
            if response.status != 401:
                self._judge(request, response)
                return response
            offers = parse_offers(response)
            if not was_proven and self._witness is None:
                # An account for one folder gets the same 401 here as a wrong password does.
                if is_robots and self.attempts.excuse():
                    raise RefusedError(
                        Reason.LOGIN_REQUIRED, f"{describe(offers)}, and refuses robots.txt to the login"
                    )
                raise self._refuse(offers)
            if not was_proven:
                await self._recheck(scheme, trail)
        self._denials += 1
        if self._denials >= _DENIALS_BEFORE_RECHECK and was_proven:
            # Either these pages are closed to the account, or its password has just been changed.
            self.attempts.suspend()
            async with self.attempts.turn(request):
                if not self.attempts.proven:
                    await self._recheck(scheme, trail)
        raise RefusedError(
            Reason.LOGIN_REQUIRED,
            f"{describe(offers)}, and refuses this page to a login that opens others; give the account access to it",
        )

    async def _send_with(self, scheme: Scheme, request: FetchRequest, trail: Trail) -> FetchResponse:
        try:
            with self.client.line(request, self.jar, self.secrets.trust) as line:
                response = await scheme.send(line, request, trail)
        except HandshakeError as error:
            problem = f"{error}; {self.what_to_check}" if error.bad_password else str(error)
            raise self.attempts.refuse(problem, this_site_only=not error.bad_password) from None
        response.logged_in = True
        return response

    def _judge(self, request: FetchRequest, response: FetchResponse) -> None:
        if response.status == 403:
            # Some servers answer a wrong password like this.
            self.attempts.doubt(f"the server answers the login with 403 Forbidden; {self.what_to_check}")
        elif response.status < 500 and response.status != 429 and self._shows_acceptance(request):
            self.attempts.worked()
            self._denials = 0
            if request.method == "GET":
                self._witness = request

    def _shows_acceptance(self, request: FetchRequest) -> bool:
        return urls.split(request.url)[1] not in UNLINKED  # these are often open to all

    async def _recheck(self, scheme: Scheme, trail: Trail) -> None:
        if self._witness:
            probe = replace(self._witness, max_size=1024 * 1024, truncate=True, skip_media=False)
            response = await self._send_with(scheme, probe, trail)
            if response.status == 401:
                raise self._refuse(parse_offers(response))
            self._judge(self._witness, response)

    def _refuse(self, offers: list[Offer]) -> LoginRefusedError:
        whose = f"that of {self.site.user}" if self.site.user else "the one sent"
        return self.attempts.refuse(f"{describe(offers)}, and refused {whose}; {self.what_to_check}")


class ChallengeLogin(HeaderLogin):
    """Asks as a guest first, so that public pages stay public, and answers the server's 401."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._scheme: Scheme | None = None
        self._offered: list[tuple[str, str]] = []
        self._folders = Folders()

    async def fetch(self, request: FetchRequest, trail: Trail) -> FetchResponse:
        path = urls.split(request.url)[1]
        if self._scheme and self.attempts.proven and self._folders.is_protected(path) and not request.login_refused:
            return await self._fetch_with(self._scheme, request, trail)
        response = await self.send_as_guest(request, trail)
        if response.status != 401:
            if response.status in (200, 304):
                self._folders.note(path, protected=False)
            return response
        self._folders.note(path, protected=True)
        offers = parse_offers(response)
        if not self._scheme or _outline(offers) != self._offered:
            self._scheme = choose_scheme(offers, self.site, self.secrets.password)
            self._offered = _outline(offers)
        return await self._fetch_with(self._scheme, request, trail)

    def _shows_acceptance(self, request: FetchRequest) -> bool:
        return True  # a guest has been turned away here


def _outline(offers: list[Offer]) -> list[tuple[str, str]]:
    """What stays the same from one 401 of a realm to the next."""
    return [(offer.scheme, offer.parameters.get("realm", "")) for offer in offers]
