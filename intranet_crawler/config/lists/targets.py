"""Finds the targets among the rows of a saved list, and stops where it would have to guess."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from intranet_crawler.config.lists.cells import (
    DATE_TIME_OR_MAC,
    IPV4,
    NETMASK,
    TOTAL,
    LineError,
    Row,
    as_target,
    checked,
    is_address_like,
    is_certain,
    is_short_name,
    starts_certain,
    with_mask,
    words,
)
from intranet_crawler.config.lists.columns import NO_VALUE, Columns, find_header, heading_kind
from intranet_crawler.errors import ConfigError

_ADD_A_HEADER = "add a first line that names the columns, such as 'name,address' or 'start,end'"
_BROKEN_ADDRESS = re.compile(r"\d+\.[\d. /-]*|\d{1,3}(?: \d{1,3}){3}(?:/\d+)?")
_BROKEN_TARGET = re.compile(r".*\d\.\d+\.\d+\.\d.*|[\w.-]+\.[a-z]+/.*|[a-z0-9][a-z0-9.-]*[:/]\S+", re.ASCII)


def targets_in(rows: list[Row]) -> Iterator[tuple[Row, list[str]]]:
    """Each row that is no header, with its targets."""
    rows = _in_columns(rows)
    header, body, read = _choose_reader(rows)
    lines_of_body = {row.line for row in body}
    for row in rows:
        if header and row.cells == header.cells:
            continue
        try:
            found = [checked(target) for target in read(row)] if row.line in lines_of_body else []
        except ConfigError as error:
            raise LineError(row.line, str(error)) from None
        yield row, found


def _choose_reader(rows: list[Row]) -> tuple[Row | None, list[Row], Callable[[Row], list[str]]]:
    """The header, the rows of data, and how to read one."""
    header = None
    at = find_header(rows)
    if at is not None:
        header = rows[at]
        rows = [
            row for row in rows[at + 1 :] if row.cells != header.cells and not NO_VALUE.fullmatch("".join(row.cells))
        ]
        is_list_of_names = heading_kind(header.cells[0]) == "name" and all(len(_words(row)) == 1 for row in rows)
        if len(header.cells) > 1 or is_list_of_names:
            return header, rows, Columns.of(header, rows).read
    _refuse_address_pairs(rows)
    return header, rows, partial(_read_line, is_table=_is_table(rows))


def _in_columns(rows: list[Row]) -> list[Row]:
    """A table that is laid out with spaces, cut into cells, if every line falls into its header's columns."""
    if any(len(row.cells) > 1 for row in rows):
        return rows
    for gap in (r" {2,}", r" +"):
        cut = [Row(row.line, re.split(gap, row.cells[0])) for row in rows]
        at = find_header(cut)
        if at is not None and len({len(row.cells) for row in cut[at:]}) == 1:
            return cut
    return rows


def _words(row: Row) -> list[str]:
    """With each netmask joined to its address."""
    line = [word for cell in row.cells for word in words(cell)]
    joined: list[str] = []
    for word in line:
        if joined and re.fullmatch(IPV4, joined[-1]) and re.fullmatch(rf"{NETMASK}|/\d+", word):
            joined[-1] = with_mask(joined[-1], word.lstrip("/"))
        elif joined and re.fullmatch(NETMASK, joined[-1]) and re.fullmatch(IPV4, word):
            joined[-1] = with_mask(word, joined[-1])
        else:
            joined.append(word)
    return joined


def _read_line(row: Row, *, is_table: bool) -> list[str]:
    """A line with no header to go by."""
    line = _words(row)
    certain = [word for word in line if is_certain(word)]
    rest = [word for word in line if not is_certain(word)]
    if not rest:
        return certain
    if certain:
        return [_described_target(row, certain, rest, is_table=is_table)]
    _refuse_broken_target(row, line)
    are_names = all(map(is_short_name, line))
    if are_names and not is_table and all(len(cell.split()) < 2 for cell in row.cells):
        return line
    if len(line) == 1 and not is_table and re.fullmatch(r"[\w.-]*\w", line[0], re.ASCII):
        advice = "write a host's name in lower case, or put # before a heading"
        raise LineError(row.line, f"{line[0]!r} is not clearly a target; {advice}")
    if are_names and not (is_table and len(line) > 1 and len(row.cells) > 1) and not all(map(heading_kind, line)):
        advice = "give each host its own line in a plain list, or put # before a remark"
        raise LineError(row.line, f"{' '.join(line)!r} may be a host or a remark; {advice}")
    return []


def _refuse_broken_target(row: Row, line: list[str]) -> None:
    if TOTAL.fullmatch(line[0]):
        return
    suspects = [cell for cell in (*row.cells, " ".join(line)) if _BROKEN_ADDRESS.fullmatch(cell)]
    suspects += [word for word in line if _BROKEN_TARGET.fullmatch(word) and (len(line) == 1 or "." in word)]
    if broken := next((text for text in suspects if not DATE_TIME_OR_MAC.fullmatch(text)), None):
        shown = ",".join(row.cells) if broken not in (*row.cells, *line) else broken
        raise LineError(row.line, f"{shown!r} looks like a mistyped address or URL")


def _described_target(row: Row, certain: list[str], rest: list[str], *, is_table: bool) -> str:
    """The one target on a line that holds other words too."""
    if not is_table and all(map(is_short_name, rest)):
        advice = "give a host its own line, or put # before a remark"
        raise LineError(row.line, f"{rest[0]!r} may be a host or a description; {advice}")
    if not is_table and all(re.fullmatch(r"[\d./-]+", word) for word in rest):
        raise LineError(row.line, f"it is not clear what {rest[0]!r} means beside {certain[0]!r}; {_ADD_A_HEADER}")
    addresses = [word for word in certain if is_address_like(word)]
    cell_starts = {word.partition("/")[0] for cell in row.cells for word in words(cell)[:1]}
    leading = [word for word in addresses or certain if word.partition("/")[0] in cell_starts]
    # An address inside a remark is no target; one straight after another may be.
    chosen = leading if leading and len(row.cells) > 1 else addresses or certain
    if len(chosen) > 1:
        raise LineError(row.line, f"it is not clear which of {chosen[0]!r} and {chosen[1]!r} is meant; {_ADD_A_HEADER}")
    if not leading and len(rest) > 2 and not is_table:
        raise LineError(row.line, f"{chosen[0]!r} stands in a sentence; give it its own line, or put # before a title")
    return chosen[0]


def _is_table(rows: list[Row]) -> bool:
    """Whether most lines have a description, and their target in the same place from the left or the right."""
    places: Counter[int] = Counter()
    holding = 0
    for row in rows:
        cells = row.cells if len(row.cells) > 1 else words(row.cells[0])
        marks = [starts_certain(cell) for cell in cells]
        holding += any(marks)
        if any(marks) and not all(mark or not cell for mark, cell in zip(marks, cells, strict=True)):
            places.update({marks.index(True), marks.index(True) - len(marks)})
    return max(places.values(), default=0) > max(1, holding / 2)


def _refuse_address_pairs(rows: list[Row]) -> None:
    """Two rising addresses on every line may be the ends of ranges."""
    lines = [(row, found) for row in rows if (found := list(filter(is_address_like, _words(row))))]
    if len(lines) > 1 and all(len(found) == 2 and as_target("-".join(found)) for _, found in lines):
        row, (start, end) = lines[0]
        raise LineError(row.line, f"{start!r} and {end!r} may be two machines or a range; {_ADD_A_HEADER}")
