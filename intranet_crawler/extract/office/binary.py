"""The properties of a doc, xls or ppt file."""

from datetime import datetime

import olefile

from intranet_crawler.extract.draft import Draft
from intranet_crawler.text.decode import decode

_STREAM = "\x05SummaryInformation"
_CODE_PAGE, _TITLE, _SUBJECT, _KEYWORDS, _COMMENTS, _EDIT_TIME, _CREATED, _SAVED = 1, 2, 3, 5, 6, 10, 12, 13  # MS-OLEPS
_CODE_PAGES = {1200: "utf-16le", 65001: "utf-8", 10000: "macintosh"}


def charset_of_code_page(number: int) -> str:
    return _CODE_PAGES.get(number, f"cp{number}")


def add_properties(storage: olefile.OleFileIO, draft: Draft) -> None:
    if not storage.exists(_STREAM):
        return
    properties = storage.getproperties(_STREAM, convert_time=True, no_conversion=[_EDIT_TIME])
    draft.titles.append(_text(properties, _TITLE))
    for number in (_SUBJECT, _KEYWORDS, _COMMENTS):
        draft.add_hint(_text(properties, number))
    for moment in (properties.get(_SAVED), properties.get(_CREATED)):
        if isinstance(moment, datetime):
            draft.date(moment)


def _text(properties: dict[int, object], number: int) -> str:
    value, code_page = properties.get(number), properties.get(_CODE_PAGE)
    if isinstance(value, bytes):
        charset = charset_of_code_page(code_page % 0x10000 if isinstance(code_page, int) else 1252)
        return decode(value, f"text/plain; charset={charset}").text
    return value if isinstance(value, str) else ""
