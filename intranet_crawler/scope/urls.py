"""The normal form of URLs: the browser's rules, less whatever gives one page many addresses."""

import ipaddress
import posixpath
import re
from functools import lru_cache
from string import ascii_letters, digits
from typing import NamedTuple

from ada_url import join_url

from intranet_crawler.scope.schemes import SCHEMES, Scheme

DEFAULT_PORTS = {name: scheme.port for name, scheme in SCHEMES.items()}
FETCHABLE = tuple(f"{name}://" for name in SCHEMES)
WEB = tuple(f"{name}://" for name, scheme in SCHEMES.items() if scheme.is_web)

_FOREIGN_TO_BROWSERS = ("ftps://", "smb://")
_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})")
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid|sessionid)=[^/;]*|/\((?:[A-Z]\([\w-]{16,}\))+\)(?=/)", re.I)
_LOOSELY_READ = re.compile(r"//|;|%2F|%5C")
_NOISE_PARAMETER = re.compile(
    r"(?:utm_\w+|gclid|fbclid|msclkid|mc_[ce]id|_ga|pk_(?:campaign|kwd)|mtm_\w+"
    r"|jsessionid|phpsessid|aspsessionid\w*|asp\.net_sessionid|cfid|cftoken|oscsid|zenid"
    r"|aspxautodetectcookiesupport)=.*"
    # These names also number sections and conference sessions, so the value has to look like a token.
    r"|(?:sid|sessid|session_?id)=(?=.*[a-z])(?=.*\d)[\w.-]{16,}",
    re.I,
)
# The column headings of folder listings: Apache's two spellings, and nginx's fancy index.
_SORT_QUERY = re.compile(r"C=[NMSD](?:[;&]O=[AD])?(?:[;&][FV]=\d)*|[NMSD]=[AD]")


class Origin(NamedTuple):
    scheme: str
    host: str  # an IPv6 address has no brackets here
    port: int

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"


def normalize(reference: str, base: str | None = None) -> str | None:
    """The URL that a link leads to, or None if a browser could not follow it."""
    url = resolve(reference, base)
    return _tidy(url) if url and url.startswith(FETCHABLE) else url


def resolve(reference: str, base: str | None = None) -> str | None:
    """As `normalize`, but with session ids and tracking parameters left in."""
    try:
        url = join_url(base or "about:blank", reference).partition("#")[0]
    except ValueError:
        return None
    if url.startswith(_FOREIGN_TO_BROWSERS):
        return _with_normal_origin(url)
    if "@" in url and url.startswith(FETCHABLE):
        # A password in a link must not reach the store.
        scheme, _, authority, path = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{path}"
    return url


def _with_normal_origin(url: str) -> str | None:
    """The host, the port and an empty path, treated as they are in a scheme that browsers know."""
    scheme, _, rest = url.partition("://")
    port = re.match(r"[^/?]*:(\d+)(?:[/?]|$)", rest)
    as_ftp = None if rest.startswith("/") else resolve(f"ftp://{rest}")
    if as_ftp is None:
        return None
    origin = Origin(scheme, origin_of(as_ftp).host, int(port[1]) if port else DEFAULT_PORTS[scheme])
    return f"{origin}{split(as_ftp)[1]}"


def _tidy(url: str) -> str:
    path, _, query = url.partition("?")
    while (";" in path or "/(" in path) and (shorter := _SESSION_IN_PATH.sub("", path)) != path:
        path = resolve(shorter) or shorter  # a session id may have hidden a ".."
    if not query:
        return path
    query = "&".join(part for part in dict.fromkeys(query.split("&")) if part and not _NOISE_PARAMETER.fullmatch(part))
    if not query or (path.endswith("/") and _SORT_QUERY.fullmatch(query)):
        return path
    return f"{path}?{query}"


def identity(url: str) -> str:
    """What all spellings of one URL have in common. Requests keep the site's own spelling, as some servers need."""
    if "%" in url:
        url = respell_escapes(url)
    if "&" in url:
        path, mark, query = url.partition("?")
        url = path + mark + "&".join(sorted(query.split("&"), key=lambda part: part.partition("=")[0]))
    return url


def respell_escapes(text: str) -> str:
    """Needless percent escapes decoded, and the rest in capitals (RFC 3986, 6.2.2)."""

    def respell(match: re.Match[str]) -> str:
        character = chr(int(match[1], 16))
        return character if character in _UNRESERVED else match[0].upper()

    return _ESCAPE.sub(respell, text)


def as_served(path: str) -> str:
    """A path as the most lenient servers read it: `%2F` is a slash, `//` is one, and `;parameters` do not count."""
    path, mark, query = path.partition("?")
    if not _LOOSELY_READ.search(path):
        return path + mark + query
    plain = re.sub(r"(?:/|%2F|%5C)+", "/", re.sub(r";[^/]*", "", path))
    return posixpath.normpath(plain).rstrip("/") + "/" * plain.endswith(("/", "/.", "/..")) + mark + query


def split(url: str) -> tuple[str, str]:
    """A fetchable URL in normal form, as its origin and its path with the query."""
    slash = url.index("/", url.index("//") + 2)
    return url[:slash], url[slash:]


@lru_cache(maxsize=4096)
def parse_origin(origin: str) -> Origin:
    scheme, _, authority = origin.partition("://")
    host, colon, port = authority.rpartition(":")
    if not colon or port.endswith("]"):
        return Origin(scheme, authority.strip("[]"), DEFAULT_PORTS[scheme])
    return Origin(scheme, host.strip("[]"), int(port))


def route_of(url: str) -> str:
    """The fragment, such as `#/page/3` or `#!page`, by which a page's script picks what to show. Else empty."""
    _, mark, fragment = url.partition("#")
    return mark + fragment if fragment.startswith(("/", "!")) else ""


def scheme_of(url: str) -> Scheme:
    return SCHEMES[url.partition(":")[0]]


def origin_of(url: str) -> Origin:
    return parse_origin(split(url)[0])


@lru_cache(maxsize=4096)
def parse_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The address that a host spells, or None for a name. IPv4 dressed as IPv6 counts as the IPv4 that it reaches."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def link_kind(url: str, page_origin: str) -> str:
    if url.startswith(page_origin) and url[len(page_origin)] == "/":
        return "internal"
    return "external" if url.startswith(FETCHABLE) else "other"
