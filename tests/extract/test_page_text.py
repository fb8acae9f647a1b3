from unicodedata import is_normalized

import pytest

from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source
from intranet_crawler.extract.text import marked_lines

PROSE = "The canteen opens at noon and closes at two." * 4


def read_html(markup):
    return read(Source(url="http://wiki.test/", body=markup.encode(), content_type="text/html"))


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p><b>Pay</b>roll</p><p>dates", "Payroll\ndates"),
        ("a<div>b</div>c<br>d<hr>e<h2>f</h2>g", "a\nb\nc\nd\ne\nf\ng"),
        ("<table><tr><td>a<td>b<tr><th>c</table>d", "a\nb\nc\nd"),
        ("<p>one\n  two&nbsp;&nbsp;three\u3000four", "one two three four"),
        ("<pre>one\r\n\r\n  <b>two</b><pre>three</pre></pre>four", "one\ntwo\nthree\nfour"),
        ("<title>t</title><style>s</style><script>s</script><!--c--><template>t</template>x", "x"),
        ("x<title>late</title><noscript>n</noscript><iframe>i</iframe>", "x"),
        ("<p>a<p Hidden>b", "a"),
        ("<pre>a<pre>b\nc</pre><pre>d</pre></pre>e\nf<pre>g\nh</pre>", "a\nb\nc\nd\ne f\ng\nh"),
        ("<p style='VISIBILITY:hidden'>a<p style='list-style:none'>b   c  d", "b c d"),
        ("<p hidden>a<p style='DISPLAY: none'>b<p style='color:red'>c<div hidden><nav><pre>d</div>", "c"),
        ("<body style='display:none'>shown by script", "shown by script"),
        ("<p>pay&shy;ro\u200bll\x00\x07 &#1; cafe\u0301", "payroll café"),
        ("<span>差旅</span><span\nlang=EN-US>费</span><o:p></o:p>", "差旅费"),
        ("<select><option>a<option>b</select>c", "a\nb\nc"),
        ("<body>top</body></html>after", "topafter"),
        ("<x-a><template shadowrootmode=open><p>in<template>t</template></p></template>slot</x-a>", "in\nslot"),
        ("<div id=app></div><noscript><h1>Topic</h1>First post</noscript>", "Topic\nFirst post"),
        ("<div id=app></div><noscript><h1>Please enable JavaScript</h1></noscript>", ""),
        ("<html><head><meta", ""),
        ("", ""),
    ],
)
def test_text_is_what_a_reader_sees(markup, text):
    reading = read_html(markup)
    assert (reading.text, reading.refusal) == (text, None)


@pytest.mark.parametrize(
    ("markup", "main_text"),
    [
        ("<nav>menu</nav><h1>Head</h1><p>body<aside>side</aside><footer>foot</footer>", "Head\nbody"),
        ("<form><div id=leftNav>menu</div><p>body</p><table class=footer><td>foot</table></form>", "body"),
        ("<p>before<main>body<nav>menu</nav></main>after", "body"),
        ("<div role=navigation>menu</div><div class='has-sidebar'>body</div>", "body"),
        ("<header>logo<h1>Head</h1></header>body", "Head\nbody"),
        ("<article><header>by Ann</header>body</article>", "by Ann\nbody"),
        ("<main></main>body", "body"),
        ("<!--googleoff: all-->menu<p><!--googleon: all-->body<!--googleoff: anchor-->", "body"),
        ("<p>body</p><!--noindex-->advert<!--/noindex--><p>more", "body\nmore"),
        ("<div class=left-sidebar><main>body</main><nav>menu</nav></div>", "body"),
        (f"note<aside><h1>Head</h1><p>{PROSE}<nav>menu</nav></aside>", f"note\nHead\n{PROSE}"),
        (f"<div id=cookieNotice>We use cookies</div><p>{PROSE}<div class=post-share>Mail it</div>", PROSE),
        (f"<p>{PROSE * 3}<div id=social-insurance>{PROSE}</div>", f"{PROSE * 3}\n{PROSE}"),
        (f"<form><label>Search</label></form><form><p>{PROSE}</form>", PROSE),
        (f"<p>Hotline<div id=content><h1>Head</h1>{PROSE}</div><p>Imprint", f"Head\n{PROSE}"),
        ("<a href=/a>Home</a> | <a href=/b>Staff</a><p>No. 12<h1>Head</h1><a href=/c>Part</a>", "No. 12\nHead\nPart"),
        ("<table><tr><td class=leftmenu>menu<td>body<td class=related>too</table>", "body\ntoo"),
        (f"<p>{PROSE}<table class=related><td>mod_so</table>", f"{PROSE}\nmod_so"),
        ("<p>body<p>© 2020 The Library", "body"),
        (f"<p>{PROSE}<section id=cookies>Cookies</section>", f"{PROSE}\nCookies"),
        (f"<p>{PROSE}<div class=tag-cookies>Recipe</div>", f"{PROSE}\nRecipe"),
        ("<nav>only a menu</nav>", "only a menu"),
    ],
)
def test_main_text(markup, main_text):
    reading = read_html(markup)
    assert reading.main_text == main_text
    assert set(main_text.split("\n")) <= set(reading.text.split("\n"))


def test_an_unclosed_menu_does_not_swallow_the_main_text():
    reading = read_html("Skip<div id=menu><a href=/>Home</a><p>" + "The canteen opens at noon. " * 50)
    assert reading.main_text == reading.text


