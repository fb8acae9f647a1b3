"""Finds host names in DNS exports, zone files and hosts files.

Names never widen the scope, so a wrong one costs a lookup. This reader therefore takes what it can.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from intranet_crawler.config.lists.cells import Row, as_target, is_address_like, is_full_name, words
from intranet_crawler.config.lists.columns import heading_kind

_NAME_HEADING = re.compile(r"(?:record|computer|machine|owner)?[ _]?name|record|名称|主机记录|记录名", re.I)
_ZONE_HEADING = re.compile(r"zone[ _]?(?:name)?|domain|区域", re.I)
_HOST_RECORDS = ("A", "AAAA", "CNAME")
_RECORD_TYPES = frozenset([*_HOST_RECORDS, "PTR", "MX", "NS", "SOA", "SRV", "TXT", "CAA", "DS", "DNSKEY", "RRSIG"])
_NOT_HOSTS = re.compile(r"(?:^|\.)_|\.(?:in-addr|ip6)\.arpa$|^ip6-|^broadcasthost$")


def host_name(word: str) -> str | None:
    """The name in a word such as `Wiki.corp.example.`, `wiki:8080` or a URL."""
    target = as_target(word)
    return target.name if target and (target.url or not is_address_like(word)) else None


def names_in(rows: list[Row]) -> Iterator[tuple[Row, list[str]]]:
    """Each row that is no header and no directive, with its names."""
    at = _find_header(rows)
    zone = ""
    for number, row in enumerate(rows):
        line = [word for cell in row.cells for word in words(cell)]
        if line[:1] == ["$ORIGIN"]:
            zone = "".join(line[1:2])
        elif at is None:
            yield row, _host_names(_read_line(row, line, zone))
        elif row.cells != rows[at].cells:
            yield row, _host_names(_read_cells(rows[at], row)) if number > at else []


def _host_names(candidates: Iterator[str]) -> list[str]:
    return [name for word in candidates if (name := host_name(word)) and not _NOT_HOSTS.search(name)]


def _find_header(rows: list[Row]) -> int | None:
    for at, row in enumerate(rows[:30]):
        if any(is_full_name(cell) or is_address_like(cell) for cell in row.cells if cell and " " not in cell):
            break
        if any(map(_heads_names, row.cells)):
            return at
    return None


def _heads_names(cell: str) -> bool:
    return heading_kind(cell) == "name" or bool(_NAME_HEADING.fullmatch(cell))


def _read_cells(header: Row, row: Row) -> Iterator[str]:
    columns, zone = _columns(tuple(header.cells))
    if "TXT" in row.cells:
        return
    for at, cell in enumerate(row.cells):
        if at == zone:
            continue
        if at in columns and cell and " " not in cell:
            yield cell if "." in cell else _in_zone(cell, row.cell(zone))
        else:
            yield from (word for word in words(cell) if is_full_name(word) or "://" in word)


@lru_cache(maxsize=1)
def _columns(headings: tuple[str, ...]) -> tuple[list[int], int | None]:
    """The columns of names, and that of the zone."""
    columns = [at for at, cell in enumerate(headings) if _heads_names(cell)]
    zone = next((at for at, cell in enumerate(headings) if _ZONE_HEADING.fullmatch(cell)), None)
    return columns, None if columns == [zone] else zone


def _read_line(row: Row, line: list[str], zone: str) -> Iterator[str]:
    kind = next((word for word in line[:4] if word in _RECORD_TYPES), None)
    if kind and len(line) > 1:
        if kind in _HOST_RECORDS and line[0] not in (kind, "IN"):
            yield _in_zone(line[0], zone)
        if kind in ("CNAME", "PTR") and line[-1] != kind:
            yield _in_zone(line[line.index(kind) + 1], zone)
    elif line and is_address_like(line[0]):  # a hosts file
        yield from (word for word in line if len(row.cells) == 1 or not word.istitle())
    else:
        yield from (word for word in line if is_full_name(word) or "://" in word)
        yield from (cell for cell in row.cells if " " not in cell)
        if all(word == word.lower() and host_name(word) for word in line):
            yield from line


def _in_zone(name: str, zone: str) -> str:
    if name == "@":
        return zone
    return name if name.endswith(".") or not zone.strip(".") else f"{name}.{zone}"
