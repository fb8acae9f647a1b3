"""TLS: anything goes for public pages, and credentials go only to a server that proves who it is."""

import hashlib
import ssl
import warnings
from dataclasses import dataclass
from functools import cache

from intranet_crawler.fetch.messages import Handshake, UnreachableError

_LEGACY_SERVER_CONNECT = 0x4  # ssl.OP_LEGACY_SERVER_CONNECT, which Python names from 3.12 on
# Python's own list leaves out RSA key exchange and SHA-1 MACs, which are all that many older servers have.
_CIPHERS_OF_BROWSERS = (
    "ECDHE+AESGCM:ECDHE+CHACHA20:DHE+AESGCM:ECDHE+AES:DHE+AES:RSA+AES:!aNULL:!DSS:!AESCCM:@SECLEVEL=2"
)


class UntrustedError(UnreachableError):
    """The server's certificate did not verify, so nothing was sent."""

    def explain(self, server: str) -> str:
        return (
            f"the login is not sent, because the certificate of {server} does not verify ({self});"
            " set ca_file, fingerprint or verify = false for the site in INTRANET_SITES"
        )


class OutdatedError(UntrustedError):
    """It has only versions or ciphers that browsers have given up."""

    def explain(self, server: str) -> str:
        return (
            f"the login is not sent, because the TLS of {server} is too old to be safe;"
            " set fingerprint or verify = false for the site in INTRANET_SITES"
        )


@dataclass(frozen=True, slots=True, eq=False)
class Trust:
    """What a connection demands of a server. Connections are shared only among requests with the same Trust object."""

    context: ssl.SSLContext
    fingerprint: bytes | None = None  # SHA-256 of the one certificate to accept

    def check(self, handshake: Handshake) -> None:
        if self.fingerprint and (shown := hashlib.sha256(handshake.certificate).digest()) != self.fingerprint:
            raise UntrustedError(f"its SHA-256 fingerprint is {shown.hex()}, not the pinned one")


def handshake_of(session: ssl.SSLObject) -> Handshake:
    return Handshake(session.version() or "", session.getpeercert(binary_form=True) or b"")


def tls_problem(error: OSError) -> str:
    return (getattr(error, "reason", None) or "the server hung up").replace("_", " ").lower()


@cache
def lenient_context() -> ssl.SSLContext:
    """Talks to any server, however old or self-signed. The context is shared: do not change it."""
    return unverified_context()


@cache
def trust_anyone() -> Trust:
    return Trust(lenient_context())


def unverified_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        context.minimum_version = ssl.TLSVersion.TLSv1
    context.set_ciphers("ALL:!aNULL:!eNULL:@SECLEVEL=0")
    context.options |= _LEGACY_SERVER_CONNECT
    return context


def verifying_context(ca_file: str | None = None) -> ssl.SSLContext:
    """Accepts the system's roots, and those in `ca_file`."""
    context = ssl.create_default_context()
    if ca_file:
        context.load_verify_locations(ca_file)
    # Private authorities often issue certificates that Python 3.13's strict mode rejects and browsers accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.set_ciphers(_CIPHERS_OF_BROWSERS)
    context.options |= _LEGACY_SERVER_CONNECT
    return context
