"""What an author hid or deleted in docx, odt, RTF or exported HTML is in no field of the record."""

import random

import pytest

from intranet_crawler.extract.office import package
from tests.extract import samples
from tests.extract.samples import ODF, OOXML, RELATION, read_file, relations, with_parts

WORD = f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:r="{RELATION}"'
OPEN = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "text", "style"))
VANISH = "<w:vanish/>"
DOUBT = "may be hidden"


def shown(body, **fields):
    """The words of a file, which must have the word "secret" in no field."""
    reading = read_file(body, **fields)
    assert reading.refusal is None
    assert "secret" not in repr(reading)
    return " ".join(reading.text.split())


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text} </w:t></w:r>'


def paragraph(content, style=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{content}</w:p>'


def word_style(name, kind, properties="", base=""):
    inner = f'<w:basedOn w:val="{base}"/><w:rPr>{properties}</w:rPr>'
    return f'<w:style w:type="{kind}" w:styleId="{name}">{inner}</w:style>'


WORD_STYLES = (
    word_style("Key", "paragraph", VANISH)
    + word_style("Heir", "paragraph", base="Key")
    + word_style("Shown", "paragraph", '<w:vanish w:val="0"/>', "Key")
    + word_style("Loop", "paragraph", base="Loop")
    + word_style("Note", "character", VANISH)
    + word_style("Aside", "character", base="Note")
    + word_style("Grid", "table", VANISH)
)


def docx(body, styles=WORD_STYLES, **stories):
    parts = {f"word/{kind}.xml": f"<w:{kind} {WORD}>{content}</w:{kind}>" for kind, content in stories.items()}
    targets = {kind: f"{kind}.xml" for kind in (*stories, "styles")}
    parts["word/_rels/document.xml.rels"] = relations(hyperlink="http://secret.test/", **targets)
    parts["word/document.xml"] = f"<w:document {WORD}><w:body>{paragraph(run('Body'))}{body}</w:body></w:document>"
    parts["word/styles.xml"] = f"<w:styles {WORD}>{styles}</w:styles>"
    return with_parts(samples.docx("x"), parts)


def table(content, properties="", row="", cell=""):
    cells = f"<w:tc><w:tcPr>{cell}</w:tcPr>{paragraph(content)}</w:tc>"
    return f"<w:tbl><w:tblPr>{properties}</w:tblPr><w:tr><w:trPr>{row}</w:trPr>{cells}</w:tr></w:tbl>"


def box(content, properties=""):
    inner = f"<w:pict><w:txbxContent>{paragraph(content)}</w:txbxContent></w:pict>"
    return paragraph(f"<w:r><w:rPr>{properties}</w:rPr>{inner}</w:r>")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (paragraph(run("secret", VANISH) + run("seen", '<w:vanish w:val="false"/>')), "seen"),
        (paragraph(run("secret") + run("seen", '<w:vanish w:val="off"/>'), "Heir"), "seen"),
        (paragraph(run("seen"), "Shown") + paragraph(run("too"), "Loop"), "seen too"),
        (paragraph(run("secret", '<w:rStyle w:val="Aside"/>')), ""),
        (paragraph(run("toggled", '<w:rStyle w:val="Note"/>'), "Key"), "toggled"),
        (paragraph(run("seen", f"<w:webHidden/><w:rPrChange><w:rPr>{VANISH}</w:rPr></w:rPrChange>")), "seen"),
        (f"<w:p><w:pPr><w:rPr>{VANISH}<w:del/></w:rPr></w:pPr>{run('seen')}</w:p>", "seen"),
        (paragraph(f"<w:moveFrom>{run('secret')}</w:moveFrom><w:moveTo>{run('seen')}</w:moveTo>"), "seen"),
        (f'<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr>{run("Title")}{run("secret", VANISH)}</w:p>', "Title"),
        (paragraph(f'<w:hyperlink r:id="hyperlink">{run("secret", VANISH)}</w:hyperlink>'), ""),
        (table(run("seen") + run("secret", VANISH)), "seen"),
        (table(run("secret"), '<w:tblStyle w:val="Grid"/>'), ""),
        (table(run("secret"), row="<w:del/>") + table(run("secret"), cell="<w:cellDel/>"), ""),
        (box(run("seen") + run("secret", VANISH)) + box(run("secret"), VANISH), "seen"),
    ],
    ids=range(14),
)
def test_docx_body(body, words):
    assert shown(docx(body)) == f"Body {words}".strip()


@pytest.mark.parametrize("kind", ["header", "footer", "footnotes", "endnotes", "comments"])
def test_docx_parts_around_the_body(kind):
    content = paragraph(run("seen") + run("secret", VANISH)) + paragraph(run("secret"), "Heir")
    if kind.endswith("s"):
        content = f'<w:{kind[:-1]} w:id="2">{content}</w:{kind[:-1]}>'
    assert shown(docx("", **{kind: content})) == "Body seen"


