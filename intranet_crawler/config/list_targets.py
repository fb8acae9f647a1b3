"""Finds the targets among the rows of a list or a spreadsheet, and stops where it would have to guess."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from intranet_crawler.config.list_cells import (
    IPV4,
    NETMASK,
    LineError,
    Row,
    as_target,
    checked,
    is_address_like,
    is_full_name,
    is_short_name,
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
    "address": rf"(?=.){_ADDRESS}|(?:ip )?(?:ranges?|subnets?|networks?|cidr|prefix)|targets?|urls?"
    r"|网段|子网|网址|目标|ip段",
    "name": r"host ?(?:names?)?|hosts|fqdn|dns name|domain(?: name)?|servers?|主机名?|域名",
}
_NO_VALUE = re.compile(r"[-?/]*|n/?a|#n/a|none|null|tbd|dhcp|unknown|无", re.I)
_TOTAL = re.compile(r"(?:grand |sub)?totals?\b|sum\b|合计|总计", re.I)
_ADD_A_HEADER = "add a first line that names the columns, such as 'name,address' or 'start,end'"


def targets_in(rows: list[Row]) -> Iterator[str]:
    header = find_header(rows)
    if header is None:
        is_table = _is_table(rows)
        _refuse_address_pairs(rows)
        found = ((row, _read_loose_row(row, is_table=is_table)) for row in rows)
    else:
        body = [row for row in rows[header + 1 :] if row.cells != rows[header].cells]
        columns = _Columns.of(rows[header], body)
        found = ((row, columns.read(row)) for row in body)
    for row, targets in found:
        try:
            yield from [checked(target) for target in targets]
        except ConfigError as error:
            raise LineError(row.line, str(error)) from None


def heading_kind(cell: str) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-zP])|[\s_:*-]+", " ", re.sub(r"\(.*\)", "", cell))
    return next((kind for kind, form in _HEADINGS.items() if re.fullmatch(form, spaced.strip(), re.I)), None)


def find_header(rows: list[Row]) -> int | None:
    """The last row above the data that names a column of targets. What stands above it is a title."""
    header = None
    for at, row in enumerate(rows[:30]):
        if any(_is_certain(cell) for cell in row.cells if " " not in cell):
            break
        if len(row.cells) == 1 and len(cells := _aligned(row.cells[0])) > 1:
            continue
        cells = [cell for cell in row.cells if cell]
        names_targets = {heading_kind(cell) for cell in cells} & {"address", "name", "start"}
        if names_targets and (header is None or len(cells) > sum(map(bool, rows[header].cells))):
            header = at
    return header


def _aligned(cell: str) -> list[str]:
    return re.split(r" {2,}", cell)


@dataclass(frozen=True)
class _Columns:
    targets: list[int]
    names: list[int]  # used where a row has no address
    ignored: list[int]
    start: int | None
    end: int | None
    mask: int | None
    port: int | None
    width: int

    @classmethod
    def of(cls, header: Row, body: list[Row]) -> "_Columns":
        kinds = [heading_kind(cell) for cell in header.cells]

        def holding(*wanted: str | None, test: str = "") -> list[int]:
            columns = [at for at, kind in enumerate(kinds) if kind in wanted]
            return [at for at in columns if any(re.fullmatch(test or ".+", row.cell(at), re.S) for row in body)]

        def certain(*wanted: str | None) -> list[int]:
            return [at for at in holding(*wanted) if any(_starts_certain(row.cell(at)) for row in body)]

        start, end = next(iter(certain("start")), None), next(iter(holding("end", test=r"[\da-f.:]+")), None)
        # "Prefix" and "Subnet" head a column of masks as often as one of ranges.
        masks = (
            holding("mask") or holding("address", None, test=rf"/\d+|{NETMASK}") or holding("address", test=r"\d\d?")
        )
        targets = [at for at in certain("address") if at not in masks]
        if not targets and start is None:
            unnamed = [at for at in holding(None) if _mostly_addresses(body, at) and at not in masks]
            if len(unnamed) > 1:
                both = " and ".join(repr(header.cell(at)) for at in unnamed[:2])
                raise LineError(header.line, f"both {both} hold addresses; name the one to use 'address'")
            targets = unnamed
        names = holding("name") if targets or start is not None else holding("name") or holding("address")
        ignored = [*holding("other"), *masks]
        port = next(iter(holding("port", test=r"[\d ,;]+")), None)
        return cls(targets, names, ignored, start, end, next(iter(masks), None), port, len(kinds))

    def read(self, row: Row) -> Iterator[str]:
        if self.width == 1:
            yield from _read_named_list(row, are_names=bool(self.names))
            return
        found = self._addresses(row)
        if not found and not _is_remark(row):
            found = [word for at in self.names for word in _cell_words(row, at)][:1]
        if not found:
            for at, cell in enumerate(row.cells):
                if at not in self.ignored and (stray := next(filter(is_address_like, words(cell)), None)):
                    raise LineError(row.line, f"{stray!r} is not in the column of addresses")
        ports = [port for port in words(row.cell(self.port)) if port.isdigit()]
        for word in found:
            target = as_target(word)
            if ports and target and target.port is None:
                yield from (f"[{word}]:{port}" if ":" in word else f"{word}:{port}" for port in ports)
            else:
                yield word

    def _addresses(self, row: Row) -> list[str]:
        if _is_remark(row):
            return []
        if start := "".join(_cell_words(row, self.start)):
            return [f"{start}-{end}" if (end := "".join(_cell_words(row, self.end))) else start]
        found = [word for at in self.targets for word in _cell_words(row, at)]
        for word in found:
            if not (_is_certain(word) or is_short_name(word)):
                raise LineError(row.line, f"{word!r} stands in the column of addresses, but is not one")
        masks = [mask.lstrip("/").removesuffix(".0" * (mask.count(".") == 1)) for mask in _cell_words(row, self.mask)]
        return [_with_mask(word, masks[0]) for word in found] if masks else found


def _with_mask(word: str, mask: str) -> str:
    """A mask beside a network's address makes a range. Beside a machine's address it only describes that machine."""
    single = as_target(word)
    if not single or single.size > 1 or single.url or not single.first or "/" in word:
        return word
    network = as_target(f"{word}/{mask}")
    return word if network and network.first != single.first else f"{word}/{mask}"


def _cell_words(row: Row, column: int | None) -> list[str]:
    cell = re.sub(r"\s\(.*\)$", "", row.cell(column))
    found = [] if _NO_VALUE.fullmatch(cell) else words(cell)
    if len(found) > 1 and not any(map(_is_certain, found)):
        raise LineError(row.line, f"{cell!r} is not an address, range, host name or URL")
    return found


def _is_remark(row: Row) -> bool:
    """A section's heading, a total or a footnote."""
    cells = [cell for cell in row.cells if cell]
    if any(_is_certain(word) for cell in cells for word in words(cell)):
        return False
    is_alone = len(cells) == 1 and not is_short_name(cells[0]) and not re.fullmatch(r"[\d.,/ -]+", cells[0])
    return is_alone or bool(_TOTAL.match(cells[0]))


