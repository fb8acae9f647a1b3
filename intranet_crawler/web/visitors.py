"""Who is asking, in which language, and at which address they reach us."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address

from aiohttp import HttpVersion10, hdrs, web

from intranet_crawler.access.permission import GUEST, Viewer
from intranet_crawler.web.translations import language_for

_SIGN_OF_A_PROXY = re.compile(r"forward|^via$|(?:real|client|connecting)-ip|^x-original-", re.I)


@dataclass(frozen=True)
class Proxy:
    """A reverse proxy that signs people in, and names their groups in a header."""

    groups_header: str
    addresses: tuple[IPv4Network | IPv6Network, ...] = ()  # with none, it is on loopback

    def viewer_of(self, request: web.Request) -> Viewer:
        given = request.headers.getall(self.groups_header, [])
        # With two, the proxy has passed on the visitor's own, and nothing tells which is which.
        if len(given) != 1 or not self._is_at(request.remote):
            return GUEST
        groups = (group.strip() for group in given[0].encode(errors="replace").decode().split(","))
        return Viewer(frozenset(filter(None, groups)))

    def _is_at(self, remote: str | None) -> bool:
        if not remote:
            return False
        address = ip_address(remote)
        return any(address in network for network in self.addresses) if self.addresses else address.is_loopback


@dataclass(frozen=True)
class Visitor:
    viewer: Viewer
    language: str
    home: str  # the URL of our front page, as their browser knows it


def came_through_a_proxy(request: web.Request) -> bool:
    """Unless it is told to, nginx adds no header. But it then asks in HTTP/1.0, as no browser does."""
    return request.version == HttpVersion10 or any(map(_SIGN_OF_A_PROXY.search, request.headers))


def visitor_of(request: web.Request, proxy: Proxy | None) -> Visitor:
    headers = request.headers
    # Whoever forges these only misleads themselves, so they need no trusted proxy.
    scheme = headers.get(hdrs.X_FORWARDED_PROTO, request.scheme)
    host = headers.get(hdrs.X_FORWARDED_HOST) or headers.get(hdrs.HOST, "localhost")
    folder = headers.get("X-Forwarded-Prefix", "").rstrip("/")
    return Visitor(
        viewer=proxy.viewer_of(request) if proxy else GUEST,
        language=language_for(headers.get(hdrs.ACCEPT_LANGUAGE, "")),
        home=f"{scheme}://{host}{folder}/",
    )
