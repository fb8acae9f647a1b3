import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.documents.content import unpack
from intranet_crawler.documents.positions import Part, Position, after_edit
from intranet_crawler.extract import read as read_module
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.html import layout
from intranet_crawler.extract.reading import Source
from tests.extract.samples import read_file


def parts(reading):
    return [(each.number or each.name, reading.text[each.start : each.end]) for each in reading.positions]


def html(markup):
    return read_file(f"<!doctype html><body>{markup}".encode(), "page.html")


def booklet(*pages):
    draft = Draft(Source(url="http://docs/a", body=b""))
    for number, text in enumerate(pages, 1):
        draft.begin(Part.PAGE, number)
        draft.add(text)
    return draft


def edited(reading, text):
    return [(each.number, text[each.start : each.end]) for each in after_edit(reading.positions, reading.text, text)]


def test_a_section_runs_over_pages_and_later_text_is_in_no_part():
    draft = booklet("Cover", " ")
    draft.begin(Part.SECTION, name="Leave")
    for number, text in [(3, "Leave\nAsk first."), (4, "Then go.")]:
        draft.begin(Part.PAGE, number)
        draft.add(text)
    draft.end_parts()
    draft.add("A form's values")
    assert parts(draft.finish("pdf")) == [
        (1, "Cover"),
        (3, "Leave\nAsk first."),
        ("Leave", "Leave\nAsk first.\nThen go."),
        (4, "Then go."),
    ]


def test_sections_of_a_web_page_leave_out_its_menus():
    reading = html(
        "<nav><h2>Rules</h2><a href=/>Home</a></nav><p>Welcome</p>"
        "<h2 id=r>Rules</h2><p>Café<br>Rules</p><h2 hidden>Old</h2><p>More</p><h3></h3><p>Still more</p>"
        "<h2>Bikes<br>and cars</h2><p>The shed</p><footer><h4>Legal</h4>Imprint</footer>"
    )
    assert parts(reading) == [
        ("Rules", "Rules\nCafé\nRules\nMore\nStill more"),
        ("Bikes and cars", "Bikes\nand cars\nThe shed"),
    ]
    assert unpack(reading.packed).positions == reading.positions


@pytest.mark.parametrize(
    ("markup", "anchor"),
    [
        ("<h2 id=请假>Leave</h2>", "请假"),
        ("<h2><span class=mw-headline id=x>Leave</span></h2>", "x"),
        ("<h2><a name=x></a>Leave</h2>", "x"),
        ("<p>Before</p><a name=x></a>\n<h2>Leave</h2>", "x"),
        ("<section id=x>\n<header><h2>Leave</h2></header></section>", "x"),
        ("<div id=x><p>Before</p><h2>Leave</h2></div>", ""),
        ("<div id=x>Before<h2>Leave</h2></div>", ""),
        ("<h2 id=x>Pay</h2><h2 id=x>Leave</h2>", ""),
    ],
)
def test_the_anchor_of_a_heading(markup, anchor):
    assert html(markup).positions[-1].anchor == anchor


def test_text_past_a_limit_is_not_given_to_the_last_section(monkeypatch):
    markup = "<h2>One</h2>a<h2>Two</h2>bcd<h2>Three</h2>e"
    monkeypatch.setattr(layout, "MAX_SECTIONS", 2)
    assert parts(html(markup)) == [("One", "One\na"), ("Two", "Two\nbcd")]
    monkeypatch.setattr(read_module, "MAX_TEXT_CHARS", 11)
    assert [each.end for each in html(f"{markup}f").positions] == [5, 11]


def test_markdown_headings_are_not_sought_in_code_or_front_matter():
    text = "---\nowner: IT\n---\n# Set up C#\n```sh\n# as root\n```\n    # code\n\nUse\n===\n- a\n---\n## End ##\nBye"
    reading = read_file(text.encode(), "guide.md")
    assert parts(reading) == [
        ("Set up C#", "# Set up C#\n```sh\n# as root\n```\n# code"),
        ("Use", "Use\n===\n- a\n---"),
        ("End", "## End ##\nBye"),
    ]
    assert reading.headings == ["Set up C#", "Use", "End"]


@pytest.mark.parametrize(
    ("text", "pages"),
    [
        ("Ring Ann on *** today\nFoot\nThe shed\nFoot", [(1, "Ring Ann on *** today\nFoot"), (2, "The shed\nFoot")]),
        (
            "INTERNAL\nRing Ann on 555 today\nFoot\nThe shed\nAdded",
            [(1, "Ring Ann on 555 today\nFoot"), (2, "The shed")],
        ),
        ("The shed\nFoot", [(2, "The shed\nFoot")]),
        ("The shed\nFoot\nRing Ann on 555 today\nFoot", []),
        ("Ring Ann on 555 today Foot The shed Foot", []),
    ],
)
def test_positions_follow_an_edit_or_are_dropped(text, pages):
    assert edited(booklet("Ring Ann on 555 today\nFoot", "The shed\nFoot").finish("pdf"), text) == pages


def test_a_name_that_is_struck_from_the_text_goes_with_its_anchor():
    text = "Notes on Ann Lee\nShe has left."
    positions = [Position(Part.SHEET, 0, 30, 1, "Notes on Ann Lee"), Position(Part.SECTION, 0, 30, 0, text[:16], "ann")]
    assert after_edit(positions, text, text.replace("Ann", "***")) == [Position(Part.SHEET, 0, 30, 1)]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["keep", "drop", "change", "add"]), min_size=1), min_size=1), st.randoms())
def test_no_edit_puts_a_line_on_another_page(fates, random):
    pages = [[f"p{page} line{page}x{line} text" for line in range(len(each))] for page, each in enumerate(fates, 1)]
    lines = []
    for page, fates_on_page in zip(pages, fates, strict=True):
        for line, fate in zip(page, fates_on_page, strict=True):
            lines += {"keep": [line], "drop": [], "change": [line.upper()], "add": ["new", line]}[fate]
    if random.random() < 0.2:
        lines.reverse()
    for number, text in edited(booklet(*map("\n".join, pages)).finish("pdf"), "\n".join(lines)):
        assert {line.split()[0].lower() for line in text.split("\n")} <= {f"p{number}", "new"}
