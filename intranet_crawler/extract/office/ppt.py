"""PowerPoint's binary files, slide by slide. Sections are of MS-PPT. The libraries would give hidden slides too."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

import olefile

from intranet_crawler.documents.positions import Part
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.blocks import DamagedError
from intranet_crawler.extract.office.ppt_sizes import sized_lines
from intranet_crawler.extract.refusals import encrypted
from intranet_crawler.extract.titles import TITLE_POINTS, SizedLine

# The types of records (2.13.24).
_DOCUMENT, _SLIDE, _SLIDE_ATOM, _NOTES_ATOM, _PERSIST_ATOM, _SHOW_INFO = 1000, 1006, 1007, 1009, 1011, 1017
_PLACEHOLDER, _TEXT_HEADER, _WIDE_TEXT, _NARROW_TEXT, _STRING = 3011, 3999, 4000, 4008, 4026
_TEXT_STYLE, _HYPERLINK_ATOM, _HYPERLINK, _FOOTERS = 4001, 4051, 4055, 4057
_LIST, _ACTION, _ACTION_ATOM, _USER_EDIT = 4080, 4082, 4083, 4085
_TAG_DATA, _DIRECTORY, _COMMENT, _SHAPE, _SHAPE_OPTIONS = 5003, 6002, 12000, 0xF004, 0xF00B
_SLIDES, _MASTERS, _NOTES_PAGES = range(3)  # the instances of _LIST
_TITLE_TYPES = (b"\0", b"\6")  # 2.13.33
_WORD_ART = 0x80C0  # MS-ODRAW, 2.3.22.1
_HIDDEN = 0x04  # 2.6.6
_ENCRYPTED = b"\xdf\xc4\xd1\xf3"  # 2.3.2
_COVER_LINES = 4
_MAX_DEPTH = 40


class _Record(NamedTuple):
    kind: int
    instance: int
    data: memoryview
    is_container: bool


@dataclass
class _Page:
    """A slide, its notes or a master."""

    id: int
    content: _Record
    outline: list[_Record] = field(default_factory=list)  # the text of its placeholders may be kept apart


def add_presentation(storage: olefile.OleFileIO, draft: Draft) -> None:
    user = storage.openstream("Current User").read() if storage.exists("Current User") else b""
    if user[12:16] == _ENCRYPTED:
        raise encrypted()
    stream = memoryview(storage.openstream("PowerPoint Document").read())
    objects, document = _current_objects(stream, _number(user, 16))
    if document is None:
        _add_what_is_left(stream, draft)
    else:
        _Presentation(document, objects, draft).add_slides()


class _Presentation:
    def __init__(self, document: _Record, objects: dict[int, _Record], draft: Draft) -> None:
        self._document = document
        self._objects = objects
        self._draft = draft
        self._notes = {_field(page.content, _NOTES_ATOM, 0): page for page in self._pages(_NOTES_PAGES)}
        self._masters = {page.id: page.content for page in self._pages(_MASTERS)}
        links = (record for record in _walk(document) if record.kind == _HYPERLINK)
        self._links = {_field(link, _HYPERLINK_ATOM, 0): _string(link, 1) for link in links}

    def add_slides(self) -> None:
        draft = self._draft
        for number, slide in enumerate(self._pages(_SLIDES), 1):
            if _is_hidden(slide.content):
                continue
            draft.begin(Part.SLIDE, number)
            self._add_page(slide)
            if slide.id in self._notes:
                self._add_page(self._notes[slide.id])
            if master := self._masters.pop(_field(slide.content, _SLIDE_ATOM, 12), None):
                shapes = (each for each in _walk(master) if each.kind == _SHAPE)
                fixed = (shape for shape in shapes if all(each.kind != _PLACEHOLDER for each in _walk(shape)))
                draft.add_missing("\n".join(text for shape in fixed for text, _ in _texts(list(_walk(shape)))))
        draft.end_parts()
        footers = (each for each in _children(self._document.data) if each.kind == _FOOTERS)
        draft.add_missing("\n".join(text for text, _ in _texts(list(footers))))

    def _add_page(self, page: _Page) -> None:
        records = [*page.outline, *_walk(page.content)]
        texts = [(text, is_title) for text, is_title in _texts(records) if text.strip() not in ("", "*")]
        titles = [text for text, is_title in texts if is_title]
        if self._draft.is_empty and texts:
            self._draft.add_opening([SizedLine(titles[0], TITLE_POINTS)] if titles else _sized_lines(records))
            self._draft.fallback_title = texts[0][0] if len(texts) <= _COVER_LINES and len(texts[0][0]) < 100 else ""
        for title in titles:
            self._draft.add_heading(title)
        for text, _ in sorted(texts, key=lambda each: not each[1]):
            self._draft.add(text)
        for action in (record for record in records if record.kind == _ACTION):
            if address := self._links.get(_field(action, _ACTION_ATOM, 4)):
                self._draft.links.add(address)

    def _pages(self, instance: int) -> list[_Page]:
        """2.4.14: each page's entry, and then the text of its placeholders."""
        pages: list[_Page] = []
        for listing in _children(self._document.data):
            for record in _children(listing.data) if (listing.kind, listing.instance) == (_LIST, instance) else ():
                if record.kind == _PERSIST_ATOM:
                    lost = _Record(0, 0, memoryview(b""), is_container=False)
                    pages.append(_Page(_number(record.data, 12), self._objects.get(_number(record.data, 0), lost)))
                elif pages:
                    pages[-1].outline.append(record)
        return pages


