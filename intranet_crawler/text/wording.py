"""Words, numbers and times for people, and crawled text made harmless on a terminal."""

import re
import unicodedata
from datetime import datetime

# Controls could move the cursor or retitle the window, and direction marks could reorder the rest of the line.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNITS = (("year", 365 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60))
TITLE_SEPARATOR = re.compile(r"\s[-–—·»‹:]+\s|[|｜]|(?<=[^\x00-\x7f])[-_—]+(?=[^\x00-\x7f])")
_BREAKS = re.compile(r"[\t\n\v\f\r\x85\u2028\u2029]+")


def harmless(text: str) -> str:
    """One line that a terminal shows and does not obey."""
    return _UNSAFE.sub("", _BREAKS.sub(" ", text))


def width(text: str) -> int:
    """How many terminal cells it takes."""
    return len(text) if text.isascii() else sum(map(_cells, text))


def shorten(text: str, cells: int) -> str:
    used = 0
    for index, character in enumerate(text):
        used += _cells(character)
        if used >= cells and (used > cells or index + 1 < len(text)):
            return text[:index] + "…"
    return text


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    unit, length = next(((unit, length) for unit, length in _UNITS if seconds >= 2 * length), ("second", 1))
    return count(max(1, round(seconds / length)), unit)


def local_time(iso_time: str | None, *, seconds: bool = False) -> str:
    pattern = "%Y-%m-%d %H:%M:%S" if seconds else "%Y-%m-%d %H:%M"
    return datetime.fromisoformat(iso_time).astimezone().strftime(pattern) if iso_time else ""


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
