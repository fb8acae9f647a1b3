"""The structures of a doc file that say where its text lies and how it is formatted. Sections are of MS-DOC.

Word 6 and 95 have the same structures in one stream, with narrower numbers. Damage raises ValueError or struct.error.
"""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import olefile

from intranet_crawler.extract.refusals import encrypted

_LAST_WORD_95 = 105  # a value of nFib
_ENCRYPTED, _SECOND_TABLE, _WIDE, _FAST_SAVED = 0x100, 0x200, 0x1000, 0x4  # 2.5.2
_NARROW_PIECE = 1 << 30  # 2.9.73
_PAGE_BYTES = 512
_PARAGRAPH_STYLE, _CHARACTER_STYLE = 1, 2  # 2.9.260


class Sprm(IntEnum):
    """The properties that bear on what is shown (2.6.1, 2.6.2)."""

    DELETED = 0x0800
    VANISH = 0x083C
    CHARACTER_STYLE = 0x4A30
    HALF_POINTS = 0x4A43
    PARAGRAPH_STYLE = 0x4600
    LIST = 0x460B
    IN_TABLE = 0x2416
    ENDS_ROW = 0x2417
    ENDS_INNER_CELL = 0x244B
    ENDS_INNER_ROW = 0x244C
    TABLE_DEPTH = 0x6649


Properties = dict[int, int]  # operands by their Sprm

_SHORT_SPRMS = {
    0x63: Sprm.HALF_POINTS,
    0x41: Sprm.DELETED,
    0x5C: Sprm.VANISH,
    0x50: Sprm.CHARACTER_STYLE,
    0x02: Sprm.PARAGRAPH_STYLE,
}
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)  # by the top three bits (2.2.5.1). None: the operand starts with its size
# Word 6 has one-byte codes, which do not tell their operand's size. The rest start with it.
_OLD_PARAGRAPH_CODES = {  # by their operand's size
    0: (0,),
    1: (*range(4, 12), 13, 14, 24, 25, 29, 37, 44, 50, 51),
    2: (2, 16, 17, 18, 19, 21, 22, 26, 27, 28, *range(30, 37), *range(38, 44), *range(45, 50)),
    4: (20,),
}
_OLD_CHARACTER_CODES = {
    0: (83,),
    1: (65, 66, 67, 71, 75, *range(85, 93), 94, 98, 100, 102, 104, 117, 118, 119),
    2: (69, 72, 80, 93, 96, 97, 99, 101, 107, 109, 110, 111, 112),
    3: (73, 95),
    4: (70,),
}
_OLD_OPERAND_BYTES = {
    code: size for size, codes in (*_OLD_PARAGRAPH_CODES.items(), *_OLD_CHARACTER_CODES.items()) for code in codes
}


class Table(IntEnum):
    """Places in the file header's list of tables (2.5.6)."""

    STYLES = 1
    FOOTNOTE_MARKS, FOOTNOTES = 2, 3
    COMMENT_MARKS, COMMENTS = 4, 5
    CHARACTER_PAGES, PARAGRAPH_PAGES = 12, 13
    PIECES = 33
    SHAPES, HEADER_SHAPES = 40, 41
    ENDNOTE_MARKS, ENDNOTES = 46, 47
    TEXT_BOXES, HEADER_TEXT_BOXES = 56, 58
    LISTS = 73


class Story(IntEnum):
    """The parts of the text, in their order (2.3)."""

    BODY, FOOTNOTES, HEADERS, MACROS, COMMENTS, ENDNOTES, TEXT_BOXES, HEADER_TEXT_BOXES = range(8)


class Entry(NamedTuple):
    start: int
    end: int
    data: bytes


class Piece(NamedTuple):
    """A stretch of the text that lies together in the stream."""

    start: int  # in characters
    end: int
    offset: int  # in the stream
    width: int  # of a character, in bytes
    properties: Properties

    def offset_of(self, position: int) -> int:
        return self.offset + (position - self.start) * self.width


class Run(NamedTuple):
    start: int  # in the stream
    end: int
    properties: Properties  # of a paragraph, only its style
    others: slice = slice(0)  # where a paragraph's other properties lie in the stream


class Style(NamedTuple):
    base: int
    properties: Properties  # of its characters
    has_list: bool = False  # it makes its paragraphs items of one


