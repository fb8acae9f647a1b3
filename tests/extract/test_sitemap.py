import gzip

import pytest

from intranet_crawler.extract.limits import MAX_SITEMAP_BYTES, MAX_SITEMAP_URLS
from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source

URL = "http://wiki.test/a?b=1&copy=2"
LISTING = f"\n<?xml version='1.0'?><!-- made today --><urlset><url><loc>{URL}</loc></url></urlset>"


def read_map(body, expected=True):
    body = body.encode() if isinstance(body, str) else body
    return read(Source(url="http://wiki.test/map", body=body, content_type="text/html", expect_sitemap=expected))


@pytest.mark.parametrize("expected", [True, False])
@pytest.mark.parametrize(
    "body",
    [
        LISTING,
        LISTING.replace("&", "&amp;"),
        LISTING.replace(URL, f"\n<![CDATA[{URL}]]>\n"),
        LISTING.replace("http://wiki.test", ""),
        LISTING.replace("</url></urlset>", "<url><loc>http://wiki.test/cut-sho"),
        LISTING.replace("</url>", "<image:loc>/a.png</image:loc><!-- <loc>/old</loc> --></url>"),
        f"<s:urlset xmlns:s='x'><s:url><s:loc>{URL}</s:loc><s:loc>{URL}</s:loc>",
        LISTING.encode("utf-16"),
        gzip.compress(LISTING.encode(), mtime=0),
        gzip.compress(gzip.compress(LISTING.encode(), mtime=0), mtime=0),
    ],
)
def test_sitemap_is_known_by_content(body, expected):
    reading = read_map(body, expected)
    assert reading.is_sitemap
    assert [link.url for link in reading.links] == [URL]


@pytest.mark.parametrize(
    "body", [f"\ufeff{URL}\r\nnot a URL\r\n", f"<rss><link>{URL}</link></rss>", f"<feed><link href='{URL}'/></feed>"]
)
def test_lists_and_feeds_count_only_where_a_sitemap_is_expected(body):
    assert [link.url for link in read_map(body).links] == [URL]
    assert not read_map(body, expected=False).is_sitemap


def test_index():
    reading = read_map("<sitemapindex><sitemap><loc>/one.xml</loc></sitemap></sitemapindex>")
    assert (reading.sitemaps, reading.links) == (["http://wiki.test/one.xml"], [])


@pytest.mark.parametrize("body", ["", "\r\n", f"<html><a href=/a>\n{URL}\n</a>", b"\x1f\x8bbroken", bytes(range(256))])
def test_what_is_no_sitemap_lists_nothing(body):
    reading = read_map(body)
    assert (reading.is_sitemap, reading.links, reading.refusal) == (True, [], None)


def test_entities_are_not_expanded():
    reading = read_map("<!DOCTYPE urlset [<!ENTITY a 'expanded'>]><urlset><loc>/&a;</loc></urlset>")
    assert [link.url for link in reading.links] == ["http://wiki.test/&a;"]


def test_limits():
    assert len(read_map("".join(f"{URL}{n}\n" for n in range(MAX_SITEMAP_URLS + 5))).links) == MAX_SITEMAP_URLS
    assert read_map(gzip.compress(b"<urlset>" + b" " * MAX_SITEMAP_BYTES, 1)).refusal.reason == "too-large"


def test_each_lastmod_goes_with_its_own_entry():
    reading = read_map(
        "<urlset><url><lastmod>2021-03-04</lastmod><loc>/a</loc></url><url><loc>/b</loc></url>"
        "<url><loc>/c</loc><lastmod>soon</lastmod></url><url><loc>/d</loc><lastmod>2021-03-04T01:00Z</lastmod>"
    )
    assert reading.lastmods == {"http://wiki.test/a": 1614816000, "http://wiki.test/d": 1614819600}


def test_gzip_of_several_members_with_padding():
    body = gzip.compress(LISTING[:60].encode()) + gzip.compress(LISTING[60:].encode()) + b"\r\n"
    assert [link.url for link in read_map(body).links] == [URL]