@pytest.mark.parametrize("kind", ["footnote", "endnote", "comment"])
def test_docx_notes_follow_their_marks(kind):
    marks = f'<w:r><w:{kind}Reference w:id="2"/></w:r><w:r><w:rPr>{VANISH}</w:rPr><w:{kind}Reference w:id="3"/></w:r>'
    notes = "".join(
        f'<w:{kind} w:id="{n}">{paragraph(run(text))}</w:{kind}>' for n, text in ((2, "seen"), (3, "secret"))
    )
    assert shown(docx(paragraph(marks), **{f"{kind}s": notes})) == "Body seen"


def test_docx_with_damaged_styles_keeps_what_has_no_style():
    document = with_parts(docx(paragraph(run("secret"), "Key")), {"word/styles.xml": "rubbish"})
    assert shown(document) == "Body"
    assert DOUBT in read_file(document).remark


def test_docx_cut_short():
    body = f"<w:document {WORD}><w:body><w:p>{run('Body')}<w:r><w:rPr>{VANISH}</w:rPr><w:t>secret"
    assert shown(with_parts(docx(""), {"word/document.xml": body})) == "Body"


def test_docx_notes_whose_marks_were_lost_are_left_out():
    body = f"<w:document {WORD}><w:body>{paragraph(run('Body') + run('secret', VANISH))}<w:p"
    document = docx("", footnotes=f'<w:footnote w:id="2">{paragraph(run("secret"))}</w:footnote>')
    assert shown(with_parts(document, {"word/document.xml": body})) == "Body"


def open_style(name, family, display="", parent=""):
    properties = f'<style:text-properties text:display="{display}"/>' if display else ""
    names = f'style:name="{name}" style:family="{family}" style:parent-style-name="{parent}"'
    return f"<style:style {names}>{properties}</style:style>"


OPEN_STYLES = (
    open_style("Key", "paragraph", "none")
    + open_style("Heir", "paragraph", parent="Key")
    + open_style("Note", "text", "none")
    + open_style("Shown", "text", "true")
)


def span(text, style="Note"):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def odt(body, header=""):
    automatic = f"<office:automatic-styles>{open_style('T1', 'text', parent='Note')}</office:automatic-styles>"
    text = f"<office:body><office:text><text:p>Body</text:p>{body}</office:text></office:body>"
    master = f"<style:master-page><style:header>{header}</style:header></style:master-page>"
    parts = {
        "content.xml": f"<office:document-content {OPEN}>{automatic}{text}</office:document-content>",
        "styles.xml": f"<office:s {OPEN}><office:styles>{OPEN_STYLES}</office:styles>{master}</office:s>",
    }
    return with_parts(samples.odt("x"), parts)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (f"<text:h>one {span('secret', 'T1')} two</text:h>", "one two"),
        (f'<text:p text:style-name="Heir">secret {span("seen", "Shown")} secret</text:p>', "seen"),
        ('<text:section text:display="none"><text:p>secret</text:p></text:section>', ""),
        ('<text:p>secret<text:hidden-paragraph text:is-hidden="true"/></text:p>', ""),
        ('<text:p>seen<text:hidden-paragraph text:is-hidden="false"/></text:p>', "seen"),
        ('<text:p><text:hidden-text text:is-hidden="true">secret</text:hidden-text>seen</text:p>', "seen"),
        (
            f"<text:p>{span('<text:note><text:note-body><text:p>secret</text:p></text:note-body></text:note>')}</text:p>",
            "",
        ),
        (f'<text:p><text:a href="http://secret.test/">{span("secret")}</text:a></text:p>', ""),
        (
            '<text:tracked-changes><text:changed-region text:id="c"><text:deletion/></text:changed-region>'
            '</text:tracked-changes><text:p>one <text:change-start text:change-id="c"/>secret</text:p>'
            '<text:p>secret<text:change-end text:change-id="c"/> two</text:p>',
            "one two",
        ),
    ],
    ids=range(9),
)
def test_odt_body(body, words):
    assert shown(odt(body)) == f"Body {words}".strip()
    assert read_file(odt(body)).remark == ""


def test_odt_header():
    assert shown(odt("", f"<text:p>Top{span('secret')}</text:p>")) == "Body Top"


def test_odt_condition_with_no_known_outcome_hides():
    document = odt('<text:section text:display="condition" text:condition="a"><text:p>secret</text:p></text:section>')
    assert shown(document) == "Body"
    assert DOUBT in read_file(document).remark


