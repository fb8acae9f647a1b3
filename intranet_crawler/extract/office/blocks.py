"""What anydoc reads of a file, as lines of text. It works offline. Headings and links are noted on the way."""

from collections.abc import Iterable, Iterator

import anydoc

from intranet_crawler.documents.positions import Part
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office import list_labels
from intranet_crawler.extract.refusals import encrypted
from intranet_crawler.extract.titles import can_be_heading
from intranet_crawler.states import Reason, RefusedError

_TOP_BLOCKS = 15  # a heading further down is not the title


class DamagedError(Exception):
    """Another reader may yet make something of the file."""


def convert(data: bytes, form: str) -> anydoc.Document:
    try:
        return anydoc.to_document(data, form)  # type: ignore[arg-type]
    except anydoc.EncryptedError:
        raise encrypted() from None
    except anydoc.ResourceLimitError as error:
        raise RefusedError(Reason.TOO_LARGE, f"The document is too large or too deeply nested: {error}.") from None
    except anydoc.ConvertError as error:
        raise DamagedError(f"The document is damaged or of too old a kind: {error}.") from None


def add_sections(document: anydoc.Document, draft: Draft) -> None:
    """A word processor's text, in which each heading begins a section."""
    blocks = document.blocks
    for text, is_heading in _lines(blocks, draft):
        if is_heading:
            draft.begin(Part.SECTION, name=text)
            draft.add_heading(text)
        draft.add(text)
    draft.end_parts()
    for note in document.notes:
        draft.add(text_of(note.blocks, draft))
    draft.fallback_title = _opening_heading(blocks[:_TOP_BLOCKS], draft)


def text_of(blocks: Iterable[anydoc.Block], draft: Draft) -> str:
    return "\n".join(text for text, _ in _lines(blocks, draft))


def rows_of(table: anydoc.Table, draft: Draft) -> Iterator[list[str]]:
    """The texts of each row's cells, less the empty ones."""
    for row in table.grid:
        cells = (cell.blocks for slot in row if (cell := slot.cell))
        yield [text_of(blocks, draft) for blocks in cells if blocks]


def _opening_heading(blocks: list[anydoc.Block], draft: Draft) -> str:
    """Many authors use no styles, and only set the first line in bold."""
    is_first = True
    for block in blocks:
        text = text_of([block], draft).strip()
        if block.kind == "heading":
            return text
        if is_first and text:
            is_first = False
            styles = [inline.style for inline in block.content or () if (inline.text or "").strip()]
            is_bold = bool(styles) and all(style and style.bold for style in styles)
            if is_bold and can_be_heading(text):
                return text
    return ""


def _lines(blocks: Iterable[anydoc.Block], draft: Draft) -> Iterator[tuple[str, bool]]:
    """Each with whether it is a heading."""
    for block in blocks:
        if (inlines := block.content) is not None:
            line = _line_of(inlines, draft)
            is_heading = block.kind == "heading"
            if is_heading and inlines and (label := inlines[0].text):
                line = list_labels.unmarked(label) + line[len(label) :]
            yield line, is_heading
        elif (table := block.table) is not None:
            yield from ((" ".join(row), False) for row in rows_of(table, draft))
        elif (listing := block.list) is not None:
            for place, item in enumerate(listing.items):
                lines = list(_lines(item.blocks, draft))
                has_own_text = bool(lines) and item.blocks[0].content is not None and bool(lines[0][0].strip())
                if has_own_text:
                    lines[0] = f"{list_labels.label_of(listing, place, item)} {lines[0][0].lstrip()}", lines[0][1]
                yield from lines
        else:
            yield from _lines(block.blocks or [], draft)
            yield block.text or "", False


def _line_of(inlines: list[anydoc.Inline], draft: Draft) -> str:
    pieces = []
    for inline in inlines:
        if inline.kind == "link":
            pieces.append(_line_of(inline.content or [], draft))
            if inline.target and inline.target.kind != "anchor":
                draft.links.add(inline.target.value, pieces[-1])
        else:
            pieces.append("\n" if inline.kind == "line_break" else inline.text or "")
    return "".join(pieces)
