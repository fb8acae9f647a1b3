"""The table of formats: what each is called, what reads it, and which version of that reader is current."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from intranet_crawler.extract.reading import Reading, Source


class Reader(NamedTuple):
    """Raise `version` when a reader gets more out of a file. The next pass then reads its files again."""

    name: str  # stored with each document
    function: str  # imported when first needed: the document libraries are slow to load
    version: int = 1

    @property
    def label(self) -> str:
        return f"{self.name}/{self.version}"

    def read(self, source: Source) -> Reading:
        function: Callable[[Source], Reading] = resolve_name(f"intranet_crawler.extract.{self.function}")
        return function(source)


HTML = Reader("html", "page:read_html", version=2)
WEB_ARCHIVE = Reader("mhtml", "plain:read_web_archive")
XML = Reader("xml", "plain:read_xml")
TEXT = Reader("text", "plain:read_text")
SITEMAP = Reader("sitemap", "sitemap:read_sitemap")
PACKED_SITEMAP = Reader("packed-sitemap", "sitemap:read_packed_sitemap")
PDF = Reader("pdf", "pdf:read_pdf")
OFFICE = Reader("office", "office:read_office")


class Format(NamedTuple):
    ending: str
    content_type: str
    kind: str | None  # a value of the `type:` filter
    reader: Reader


_OFFICE_XML = "application/vnd.openxmlformats-officedocument."
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."

FORMATS = (
    Format("html", "text/html", "html", HTML),
    Format("xhtml", "application/xhtml+xml", "html", HTML),
    Format("mht", "multipart/related", None, WEB_ARCHIVE),
    Format("xml", "application/xml", None, XML),
    Format("pdf", "application/pdf", "pdf", PDF),
    Format("doc", "application/msword", "word", OFFICE),
    Format("docx", _OFFICE_XML + "wordprocessingml.document", "word", OFFICE),
    Format("odt", _OPEN_DOCUMENT + "text", "word", OFFICE),
    Format("rtf", "application/rtf", "word", OFFICE),
    Format("xls", "application/vnd.ms-excel", "excel", OFFICE),
    Format("xlsx", _OFFICE_XML + "spreadsheetml.sheet", "excel", OFFICE),
    Format("ods", _OPEN_DOCUMENT + "spreadsheet", "excel", OFFICE),
    Format("ppt", "application/vnd.ms-powerpoint", "powerpoint", OFFICE),
    Format("pptx", _OFFICE_XML + "presentationml.presentation", "powerpoint", OFFICE),
    Format("odp", _OPEN_DOCUMENT + "presentation", "powerpoint", OFFICE),
    Format("epub", "application/epub+zip", None, OFFICE),
    Format("txt", "text/plain", "text", TEXT),
    Format("md", "text/markdown", "text", TEXT),
    Format("csv", "text/csv", "text", TEXT),
)
BY_ENDING = {each.ending: each for each in FORMATS}
BY_TYPE = {each.content_type: each for each in FORMATS}
_CURRENT = frozenset(each.reader.label for each in FORMATS)

# A document's label names its reader, its members' readers, and each setting that bore on what they read.
OCR_OFF = "ocr=off"  # it has scanned pages
ARCHIVES_OFF = "archives=off"  # it has an archive attached


def is_current(label: str, content_type: str, *, ocr: str = "", archives: bool = False) -> bool:
    """False if reading a file again would gain. Switching a setting off gains nothing."""
    if not label:  # a store of format 1 has no labels, and first versions
        return content_type not in BY_TYPE or BY_TYPE[content_type].reader.version == 1
    for word in label.split():
        if word == ARCHIVES_OFF:
            would_gain = archives
        elif word.startswith("ocr="):
            would_gain = bool(ocr) and word != f"ocr={ocr}"
        else:
            would_gain = word not in _CURRENT
        if would_gain:
            return False
    return True
