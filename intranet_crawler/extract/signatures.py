"""The first bytes of documents and archives."""

import re

OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
GZIP_SIGNATURE = b"\x1f\x8b"
_ARCHIVE_SIGNATURE = re.compile(
    rb"(?P<zip>PK\x03\x04)|(?P<gz>\x1f\x8b)|(?P<bz2>BZh\d1AY&SY)|(?P<xz>\xfd7zXZ\0)|(?P<_7z>7z\xbc\xaf)"
    rb"|(?P<rar>Rar!\x1a)|(?P<tar>.{257}ustar(?:\0|  \0))",
    re.S,
)


def is_packed(body: bytes) -> bool:
    """A quick guess at whether it is a document or an archive, and no page."""
    return body.startswith((b"%PDF", b"{\\rtf", OLE_SIGNATURE)) or archive_ending(body) is not None


def archive_ending(body: bytes) -> str | None:
    found = _ARCHIVE_SIGNATURE.match(body)
    return found.lastgroup.lstrip("_") if found and found.lastgroup else None
