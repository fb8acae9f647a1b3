"""The one form that text takes, whatever it was read from: trimmed lines, single spaces, no invisible characters."""

import re
from unicodedata import normalize

# This runs on every page's whole text, so it keeps to the searches and tables that Python does at the speed of C.
_ASCII_SPACES = bytes.maketrans(b"\t\n\v\f\r\x1c\x1d\x1e\x1f", b" " * 9)
_ASCII_CONTROLS = bytes([*range(0x01, 0x09), *range(0x0E, 0x1C), 0x7F])
_SPACE_RUN = re.compile(b"  +")
# Each starts with a literal byte of UTF-8. Spaces of other widths; then controls, soft hyphens and zero-width marks.
_REPLACEMENTS = [
    (lead, re.compile(lead + rest), replacement)
    for lead, rest, replacement in (
        (b"\xc2", b"[\x85\xa0]", b" "),
        (b"\xe2", b"(?:\x80[\x80-\x8a\xa8\xa9\xaf]|\x81\x9f)", b" "),
        (b"\xe3", b"\x80\x80", b" "),
        (b"\xc2", b"[\x80-\x9f\xad]", b""),
        (b"\xe2", b"(?:\x80\x8b|\x81\xa0)", b""),
        (b"\xef", b"(?:\xbb\xbf|\xbf[\xbe\xbf])", b""),
    )
]


def squeeze(text: str) -> str:
    """White space collapsed and invisible characters removed. NUL is left, for callers to mark line breaks with."""
    data = text.encode(errors="ignore").translate(_ASCII_SPACES, _ASCII_CONTROLS)
    if text.isascii():
        return _SPACE_RUN.sub(b" ", data).decode()
    for lead, pattern, replacement in _REPLACEMENTS:
        if lead in data:
            data = pattern.sub(replacement, data)
    return normalize("NFC", _SPACE_RUN.sub(b" ", data).decode())


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.lstrip()[: limit * 8].split())
    if not line.isprintable():
        line = squeeze(line.replace("\0", " ")).strip()
    return normalize("NFC", line)[:limit].rstrip()


def join_marked_lines(squeezed: str) -> str:
    return "\n".join(filter(None, map(str.strip, squeezed.split("\0"))))


def tidy_lines(text: str) -> str:
    return join_marked_lines(squeeze("\0".join(text.replace("\0", "").splitlines())))
