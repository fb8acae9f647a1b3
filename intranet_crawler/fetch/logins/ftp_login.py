"""The login to an FTP server."""

from intranet_crawler.fetch.ftp import FtpClient
from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.messages import Answer, Ask
from intranet_crawler.states import Reason, RefusedError


async def fetch_ftp(client: FtpClient, ask: Ask, login: Login | None) -> Answer:
    # FTP sends a password in the clear, so one that is meant for a safer scheme stays at home.
    if login is None or not login.site.user or login.site.auth not in (None, "basic"):
        answer = await client.fetch(ask, None)
        if answer.status == 401:
            detail = "the server has no anonymous FTP; set user and password_env for the site in INTRANET_SITES"
            raise RefusedError(Reason.LOGIN_REQUIRED, detail)
        return answer
    async with login.attempts.turn(ask):
        answer = await client.fetch(ask, (login.site.user, login.secrets.password))
        if answer.status == 401:
            raise login.attempts.refuse(f"the server refused the FTP login of {login.site.user}; {login.what_to_check}")
        if answer.status < 500:
            login.attempts.worked()
    answer.logged_in = True
    return answer
