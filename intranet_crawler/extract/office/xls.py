"""Excel's binary files, which anydoc reads whole. Sections are of MS-XLS. Hidden sheets are left out."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile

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


def add_workbook(data: bytes, draft: Draft) -> None:
    stream = b""
    copy = io.BytesIO(data)
    if data.startswith(OLE_SIGNATURE):  # the first Excel files are not compound files
        with suppress(OSError, ValueError), olefile.OleFileIO(copy) as storage:  # the cells may still be whole
            stream = storage.openstream("Workbook").read()
            if (changed := _with_western_formats(stream)) != stream:
                storage.write_stream("Workbook", changed)
                data = copy.getvalue()
    try:
        document = blocks.convert(data, "xlsx")
    except blocks.DamagedError as error:
        if _hides_cells(stream):  # the second reader would give them
            raise RefusedError(Reason.UNREADABLE, str(error)) from None
        raise
    add_sheets(document, _sheet_numbers(stream), draft)
    draft.add_missing("\n".join(_asides(stream)))


def add_sheets(document: anydoc.Document, numbers: dict[str, int], draft: Draft) -> None:
    """`numbers` has the visible sheets by name. anydoc puts a name before each, unless there is only one."""
    name = next(iter(numbers), "")
    count = 0
    for block in document.blocks:
        if (table := block.table) is None:
            name = blocks.text_of([block], draft)
        else:
            count += 1
            add_sheet(numbers.get(name, count), name, blocks.rows_of(table, draft), draft)
    draft.end_parts()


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
