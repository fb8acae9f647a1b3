"""Redirects that must cost no page."""

import pytest

from tests.support.site import binary_tree, html, moved


def test_a_redirect_to_another_spelling_of_the_same_url(product, serve):
    site = serve(
        {
            "/": html("/%7Eit/", "/p?b=1&a=2"),
            "/%7Eit/": moved("/~it/", 301),
            "/p?b=1&a=2": moved("/p?a=2&b=1", 301),
            "/~it/": html(title="Home"),
            "/p?a=2&b=1": html(title="Sorted"),
        }
    )
    product.crawl(site)
    assert {page["title"] for page in product.pages().values()} == {"Untitled", "Home", "Sorted"}


def test_a_notice_with_the_wanted_page_in_its_query_removes_nothing(product, serve):
    site = serve(binary_tree(5))
    product.crawl(site)
    before = set(product.pages())
    site.routes = {"*": lambda hit: html(text="Closed") if "?" in hit.path else moved(f"/closed?from={hit.path}")}
    product.crawl(site)
    assert before <= set(product.pages())


def test_pages_that_move_to_one_script_lose_their_old_records(product, serve):
    pages = {f"/{n}": html(text=f"page {n}") for n in range(5)}
    site = serve({"/": html(*pages), **pages})
    product.crawl(site)
    for path, page in pages.items():
        site.routes |= {path: moved(f"/view?p={path}"), f"/view?p={path}": page}
    product.crawl(site)
    assert set(product.pages()) == site.urls(["/", *(f"/view?p={path}" for path in pages)])


@pytest.mark.parametrize("sign_on", ["/realms/staff/protocol/openid-connect/auth?state=", "/idp/start?SAMLRequest="])
def test_pages_that_move_behind_single_sign_on_are_hidden(product, serve, sign_on):
    site, provider = serve(binary_tree(3)), serve({})
    product.crawl(site)
    site.routes = {"*": lambda hit: moved(provider.url + sign_on + hit.path)}
    product.crawl(site)
    assert [page["published"] for page in product.pages().values()] == [False] * 3


def test_a_users_post_becomes_a_get_and_keeps_its_credentials_at_home(product, serve):
    elsewhere = serve({"/": html(), "/result": html(title="Done")})
    site = serve({"/": html(), "/form": moved(elsewhere.url + "/result", 303)})
    (product.folder / "poster.py").write_text(
        "from scrapy import Request\n"
        "from intranet_crawler.spiders.intranet import IntranetSpider\n"
        "class Poster(IntranetSpider):\n"
        "    name = 'poster'\n"
        "    async def start(self):\n"
        f"        yield Request('{site.url}/form', self.done, 'POST', {{'Authorization': 'mine'}}, 'a=1')\n"
        "    def done(self, response):\n"
        "        yield {'answer': response.css('title::text').get()}\n"
    )
    product.crawl(site, elsewhere, spider="poster", SPIDER_MODULES="poster", FEEDS={"items.jl": {"format": "jl"}})
    (hit,) = (hit for hit in elsewhere.hits if hit.path == "/result")
    assert (hit.method, hit.body, hit.headers.get("authorization")) == ("GET", b"", None)
    assert '"answer": "Done"' in (product.folder / "items.jl").read_text()
