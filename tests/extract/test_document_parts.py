"""What stands around a document's body is read, and what its author took out is not."""

import struct

from tests.extract import samples
from tests.extract.samples import ODF, OOXML, read_file, relations, with_parts, zipped

WORD = f'xmlns:w="{OOXML}/wordprocessingml/2006/main"'
SLIDE = f'xmlns:p="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main"'


def lines_of(body):
    reading = read_file(body)
    assert reading.refusal is None
    return sorted(reading.text.splitlines())


def test_docx_has_headers_comments_and_imports_but_no_deleted_text():
    def part(root, content):
        return f"<w:{root} {WORD}>{content}</w:{root}>"

    deleted = (
        "<w:del><w:r><w:delText>struck</w:delText></w:r></w:del><w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom>"
    )
    parts = {
        "word/document.xml": part("document", f"<w:body><w:p><w:r><w:t>Body</w:t></w:r>{deleted}</w:p></w:body>"),
        "word/_rels/document.xml.rels": relations(header="h.xml", comments="/word/c.xml", aFChunk="more.htm"),
        "word/h.xml": part("hdr", f"<w:p><w:r><w:t>Letter</w:t></w:r>{deleted}<w:r><w:t>head</w:t></w:r></w:p>"),
        "word/_rels/h.xml.rels": relations(hyperlink="http://hr.test/"),
        "word/c.xml": part("comments", "<w:comment><w:p><w:r><w:t>Check this</w:t></w:r></w:p></w:comment>"),
        "word/more.htm": "<html><p>Imported",
    }
    document = with_parts(samples.docx("x"), parts)
    assert lines_of(document) == ["Body", "Check this", "Imported", "Letterhead"]
    assert [link.url for link in read_file(document).links] == ["http://hr.test/"]


def test_xlsx_has_margins_and_charts():
    margins = (
        '<headerFooter><oddHeader>&amp;L&amp;"Arial,Bold"&amp;12R&amp;&amp;D&amp;R&amp;P</oddHeader></headerFooter>'
    )
    parts = {
        "xl/sheet.xml": f'<worksheet xmlns="{OOXML}/spreadsheetml/2006/main"><sheetData/>{margins}</worksheet>',
        "xl/_rels/sheet.xml.rels": relations(drawing="drawing.xml"),
        "xl/drawing.xml": "<wsDr><p><t>A box</t></p></wsDr>",
        "xl/_rels/drawing.xml.rels": relations(chart="chart.xml", drawing="drawing.xml"),
        "xl/chart.xml": "<chart><strCache><pt><v>Sales</v></pt></strCache><numCache><v>0.3</v></numCache></chart>",
    }
    assert lines_of(with_parts(samples.xlsx("x"), parts)) == ["A box", "R&D", "Sales"]


def test_pptx_has_what_its_master_shows_but_no_prompts():
    def shape(text, placeholder=""):
        body = f"<p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody>"
        return f"<p:sp><p:nvSpPr><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr>{body}</p:sp>"

    parts = {
        "ppt/_rels/slide.xml.rels": relations(slideLayout="layout.xml"),
        "ppt/layout.xml": f"<p:sldLayout {SLIDE}>{shape('Click to edit', '<p:ph/>')}</p:sldLayout>",
        "ppt/_rels/layout.xml.rels": relations(slideMaster="master.xml"),
        "ppt/master.xml": f"<p:sldMaster {SLIDE}>{shape('Faculty of Law')}</p:sldMaster>",
    }
    assert lines_of(with_parts(samples.pptx("Welcome"), parts)) == ["Faculty of Law", "Welcome"]


