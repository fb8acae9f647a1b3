"""From anydoc's blocks to lines of text. Headings and links are noted on the way."""

import anydoc

from intranet_crawler.extract.draft import Draft


def text_of(document: anydoc.Document, draft: Draft, *, notes_headings: bool = True) -> str:
    lines = _lines_of(document.blocks, draft, notes_headings)
    for note in document.notes:
        lines += _lines_of(note.blocks, draft, notes_headings)
    return "\n".join(lines)


def _lines_of(blocks: list[anydoc.Block], draft: Draft, notes_headings: bool) -> list[str]:
    lines: list[str] = []
    for block in blocks:
        if (inlines := block.content) is not None:
            lines.append(_line_of(inlines, draft))
            if block.kind == "heading" and notes_headings:
                draft.add_heading(lines[-1])
        elif (table := block.table) is not None:
            for row in table.grid:
                cells = [_lines_of(cell.blocks, draft, notes_headings) for slot in row if (cell := slot.cell)]
                lines.append(" ".join("\n".join(cell) for cell in cells))
        elif (listing := block.list) is not None:
            for item in listing.items:
                lines += _lines_of(item.blocks, draft, notes_headings)
        else:
            lines += _lines_of(block.blocks or [], draft, notes_headings)
            lines.append(block.text or "")
    return lines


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
