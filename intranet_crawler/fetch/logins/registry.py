"""Finds the login for a URL, and sets each one up when it is first needed."""

from collections import defaultdict

from intranet_crawler.config.sites import Site, Sites
from intranet_crawler.fetch.guard import Guard
from intranet_crawler.fetch.http.client import Client
from intranet_crawler.fetch.logins.attempts import Account
from intranet_crawler.fetch.logins.challenge import ChallengeLogin, HeaderLogin
from intranet_crawler.fetch.logins.login import Login, Setup
from intranet_crawler.fetch.logins.secrets import load_secrets
from intranet_crawler.fetch.logins.session import CookieLogin, FormLogin
from intranet_crawler.fetch.logins.withheld import WithheldLogin
from intranet_crawler.scope import urls

_KINDS: dict[str | None, type[Login]] = {"form": FormLogin, "cookies": CookieLogin, "header": HeaderLogin}


class Logins:
    def __init__(self, sites: Sites, client: Client, guard: Guard) -> None:
        self._sites = sites
        self._client = client
        self._guard = guard
        self._any = any(site.has_login for site in sites.as_written.values())
        self._logins: dict[tuple[str, urls.Origin], Login] = {}
        self._withheld: dict[tuple[str, urls.Origin], WithheldLogin] = {}
        self._accounts: dict[tuple[str, str], Account] = defaultdict(Account)

    def find(self, url: str, address: str) -> Login | None:
        if not self._any or not (pattern := self._sites.login_pattern(url)):
            return None
        key = pattern, urls.origin_of(url)
        if key not in self._logins:
            self._logins[key] = self._set_up(pattern, self._sites.options(url, address))
        return self._logins[key]

    def find_withheld(self, url: str) -> WithheldLogin | None:
        """For a URL that has no login."""
        if not self._any or not (pattern := self._sites.withheld_login(url)):
            return None
        origin = urls.origin_of(url)
        key = pattern.text, origin
        if key not in self._withheld:
            self._withheld[key] = WithheldLogin(self._sites, pattern, origin)
        return self._withheld[key]

    def _set_up(self, pattern: str, site: Site) -> Login:
        secrets = load_secrets(pattern, site)
        account = self._accounts[site.user, secrets.password] if site.user and secrets.password else Account()
        kind = _KINDS.get(site.auth, ChallengeLogin) if site.has_secret else Login
        return kind(Setup(pattern, site, secrets, account, self._client, self._guard))
