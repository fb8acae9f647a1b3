import json

import pytest

from intranet_crawler.fetch.http.cookies import MAX_PER_DOMAIN, CookieJar
from intranet_crawler.fetch.logins.cookie_file import parse_cookie_file
from intranet_crawler.scope import urls


def sent(jar, url):
    return jar.header(urls.origin_of(url), urls.split(url)[1])


def jar_after(url, *headers):
    jar = CookieJar()
    jar.receive(urls.origin_of(url), urls.split(url)[1], headers)
    return jar


@pytest.mark.parametrize(
    ("set_at", "attributes", "asked", "is_sent"),
    [
        ("http://intranet/", "Domain=intranet", "http://intranet/a", True),
        ("http://wiki.corp/", "Domain=.corp", "http://hr.corp/", True),
        ("http://wiki.corp/", "", "http://a.wiki.corp/", False),
        ("http://wiki.corp/", "Domain=hr.corp", "http://hr.corp/", False),
        ("http://wiki.corp/", "Domain=ki.corp", "http://wiki.corp/", False),
        ("http://192.0.2.1/", "Domain=0.2.1", "http://192.0.2.1/", False),
        ("http://wiki/a/b", "", "http://wiki/a/c", True),
        ("http://wiki/a/b", "", "http://wiki/", False),
        ("http://wiki/", "Path=/a", "http://wiki/a?x", True),
        ("http://wiki/", "Path=/a", "http://wiki/ab", False),
        ("https://wiki/", "Secure", "http://wiki/", False),
        ("http://wiki/", "Max-Age=0", "http://wiki/", False),
        ("http://wiki/", "expires=Thu, 01-Jan-1970 00:00:01 GMT", "http://wiki/", False),
        ("http://wiki/", "Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "http://wiki/", True),
        ("http://wiki/", "Expires=soon; Max-Age=x", "http://wiki/", True),
    ],
)
def test_where_a_cookie_goes(set_at, attributes, asked, is_sent):
    assert sent(jar_after(set_at, f"a=b=c; {attributes}"), asked) == ("a=b=c" if is_sent else "")


def test_cookies_are_replaced_deleted_and_ordered():
    jar = jar_after("http://wiki/", "a=1", "b=1", "a=2", "b=; Max-Age=-1", "c=3; Path=/x")
    assert sent(jar, "http://wiki/x") == "c=3; a=2"


def test_jar_is_bounded():
    jar = jar_after("http://wiki/", *(f"c{n}=1" for n in range(500)), "huge=" + "x" * 5000)
    assert [cookie.name for cookie in jar] == [f"c{n}" for n in range(500 - MAX_PER_DOMAIN, 500)]


@pytest.mark.parametrize(
    "export",
    [
        "# Netscape HTTP Cookie File\r\n\r\n#HttpOnly_.corp\tTRUE\t/\tFALSE\t0\tsid\t42\r\n",
        json.dumps([{"domain": ".corp", "hostOnly": False, "name": "sid", "value": "42", "expirationDate": 9e9}]),
        json.dumps({"cookies": [{"domain": ".corp", "name": "sid", "value": "42", "path": "/", "expires": -1}]}),
    ],
)
def test_browser_exports(export):
    assert sent(CookieJar(parse_cookie_file(export)), "http://wiki.corp/") == "sid=42"


@pytest.mark.parametrize("export", ["sid=42", "[1]", '{"a": 1}', "[{"])
def test_other_files_are_rejected(export):
    with pytest.raises(ValueError):
        parse_cookie_file(export)


@pytest.mark.parametrize(("expires", "expected"), [("12:30:00", "sid=1"), ("11:30:00", "")])
def test_expiry_goes_by_the_servers_clock(expires, expected):
    jar = CookieJar()
    day = "Mon, 01 Jan 2001"
    jar.receive(urls.origin_of("http://wiki/"), "/", [f"sid=1; Expires={day} {expires} GMT"], f"{day} 12:00:00 GMT")
    assert sent(jar, "http://wiki/") == expected
