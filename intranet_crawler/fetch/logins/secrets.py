"""Reads a site's secrets from the environment and from files. No message here ever quotes one."""

import os
import ssl
from dataclasses import dataclass
from importlib.util import find_spec

from intranet_crawler.config import values
from intranet_crawler.config.sites import Site, Sites
from intranet_crawler.errors import ConfigError, needs_extra
from intranet_crawler.fetch.http.cookies import Cookie, domains_of
from intranet_crawler.fetch.http.tls import Trust, unverified_context, verifying_context
from intranet_crawler.fetch.logins.cookie_file import parse_cookie_file
from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import parse_target


@dataclass(frozen=True, slots=True, repr=False)
class Secrets:
    password: str  # or a header's token; empty where the login has neither
    cookies: list[Cookie]
    trust: Trust  # what a server has to show before it gets any of this


def check_secrets(sites: Sites) -> None:
    """Raises ConfigError for a secret or a file that is missing, before the crawl starts."""
    for pattern, site in sites.as_written.items():
        if site.has_login or site.ca_file:
            load_secrets(pattern, site)


def load_secrets(pattern: str, site: Site) -> Secrets:
    try:
        if site.auth == "negotiate" and not (site.password_env or site.password_file) and not has_kerberos():
            raise ConfigError(needs_extra("a Kerberos ticket", "kerberos"))
        password = read_secret("password", site.password_env, site.password_file)
        return Secrets(password, _cookies(pattern, site), _trust(site))
    except ConfigError as error:
        raise ConfigError(f"INTRANET_SITES: {pattern}: {error}") from None


def has_kerberos() -> bool:
    return bool(find_spec("gssapi") and find_spec("krb5"))


def read_secret(name: str, variable: str | None, file: str | None) -> str:
    """What the option NAME_env or NAME_file points to. Empty if neither is given."""
    if variable:
        return _from_environment(f"{name}_env", variable)
    if not file:
        return ""
    if secret := _read(f"{name}_file", file).rstrip("\r\n"):
        return secret
    raise ConfigError(f"{name}_file {file} is empty")


def read_authorities(ca_file: str | None) -> ssl.SSLContext:
    try:
        return verifying_context(ca_file and _expand(ca_file))
    except OSError as error:
        raise ConfigError(f"ca_file {ca_file} {_file_problem(error)}") from None


def _from_environment(option: str, name: str) -> str:
    if value := os.environ.get(name):
        return value
    # What does not look like a variable's name may be the password itself, put there by mistake.
    shown = f"the environment variable {name}" if name.isidentifier() and name.isupper() else "its variable"
    raise ConfigError(f"{option}: {shown} is not set")


def _read(option: str, path: str) -> str:
    try:
        return values.path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"{option} {path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{option} {path} is not UTF-8 text") from None


def _cookies(pattern: str, site: Site) -> list[Cookie]:
    """A browser exports every site's cookies. Only this site's own are kept."""
    if not site.cookie_file:
        return []
    target = parse_target(pattern)
    host = urls.origin_of(target.url).host if target.url else target.name or str(target.first)
    try:
        cookies = parse_cookie_file(_read("cookie_file", site.cookie_file))
    except ValueError:
        raise ConfigError(f"cookie_file {site.cookie_file} is neither a cookies.txt nor a JSON export") from None
    if own := [c for c in cookies if c.domain == host or (not c.host_only and c.domain in domains_of(host))]:
        return own
    raise ConfigError(f"cookie_file {site.cookie_file} has no cookie for {host}")


def _trust(site: Site) -> Trust:
    context = unverified_context() if site.fingerprint or not site.verify else read_authorities(site.ca_file)
    if site.client_cert:
        variable = site.client_key_password_env
        # With no password at all, OpenSSL would ask on the terminal.
        password = _from_environment("client_key_password_env", variable) if variable else ""
        try:
            context.load_cert_chain(_expand(site.client_cert), site.client_key and _expand(site.client_key), password)
        except OSError as error:
            hint = "check client_key and client_key_password_env too"
            raise ConfigError(f"client_cert {site.client_cert} or its key {_file_problem(error)}; {hint}") from None
        context.post_handshake_auth = True  # for servers that ask only in some folders
    return Trust(context, site.pinned)


def _expand(path: str) -> str:
    return str(values.path(path))


def _file_problem(error: OSError) -> str:
    return "cannot be loaded as PEM" if isinstance(error, ssl.SSLError) else f"cannot be read: {error.strerror}"
