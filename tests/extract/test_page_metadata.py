from datetime import UTC, datetime

import pytest

from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source


def read_html(markup):
    return read(Source(url="http://wiki.test/", body=markup.encode(), content_type="text/html"))


def test_hints_are_what_authors_write_for_search_engines():
    reading = read_html(
        "<meta name=Description content='Claim\n mileage'><meta property=og:description content='Claim mileage'>"
        "<meta name=keywords content='car, fuel'><meta name=viewport content='width=device-width'>"
        "<nav><img alt=Logo></nav><p>Form<img alt='A road map'><img alt=''><img><p hidden><img alt=Spinner>"
    )
    assert (reading.hints, reading.text) == ("Claim mileage\ncar, fuel\nA road map", "Form")


def test_ruby_readings_are_hints_and_part_no_word():
    reading = read_html("<p>在<ruby>食<rp>(<rt>shí<rp>)</rp>堂<rt>táng</ruby>见")
    assert (reading.text, reading.hints) == ("在食堂见", "shí\ntáng")


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<meta property=article:modified_time content=2021-03-04T10:00:00+08:00>", "2021-03-04 02:00"),
        ("<meta name=DC.date content=2019-01-01><meta name=DC.Date.Modified content=20210304>", "2021-03-04 00:00"),
        ("<meta http-equiv=Last-Modified content='Thu, 04 Mar 2021 10:00:00 GMT'>", "2021-03-04 10:00"),
        ("<meta name=PubDate content='2021年3月4日'>", "2021-03-04 00:00"),
        ('<script type=application/ld+json>{"dateModified": "2021-03-04",}</script>', "2021-03-04 00:00"),
        ("<time datetime=2019-01-01>a</time><time class=updated datetime=2021-03-04>b</time>", "2021-03-04 00:00"),
        ("<aside><time>2022-01-01</time></aside><p>Minutes of <time>2021/3/4</time>", "2021-03-04 00:00"),
        ("<p>Text<footer><time datetime=2021-03-04>a clock</time></footer>", None),
        ("<p>Party on <time datetime=2999-01-01>", None),
        ("<meta name=date content=01/02/2021><meta name=created content=1970-01-01>", None),
        ("<meta name=date content=2021-13-45><meta name=revised content=0001-01-01T00:00+23:00>", None),
        ("<meta name=expires content=2021-03-04><p>Written on 2021-03-04", None),
    ],
)
def test_modified_at(markup, expected):
    reading = read_html(markup)
    moment = reading.modified_at and f"{datetime.fromtimestamp(reading.modified_at, UTC):%Y-%m-%d %H:%M}"
    assert (moment, reading.refusal) == (expected, None)


def test_what_names_the_application():
    reading = read_html(
        "<meta name=generator content='Wiki 1'><meta name=Generator content=Theme>"
        "<link rel=stylesheet href=a.css><script src=../b.js></script><script>go()</script>"
    )
    assert (reading.generator, reading.assets) == ("Wiki 1\nTheme", ["../b.js", "a.css"])


def test_hash_routes_are_listed_unless_they_act():
    reading = read_html("<a href=#/a>A</a><a href=#top>B</a><a href=x#!c>C</a><a href=#/d data-confirm=Sure>D</a>")
    assert reading.routes == [("#/a", "A"), ("x#!c", "C")]
