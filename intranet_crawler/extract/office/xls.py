"""Excel's binary files, of which anydoc is given a few thousand rows at a time, as it takes 800 bytes a cell.

Sections are of MS-XLS. Hidden sheets are left out.
"""

import io
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, pairwise, takewhile

import anydoc
import olefile

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office import blocks
from intranet_crawler.extract.office.workbooks import WESTERN_FORMATS, add_sheet, margin_text
from intranet_crawler.extract.signatures import OLE_SIGNATURE
from intranet_crawler.states import Reason, RefusedError

# The types of records (2.3).
_END, _HEADER, _FOOTER, _CONTINUE, _SHEET, _CELL_FORMAT = 0x0A, 0x14, 0x15, 0x3C, 0x85, 0xE0
_COLUMNS, _TEXT_BOX, _ROW, _NUMBER_FORMAT, _BEGIN = 0x7D, 0x1B6, 0x208, 0x41E, 0x809
_FORMULA_TEXT, _UNKNOWN = 0x207, 0x7FFF
_CELLS = frozenset({0x06, 0xBD, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E})  # those with values; each starts with its row
_BATCH_BYTES = 1_000_000


def add_workbook(data: bytes, draft: Draft) -> None:
    stream = b""
    if data.startswith(OLE_SIGNATURE):  # the first Excel files are not compound files
        with suppress(OSError, ValueError), olefile.OleFileIO(data) as storage:  # the cells may still be whole
            stream = storage.openstream("Workbook").read()
    batches = _batches(_with_western_formats(stream))
    files = (data if batch == stream else _with_stream(data, batch) for batch in batches)
    try:
        add_sheets(files, _sheet_numbers(stream), draft)
    except blocks.DamagedError as error:
        if _hides_cells(stream):  # the second reader would give them
            raise RefusedError(Reason.UNREADABLE, str(error)) from None
        raise
    draft.add_missing("\n".join(_asides(stream)))


def add_sheets(files: Iterable[bytes], numbers: dict[str, int], draft: Draft) -> None:
    """Each file has the next cells of one workbook. `numbers` has its visible sheets by name."""
    tables = _tables(files, next(iter(numbers), ""), draft)
    for count, (name, pieces) in enumerate(groupby(tables, key=lambda each: each[0]), 1):
        rows = (row for _, table in pieces for row in blocks.rows_of(table, draft))
        add_sheet(numbers.get(name, count), name, rows, draft)
        if draft.is_full:
            break
    draft.end_parts()


def _tables(files: Iterable[bytes], name: str, draft: Draft) -> Iterator[tuple[str, anydoc.Table]]:
    """anydoc puts its sheet's name before each, unless the workbook shows only one sheet."""
    for file in files:
        for block in blocks.convert(file, "xlsx").blocks:
            if (table := block.table) is None:
                name = blocks.text_of([block], draft)
            else:
                yield name, table


def _batches(stream: bytes) -> Iterator[bytes]:
    """Copies in which all but some rows' cells have a type that no reader knows, so that no record moves."""
    if len(stream) <= _BATCH_BYTES:
        yield stream
        return
    without_cells = bytearray(stream)
    cuts = [0]
    row = b""
    for position, kind, data in _records(stream):
        if kind in _CELLS:
            if data[:2] != row and position - cuts[-1] > _BATCH_BYTES:
                cuts.append(position)
            row = data[:2]
        if kind in _CELLS or kind == _FORMULA_TEXT:
            struct.pack_into("<H", without_cells, position, _UNKNOWN)
    for start, end in pairwise([*cuts, len(stream)]):
        yield b"".join([without_cells[:start], stream[start:end], without_cells[end:]])


def _with_stream(data: bytes, stream: bytes) -> bytes:
    copy = io.BytesIO(data)
    try:
        with olefile.OleFileIO(copy) as storage:
            storage.write_stream("Workbook", stream)
    except (OSError, ValueError):
        raise blocks.DamagedError("The workbook is damaged or cut short.") from None
    return copy.getvalue()


def _sheet_numbers(stream: bytes) -> dict[str, int]:
    """2.4.28"""
    sheets = (data for _, kind, data in _workbook_records(stream) if kind == _SHEET and len(data) > 7)
    return {_characters(data[7:]): number for number, data in enumerate(sheets, 1) if not data[4] & 3}


def _hides_cells(stream: bytes) -> bool:
    """2.4.53 and 2.4.221"""
    flags = {_COLUMNS: (8, 0x01), _ROW: (12, 0x20)}
    records = ((data, *flags[kind]) for kind, data in _visible_records(stream) if kind in flags)
    return any(len(data) > place and data[place] & mask for data, place, mask in records)


def _with_western_formats(stream: bytes) -> bytes:
    """The codes that the file spells out (2.4.126) come before the cells' formats (2.4.353)."""
    changed = bytearray(stream)
    defined = set()
    for position, kind, data in _workbook_records(stream):
        if kind == _NUMBER_FORMAT:
            defined.add(int.from_bytes(data[:2], "little"))
        elif kind == _CELL_FORMAT and len(data) >= 4:
            number = int.from_bytes(data[2:4], "little")
            if number in WESTERN_FORMATS and number not in defined:
                struct.pack_into("<H", changed, position + 6, WESTERN_FORMATS[number])
    return bytes(changed)


def _asides(stream: bytes) -> Iterator[str]:
    """Headers, footers, comments and text boxes. The text of the last two is in Continue records (2.4.329)."""
    wanted = 0
    text = ""
    for kind, data in _visible_records(stream):
        if kind == _CONTINUE and len(text) < wanted:
            text += _characters(data)
            if len(text) >= wanted:
                yield text
            continue
        wanted = int.from_bytes(data[10:12], "little") if kind == _TEXT_BOX else 0
        text = ""
        if kind in (_HEADER, _FOOTER):
            yield margin_text(_characters(data[2:]))


def _visible_records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    hidden_by_start: dict[int, bool] = {}
    is_hidden = False
    for position, kind, data in _records(stream):
        if kind == _SHEET and len(data) > 4:
            hidden_by_start[int.from_bytes(data[:4], "little")] = bool(data[4] & 3)
        elif kind == _BEGIN:
            is_hidden = hidden_by_start.get(position, is_hidden)  # a chart begins inside its sheet
        if not is_hidden:
            yield kind, data


def _workbook_records(stream: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Those before the first sheet's."""
    return takewhile(lambda record: record[1] != _END, _records(stream))


def _records(stream: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The position, type and data of each."""
    position = 0
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        yield position, kind, stream[position + 4 : position + 4 + size]
        position += 4 + size


def _characters(data: bytes) -> str:
    """The first byte says how wide they are."""
    is_wide = data[:1] == b"\x01"
    return data[1:].decode("utf-16le" if is_wide else "latin-1", "replace")
