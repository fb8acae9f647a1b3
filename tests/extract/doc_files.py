"""Formatted doc files, built from MS-DOC, for Word 97 and for Word 6."""

import struct
from typing import NamedTuple

from tests.extract.samples import ole

TEXT_START = 1024
CHARACTER_PAGE, PARAGRAPH_PAGE = 4, 5
NO_BASE = 0xFFF
# Each property's code for Word 97 and for Word 6, and the form of its operand.
SPRMS = {
    "hidden": (0x083C, 92, "B"),
    "deleted": (0x0800, 65, "B"),
    "style": (0x4A30, 80, "H"),
    "size": (0x4A43, 99, "H"),
    "list": (0x460B, None, "H"),
    "in table": (0x2416, None, "B"),
    "ends row": (0x2417, None, "B"),
}


class Run(NamedTuple):
    text: str
    properties: dict | None = None
    paragraph_style: int = 0  # it counts in the run that ends the paragraph
    piece_properties: dict | None = None
    paragraph_properties: dict | None = None


def doc(runs, *, styles=None, is_old=False, order=None, footnote=None, list_label=None):
    """Each run is a piece, and `order` is theirs in the stream. `styles` has a kind, a base and properties by number.

    With `footnote`, the position of its mark, the last run is the note's text. `list_label` is that of list 1, with
    NUL for the number.
    """
    stream = b""
    offsets = {}
    stored = [(number, runs[number]) for number in order or range(len(runs))]
    for number, run in stored:
        offsets[number] = TEXT_START + len(stream)
        stream += run.text.encode("cp1252" if is_old or run.text.isascii() else "utf-16le")
    bounds = [*offsets.values(), TEXT_START + len(stream)]
    characters = [_counted("B", _sprms(run.properties, is_old)) for _, run in stored]
    paragraphs = [_paragraph(run, is_old) for _, run in stored]
    pages = _page(bounds, characters, 1) + _page(bounds, paragraphs, 7 if is_old else 13)

    page_number = "H" if is_old else "I"
    tables = {
        1: _style_sheet(styles or {}, is_old),
        12: struct.pack(f"<II{page_number}", bounds[0], bounds[-1], CHARACTER_PAGE),
        13: struct.pack(f"<II{page_number}", bounds[0], bounds[-1], PARAGRAPH_PAGE),
        33: _pieces(runs, offsets, is_old),
    }
    length = sum(_length(run.text) for run in runs)
    note_length = 0 if footnote is None else _length(runs[-1].text)
    if note_length:
        tables |= {2: struct.pack("<IIH", footnote, length, 1), 3: struct.pack("<3I", 0, note_length, note_length)}

    if list_label:
        tables |= {74: struct.pack("<II12xi", 1, 7, -1), 73: struct.pack("<HI4x9HBx", 1, 7, *[NO_BASE] * 9, 1)}

    header = bytearray(TEXT_START)
    struct.pack_into("<HH2xH2xH", header, 0, *((0xA5DC, 101, 0x409, 4) if is_old else (0xA5EC, 0xC1, 0x409, 0x1204)))
    struct.pack_into("<II", header, 0x18, bounds[0], bounds[-1])
    for offset, count in () if is_old else ((32, 14), (62, 22), (152, 93)):
        struct.pack_into("<H", header, offset, count)
    struct.pack_into("<II", header, 0x34 if is_old else 0x4C, length - note_length, note_length)
    table_stream = b""
    for number, data in tables.items():
        start = len(table_stream) + (3072 if is_old else 0)
        struct.pack_into("<II", header, (0x58 if is_old else 0x9A) + 8 * number, start, len(data))
        table_stream += data
    if list_label:  # its one level follows the table of lists
        table_stream += struct.pack("<I2xB21xH", 1, list_label.index("\0") + 1, len(list_label))
        table_stream += list_label.encode("utf-16le")
    main = bytes(header) + stream.ljust(1024, b"\0") + pages
    return ole({"WordDocument": main + table_stream} if is_old else {"WordDocument": main, "1Table": table_stream})


def _length(text):
    return len(text.encode("utf-16le")) // 2


def _counted(form, data):
    return struct.pack(f"<{form}", len(data)) + data


def _even(data):
    return data + bytes(len(data) % 2)


def _sprms(properties, is_old):
    data = b""
    for name, value in (properties or {}).items():
        code, old_code, form = SPRMS[name]
        data += struct.pack(f"<B{form}", old_code, value) if is_old else struct.pack(f"<H{form}", code, value)
    return data


def _paragraph(run, is_old):
    data = struct.pack("<H", run.paragraph_style) + _sprms(run.paragraph_properties, is_old)
    words = len(data) // 2 + 1
    return (bytes([words]) + data).ljust(2 * words, b"\0")


def _page(bounds, lists, entry_size):
    places, data = b"", b""
    for each in lists:
        places += bytes([128 + len(data) // 2]).ljust(entry_size, b"\0")
        data += _even(each)
    front = struct.pack(f"<{len(bounds)}I", *bounds) + places
    return front.ljust(256, b"\0") + data.ljust(255, b"\0") + bytes([len(lists)])


def _pieces(runs, offsets, is_old):
    lists, descriptors, positions = [], b"", [0]
    for number, run in enumerate(runs):
        offset = offsets[number]
        if run.text.isascii() and not is_old:
            offset = 2 * offset | 1 << 30
        modifier = 0
        if run.piece_properties:
            modifier = 2 * len(lists) + 1
            lists.append(b"\1" + _counted("H", _sprms(run.piece_properties, is_old)))
        descriptors += struct.pack("<2xIH", offset, modifier)
        positions.append(positions[-1] + _length(run.text))
    return b"".join(lists) + b"\2" + _counted("I", struct.pack(f"<{len(positions)}I", *positions) + descriptors)


def _style_sheet(styles, is_old):
    count = max(styles, default=0) + 1
    base_size = 8 if is_old else 10
    data = _counted("H", struct.pack("<HH14x", count, base_size))
    for number in range(count):
        definition = b""
        if number in styles:
            kind, base, properties = styles[number]
            fixed = struct.pack("<3H", 0xFFE, base << 4 | kind, 3 - kind).ljust(base_size, b"\0")
            name = b"\1S\0\0" if is_old else "\1S\0".encode("utf-16le")
            own = _counted("H", struct.pack("<H", number)) if kind == 1 else b""
            definition = fixed + name + own + _even(_counted("H", _sprms(properties, is_old)))
        data += _counted("H", definition)
    return data
