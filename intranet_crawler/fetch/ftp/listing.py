"""FTP folder listings in their several dialects."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from intranet_crawler.fetch.files.folders import Entry, is_plain_name

# Dates are only stepped over, so any language's month will do: "Jan", "févr.", "1月".
_MONTH = rb"(?:[^\s\d]\S*|\d\d? ?[\x80-\xff]\S*)"
_DAY = rb"\d\d?(?:\.|[\x80-\xff]\S*)?"
_TIME = rb"\d\d?:\d\d(?::\d\d(?:\.\d+)?(?: [+-]\d{4})?)?"
_YEAR = rb"(?:19|20)\d\d(?:[\x80-\xff]{2,3})?"
_NUMERIC_DATE = rb"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
_UNIX_DATE = b"|".join(
    [
        # A year is padded to the width of a time, by some servers on its right.
        rb"(?:%b +%b|%b +%b)(?: +%b|  +%b| %b ?)" % (_MONTH, _DAY, _DAY, _MONTH, _TIME, _YEAR, _YEAR),
        rb"(?:%b|\d\d-\d\d)(?: +%b)?" % (_NUMERIC_DATE, _TIME),
        rb"\d{4}[\x80-\xff]{2,3} ?\d\d?[\x80-\xff]{2,3} ?%b(?: +%b)?" % (_DAY, _TIME),
    ]
)
_SIZE = rb"[\d.,]+[KMGT]?"
_UNIX = [
    re.compile(rb"(?P<type>[-dl])[-a-zA-Z]{9}\S? +%b +(?:%b) (?P<name>.+)" % (columns, _UNIX_DATE))
    # Owners and groups may be missing, numeric, or hold spaces. The link count is nearly always there.
    for columns in (
        rb"(?:\S+ +){2,8}?" + _SIZE,
        rb"(?:\S+ +){1,8}?\S*[^\s\d]\d+",  # a size that has run into the group's name
        rb"(?:\S+ +){0,8}?" + _SIZE,
    )
]
_HALF_DAY = rb"(?:[AP]\.?M\.?|[\x80-\xff]{4,6})"
_WINDOWS = re.compile(
    rb" *%b +(?:%b ?)?%b(?: ?%b)? +(?:<(?P<type>DIR|JUNCTION|SYMLINKD)> +|\d[\d,.]* )(?P<name>.+)"
    % (_NUMERIC_DATE, _HALF_DAY, _TIME, _HALF_DAY),
    re.I,
)
_NO_ENTRY = re.compile(rb"\S+ -?[\d.,]+[KMG]?|[./]\S*:|[bcps][-a-zA-Z]{9}\S? .*|\s*")  # "total 12", ".:", devices
_LONGEST_LINE = 2048


class Listing(NamedTuple):
    entries: list[Entry]
    is_whole: bool  # every line was understood


def parse_mlsd(listing: bytes) -> list[Entry]:
    """RFC 3659, section 7."""
    entries = []
    for line in listing.splitlines():
        facts, _, name = line.partition(b" ")
        kind = match[1] if (match := re.search(rb"(?:^|;)type=([^;:]*)", facts.lower())) else b"file"
        if kind in (b"file", b"dir") or b"link" in kind:
            entries.append(Entry(name, kind == b"dir"))
    return _usable(entries)


def parse_list(listing: bytes) -> Listing:
    """The answer to LIST."""
    entries = []
    is_whole = True
    for line in listing.splitlines():
        if entry := _entry(line):
            entries.append(entry)
        elif not _NO_ENTRY.fullmatch(line):
            is_whole = False
    return Listing(_usable(entries), is_whole)


def _entry(line: bytes) -> Entry | None:
    if len(line) > _LONGEST_LINE:
        return None
    for dialect in _UNIX:
        if match := dialect.fullmatch(line):
            name = match["name"].partition(b" -> ")[0] if match["type"] == b"l" else match["name"]
            return Entry(name, match["type"] == b"d")
    match = _WINDOWS.fullmatch(line)
    return Entry(match["name"], bool(match["type"])) if match else None


def parse_names(listing: bytes) -> list[Entry]:
    """The answer to NLST."""
    return _usable(Entry(line.rstrip(b"/").rpartition(b"/")[2], line.endswith(b"/")) for line in listing.splitlines())


def _usable(entries: Iterable[Entry]) -> list[Entry]:
    return sorted({entry for entry in entries if is_plain_name(entry.name)})
