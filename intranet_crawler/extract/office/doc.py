"""What anydoc needs help with in a doc file: the numbers of its paragraphs, and the size of its type (MS-DOC)."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter

import olefile

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.doc_file import DocFile, Piece, Properties, Run, Sprm, Story, Table, run_at
from intranet_crawler.extract.office.inheritance import lineage
from intranet_crawler.extract.office.list_labels import marked_start
from intranet_crawler.extract.titles import SizedLine

_OPENING_CHARS = 10_000
_DEFAULT_HALF_POINTS = 20
_PARAGRAPH = re.compile(r"([^\r\x07\x0c]*)(.)", re.S)
_FIELD_CODE = re.compile(r"\x13[^\x14\x15]*")
_TABLE_FLAGS = (Sprm.IN_TABLE, Sprm.TABLE_DEPTH, Sprm.ENDS_INNER_CELL)
_BASE = attrgetter("base")


def prepared(data: bytes, draft: Draft) -> bytes:
    """A copy for anydoc, of a file whose hidden text is erased. Notes the first page's lines."""
    copy = io.BytesIO(data)
    with suppress(OSError, ValueError, IndexError, struct.error), olefile.OleFileIO(copy) as storage:
        file = DocFile(storage)
        draft.add_opening(_FirstPage(file).lines())
        if levels := list(file.list_levels()):
            storage.write_stream(file.tables_name, _with_marked_starts(file.tables, levels))
            storage.write_stream("WordDocument", _with_lists_out_of_tables(file))
            return copy.getvalue()
    return data


def _with_marked_starts(tables: bytes, levels: list[int]) -> bytes:
    changed = bytearray(tables)
    for position in levels:
        start, code = struct.unpack_from("<IB", tables, position)
        struct.pack_into("<I", changed, position, marked_start(start, code))
    return bytes(changed)


def _with_lists_out_of_tables(file: DocFile) -> bytes:
    """anydoc neither numbers nor counts a paragraph in a table. So each stands between two parts of its table."""
    stream = bytearray(file.stream)
    styles = file.styles()[0]
    for run in file.runs(Table.PARAGRAPH_PAGES)[0]:
        data = file.stream[run.others]
        own = file.properties(data)
        if not own.get(Sprm.IN_TABLE) or own.get(Sprm.ENDS_ROW) or own.get(Sprm.ENDS_INNER_ROW):
            continue
        inherited = (style.has_list for style in lineage(styles, run.properties[Sprm.PARAGRAPH_STYLE], _BASE))
        if not own.get(Sprm.LIST, any(inherited)):
            continue
        flags = memoryview(stream)[run.others]
        for code, operand in file.operands(data):
            if code in _TABLE_FLAGS:
                flags[operand] = bytes(len(data[operand]))
        mark = slice(max(run.start, run.end - 2), run.end)  # it takes one byte or two
        stream[mark] = stream[mark].replace(b"\x07", b"\r")
    return bytes(stream)


class _FirstPage:
    def __init__(self, file: DocFile) -> None:
        self._file = file
        self._pieces = file.pieces()
        self._characters = file.runs(Table.CHARACTER_PAGES)[0]
        self._paragraphs = file.runs(Table.PARAGRAPH_PAGES)[0]
        self._styles = file.styles()[0]

    def lines(self) -> Iterator[SizedLine]:
        end = min(self._file.start_of(Story.FOOTNOTES), _OPENING_CHARS)
        text = "".join(self._text_of(piece, end) for piece in self._pieces if piece.start < end)
        has_text = False
        for paragraph in _PARAGRAPH.finditer(text):
            letters = [found.start() for found in re.finditer(r"\w", paragraph[1])]
            if letters:
                has_text = True
                size = self._size(paragraph.start() + letters[len(letters) // 2], mark=paragraph.start(2))
                yield SizedLine(_FIELD_CODE.sub("", paragraph[1]), size / 2)
            if has_text and paragraph[2] == "\x0c":
                return

    def _text_of(self, piece: Piece, end: int) -> str:
        data = self._file.stream[piece.offset : piece.offset_of(min(piece.end, end))]
        return data.decode("utf-16le" if piece.width == 2 else "cp1252", "replace")

    def _size(self, position: int, mark: int) -> int:
        """2.4.6: a run's own, or else that of its style or its paragraph's."""
        own = self._properties(position, self._characters)
        paragraph_style = self._properties(mark, self._paragraphs).get(Sprm.PARAGRAPH_STYLE, 0)
        inherited = self._of_style(own.get(Sprm.CHARACTER_STYLE)) or self._of_style(paragraph_style)
        return own.get(Sprm.HALF_POINTS) or inherited or _DEFAULT_HALF_POINTS

    def _properties(self, position: int, runs: list[Run]) -> Properties:
        piece = next((piece for piece in self._pieces if position < piece.end), self._pieces[-1])
        run, _ = run_at(piece.offset_of(position), runs, len(self._file.stream))
        return run.properties if run else {}

    def _of_style(self, number: int | None) -> int | None:
        sizes = (style.properties.get(Sprm.HALF_POINTS) for style in lineage(self._styles, number, _BASE))
        return next(filter(None, sizes), None)
