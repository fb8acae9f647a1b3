"""An OpenDocument workbook, read a row at a time. Its cells hold their text as it is shown."""

from collections.abc import Iterator
from itertools import groupby

from lxml import etree

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office.blocks import DamagedError
from intranet_crawler.extract.office.hidden.odf import Eraser, shared_styles
from intranet_crawler.extract.office.odf import text_of
from intranet_crawler.extract.office.package import Package
from intranet_crawler.extract.office.workbooks import MAX_COLUMNS, add_sheet
from intranet_crawler.extract.xml_tree import Element, attribute, name_of, sibling_tag, streamed

_MAX_REPEATS = 20  # of one cell's text along a row
_VALUES = ("date-value", "string-value", "boolean-value", "value")


def add_sheets(package: Package, draft: Draft) -> None:
    elements = streamed(package.read("content.xml"), "table-column", "table-row", "shapes")
    eraser = None
    for table, pieces in groupby((each for each in elements if _sheet_of(each) is not None), _sheet_of):
        if table is None or draft.is_full:
            break
        eraser = eraser or Eraser(table.getroottree().getroot(), *shared_styles(package), draft)
        if not eraser.hides(table):
            number = 1 + sum(1 for _ in table.itersiblings(table.tag, preceding=True))
            sheet = _Sheet(package, eraser, draft)
            add_sheet(number, attribute(table, "name"), sheet.rows(pieces), draft)
            draft.add_missing("\n".join(sheet.asides))
    if eraser is None:
        raise DamagedError("The workbook is damaged, or has no sheets.")
    draft.end_parts()


def _sheet_of(element: Element) -> Element | None:
    """Charts and links to other files keep tables of their own."""
    for table in element.iterancestors("{*}table"):
        return table if name_of(next(table.iterancestors(), table)) in ("spreadsheet", "body") else None
    return None


class _Sheet:
    def __init__(self, package: Package, eraser: Eraser, draft: Draft) -> None:
        self.asides: list[str] = []  # comments, shapes and charts
        self._package = package
        self._eraser = eraser
        self._draft = draft
        self._hidden_columns = bytearray()
        self._shows_plain_text = not eraser.hides(etree.Element("p"))

    def rows(self, elements: Iterator[Element]) -> Iterator[list[str]]:
        for element in elements:
            name = name_of(element)
            is_hidden = element.get(sibling_tag(element, "visibility"), "visible") != "visible"
            if name == "shapes":
                self._put_aside(element)
            elif name == "table-column":
                self._hidden_columns += bytes([is_hidden]) * _repeats(element)
                del self._hidden_columns[MAX_COLUMNS:]
            elif not is_hidden:
                yield list(self._cells(element))

    def _cells(self, row: Element) -> Iterator[str]:
        shown = sibling_tag(row, "table-cell")  # the others are covered by a merged one
        repeats = sibling_tag(row, "number-columns-repeated")
        has_hidden_columns = 1 in self._hidden_columns
        column = 0
        for cell in row:
            is_hidden = False
            if has_hidden_columns:
                start, column = column, column + _repeats(cell)
                is_hidden = self._hidden_columns.count(1, start, column) == column - start
            if cell.tag == shown and not is_hidden and (text := self._text(cell)):
                yield from [text] * (min(_repeats(cell), _MAX_REPEATS) if repeats in cell.attrib else 1)

    def _text(self, cell: Element) -> str:
        if not len(cell):  # a program may leave it to the viewer to format a value
            return next(filter(None, (attribute(cell, name) for name in _VALUES)), "") if len(cell.attrib) > 1 else ""
        first = cell[0]
        is_plain = len(cell) == 1 and not len(first) and not first.attrib
        if is_plain and self._shows_plain_text:
            return first.text or ""
        for inset in [child for child in cell if name_of(child) != "p"]:
            self._put_aside(inset)
        self._eraser.erase(cell)
        return text_of(cell, self._package, self._draft).strip()

    def _put_aside(self, element: Element) -> None:
        self._eraser.erase(element)
        self.asides.append(text_of(element, self._package, self._draft))
        element.clear()


def _repeats(element: Element) -> int:
    count = element.get(sibling_tag(element, "number-columns-repeated"), "1")
    return min(int(count), MAX_COLUMNS) if count.isdecimal() else 1
