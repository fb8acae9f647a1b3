"""Workbooks and presentations: what is shown of them, and where each sheet and slide lies in the text."""

import struct

import pytest

from intranet_crawler.extract.office import blocks
from intranet_crawler.extract.office import xls as xls_reader
from intranet_crawler.extract.office import xlsx as xlsx_reader
from intranet_crawler.extract.office.ppt_sizes import sized_lines
from tests.extract import samples
from tests.extract.samples import ODF, OOXML, RELATION, read_file, relations, with_parts, zipped

SHEET = f'xmlns="{OOXML}/spreadsheetml/2006/main"'
SLIDE = f'xmlns:p="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" xmlns:r="{RELATION}"'
OPEN = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "text", "style", "table", "drawing", "show"))


def parts_of(body):
    reading = read_file(body)
    assert (reading.refusal, reading.remark) == (None, "")
    assert "secret" not in f"{reading.title} {reading.text} {reading.links}"
    return [(each.number, reading.text[each.start : each.end].split("\n")) for each in reading.positions]


def xlsx(rows, *, before="", after="", strings=(), number_format=0, codes=""):
    items = "".join(f"<si><t>{text}</t></si>" for text in strings)
    formats = f'<cellXfs><xf numFmtId="0"/><xf numFmtId="{number_format}"/></cellXfs>'
    parts = {
        "xl/sheet.xml": f"<worksheet {SHEET}>{before}<sheetData>{rows}</sheetData>{after}</worksheet>",
        "xl/sharedStrings.xml": f"<sst {SHEET}>{items}</sst>",
        "xl/styles.xml": f"<styleSheet {SHEET}><numFmts>{codes}</numFmts>{formats}</styleSheet>",
    }
    return with_parts(samples.xlsx(""), parts)


def row(*places, attributes=""):
    return f"<row {attributes}>" + "".join(f'<c t="s"><v>{place}</v></c>' for place in places) + "</row>"


def open_document(kind, styles, body):
    content = f"<office:automatic-styles>{styles}</office:automatic-styles><office:body><office:{kind}>{body}"
    xml = f"<office:document-content {OPEN}>{content}</office:{kind}></office:body></office:document-content>"
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": xml})


@pytest.mark.parametrize(("number_format", "shown"), [(31, "2031-04-01"), (58, "2031-04-01"), (32, "12:00:00")])
def test_built_in_formats_of_east_asia(number_format, shown):
    value = 47939.5
    assert parts_of(xlsx(f'<row><c s="1"><v>{value}</v></c></row>', number_format=number_format)) == [
        (1, ["One", shown])
    ]
    cell = (0x203, struct.pack("<HHHd", 1, 0, 1, value))
    formats = [(0xE0, struct.pack("<2xH16x", number)) for number in (0, number_format)]
    assert parts_of(samples.xls("Due", records=[cell], book_records=formats)) == [(1, ["One", "Due", shown])]


def test_a_format_that_the_file_spells_out_goes_first():
    code = '<numFmt numFmtId="31" formatCode="0.0"/>'
    assert parts_of(xlsx('<row><c s="1"><v>7</v></c></row>', number_format=31, codes=code)) == [(1, ["One", "7.0"])]


def test_escapes_in_cells():
    strings = ["Gate_x000D_\nRoad &amp; _x005F_x000D_ _xD83D__xDE00_"]
    assert parts_of(xlsx(row(0), strings=strings)) == [(1, ["One", "Gate", "Road & _x000D_ 😀"])]


@pytest.mark.parametrize("batch_bytes", [1, 200, 10**6])
def test_xlsx_is_the_same_in_batches_of_any_size(batch_bytes, monkeypatch):
    monkeypatch.setattr(xlsx_reader, "_BATCH_BYTES", batch_bytes)
    rows = row(0, 1, 1) + (row(2, 1, 3) + row(1, attributes='hidden="1"')) * 5
    workbook = xlsx(
        rows,
        strings=["Stock of parts", "secret", "bolt", "nut"],
        before='<cols><col min="2" max="2" hidden="1"/></cols>',
        after='<mergeCells><mergeCell ref="A1:C1"/></mergeCells>',
    )
    assert parts_of(workbook) == [(1, ["One", "Stock of parts", *["bolt nut"] * 5])]
    assert read_file(workbook).title == "Stock of parts"


