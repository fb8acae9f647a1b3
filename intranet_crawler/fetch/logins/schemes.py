"""The ways to put credentials on a request, and the choice among those that a server offers."""

from typing import Protocol

from intranet_crawler.config.sites import Site
from intranet_crawler.fetch.http.client import Line
from intranet_crawler.fetch.logins.digest import Digest, best_digest
from intranet_crawler.fetch.logins.login import as_bytes, basic_token
from intranet_crawler.fetch.logins.offers import Offer, parse_offers, unanswered
from intranet_crawler.fetch.logins.secrets import has_kerberos
from intranet_crawler.fetch.logins.trail import Trail
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse
from intranet_crawler.scope import urls

# What each `auth` answers, best first. Windows servers take NTLM under either name.
_ANSWERS: dict[str | None, tuple[str, ...]] = {
    None: ("ntlm", "negotiate", "digest", "basic"),
    "ntlm": ("ntlm", "negotiate"),
    "negotiate": ("negotiate", "ntlm"),
    "digest": ("digest",),
    "basic": ("basic",),
}


class Scheme(Protocol):
    async def send(self, line: Line, request: FetchRequest, trail: Trail) -> FetchResponse: ...


class FixedHeader:
    def __init__(self, name: str, value: str) -> None:
        self._header = {name: value}

    async def send(self, line: Line, request: FetchRequest, trail: Trail) -> FetchResponse:
        return await trail.send(line, request, self._header)


class DigestScheme:
    def __init__(self, offer: Offer, user: str, password: str) -> None:
        self._credentials = user, password
        self._digest = Digest(offer, user, password)

    async def send(self, line: Line, request: FetchRequest, trail: Trail) -> FetchResponse:
        was_used = self._digest.uses > 0
        response = await self._send(line, request, trail)
        if response.status == 401 and (offer := best_digest(parse_offers(response))):
            self._digest = Digest(offer, *self._credentials)
            # Not every server says "stale" of a nonce that it takes only once.
            if was_used or offer.parameters.get("stale", "").lower() == "true":
                return await self._send(line, request, trail)
        return response

    async def _send(self, line: Line, request: FetchRequest, trail: Trail) -> FetchResponse:
        authorization = self._digest.authorization(request.method, urls.split(request.url)[1], request.body)
        return await trail.send(line, request, {"Authorization": authorization})


def token_header(site: Site, token: str) -> Scheme:
    value = f"{(site.header_prefix or '').strip()} {token}".strip()
    return FixedHeader((site.header_name or "Authorization").title(), as_bytes(value).decode("latin-1"))


def choose_scheme(offers: list[Offer], site: Site, password: str) -> Scheme:
    """Raises RefusedError if the server offers nothing that the site's options allow."""
    user = site.user or ""
    for name in _ANSWERS[site.auth]:
        offer = best_digest(offers) if name == "digest" else next((o for o in offers if o.scheme == name), None)
        if offer is None or (name == "ntlm" and not password):
            continue
        if name == "basic":
            return FixedHeader("Authorization", f"Basic {basic_token(user, password)}")
        if name == "digest":
            return DigestScheme(offer, user, password)
        from intranet_crawler.fetch.logins.negotiate import Negotiator  # slow to import, and seldom needed

        kerberos = name == site.auth == "negotiate" and (not password or ("@" in user and has_kerberos()))
        return Negotiator(offer, site.user, password, kerberos=kerberos)
    if site.auth == "basic" and not offers:  # some devices answer 401 and forget the header
        return FixedHeader("Authorization", f"Basic {basic_token(user, password)}")
    raise unanswered(offers, site.auth)
