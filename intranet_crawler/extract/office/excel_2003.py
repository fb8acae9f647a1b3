"""Excel 2003's XML, which reporting programs send under the name .xls. It is read a row at a time."""

from collections.abc import Iterator
from itertools import groupby

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office import properties
from intranet_crawler.extract.office.workbooks import MAX_COLUMNS, add_sheet
from intranet_crawler.extract.xml_tree import Element, all_text, attribute, find_all, name_of, streamed


def add_workbook(data: bytes, draft: Draft) -> None:
    # A sheet says after its rows that it is hidden.
    hidden = {_number(each) for each in streamed(data, "Visible", "Row") if _hides_its_sheet(each)}
    elements = streamed(data, "DocumentProperties", "Column", "Row")
    for sheet, pieces in groupby(elements, lambda element: next(element.iterancestors("{*}Worksheet"), None)):
        if sheet is None:
            for element in pieces:
                properties.add(element, properties.OFFICE_2003, draft)
        elif _number(sheet) not in hidden and not draft.is_full:
            add_sheet(_number(sheet), attribute(sheet, "Name"), _rows(pieces, draft), draft)
    draft.end_parts()


def _hides_its_sheet(element: Element) -> bool:
    return name_of(element) == "Visible" and "Hidden" in all_text(element)


def _number(element: Element) -> int:
    """Of the sheet that it is, or is in."""
    sheet = next(element.iterancestors("{*}Worksheet"), element)
    return 1 + sum(1 for _ in sheet.itersiblings("{*}Worksheet", preceding=True))


def _rows(elements: Iterator[Element], draft: Draft) -> Iterator[list[str]]:
    hidden_columns: set[int] = set()
    last_column = 0
    for element in elements:
        is_hidden = attribute(element, "Hidden") == "1"
        if name_of(element) == "Column":
            first = _count(element, "Index") or last_column + 1
            last_column = first + _count(element, "Span")
            hidden_columns.update(range(first, last_column + 1) if is_hidden else ())
        elif not is_hidden:
            yield list(filter(None, _cells(element, hidden_columns, draft)))


def _cells(row: Element, hidden_columns: set[int], draft: Draft) -> Iterator[str]:
    last_column = 0
    for cell in row:
        column = last_column + 1
        last_column = column
        if cell.attrib:
            column = _count(cell, "Index") or column
            last_column = column + _count(cell, "MergeAcross")
        if column not in hidden_columns:
            if address := attribute(cell, "HRef"):
                draft.links.add(address)
            for data in find_all(cell, "Data"):  # the second is a comment's
                yield all_text(data).removesuffix("T00:00:00.000").strip()


def _count(element: Element, name: str) -> int:
    text = attribute(element, name)
    return min(int(text), MAX_COLUMNS) if text.isdecimal() else 0
