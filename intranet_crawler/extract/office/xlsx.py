"""Excel's files since 2007. anydoc is given a few thousand rows at a time, as it takes 400 bytes for each XML node."""

import re
from collections.abc import Iterator
from xml.sax.saxutils import escape

import anydoc
from lxml import etree

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.office import blocks
from intranet_crawler.extract.office.ooxml import Parts
from intranet_crawler.extract.office.package import RELATIONS, SCHEMAS, Package, unescaped
from intranet_crawler.extract.office.workbooks import WESTERN_FORMATS, add_sheet
from intranet_crawler.extract.xml_tree import Element, find_all, in_utf8, streamed
from intranet_crawler.states import RefusedError

_BATCH_BYTES = 1_000_000
_MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"
_ONE_SHEET = (
    f'<workbook xmlns="{_MAIN}" xmlns:r="{RELATIONS}"><workbookPr date1904="{{}}"/>'
    '<sheets><sheet name="One" sheetId="1" r:id="worksheet"/></sheets></workbook>'
)
_ROWS_START = re.compile(rb"<(?P<prefix>[\w.-]+:|)sheetData\s*>")
_SHARED_CELL = re.compile(
    rb"""(\st\s*=\s*["']s)(["'][^<>]*>\s*(?:<[\w:]*f\b[^<]*(?:</[^<]*)?)?<[\w:]*v\b[^<>]*>)\s*(\d{1,9})\s*"""
)


def add_sheets(package: Package, parts: Parts, draft: Draft) -> None:
    main = package.main_part() or "xl/workbook.xml"
    sheets = package.listed(main, "sheet")
    if not sheets:
        raise blocks.DamagedError("The workbook is damaged, or has no sheets.")
    cells = _Cells(package, main, draft)
    charts = package.related(main, "chartsheet")
    for number, (sheet, name) in enumerate(sheets, 1):
        if sheet.get("state", "visible") == "visible" and not draft.is_full:
            add_sheet(number, unescaped(sheet.get("name", "")), () if name in charts else cells.rows(name), draft)
            parts.add("chartsheet" if name in charts else "worksheet", name)
    draft.end_parts()


class _Cells:
    def __init__(self, package: Package, main: str, draft: Draft) -> None:
        self._package = package
        self._draft = draft
        strings = package.read(package.part_of(main, "sharedStrings"))
        self._strings = [_string(item) for item in streamed(strings, "si")]
        self._styles = _number_formats(package.start_of_xml(package.part_of(main, "styles"))[0])
        is_from_1904 = any(each.get("date1904") in ("1", "true") for each in find_all(package.xml(main), "workbookPr"))
        self._workbook = _ONE_SHEET.format(int(is_from_1904))

    def rows(self, name: str) -> Iterator[list[str]]:
        controls = self._package.related(name, "vmlDrawing")  # check boxes, whose captions are read once
        for batch in _batches(in_utf8(self._package.read(name)), _BATCH_BYTES):
            for table in self._tables(name, batch, controls):
                yield from (list(map(unescaped, row)) for row in blocks.rows_of(table, self._draft))
            controls = []

    def _tables(self, name: str, batch: bytes, controls: list[str]) -> Iterator[anydoc.Table]:
        contents = {name: _SHARED_CELL.sub(self._with_its_string, batch), "styles.xml": self._styles}
        excerpt = self._package.excerpt(self._workbook, "worksheet", name, *controls, contents=contents)
        try:
            yield from filter(None, (block.table for block in blocks.convert(excerpt, "xlsx").blocks))
        except blocks.DamagedError:
            self._draft.note_damage()
        except RefusedError:
            # anydoc fills the rectangle around the cells, which one stray cell can make too large.
            smaller = list(_batches(batch, len(batch) // 8))
            if max(map(len, smaller)) >= len(batch):
                raise
            for each in smaller:
                yield from self._tables(name, each, [])

    def _with_its_string(self, cell: re.Match[bytes]) -> bytes:
        """The type "s" becomes "str". The table of strings may be too large for anydoc too."""
        place = int(cell[3])
        return cell[1] + b"tr" + cell[2] + (self._strings[place] if place < len(self._strings) else b"")


def _batches(sheet: bytes, size: int) -> Iterator[bytes]:
    """Each has all that stands around the rows, such as which columns are hidden and which cells are merged."""
    opening = _ROWS_START.search(sheet)
    if not opening:
        yield sheet
        return
    prefix = opening["prefix"]
    row_end = b"</%srow>" % prefix
    start, last = opening.end(), sheet.rfind(b"</%ssheetData" % prefix)
    if last < start:  # it is cut short
        last = len(sheet)
    head, tail = sheet[:start], sheet[last:]
    rows_before = 0
    while start < last:
        cut = sheet.find(row_end, start + size, last)
        end = last if cut < 0 else cut + len(row_end)
        # Rows need not be numbered, and then count on from the one before.
        row_before = b'<%srow r="%d"/>' % (prefix, rows_before) if rows_before else b""
        yield head + row_before + sheet[start:end] + tail
        rows_before += sheet.count(b"<%srow" % prefix, start, end)
        start = end


def _string(item: Element) -> bytes:
    """Less its pronunciation guides."""
    etree.strip_elements(item, "{*}rPh")
    return escape("".join(text.text or "" for text in find_all(item, "t"))).encode()


def _number_formats(styles: Element) -> bytes:
    """A style sheet with nothing else."""
    root = etree.Element(f"{{{_MAIN}}}styleSheet")
    codes = etree.SubElement(root, f"{{{_MAIN}}}numFmts")
    for code in styles.iterfind("{*}numFmts/{*}numFmt"):
        etree.SubElement(codes, f"{{{_MAIN}}}numFmt", dict(code.items()))
    defined = {code.get("numFmtId") for code in codes}
    formats = etree.SubElement(root, f"{{{_MAIN}}}cellXfs")
    for style in styles.iterfind("{*}cellXfs/{*}xf"):
        number = style.get("numFmtId", "0")
        if number not in defined and number.isdecimal():
            number = str(WESTERN_FORMATS.get(int(number), number))
        etree.SubElement(formats, f"{{{_MAIN}}}xf", numFmtId=number)
    return bytes(etree.tostring(root))
