"""The certificate and key with which the pages are served over HTTPS."""

import logging
import ssl
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509

from intranet_crawler.errors import ConfigError

logger = logging.getLogger(__name__)


def server_context(cert: Path | None, key: Path | None) -> ssl.SSLContext | None:
    """None is plain HTTP. OpenSSL's own errors say neither which file is wrong, nor how."""
    if cert is None and key is None:
        return None
    if cert is None or key is None:
        raise ConfigError("HTTPS needs both --cert and --key; they may name the same file")
    expires = _certificate_in(cert).not_valid_after_utc
    if b"PRIVATE KEY-----" not in _read("--key", key):
        raise ConfigError(f"--key {key} holds no private key in PEM format")

    def ask_for_passphrase() -> str:
        raise ConfigError(f"--key {key} has a passphrase; write a copy without one with `openssl pkey`")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.options |= getattr(ssl, "OP_NO_RENEGOTIATION", 0)
    try:
        context.load_cert_chain(cert, key, ask_for_passphrase)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "KEY_TYPE_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise ConfigError(f"--key {key} is not the key of the first certificate in {cert}") from None
        cause = (error.reason or "the key is damaged").replace("_", " ").lower()
        raise ConfigError(f"--cert {cert} and --key {key} cannot be used: {cause}") from None
    if expires < datetime.now(UTC):
        logger.warning("The certificate in %s expired on %s, so browsers will refuse it", cert, expires.date())
    return context


def name_in(cert: Path) -> str | None:
    """The first host name under which a browser takes the certificate."""
    try:
        names = _certificate_in(cert).extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (x509.ExtensionNotFound, ValueError):
        return None
    return next((name for name in names.get_values_for_type(x509.DNSName) if "*" not in name), None)


def _certificate_in(path: Path) -> x509.Certificate:
    try:
        return x509.load_pem_x509_certificates(_read("--cert", path))[0]
    except ValueError:
        raise ConfigError(f"--cert {path} holds no certificate in PEM format") from None


def _read(option: str, path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ConfigError(f"cannot read {option} {path}: {error.strerror}") from None
