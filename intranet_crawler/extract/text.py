"""The one form that text takes, whatever it was read from: trimmed lines, single spaces, no invisible characters."""

import re
from collections.abc import Iterable
from unicodedata import normalize

# Control characters that are not white space, soft hyphens, zero-width spaces and byte order marks.
_INVISIBLE = re.compile("[\x01-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff\ud800-\udfff]")


def squeeze(text: str) -> str:
    """White space collapsed and invisible characters removed. NUL is left, for callers to mark line breaks with."""
    text = " ".join(text.split())
    if not text.replace("\0", "").isprintable():
        text = " ".join(_INVISIBLE.sub("", text).split())
    return text if text.isascii() else normalize("NFC", text)


def one_line(text: str, limit: int) -> str:
    if len(text) <= limit and text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    return squeeze(text.lstrip()[: limit * 8].replace("\0", " "))[:limit].rstrip()


def lines_between_marks(squeezed: str) -> Iterable[str]:
    return filter(None, map(str.strip, squeezed.split("\0")))


def tidy_lines(text: str) -> str:
    return "\n".join(lines_between_marks(squeeze("\0".join(text.replace("\0", "").splitlines()))))
