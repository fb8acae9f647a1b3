import pytest

from intranet_crawler.config.sites import Site
from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source
from intranet_crawler.frontier.screening import screen, shorten_links
from intranet_crawler.scope.gate import Gate, Scope
from intranet_crawler.sites.known import Applications

PAGE = "http://desk.corp.example/app/"


def screened(html, **options):
    reading = read(Source(url=PAGE, body=html.encode(), content_type="text/html"))
    screen(reading, PAGE, Gate(Scope(targets=(PAGE,))), logged_in=False, site=Site(**options))
    return reading


def test_hash_routes_are_links_only_where_pages_are_rendered():
    html = "".join(f'<a href="{to}">go</a>' for to in ("#/page/a b", "#!faq", "#top", "#/", "#/logout"))
    assert not screened(html).links
    assert [link.url for link in screened(html, render=True).links] == [f"{PAGE}#/page/a%20b", f"{PAGE}#!faq"]


def test_directives_that_are_set_aside_still_leave_actions_alone():
    html = '<meta name="robots" content="none"><a href="a">A</a><a href="b" data-confirm="Sure?">B</a>'
    reading = screened(html, page_directives="ignore")
    assert not reading.noindex
    assert [link.follow for link in reading.links] == [True, False]


@pytest.mark.parametrize(
    ("generator", "application", "is_shortened"),
    [("MediaWiki 1.39", None, True), ("MediaWiki 1.39", "none", False), ("", None, False), ("", "mediawiki", True)],
)
def test_a_red_link_to_a_category_stands_for_the_category(generator, application, is_shortened):
    plain = [f"{PAGE}index.php?title={title}" for title in ("Category:R%26D", "Wanted")]
    red = [url + "&action=edit&redlink=1" for url in plain]
    html = f'<meta name="generator" content="{generator}">' + "".join(f'<a href="{url}">red</a>' for url in red)
    reading = read(Source(url=PAGE, body=html.encode(), content_type="text/html"))
    shorten_links(reading, PAGE, Applications(), Site(application=application))
    assert [link.url for link in reading.links] == [plain[0] if is_shortened else red[0], red[1]]
