import hashlib
import json
from datetime import UTC, datetime
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from intranet_crawler.discovery.certificates import describe, problems
from intranet_crawler.fetch.messages import Handshake


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


def certificate(subject="CN=Wiki.corp.example", issuer="CN=Corp CA"):
    key = ec.derive_private_key(7, ec.SECP256R1())
    alternatives = [x509.DNSName("*.apps.example"), x509.DNSName("wiki"), x509.IPAddress(ip_address("192.0.2.1"))]
    builder = x509.CertificateBuilder(
        *map(x509.Name.from_rfc4514_string, (issuer, subject)), key.public_key(), 1, year(2020), year(2030)
    )
    signed = builder.add_extension(x509.SubjectAlternativeName(alternatives), False).sign(key, hashes.SHA256())
    return signed.public_bytes(serialization.Encoding.DER)


def test_description():
    der = certificate()
    assert describe(Handshake("TLSv1.3", der)) == {
        "subject": "CN=Wiki.corp.example",
        "issuer": "CN=Corp CA",
        "names": ["wiki.corp.example", "*.apps.example", "wiki"],
        "addresses": ["192.0.2.1"],
        "not_before": "2020-01-01T00:00:00Z",
        "not_after": "2030-01-01T00:00:00Z",
        "self_signed": False,
        "fingerprint": hashlib.sha256(der).hexdigest(),
        "tls_version": "TLSv1.3",
    }


def test_a_self_signed_certificate_with_prose_for_a_name():
    facts = describe(Handshake("TLSv1", certificate("CN=HP Jetdirect", "CN=HP Jetdirect")))
    assert facts["names"] == ["*.apps.example", "wiki"]
    assert problems(facts, "wiki", year(2025).timestamp()) == ["self-signed", "old-tls"]


@pytest.mark.parametrize(
    ("host", "when", "expected"),
    [
        ("WIKI.corp.example.", 2025, []),
        ("pay.apps.example", 2025, []),
        ("192.0.2.1", 2025, []),
        ("192.0.2.2", 2025, ["wrong-name"]),
        ("a.b.apps.example", 2025, ["wrong-name"]),
        ("apps.example", 2025, ["wrong-name"]),
        ("wiki", 2031, ["expired"]),
        ("wiki", 2019, ["not-yet-valid"]),
    ],
)
def test_problems(host, when, expected):
    assert problems(describe(Handshake("TLSv1.2", certificate())), host, year(when).timestamp()) == expected


@pytest.mark.filterwarnings("error")
def test_a_certificate_damaged_anywhere_is_still_described():
    der = certificate()
    for damaged in [b"", *(der[:at] + bytes([byte]) + der[at + 1 :] for at in range(len(der)) for byte in (0, 3, 255))]:
        facts = json.loads(json.dumps(describe(Handshake("TLSv1", damaged))))
        assert facts["fingerprint"] == hashlib.sha256(damaged).hexdigest()
        assert "old-tls" in problems(facts, "wiki", 0)
