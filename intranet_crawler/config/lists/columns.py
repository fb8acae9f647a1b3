"""Reads targets from a table whose header says what the columns hold."""

import re
from dataclasses import dataclass
from typing import Self

from intranet_crawler.config import values
from intranet_crawler.config.lists.cells import (
    NETMASK,
    TOTAL,
    LineError,
    Row,
    as_target,
    is_address_like,
    is_certain,
    is_short_name,
    starts_certain,
    with_mask,
    words,
)
from intranet_crawler.errors import ConfigError

_ADDRESS = r"(?:ip ?(?:v[46])? ?)?(?:addr(?:ess(?:es)?)?|adresse|地址)?"
# What a column holds, by its heading. The first that matches counts.
_HEADINGS = {
    "other": r".*(?:gateway|router|broadcast|\bmac\b|e ?mail|网关|(?:dhcp|dns|name) ?server).*|dns ?\d?|gw",
    "mask": r"(?:sub ?)?(?:net ?)?mask(?: bits)?|prefix ?len(?:gth)?|bits|(?:子网)?掩码(?:位数|长度)?",
    "start": rf"(?:range |ip )?(?:start(?:ing)?|first|from|begin|起始|开始) ?(?:range|{_ADDRESS})",
    "end": rf"(?:range |ip )?(?:end(?:ing)?|last|to|结束|终止|截止) ?(?:range|{_ADDRESS})",
    "port": r"(?:tcp )?ports?|端口号?",
    "address": rf"(?=.){_ADDRESS}|(?:ip )?(?:ranges?|subnets?|networks?|cidr|prefix)|urls?|网段|子网|网址|ip段",
    "name": r"host ?(?:names?)?|hosts|fqdn|dns name|domain(?: name)?|servers?|targets?|主机名?|域名|目标",
}
NO_VALUE = re.compile(r"[-?/]*|n/?a|#n/a|none|null|tbd|dhcp|unknown|无", re.I)
_TITLE_ROWS = 30


def heading_kind(cell: str) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-zP])|[\s_:*-]+", " ", re.sub(r"\(.*\)", "", cell))
    return next((kind for kind, form in _HEADINGS.items() if re.fullmatch(form, spaced.strip(), re.I)), None)


def find_header(rows: list[Row]) -> int | None:
    """The widest row above the data that names a column of targets. What stands above it is a title."""
    header = None
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        if any(map(starts_certain, row.cells)):
            break
        cells = [cell for cell in row.cells if cell]
        names_targets = {heading_kind(cell) for cell in cells} & {"address", "name", "start"}
        if names_targets and (header is None or len(cells) > sum(map(bool, rows[header].cells))):
            header = at
    return header


