"""Numbers, titles and sections in the files of word processors, and such files as one XML file."""

import io
import zipfile

import pytest

from intranet_crawler.extract.office import list_labels
from intranet_crawler.extract.office.numerals import numeral
from tests.extract import doc_files, samples
from tests.extract.samples import ODF, OOXML, read_file, relations, with_parts

WORD = f'xmlns:w="{OOXML}/wordprocessingml/2006/main"'
OPEN = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "text", "style", "fo"))
BODY_TEXT = "All staff must sign the form before they travel abroad."


def paragraph(text, properties="", run=""):
    return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:rPr>{run}</w:rPr><w:t>{text}</w:t></w:r></w:p>"


def item(text, depth=0, listing=1, mark=""):
    number = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{listing}"/></w:numPr>'
    return paragraph(text, f"{number}<w:rPr>{mark}</w:rPr>", mark)


def level(depth, form, pattern, more=""):
    parts = f'<w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{pattern}"/>{more}'
    return f'<w:lvl w:ilvl="{depth}">{parts}</w:lvl>'


def docx(body, levels="", styles="", title=""):
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    lists = "".join(
        f'<w:num w:numId="{number}"><w:abstractNumId w:val="0"/>{override}</w:num>'
        for number, override in ((1, ""), (2, ""), (3, restart))
    )
    definition = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
    parts = {
        "word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>",
        "word/numbering.xml": f"<w:numbering {WORD}>{definition}{lists}</w:numbering>",
        "word/styles.xml": f"<w:styles {WORD}>{styles}</w:styles>",
        "word/_rels/document.xml.rels": relations(numbering="numbering.xml", styles="styles.xml"),
    }
    return with_parts(samples.docx("", title=title), parts)


def odt(body, styles=""):
    content = f"<office:automatic-styles>{styles}</office:automatic-styles><office:body><office:text>{body}"
    xml = f"<office:document-content {OPEN}>{content}</office:text></office:body></office:document-content>"
    return with_parts(samples.odt(""), {"content.xml": xml})


def lines_of(body, name="file"):
    reading = read_file(body, name)
    assert (reading.refusal, reading.remark) == (None, "")
    return reading.text.split("\n")


@pytest.mark.parametrize(
    ("form", "numbers"),
    [
        (
            "chineseCounting",
            {3: "三", 10: "十", 12: "十二", 20: "二十", 105: "一百零五", 110: "一百一十", 1001: "一千零一"},
        ),
        ("chineseLegalSimplified", {2: "贰", 31: "叁拾壹"}),
        ("lowerLetter", {1: "a", 28: "bb"}),
        ("upperRoman", {4: "IV", 1994: "MCMXCIV", 0: "0"}),
        ("ordinal", {1: "1st", 12: "12th", 23: "23rd"}),
        ("decimalEnclosedCircle", {2: "②", 99: "99"}),
        ("unheard of", {5: "5"}),
    ],
)
def test_numerals(form, numbers):
    assert {number: numeral(number, form) for number in numbers} == numbers


def test_docx_levels_count_and_restart_as_they_say():
    levels = level(0, "chineseCounting", "第%1章") + level(1, "decimal", "%1.%2", "<w:isLgl/>")
    levels += level(2, "decimal", "Clause %3", '<w:lvlRestart w:val="0"/>') + level(3, "bullet", "o")
    body = "".join(item(text, depth) for text, depth in zip("abcdefg", (0, 1, 2, 0, 1, 2, 3), strict=True))
    assert lines_of(docx(body, levels)) == ["第一章 a", "1.1 b", "Clause 1 c", "第二章 d", "2.1 e", "Clause 2 f", "g"]


def test_docx_lists_of_one_definition_count_on_unless_they_restart():
    body = "".join(item("x", listing=listing) for listing in (1, 2, 3, 3, 0))
    assert lines_of(docx(body, level(0, "decimal", "%1."))) == ["1. x", "2. x", "7. x", "8. x", "x"]


@pytest.mark.parametrize("mark", ["<w:vanish/>", "<w:del/>"])
def test_docx_hidden_and_deleted_paragraphs_take_no_number(mark):
    body = item("a") + item("secret", mark=mark) + item("b")
    assert lines_of(docx(body, level(0, "upperLetter", "(%1)"))) == ["(A) a", "(B) b"]


def test_docx_numbered_headings_begin_sections():
    properties = '<w:numPr><w:numId w:val="1"/></w:numPr><w:outlineLvl w:val="0"/>'
    style = f'<w:style w:styleId="H"><w:pPr>{properties}</w:pPr></w:style>'
    body = "".join(paragraph(name, '<w:pStyle w:val="H"/>') + paragraph(name.lower()) for name in ("Pay", "Leave"))
    reading = read_file(docx(paragraph("Preface") + body, level(0, "decimal", "%1"), style))
    sections = [(each.name, reading.text[each.start : each.end]) for each in reading.positions]
    assert sections == [("1 Pay", "1 Pay\npay"), ("2 Leave", "2 Leave\nleave")]