class DocFile:
    def __init__(self, storage: olefile.OleFileIO) -> None:
        self.stream: bytes = storage.openstream("WordDocument").read()
        version, self._flags = struct.unpack_from("<2xH6xH", self.stream)
        if self._flags & _ENCRYPTED:
            raise encrypted()
        self.is_old = version <= _LAST_WORD_95
        names = ("1Table", "0Table") if self._flags & _SECOND_TABLE else ("0Table", "1Table")
        self.tables_name: str = next(filter(storage.exists, names), names[0])
        self.tables: bytes = self.stream if self.is_old else storage.openstream(self.tables_name).read()

    def start_of(self, story: Story) -> int:
        return sum(struct.unpack_from(f"<{story:d}I", self.stream, 0x34 if self.is_old else 0x4C))

    def entries(self, table: Table, size: int) -> list[Entry]:
        """`size` is that of each entry's data."""
        return _entries(self._table(table), size)

    def pieces(self) -> list[Piece]:
        """2.9.38: lists of properties, and then the pieces that refer to them."""
        has_pieces = self._flags & _FAST_SAVED or not self.is_old
        data = self._table(Table.PIECES) if has_pieces else b""
        width = 2 if self.is_old and self._flags & _WIDE else 1
        if not data:
            first, last = struct.unpack_from("<II", self.stream, 0x18)
            return [Piece(0, max(min(last, len(self.stream)) - first, 0) // width, first, width, {})]
        lists = []
        position = 0
        while data[position : position + 1] == b"\1":
            (size,) = struct.unpack_from("<H", data, position + 1)
            position += 3 + size
            lists.append(self.properties(data[position - size : position]))
        kind, size = struct.unpack_from("<BI", data, position)
        if kind != 2:
            raise ValueError("no table of pieces")
        pieces = []
        for start, end, descriptor in _entries(data[position + 5 : position + 5 + size], 8):
            offset, modifier = struct.unpack("<2xIH", descriptor)
            if not self.is_old:
                width = 1 if offset & _NARROW_PIECE else 2
                offset = offset % _NARROW_PIECE * width // 2
            pieces.append(Piece(start, end, offset, width, _piece_properties(modifier, lists)))
        return pieces

    def runs(self, table: Table) -> tuple[list[Run], bool]:
        """Those of characters or of paragraphs, in the stream's order, and whether any were lost to damage."""
        try:
            numbers = self._page_numbers(table)
        except (ValueError, struct.error):
            return [], True
        runs: list[Run] = []
        is_damaged = False
        for number in dict.fromkeys(numbers):
            try:
                runs += list(self._runs_on(number * _PAGE_BYTES, table))
            except (ValueError, struct.error):
                is_damaged = True
        return sorted(runs, key=lambda run: run.start), is_damaged

    def styles(self) -> tuple[dict[int, Style], bool]:
        """By their numbers, with their character properties (2.9.271), and whether any were lost to damage."""
        styles = {}
        try:
            data = self._table(Table.STYLES)
            header_size, count, base_size = struct.unpack_from("<3H", data) if data else (0, 0, 0)
            position = 2 + header_size
            for number in range(count):
                definition, position = _counted(data, position)
                if definition:
                    styles[number] = self._style(definition, base_size)
        except (ValueError, struct.error):
            return styles, True
        return styles, False

    def list_levels(self) -> Iterator[int]:
        """Where each level's definition (2.9.149) lies in `tables`. They follow the table of lists (2.9.201)."""
        lists = b"" if self.is_old else self._table(Table.LISTS)
        position = sum(self._place(Table.LISTS)) if lists else 0
        for flags in lists[2 + 26 :: 28]:
            for _ in range(1 if flags & 1 else 9):
                position_of_text = position + 28 + sum(struct.unpack_from("BB", self.tables, position + 24))
                yield position
                position = position_of_text + 2 + 2 * struct.unpack_from("<H", self.tables, position_of_text)[0]

    def properties(self, data: bytes) -> Properties:
        return {code: int.from_bytes(data[operand], "little") for code, operand in self.operands(data)}

    def operands(self, data: bytes) -> Iterator[tuple[int, slice]]:
        """2.2.5: the code of each property, and where its operand lies."""
        position = 0
        while position + 1 < len(data):
            if self.is_old:
                code: int = _SHORT_SPRMS.get(data[position], 0)
                size = _OLD_OPERAND_BYTES.get(data[position])
                position += 1
            else:
                code = int.from_bytes(data[position : position + 2], "little")
                size = _OPERAND_BYTES[code >> 13]
                position += 2
            if size is None:
                size = 1 + int.from_bytes(data[position : position + 1])
            else:
                yield code, slice(position, min(position + size, len(data)))
            position += size

    def _place(self, table: Table) -> tuple[int, int]:
        place = 0x9A + 8 * table
        if self.is_old:
            place = 0x58 + 8 * table + (10 if table > Table.PIECES else 0)  # its list has five numbers in the middle
        return struct.unpack_from("<II", self.stream, place)

    def _table(self, table: Table) -> bytes:
        start, size = self._place(table)
        data = self.tables[start : start + size]
        if len(data) < size:
            raise ValueError("a table is cut short")
        return data

    def _page_numbers(self, table: Table) -> list[int]:
        entries = self.entries(table, 2 if self.is_old else 4)
        numbers = [int.from_bytes(entry.data, "little") & 0x3FFFFF for entry in entries]
        if self.is_old:  # it may list only the first pages, and the others follow them
            first, count = struct.unpack_from("<H2xH", self.stream, 0x18A + 2 * (table - Table.CHARACTER_PAGES))
            following = numbers[-1] + 1 if numbers else first
            numbers += range(following, following + count - len(numbers))
        return numbers

    def _runs_on(self, page_start: int, table: Table) -> Iterator[Run]:
        """2.9.33 and 2.9.174: the runs' bounds, then where on the page the properties of each lie."""
        page = self.stream[page_start : page_start + _PAGE_BYTES]
        (count,) = struct.unpack_from("B", page, _PAGE_BYTES - 1)
        is_paragraphs = table is Table.PARAGRAPH_PAGES
        size = (7 if self.is_old else 13) if is_paragraphs else 1
        used = 4 + count * (4 + size)
        if not count or used >= _PAGE_BYTES:
            raise ValueError("not a page of runs")
        for start, end, data in _entries(page[:used], size):
            if end < start or start > len(self.stream):
                raise ValueError("runs out of order")
            place = 2 * data[0]
            if not place:
                yield Run(start, end, {})
            elif is_paragraphs:
                place += 1 if page[place] or self.is_old else 2  # 2.9.175: the size takes one byte or two
                words, style = struct.unpack_from("<BH", page, place - 1)
                others = slice(page_start + place + 2, page_start + place // 2 * 2 + 2 * words)
                yield Run(start, end, {Sprm.PARAGRAPH_STYLE: style}, others)
            else:
                yield Run(start, end, self.properties(page[place + 1 : place + 1 + page[place]]))

    def _style(self, definition: bytes, base_size: int) -> Style:
        """2.9.258: a fixed part, the name, and lists of properties that each start at an even offset."""
        (kind_and_base,) = struct.unpack_from("<2xH", definition)
        base, kind = divmod(kind_and_base, 16)
        if kind not in (_PARAGRAPH_STYLE, _CHARACTER_STYLE):
            return Style(base, {})
        (length,) = struct.unpack_from("B" if self.is_old else "<H", definition, base_size)
        position = base_size + (length + 2) * (1 if self.is_old else 2)
        lists = [b""]
        for _ in range(2 if kind == _PARAGRAPH_STYLE else 1):
            position += position % 2
            data, position = _counted(definition, position) if position < len(definition) else (b"", position)
            lists.append(data)
        *_, of_paragraphs, of_characters = lists
        has_list = bool(self.properties(of_paragraphs[2:]).get(Sprm.LIST))  # after the style's own number
        return Style(base, self.properties(of_characters), has_list)


def run_at(offset: int, runs: list[Run], stream_size: int) -> tuple[Run | None, int]:
    """The run that holds an offset, if any does, and the offset at which that answer changes."""
    following = bisect_right(runs, offset, key=lambda run: run.start)
    if following and offset < runs[following - 1].end:
        return runs[following - 1], runs[following - 1].end
    return None, runs[following].start if following < len(runs) else stream_size


def _entries(data: bytes, size: int) -> list[Entry]:
    """2.2.2: positions, and then data for the stretch between each two."""
    if not data:
        return []
    count = max(len(data) - 4, 0) // (4 + size)
    bounds = struct.unpack_from(f"<{count + 1}I", data)
    first = 4 * (count + 1)
    return [Entry(bounds[n], bounds[n + 1], data[first + n * size : first + (n + 1) * size]) for n in range(count)]


def _counted(data: bytes, position: int) -> tuple[bytes, int]:
    """The bytes that follow their count, and the position after them."""
    (size,) = struct.unpack_from("<H", data, position)
    end = position + 2 + size
    if end > len(data):
        raise ValueError("a style is cut short")
    return data[position + 2 : end], end


def _piece_properties(modifier: int, lists: list[Properties]) -> Properties:
    """2.9.214: the number of a list, or one short property."""
    if not modifier & 1:
        operand, code = divmod(modifier >> 1, 128)
        return {_SHORT_SPRMS[code]: operand} if code in _SHORT_SPRMS else {}
    if modifier >> 1 >= len(lists):
        raise ValueError("a piece's formatting is missing")
    return lists[modifier >> 1]