@dataclass(frozen=True)
class Columns:
    addresses: list[int]
    names: list[int]  # used where a row has no address
    ignored: list[int]
    start: int | None
    end: int | None
    mask: int | None
    port: int | None
    width: int

    @classmethod
    def of(cls, header: Row, body: list[Row]) -> Self:
        kinds = [heading_kind(cell) for cell in header.cells]

        def holding(*wanted: str | None, form: str = ".+") -> list[int]:
            columns = [at for at, kind in enumerate(kinds) if kind in wanted]
            return [at for at in columns if any(re.fullmatch(form, row.cell(at), re.S) for row in body)]

        def certain(kind: str) -> list[int]:
            return [at for at in holding(kind) if any(starts_certain(row.cell(at)) for row in body)]

        start, end = _first(certain("start")), _first(certain("end") or holding("end", form=r"\d{1,3}"))
        # "Prefix" and "Subnet" head a column of masks as often as one of ranges.
        masks = holding("mask") or holding("address", None, form=rf"/\d+|{NETMASK}")
        masks = masks or [at for at in holding("address", form=r"\d\d?") if at not in certain("address")]
        addresses = [at for at in certain("address") if at not in masks]
        if not addresses and start is None and not certain("name"):
            addresses = [at for at in holding(None) if _mostly_addresses(body, at) and at not in masks]
            if len(addresses) > 1:
                both = " and ".join(repr(header.cell(at)) for at in addresses[:2])
                raise LineError(header.line, f"both {both} hold addresses; name the one to use 'address'")
        names = certain("name") + holding("name")
        if not (addresses or names) and start is None:
            addresses = holding("address")
        port = _first(holding("port", form=r"(?:tcp\W?)?\d.*"))
        return cls(addresses, names, holding("other") + masks, start, end, _first(masks), port, len(kinds))

    def read(self, row: Row) -> list[str]:
        if _is_remark(row) and not self._may_be_a_host(row):
            return []
        row = self._with_whole_urls(row)
        found = self._range(row) or self._addresses(row) or self._names(row)
        if not found:
            others = (word for at, cell in enumerate(row.cells) if at not in self.ignored for word in words(cell))
            if stray := next(filter(is_address_like, others), None):
                raise LineError(row.line, f"{stray!r} is not in the column of addresses")
        ports = self._ports(row) if found else ()
        return [target for word in found for target in _on_ports(word, ports)]

    def _may_be_a_host(self, row: Row) -> bool:
        """In a table of names alone, "Payroll" is as likely a host as a section's heading."""
        cells = [row.cell(at) for at in self.names if not self.addresses and self.start is None]
        return any(re.fullmatch(r"[A-Z][a-z]+", cell) and not TOTAL.fullmatch(cell) for cell in cells)

    def _ports(self, row: Row) -> tuple[int, ...]:
        """A cell that is passed over would put every port in scope."""
        cell = row.cell(self.port)
        if NO_VALUE.fullmatch(cell) or cell.lower() in ("all", "any", "*"):
            return ()
        try:
            return values.ports(re.sub(r"(?i)\(.*?\)|tcp|[/;]|\.0\b", " ", cell))
        except (ConfigError, ValueError):
            raise LineError(row.line, f"{cell!r} stands in the column of ports, but is not a list of ports") from None

    def _with_whole_urls(self, row: Row) -> Row:
        """More cells than headings, after a URL: it holds commas, and was not quoted."""
        extra = len(row.cells) - self.width
        at = next((at for at in self.addresses + self.names if "://" in row.cell(at)), None)
        if at is None or extra <= 0 or not row.cells[-1]:
            return row
        end = at + extra + 1
        return Row(row.line, [*row.cells[:at], ",".join(row.cells[at:end]), *row.cells[end:]])

    def _range(self, row: Row) -> list[str]:
        start, end = (" ".join(_cell_words(row, at)) for at in (self.start, self.end))
        if not start:
            return []
        if not is_address_like(start):
            raise LineError(row.line, f"{start!r} stands in the column of addresses, but is not one")
        return [f"{start}-{end}" if end else start]

    def _addresses(self, row: Row) -> list[str]:
        found = [word for at in self.addresses for word in _cell_words(row, at)]
        if odd := next((word for word in found if not is_certain(word)), None):
            raise LineError(row.line, f"{odd!r} stands in the column of addresses, but is not one")
        if len(self.addresses) > 1:
            _refuse_machine_beside_its_network(row, found)
        mask = "".join(_cell_words(row, self.mask))
        return [with_mask(word, re.sub(r"^/|(?<=^\d\d)\.0$", "", mask)) for word in found] if mask else found

    def _names(self, row: Row) -> list[str]:
        found = next(filter(None, (_cell_words(row, at) for at in self.names)), [])
        for word in found:
            if not (is_certain(word) or is_short_name(word) or (word.isascii() and word.isupper())):
                raise LineError(row.line, f"{word!r} is not clearly a host; write a host's name in lower case")
        return found


def _first(columns: list[int]) -> int | None:
    return next(iter(columns), None)


def _on_ports(word: str, ports: tuple[int, ...]) -> list[str]:
    target = as_target(word)
    if not ports or not target or target.port:
        return [word]
    host = f"[{word.strip('[]')}]" if ":" in word else word
    return [f"{host}:{port}" for port in ports]


def _refuse_machine_beside_its_network(row: Row, found: list[str]) -> None:
    """Taking both would turn a list of machines into a sweep of their networks."""
    targets = [target for word in found if (target := as_target(word))]
    for wide in targets:
        if inner := next((t for t in targets if t.size < wide.size and wide.spans(t.first)), None):
            raise LineError(
                row.line, f"it is not clear whether {inner.text!r} or all of {wide.text!r} is meant; delete one column"
            )


def _cell_words(row: Row, column: int | None) -> list[str]:
    cell = re.sub(r"\s\(.*\)$", "", row.cell(column))
    found = [] if NO_VALUE.fullmatch(cell) else words(cell)
    if len(found) > 1 and not any(map(is_certain, found)):
        raise LineError(row.line, f"{cell!r} is not an address, range, host name or URL")
    return found


def _is_remark(row: Row) -> bool:
    """A section's heading, a total or a footnote."""
    cells = [cell for cell in row.cells if cell]
    if any(is_certain(word) for cell in cells for word in words(cell)):
        return False
    is_prose = len(cells) == 1 and re.search(r"[^\W\d]\S* |^[A-Z][a-z]+:?$|[^\x00-\x7f]", cells[0])
    return bool(is_prose or TOTAL.fullmatch(cells[0]))


def _mostly_addresses(body: list[Row], column: int) -> bool:
    firsts = [word for row in body for word in words(row.cell(column))[:1]]
    return sum(bool(is_address_like(word) and as_target(word)) for word in firsts) > len(firsts) / 2