@pytest.mark.parametrize("batch_bytes", [1, 100, 10**6])
def test_xls_is_the_same_in_batches_of_any_size(batch_bytes, monkeypatch):
    monkeypatch.setattr(xls_reader, "_BATCH_BYTES", batch_bytes)
    cells = [(0x203, struct.pack("<HH2xd", row, column, 10 * row + column)) for row in range(1, 6) for column in (0, 1)]
    hidden_row = (0x208, struct.pack("<H10xI", 3, 0x20))
    workbook = samples.xls("Stock", records=[hidden_row, *cells], hidden_records=cells)
    assert parts_of(workbook) == [(1, ["One", "Stock", "10 11", "20 21", "40 41", "50 51"])]


def test_a_cell_far_from_the_others_does_not_refuse_the_workbook():
    rows = row(0) * 300 + '<row r="900"><c r="XFD900"><v>7</v></c></row>'
    assert parts_of(xlsx(rows, strings=["bolt"])) == [(1, ["One", *["bolt"] * 300, "7"])]


def test_a_damaged_xls_with_a_hidden_row_is_not_given_to_the_second_reader(monkeypatch):
    def fail(data, form):
        raise blocks.DamagedError("It is damaged.")

    monkeypatch.setattr(blocks, "convert", fail)
    reading = read_file(samples.xls("secret", records=[(0x208, struct.pack("<12xI", 0x20))]))
    assert (reading.text, reading.refusal.reason) == ("", "unreadable")


def test_ods_as_it_is_shown():
    def cells(*texts, attributes=""):
        inner = "".join(f"<table:table-cell><text:p>{text}</text:p></table:table-cell>" for text in texts)
        return f"<table:table-row {attributes}>{inner}</table:table-row>"

    styles = '<style:style style:name="off" style:family="table"><style:p table:display="false"/></style:style>'
    styles += '<style:style style:name="off" style:family="text"><style:p text:display="none"/></style:style>'
    hidden = 'table:visibility="collapse"'
    body = f'<table:table table:name="secret" table:style-name="off">{cells("secret")}</table:table>'
    body += f'<table:table table:name="Rota"><table:table-column/><table:table-column {hidden}/>'
    chart = f"<drawing:frame><table:table>{cells('')}</table:table></drawing:frame>"
    body += f"<table:table-row><table:table-cell>{chart}</table:table-cell></table:table-row>"
    body += cells("Monday", "secret", 'Ann<text:span text:style-name="off">secret</text:span>')
    body += cells("secret", attributes=hidden) + "</table:table>"
    assert parts_of(open_document("spreadsheet", styles, body)) == [(2, ["Rota", "Monday Ann"])]


def test_excel_2003_xml_as_it_is_shown():
    def cells(*texts, attributes=""):
        return f"<Row {attributes}>" + "".join(f"<Cell><Data>{text}</Data></Cell>" for text in texts) + "</Row>"

    space = "urn:schemas-microsoft-com:office:spreadsheet"
    rows = cells("2031-04-01T00:00:00.000", "secret", "Ann") + cells("secret", attributes='ss:Hidden="1"')
    xml = (
        f'<Workbook xmlns="{space}" xmlns:ss="{space}"><Worksheet ss:Name="secret"><Table>{cells("secret")}</Table>'
        "<WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions></Worksheet>"
        f'<Worksheet ss:Name="Rota"><Table><Column ss:Index="2" ss:Hidden="1"/>{rows}</Table></Worksheet></Workbook>'
    )
    assert parts_of(xml.encode()) == [(2, ["Rota", "2031-04-01 Ann"])]


