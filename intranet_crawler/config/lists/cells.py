"""Cuts a saved list into rows and cells, and tells what a cell looks like."""

import csv
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from intranet_crawler.config.lists.paths import FILE_NAME, close_up_paths, reopened
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope.targets import Target, parse_target

IPV4 = r"\d{1,3}(?:\.\d{1,3}){3}"
NETMASK = r"255(?:\.\d{1,3}){3}"

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://[^\s，；、]*)")
_URL_OR_SHARE = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*://[^\s，；、]*|\\\\[^\s,;，；、]*)")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u2060\ufeff\u00ad\x1a"))
_PUNCTUATION = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-") | {"、": ","})
_QUOTES = "\"'\u2018\u2019\u201c\u201d"
_DASH = re.compile(
    rf"((?:{IPV4}|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*)) *(?:-+|~|〜|\.\.|to|至|到) *"
    rf"(?=(?:{IPV4}|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*)(?![\w.])|\d{{1,3}} *(?:$|[,;|\t\"#]))",
    re.I | re.M,
)
_MASK = re.compile(rf"({IPV4})(?: */ *(?=\d)| +(?:(?:net)?mask:? +)?(?={NETMASK}))", re.I)
# "Printer #2" and the heading "Room #" hold no comment.
_COMMENT = re.compile(r'^\s*"?(?:#|//)|(?<=\s)#(?! ?\d+[a-z]?"?[,;\t]|"?[,;\t])|(?<=\d)#(?=\s|[a-z]{2})')
_LIKE_AN_ADDRESS = re.compile(
    r"[a-z]+:/|\[?[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*[0-9a-f:](?![a-z])|\[?[0-9a-f:]+::"
    r"|\d[\dOolI]{0,3}\.+[\dOolI*]+\.+[\dOolI*x]+(?![a-z])|\d+\.\d+\.?/\d|\d+\.(?:\d+\.)?\*|[lI][\dO]+\.\d+\.\d+\.\d"
)
DATE_TIME_OR_MAC = re.compile(
    r"(?:\d\d?\.\d\d?\.(?:19|20)\d\d|(?:19|20)\d\d\.\d\d?\.\d\d?)\.?|\d\d?:\d\d:\d\d\S*|(?:\w\w:){5}\w\w|(?:\w{4}\.){2}\w{4}"
)
TOTAL = re.compile(r"(?:grand |sub)?totals?(?:[: ].*)?|sum|[合总]计.*", re.I)
_ENDS_IN_A_DOMAIN = re.compile(r"\.[a-z]{2,}\.[a-z]{2,}\.?$")
_SEPARATORS = "\t;,|"


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""


class LineError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


def tidy(text: str, *, has_columns: bool = False) -> str:
    """Typed punctuation as ASCII, but in paths. Ranges, netmasks and paths are closed up into one word."""
    text = text.translate(_INVISIBLE)
    text = close_up_paths(text, is_certain=is_certain, is_short_name=is_short_name, has_columns=has_columns)
    parts = _URL_OR_SHARE.split(text)
    for at in range(0, len(parts), 2):
        plain = unicodedata.normalize("NFKC", parts[at]).translate(_PUNCTUATION)
        plain = re.sub(r"(?<=[a-z0-9])。(?=[a-z0-9])", ".", plain)
        parts[at] = _MASK.sub(r"\1/", _DASH.sub(r"\1-", plain))
    return "".join(parts)


def words(text: str) -> list[str]:
    """Split at white space, commas and semicolons, but for those inside a URL."""
    found: list[str] = []
    for chunk in text.split():
        in_url = False
        for mark, piece in re.findall(r"([,;]*)([^,;]+)", chunk):
            if in_url and not _starts_a_target(piece):
                found[-1] += mark + piece
            else:
                found.append(piece)
                in_url = bool(re.search(r"://[^/]+/", piece))
            # After a folder's slash, a comma parts two targets: no page's name starts with one.
            in_url = in_url and not piece.endswith("/")
    return [word for raw in found if (word := raw.strip(_QUOTES))]


def _starts_a_target(piece: str) -> bool:
    if piece.startswith("@") or re.match(rf"[a-z]+://|\\\\|\*\.|{IPV4}|\[?[0-9a-f]*:[0-9a-f]*:", piece, re.I):
        return True
    return not FILE_NAME.search(piece) and is_full_name(piece)


