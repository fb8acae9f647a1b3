"""Who is asking, in which language, and at which address they reach us."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_address

from aiohttp import HttpVersion10, hdrs, web

from intranet_crawler.access.permission import GUEST, Viewer
from intranet_crawler.scope.urls import parse_address
from intranet_crawler.web.group_lists import group_names
from intranet_crawler.web.translations import language_for

_SIGN_OF_A_PROXY = re.compile(r"forward|^via$|(?:real|client|connecting)-ip|^x-original-", re.I)


@dataclass(frozen=True)
class Proxy:
    """A reverse proxy. It may sign people in, and name their groups in a header."""

    groups_header: str | None
    addresses: tuple[IPv4Network | IPv6Network, ...] = ()  # with none, it is on loopback

    def viewer_of(self, request: web.Request) -> Viewer:
        given = request.headers.getall(self.groups_header, []) if self.groups_header else []
        # With two, the proxy has passed on the visitor's own, and nothing tells which is which.
        if len(given) != 1 or not self.is_at(request.remote):
            return GUEST
        return Viewer(group_names(given[0].encode(errors="replace").decode()))

    def is_at(self, remote: str | None) -> bool:
        if not remote:
            return False
        address = ip_address(remote)
        return any(address in network for network in self.addresses) if self.addresses else address.is_loopback


@dataclass(frozen=True)
class AccountMenu:
    """What every page shows of sign-in."""

    sign_in_page: str
    form_token: str
    name: str | None  # None for a guest
    is_unchecked: bool  # they have a session, but count as a guest until the directory answers

    @property
    def is_signed_out(self) -> bool:
        return not (self.name or self.is_unchecked)


@dataclass(frozen=True)
class Visitor:
    viewer: Viewer
    language: str
    home: str  # the URL of our front page, as their browser knows it
    account: AccountMenu | None = None  # None where nobody can sign in
    is_admin: bool = False


def came_through_a_proxy(request: web.Request) -> bool:
    """Unless it is told to, nginx adds no header. But it then asks in HTTP/1.0, as no browser does."""
    return request.version == HttpVersion10 or any(map(_SIGN_OF_A_PROXY.search, request.headers))


def is_from_this_machine(request: web.Request) -> bool:
    address = parse_address(request.remote or "")
    return bool(address and address.is_loopback)


def is_encrypted(request: web.Request, proxy: Proxy | None) -> bool:
    """Or it needs no encryption. A proxy is taken to have ended TLS, unless it says otherwise."""
    if request.headers.get(hdrs.X_FORWARDED_PROTO, "").lower() == "http":
        return False
    return request.secure or is_from_this_machine(request) or bool(proxy and proxy.is_at(request.remote))


def client_address(request: web.Request, proxy: Proxy | None) -> str:
    """Only a proxy that was named is believed, and only in what it added itself."""
    hops = ",".join(request.headers.getall(hdrs.X_FORWARDED_FOR, [])).split(",")
    address = request.remote or ""
    while hops and proxy and proxy.addresses and proxy.is_at(address):
        earlier = parse_address(hops.pop().strip())
        if earlier is None:
            break
        address = str(earlier)
    return address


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
