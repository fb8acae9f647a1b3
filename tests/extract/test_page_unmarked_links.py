"""Addresses that are not anchors: in scripts, attributes, viewers and plain text."""

import random

import pytest

from intranet_crawler.extract.addresses import written_urls
from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source

SITE = "http://wiki.test"


def read_html(markup, path="/a/list"):
    reading = read(Source(url=SITE + path, body=markup.encode(), content_type="text/html"))
    assert reading.refusal is None
    return reading


def hazards(markup):
    return {link.url.removeprefix(SITE): link.hazard for link in read_html(markup).links}


@pytest.mark.parametrize(
    ("markup", "path"),
    [
        ("<table><tr data-href=/staff/7><td>x</table>", "/staff/7"),
        ("<div class=card data-url='?id=7'>x</div>", "/a/list?id=7"),
        ("<li data-link-url = /staff/8>x", "/staff/8"),
        ("<div PdfSrc='/up/rules 2.pdf'></div>", "/up/rules%202.pdf"),
        ("<object><param name=src value=rules.pdf></object>", "/a/rules.pdf"),
        ("<link rel=alternate href=rules.pdf>", "/a/rules.pdf"),
        ("<a href=# onclick=\"turnPage(event, '?from=30')\">x</a>", "/a/list?from=30"),
        ("<a href=\"javascript:goTo('/staff/')\">x</a>", "/staff/"),
        (r'<script>menu += "<a class=\"m\" href=\"\/hr\/\">" + name + "<\/a>"</script>', "/hr/"),
        ("<script>document.write('<iframe src=\"news\"></iframe>')</script>", "/a/news"),
        ("<script>tree.add(1, 0, 'Leave', 'leave.htm');</script>", "/a/leave.htm"),
        ("<script>$.post('/seen.php?id=1'); show({file: '/up/1.pdf', name: 'Rules.pdf'})</script>", "/up/1.pdf"),
    ],
)
def test_they_are_found_and_may_act(markup, path):
    assert hazards(markup) == {path: "button"}


@pytest.mark.parametrize(
    "markup",
    [
        "<button data-url=/like>x</button><div data-url=/api/rows></div>",
        "<div data-href='/item/{id}'></div><div data-link=true></div><div data-href=/a.png></div>",
        "<div data-name=rules.pdf title=/up/rules.pdf></div><img data-link=/lazy>",
        "<p data-href=/close data-method=post>x<p data-href=/close>y",
        "<form action=/save.php></form><p data-href=/save.php><script>check('/save.php')</script>",
        "<button formaction=/up/a.pdf></button><p data-file=/up/a.pdf>",
        "<b onclick=\"vote('/poll/1')\">x</b><b onclick=\"showResult('/poll/2', 'POST')\">x</b>",
        "<script>$.post('/like.html'); fetch('/rows.php?n=1')</script>",
        '<script>s = \'<a href="/item?id=\' + id + \'">\' + "<a href=\'/x/"+id+"\'>" + `<a href="/${id}">`</script>',
        "<script>\n// add('old.htm')\non('menu.action', f)</script>",
        "<script type=text/template><a href=/row></script>",
    ],
)
def test_endpoints_labels_and_templates_are_not_links(markup):
    assert hazards(markup) == {}


def test_a_written_anchor_has_its_text_if_that_is_plain():
    script = """<script>document.write('<a href="/a">Leave<\\/a><a href="/b">' + name + '</a>')</script>"""
    assert [link.text for link in read_html(script).links] == ["Leave", ""]


def test_a_guess_neither_adds_nor_lifts_a_hazard():
    markup = "<a href=/a>a</a><a href=/b data-method=post>b</a><p data-href=/a><p data-href=/b>"
    markup += "<p data-href=/c data-confirm=Sure><p data-href=/c>"
    assert hazards(markup) == {"/a": None, "/b": "method", "/c": "confirmation"}


@pytest.mark.parametrize(
    ("markup", "documents"),
    [
        ("<iframe src='/pdfjs/viewer.html?file=%2Fup%2F1.pdf#page=2'></iframe>", ["/up/1.pdf"]),
        ("<a href='/pdfjs/viewer.html?file=1.pdf'>x</a>", ["/pdfjs/1.pdf"]),
        ("<iframe src='/ViewerJS/#../up/1.odt'></iframe>", ["/up/1.odt"]),
        ("<a href='http://office.test/op/view.aspx?src=http://wiki.test/1.docx'>x</a>", ["/1.docx"]),
        ("<a href='/download.php?file=/srv/1.pdf'>x</a>", []),
        ("<a href='/view.php?name=1.pdf'>x</a>", []),
    ],
)
def test_document_in_a_viewer(markup, documents):
    assert list(hazards(markup))[1:] == documents


def test_a_copy_of_a_page_has_its_own_viewer():
    markup = "<iframe src='viewer.html?file=1.pdf'></iframe>"
    assert [read_html(markup, path).links[1].url for path in ("/a/", "/b/")] == [f"{SITE}/a/1.pdf", f"{SITE}/b/1.pdf"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("见http://a/b.htm。或http://a/首页、http://a查看", ["http://a/b.htm", "http://a/首页", "http://a"]),
        ("见http://a/通知.pdf或http://a/c.htm(内网)", ["http://a/通知.pdf", "http://a/c.htm"]),
        ("Pay,http://a/?id=1,2\nhttp://a/b/,Leave\nx;smb://a/c;y", ["http://a/?id=1", "http://a/b/", "smb://a/c"]),
        (
            "http://a/?f=x,y,http://a/ http://a/1,2.htm (http://a/b_(c)).",
            ["http://a/?f=x,y", "http://a/", "http://a/1,2.htm", "http://a/b_(c)"],
        ),
    ],
)
def test_where_a_written_url_ends(text, expected):
    assert list(written_urls(text)) == expected


@pytest.mark.parametrize(
    ("control", "expected"),
    [
        ("<a href=\"javascript:__doPostBack('grid','Page$2')\">2</a>", True),
        ("<a href=# onclick=toPage(2)>下一页</a><script>function toPage(n) { f.submit() }</script>", True),
        ("<input type=submit name=nextPage value=Next>", True),
        ("<input type=submit name=step value=Next>", False),
        ("<a href=\"javascript:__doPostBack('save','')\">Save</a>", False),
        ("<a href=?page=2>2</a>", False),
    ],
)
def test_paging_by_post_is_noticed(control, expected):
    assert read_html(f"<form method=POST>{control}</form>").pages_by_post == expected


def test_any_jumble_of_markup_is_read_and_its_main_text_is_part_of_its_text():
    pieces = """<nav> </nav> <main> <h1> </h1> <pre> </pre> <table> <td~class=menu> <div~hidden~id=a1>
        <div~id=a2> </div>
        <form> <select> <noscript> </noscript> <!--noindex--> <template~shadowroot> </template> <svg> <frameset> word
        <a~href='//[?f=/a.pdf'> <a~href=\\\\\\\\h\\\\s> <p~data-href=//[> <p~x=/a.pdf~> <script> </script> ('a.htm')
        <img~alt=x> <time> <rt> <aside> <article> <header> © <br> <button~onclick=open('/')>""".split()  # noqa: SIM905
    chance = random.Random(1)
    for _ in range(500):
        reading = read_html("".join(chance.choices(pieces, k=25)).replace("~", " "))
        assert set(reading.main_text.split("\n")) <= set(reading.text.split("\n"))
        assert "\0" not in reading.text
