"""Text, title and links of a PDF file, by PDFium."""

import ctypes
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from intranet_crawler.extract.limits import MAX_HEADINGS, MAX_LINK_TEXT_CHARS, MAX_PDF_PAGES, MAX_TEXT_CHARS
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.extract.text import one_line, tidy_lines
from intranet_crawler.extract.titles import best_title
from intranet_crawler.states import Reason, RefusedError

_MAX_URL_BYTES = 8192


def read_pdf(source: Source) -> Reading:
    links = LinkList(source.url)
    pages: list[str] = []
    with closing(_open(source.body)) as document:
        size = 0
        for number in range(min(len(document), MAX_PDF_PAGES)):
            pages.append(_read_page(document, number, links))
            size += len(pages[-1])
            if size > MAX_TEXT_CHARS:
                break
        headings = _bookmarks(document)
        # A bookmark further in is a chapter, such as "1 Introduction".
        opening_headings = headings[:1] if _opens_with_bookmark(document) else []
        try:
            title = document.get_metadata_value("Title")
        except UnicodeError:
            title = ""
    text = tidy_lines("\n".join(pages))
    links.add_written_urls(text)
    return Reading(
        content_type="application/pdf",
        title=best_title(title, *opening_headings),
        text=text,
        headings=headings,
        links=links.links,
    )


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise RefusedError(Reason.UNREADABLE, "The PDF file is encrypted: it opens only with a password.") from None
        raise RefusedError(Reason.UNREADABLE, "The PDF file is damaged or cut short.") from None


def _read_page(document: pypdfium2.PdfDocument, number: int, links: LinkList) -> str:
    try:
        with closing(document[number]) as page, closing(page.get_textpage()) as characters:
            for url, area in _link_annotations(document, page):
                links.add(url, characters.get_text_bounded(area.left, area.bottom, area.right, area.top))
            return str(characters.get_text_range())
    except pypdfium2.PdfiumError:
        return ""  # one damaged page need not lose the others


def _link_annotations(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[tuple[str, raw.FS_RECTF]]:
    position, link = ctypes.c_int(0), raw.FPDF_LINK()
    buffer = ctypes.create_string_buffer(_MAX_URL_BYTES)
    while raw.FPDFLink_Enumerate(page, ctypes.byref(position), ctypes.byref(link)):
        action = raw.FPDFLink_GetAction(link)
        if not action:
            continue
        # A link to another PDF file holds a path and not a URI.
        size = raw.FPDFAction_GetURIPath(document, action, buffer, _MAX_URL_BYTES) or raw.FPDFAction_GetFilePath(
            action, buffer, _MAX_URL_BYTES
        )
        if 1 < size <= _MAX_URL_BYTES:
            area = raw.FS_RECTF()
            raw.FPDFLink_GetAnnotRect(link, ctypes.byref(area))
            yield buffer.value.decode(errors="replace"), area


def _opens_with_bookmark(document: pypdfium2.PdfDocument) -> bool:
    bookmark = next(document.get_toc(), None)
    destination = bookmark.get_dest() if bookmark else None
    return destination is not None and bool(destination.get_index() == 0)


def _bookmarks(document: pypdfium2.PdfDocument) -> list[str]:
    headings = []
    for _, bookmark in zip(range(MAX_HEADINGS), document.get_toc(), strict=False):
        try:
            headings.append(one_line(bookmark.get_title(), MAX_LINK_TEXT_CHARS))
        except UnicodeError:
            continue
    return list(filter(None, headings))
