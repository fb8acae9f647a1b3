"""What a body really is. Servers mislabel freely and FTP has no labels, so the content has the last word."""

import re
from urllib.parse import unquote_to_bytes

from intranet_crawler.extract import formats
from intranet_crawler.extract.reading import Source
from intranet_crawler.scope.media import is_media_type
from intranet_crawler.states import Reason, RefusedError
from intranet_crawler.text.charsets import charset_named, decode_as
from intranet_crawler.text.decode import decode, decode_text

ZIP_SIGNATURE = b"PK\x03\x04"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
GZIP_SIGNATURE = b"\x1f\x8b"

_HEAD_BYTES = 4096
_MEDIA_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", b"\x7fELF", b"Rar!\x1a", b"7z\xbc\xaf", b"%!PS")
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_PROLOG = r"(?:\s+|<\?[^>]*>|<!--.*?-->)*+"
_ROOT = re.compile(_PROLOG + r"(?:<!doctype[^\[>]*(?:\[.*?\]\s*)?>" + _PROLOG + r")?<(?:[\w-]+:)?([\w-]+)", re.I | re.S)
_HTML_DOCUMENT = re.compile(_PROLOG + r"<(?:!doctype\s+html|html|head|body|frameset)[\s>]", re.I | re.S)
_HTML_TAG = re.compile(r"<(?:html|head|body|title|meta|script|iframe|table|div|font|h[1-6]|br|a|b|p)[\s>/]", re.I)
_WEB_ARCHIVE = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,20}?content-type:\s*multipart/related", re.I)
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_DOCUMENT_TYPE = re.compile(r"pdf|msword|ms-excel|ms-powerpoint|officedocument|opendocument|rtf")
_DOCUMENT_NAME = re.compile(r"\.(?:pdf|rtf|(?:doc|xls|ppt|pps)[xm]?|od[tsp])$", re.I)
_ENCODED_FILE_NAME = re.compile(r"filename\*\s*=\s*\"?([\w-]*)'[\w-]*'([^;\"]+)", re.I)
_FILE_NAME = re.compile(r'filename\s*=\s*(?:"([^"]*)"|([^;]+))', re.I)


def sniff(source: Source) -> formats.Reader:
    """Raises RefusedError for what holds no text."""
    start = source.body[:_HEAD_BYTES]
    if start.startswith((ZIP_SIGNATURE, OLE_SIGNATURE)) or start.lstrip().startswith(b"{\\rtf"):
        return formats.OFFICE
    if start.startswith(GZIP_SIGNATURE):
        return formats.PACKED_SITEMAP
    if _is_pdf(source.body):
        return formats.PDF
    is_wide = b"\0" in start or start.startswith((b"\xff\xfe", b"\xfe\xff"))
    head = decode(start).text if is_wide else start.removeprefix(b"\xef\xbb\xbf").decode("latin-1")
    if _HTML_DOCUMENT.match(head):
        return formats.HTML
    declared = declared_type(source)
    if start.startswith(_MEDIA_SIGNATURES) or _is_binary(head) or (not start and claims_to_be_document(source)):
        raise not_text(source)
    root = match[1].lower() if (match := _ROOT.match(head)) else None
    if root in ("urlset", "sitemapindex"):
        return formats.SITEMAP
    if _WEB_ARCHIVE.match(head):
        return formats.WEB_ARCHIVE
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


def declared_type(source: Source) -> str:
    return source.content_type.partition(";")[0].partition(",")[0].strip().lower()


def claims_to_be_document(source: Source) -> bool:
    return bool(_DOCUMENT_TYPE.search(declared_type(source)) or _DOCUMENT_NAME.search(file_name(source)))


def not_text(source: Source, what: str = "a binary file") -> RefusedError:
    if claims_to_be_document(source):
        return RefusedError(Reason.UNREADABLE, "It is named as a document, but is empty, damaged or in another format.")
    return RefusedError(Reason.MEDIA, f"It is {what}, not a page or a document.")


def file_name(source: Source) -> str:
    """The name that a browser would save the body under."""
    if encoded := _ENCODED_FILE_NAME.search(source.disposition):
        name = decode_as(unquote_to_bytes(encoded[2]), charset_named(encoded[1]) or "utf-8")
    elif plain := _FILE_NAME.search(source.disposition):
        name = _unescape(plain[1] or plain[2] or "")
    else:
        name = _unescape(source.url.partition("?")[0].rpartition("/")[2])
    return name.replace("\\", "/").rpartition("/")[2].strip()


def _unescape(name: str) -> str:
    """Old servers put raw or percent-encoded bytes in names, in any charset."""
    try:
        return decode_text(unquote_to_bytes(name.encode("latin-1", "surrogateescape")))
    except UnicodeEncodeError:
        return name


def _is_pdf(body: bytes) -> bool:
    """Viewers allow some rubbish before the signature, and download scripts do print some."""
    position = body.find(b"%PDF-", 0, 1024)
    return position == 0 or (position > 0 and b"%%EOF" in body[-1024:] and b"endobj" in body)


def _is_binary(head: str) -> bool:
    return len(_CONTROL.findall(head)) > 2 + len(head) // 50
