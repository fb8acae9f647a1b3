"""What a body is said to be, by its name and its declared type."""

import re
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from intranet_crawler.extract.reading import Source
from intranet_crawler.text.charsets import charset_named, decode_as
from intranet_crawler.text.decode import decode_text

_DOCUMENT_TYPE = re.compile(r"pdf|msword|ms-excel|ms-powerpoint|officedocument|opendocument|rtf")
_DOCUMENT_NAME = re.compile(r"\.(?:pdf|rtf|(?:doc|xls|ppt|pps)[xm]?|od[tsp])$", re.I)
_ENCODED_FILE_NAME = re.compile(r"filename\*\s*=\s*\"?([\w-]*)'[\w-]*'([^;\"]+)", re.I)
_FILE_NAME = re.compile(r'filename\s*=\s*(?:"([^"]*)"|([^;]+))', re.I)


def declared_type(source: Source) -> str:
    return source.content_type.partition(";")[0].partition(",")[0].strip().lower()


def claims_to_be_document(source: Source) -> bool:
    return bool(_DOCUMENT_TYPE.search(declared_type(source)) or _DOCUMENT_NAME.search(file_name(source)))


def file_name(source: Source) -> str:
    """The name that a browser would save the body under."""
    if encoded := _ENCODED_FILE_NAME.search(source.disposition):
        name = decode_as(unquote_to_bytes(encoded[2]), charset_named(encoded[1]) or "utf-8")
    elif plain := _FILE_NAME.search(source.disposition):
        name = _unescape(plain[1] or plain[2] or "")
    else:
        name = _unescape(source.url.partition("?")[0].rpartition("/")[2])
    return name.replace("\\", "/").rpartition("/")[2].strip()


@lru_cache(maxsize=1)  # the name of one body is asked for several times
def _unescape(name: str) -> str:
    """Old servers put raw or percent-encoded bytes in names, in any charset."""
    try:
        return decode_text(unquote_to_bytes(name.encode("latin-1", "surrogateescape")))
    except UnicodeEncodeError:
        return name
