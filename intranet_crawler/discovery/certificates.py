"""What a TLS certificate says, and what a browser would hold against it."""

import contextlib
import hashlib
import warnings
from datetime import datetime
from typing import TYPE_CHECKING, Any

from intranet_crawler.discovery.names import host_names
from intranet_crawler.fetch.messages import Handshake
from intranet_crawler.scope.urls import parse_address

if TYPE_CHECKING:
    from cryptography import x509

_OLD_VERSIONS = ("SSLv2", "SSLv3", "TLSv1", "TLSv1.0", "TLSv1.1")
_NOTICE = 30 * 86_400  # seconds before a certificate's end


def describe(handshake: Handshake) -> dict[str, Any]:
    """A certificate as plain data. What cannot be read stays empty: old devices make malformed certificates."""
    from cryptography import x509

    facts: dict[str, Any] = {
        "subject": "",
        "issuer": "",
        "names": [],
        "addresses": [],
        "not_before": None,
        "not_after": None,
        "self_signed": False,
        "fingerprint": hashlib.sha256(handshake.certificate).hexdigest(),
        "tls_version": handshake.version,
    }
    malformed = (
        ValueError,
        TypeError,
        KeyError,
        x509.InvalidVersion,
        x509.DuplicateExtension,
        x509.UnsupportedGeneralNameType,
    )
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(*malformed):
        certificate = x509.load_der_x509_certificate(handshake.certificate)
        for read in (_read_dates, _read_subject, _read_issuer, _read_alternative_names):
            with contextlib.suppress(*malformed):
                read(certificate, facts)
    return facts


def problems(certificate: dict[str, Any], host: str, now: float) -> list[str]:
    """What is wrong with a described certificate, when it is shown for `host`."""
    not_before, not_after = certificate.get("not_before"), certificate.get("not_after")
    found = {
        "self-signed": certificate.get("self_signed"),
        "expired": not_after and datetime.fromisoformat(not_after).timestamp() < now,
        "not-yet-valid": not_before and datetime.fromisoformat(not_before).timestamp() > now,
        "wrong-name": not_after and not _covers(certificate, host),  # of an unreadable one, nothing is known
        "old-tls": certificate.get("tls_version") in _OLD_VERSIONS,
    }
    return [problem for problem, holds in found.items() if holds]


def expires_soon(certificate: dict[str, Any], now: float) -> bool:
    not_after = certificate.get("not_after")
    return not_after is not None and 0 <= datetime.fromisoformat(not_after).timestamp() - now < _NOTICE


def _covers(certificate: dict[str, Any], host: str) -> bool:
    if address := parse_address(host):
        return str(address) in certificate.get("addresses", ())
    name = host.lower().removesuffix(".")
    # A wildcard stands for one label (RFC 9525, 6.3).
    return not {name, "*." + name.partition(".")[2]}.isdisjoint(certificate.get("names", ()))


def _read_dates(certificate: "x509.Certificate", facts: dict[str, Any]) -> None:
    for key, moment in (
        ("not_after", certificate.not_valid_after_utc),
        ("not_before", certificate.not_valid_before_utc),
    ):
        facts[key] = moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def _read_subject(certificate: "x509.Certificate", facts: dict[str, Any]) -> None:
    facts["subject"] = certificate.subject.rfc4514_string()
    _add_hosts(facts, [str(part.value) for part in certificate.subject if part.rfc4514_attribute_name == "CN"])


def _read_issuer(certificate: "x509.Certificate", facts: dict[str, Any]) -> None:
    facts["issuer"] = certificate.issuer.rfc4514_string()
    facts["self_signed"] = certificate.issuer == certificate.subject


def _read_alternative_names(certificate: "x509.Certificate", facts: dict[str, Any]) -> None:
    from cryptography import x509

    for extension in certificate.extensions:
        if isinstance(extension.value, x509.SubjectAlternativeName):
            _add_hosts(facts, extension.value.get_values_for_type(x509.DNSName))
            _add_hosts(facts, [str(address) for address in extension.value.get_values_for_type(x509.IPAddress)])


def _add_hosts(facts: dict[str, Any], hosts: list[str]) -> None:
    """A common name is often prose, such as "HP Jetdirect 85C1", which names no host."""
    names, addresses = facts["names"], facts["addresses"]
    for host in hosts:
        wildcard = "*." if host.startswith("*.") else ""
        names += [wildcard + name for name in host_names([host.removeprefix(wildcard)])]
        if address := parse_address(host):
            addresses.append(str(address))
    facts["names"], facts["addresses"] = list(dict.fromkeys(names)), list(dict.fromkeys(addresses))