@pytest.mark.parametrize(
    "document",
    [
        docx(paragraph(run("secret", VANISH)) * 99),
        docx(paragraph(run("secret"), "Heir") * 99),
        odt(f"<text:p>{span('secret')}</text:p>" * 99),
    ],
    ids=range(3),
)
def test_a_part_past_the_size_limit_is_read_up_to_it(document, monkeypatch):
    monkeypatch.setattr(package, "MAX_PART_BYTES", 2000)
    assert shown(document) == "Body"
    assert DOUBT in read_file(document).remark


@pytest.mark.parametrize(
    "document",
    [
        f"<w:wordDocument {WORD}><w:styles>{WORD_STYLES}</w:styles>"
        f"<w:body>{paragraph(run('Café'))}{paragraph(run('secret'), 'Key')}"
        "<w:p><w:r><w:delText>secret</w:delText></w:r></w:p></w:body></w:wordDocument>",
        f"<office:document {OPEN}><office:styles>{OPEN_STYLES}</office:styles>"
        f"<office:body><office:text><text:p>Café{span('secret')}</text:p></office:text></office:body></office:document>",
    ],
    ids=["word", "open"],
)
def test_a_document_that_is_one_xml_file(document):
    assert shown(f'<?xml version="1.0" encoding="windows-1252"?>{document}'.encode("cp1252")) == "Café"


RTF_STYLES = r"{\stylesheet{\s0 Normal;}{\s1\v Key;}{\s2\sbasedon1 Heir;}{\*\cs3\additive\v Note;}}"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (r"\v secret\v0 one {\v secret\emdash\u36890?\'e9}two", "one two"),
        (r"{\deleted\v0 secret}{\v\deleted0 secret}{\mvf secret}{\mvt seen}", "seen"),
        (r"\s2 secret{\v0 one}\par\pard two{\cs3 secret}", "one two"),
        (r"{\v\chftn{\footnote\pard\plain secret}}seen", "seen"),
        (r"{\v{\shp{\*\shpinst{\shptxt\plain secret}}}}{\header seen{\v secret}}", "seen"),
        (r"one{\v{\*\atnid A}\chatn{\*\annotation\plain two}}", "one two"),
        (r"{\v secret{\*\atnid A}\chatn{\*\annotation\plain secret}}seen", "seen"),
        (r"{\v{\pict\bin2 }}}secret}seen", "seen"),
        (r"\viewkind4\vertalt seen \\v too", r"seen \v too"),
    ],
)
def test_rtf(body, words):
    assert shown(rf"{{\rtf1\ansi{RTF_STYLES}{body}}}".encode()) == words


def test_random_rtf_groups_show_just_the_visible_words():
    changes = {r"\v": {"v": True}, r"\v0": {"v": False}, r"\deleted": {"d": True}, r"\deleted0": {"d": False}}
    changes |= {r"\plain": {"v": False, "d": False}, r"\b": {}}
    chance = random.Random(1)
    for _ in range(100):
        body, expected, groups = "", [], [{}]
        for number in range(30):
            step = chance.choice(["{", "}", *changes])
            if step == "{":
                groups.append(dict(groups[-1]))
            elif step in changes:
                groups[-1].update(changes[step])
            elif len(groups) > 1:
                groups.pop()
            else:
                continue
            body += f"{step} w{number} "
            if not any(groups[-1].values()):
                expected.append(f"w{number}")
        assert shown(rf"{{\rtf1 {body}{'}' * len(groups)}".encode()).split() == expected


EXPORT = '<html><meta name=Generator content="Microsoft Word 15 (filtered)">'
HIDE = "style='display:none;\nmso-hide:all'"


@pytest.mark.parametrize(
    ("page", "words"),
    [
        (f"<html><p class=MsoNormal>seen<p class=MsoNormal {HIDE}>secret <img alt=secret>", "seen"),
        (f"<html><h1><a href=a.htm>seen<span {HIDE}>secret</span></a></h1>", "seen"),
        ("<html><p>seen<span class=msoDel><del>secret</del></span>", "seen"),
        ('<html><p>seen<del cite="mailto:Ann" datetime="2020-01-01T09:00">secret</del>', "seen"),
        (f"{EXPORT}<a href=a.htm><del>secret</del><ins>seen</ins><span style='display:none'>secret</span></a>", "seen"),
        (
            f"{EXPORT}<style><!-- /* Styles */ p.Key, li.Key {{color:red;\ndisplay:none;}} --></style>"
            "<p class=Key>secret<p>seen",
            "seen",
        ),
        (f"{EXPORT}<p>seen<span {HIDE}><a href='#_ftn1'>1</a></span><div id=ftn1>secret</div>", "seen"),
        (f"{EXPORT}<div class=tab style='display:none'>a tab</div>", "a tab"),
        ("<html><p style='mso-hide:all'>Was <del>20</del> 15", "Was 20 15"),
    ],
    ids=range(9),
)
def test_html(page, words):
    assert shown(page.encode()) == words
