"""What every kind of login has. Alone, it is a login by client certificate."""

import html
import json
import re
from base64 import b64encode
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from intranet_crawler.config.sites import Site
from intranet_crawler.fetch.guard import Guard
from intranet_crawler.fetch.http.client import Client
from intranet_crawler.fetch.http.cookies import CookieJar
from intranet_crawler.fetch.logins.attempts import Account, Attempts
from intranet_crawler.fetch.logins.offers import parse_offers, unanswered
from intranet_crawler.fetch.logins.secrets import Secrets
from intranet_crawler.fetch.logins.trail import Trail
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse

UNLINKED = ("/robots.txt", "/sitemap.xml")  # how a site treats these says little about its pages

_PRIVATE_HEADERS = ("set-cookie", "www-authenticate", "authentication-info", "authorization", "cookie")
_TEXTUAL = re.compile(r"text/|application/(?:[\w.+-]+\+)?(?:json|xml)\b|$", re.I)
_BLANKED = b"********"


class Setup(NamedTuple):
    pattern: str
    site: Site
    secrets: Secrets
    account: Account
    client: Client
    guard: Guard


class Login:
    """One pattern's login on one port. It has cookies and connections of its own, which nothing else uses."""

    def __init__(self, setup: Setup) -> None:
        self.pattern = setup.pattern
        self.site = setup.site
        self.secrets = setup.secrets
        self.client = setup.client
        self.attempts = Attempts(setup.pattern, setup.account)
        self.jar = CookieJar(setup.secrets.cookies)
        self._guest_jar = CookieJar()
        self._echoes = _echoes(setup.site, setup.secrets)

    async def fetch(self, request: FetchRequest, trail: Trail) -> FetchResponse:
        response = await self.send(request, trail)
        if response.status == 401:
            raise unanswered(parse_offers(response))
        return response

    async def send(self, request: FetchRequest, trail: Trail) -> FetchResponse:
        """A request as the logged-in user."""
        with self.client.line(request, self.jar, self.secrets.trust) as line:
            response = await trail.send(line, request)
        response.logged_in = True
        return response

    async def send_as_guest(self, request: FetchRequest, trail: Trail) -> FetchResponse:
        """A request with no password and no session. What it gets is public, unless it took a client certificate."""
        if self.site.client_cert:
            return await self.send(request, trail)
        with self.client.line(request, self._guest_jar) as line:
            return await trail.send(line, request)

    @property
    def what_to_check(self) -> str:
        source = self.site.password_env or self.site.password_file
        if not source:
            return "check the Kerberos ticket with klist"
        return f"check the user and the password in {source}" if self.site.user else f"check the token in {source}"

    def scrub(self, response: FetchResponse) -> None:
        """Takes the session, and whatever a page echoes of the secrets, out of an answer."""
        if not response.logged_in:
            return
        response.headers = [
            (name, self._blank(value.encode("latin-1", "replace")).decode("latin-1"))
            for name, value in response.headers
            if name not in _PRIVATE_HEADERS
        ]
        response.earlier = [(self._blank(url.encode()).decode(), status) for url, status in response.earlier]
        if _TEXTUAL.match(response.header("content-type")):
            response.body = self._blank(response.body)

    def _blank(self, data: bytes) -> bytes:
        for echo in self._echoes:
            data = data.replace(echo, _BLANKED)
        return data


def as_bytes(secret: str) -> bytes:
    """The environment can hold bytes that are not UTF-8. They go out as they came."""
    return secret.encode(errors="surrogateescape")


def basic_token(user: str, password: str) -> str:
    return b64encode(as_bytes(f"{user}:{password}")).decode()


def _echoes(site: Site, secrets: Secrets) -> list[bytes]:
    """The spellings of the secrets. Short ones and plain words are left out: blanking them would give them away."""
    password = secrets.password
    echoes = [cookie.value.encode("latin-1") for cookie in secrets.cookies if len(cookie.value) >= 16]
    if site.user and password:
        echoes.append(basic_token(site.user, password).encode())
    if len(password) >= (16 if password.isalpha() else 8):
        in_html = html.escape(password)
        spellings = [password, json.dumps(password)[1:-1], in_html, html.escape(password, quote=False)]
        spellings += [in_html.replace("&#x27;", apostrophe) for apostrophe in ("&#39;", "&#039;")]
        spellings += [quote_plus(as_bytes(password)), quote(as_bytes(password), safe="")]
        echoes += map(as_bytes, spellings)
    return list(dict.fromkeys(echoes))
