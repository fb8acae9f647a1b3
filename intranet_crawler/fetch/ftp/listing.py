"""FTP folder listings in their several dialects, and the page that stands for a folder."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from intranet_crawler.text.decode import decode_text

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
_UNIX = [
    # Owners and groups may be missing, numeric, or hold spaces. The link count is nearly always there.
    re.compile(
        rb"(?P<type>[-dl])[-a-zA-Z]{9}\S? +(?:\S+ +){%d,8}?[\d.,]+[KMGT]? +(?:%b) (?P<name>.+)" % (n, _UNIX_DATE)
    )
    for n in (2, 0)
]
_HALF_DAY = rb"(?:[AP]\.?M\.?|[\x80-\xff]{4,6})"
_WINDOWS = re.compile(
    rb" *%b +(?:%b ?)?%b(?: ?%b)? +(?:<(?P<type>DIR|JUNCTION|SYMLINKD)> +|\d[\d,.]* )(?P<name>.+)"
    % (_NUMERIC_DATE, _HALF_DAY, _TIME, _HALF_DAY),
    re.I,
)
_NO_ENTRY = re.compile(rb"\S+ \d+[KMG]?|[bcps][-a-zA-Z]{9}\S? .*|\s*")  # "total 12", devices, pipes and sockets
_LITERAL_IN_PATHS = "!$&'()*+,;=:@[]"  # as a browser leaves them, so that a page's link to a file is the same URL


class Entry(NamedTuple):
    name: bytes  # the server's own bytes
    is_folder: bool  # false for a link too: asking for it tells


def parse_mlsd(listing: bytes) -> list[Entry]:
    """RFC 3659, section 7."""
    entries = []
    for line in listing.splitlines():
        facts, _, name = line.partition(b" ")
        kind = match[1] if (match := re.search(rb"(?:^|;)type=([^;:]*)", facts.lower())) else b"file"
        if kind in (b"file", b"dir") or b"link" in kind:
            entries.append(Entry(name, kind == b"dir"))
    return _usable(entries)


def parse_list(listing: bytes) -> list[Entry] | None:
    """The answer to LIST, or None if a line is in no known dialect."""
    entries = []
    for line in listing.splitlines():
        if match := _UNIX[0].fullmatch(line) or _UNIX[1].fullmatch(line):
            name = match["name"].partition(b" -> ")[0] if match["type"] == b"l" else match["name"]
            entries.append(Entry(name, match["type"] == b"d"))
        elif match := _WINDOWS.fullmatch(line):
            entries.append(Entry(match["name"], bool(match["type"])))
        elif not _NO_ENTRY.fullmatch(line):
            return None
    return _usable(entries)


def parse_names(listing: bytes) -> list[Entry]:
    """The answer to NLST."""
    return _usable(Entry(line.rstrip(b"/").rpartition(b"/")[2], line.endswith(b"/")) for line in listing.splitlines())


def _usable(entries: Iterable[Entry]) -> list[Entry]:
    return sorted({entry for entry in entries if is_plain_name(entry.name)})


def is_plain_name(name: bytes) -> bool:
    """Whether a name stays within its folder, and within one command."""
    return bool(name) and not re.search(rb"[/\r\n\0]|(?:^|\\)\.\.?(?:\\|$)", name)


def url_path(segments: Sequence[bytes], *, is_folder: bool) -> str:
    path = "".join("/" + quote_from_bytes(segment, _LITERAL_IN_PATHS) for segment in segments)
    return path + "/" * is_folder


def folder_page(segments: Sequence[bytes], entries: Iterable[Entry]) -> bytes:
    title = escape("".join(f"/{_readable(segment)}" for segment in segments) + "/")
    lines = [f'<!doctype html>\n<meta charset="utf-8">\n<title>{title}</title>\n<ul>']
    for name, is_folder in entries:
        href = url_path([*segments, name], is_folder=is_folder)
        lines.append(f'<li><a href="{escape(href)}">{escape(_readable(name))}{"/" * is_folder}</a></li>')
    return "\n".join([*lines, "</ul>\n"]).encode()


def _readable(name: bytes) -> str:
    """A name is too short to guess from, so the two usual encodings come first, in their strictest form."""
    for encoding in ("utf-8", "gb2312"):
        try:
            return name.decode(encoding)
        except UnicodeDecodeError:
            continue
    return decode_text(name)
