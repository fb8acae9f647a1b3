"""What stands around the body of a doc, xls or ppt file: its title and date, comments and text boxes."""

import re
from collections.abc import Iterator
from datetime import datetime

import olefile

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.sheets import xls_asides
from intranet_crawler.text.decode import decode

_CODE_PAGE, _TITLE, _CREATED, _SAVED = 1, 2, 12, 13  # MS-OLEPS, 2.25.1
_CODE_PAGES = {1200: "utf-16le", 65001: "utf-8", 10000: "macintosh"}
# MS-PPT, 2.5.25: a Comment10Container, which may start with its author. Its text is the CString of instance 1.
_SLIDE_COMMENT = re.compile(rb"\x0f\x00\xe0\x2e.{4}(?:\x00\x00\xba\x0f.{4,112}?)??\x10\x00\xba\x0f(.{4})", re.S)


def charset_of_code_page(number: int) -> str:
    return _CODE_PAGES.get(number, f"cp{number}")


def add_parts(storage: olefile.OleFileIO, draft: Draft) -> None:
    if storage.exists("\x05SummaryInformation"):
        _add_properties(storage.getproperties("\x05SummaryInformation", convert_time=True, no_conversion=[10]), draft)
    if storage.exists("PowerPoint Document"):
        draft.add_missing("\n".join(_slide_comments(storage.openstream("PowerPoint Document").read())))
    if storage.exists("Workbook"):
        draft.add_missing("\n".join(xls_asides(storage.openstream("Workbook").read())))


def _add_properties(properties: dict[int, object], draft: Draft) -> None:
    title, code_page = properties.get(_TITLE), properties.get(_CODE_PAGE)
    if isinstance(title, bytes):
        charset = charset_of_code_page(code_page % 0x10000 if isinstance(code_page, int) else 1252)
        title = decode(title, f"text/plain; charset={charset}").text
    if isinstance(title, str):
        draft.titles.insert(0, title)
    for moment in (properties.get(_SAVED), properties.get(_CREATED)):
        if isinstance(moment, datetime):
            draft.date(moment)


def _slide_comments(stream: bytes) -> Iterator[str]:
    for found in _SLIDE_COMMENT.finditer(stream):
        size = min(int.from_bytes(found[1], "little"), 64_000)
        yield stream[found.end() : found.end() + size].decode("utf-16le", "ignore")