def _read_named_list(row: Row, *, are_names: bool) -> Iterator[str]:
    if are_names and len(row.cells) == 1 and " " not in row.cells[0]:
        yield from _cell_words(row, 0)
    elif not _NO_VALUE.fullmatch("".join(row.cells)):
        yield from _read_loose_row(row, is_table=False)


def _read_loose_row(row: Row, *, is_table: bool) -> Iterator[str]:
    """A line with no header to go by."""
    line = _join_masks([word for cell in row.cells for word in words(cell)])
    certain = [word for word in line if _is_certain(word)]
    rest = [word for word in line if not _is_certain(word)]
    if len(line) > 1 and re.fullmatch(r"\d{1,3}(?: \d{1,3}){3}(?:/\d+)?|\d+\.\d+ \d+\.\d+", " ".join(line)):
        raise LineError(row.line, f"{','.join(line)!r} looks like a mistyped address")
    if not rest:
        yield from certain
    elif certain:
        yield from _read_described(row, certain, rest, is_table=is_table)
    elif hidden := next((word for word in line if re.search(r"\d+\.\d+\.\d+\.\d|\w\.\w+\.\w+/", word)), None):
        yield hidden  # to be refused, with the reason
    elif all(map(is_short_name, line)) and not is_table and all(" " not in cell for cell in row.cells):
        yield from line
    elif len(line) == 1 and not is_table and (re.fullmatch(r"[\w-]+", line[0], re.ASCII) or "." in line[0].strip(".")):
        raise LineError(
            row.line, f"{line[0]!r} is not clearly a target; write a host name in lower case, or put # before a heading"
        )
    elif all(map(is_short_name, line)) and not all(map(heading_kind, line)):
        raise LineError(
            row.line, f"{' '.join(line)!r} may be host names or a remark; {_ADD_A_HEADER}, or put # before a remark"
        )