def test_odt_has_headers_and_comments_but_no_deleted_text():
    spaces = f'xmlns:o="{ODF}:office:1.0" xmlns:t="{ODF}:text:1.0" xmlns:s="{ODF}:style:1.0"'
    deleted = "<t:tracked-changes><t:deletion><t:p>struck</t:p></t:deletion></t:tracked-changes>"
    body = f"{deleted}<t:p>Body<o:annotation><t:p>Check<t:s/>this</t:p></o:annotation></t:p>"
    parts = {
        "content.xml": f"<o:document-content {spaces}><o:body><o:text>{body}</o:text></o:body></o:document-content>",
        "styles.xml": f"<o:s {spaces}><s:master-page><s:header><t:p>Top</t:p></s:header></s:master-page></o:s>",
    }
    assert lines_of(with_parts(samples.odt("x"), parts)) == ["Body", "Check this", "Top"]


def test_ods_has_no_hidden_sheet():
    def sheet(style, text):
        cell = f'<b:table-cell o:value-type="string"><t:p>{text}</t:p></b:table-cell>'
        return f'<b:table b:style-name="{style}"><b:table-row>{cell}</b:table-row></b:table>'

    spaces = f'xmlns:o="{ODF}:office:1.0" xmlns:t="{ODF}:text:1.0" xmlns:b="{ODF}:table:1.0"'
    styles = '<o:automatic-styles><style name="h"><table-properties b:display="false"/></style></o:automatic-styles>'
    body = f"<o:body><o:spreadsheet>{sheet('v', 'Cell')}{sheet('h', 'salaries')}</o:spreadsheet></o:body>"
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "content.xml": f"<o:document-content {spaces}>{styles}{body}</o:document-content>",
    }
    assert lines_of(zipped(parts)) == ["Cell"]


def test_rtf_has_headers_comments_and_boxes_but_no_deleted_text():
    document = (
        rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset134 SimSun;}}{\header\f1 \'cd\'a8\'d6\'aa\par}"
        rb"{\footerf Foot \{1\}}Body{\deleted struck \u36890?{\b too}}{\*\annotation{\*\atnref 1}Check this}"
        rb"{\shp{\*\shpinst{\sp{\sn shapeType}{\sv 202}}{\shptxt A box}}}\par}"
    )
    assert lines_of(document) == ["A box", "Body", "Check this", "Foot {1}", "通知"]


def test_xls_has_margins_and_boxes_but_no_hidden_sheet():
    def box(text):
        return [(0x1B6, struct.pack("<10xH6x", len(text))), (0x3C, b"\1" + text.encode("utf-16le")), (0x3C, bytes(16))]

    footer = (0x15, b"\6\0\0&CFoot")
    workbook = samples.xls("Cell", records=[footer, *box("备注")], hidden_records=box("salaries"))
    assert lines_of(workbook) == ["Cell", "Foot", "One", "备注"]


def test_ppt_has_comments():
    assert lines_of(samples.ppt("Welcome", comment="Check this")) == ["Check this", "Welcome"]


def test_pdf_has_comments_and_form_values_but_no_password():
    widget = "/Type/Annot/Subtype/Widget/FT/Tx/Rect[0 0 99 20]"
    document = samples.pdf(
        "Body",
        annotations="<</Subtype/Text/Contents(Check this)>><</Subtype/Text/F 2/Contents(hidden)>>8 0 R 9 0 R",
        catalog="/AcroForm<</Fields[8 0 R 9 0 R]>>",
        more=[f"<<{widget}/T(a)/V(Room 214)>>", f"<<{widget}/T(b)/Ff 8192/V(secret)>>"],
    )
    assert lines_of(document) == ["Body", "Check this", "Room 214"]


def test_xml_form_has_labels_and_values():
    form = (
        "<xdp><template><field><caption><text>Department</text></caption><script>run()</script></field></template>"
        "<datasets><data><form><unit>Optics</unit></form></data></datasets></xdp>"
    )
    stream = f"<</Length {len(form)}>>\nstream\n{form}\nendstream"
    document = samples.pdf("Wait", catalog="/AcroForm<</Fields[]/XFA 8 0 R>>", more=[stream])
    assert lines_of(document) == ["Department", "Optics", "Wait"]


