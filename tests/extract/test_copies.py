"""A page whose body was read a moment ago must read exactly as it would afresh."""

import pytest
from msgspec.structs import replace

from intranet_crawler.extract import read as reading
from intranet_crawler.extract.copies import RecentPages
from intranet_crawler.extract.reading import Source

BODIES = [
    '<link rel=canonical href="c.html"><a href="x.html">X</a><a href="../y?q=1#f">Y</a><a href=?p=2>2<a href=#t>t',
    '<a href="x.html" rel=nofollow>shut</a><a href="/en/x.html">open</a>',
    '<a href="x.html">first</a><a href="/de/x.html" rel=nofollow>second</a>',
    '<base href="/en/index.html"><a href="#top">top</a><a href="x.html">X</a>',
    '<meta name=robots content=nofollow><a href="x.html">X</a>',
]


@pytest.mark.parametrize("tags", [[], ["noindex, nofollow"]])
@pytest.mark.parametrize("body", BODIES)
def test_a_copy_reads_as_it_would_afresh(monkeypatch, body, tags):
    first = Source(url="http://site/en/index.html", body=body.encode(), content_type="text/html")
    second = replace(first, url="http://site/de/index.html", robots_tags=tags)

    def last_of(*sources):
        monkeypatch.setattr(reading, "_recent_pages", RecentPages())
        return [reading.read(source) for source in sources][-1]

    assert last_of(first, second) == last_of(second)
    assert last_of(second, first) == last_of(first)


def test_a_copy_is_not_parsed_again(monkeypatch):
    source = Source(url="http://site/en/", body=BODIES[0].encode(), content_type="text/html")
    reading.read(source)
    monkeypatch.setattr(reading, "read_page", None)
    assert reading.read(replace(source, url="http://site/fr/")).links[0].url == "http://site/fr/x.html"
