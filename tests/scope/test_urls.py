import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.scope import urls
from intranet_crawler.scope.urls import Origin

BASE = "http://wiki/a/b.html?q=1"


@pytest.mark.parametrize(
    ("reference", "url"),
    [
        ("c.html#top", "http://wiki/a/c.html"),
        ("../../c", "http://wiki/c"),
        ("", BASE),
        (" \\x\\y\n", "http://wiki/x/y"),
        ("HTTP://WIKI:80", "http://wiki/"),
        ("//hr:8080/报 告", "http://hr:8080/%E6%8A%A5%20%E5%91%8A"),
        ("http://bücher.example/", "http://xn--bcher-kva.example/"),
        ("http://0xc0.0.2.1/", "http://192.0.2.1/"),
        ("http://[2001:DB8:0::1]/", "http://[2001:db8::1]/"),
        ("ftp://ann:secret@files:21/a@b", "ftp://files/a@b"),
        ("/x;jsessionid=AB12?id=1&utm_source=mail&id=1", "http://wiki/x?id=1"),
        ("/(S(abcdefghijklmnop1234))/x.aspx", "http://wiki/x.aspx"),
        ("/x?sid=0123456789abcdef0123", "http://wiki/x"),
        ("/x?sid=12", "http://wiki/x?sid=12"),
        ("/pub/?C=N;O=D", "http://wiki/pub/"),
        ("/page?C=N", "http://wiki/page?C=N"),
        ("/x?", "http://wiki/x"),
        ("/a/x/..;jsessionid=2/b", "http://wiki/a/b"),
        ("mailto:ann@corp.example", "mailto:ann@corp.example"),
        ("http://[oops/", None),
        ("http://wiki:99999/", None),
    ],
)
def test_normal_form(reference, url):
    assert urls.normalize(reference, BASE) == url


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("/%7eann/%e6", "/~ann/%E6", True),
        ("/?b=1&a=2", "/?a=2&b=1", True),
        ("/?a=1&a=2", "/?a=2&a=1", False),
        ("/a%2Fb", "/a/b", False),
        ("/A", "/a", False),
    ],
)
def test_identity(one, other, is_same):
    assert (urls.identity(f"http://wiki{one}") == urls.identity(f"http://wiki{other}")) == is_same


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        ("https://wiki", Origin("https", "wiki", 443)),
        ("ftp://192.0.2.1:2121", Origin("ftp", "192.0.2.1", 2121)),
        ("http://[::1]", Origin("http", "::1", 80)),
        ("http://[::1]:443", Origin("http", "::1", 443)),
    ],
)
def test_origins(text, origin):
    assert (urls.origin_of(f"{text}/a:1"), str(origin)) == (origin, text)


@pytest.mark.parametrize(
    ("url", "kind"),
    [("http://wiki/a", "internal"), ("http://wiki:81/", "external"), ("http://wiki2/", "external"), ("tel:1", "other")],
)
def test_link_kinds(url, kind):
    assert urls.link_kind(url, "http://wiki") == kind


@pytest.mark.parametrize(
    ("path", "served"),
    [("/a/b?c//d", "/a/b?c//d"), ("//a;v=1//b/?x;y", "/a/b/?x;y"), ("/a/..%2Fb", "/b"), ("/a/..;/", "/"), ("/;x", "/")],
)
def test_paths_as_lenient_servers_read_them(path, served):
    assert urls.as_served(path) == served


PIECES = [*"/.?&=#;%@:\\ a", "..", "%2e", "%41", "%25", "é", ";jsessionid=1", "utm_x=1", "C=N", "//hr", "ftp:"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_the_normal_form_is_final(reference):
    url = urls.normalize(reference, BASE) or BASE
    assert urls.normalize(url) == url
    if url.startswith(urls.FETCHABLE):
        origin, path = urls.split(url)
        assert str(urls.parse_origin(origin)) + path == url