def test_odt_numbers():
    form = 'text:level="1" style:num-prefix="第" style:num-suffix="条" style:num-format="一, 二, 三, ..."'
    style = f'<text:list-style style:name="L"><text:list-level-style-number {form}/></text:list-style>'
    items = "<text:list-item><text:p>规定</text:p></text:list-item>" * 2
    assert lines_of(odt(f'<text:list text:style-name="L">{items}</text:list>', style)) == ["第一条 规定", "第二条 规定"]


def test_an_odt_list_goes_on_at_a_lower_level_after_a_paragraph():
    def listing(*items, attributes=""):
        return f"<text:list {attributes}><text:list-item>{''.join(items)}</text:list-item></text:list>"

    levels = (
        '<text:list-level-style-number text:level="1" style:num-prefix="Clause " style:num-format="1"/>'
        '<text:list-level-style-number text:level="2" text:display-levels="2" style:num-format="1"/>'
    )
    text = "<text:p>x</text:p>"
    anew, going_on = 'text:style-name="L"', 'text:style-name="L" text:continue-numbering="true"'
    body = listing(text, listing(text), attributes=anew) + text + listing(listing(text), attributes=going_on)
    body += listing(text, text, attributes=going_on) + listing(text, attributes=anew)
    lines = lines_of(odt(body, f'<text:list-style style:name="L">{levels}</text:list-style>'))
    assert lines == ["Clause 1 x", "1.1 x", "x", "1.2 x", "Clause 2 x", "x", "Clause 1 x"]


def test_odt_headings_are_numbered_by_the_outline():
    level = '<text:outline-level-style text:level="1" style:num-format="I" style:num-suffix="."/>'
    heading = '<text:h text:outline-level="1" {}>Pay</text:h>'.format
    stored = '<text:h text:outline-level="1"><text:number>II.</text:number>Leave</text:h>'
    body = heading("") + heading('text:is-list-header="true"') + stored
    reading = read_file(odt(body, f"<text:outline-style>{level}</text:outline-style>"))
    assert [each.name for each in reading.positions] == ["I. Pay", "Pay", "II. Leave"]


def test_an_rtf_heading_is_known_by_the_name_of_its_style():
    reading = read_file(rb"{\rtf1{\stylesheet{\s1\b Heading 1;}}\pard text\par\pard\s1 Pay\par\pard more\par}")
    assert [each.name for each in reading.positions] == ["Pay"]


@pytest.mark.parametrize("last", ["Pay", "一万"])
def test_doc_paragraphs_in_a_table_are_numbered_and_counted(last):
    item, cell = {"list": 1}, {"in table": 1}
    row_end = "\x07", cell | {"ends row": 1}
    paragraphs = [
        ("Scope\r", item),
        *(("Rule\x07", cell), ("Owner\x07", cell), row_end),
        *(("Leave\r", cell | item), (f"{last}\x07", cell | item), ("HR\x07", cell), row_end),
        ("Review\r", item),
    ]
    runs = [doc_files.Run(text, paragraph_properties=properties) for text, properties in paragraphs]
    lines = lines_of(doc_files.doc(runs, list_label="Clause \0"))
    assert lines == ["Clause 1 Scope", "Rule Owner", "Clause 2 Leave", f"Clause 3 {last}", "HR", "Clause 4 Review"]


def test_only_marked_numbers_are_rewritten():
    third = list_labels.marked_start(1, 37) + 2
    labels = [f"第{third}条", f"{third}.1", "20310401 minutes"]
    assert list(map(list_labels.unmarked, labels)) == ["第三条", "3.1", "20310401 minutes"]


def test_rtf_numbers_but_no_bullets():
    labels = [r"\u31532?\u19977?\u26465?", "7", r"\f3\'b7", "o", r"\v 9."]
    body = "".join(rf"{{\listtext\pard\plain {label}\tab}}\pard\ls1 text\par " for label in labels)
    assert lines_of(rf"{{\rtf1\ansi {body}}}".encode()) == ["第三条 text", "7 text", "text", "text", "text"]


LARGE_TYPE = {
    "docx": docx(
        paragraph("Draft 4")
        + paragraph("secret", run='<w:vanish/><w:sz w:val="90"/>')
        + paragraph("Travel Rules", '<w:pStyle w:val="Heir"/>')
        + paragraph(BODY_TEXT),
        styles='<w:style w:styleId="Big"><w:rPr><w:sz w:val="40"/></w:rPr></w:style>'
        '<w:style w:styleId="Heir"><w:basedOn w:val="Big"/></w:style>',
        title="Quarterly template",
    ),
    "bold": docx(paragraph("Travel Rules", run="<w:b/>") + paragraph(BODY_TEXT)),
    "odt": odt(
        f'<text:p>Draft 4</text:p><text:p text:style-name="Big">Travel Rules</text:p><text:p>{BODY_TEXT}</text:p>',
        '<style:style style:name="Big" style:family="paragraph"><style:p fo:font-size="150%"/></style:style>',
    ),
    "rtf": rf"{{\rtf1 Draft 4\par{{\v\fs90 secret}}\par{{\fs40 Travel Rules}}\par {BODY_TEXT}\par}}".encode(),
    "doc": doc_files.doc(
        [doc_files.Run("Draft 4\r"), doc_files.Run("Travel Rules\r", {"size": 40}), doc_files.Run(BODY_TEXT + "\r")]
    ),
}