def rows_of(text: str) -> list[Row]:
    """The rows that hold anything, without comments."""
    lines = [_without_comment(line) for line in re.split(r"\r*\n|\r", tidy(text, has_columns=True))]
    if re.fullmatch(r'"?sep=."?', lines[0].strip(" "), re.I):  # Excel's hint
        lines[0] = ""
    unquoted = [re.sub(r'"[^"]*"', "", line).strip(" ") for line in lines]
    separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for line in unquoted))
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if reader.line_num > line and sum(part.count('"') for part in lines[line - 1 : reader.line_num]) % 2:
                raise LineError(line, "a quotation mark is never closed")
            row = Row(line, [_clean(cell) for cell in _rejoin_urls(cells, separator)])
            if any(cell.strip("-=:+ ") for cell in row.cells):
                rows.append(row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise LineError(line, f"it cannot be read as a table: {error}") from None
    return rows


def _without_comment(line: str) -> str:
    if re.fullmatch(r'"?#"?([,;\t])[^\d.]+\1[^\d.]+', line):  # a header whose first column numbers the rows
        return line
    for match in _COMMENT.finditer(line):
        if line.count('"', 0, match.start()) % 2 == 0:
            return line[: match.start()].rstrip()
    return line


def _rejoin_urls(cells: list[str], separator: str) -> list[str]:
    """A URL that was cut at its own commas, as far as its end can be told."""
    start = next((at for at, cell in enumerate(cells) if _URL.fullmatch(cell)), None)
    if start is None or separator not in ",;":
        return cells
    for end in range(len(cells), start + 1, -1):
        url = separator.join(cells[start:end])
        is_url_tail = FILE_NAME.search(url) or re.search(r"[?;].*=[^A-Z]*$", url)
        if is_url_tail and words(url) == [url]:
            return [*cells[:start], url, *cells[end:]]
    return cells


def _clean(cell: str) -> str:
    return cell.strip().removeprefix("=").strip(_QUOTES).strip()


@lru_cache(maxsize=4096)
def as_target(word: str) -> Target | None:
    try:
        return parse_target(word)
    except ConfigError:
        return None


def is_certain(word: str) -> bool:
    """Whether a word can only be meant as a target."""
    return is_address_like(word) or is_full_name(word)


def starts_certain(cell: str) -> bool:
    return any(map(is_certain, words(cell)[:1]))


@lru_cache(maxsize=4096)
def is_address_like(word: str) -> bool:
    """Whether a word is meant as an address, range, wildcard or URL, even if it is mistyped."""
    if re.match(r"[a-z]+://|\*\.|\\\\", word, re.I):
        return True
    if DATE_TIME_OR_MAC.fullmatch(word) or _ENDS_IN_A_DOMAIN.search(word):
        return False
    return bool(_LIKE_AN_ADDRESS.match(word) or (word.count(":") > 1 and as_target(word)))


def is_full_name(word: str) -> bool:
    """A host name with a domain or a port, which no description looks like."""
    return bool(
        re.fullmatch(r"[^\s/@]+\.[^\W\d][\w-]+\.?(?::\d+)?|[\w-]*[a-z][\w-]*:\d+", word, re.I) and as_target(word)
    )


def is_short_name(word: str) -> bool:
    """`wiki` and `FILESRV01`, but not `Finance`."""
    return bool(re.fullmatch(r"[a-z][a-z0-9_-]*|[A-Za-z][A-Za-z_-]*\d[A-Za-z0-9_-]*", word) and as_target(word))


def with_mask(word: str, mask: str) -> str:
    """A mask beside a network's address makes a range. Beside a machine's address it only describes that machine."""
    single = as_target(word)
    if not single or not single.first or single.size > 1 or single.port or "/" in word:
        return word
    network = as_target(f"{word}/{mask}")
    return word if network and network.first != single.first else f"{word}/{mask}"


def checked(word: str) -> str:
    """The word, if it is a target. `10.0.0.x` would pass for a host name."""
    word = reopened(word)
    target = parse_target(word)
    if target.name and not target.url and is_address_like(word):
        raise ConfigError(f"{word!r} looks like a mistyped address")
    if re.fullmatch(NETMASK, word):
        raise ConfigError(f"{word!r} is a netmask with no address before it")
    return word
