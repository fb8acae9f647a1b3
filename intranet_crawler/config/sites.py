"""INTRANET_SITES: options for single sites, by target pattern."""

import logging
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from intranet_crawler.access.permission import ANY_GROUP
from intranet_crawler.config.declaration import Option, options_of
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import Target, TargetSet

logger = logging.getLogger(__name__)

_Count = Annotated[int, Meta(ge=1)]
_Seconds = Annotated[float, Meta(ge=0)]
_Interval = Annotated[float, Meta(gt=0)]
_Auth = Literal["basic", "digest", "ntlm", "negotiate", "form", "header", "cookies"]

_WITH_USER = (None, "basic", "digest", "ntlm", "negotiate", "form")
_WITH_SECRET = (*_WITH_USER, "header")
_WITH_SESSION = ("form", "cookies")


class Site(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """One site's options. It names where a secret is kept, and never holds one."""

    publish: Annotated[
        bool | Literal["default"] | None,
        Option(
            '`true` lets everyone find its pages, and `false` nobody. `"default"` lifts a stored rule.',
            needs_visit=False,
        ),
    ] = None
    readers: Annotated[
        tuple[str, ...] | None, Option("The only groups that may find its pages.", needs_visit=False)
    ] = None
    render: Annotated[bool, Option("Run its pages' scripts in Chromium.")] = False
    application: Annotated[
        str | None, Option('The application that it runs, in place of the one recognised. `"none"` applies no rules.')
    ] = None
    page_directives: Annotated[
        Literal["obey", "ignore"],
        Option("Whether noindex and nofollow count. To ignore them, name one host and its `owner`."),
    ] = "obey"
    archives: Annotated[bool | None, Option("In place of `INTRANET_ARCHIVES`.")] = None
    ocr: Annotated[str | None, Option("In place of `INTRANET_OCR`.")] = None
    owner: Annotated[
        str | None,
        Option("A label for the inventory, and for splitting reports.", needs_visit=False),
    ] = None

    delay: Annotated[
        _Seconds | None,
        Option("In place of `DOWNLOAD_DELAY`. A longer Crawl-delay still holds.", "server", needs_visit=False),
    ] = None
    concurrency: Annotated[
        _Count | None, Option("In place of `CONCURRENT_REQUESTS_PER_DOMAIN`.", "server", needs_visit=False)
    ] = None
    every: Annotated[
        _Interval | None,
        Option("Seconds between its visits, with `watch` or `CLOSESPIDER_TIMEOUT`.", "server", needs_visit=False),
    ] = None
    max_pages: Annotated[
        _Count | None, Option("The most pages to fetch in one visit. The rest keep their records.", "server")
    ] = None
    kind: Annotated[
        Literal["site", "device"] | None, Option("What it is, whatever its front page suggests.", "server")
    ] = None

    auth: Annotated[
        _Auth | None,
        Option("How to log in. Leave it out for FTP, SMB, or whichever scheme a web server asks for.", "login"),
    ] = None
    user: Annotated[str | None, Option("The account.", "login", _WITH_USER)] = None
    password_env: Annotated[
        str | None, Option("The environment variable that holds the password or token.", "login", _WITH_SECRET)
    ] = None
    password_file: Annotated[str | None, Option("The file that holds it.", "login", _WITH_SECRET)] = None
    read_only: Annotated[
        bool, Option("The account cannot change anything, so links are followed as for a guest.", "login")
    ] = False
    login_url: Annotated[str | None, Option("The page with the login form.", "login", _WITH_SESSION)] = None
    sign_on_hosts: Annotated[
        tuple[str, ...], Option("Other servers that take part in the login.", "login", _WITH_SESSION)
    ] = ()
    user_field: Annotated[
        str | None, Option("The form's field for the user, if the wrong one is picked.", "login", ("form",))
    ] = None
    password_field: Annotated[str | None, Option("The same for the password.", "login", ("form",))] = None
    form_fields: Annotated[dict[str, str], Option("Further fields to send.", "login", ("form",))] = {}
    header_name: Annotated[
        str | None, Option("The header for the token, if not `Authorization`.", "login", ("header",))
    ] = None
    header_prefix: Annotated[str | None, Option("A word before the token, such as `Bearer`.", "login", ("header",))] = (
        None
    )
    cookie_file: Annotated[str | None, Option("Cookies exported from a browser.", "login", ("cookies",))] = None
    client_cert: Annotated[str | None, Option("A client certificate, as a PEM file.", "login")] = None
    client_key: Annotated[str | None, Option("Its key, if that is in another file.", "login")] = None
    client_key_password_env: Annotated[
        str | None, Option("The environment variable that holds the key's password.", "login")
    ] = None
    allow_plaintext: Annotated[
        bool, Option("Send the password without TLS to an FTP server that has offered TLS before.", "login")
    ] = False

    ca_file: Annotated[str | None, Option("A PEM file of authorities to trust besides the system's.", "trust")] = None
    fingerprint: Annotated[
        str | None,
        Option("The one certificate to accept, as `openssl x509 -noout -fingerprint -sha256` prints it.", "trust"),
    ] = None
    verify: Annotated[bool, Option("`false` sends credentials whatever the certificate.", "trust")] = True

    @property
    def has_login(self) -> bool:
        return self.has_secret or bool(self.client_cert)

    @property
    def has_secret(self) -> bool:
        """Whether its login sends something to the server: a password, a ticket, a token or cookies."""
        return bool(self.auth or self.user)

    @property
    def pinned(self) -> bytes | None:
        return bytes.fromhex(_digits_of(self.fingerprint)) if self.fingerprint else None


_OPTIONS = options_of(Site)
_LOGIN_OPTIONS = {name for name, option in _OPTIONS.items() if option.group == "login"}
_TRUST_OPTIONS = {name for name, option in _OPTIONS.items() if option.group == "trust"}
_SERVER_OPTIONS = {name for name, option in _OPTIONS.items() if option.group == "server"}


class Sites:
    """Finds the options for a URL. Where patterns overlap, the most specific one wins each option.

    The options of a login are the exception: they all come from one pattern, so that two logins are never mixed.
    So do those that say which certificate to trust.
    """

    def __init__(self, table: Mapping[str, Any]) -> None:
        self.table = {pattern.strip(): options for pattern, options in table.items()}
        try:
            self._patterns = TargetSet(self.table)
            parsed = {target.text: _parse(target, self.table[target.text]) for target in self._patterns}
        except ConfigError as error:
            raise ConfigError(f"INTRANET_SITES: {error}") from None
        self.as_written = parsed  # each pattern's own options, with nothing merged in
        self._matching = lru_cache(maxsize=4096)(self._find_matching)
        self._merged = lru_cache(maxsize=4096)(self._merge)

    def options(self, url: str, address: str | None = None) -> Site:
        if not self.table:
            return self._merged((), None)
        origin, path = urls.split(urls.identity(url))
        patterns = tuple(t.text for t in self._matching(origin, address) if t.names_path(path))
        return self._merged(patterns, self.login_pattern(url) if patterns else None)

    def for_reading(self, origin: str, address: str | None) -> dict[tuple[str, str], Any]:
        """By pattern and name, the options that bear on what a visit to a server finds."""
        patterns = [target.text for target in self._matching(origin, address)]
        given = {(pattern, name): value for pattern in patterns for name, value in self.table[pattern].items()}
        return {key: value for key, value in given.items() if _OPTIONS[key[1]].needs_visit}

    def login_pattern(self, url: str) -> str | None:
        """The pattern whose login may go to a URL."""
        return next((target.text for target in self._logins_naming(url) if allows_login(target, url)), None)

    def withheld_login(self, url: str) -> Target | None:
        """The pattern whose password or other secret would go to a URL, but for the URL's scheme."""
        for target in self._logins_naming(url):
            if self.as_written[target.text].has_secret and not allows_login(target, url):
                return target
        return None

    def warn_of_idle_options(self) -> None:
        for target in self._patterns:
            idle = sorted(_SERVER_OPTIONS & self.table[target.text].keys())
            if idle and target.url and not target.is_whole_server:
                message = "INTRANET_SITES: %s: %s can only be set for a whole server, as %s/, and so is ignored here"
                logger.warning(message, target.text, ", ".join(idle), urls.split(target.url)[0])

    def _logins_naming(self, url: str) -> list[Target]:
        """The most specific comes first. Each names the URL's own host: sharing an address is not enough."""
        origin, path = urls.split(urls.identity(url))
        targets = reversed(self._matching(origin, None))
        return [target for target in targets if self.as_written[target.text].has_login and target.names_path(path)]

    def _find_matching(self, origin: str, address: str | None) -> list[Target]:
        found = self._patterns.matching(urls.parse_origin(origin), address)
        return sorted(found, key=lambda target: target.specificity)

    def _merge(self, patterns: tuple[str, ...], login: str | None) -> Site:
        trust = next((pattern for pattern in reversed(patterns) if _TRUST_OPTIONS & self.table[pattern].keys()), None)
        merged = {
            name: value
            for pattern in patterns
            for name, value in self.table[pattern].items()
            if (pattern == login or name not in _LOGIN_OPTIONS) and (pattern == trust or name not in _TRUST_OPTIONS)
        }
        return msgspec.convert(merged, Site, strict=False)


def allows_login(pattern: Target, url: str) -> bool:
    """Whether a login may go to a URL on a server that a site's pattern, or one of its `sign_on_hosts`, covers.

    Only https is implied, so nothing goes unencrypted, or to a file server, unless the pattern names that scheme.
    """
    named = urls.origin_of(pattern.url).scheme if pattern.url else "https"
    scheme = urls.origin_of(url).scheme
    return scheme == named or (named, scheme) == ("http", "https")


def _parse(target: Target, options: object) -> Site:
    if isinstance(options, Mapping) and "password" in options:
        raise ConfigError(f"{target.text}: settings hold no password; use password_env or password_file")
    if isinstance(options, Mapping) and isinstance(readers := options.get("readers"), str):
        raise ConfigError(f'{target.text}: readers is a list of groups; write readers = ["{readers}"]')
    try:
        site = msgspec.convert(options, Site, strict=False)
        _check_login(target, site)
        _check_sign_on(target, site)
        _check_tls(target, site)
        _check_options(target, site)
    except (msgspec.ValidationError, ConfigError) as error:
        raise ConfigError(f"{target.text}: {error}") from None
    return site


def _check_options(target: Target, site: Site) -> None:
    if site.readers is not None and site.publish not in (None, False):
        raise ConfigError("publish shows its pages to everyone, and readers to some groups; give one of them")
    if "#" in target.text and (site.publish is not None or site.readers is not None):
        raise ConfigError("publish and readers take a site, a folder or a page, and not what follows its #")
    if any(not group.strip() or "," in group or group.strip() == ANY_GROUP for group in site.readers or ()):
        raise ConfigError('readers is a list of groups, such as ["hr", "board"]; publish shows pages to everyone')
    if site.page_directives == "ignore" and (target.size > 1 or target.suffix or not site.owner):
        raise ConfigError('page_directives = "ignore" is for one named host, with the owner who has agreed to it')


def _check_login(target: Target, site: Site) -> None:
    if site.has_login and (target.size > 1 or target.suffix):
        raise ConfigError("credentials go to one named host, never to a range")
    for name, option in _OPTIONS.items():
        if option.auth and getattr(site, name) and site.auth not in option.auth:
            kinds = " or ".join(f'"{auth}"' for auth in option.auth if auth)
            raise ConfigError(f"{name} needs auth = {kinds}")
    if site.read_only and not site.has_login:
        raise ConfigError("read_only describes the account of a login; put it under the same pattern as that login")
    if site.auth not in (None, "basic") and target.url and not urls.scheme_of(target.url).is_web:
        raise ConfigError("an FTP or SMB login takes a user and a password, and no auth")
    if site.password_env and site.password_file:
        raise ConfigError("give password_env or password_file, not both")
    has_password = bool(site.password_env or site.password_file)
    if not site.user and (site.auth in ("basic", "digest", "ntlm", "form") or (has_password and site.auth != "header")):
        raise ConfigError("the login needs a user")
    if not has_password and (site.auth == "header" or (site.user and site.auth != "negotiate")):
        raise ConfigError("the login needs password_env or password_file, to say where its secret is")
    if site.auth == "cookies" and not site.cookie_file:
        raise ConfigError('auth = "cookies" needs cookie_file')
    if site.header_name and not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", site.header_name, re.ASCII):
        raise ConfigError(f"header_name {site.header_name!r} is not a header's name")


def _check_sign_on(target: Target, site: Site) -> None:
    hosts = TargetSet(site.sign_on_hosts)
    for host in hosts:
        if host.size > 1 or host.suffix:
            raise ConfigError(f"sign_on_hosts: {host.text}: credentials go to one named host, never to a range")
    if not site.login_url:
        return
    url = urls.resolve(site.login_url)
    if not url or not url.startswith(urls.WEB):
        raise ConfigError(f"login_url {site.login_url!r} is not a whole http or https URL")
    origin = urls.origin_of(url)
    if not any(allows_login(pattern, url) for pattern in (target, *hosts.matching(origin))):
        is_own_host = origin.host == (target.name or str(target.first))
        advice = f'write the pattern as "{origin}"' if is_own_host else f'add "{origin}" to sign_on_hosts'
        raise ConfigError(f"login_url is http, and this login goes over https only; to send it unencrypted, {advice}")


def _digits_of(fingerprint: str) -> str:
    """openssl prints it as `sha256 Fingerprint=AB:CD:...`."""
    return fingerprint.rpartition("=")[2].replace(":", "").strip()


def _check_tls(target: Target, site: Site) -> None:
    if site.fingerprint and not re.fullmatch(r"[0-9A-Fa-f]{64}", _digits_of(site.fingerprint)):
        raise ConfigError("fingerprint is the certificate's SHA-256: 64 hexadecimal digits, with or without colons")
    if sum([bool(site.ca_file), bool(site.fingerprint), not site.verify]) > 1:
        raise ConfigError("give only one of ca_file, fingerprint and verify = false")
    if (site.client_key or site.client_key_password_env) and not site.client_cert:
        raise ConfigError("client_key and client_key_password_env need client_cert")
    if site.client_cert and target.url and not target.url.startswith("https:"):
        raise ConfigError("client_cert needs an https site")
    is_ftp_login = site.has_login and target.url and target.url.startswith("ftp:")
    if site.allow_plaintext and not is_ftp_login:
        raise ConfigError("allow_plaintext goes with a login, under a pattern that starts with ftp://")
