"""Targets: the ranges, names and URLs that the user wrote, and what each of them covers."""

import ipaddress
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, replace
from urllib.parse import unquote

from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import shares, urls
from intranet_crawler.scope.schemes import SCHEMES_IN_WORDS
from intranet_crawler.scope.urls import Origin

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_WEB_TWINS = {("http", 80), ("https", 443)}
_LOGIN = re.compile(r"://[^/?]*@")
_WITH_PORT = re.compile(r"(?:\[(?P<bracketed>.+)\]|(?P<plain>[^:]+)):(?P<port>\d+)")
_LIKE_ADDRESSES = re.compile(r"[\d.*/-]+|\d+(\.\d+){3}[/-].*|.*:.*:.*")
_FILE_NAME = re.compile(r"./.*\.[A-Za-z]\w{0,4}$")  # below a share
_NAME = re.compile(r"[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?(\.[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?)*")


@dataclass(frozen=True, slots=True)
class Target:
    """Addresses from `first` to `last`, a `name`, or every name that ends in `suffix`; a `url` narrows it further."""

    text: str
    first: Address | None = None
    last: Address | None = None
    name: str | None = None
    suffix: str | None = None
    port: int | None = None
    url: str | None = None

    @property
    def size(self) -> int:
        """How many addresses it spans. A name counts as one."""
        return int(self.last) - int(self.first) + 1 if self.first and self.last else 1

    @property
    def is_swept(self) -> bool:
        return not (self.url or self.suffix)

    @property
    def path(self) -> str:
        return urls.identity(urls.split(self.url)[1]) if self.url else "/"

    @property
    def is_whole_server(self) -> bool:
        return self.path == "/"

    @property
    def is_url_by_number(self) -> bool:
        """Such a URL is that host alone, where a bare address or a range takes in the names that resolve to it."""
        return bool(self.url and self.first)

    @property
    def folder(self) -> str:
        return self.path.partition("?")[0].rpartition("/")[0] + "/"

    @property
    def ports(self) -> list[int | None]:
        """Those that it covers, where None is any."""
        is_web_default = self.url and (urls.origin_of(self.url).scheme, self.port) in _WEB_TWINS
        return [80, 443] if is_web_default else [self.port]

    @property
    def specificity(self) -> tuple[int, ...]:
        """Greater for the target that covers less."""
        form = 0 if self.size > 1 else 1 if self.suffix else 3 if self.name else 2
        return len(self.path), form, -self.size, len(self.suffix or ""), self.port is not None, self.url is not None

    def spans(self, address: Address | None) -> bool:
        if not (address and self.first and self.last) or address.version != self.first.version:
            return False
        return int(self.first) <= int(address) <= int(self.last)

    def covers_port(self, origin: Origin) -> bool:
        if not self.url:
            return self.port in (None, origin.port)
        own = urls.origin_of(self.url)
        ours, theirs = (own.scheme, own.port), (origin.scheme, origin.port)
        return ours == theirs or {ours, theirs} == _WEB_TWINS

    def names_path(self, path: str, *, ignore_case: bool = False) -> bool:
        """As a pattern, a URL means that page and what is below it, never its neighbours."""
        own = self.path
        if self.url and urls.scheme_of(self.url).has_shares:
            own = unquote(own).lower()
            path = unquote(path).lower()
        elif ignore_case:
            own = own.lower()
            path = path.lower()
        return path.startswith(own) and (own.endswith("/") or path[len(own) : len(own) + 1] in ("", "/", "?", "&"))


def parse_target(text: str) -> Target:
    if _LOGIN.search(text):
        shown = _LOGIN.sub("://", text)
        raise ConfigError(f"{shown!r} is given with a user or password; put the login in INTRANET_SITES")
    try:
        return _parse(text.strip())
    except ValueError as error:
        raise ConfigError(f"{text!r} is not an address, range, host name or URL: {error}") from None


def _parse(text: str) -> Target:
    if text.startswith("\\"):
        return _parse_share(text)
    if "://" in text:
        return _parse_url(text)
    host, port = text, None
    if match := _WITH_PORT.fullmatch(text):
        host, port = match["bracketed"] or match["plain"], int(match["port"])
        if not 0 < port < 65536:
            raise ValueError("a port is a number from 1 to 65535")
    if host.startswith("[") and host.endswith("]"):
        host = host[1:-1]
    if _LIKE_ADDRESSES.fullmatch(host):
        first, last = _parse_addresses(host)
        return Target(text, first=first, last=last, port=port)
    if host.startswith("*."):
        return Target(text, suffix="." + _parse_name(host[2:]), port=port)
    return Target(text, name=_parse_name(host), port=port)


def _parse_share(text: str) -> Target:
    url = shares.url_of(text)
    if url is None:
        raise ValueError(r"a share is written smb://host/share/, or '\\host\share' in quotes")
    return replace(_parse_url(url), text=text)


