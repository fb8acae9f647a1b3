from intranet_crawler.config.sites import Site
from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source
from intranet_crawler.frontier.screening import screen
from intranet_crawler.scope.gate import Gate, Scope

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
