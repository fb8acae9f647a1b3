"""One walk through a site's login, as a browser would make it."""

import re
from dataclasses import replace
from enum import Enum, auto

from intranet_crawler.fetch.http.cookies import CookieJar
from intranet_crawler.fetch.http.location import redirect_target
from intranet_crawler.fetch.http.tls import UntrustedError
from intranet_crawler.fetch.logins.forms import MAX_PAGE, Form, Page
from intranet_crawler.fetch.logins.login import Setup
from intranet_crawler.fetch.logins.trail import Trail
from intranet_crawler.fetch.logins.walls import Walls, same_site
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, FetchResponse, UnreachableError
from intranet_crawler.scope import urls
from intranet_crawler.scope.login_urls import is_login_url

MAX_STEPS = 20
_TICKET = re.compile(r"[?&](?:ticket|code|\w*token)=", re.I)
_KEPT_HEADERS = ("User-Agent", "Accept", "Accept-Language", "From")


class Outcome(Enum):
    SENT = auto()  # the password went in, and the form did not come back
    REFUSED = auto()
    FORM_AGAIN = auto()  # mostly a refusal, but some login pages show their form to anyone
    NO_FORM = auto()  # the walk ended on the site without meeting one, as it does while a session lasts


class ObstacleError(Exception):
    """The login cannot be made with the site's options as they are. The message says what to change."""


