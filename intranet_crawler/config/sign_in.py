"""INTRANET_SIGN_IN: how people sign in to the web pages. Its secrets are read only by what uses them."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import msgspec

from intranet_crawler.access.permission import ANY_GROUP
from intranet_crawler.config import values
from intranet_crawler.config.declaration import setting_type
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import urls

_SCHEME_AT_PORT: dict[int | None, str] = {389: "ldap", 636: "ldaps", 3268: "ldap", 3269: "ldaps"}


class SignInOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    admins: frozenset[str] = frozenset()  # the groups that see the inventory
    required: bool = False  # there are no guests
    ca_file: str | None = None
    database: str | None = None  # the file of sessions and tokens


class LdapOptions(SignInOptions, frozen=True, kw_only=True):
    ldap: str | tuple[str, ...]
    base: str
    user: str | None = None  # the account that looks people up; without one, that is done anonymously
    password_env: str | None = None
    password_file: str | None = None
    # Active Directory needs neither of these.
    user_attribute: str = "uid"
    group_base: str | None = None

    @property
    def servers(self) -> list[str]:
        return values.strings(self.ldap)


class OidcOptions(SignInOptions, frozen=True, kw_only=True):
    oidc: str  # the issuer
    client_id: str
    client_secret_env: str | None = None
    client_secret_file: str | None = None
    groups_claim: str = "groups"
    scopes: tuple[str, ...] | None = None


@setting_type("table")
def parse_sign_in(value: Any) -> LdapOptions | OidcOptions | None:
    if value is None or value == "":
        return None
    if not isinstance(value, Mapping | str):
        raise ConfigError("it is a table; in a TOML file, write [INTRANET_SIGN_IN] above its options")
    options = values.table(value)
    _check_names(options)
    try:
        if "ldap" in options:
            return _checked_ldap(msgspec.convert(options, LdapOptions, strict=False))
        return _checked_oidc(msgspec.convert(options, OidcOptions, strict=False))
    except msgspec.ValidationError as error:
        raise ConfigError(str(error)) from None


def is_safe_for_secrets(url: str) -> bool:
    """Whether it is HTTPS, or never leaves this machine."""
    resolved = urls.resolve(url)
    if resolved is None or not resolved.startswith(urls.WEB):
        return False
    host = urls.origin_of(resolved).host
    address = urls.parse_address(host)
    is_loopback = address.is_loopback if address else host == "localhost"
    return resolved.startswith("https:") or is_loopback


def _check_names(options: Mapping[str, Any]) -> None:
    if ("ldap" in options) == ("oidc" in options):
        raise ConfigError("give either ldap, the URL of a directory, or oidc, the issuer of an OpenID Connect provider")
    for name in options:
        if name in ("password", "client_secret"):
            raise ConfigError(f"settings hold no secret; use {name}_env or {name}_file")
    admins = options.get("admins")
    if isinstance(admins, str):
        raise ConfigError(f'admins is a list of groups; write admins = ["{admins}"]')
    if isinstance(admins, list | tuple) and ANY_GROUP in admins:
        raise ConfigError("admins is a list of groups, and takes no wildcard")


def _checked_ldap(options: LdapOptions) -> LdapOptions:
    if not options.servers:
        raise ConfigError("ldap names no server")
    for url in options.servers:
        if not _is_ldap_url(url):
            raise ConfigError(f"ldap: {url!r} is not a URL such as ldaps://dc.corp.example")
        parts = urlsplit(url)
        if (scheme := _SCHEME_AT_PORT.get(parts.port, parts.scheme)) != parts.scheme:
            raise ConfigError(f"ldap: port {parts.port} goes with {scheme}://, so write {scheme}://{parts.netloc}")
    for name, base in (("base", options.base), ("group_base", options.group_base)):
        if base is not None and "=" not in base:
            raise ConfigError(f"{name}: {base!r} is not a distinguished name such as DC=corp,DC=example")
    if any("," in group for group in options.admins):
        raise ConfigError('admins takes the names of groups; for CN=it,DC=corp, write "it"')
    if options.password_env and options.password_file:
        raise ConfigError("give password_env or password_file, not both")
    if bool(options.user) != bool(options.password_env or options.password_file):
        raise ConfigError("give user together with password_env or password_file")
    return options


def _is_ldap_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = bool((parts.hostname or "").encode("idna")) and parts.port != 0
    except ValueError:
        return False
    has_more = bool(parts.username or parts.path.strip("/") or parts.query)
    return parts.scheme in ("ldap", "ldaps") and has_host and not has_more


def _checked_oidc(options: OidcOptions) -> OidcOptions:
    if not is_safe_for_secrets(options.oidc):
        raise ConfigError(f"oidc: {options.oidc!r} is not an issuer's URL such as https://login.corp.example")
    if bool(options.client_secret_env) == bool(options.client_secret_file):
        raise ConfigError("give one of client_secret_env and client_secret_file")
    return options
