import random

import pytest

from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Link, Source
from intranet_crawler.scope import urls

SITE = "http://wiki.test"


def read_html(markup, path="/a/page.htm?p=1", encoding="utf-8", **fields):
    return read(Source(url=SITE + path, body=markup.encode(encoding), content_type="text/html", **fields))


def paths(reading):
    return [link.url.removeprefix(SITE) for link in reading.links]


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<frameset><frame src=menu.htm></frameset>", ["/a/menu.htm"]),
        ("<frameset><noframes><a href=plain.htm>x</a></noframes></frameset>", ["/a/plain.htm"]),
        ("<iframe src=in.htm></iframe><object data=a.pdf></object><embed src=a.swf>", ["/a/in.htm", "/a/a.pdf"]),
        ("<map><area href=floor.htm></map>", ["/a/floor.htm"]),
        ("<a href=early.htm>x</a><base href=/b/><base href=/c/>", ["/b/early.htm"]),
        ("<base href='http://['><a href=x.htm>x</a>", ["/a/x.htm"]),
        (r"<a href='\hr\back.htm'>x</a>", ["/hr/back.htm"]),
        ("<html><body></body></html><a href=after.htm>x</a>", ["/a/after.htm"]),
        ("<a href='http://[server'>x</a><A HREF='\n  good.htm\n'>x</A>", ["/a/good.htm"]),
        ("<a href='x #a'>x</a><a href=' #b'>x</a><a href='y '>x</a>", ["/a/x%20", "/a/y"]),
        ("<a href='?p=2'>x</a><a href='./'>x</a><a href='..'>x</a>", ["/a/page.htm?p=2", "/a/", "/"]),
        ("<meta http-equiv=Refresh content=\"0; URL='moved.htm'\">", ["/a/moved.htm"]),
        ("<meta http-equiv=refresh content=30>", []),
        ("<link rel=next href=2.htm><link rel=stylesheet href=a.css>", ["/a/2.htm"]),
        ("<b OnCLick=\"window.open('pop.htm')\">x</b>", ["/a/pop.htm"]),
        ("<div hidden><a href=menu.htm>x</a></div>", ["/a/menu.htm"]),
        ("<a href=\"javascript:window.open('pop.htm','w')\">x</a>", ["/a/pop.htm"]),
        ("<a href=\"JavaScript:popUp(3, 'pop.asp?id=3')\">x</a>", ["/a/pop.asp?id=3"]),
        ("<button onclick='location.href = \"/next\"'>x</button>", ["/next"]),
        ("<b onclick=\"location = '/item?id=' + id\">x</b>", []),
        ("<select onchange='location=this.value'><option value=''><option value=/hr/></select>", ["/hr/"]),
        ("<select><option value=pay.htm><option value=7><option value=/data></select>", ["/a/pay.htm"]),
        ("<script>window.location.replace('home/')</script>", ["/a/home/"]),
        ("<body onload=\"location.href='home/'\">", ["/a/home/"]),
        ("<a href=#top>x</a><a href=''>x</a><a href='data:,x'>x</a><a href='javascript:void(0)'>x</a><a>x</a>", []),
        ("<a href=mailto:a@b.test>x</a><a href=tel:12>x</a>", ["mailto:a@b.test", "tel:12"]),
        (r"<a href='file://share/a.doc'>x</a><a href='\\share\b.doc'>", ["smb://share/a.doc", "smb://share/b.doc"]),
        ("<a href='file:///C:/a.doc'>x</a>", ["file:///C:/a.doc"]),
    ],
)
def test_links_are_found(markup, expected):
    assert paths(read_html(markup)) == expected


def test_pages_of_one_folder_resolve_a_bare_query_each_to_itself():
    assert paths(read_html("<a href=?x>", "/one")) + paths(read_html("<a href=?x>", "/two")) == ["/one?x", "/two?x"]


def test_query_is_in_the_charset_of_the_page_and_path_in_utf8():
    reading = read_html("<meta charset=big5><a href='人?d=財務&e=&#x1F600;'>x</a>", encoding="big5")
    assert paths(reading) == ["/a/%E4%BA%BA?d=%B0%5D%B0%C8&e=%26%23128512%3B"]


def test_each_url_is_listed_once_with_its_first_text():
    reading = read_html("<a href=x rel=nofollow></a><a href=x#b> Two\n words</a><a href=./x>c</a><a href=y><img alt=Y>")
    assert reading.links == [Link(f"{SITE}/a/x", "Two words"), Link(f"{SITE}/a/y", "Y")]


def test_link_text_is_bounded():
    assert len(read_html("<a href=x>" + "w" * 5000).links[0].text) == 200


def test_canonical_is_reported_and_not_listed():
    reading = read_html("<link rel=Canonical href=/real>")
    assert (reading.canonical, reading.links) == (f"{SITE}/real", [])


def test_refresh_header():
    assert paths(read_html("<a href=x></a>", refresh="0;url=/moved")) == ["/a/x", "/moved"]


@pytest.mark.parametrize(
    ("meta", "headers", "noindex", "follow"),
    [
        ("<META NAME=ROBOTS CONTENT=NOINDEX>", [], True, True),
        ("<meta name=robots content='index, nofollow'>", [], False, False),
        ("<meta name=intranet-crawler content=none>", [], True, False),
        ("<meta name=otherbot content=none>", [], False, True),
        ("<meta name=robots content='max-image-preview: none'>", [], False, True),
        ("", ["none"], True, False),
        ("", ["otherbot: noindex, nofollow"], False, True),
        ("", ["otherbot: noindex", "Intranet-Crawler: nofollow"], False, False),
        ("", ["unavailable_after: 25 Jun 2030 15:00:00 PST, noindex"], True, True),
    ],
)
def test_robots_directives_cover_every_link(meta, headers, noindex, follow):
    reading = read_html(meta + "<a href=x>x</a>", robots_tags=headers, refresh="0;url=/moved")
    assert (reading.noindex, [link.follow for link in reading.links]) == (noindex, [follow, follow])


def test_rel_nofollow():
    assert not read_html("<a href=x rel='external NoFollow'>x</a>").links[0].follow


def test_a_hundred_thousand_links():
    assert len(read_html("".join(f"<a href={n}>{n}</a>" for n in range(100_000))).links) == 100_000


@pytest.mark.parametrize("base", [f"{SITE}/a/b.htm?c=d/e", f"{SITE}/a;jsessionid=1/b", f"{SITE}:81/", "ftp://f/a/b"])
def test_shortcuts_resolve_as_the_url_standard_does(base):
    chance = random.Random(1)
    for _ in range(2000):
        reference = "".join(chance.choices([*"//..aB_-?: é", "..", "../", "index.html"], k=4))
        assert LinkList(base).resolve(reference) == urls.normalize(reference, base), reference
