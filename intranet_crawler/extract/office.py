"""Text, title and links of Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files, by anydoc.

Only `to_document` is called, which works offline.
"""

import io
import zipfile
import zlib

import anydoc

from intranet_crawler.extract.formats import BY_ENDING
from intranet_crawler.extract.limits import MAX_HEADINGS, MAX_LINK_TEXT_CHARS, MAX_TEXT_CHARS, MAX_UNPACKED_BYTES, MB
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.markup import first_element_text
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.sniff import OLE_SIGNATURE, ZIP_SIGNATURE, not_text
from intranet_crawler.extract.text import one_line, tidy_lines
from intranet_crawler.extract.titles import best_title, ole_title, rtf_title
from intranet_crawler.states import Reason, RefusedError
from intranet_crawler.text.decode import decode_text

_METADATA_PARTS = ("docProps/core.xml", "meta.xml")
_METADATA_BYTES = 65_536
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)
# Office keeps a docx, xlsx or pptx that has a password in an OLE file, as a stream of this name.
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16le")
_ENCRYPTED = "The document is encrypted: it opens only with a password."


def read_office(source: Source) -> Reading:
    data = source.body.lstrip()
    is_ole = data.startswith(OLE_SIGNATURE)
    if data.startswith(ZIP_SIGNATURE):
        title = _inspect_package(source)
    else:
        title = ole_title(data) if is_ole else rtf_title(data)
    form = anydoc.format_from_bytes(data)
    if form is None:
        if is_ole and _ENCRYPTED_STREAM in data:
            raise RefusedError(Reason.UNREADABLE, _ENCRYPTED)
        raise not_text(source, "a binary file" if is_ole else "an archive")
    try:
        document = anydoc.to_document(data, form)
    except anydoc.EncryptedError:
        raise RefusedError(Reason.UNREADABLE, _ENCRYPTED) from None
    except anydoc.ResourceLimitError as error:
        raise RefusedError(Reason.TOO_LARGE, f"The document is too large or too deeply nested: {error}.") from None
    except anydoc.ConvertError as error:
        raise RefusedError(Reason.UNREADABLE, f"The document is damaged or of too old a kind: {error}.") from None
    content = _Content(LinkList(source.url))
    lines = content.lines_of(document.blocks)
    for note in document.notes:
        lines += content.lines_of(note.blocks)
    text = tidy_lines("\n".join(lines)[:MAX_TEXT_CHARS])
    content.links.add_written_urls(text)
    # A workbook's headings are the names of its sheets.
    first_heading = content.headings[:1] if form not in ("xlsx", "ods") else []
    return Reading(
        content_type=BY_ENDING["xls" if is_ole and form == "xlsx" else form].content_type,
        title=best_title(title, *first_heading),
        text=text,
        headings=content.headings,
        links=content.links.links,
    )


def _inspect_package(source: Source) -> str:
    """Refuses a zip bomb before it is unpacked, and gives the title from the package's metadata."""
    try:
        with zipfile.ZipFile(io.BytesIO(source.body)) as package:
            names = set(package.namelist())
            if names.isdisjoint({"[Content_Types].xml", "_rels/.rels", "mimetype", "content.xml"}):
                raise not_text(source, "an archive")
            if sum(part.file_size for part in package.infolist()) > MAX_UNPACKED_BYTES:
                detail = f"The document unpacks to more than {MAX_UNPACKED_BYTES // MB} MB."
                raise RefusedError(Reason.TOO_LARGE, detail)
            if any(part.flag_bits & 1 for part in package.infolist()):
                raise RefusedError(Reason.UNREADABLE, _ENCRYPTED)
            return next((_title_in(package, name) for name in _METADATA_PARTS if name in names), "")
    except _ZIP_ERRORS:
        raise RefusedError(Reason.UNREADABLE, "The file is damaged or cut short: it cannot be unzipped.") from None


def _title_in(package: zipfile.ZipFile, name: str) -> str:
    try:
        with package.open(name) as part:
            return first_element_text(decode_text(part.read(_METADATA_BYTES)), "dc:title")
    except _ZIP_ERRORS:
        return ""  # the text may still be whole


class _Content:
    """Turns anydoc's blocks into lines, and notes the headings and links on the way."""

    def __init__(self, links: LinkList) -> None:
        self.links = links
        self.headings: list[str] = []

    def lines_of(self, blocks: list[anydoc.Block]) -> list[str]:
        lines: list[str] = []
        for block in blocks:
            if (inlines := block.content) is not None:
                lines.append(self._text_of(inlines))
                if block.kind == "heading" and len(self.headings) < MAX_HEADINGS and lines[-1].strip():
                    self.headings.append(one_line(lines[-1], MAX_LINK_TEXT_CHARS))
            elif (table := block.table) is not None:
                for row in table.grid:
                    cells = [self.lines_of(cell.blocks) for slot in row if (cell := slot.cell)]
                    lines.append(" ".join("\n".join(cell) for cell in cells))
            elif (listing := block.list) is not None:
                for item in listing.items:
                    lines += self.lines_of(item.blocks)
            else:
                lines += self.lines_of(block.blocks or [])
                lines.append(block.text or "")
        return lines

    def _text_of(self, inlines: list[anydoc.Inline]) -> str:
        pieces = []
        for inline in inlines:
            if inline.kind == "link":
                pieces.append(self._text_of(inline.content or []))
                if inline.target and inline.target.kind != "anchor":
                    self.links.add(inline.target.value, pieces[-1])
            else:
                pieces.append("\n" if inline.kind == "line_break" else inline.text or "")
        return "".join(pieces)