def _read_described(row: Row, certain: list[str], rest: list[str], *, is_table: bool) -> Iterator[str]:
    """Targets with other words beside them."""
    if not is_table and all(map(is_short_name, rest)):
        raise LineError(
            row.line, f"{rest[0]!r} may be a host or a description; give a host its own line, or put # before a remark"
        )
    addresses = [word for word in certain if is_address_like(word)]
    first_cells = [_join_masks(words(cell))[0] for cell in row.cells if words(cell)]
    leading = [word for word in addresses or certain if word in first_cells or word.partition("/")[0] in first_cells]
    chosen = leading or addresses or certain
    if len(chosen) > 1:
        raise LineError(row.line, f"it is not clear which of {chosen[0]!r} and {chosen[1]!r} is meant; {_ADD_A_HEADER}")
    if not leading and len(rest) > 2 and not is_table:
        raise LineError(row.line, f"{chosen[0]!r} stands in a sentence; give it its own line, or put # before a title")
    yield chosen[0]


def _join_masks(line: list[str]) -> list[str]:
    joined: list[str] = []
    for word in line:
        if joined and re.fullmatch(IPV4, joined[-1]) and re.fullmatch(rf"{NETMASK}|/\d+", word):
            joined[-1] = _with_mask(joined[-1], word.lstrip("/"))
        else:
            joined.append(word)
    return joined


def _is_table(rows: list[Row]) -> bool:
    """Whether most lines have a description, and their target in the same place."""
    places: Counter[int] = Counter()
    holding = 0
    for row in rows:
        cells = row.cells if len(row.cells) > 1 else words(row.cells[0])
        marks = [_starts_certain(cell) for cell in cells]
        holding += any(marks)
        if any(marks) and not all(mark or not cell for mark, cell in zip(marks, cells, strict=True)):
            places.update({marks.index(True), marks.index(True) - len(marks)})
    return max(places.values(), default=0) > max(1, holding / 2)


def _refuse_address_pairs(rows: list[Row]) -> None:
    """Two rising addresses on every line may be the ends of ranges."""
    lines = [(row, [word for cell in row.cells for word in words(cell) if is_address_like(word)]) for row in rows]
    lines = [(row, found) for row, found in lines if found]
    if len(lines) > 1 and all(_may_be_a_range(found) for _, found in lines):
        row, (start, end) = lines[0]
        raise LineError(row.line, f"{start!r} and {end!r} may be two machines or a range; {_ADD_A_HEADER}")


def _may_be_a_range(found: list[str]) -> bool:
    return len(found) == 2 and not re.fullmatch(NETMASK, found[1]) and as_target("-".join(found)) is not None


def _mostly_addresses(body: list[Row], column: int) -> bool:
    cells = [row.cell(column) for row in body if row.cell(column)]
    return sum(bool(is_address_like(cell) and as_target(cell.split()[0])) for cell in cells) > len(cells) / 2


def _is_certain(word: str) -> bool:
    return bool(word) and (is_address_like(word) or is_full_name(word))


def _starts_certain(cell: str) -> bool:
    return any(map(_is_certain, words(cell)[:1]))
