"""Text, title, date, links and attachments of a PDF file."""

import re
from contextlib import closing, suppress

import pypdfium2
from pypdfium2 import raw

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.limits import MAX_MEMBERS, MAX_PDF_PAGES, MAX_UNPACKED_BYTES
from intranet_crawler.extract.pdf import annotations, outline
from intranet_crawler.extract.pdf.pages import Pages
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
        pages = Pages(document, draft, scans)
        for number in range(len(document)):
            if pages.is_full or number == MAX_PDF_PAGES:
                draft.remark = f"Only the first {number:,} of its {len(document):,} pages were read."
                break
            try:
                pages.read(number)
            except pypdfium2.PdfiumError:  # one damaged page need not lose the others
                draft.note_damage()
        bookmarks = list(outline.bookmarks(document))
        pages.add_to_draft(outline.by_page(bookmarks))
        _add_headings(bookmarks, draft)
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


def _add_properties(document: pypdfium2.PdfDocument, draft: Draft) -> None:
    with suppress(UnicodeError):
        draft.titles.append(document.get_metadata_value("Title"))
    for name in ("Subject", "Keywords"):
        with suppress(UnicodeError):
            draft.add_hint(document.get_metadata_value(name))
    for name in ("ModDate", "CreationDate"):
        with suppress(UnicodeError):
            if date := _DATE.match(document.get_metadata_value(name)):
                draft.date(f"{date[1]}T{date[2] or '00'}{date[3] or '+00'}{date[4] or ''}")


def _add_headings(bookmarks: list[tuple[str, int | None]], draft: Draft) -> None:
    for title, _ in bookmarks:
        draft.add_heading(title)
    # A bookmark further in is a chapter, such as "1 Introduction".
    if bookmarks and bookmarks[0][1] == 0:
        draft.fallback_title = bookmarks[0][0]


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
