"""Sign-in, put together from its settings."""

from collections.abc import Iterable
from pathlib import Path

from aiohttp import web

from intranet_crawler.access.rules import Rule
from intranet_crawler.config import values
from intranet_crawler.config.sign_in import LdapOptions, OidcOptions
from intranet_crawler.search.opensearch.backend import SharedIndex
from intranet_crawler.store.sign_ins import SignInStore
from intranet_crawler.text.wording import harmless
from intranet_crawler.web.rendering import Renderers
from intranet_crawler.web.sign_in import logger
from intranet_crawler.web.sign_in.authentication import Authentication
from intranet_crawler.web.sign_in.ldap.directory import Directory
from intranet_crawler.web.sign_in.pages import Page, Pages
from intranet_crawler.web.sign_in.password_page import PasswordPage
from intranet_crawler.web.sign_in.passwords import Passwords
from intranet_crawler.web.sign_in.people import UnavailableError
from intranet_crawler.web.sign_in.provider import Provider
from intranet_crawler.web.sign_in.provider_page import ProviderPage
from intranet_crawler.web.sign_in.sessions import Sessions
from intranet_crawler.web.sign_in.shared_store import AnySignInStore, SharedSignInStore
from intranet_crawler.web.sign_in.tokens_page import TokensPage
from intranet_crawler.web.visitors import Proxy


class SignIn:
    def __init__(self, options: LdapOptions | OidcOptions, searched: Path | SharedIndex, proxy: Proxy | None) -> None:
        """Sessions are kept beside the store or the index that is `searched`, unless the options name a file."""
        self.has_admins = bool(options.admins)
        self._admins = options.admins
        self._proxy = proxy
        self._source = Directory(options) if isinstance(options, LdapOptions) else Provider(options)
        self._store = SignInStore(values.path(options.database)) if options.database else _store_beside(searched)
        self._sessions = Sessions(self._store, self._source)
        self.authentication = Authentication(options, self._sessions)

    def check(self, rules: Iterable[Rule] = ()) -> None:
        """A wrong setting is an error. A server that is down is not, since it may only be starting later than we do."""
        try:
            self._source.check()
            self._warn_of_unknown_groups(rules)
        except UnavailableError as error:
            logger.warning("Nobody can sign in for now: %s", harmless(str(error)))

    def _warn_of_unknown_groups(self, rules: Iterable[Rule]) -> None:
        if not isinstance(self._source, Directory):
            return
        named = set(self._admins)
        if not (self._proxy and self._proxy.groups_header):  # whose groups need not be the directory's
            named.update(*(rule.audience for rule in rules if rule.is_restriction))
        if unknown := self._source.unknown_groups(named):
            listed = ", ".join(map(repr, unknown))
            logger.warning("`readers` or `admins` names %s, but the directory has no such security group", listed)

    def add_routes(self, router: web.UrlDispatcher, renderers: Renderers) -> Pages:
        """Returns what further forms need."""
        pages = Pages(self.authentication, self._sessions, self._proxy, renderers)
        tokens = TokensPage(pages, self._sessions, needs_refresh_token=isinstance(self._source, Provider))
        forms: dict[str, Page] = {"/sign-out": pages.sign_out, "/tokens": tokens}
        if isinstance(self._source, Directory):
            forms["/sign-in"] = PasswordPage(pages, Passwords(self._source, self._store))
        else:
            router.add_get("/sign-in", pages.handler(ProviderPage(pages, self._source)))
        for path, page in forms.items():
            router.add_get(path, pages.handler(page))
            router.add_post(path, pages.handler(page))
        return pages


def _store_beside(searched: Path | SharedIndex) -> AnySignInStore:
    if isinstance(searched, SharedIndex):
        return SharedSignInStore(searched)
    return SignInStore(searched.with_name(f"{searched.stem}-sign-in.db"))
