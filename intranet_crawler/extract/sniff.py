"""What a body really is. Servers mislabel freely and FTP has no labels, so the content has the last word."""

import re

from intranet_crawler.extract import formats
from intranet_crawler.extract.labels import claims_to_be_document, declared_type, file_name
from intranet_crawler.extract.reading import Source
from intranet_crawler.extract.refusals import not_text
from intranet_crawler.extract.signatures import OLE_SIGNATURE, archive_ending
from intranet_crawler.extract.sitemap import is_packed_sitemap
from intranet_crawler.scope.media import is_media_type
from intranet_crawler.states import Reason, RefusedError
from intranet_crawler.text.decode import decode

_HEAD_BYTES = 4096
_MEDIA_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x7fELF", b"%!PS")
_EARLY_EXCEL = (b"\x09\x00\x04\x00", b"\x09\x02\x06\x00", b"\x09\x04\x06\x00")  # versions 2 to 4
_HEADER_BLOCK = re.compile(r"\s*+(?:From .*\n)?[\w-]++:.*\n(?:[^\r\n].*\n)*+")  # stray lines and all
_HEADER_NAME = re.compile(r"^([\w-]+):", re.M)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_PROLOG = r"(?:\s+|<\?[^>]*>|<!--.*?-->)*+"
_ROOT = re.compile(_PROLOG + r"(?:<!doctype[^\[>]*(?:\[.*?\]\s*)?>" + _PROLOG + r")?<(?:[\w-]+:)?([\w-]+)", re.I | re.S)
_HTML_DOCUMENT = re.compile(_PROLOG + r"<(?:!doctype\s+html|html|head|body|frameset)[\s>]", re.I | re.S)
_HTML_TAG = re.compile(r"<(?:html|head|body|title|meta|script|iframe|table|div|font|h[1-6]|br|a|b|p)[\s>/]", re.I)
_WEB_ARCHIVE = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,20}?content-type:\s*multipart/related", re.I)
_SIGNED = re.compile(r"^content-type:\s*(?:multipart/signed|application/(?:x-)?pkcs7-mime)", re.I | re.M)
_FLAT_OFFICE_ROOT = re.compile(
    r"(?P<word>wordDocument\s|document\s[^>]*/wordprocessingml/)|(?P<package>package\s[^>]*/xmlPackage)"
    r"|(?P<excel>Workbook\s[^>]*:office:spreadsheet)|(?P<open>document(?:-content)?\s[^>]*:opendocument:xmlns:)"
)
_HTML_TYPES = ("text/html", "application/xhtml+xml")


def sniff(source: Source) -> formats.Reader:
    """Raises RefusedError for what holds no text."""
    start = source.body[:_HEAD_BYTES]
    if reader := _reader_by_signature(source):
        return reader
    is_wide = b"\0" in start or start.startswith((b"\xff\xfe", b"\xfe\xff"))
    head = start.removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    if is_wide and not _HEADER_BLOCK.match(head):  # a mail's body may be wide or binary, though its headers are not
        head = decode(start).text
    if reader := _mime_reader(head, source):
        return reader
    if _HTML_DOCUMENT.match(head):
        return formats.HTML
    declared = declared_type(source)
    if start.startswith(_MEDIA_SIGNATURES) or _is_binary(head) or (not start and claims_to_be_document(source)):
        raise not_text(source)
    root = match[1].lower() if (match := _ROOT.match(head)) else None
    if root in ("urlset", "sitemapindex"):
        return formats.SITEMAP
    if root and flat_office_root(head):
        return formats.FLAT_OFFICE
    if root in ("rss", "feed"):
        return formats.XML
    if declared in _HTML_TYPES:
        return formats.HTML
    if root == "svg" or is_media_type(declared):
        raise RefusedError(Reason.MEDIA, f"It is {declared or 'a drawing'}, which holds no text to index.")
    if ("xml" in declared and root) or head.lstrip().startswith("<?xml"):
        return formats.XML
    name = file_name(source).lower()
    if name.endswith((".htm", ".html", ".shtml", ".xhtml")):
        return formats.HTML
    # Text that only quotes some markup stays text.
    is_text = declared.startswith("text/") or name.endswith((".txt", ".md"))
    return formats.HTML if root and not is_text and _HTML_TAG.search(head) else formats.TEXT


def flat_office_root(text: str) -> str | None:
    """Which kind of office file the XML is, if any."""
    root = _ROOT.match(text)
    found = _FLAT_OFFICE_ROOT.match(text, root.start(1)) if root else None
    return found.lastgroup if found else None


def _reader_by_signature(source: Source) -> formats.Reader | None:
    body = source.body
    ending = archive_ending(body)
    if ending == "zip" or body.startswith(OLE_SIGNATURE):
        from intranet_crawler.extract import containers  # slow to import, and of no use to a reader of pages

        reader = containers.zip_reader(body) if ending == "zip" else containers.compound_reader(body)
        if reader is None:
            raise not_text(source)
        return reader
    if ending == "gz":
        return formats.SITEMAP if is_packed_sitemap(body) else formats.ARCHIVE
    if ending:
        return formats.ARCHIVE
    if body[:_HEAD_BYTES].lstrip().startswith(b"{\\rtf"):
        return formats.RTF
    if body.startswith(_EARLY_EXCEL):
        return formats.BINARY_OFFICE
    return formats.PDF if _is_pdf(body) else None


def _mime_reader(head: str, source: Source) -> formats.Reader | None:
    """A saved web page is a MIME message too, but was sent to nobody. A memo may start as a mail does."""
    name = file_name(source).lower()
    block = _HEADER_BLOCK.match(head)
    if not block and name.endswith(".eml") and not _ROOT.match(head):  # its first line may be a stray one
        block = _HEADER_BLOCK.match(head.partition("\n")[2])
    if not block:
        return None
    headers = {header.lower() for header in _HEADER_NAME.findall(block[0])}
    was_sent = name.endswith(".eml") or not headers.isdisjoint({"to", "received"})
    if _WEB_ARCHIVE.match(head) and not was_sent:
        return formats.WEB_ARCHIVE
    is_named = name.endswith((".eml", ".mht", ".mhtml")) or declared_type(source) == "message/rfc822"
    looks_it = "from" in headers and not headers.isdisjoint({"received", "message-id", "mime-version"})
    is_signed = "mime-version" in headers and _SIGNED.search(block[0])  # as saved by a signing tool, with no sender
    return formats.MAIL if is_named or looks_it or is_signed else None


def _is_pdf(body: bytes) -> bool:
    """Viewers allow some rubbish before the signature, and download scripts do print some."""
    position = body.find(b"%PDF-", 0, 1024)
    return position == 0 or (position > 0 and b"%%EOF" in body[-1024:] and b"endobj" in body)


def _is_binary(head: str) -> bool:
    return len(_CONTROL.findall(head)) > 2 + len(head) // 50