@pytest.mark.parametrize("body", LARGE_TYPE.values(), ids=LARGE_TYPE)
def test_large_type_is_the_title(body):
    assert read_file(body).title == "Travel Rules"


@pytest.mark.parametrize(
    "body",
    [
        with_parts(
            samples.docx("x"), {"docProps/core.xml": "<p><subject>Moving</subject><keywords>van</keywords></p>"}
        ),
        with_parts(samples.odt("x"), {"meta.xml": "<m><subject>Moving</subject><keyword>van</keyword></m>"}),
        rb"{\rtf1{\info{\subject Moving}{\keywords van}}x}",
    ],
    ids=["docx", "odt", "rtf"],
)
def test_subject_and_keywords_are_hints(body):
    reading = read_file(body)
    assert (reading.text, reading.hints) == ("x", "Moving\nvan")


def test_a_paragraph_in_the_title_style_goes_before_larger_type():
    style = '<w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>'
    body = paragraph("Travel", '<w:pStyle w:val="Titel"/>') + paragraph("Head Office", run='<w:sz w:val="40"/>')
    assert read_file(docx(body + paragraph(BODY_TEXT), styles=style)).title == "Travel"


def test_word_2003_xml():
    def change(kind, content):
        return f'<aml:annotation w:type="Word.{kind}"><aml:content>{content}</aml:content></aml:annotation>'

    note = f"<w:footnote>{paragraph('%s')}</w:footnote>"
    lists = '<w:listDef w:listDefId="4"><w:lvl w:ilvl="0"><w:start w:val="2"/><w:nfc w:val="37"/>'
    lists += '<w:lvlText w:val="第%1条"/></w:lvl></w:listDef><w:list w:ilfo="1"><w:ilst w:val="4"/></w:list>'
    body = (
        '<w:p><w:pPr><w:listPr><w:ilvl w:val="0"/><w:ilfo w:val="1"/></w:listPr></w:pPr><w:r><w:t>Tra</w:t></w:r>'
        + change("Deletion", "<w:r><w:t>secret</w:t></w:r>")
        + change("Insertion", "<w:r><w:t>vel</w:t></w:r>")
        + f"<w:r>{note % 'A note'}</w:r><w:r><w:rPr><w:vanish/></w:rPr>{note % 'secret'}</w:r></w:p>"
        '<w:p><w:hlink w:dest="http://hr.test/"><w:r><w:t>Forms</w:t></w:r></w:hlink>'
        "<w:r><w:pict><w:binData>iVBORw0K</w:binData></w:pict></w:r></w:p>"
        f"<w:sectPr><w:hdr>{paragraph('Top')}</w:hdr></w:sectPr>"
    )
    xml = (
        '<?xml version="1.0" encoding="gbk"?><w:wordDocument xmlns:aml="aml" xmlns:wx="wx" xmlns:o="o"'
        ' xmlns:w="http://schemas.microsoft.com/office/word/2003/wordml">'
        "<o:DocumentProperties><o:Title>Travel</o:Title><o:Author>Ann</o:Author></o:DocumentProperties>"
        f"<w:lists>{lists}</w:lists><w:body><wx:sect>{body}</wx:sect></w:body></w:wordDocument>"
    )
    reading = read_file(xml.encode("gbk"), "a.doc", content_type="text/html")
    assert (reading.title, reading.text.split("\n")) == ("Travel", ["第二条 Travel", "Forms", "A note", "Top"])
    assert [link.url for link in reading.links] == ["http://hr.test/"]


def test_flat_package():
    package = docx(item("Pay") + paragraph("secret", run="<w:vanish/>"), level(0, "decimal", "Clause %1"))
    with zipfile.ZipFile(io.BytesIO(package)) as parts:
        contents = {name: parts.read(name).decode() for name in parts.namelist()}
    xml = "".join(f'<pkg:part pkg:name="/{n}"><pkg:xmlData>{c}</pkg:xmlData></pkg:part>' for n, c in contents.items())
    flat = f'<pkg:package xmlns:pkg="http://schemas.microsoft.com/office/2006/xmlPackage">{xml}</pkg:package>'
    assert lines_of(flat.encode(), "a.doc") == ["Clause 1 Pay"]