def _parse_url(text: str) -> Target:
    url = urls.normalize(text)
    if url is None:
        raise ValueError("the URL is malformed")
    if not url.startswith(urls.FETCHABLE):
        raise ValueError(f"only {SCHEMES_IN_WORDS} is crawled")
    origin = urls.origin_of(url)
    if "*" in origin.host:
        raise ValueError("a URL cannot hold a wildcard; write *.corp.example alone")
    url = re.sub(r"/\*+$", "/", url)  # a folder means all that is in it anyway
    address = urls.parse_address(origin.host)
    if urls.scheme_of(url).has_shares and not url.endswith("/") and not _FILE_NAME.search(urls.split(url)[1]):
        url += "/"  # Windows writes a folder with no final slash, and the folder above it is not meant
    host = Target(text, first=address, last=address) if address else Target(text, name=origin.host.rstrip("."))
    return replace(host, port=origin.port, url=url)


def _parse_name(host: str) -> str:
    if "/" in host:
        raise ValueError(f"a URL starts with one of {', '.join(urls.FETCHABLE)}")
    url = None if re.search(r"[\s@?#:\\]", host) else urls.resolve(f"http://{host}/")
    name = urls.origin_of(url).host.rstrip(".") if url else ""
    if not _NAME.fullmatch(name) or urls.parse_address(name):
        raise ValueError("a host name holds letters, digits, hyphens and dots")
    return name


def _parse_addresses(text: str) -> tuple[Address, Address]:
    if stars := re.fullmatch(r"((?:\d+\.){1,3})\*(?:\.\*)*", text):
        given = stars[1].count(".")
        text = stars[1] + ".".join("0" * (4 - given)) + f"/{8 * given}"
    if "/" in text:
        base, _, mask = text.partition("/")
        address = _parse_address(base)
        if address.version == 4 and ":" in base and mask.isdecimal() and 96 <= int(mask) <= 128:
            mask = str(int(mask) - 96)  # IPv4 written as IPv6
        try:
            network = ipaddress.ip_network(f"{address}/{mask}", strict=False)
        except ValueError:
            raise ValueError(f"/{mask} is not a netmask or a prefix length up to {address.max_prefixlen}") from None
        return network[0], network[-1]
    start, dash, end = text.partition("-")
    first = _parse_address(start)
    if not dash:
        return first, first
    separator = "." if first.version == 4 else ":"
    last = _parse_address(end if separator in end else f"{start.rpartition(separator)[0]}{separator}{end}")
    if last.version != first.version or int(last) < int(first):
        raise ValueError("the range ends before it starts")
    return first, last


def _parse_address(text: str) -> Address:
    # Spreadsheets pad with zeros so that addresses sort; people read those as decimal.
    unpadded = text if ":" in text else re.sub(r"\b0+(?=\d)", "", text)
    address = urls.parse_address(unpadded)
    if address is None or "%" in text:
        raise ValueError(f"{text!r} is not an IP address")
    return address


class TargetSet:
    """Many targets, indexed so that a long list costs no more than its ranges."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._targets = [parse_target(text) for text in dict.fromkeys(texts)]
        self._exact: dict[Address | str | None, list[Target]] = defaultdict(list)
        self._wide: list[Target] = []
        for target in self._targets:
            if target.suffix or target.size > 1:
                self._wide.append(target)
            else:
                self._exact[target.name or target.first].append(target)
        self._suffixes = tuple(target.suffix for target in self._wide if target.suffix)
        self.names = {target.name for target in self._targets if target.name}
        self.has_addresses = any(target.first and not target.url for target in self._targets)

    def __iter__(self) -> Iterator[Target]:
        return iter(self._targets)

    def __len__(self) -> int:
        return len(self._targets)

    def matching(self, origin: Origin, address: str | None = None) -> list[Target]:
        """The targets that cover a server, by its host or by the address that its name resolves to."""
        return [target for target in self.on_host(origin.host, address) if target.covers_port(origin)]

    def on_host(self, host: str, address: str | None = None) -> list[Target]:
        """As `matching`, on any port."""
        name = host.rstrip(".")
        ip = urls.parse_address(host) or (urls.parse_address(address) if address else None)
        found = [*self._exact.get(name, ()), *self._exact.get(ip, ())]
        return found + [t for t in self._wide if t.spans(ip) or (t.suffix and name.endswith(t.suffix))]

    def names_among(self, names: Set[str]) -> set[str]:
        """Those that a target spells, or that are below a wildcard."""
        below = (name for name in names if name.endswith(self._suffixes)) if self._suffixes else ()
        return {*(names & self.names), *below}

    def naming(self, url: str, address: str | None = None) -> Target | None:
        """The most specific target that takes in a URL, read as a pattern."""
        origin, path = urls.split(urls.identity(url))
        found = [t for t in self.matching(urls.parse_origin(origin), address) if t.names_path(path)]
        return max(found, key=lambda target: target.specificity, default=None)
