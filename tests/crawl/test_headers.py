from scrapy.http import Headers, Response

from intranet_crawler.components import headers

PAIRS = [("etag", '"1"'), ("x-robots-tag", "noindex"), ("x-robots-tag", "nofollow"), ("server", "Caf\xe9")]


def test_they_are_filled_as_scrapy_fills_them():
    assert headers.to_scrapy(PAIRS) == Headers([(name, value.encode("latin-1")) for name, value in PAIRS])


def test_what_a_middleware_sets_in_any_spelling_is_read():
    response = Response("http://wiki/", headers={"ETAG": ["a", "b"], "x-robots-tag": "none", "Server": None})
    assert [headers.header(response, name) for name in (b"Etag", b"Server", b"Date")] == ["b", "", ""]
    assert headers.robots_tags(response) == ["none"]
    assert headers.from_scrapy(response.headers) == {"Etag": "a, b", "X-Robots-Tag": "none"}