def test_xps_joins_runs_by_their_places():
    runs = [("Lea", 0, 10), ("ve", 15, 10), ("28 days", 200, 10), ("{}{note}", 0, 30)]
    glyphs = "".join(
        f'<Glyphs UnicodeString="{t}" OriginX="{x}" OriginY="{y}" FontRenderingEmSize="10"/>' for t, x, y in runs
    )
    parts = {
        "_rels/.rels": relations(fixedrepresentation="/all.fdseq"),
        "all.fdseq/[0].piece": '<FixedDocumentSequence><DocumentReference Source="Documents/1/one.fdoc"/>',
        "all.fdseq/[1].last.piece": "</FixedDocumentSequence>",
        "Documents/1/one.fdoc": '<FixedDocument><PageContent Source="Pages/1.fpage"/></FixedDocument>',
        "Documents/1/Pages/1.fpage": f"<FixedPage>{glyphs}</FixedPage>".encode("utf-16"),
    }
    reading = read_file(zipped(parts))
    assert reading.text == "Leave 28 days\n{note}"
    assert [each.number for each in reading.positions] == [1]


def test_ofd_has_its_title_and_pages():
    def word(text, x):
        return f'<TextObject Boundary="{x} 5 5 5" Size="5"><TextCode X="0" Y="5">{text}</TextCode></TextObject>'

    parts = {
        "OFD.xml": "<OFD><DocBody><DocInfo><Title>放假通知</Title></DocInfo>"
        "<DocRoot>D/Doc.xml</DocRoot></DocBody></OFD>",
        "D/Doc.xml": '<Document><Pages><Page BaseLoc="P/0.xml"/></Pages></Document>',
        "D/P/0.xml": f"<Page>{word('通', 0)}{word('知', 5)}</Page>",
    }
    reading = read_file(zipped(parts))
    assert (reading.title, reading.text, reading.content_type) == ("放假通知", "通知", "application/ofd")


def test_ofd_has_page_numbers_keywords_and_a_title_in_large_type():
    def text(words, y, size):
        return f'<TextObject Boundary="0 {y} 5 5" Size="{size}"><TextCode X="0" Y="5">{words}</TextCode></TextObject>'

    parts = {
        "OFD.xml": "<OFD><DocBody><Keyword>假期</Keyword><DocRoot>D/Doc.xml</DocRoot></DocBody></OFD>",
        "D/Doc.xml": '<Document><Pages><Page BaseLoc="1.xml"/><Page BaseLoc="2.xml"/></Pages></Document>',
        "D/1.xml": f"<Page>{text('放假通知', 10, 8)}{text('图书馆周五中午闭馆', 30, 5)}</Page>",
        "D/2.xml": f"<Page>{text('办公室', 10, 9)}</Page>",
    }
    reading = read_file(zipped(parts))
    assert (reading.title, reading.hints) == ("放假通知", "假期")
    pages = [(each.number, reading.text[each.start : each.end]) for each in reading.positions]
    assert pages == [(1, "放假通知\n图书馆周五中午闭馆"), (2, "办公室")]


def test_vsdx_has_the_text_of_its_shapes():
    parts = {
        "_rels/.rels": relations(document="visio/document.xml"),
        "visio/document.xml": "<VisioDocument/>",
        "visio/_rels/document.xml.rels": relations(pages="pages/pages.xml"),
        "visio/pages/_rels/pages.xml.rels": relations(page="page1.xml"),
        "visio/pages/page1.xml": '<PageContents><Shape><Text>Core <cp IX="1"/>switch</Text></Shape></PageContents>',
    }
    assert lines_of(zipped(parts)) == ["Core switch"]
    assert [each.number for each in read_file(zipped(parts)).positions] == [1]


def test_an_entity_reads_no_local_file(tmp_path):
    (tmp_path / "private").write_text("private words")
    header = f'<!DOCTYPE h [<!ENTITY e SYSTEM "{tmp_path}/private">]><h><p><t>Top &e;</t></p></h>'
    parts = {"word/_rels/document.xml.rels": relations(header="h.xml"), "word/h.xml": header}
    assert lines_of(with_parts(samples.docx("Body"), parts)) == ["Body", "Top"]
