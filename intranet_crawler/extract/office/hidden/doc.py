"""Hidden and deleted text in a doc file is overwritten where it lies, so every offset holds. Sections are of MS-DOC."""

import io
import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import olefile

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.doc_file import DocFile, Piece, Properties, Sprm, Story, Table, run_at
from intranet_crawler.extract.office.inheritance import lineage

_FILLER = "\x10"  # a control character that means nothing to Word, and that no text keeps
_PARAGRAPH = re.compile(r"[^\r\x07]*+.?", re.S)
_ERASABLE = re.compile(r"[^\r\x07\x0c\x13-\x15]")  # the marks of paragraphs, cells, sections and fields stay
_HIDDEN_STRETCH = re.compile(b"\1+")
_PLAIN_STYLES = (0, 10, 0xFFF)  # Normal, Default Paragraph Font, and none
_AS_STYLE, _NOT_AS_STYLE = 0x80, 0x81  # 2.9.327


class _Look(NamedTuple):
    is_hidden: bool = False
    is_deleted: bool = False

    def changed_by(self, properties: Properties) -> "_Look":
        return _Look(
            _toggled(self.is_hidden, properties.get(Sprm.VANISH, _AS_STYLE)),
            _toggled(self.is_deleted, properties.get(Sprm.DELETED, _AS_STYLE)),
        )


_LOOKS = [_Look(is_hidden, is_deleted) for is_hidden in (False, True) for is_deleted in (False, True)]


def as_shown(data: bytes, draft: Draft) -> bytes | None:
    """None if the file is so damaged that hidden text cannot be told from the rest."""
    copy = io.BytesIO(data)
    try:
        with olefile.OleFileIO(copy) as storage:
            file = DocFile(storage)
            stream = _Text(file, draft).stream_as_shown()
            if stream != file.stream:
                storage.write_stream("WordDocument", stream)
            return copy.getvalue()
    except (OSError, ValueError, IndexError, struct.error):
        return None


