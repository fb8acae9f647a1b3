"""The table of formats: what each is called, what reads it, and which version of that reader is current."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from intranet_crawler.extract.reading import Reading, Source


class Reader(NamedTuple):
    """Raise `version` when a reader gives another text for a file. The next pass then reads its files again."""

    name: str  # stored with each document
    function: str  # imported when first needed: the document libraries are slow to load
    version: int = 1

    @property
    def label(self) -> str:
        return f"{self.name}/{self.version}"

    def read(self, source: Source) -> Reading:
        function: Callable[[Source], Reading] = resolve_name(f"intranet_crawler.extract.{self.function}")
        return function(source)


HTML = Reader("html", "html.page:read_html", version=3)
WEB_ARCHIVE = Reader("mhtml", "plain:read_web_archive", version=2)
XML = Reader("xml", "plain:read_xml", version=4)
TEXT = Reader("text", "plain:read_text", version=3)
SITEMAP = Reader("sitemap", "sitemap:read_sitemap")
PDF = Reader("pdf", "pdf.reader:read_pdf", version=3)
BINARY_OFFICE = Reader("binary-office", "office.reader:read_binary_office", version=4)
OFFICE_XML = Reader("office-xml", "office.reader:read_office_xml", version=4)
OPEN_DOCUMENT = Reader("open-document", "office.reader:read_open_document", version=4)
FLAT_OFFICE = Reader("flat-office", "office.reader:read_flat_office")
RTF = Reader("rtf", "office.reader:read_rtf", version=4)
EPUB = Reader("epub", "office.reader:read_epub", version=3)
VISIO = Reader("visio", "office.visio:read_visio", version=2)
XPS = Reader("xps", "office.fixed:read_xps", version=2)
OFD = Reader("ofd", "office.fixed:read_ofd", version=2)
MAIL = Reader("mail", "mail.mime:read_mime", version=3)
OUTLOOK = Reader("outlook", "mail.outlook:read_outlook", version=3)
ARCHIVE = Reader("archive", "archives:read_archive", version=2)


class Format(NamedTuple):
    ending: str
    content_type: str
    kind: str | None  # a value of the `type:` filter
    reader: Reader


_OFFICE_TYPE = "application/vnd.openxmlformats-officedocument."
_OPEN_TYPE = "application/vnd.oasis.opendocument."

FORMATS = (
    Format("html", "text/html", "html", HTML),
    Format("xhtml", "application/xhtml+xml", "html", HTML),
    Format("mht", "multipart/related", None, WEB_ARCHIVE),
    Format("xml", "application/xml", None, XML),
    Format("pdf", "application/pdf", "pdf", PDF),
    Format("doc", "application/msword", "word", BINARY_OFFICE),
    Format("docx", _OFFICE_TYPE + "wordprocessingml.document", "word", OFFICE_XML),
    Format("odt", _OPEN_TYPE + "text", "word", OPEN_DOCUMENT),
    Format("rtf", "application/rtf", "word", RTF),
    Format("xls", "application/vnd.ms-excel", "excel", BINARY_OFFICE),
    Format("xlsx", _OFFICE_TYPE + "spreadsheetml.sheet", "excel", OFFICE_XML),
    Format("ods", _OPEN_TYPE + "spreadsheet", "excel", OPEN_DOCUMENT),
    Format("ppt", "application/vnd.ms-powerpoint", "powerpoint", BINARY_OFFICE),
    Format("pptx", _OFFICE_TYPE + "presentationml.presentation", "powerpoint", OFFICE_XML),
    Format("odp", _OPEN_TYPE + "presentation", "powerpoint", OPEN_DOCUMENT),
    Format("epub", "application/epub+zip", None, EPUB),
    Format("odg", _OPEN_TYPE + "graphics", None, OPEN_DOCUMENT),
    Format("vsdx", "application/vnd.ms-visio.drawing", None, VISIO),
    Format("xps", "application/vnd.ms-xpsdocument", None, XPS),
    Format("ofd", "application/ofd", None, OFD),
    Format("eml", "message/rfc822", "mail", MAIL),
    Format("msg", "application/vnd.ms-outlook", "mail", OUTLOOK),
    Format("zip", "application/zip", "archive", ARCHIVE),
    Format("tar", "application/x-tar", "archive", ARCHIVE),
    Format("gz", "application/gzip", "archive", ARCHIVE),
    Format("bz2", "application/x-bzip2", "archive", ARCHIVE),
    Format("xz", "application/x-xz", "archive", ARCHIVE),
    Format("7z", "application/x-7z-compressed", "archive", ARCHIVE),
    Format("rar", "application/vnd.rar", "archive", ARCHIVE),
    Format("txt", "text/plain", "text", TEXT),
    Format("md", "text/markdown", "text", TEXT),
    Format("csv", "text/csv", "text", TEXT),
)
BY_ENDING = {each.ending: each for each in FORMATS}
BY_TYPE = {each.content_type: each for each in FORMATS}
_CURRENT = frozenset(each.reader.label for each in FORMATS) | {FLAT_OFFICE.label}

# A document's label names its reader, its members' readers, and each setting that bore on what they read.
OCR_OFF = "ocr=off"  # it has scanned pages
ARCHIVES_OFF = "archives=off"  # it has an archive attached


def ocr_label(languages: str) -> str:
    return f"ocr={languages}" if languages else OCR_OFF


def has_unread_scans(reading: Reading) -> bool:
    return OCR_OFF in reading.reader


def is_current(label: str, *, ocr: str = "", archives: bool = False) -> bool:
    """False if reading a file again would gain. Switching a setting off gains nothing."""
    for word in label.split():
        if word == ARCHIVES_OFF:
            would_gain = archives
        elif word.startswith("ocr="):
            would_gain = bool(ocr) and word != ocr_label(ocr)
        else:
            would_gain = word not in _CURRENT
        if would_gain:
            return False
    return True
