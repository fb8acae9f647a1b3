"""Finds host names in DNS exports, zone files and hosts files.

Names never widen the scope, so a wrong one costs a lookup. This reader therefore takes what it can.
"""

import re
from collections.abc import Iterator

from intranet_crawler.config.list_cells import Row, as_target, is_address_like, is_full_name, words
from intranet_crawler.config.list_columns import heading_kind

_NAME_HEADING = re.compile(r"(?:record|computer|machine|owner)?[ _]?name|record|名称|主机记录|记录名", re.I)
_ZONE_HEADING = re.compile(r"zone[ _]?(?:name)?|domain|区域", re.I)
_HOST_RECORDS = ("A", "AAAA", "CNAME")
_RECORD_TYPES = frozenset([*_HOST_RECORDS, "PTR", "MX", "NS", "SOA", "SRV", "TXT", "CAA", "DS", "DNSKEY", "RRSIG"])
_NOT_HOSTS = re.compile(r"(?:^|\.)_|\.(?:in-addr|ip6)\.arpa$|^ip6-|^broadcasthost$")


def host_name(word: str) -> str | None:
    """The name in a word such as `Wiki.corp.example.`, `wiki:8080` or a URL."""
    target = as_target(word)
    return target.name if target and (target.url or not is_address_like(word)) else None


def names_in(rows: list[Row]) -> Iterator[str]:
    header = _find_header(rows)
    candidates = _read_lines(rows) if header is None else _read_table(rows[header], rows[header + 1 :])
    return (name for word in candidates if (name := host_name(word)) and not _NOT_HOSTS.search(name))


def _find_header(rows: list[Row]) -> int | None:
    for at, row in enumerate(rows[:30]):
        if any(is_full_name(cell) or is_address_like(cell) for cell in row.cells if cell and " " not in cell):
            break
        if any(map(_heads_names, row.cells)):
            return at
    return None


def _heads_names(cell: str) -> bool:
    return heading_kind(cell) == "name" or bool(_NAME_HEADING.fullmatch(cell))


def _read_table(header: Row, body: list[Row]) -> Iterator[str]:
    columns = [at for at, cell in enumerate(header.cells) if _heads_names(cell)]
    zone = next((at for at, cell in enumerate(header.cells) if _ZONE_HEADING.fullmatch(cell)), None)
    if columns == [zone]:
        zone = None
    for row in body:
        if row.cells == header.cells or "TXT" in row.cells:
            continue
        for at, cell in enumerate(row.cells):
            if at == zone:
                continue
            if at in columns and cell and " " not in cell:
                yield cell if "." in cell else _in_zone(cell, row.cell(zone))
            else:
                yield from (word for word in words(cell) if is_full_name(word) or "://" in word)


def _read_lines(rows: list[Row]) -> Iterator[str]:
    zone = ""
    for row in rows:
        line = [word for cell in row.cells for word in words(cell)]
        kind = next((word for word in line[:4] if word in _RECORD_TYPES), None)
        if line[:1] == ["$ORIGIN"]:
            zone = "".join(line[1:2])
        elif kind and len(line) > 1:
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