class _Text:
    """Positions count characters, through all the stories. A mask has a byte for each."""

    def __init__(self, file: DocFile, draft: Draft) -> None:
        self._file = file
        self._draft = draft
        self._pieces = file.pieces()
        self._text = _text_of(self._pieces, file.stream)
        self._styles, self._has_lost_styles = file.styles()
        self._styled_looks: dict[tuple[int, _Look], _Look] = {}

    def stream_as_shown(self) -> bytes:
        unseen = self._unseen_characters()
        if any(unseen):
            for mark, start, end in self._insets(unseen):
                if unseen[mark : mark + 1] == b"\1":
                    unseen[start:end] = b"\1" * len(unseen[start:end])
        stream = bytearray(self._file.stream)
        for piece in self._pieces:
            for stretch in _HIDDEN_STRETCH.finditer(unseen, piece.start, piece.end):
                start, end = stretch.span()
                erased = _ERASABLE.sub(_FILLER, self._text[start:end])
                codec = "utf-16le" if piece.width == 2 else "ascii"
                stream[piece.offset_of(start) : piece.offset_of(end)] = erased.encode(codec)
        return bytes(stream)

    def _unseen_characters(self) -> bytearray:
        """2.4.6: the paragraph's style, then the character style, then the run's properties and the piece's."""
        mask = self._paragraph_looks()
        for start, end, properties in self._stretches(Table.CHARACTER_PAGES):
            if properties is None:
                self._draft.note_doubt()
                mask[start:end] = b"\1" * (end - start)
                continue
            style = properties.get(Sprm.CHARACTER_STYLE, _PLAIN_STYLES[-1])
            # A run may span paragraphs, so it is judged for each look that they can have.
            verdicts = bytes(any(self._styled(look, style).changed_by(properties)) for look in _LOOKS)
            mask[start:end] = mask[start:end].translate(verdicts.ljust(256))
        return mask

    def _paragraph_looks(self) -> bytearray:
        """For each character, the place in _LOOKS of its paragraph's. That is stored with the closing mark (2.4.2)."""
        looks = bytearray(len(self._text))
        may_hide = self._has_lost_styles or any(any(self._styled(_Look(), style)) for style in self._styles)
        stretches = list(self._stretches(Table.PARAGRAPH_PAGES)) if may_hide else []
        for paragraph in _PARAGRAPH.finditer(self._text) if stretches else ():
            start, end = paragraph.span()
            properties = stretches[bisect_right(stretches, end - 1, key=lambda each: each[0]) - 1][2]
            if properties is None:
                self._draft.note_doubt()
                look = _Look(is_hidden=True)
            else:
                look = self._styled(_Look(), properties.get(Sprm.PARAGRAPH_STYLE, 0))
            looks[start:end] = bytes([_LOOKS.index(look)]) * (end - start)
        return looks

    def _stretches(self, table: Table) -> Iterator[tuple[int, int, Properties | None]]:
        """The whole text, cut where its properties change. They are None where damage has lost them."""
        runs, is_damaged = self._file.runs(table)
        for piece in self._pieces:
            start = piece.start
            while start < min(piece.end, len(self._text)):
                offset = piece.offset_of(start)
                run, limit = run_at(offset, runs, len(self._file.stream))
                end = min(piece.end, start + max((limit - offset) // piece.width, 1))
                if run:
                    yield start, end, run.properties | piece.properties
                else:
                    yield start, end, None if is_damaged else piece.properties
                start = end

    def _styled(self, look: _Look, style: int) -> _Look:
        """What a style, with those that it is based on, makes of a look."""
        key = style, look
        if key not in self._styled_looks:
            chain = list(lineage(self._styles, style, attrgetter("base")))
            for each in reversed(chain):
                look = look.changed_by(each.properties)
            root = chain[-1].base if chain else style
            if self._has_lost_styles and root not in self._styles and root not in _PLAIN_STYLES:
                self._draft.note_doubt()
                look = _Look(is_hidden=True)
            self._styled_looks[key] = look
        return self._styled_looks[key]

    def _insets(self, unseen: bytearray) -> Iterator[tuple[int, int, int]]:
        """Each note, comment and text box: the position of its mark, and the start and end of its text."""
        file = self._file
        for story, marks, size, texts in (
            (Story.FOOTNOTES, Table.FOOTNOTE_MARKS, 2, Table.FOOTNOTES),
            (Story.ENDNOTES, Table.ENDNOTE_MARKS, 2, Table.ENDNOTES),
            (Story.COMMENTS, Table.COMMENT_MARKS, 20 if file.is_old else 30, Table.COMMENTS),
        ):
            first = file.start_of(story)
            for mark, text in zip(file.entries(marks, size), file.entries(texts, 0), strict=False):
                # Early versions of Word hide every comment's mark, so the character before it must be hidden too.
                is_bare_mark = story is Story.COMMENTS and unseen[mark.start - 1 : mark.start] != b"\1"
                if not is_bare_mark:
                    yield mark.start, first + text.start, first + text.end
        if file.is_old:
            return
        for story, host, shapes, texts in (
            (Story.TEXT_BOXES, Story.BODY, Table.SHAPES, Table.TEXT_BOXES),
            (Story.HEADER_TEXT_BOXES, Story.HEADERS, Table.HEADER_SHAPES, Table.HEADER_TEXT_BOXES),
        ):
            first = file.start_of(story)
            # A shape (2.9.253) and its text (2.9.106) have the same id.
            anchors = {shape.data[:4]: file.start_of(host) + shape.start for shape in file.entries(shapes, 26)}
            for text in file.entries(texts, 22):
                if text.data[14:18] in anchors:
                    yield anchors[text.data[14:18]], first + text.start, first + text.end


def _text_of(pieces: list[Piece], stream: bytes) -> str:
    """One character for each position, though not in the right charset."""
    texts = []
    length = 0
    for piece in pieces:
        data = stream[piece.offset : piece.offset_of(piece.end)]
        if piece.start != length or not piece.start <= piece.end <= len(stream):
            raise ValueError("its text is out of order")
        if len(data) != (piece.end - piece.start) * piece.width:
            raise ValueError("its text is cut short")
        # UTF-16 would make one character of a surrogate pair, which has two positions.
        texts.append("".join(map(chr, struct.unpack(f"<{piece.end - length}{'BH'[piece.width - 1]}", data))))
        length = piece.end
    return "".join(texts)


def _toggled(styled: bool, operand: int) -> bool:
    return {_AS_STYLE: styled, _NOT_AS_STYLE: not styled}.get(operand, bool(operand))