def _current_objects(stream: memoryview, edit_offset: int) -> tuple[dict[int, _Record], _Record | None]:
    """2.1.2: the objects by their ids, and the document. Each save adds its own, and the stream keeps the old ones."""
    objects: dict[int, _Record] = {}
    document_ids = []
    seen = set()
    while edit_offset and edit_offset not in seen:
        seen.add(edit_offset)
        edit = next(_children(stream[edit_offset:]), None)
        directory = next(_children(stream[_number(edit.data, 12) :]), None) if edit else None
        if not (edit and directory and (edit.kind, directory.kind) == (_USER_EDIT, _DIRECTORY)):
            break
        document_ids.append(_number(edit.data, 16))
        numbers = (_number(directory.data, place) for place in range(0, len(directory.data), 4))
        for head in numbers:
            count, first = divmod(head, 1 << 20)
            for id_, offset in zip(range(first, first + count), numbers, strict=False):
                if record := next(_children(stream[offset:]), None):
                    objects.setdefault(id_, record)
        edit_offset = _number(edit.data, 8)
    document = objects.get(document_ids[0]) if document_ids else None
    return objects, document if document and document.kind == _DOCUMENT else None


def _add_what_is_left(stream: memoryview, draft: Draft) -> None:
    """Without its directory, nothing tells which text is of a hidden slide, or which slide has been deleted."""
    records = list(_children(stream))
    is_sure = sum(record.kind == _DOCUMENT for record in records) == 1
    if not is_sure or any(_is_hidden(record) for record in records if record.kind == _SLIDE):
        raise DamagedError("The presentation is damaged, so that its slides cannot be told from hidden ones.")
    for record in records:
        if record.kind in (_DOCUMENT, _SLIDE):
            draft.add("\n".join(text for text, _ in _texts(list(_walk(record)))))


def _is_hidden(slide: _Record) -> bool:
    """So is one that has been lost, for all we know."""
    return slide.kind != _SLIDE or bool(_field(slide, _SHOW_INFO, 10) & _HIDDEN)


def _texts(records: list[_Record]) -> Iterator[tuple[str, bool]]:
    """Each with whether it is a title."""
    is_title = False
    for record in records:
        if record.kind == _TEXT_HEADER:
            is_title = record.data[:1] in _TITLE_TYPES
        elif record.kind in (_WIDE_TEXT, _NARROW_TEXT):
            yield _decoded(record), is_title
        elif record.kind == _COMMENT:
            yield _string(record, 1), False
        elif record.kind == _FOOTERS:
            yield from ((_string(record, instance), False) for instance in (1, 2))
        elif record.kind == _SHAPE_OPTIONS:
            yield _word_art(record), False


def _sized_lines(records: list[_Record]) -> Iterator[SizedLine]:
    for record, following in zip_longest(records, records[1:]):
        if record.kind in (_WIDE_TEXT, _NARROW_TEXT):
            has_style = following is not None and following.kind == _TEXT_STYLE
            yield from sized_lines(_decoded(record), following.data if has_style else memoryview(b""))


def _decoded(text: _Record) -> str:
    return str(text.data, "utf-16le" if text.kind == _WIDE_TEXT else "latin-1", "ignore")


def _word_art(options: _Record) -> str:
    """MS-ODRAW, 2.2.7: six bytes for each property, and then the data of the long ones in their order."""
    position = 6 * options.instance
    for place in range(0, min(position, len(options.data) - 5), 6):
        code, size = struct.unpack_from("<HI", options.data, place)
        if code & ~0x4000 == _WORD_ART:
            return str(options.data[position : position + size], "utf-16le", "ignore")
        position += size if code & 0x8000 else 0
    return ""


def _string(container: _Record, instance: int) -> str:
    strings = (each for each in _children(container.data) if (each.kind, each.instance) == (_STRING, instance))
    return next((str(each.data, "utf-16le", "ignore") for each in strings), "")


def _field(container: _Record, kind: int, offset: int) -> int:
    """A number in one of its atoms, or 0."""
    return next((_number(each.data, offset) for each in _children(container.data) if each.kind == kind), 0)


def _number(data: bytes | memoryview, offset: int) -> int:
    return int.from_bytes(data[offset : offset + 4], "little")


def _walk(container: _Record, depth: int = 0) -> Iterator[_Record]:
    for record in _children(container.data) if depth < _MAX_DEPTH else ():
        yield record
        if record.is_container or record.kind == _TAG_DATA:
            yield from _walk(record, depth + 1)


def _children(data: memoryview) -> Iterator[_Record]:
    """2.3.1"""
    position = 0
    while position + 8 <= len(data):
        head, kind, size = struct.unpack_from("<HHI", data, position)
        position += 8 + size
        yield _Record(kind, head >> 4, data[position - size : position], is_container=head & 0xF == 0xF)
