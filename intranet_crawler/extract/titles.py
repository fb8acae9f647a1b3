"""The titles that documents give themselves."""

import re
import struct

from intranet_crawler.extract.limits import MAX_TITLE_CHARS
from intranet_crawler.extract.text import one_line
from intranet_crawler.text.charsets import charset_named, decode_as
from intranet_crawler.text.decode import decode_text

# What programs write when the author gave no title.
_PLACEHOLDER = re.compile(
    r"(?:untitled|unknown|no title|title|document|word document|slide|(?:powerpoint )?presentation|book|sheet"
    r"|(?:powerpoint )?演示文稿|幻灯片|无标题|無題)[ -]?\d*"
    r"|\(anonymous\)|microsoft \w+ - .*|.*\.(?:docx?|dvi|pdf|tmp|indd)",
    re.I,
)
_SUMMARY_INFORMATION = bytes.fromhex("e0859ff2f94f6810ab9108002b27b3d9")  # MS-OLEPS, 2.25.1
_CODE_PAGE_PROPERTY, _TITLE_PROPERTY = 1, 2
_CODE_PAGES = {1200: "utf-16le", 65001: "utf-8", 10000: "macintosh"}
_RTF_TITLE = re.compile(rb"\{\\title ?((?:[^{}\\]|\\.){1,4000})\}", re.S)
_RTF_CODE_PAGE = re.compile(rb"\\ansicpg(\d{1,5})")
_RTF_TOKEN = re.compile(rb"\\u(-?\d{1,5}) ?(?:\\'..|[^\\])?|((?:\\'[\da-fA-F]{2}|\\[\\{}]|[^\\])+)|\\[a-z]+-?\d* ?")
_RTF_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n]")


def best_title(*candidates: str) -> str:
    """The first that an author wrote."""
    titles = (one_line(candidate, MAX_TITLE_CHARS) for candidate in candidates)
    return next((title for title in titles if title and not _PLACEHOLDER.fullmatch(title)), "")


def ole_title(data: bytes) -> str:
    """From the summary of a doc, xls or ppt file. It is small, so it lies in one piece and is found by its id."""
    position = data.find(_SUMMARY_INFORMATION)
    if position < 28:
        return ""
    try:
        section = position - 28 + struct.unpack_from("<I", data, position + 16)[0]
        (count,) = struct.unpack_from("<I", data, section + 4)
        offsets = dict(struct.iter_unpack("<II", data[section + 8 : section + 8 + 8 * min(count, 64)]))
        (code_page,) = struct.unpack_from("<H", data, section + offsets[_CODE_PAGE_PROPERTY] + 4)
        start = section + offsets[_TITLE_PROPERTY]
        kind, size = struct.unpack_from("<II", data, start)
    except (struct.error, KeyError):
        return ""
    if kind != 0x1E or size > 4 * MAX_TITLE_CHARS:  # not a string
        return ""
    return _decode(data[start + 8 : start + 8 + size], code_page).partition("\0")[0]


def rtf_title(data: bytes) -> str:
    title, declared = _RTF_TITLE.search(data), _RTF_CODE_PAGE.search(data, 0, 1024)
    if not title:
        return ""
    pieces = []
    for unit, run in _RTF_TOKEN.findall(title[1]):
        raw = _RTF_ESCAPE.sub(lambda match: bytes([int(match[1], 16)]) if match[1] else match[2] or b"", run)
        pieces.append(chr(int(unit) % 0x10000) if unit else _decode(raw, int(declared[1]) if declared else 1252))
    return "".join(pieces)


def _decode(data: bytes, code_page: int) -> str:
    charset = _CODE_PAGES.get(code_page) or charset_named(f"cp{code_page}")
    return decode_as(data, charset) if charset else decode_text(data)
