"""A cookie jar after RFC 6265. It needs no public suffix list, so `Domain=intranet` and `Domain=.corp` work."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import inf

from intranet_crawler.scope import urls
from intranet_crawler.scope.urls import Origin
from intranet_crawler.text.http_dates import parse_http_date

MAX_COOKIE_SIZE = 4096
MAX_PER_DOMAIN = 60
MAX_DOMAINS = 5000
_MAX_HEADER = 32 * 1024

_MAX_AGE = re.compile(r"-?[0-9]{1,18}")


@dataclass(slots=True, frozen=True, kw_only=True, repr=False)
class Cookie:
    name: str
    value: str
    domain: str  # with no leading dot
    path: str = "/"
    host_only: bool = True
    secure: bool = False
    expires: float = inf

    def suits(self, origin: Origin, path: str) -> bool:
        if (self.host_only and origin.host != self.domain) or (self.secure and origin.scheme != "https"):
            return False
        own = self.path
        return path.startswith(own) and (own.endswith("/") or path[len(own) : len(own) + 1] in ("", "/", "?"))


class CookieJar:
    """When it is full, the cookies that were set longest ago make way."""

    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._domains: dict[str, dict[tuple[str, str], Cookie]] = {}
        for cookie in cookies:
            self.add(cookie)

    def __bool__(self) -> bool:
        return bool(self._domains)

    def __iter__(self) -> Iterator[Cookie]:
        return (cookie for cookies in self._domains.values() for cookie in cookies.values())

    def add(self, cookie: Cookie) -> None:
        cookies = self._domains.pop(cookie.domain, {})
        cookies.pop((cookie.name, cookie.path), None)
        if cookie.expires > time.time():
            cookies[cookie.name, cookie.path] = cookie
        if len(cookies) > MAX_PER_DOMAIN:
            del cookies[next(iter(cookies))]
        if cookies:
            self._domains[cookie.domain] = cookies
        if len(self._domains) > MAX_DOMAINS:
            del self._domains[next(iter(self._domains))]

    def receive(self, origin: Origin, path: str, set_cookie_headers: Iterable[str], date: str = "") -> None:
        """As in Chromium, `Expires` is measured against the server's `date`, since its clock may be hours off."""
        server_time = parse_http_date(date)
        lag = 0 if server_time is None else time.time() - server_time
        for header in set_cookie_headers:
            if cookie := parse_cookie(header, origin.host, path, lag):
                self.add(cookie)

    def matching(self, origin: Origin, path: str) -> list[Cookie]:
        """The cookies for a request, longest path first (5.4)."""
        now = time.time()
        found = [
            cookie
            for domain in domains_of(origin.host)
            if domain in self._domains
            for cookie in self._domains[domain].values()
            if cookie.expires > now and cookie.suits(origin, path)
        ]
        return sorted(found, key=lambda cookie: -len(cookie.path))

    def header(self, origin: Origin, path: str, given: str = "") -> str:
        """The Cookie header for a request. The cookies in `given` are kept, and win over ours of the same name."""
        pairs = [pair.strip() for pair in given.split(";") if pair.strip()]
        taken = {pair.partition("=")[0] for pair in pairs}
        room = _MAX_HEADER
        for cookie in self.matching(origin, path):
            room -= len(cookie.name) + len(cookie.value)
            if cookie.name not in taken and room > 0:
                pairs.append(f"{cookie.name}={cookie.value}" if cookie.name else cookie.value)
        return "; ".join(pairs)


@lru_cache(maxsize=4096)
def domains_of(host: str) -> tuple[str, ...]:
    """The domains whose cookies a host may set and get (5.1.3)."""
    if urls.parse_address(host):
        return (host,)
    labels = host.split(".")
    return tuple(".".join(labels[start:]) for start in range(len(labels)))


def parse_cookie(header: str, host: str, request_path: str, lag: float = 0) -> Cookie | None:
    """What a Set-Cookie header sets (5.2 and 5.3), or None if it is to be ignored."""
    pair, *rest = header.split(";")
    name, value = pair.split("=", 1) if "=" in pair else ("", pair)
    if len(pair) > MAX_COOKIE_SIZE or not pair.strip(" \t="):
        return None
    attributes = {key.strip().lower(): text.strip() for key, _, text in (part.partition("=") for part in rest)}
    domain = attributes.get("domain", "").lower().removeprefix(".")
    if domain and domain not in domains_of(host):
        return None
    path = attributes.get("path", "")
    if not path.startswith("/"):
        path = request_path.partition("?")[0].rpartition("/")[0] or "/"
    return Cookie(
        name=name.strip(" \t"),
        value=value.strip(" \t"),
        domain=domain or host,
        path=path,
        host_only=not domain,
        secure="secure" in attributes,
        expires=_expiry(attributes, lag),
    )


def _expiry(attributes: dict[str, str], lag: float) -> float:
    if _MAX_AGE.fullmatch(attributes.get("max-age", "")):
        return time.time() + int(attributes["max-age"])
    expires = parse_http_date(attributes.get("expires", ""))
    return inf if expires is None else expires + lag
