"""FTP, with the site's login."""

from intranet_crawler.fetch.ftp.client import FtpClient
from intranet_crawler.fetch.http.client import Client
from intranet_crawler.fetch.http.cookies import CookieJar
from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse, LoginRefusedError
from intranet_crawler.fetch.transport import Transport
from intranet_crawler.states import Reason, RefusedError


class FtpTransport(Transport):
    def __init__(self, client: Client, jar: CookieJar | None) -> None:
        super().__init__(client, jar)
        self._ftp = FtpClient()

    async def fetch_as_guest(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        return await self._ftp.fetch(request, None)

    async def close(self) -> None:
        await self._ftp.close()

    async def fetch(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        # FTP sends a password in the clear, so one that is meant for a safer scheme stays at home.
        if login is None or not login.site.user or login.site.auth not in (None, "basic"):
            response = await self._ftp.fetch(request, None)
            if response.status == 401:
                detail = "the server has no anonymous FTP; set user and password_env for the site in INTRANET_SITES"
                raise RefusedError(Reason.LOGIN_REQUIRED, detail)
            return response
        # A login for a whole host may be meant for its web site alone.
        is_for_ftp = login.pattern.lower().startswith("ftp:")
        try:
            return await self._fetch_logged_in(request, login, login.site.user, this_site_only=not is_for_ftp)
        except LoginRefusedError:
            if is_for_ftp or (response := await self._ftp.fetch(request, None)).status >= 400:
                raise
            return response

    async def _fetch_logged_in(
        self, request: FetchRequest, login: Login, user: str, *, this_site_only: bool
    ) -> FetchResponse:
        async with login.attempts.turn(request):
            response = await self._ftp.fetch(request, (user, login.secrets.password))
            if response.status == 401:
                problem = f"the server refused the FTP login of {user}; {login.what_to_check}"
                raise login.attempts.refuse(problem, this_site_only=this_site_only)
            if response.status < 500:
                login.attempts.worked()
        response.logged_in = True
        return response
