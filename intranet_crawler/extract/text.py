"""The one form that text takes, whatever it was read from: trimmed lines, single spaces, no invisible characters."""

import re
from collections.abc import Iterator
from functools import lru_cache
from unicodedata import normalize

from intranet_crawler.extract.limits import MAX_LINK_TEXT_CHARS, MAX_TEXT_CHARS

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters, as a range for a pattern
_PIECE_CHARS = 1_000_000

# This runs on every page's whole text, so it keeps to the searches and tables that Python does at the speed of C.
_ASCII_SPACES = bytes.maketrans(b"\t\n\v\f\r\x1c\x1d\x1e\x1f", b" " * 9)
_ASCII_CONTROLS = bytes([*range(0x01, 0x09), *range(0x0E, 0x1C), 0x7F])
_ASCII = bytes(range(128))
# In UTF-8: spaces of other widths; then controls, soft hyphens and zero-width marks. Each starts with a literal byte.
_REPLACEMENTS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (b"\xc2[\x85\xa0]", b" "),
        (b"\xe2(?:\x80[\x80-\x8a\xa8\xa9\xaf]|\x81\x9f)", b" "),
        (b"\xe3\x80\x80", b" "),
        (b"\xc2[\x80-\x9f\xad]", b""),
        (b"\xe2(?:\x80\x8b|\x81\xa0)", b""),
        (b"\xef(?:\xbb\xbf|\xbf[\xbe\xbf])", b""),
    )
]
# Latin letters below U+0300 and the punctuation from U+2002 to U+20BF are composed already, and join nothing.
_MAY_COMPOSE = re.compile(b"[\xcc-\xe1\xe3-\xf4]|\xe2[\x83-\xbf]")


def marked_lines(text: str) -> str:
    """The lines of a text in which NUL marks the breaks, and any other white space is a space."""
    data = text.encode(errors="ignore").translate(_ASCII_SPACES, _ASCII_CONTROLS)
    # Most pages have few other characters, and those tell which walks over the whole text can be spared.
    others = b"" if text.isascii() else data.translate(None, _ASCII)
    for pattern, replacement in _REPLACEMENTS if others else ():
        if pattern.search(others):
            data = pattern.sub(replacement, data)
    data = b"\n".join(_stripped_parts(data, b"\0"))
    data = b" ".join(_stripped_parts(data, b"  "))
    return normalize("NFC", data.decode()) if _MAY_COMPOSE.search(others) else data.decode()


def _stripped_parts(data: bytes, separator: bytes) -> Iterator[bytes]:
    return filter(None, map(bytes.strip, data.split(separator)))


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.lstrip()[: limit * 8].split())
    if not line.isprintable():
        line = marked_lines(line.replace("\0", " "))
    return normalize("NFC", line)[:limit].rstrip()


def short_line(text: str) -> str:
    """For the text of a link or a heading. A site repeats most of them from page to page."""
    return _remembered_line(text) if len(text) <= MAX_LINK_TEXT_CHARS else one_line(text, MAX_LINK_TEXT_CHARS)


@lru_cache(maxsize=16_384)
def _remembered_line(text: str) -> str:
    return one_line(text, MAX_LINK_TEXT_CHARS)


def tidy_lines(text: str) -> str:
    """Of a very long text, only a little more than a record keeps. That it is more shows that some is lost."""
    pieces = []
    start = size = 0
    while start < len(text) and size <= MAX_TEXT_CHARS + 1:
        cut = text.find("\n", start + _PIECE_CHARS)
        end = len(text) if cut < 0 else cut
        if lines := marked_lines("\0".join(text[start:end].replace("\0", "").splitlines())):
            pieces.append(lines)
            size += len(lines) + 1
        start = end
    return "\n".join(pieces)
