"""Text, title, date, links and attachments of a PDF file."""

import re
from contextlib import closing, suppress
from itertools import islice

import pypdfium2
from pypdfium2 import raw

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.limits import MAX_HEADINGS, MAX_MEMBERS, MAX_PDF_PAGES, MAX_UNPACKED_BYTES
from intranet_crawler.extract.pdf import annotations
from intranet_crawler.extract.pdf.scans import Scans
from intranet_crawler.extract.reading import Attachment, Reading, Source
from intranet_crawler.states import Reason, RefusedError

_DATE = re.compile(r"(?:D:)?(\d{8})(\d{4,6})?([+-]\d\d)?'?(\d\d)?")  # ISO 32000, 7.9.4


def read_pdf(source: Source) -> Reading:
    draft = Draft(source)
    scans = Scans(source)
    with closing(_open(source.body)) as document:
        with suppress(pypdfium2.PdfiumError):
            document.init_forms()
        for number in range(min(len(document), MAX_PDF_PAGES)):
            if draft.is_full:
                break
            with suppress(pypdfium2.PdfiumError):  # one damaged page need not lose the others
                _add_page(document, number, draft, scans)
        draft.add_missing("\n".join(annotations.xml_form_text(document)))
        _add_properties(document, draft)
        _add_attachments(document, draft)
    reading = draft.finish("pdf")
    scans.report(reading)
    return reading


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise RefusedError(Reason.UNREADABLE, "The PDF file is encrypted: it opens only with a password.") from None
        raise RefusedError(Reason.UNREADABLE, "The PDF file is damaged or cut short.") from None


def _add_page(document: pypdfium2.PdfDocument, number: int, draft: Draft, scans: Scans) -> None:
    with closing(document[number]) as page, closing(page.get_textpage()) as characters:
        for url, area in annotations.links(document, page):
            draft.links.add(url, characters.get_text_bounded(area.left, area.bottom, area.right, area.top))
        text = str(characters.get_text_range())
        draft.add(scans.text_of(page, text) or text)
        draft.add("\n".join(dict.fromkeys(annotations.comments_and_values(document, page))))


def _add_properties(document: pypdfium2.PdfDocument, draft: Draft) -> None:
    with suppress(UnicodeError):
        draft.titles.append(document.get_metadata_value("Title"))
    for name in ("ModDate", "CreationDate"):
        with suppress(UnicodeError):
            if date := _DATE.match(document.get_metadata_value(name)):
                draft.date(f"{date[1]}T{date[2] or '00'}{date[3] or '+00'}{date[4] or ''}")
    for bookmark in islice(document.get_toc(), MAX_HEADINGS):
        with suppress(UnicodeError):
            draft.add_heading(bookmark.get_title())
    # A bookmark further in is a chapter, such as "1 Introduction".
    if _opens_with_bookmark(document):
        draft.titles += draft.headings[:1]


def _opens_with_bookmark(document: pypdfium2.PdfDocument) -> bool:
    bookmark = next(document.get_toc(), None)
    destination = bookmark.get_dest() if bookmark else None
    return destination is not None and bool(destination.get_index() == 0)


def _add_attachments(document: pypdfium2.PdfDocument, draft: Draft) -> None:
    """A portfolio is a cover page, with its real documents attached."""
    size = 0
    for number in range(min(document.count_attachments(), MAX_MEMBERS)):
        with suppress(pypdfium2.PdfiumError, UnicodeError):
            attachment = document.get_attachment(number)
            draft.attachments.append(Attachment(attachment.get_name(), bytes(attachment.get_data())))
            size += len(draft.attachments[-1].body)
        if size > MAX_UNPACKED_BYTES:
            break