class SignOn:
    def __init__(
        self, setup: Setup, walls: Walls, jar: CookieJar, start: str, request: FetchRequest, trail: Trail
    ) -> None:
        self.password_sent = False
        self._setup = setup
        self._walls = walls
        self._jar = jar
        self._start = start
        self._trail = trail
        self._user_sent = False
        self._use_password = True
        headers = {name: request.headers[name] for name in _KEPT_HEADERS if name in request.headers}
        self._home = replace(
            request, method="GET", headers=headers, body=b"", max_size=MAX_PAGE, truncate=True, skip_media=False
        )

    async def walk(self, *, use_password: bool) -> Outcome:
        """Without the password, it only collects the tickets that a sign-on host gives to a live session."""
        self._use_password = use_password
        step = replace(self._home, url=self._start)
        for _ in range(MAX_STEPS):
            response = await self._send(step)
            if response.status >= 500 or response.status == 429:
                raise ExchangeError(f"the login at {_shown(step.url)} answers with status {response.status}")
            following = self._next(step, response)
            if isinstance(following, Outcome):
                return following
            if await self._is_forbidden_landing(step, following):
                return Outcome.SENT
            step = following
        raise ObstacleError(f"the login does not end after {MAX_STEPS} steps; check login_url")

    def _next(self, step: FetchRequest, response: FetchResponse) -> FetchRequest | Outcome:
        site = self._setup.site
        if target := redirect_target(step.url, response):
            if response.status in (307, 308) and same_site(step.url, target):
                return replace(step, url=target)
            return self._go(target)
        page = Page(step.url, response)
        if form := page.login_form(site):
            if self.password_sent:
                return Outcome.FORM_AGAIN
            return self._log_in(step.url, form) if self._use_password else Outcome.REFUSED
        # A 403 further on is the landing page's own; only the form's counts against the password.
        if self.password_sent and (response.status == 401 or (response.status >= 400 and step.method == "POST")):
            return Outcome.REFUSED
        if form := page.relay_form():
            return self._submit(step.url, form, {})
        if (target := page.refresh()) and target != step.url:
            return self._go(target)
        has_sent_nothing = not (self.password_sent or self._user_sent)
        if has_sent_nothing and self._may_ask_user(step.url) and (form := page.user_form(site)):
            self._user_sent = True
            return self._submit(step.url, form, {**site.form_fields, form.typed[0]: site.user or ""})
        if not same_site(self._home.url, step.url) and not self.password_sent:
            raise ObstacleError(no_form(step.url))
        return Outcome.SENT if self.password_sent else Outcome.NO_FORM

    async def _is_forbidden_landing(self, step: FetchRequest, following: FetchRequest) -> bool:
        """The page that a login ends on is a page like any other, and is often a dashboard that acts when opened."""
        if not self.password_sent or following.method != "GET" or not same_site(self._home.url, following.url):
            return False
        brings_ticket = not same_site(self._home.url, step.url) or _TICKET.search(following.url)
        if brings_ticket or is_login_url(following.url) or self._walls.is_login_page(following.url):
            return False
        return not await self.may_open(following.url)

    async def may_open(self, url: str) -> bool:
        """Whether a page of the site may be crawled, while its login is under way."""
        return await self._setup.guard.permit(url, fetch=self._fetch_robots) is not None

    async def _fetch_robots(self, request: FetchRequest) -> FetchResponse:
        if not self._may_visit(request.url):
            raise ExchangeError("its robots.txt is on a server that the session must not go to")
        return await self._send(request)

    def _may_ask_user(self, url: str) -> bool:
        """On the site's ordinary pages, a lone box for an e-mail address is more likely a newsletter's."""
        return not same_site(self._home.url, url) or url == self._walls.login_url or is_login_url(url)

    def _go(self, url: str) -> FetchRequest | Outcome:
        if self.password_sent and not self._may_visit(url):
            return Outcome.SENT  # a landing page elsewhere is no part of the login
        return replace(self._home, url=url)

    def _log_in(self, url: str, form: Form) -> FetchRequest:
        site = self._setup.site
        entries = {**site.form_fields, site.password_field or form.passwords[0]: self._setup.secrets.password}
        if user_box := site.user_field or form.user_box:
            entries[user_box] = site.user or ""
        step = self._submit(url, form, entries)
        self._walls.learn(url, form, was_led_there=url != self._start)
        self.password_sent = True
        return step

    def _submit(self, url: str, form: Form, entries: dict[str, str]) -> FetchRequest:
        self._check(form.action)
        data = form.encode(entries)
        # Defences against forged requests look at these two.
        origin = urls.split(url)[0]
        headers = {**self._home.headers, "Referer": url if same_site(url, form.action) else origin + "/"}
        if form.method == "GET":
            return replace(self._home, url=f"{form.action.partition('?')[0]}?{data}", headers=headers)
        headers |= {"Origin": origin, "Content-Type": "application/x-www-form-urlencoded"}
        return replace(self._home, url=form.action, method="POST", headers=headers, body=data.encode())

    def _may_visit(self, url: str) -> bool:
        return same_site(self._home.url, url) or self._walls.may_sign_on_at(url)

    def _check(self, url: str) -> None:
        if not self._may_visit(url):
            server = urls.split(url)[0] if url.startswith(urls.FETCHABLE) else url.partition(":")[0]
            password = "the password unencrypted" if url.startswith("http:") else "the password"
            advice = f'if it may have {password}, add "{server}" to sign_on_hosts'
            raise ObstacleError(f"the login leads to another server; {advice}")

    async def _send(self, step: FetchRequest) -> FetchResponse:
        self._check(step.url)
        at_home = urls.origin_of(step.url) == urls.origin_of(self._home.url)
        address = await self._setup.guard.sign_on_address(step.url, step.address if at_home else None)
        if address is None:
            raise ObstacleError(f"the login leads to {_shown(step.url)}, which is excluded or has no address")
        step = replace(step, address=address)
        try:
            with self._setup.client.line(step, self._jar, self._setup.secrets.trust) as line:
                return await self._trail.send(line, step, hide_query=True)  # queries carry tickets
        except UnreachableError as error:
            if at_home:
                raise
            if isinstance(error, UntrustedError):
                raise ObstacleError(error.explain(urls.split(step.url)[0])) from None
            raise ExchangeError(f"the sign-on host {urls.split(step.url)[0]} is unreachable: {error}") from None


def no_form(url: str) -> str:
    return (
        f"there is no login form at {_shown(url)}; set login_url and password_field,"
        ' or use auth = "cookies" if a script builds the form'
    )


def _shown(url: str) -> str:
    return url.partition("?")[0]