@pytest.mark.parametrize(
    ("markup", "title"),
    [
        ("<title> Staff &amp;\n pay </title><title>second</title>", "Staff & pay"),
        ("<svg><title>icon</title></svg><h1>Head<br>line</h1>", "Head line"),
        ("<p>nothing", ""),
    ],
)
def test_title(markup, title):
    assert read_html(markup).title == title


def test_headings_are_those_of_the_main_text():
    assert read_html("<h1>One</h1><h2 hidden>Two</h2><nav><h3>Menu</h3></nav><h3>Three</h3>").headings == [
        "One",
        "Three",
    ]


def test_login_form_is_a_page_with_little_else():
    form = "<form>User <input name=u> Password <input type=PASSWORD></form>"
    assert read_html(form).login_form
    assert not read_html(form + "<p>" + "The canteen opens at noon. " * 40).login_form
    assert not read_html("<form><input name=q></form>").login_form


def test_script_shell_is_empty_but_for_scripts():
    assert read_html("<div id=app></div><noscript>Enable scripts</noscript><script src=a.js></script>").script_shell
    assert not read_html("<div id=app></div>").script_shell
    assert not read_html("<script src=a.js></script><p>" + "The canteen opens at noon. " * 4).script_shell


@pytest.mark.parametrize("opening", ["<div>", "<b>", "<ul><li>", "<table><tr><td>", "<font size=1><p>", "<div></span>"])
def test_deep_nesting_keeps_text_and_links(opening):
    reading = read_html(opening * 100_000 + "<a href=deep>bottom</a>")
    assert (reading.text, [link.url for link in reading.links]) == ("bottom", ["http://wiki.test/deep"])


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        ("The forms are in the office, and you can ask for them.", "de", "en"),
        ("Die Formulare sind im Büro und werden auch von der Post verschickt.", "en", "de"),
        ("Les formulaires sont dans le bureau et vous pouvez les demander.", "", "fr"),
        ("Los formularios están en la oficina y se pueden pedir por correo.", "", "es"),
        ("财务处关于差旅费报销的通知 (PDF)", "en", "zh"),
        ("経費精算の手続きについて", "", "ja"),
        ("출장비 정산 안내", "", "ko"),
        ("Расписание отпусков", "", "ru"),
        ("Це розклад, що є для всіх, і також від відділу", "", "uk"),
        ("HostQueue", "pt-BR", "pt"),
        ("12 34", "", None),
    ],
)
def test_language_is_of_the_content_first(text, declared, language):
    assert read_html(f"<html lang='{declared}'><p>{text}").language == language


def test_a_style_that_only_sounds_hidden_hides_nothing():
    body = b'<p style="backface-visibility: hidden">Card<p style="color: red;\n visibility: hidden">Secret'
    assert read(Source(url="http://wiki.test/", body=body, content_type="text/html")).text == "Card"


@pytest.mark.parametrize(
    ("markup", "is_text"),
    [
        ("<div role=tabpanel hidden>Visas</div>", True),
        ("<a href=#more>More</a><p>x</p><div id=more hidden>Visas</div>", True),
        ("<p><b onclick=toggle(1)>Who pays?</b></p> <div style='display: none'>Visas</div>", True),
        ("<dl><dt>Who pays?<dd hidden>Visas</dl>", True),
        ("<ul id=news_1><li>Trains</ul><ul id=news_2 style=display:none><li>Visas</ul>", True),
        ("<button data-target=#a>Open</button><div id=a class=modal hidden>Visas</div>", False),
        ("<p>Name</p><div id=check1 hidden>Visas</div><div id=check2 hidden></div>", False),
    ],
)
def test_hidden_text_counts_where_a_click_shows_it(markup, is_text):
    assert ("Visas" in read_html(markup).text) == is_text


def test_noscript_beside_the_page_is_no_text():
    assert read_html(f"<p>{PROSE * 3}<noscript>{'Use the plain map instead. ' * 12}</noscript>").text == PROSE * 3


@pytest.mark.parametrize(
    ("content_type", "text"), [("application/xhtml+xml", "a < b\nc"), ("", "a < b\nc"), ("text/html", "")]
)
def test_empty_elements_end_where_they_stand_in_xhtml(content_type, text):
    body = b'<?xml version="1.0"?><html><script src="a/b.js"/><body><![CDATA[a < b]]><br/>c</body></html>'
    assert read(Source(url="http://wiki.test/", body=body, content_type=content_type)).text == text


def test_one_late_broken_character_leaves_the_page_in_utf8():
    body = f"<title>食堂菜单和营业时间</title>{' ' * 40_000}<p>摘要".encode()[:-1] + b"..."
    assert read(Source(url="http://wiki.test/", body=body, content_type="text/html")).title == "食堂菜单和营业时间"


def test_text_is_composed_whatever_its_characters():
    for code in range(0x80, 0x3100):
        assert is_normalized("NFC", marked_lines(f"e{chr(code)}é{chr(code)}")), hex(code)


@pytest.mark.parametrize("label", ["Jump to navigation", "Skip Menu", "Skip to main content", "跳转到导航"])
def test_a_link_past_the_menus_is_no_main_text(label):
    page = read_html(f'<main><h1>Meals</h1><a href="#nav">{label}</a><p>{PROSE}<p><a href="#hours">Hours</a></main>')
    assert page.main_text == f"Meals\n{PROSE}\nHours"
