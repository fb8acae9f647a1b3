"""What the readers of all kinds of workbook share."""

import re
from collections.abc import Iterable
from itertools import chain, islice

from intranet_crawler.documents.positions import Part
from intranet_crawler.extract.draft import Draft

# Excel writes no code for the formats that it knows by number, and anydoc knows only the Western ones. Each of
# these East Asian and Thai ones (ECMA-376, 18.8.30) is read as the Western one for a date, a time, or both.
WESTERN_FORMATS = {
    **dict.fromkeys((*range(27, 32), 36, *range(50, 59), *range(71, 75), 81), 14),
    **dict.fromkeys((32, 33, 75, 76, 78, 80), 21),
    **dict.fromkeys((34, 35, 55, 56, 77), 22),  # the first four are dates in one country and times in the next
    79: 46,
}
MAX_COLUMNS = 16_384
_FONT_CODE = re.compile(r'&(?:"[^"]*"|K[\dA-Fa-f+-]{6}|\d+|[BIUESXY])')  # ECMA-376, 18.3.1.46
_FIELD_CODE = re.compile(r"&(.)")
_TOP_ROWS = 12
_TITLE_LENGTHS = range(6, 121)


def add_sheet(number: int, name: str, rows: Iterable[list[str]], draft: Draft) -> None:
    """Each row has the texts of the cells that show any. No more rows are asked for than the text has room for."""
    filled = filter(None, rows)
    top = list(islice(filled, _TOP_ROWS))
    if top and draft.is_empty:
        draft.fallback_title = _caption(top)
    draft.begin(Part.SHEET, number, name)
    if top:
        draft.add(name)
        draft.add_heading(name)
    for row in chain(top, filled):
        if draft.is_full:
            break
        draft.add(" ".join(row))


def margin_text(margin: str) -> str:
    """A header or a footer, less its codes."""
    return _FIELD_CODE.sub(lambda code: "&" if code[1] == "&" else "\n", _FONT_CODE.sub("", margin))


def _caption(rows: list[list[str]]) -> str:
    """A few words alone in the first row, above a table."""
    first = rows[0][0].strip()
    is_phrase = len(first) in _TITLE_LENGTHS and (" " in first or not first.isascii())
    is_above_a_table = len(rows[0]) == 1 and any(len(row) > 1 for row in rows)
    is_wordy = sum(map(str.isalpha, first)) * 2 > len(first) and not first.endswith((".", ":", "。", "："))
    return first if is_phrase and is_above_a_table and is_wordy else ""
