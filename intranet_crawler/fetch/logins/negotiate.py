"""NTLM and Kerberos (RFC 4559). They log in a connection, not a request."""

import asyncio
import hashlib
import re
from base64 import b64decode, b64encode
from contextlib import suppress

import spnego
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from spnego.channel_bindings import GssChannelBindings

from intranet_crawler.fetch.http.client import Line
from intranet_crawler.fetch.logins.offers import HandshakeError, Offer, parse_offers
from intranet_crawler.fetch.logins.trail import Trail
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, FetchResponse, Handshake
from intranet_crawler.scope import urls

_BAD_PASSWORD = re.compile(r"preauth|password|integrity check|revoked|client .*not found", re.I)


class Negotiator:
    def __init__(self, offer: Offer, user: str | None, password: str, *, kerberos: bool) -> None:
        self._offer = offer
        self._user = user
        self._password = password or None
        self._kerberos = kerberos
        self._no_ticket: HandshakeError | None = None
        self._last: tuple[Handshake | None, spnego.ContextProxy] | None = None

    async def send(self, line: Line, request: FetchRequest, trail: Trail) -> FetchResponse:
        if await line.open(request) and request.method == "GET":
            # Most servers remember the login for as long as the connection lasts.
            response = await trail.send(line, request)
            if response.status != 401:
                return response
            await line.open(request)
        host = urls.origin_of(request.url).host
        if self._kerberos and not self._no_ticket:
            try:
                token = await asyncio.to_thread(self._ticket, host, line.tls)
            except HandshakeError as error:
                if error.bad_password or not self._password:
                    raise
                self._no_ticket = error  # as for a host with no SPN, where Windows goes on with NTLM too
            else:
                return await trail.send(line, request, self._header(token))
        return await self._ntlm(line, request, trail, host)

    async def _ntlm(self, line: Line, request: FetchRequest, trail: Trail, host: str) -> FetchResponse:
        context = self._context(host, line.tls, "ntlm", spnego.NegotiateOptions.use_ntlm)
        response = await trail.send(line, request, self._header(context.step()))
        if response.status != 401:
            return response
        challenge = next((o.token for o in parse_offers(response) if o.scheme == self._offer.scheme and o.token), None)
        if not challenge:
            raise self._no_ticket or HandshakeError(
                f"the server offers {self._offer.name} but does not take NTLM; for Kerberos, install"
                ' intranet-crawler[kerberos] and set auth = "negotiate" with a user such as name@REALM'
            )
        try:
            token = context.step(b64decode(challenge))
        except Exception:  # the parser raises whatever the bad bytes happen to cause
            raise ExchangeError("the server's NTLM challenge is malformed") from None
        # No pause here: the server would drop the connection, and the challenge with it.
        response = await line.follow_up(request, self._header(token))
        trail.note(request.url, response)
        return response

    def _ticket(self, host: str, tls: Handshake | None) -> bytes | None:
        """Blocks while it talks to the KDC."""
        if self._last and self._last[0] == tls:
            with suppress(spnego.exceptions.SpnegoError):  # once the ticket has expired, get a new one
                return self._last[1].new_context().step()
        try:
            context = self._context(host, tls, "kerberos", spnego.NegotiateOptions.none)
            token = context.step()
        except Exception as error:  # gssapi and krb5 have errors of their own, and may not be installed
            words = " ".join(str(error).rpartition("Minor")[2].split(":", 1)[-1].split())
            problem = f"Kerberos gave no ticket for HTTP/{host} ({words.partition(', Context')[0]})"
            raise HandshakeError(problem, bad_password=bool(_BAD_PASSWORD.search(words))) from None
        self._last = tls, context
        return token

    def _context(
        self, host: str, tls: Handshake | None, protocol: str, options: spnego.NegotiateOptions
    ) -> spnego.ContextProxy:
        return spnego.client(
            self._user,
            self._password,
            hostname=host,
            service="HTTP",
            channel_bindings=_channel_bindings(tls) if tls else None,
            protocol=protocol,
            options=options,
        )

    def _header(self, token: bytes | None) -> dict[str, str]:
        return {"Authorization": f"{self._offer.name} {b64encode(token or b'').decode()}"}


def _channel_bindings(tls: Handshake) -> GssChannelBindings:
    """Ties the login to the server's certificate (RFC 5929, 4.1), as IIS demands under Extended Protection."""
    name = "sha256"
    with suppress(ValueError, UnsupportedAlgorithm):
        algorithm = x509.load_der_x509_certificate(tls.certificate).signature_hash_algorithm
        if algorithm and algorithm.name in ("sha384", "sha512"):
            name = algorithm.name
    return GssChannelBindings(application_data=b"tls-server-end-point:" + hashlib.new(name, tls.certificate).digest())
