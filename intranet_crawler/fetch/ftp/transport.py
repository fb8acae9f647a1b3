"""FTP and FTPS, with the site's login."""

from intranet_crawler.fetch.files.transport import FileTransport
from intranet_crawler.fetch.ftp.client import DowngradeError, FtpClient
from intranet_crawler.fetch.http.client import Client
from intranet_crawler.fetch.http.cookies import CookieJar
from intranet_crawler.fetch.http.tls import UntrustedError
from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, FetchResponse
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError


class FtpTransport(FileTransport):
    def __init__(self, client: Client, jar: CookieJar | None) -> None:
        super().__init__(client, jar)
        self._ftp = FtpClient(client.bind_address)

    async def close(self) -> None:
        await self._ftp.close()

    async def ask(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        if login is None:
            return await self._ftp.fetch(request, None)
        site = login.site
        # An ftp:// site promises no TLS, unless its options say which certificate to expect.
        needs_proof = request.url.startswith("ftps:") or site.ca_file or site.fingerprint
        trust = login.secrets.trust if needs_proof else None
        credentials = site.user or "", login.secrets.password
        try:
            return await self._ftp.fetch(request, credentials, trust, allow_plaintext=site.allow_plaintext)
        except DowngradeError as error:
            detail = (
                "the password is not sent unencrypted, because the server has offered TLS before;"
                f' repair its TLS, or set allow_plaintext = true for "{login.pattern}" ({error})'
            )
            if login.attempts.proven:  # TLS has worked in this run, so another try may do better
                raise ExchangeError(detail) from None
            raise RefusedError(Reason.LOGIN_REQUIRED, detail) from None
        except UntrustedError as error:
            raise RefusedError(Reason.LOGIN_REQUIRED, error.explain(urls.split(request.url)[0])) from None
