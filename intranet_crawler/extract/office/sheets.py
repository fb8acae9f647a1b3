"""The headers, footers, comments and text boxes of workbooks. Hidden sheets are left out, as their cells are."""

import re
import struct
from collections.abc import Iterator

from intranet_crawler.extract import xml_tree

_XML_MARGINS = re.compile(rb"<(?:\w+:)?headerFooter\b.{0,20000}?</(?:\w+:)?headerFooter>", re.S)
_FONT_CODE = re.compile(r'&(?:"[^"]*"|K[\dA-Fa-f+-]{6}|\d+|[BIUESXY])')  # ECMA-376, 18.3.1.46
_FIELD_CODE = re.compile(r"&(.)")
_HEADER, _FOOTER, _CONTINUE, _SHEET, _TEXT_BOX, _BEGIN = 0x14, 0x15, 0x3C, 0x85, 0x1B6, 0x809  # MS-XLS, 2.3


def xlsx_margins(sheet: bytes) -> str:
    """They stand after the cells, which are too many to parse again."""
    found = _XML_MARGINS.search(sheet, max(sheet.rfind(b"sheetData"), 0))
    return _without_codes("\n".join(xml_tree.parse(found[0]).itertext())) if found else ""


def xls_asides(stream: bytes) -> Iterator[str]:
    """The text of a box or a comment follows its record, in Continue records (MS-XLS, 2.4.329)."""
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
            yield _without_codes(_characters(data[2:]))


def _visible_records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    hidden_by_start: dict[int, bool] = {}
    is_hidden = False
    position = 0
    while position + 4 <= len(stream):
        kind, size = struct.unpack_from("<HH", stream, position)
        data = stream[position + 4 : position + 4 + size]
        if kind == _SHEET and len(data) > 4:
            hidden_by_start[int.from_bytes(data[:4], "little")] = bool(data[4] & 3)
        elif kind == _BEGIN:
            is_hidden = hidden_by_start.get(position, is_hidden)  # a chart begins inside its sheet
        if not is_hidden:
            yield kind, data
        position += 4 + size


def _characters(data: bytes) -> str:
    """The first byte says how wide they are."""
    is_wide = data[:1] == b"\x01"
    return data[1:].decode("utf-16le" if is_wide else "latin-1", "replace")


def _without_codes(margin: str) -> str:
    return _FIELD_CODE.sub(lambda code: "&" if code[1] == "&" else "\n", _FONT_CODE.sub("", margin))