def pptx():
    def slide(text, attributes="", shapes=""):
        return f"<p:sld {SLIDE} {attributes}><p:cSld><p:spTree>{shape(text)}{shapes}</p:spTree></p:cSld></p:sld>"

    def shape(text, attributes=""):
        properties = f'<p:nvSpPr><p:cNvPr {attributes}/><p:nvPr><p:ph type="title"/></p:nvPr></p:nvSpPr>'
        return f"<p:sp>{properties}<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>"

    ids = '<p:sldId id="256" r:id="first"/><p:sldId id="257" r:id="slide"/>'
    parts = {
        "ppt/presentation.xml": f"<p:presentation {SLIDE}><p:sldIdLst>{ids}</p:sldIdLst></p:presentation>",
        "ppt/_rels/presentation.xml.rels": relations(slide="Two.xml", first="hidden.xml"),
        "ppt/hidden.xml": slide("secret", 'show="0"'),
        "ppt/_rels/hidden.xml.rels": relations(notesSlide="notes.xml", hyperlink="http://secret.test/"),
        "ppt/notes.xml": slide("secret"),
        "ppt/Two.xml": slide("Budget", shapes=shape("secret", 'hidden="1"')),
        "ppt/_rels/Two.xml.rels": relations(slide="hidden.xml"),
    }
    return with_parts(samples.pptx(""), parts)


def odp():
    def page(text, style):
        frame = f'<drawing:frame show:class="title"><text:p>{text}</text:p></drawing:frame>'
        return f'<drawing:page drawing:style-name="{style}">{frame}</drawing:page>'

    style = (
        '<style:style style:name="off" style:family="drawing-page"><style:p show:visibility="hidden"/></style:style>'
    )
    return open_document("presentation", style, page("secret", "off") + page("Budget", "on"))


@pytest.mark.parametrize("body", [pptx(), odp(), samples.ppt("Budget", hidden="secret")], ids=["pptx", "odp", "ppt"])
def test_a_hidden_slide_is_left_out_but_counted(body):
    assert parts_of(body) == [(2, ["Budget"])]
    assert read_file(body).title == "Budget"


def test_the_highest_of_equal_text_boxes_is_the_title_of_a_slide():
    def box(text, top, size):
        place = f'<p:spPr><a:xfrm><a:off x="0" y="{top}"/></a:xfrm></p:spPr>'
        return f'<p:sp>{place}<p:txBody><a:p><a:r><a:rPr sz="{size}00"/><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>'

    boxes = box("Thank you", 900, 30) + box("The lorries come on Monday morning", 500, 14) + box("Moving", 100, 30)
    slide = f"<p:sld {SLIDE}><p:cSld><p:spTree>{boxes}</p:spTree></p:cSld></p:sld>"
    assert read_file(with_parts(samples.pptx(""), {"ppt/slide.xml": slide})).title == "Moving"


def test_the_sizes_in_a_text_box_of_a_ppt_file():
    text = "Estates\rMoving\rMonday"
    centred_with_a_tab = struct.pack("<IHIH3H", len(text) + 1, 0, 1 << 11 | 1 << 20, 1, 1, 0, 0)
    small = struct.pack("<IIH", 8, 1 << 17, 12)
    bold_large_and_red = struct.pack("<IIHHI", 7, 1 | 1 << 17 | 1 << 18, 1, 40, 255)
    style = memoryview(centred_with_a_tab + small + bold_large_and_red + struct.pack("<II", 7, 0))
    assert [line.size for line in sized_lines(text, style)] == [12, 40, 18]
    assert [line.size for line in sized_lines(text, style[:12])] == [18, 18, 18]


def test_a_table_in_html_that_is_named_as_a_workbook_has_its_name_for_a_title():
    table = b"<html><table><tr><td>Desk<td>100</table>"
    titles = [read_file(table, name).title for name in ("page", "phones.xls", "desks.xls")]
    assert titles == ["", "phones.xls", "desks.xls"]
    assert read_file(table, "phones.xls", content_type="text/html").title == ""
    assert read_file(table, "phones.pdf", content_type="application/pdf").title == ""


def test_escapes_on_a_slide():
    reading = read_file(samples.pptx("Budget_x000B_review"))
    assert (reading.title, reading.text) == ("Budget review", "Budget\nreview")


def test_ppt_that_has_lost_its_directory_is_read_only_if_it_hides_nothing():
    def damaged(body):
        return body.replace(struct.pack("<H", 6002), b"\0\0")

    assert read_file(damaged(samples.ppt("Budget"))).text == "Budget"
    assert "secret" not in read_file(damaged(samples.ppt("Budget", hidden="secret"))).text
