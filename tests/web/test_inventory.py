"""The inventory's pages, drawn in this process from stores in a known state."""

import json
import time
from contextlib import closing

import pytest
from parsel import Selector

from intranet_crawler.web import inventory_views
from intranet_crawler.web.rendering import Renderer
from tests.commands.stores import LAB, WIKI, Store

NEW, SECURE = "http://192.0.2.20", "https://192.0.2.30"


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "crawl.db")) as store:
        yield store


@pytest.fixture
def draw(store):
    renderer = Renderer("Intranet search", inventory=True)
    return lambda view, **parameters: Selector(renderer.respond(view(store.db, parameters), "/page").text)


@pytest.fixture
def servers(store, draw):
    for origin in (WIKI, LAB, SECURE):
        store.tally(origin, 1)
    store.start_pass()
    for origin in (WIKI, LAB, SECURE, NEW):
        store.tally(origin, 1, up=origin != LAB)
    store.server(LAB, state="asleep", last_seen=time.time() - 3 * 86_400)
    store.server(WIKI, applications=json.dumps([{"name": "mediawiki", "title": "MediaWiki"}]))
    store.server(SECURE, certificate=json.dumps({"not_after": "2020-01-01T00:00:00Z", "names": ["pay.corp.example"]}))
    return lambda **parameters: draw(inventory_views.servers_page, **parameters)


def text_of(page, css):
    return [" ".join(node.xpath("string()").get().split()) for node in page.css(css)]


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ({"show": "new"}, NEW),
        ({"show": "missing"}, LAB),
        ({"show": "certificate"}, SECURE),
        ({"q": WIKI + "/"}, WIKI),
        ({"q": "https://wiki.corp.example/some/page"}, WIKI),
        ({"q": "192.0.2.9:8080/"}, LAB),
        ({"q": "pay.corp.example"}, SECURE),
        ({"q": "mediawiki"}, WIKI),
    ],
)
def test_a_filter_finds_its_server(servers, asked, found):
    assert text_of(servers(**asked), "td.lead a") == [found]


def test_the_list_counts_what_needs_a_look_and_says_how_long_a_server_has_been_gone(servers):
    page = servers()
    assert {"All 4", "New 1", "Missing 1", "Certificate warning 1"} <= set(text_of(page, ".chips a"))
    assert text_of(page, ".time .under") == ["gone for 3 days"]


def test_waiting_urls_are_not_done(store, draw):
    store.page(LAB + "/", LAB + "/a", LAB + "/b")
    store.server(LAB, state="asleep", problem="connection refused", problem_kind="unreachable")
    page = draw(inventory_views.status_page)
    assert text_of(page, "h2 .tag") == ["ended with 2 waiting"]
    assert page.css("progress").attrib == {"value": "1", "max": "3"}


def test_a_site_names_its_locked_folders_but_not_those_that_only_a_private_page_knows(store, draw):
    store.page(WIKI + "/")
    store.page(WIKI + "/board", access="login")
    for folder, referrer in (("/hr/", "/"), ("/merger/", "/board")):
        store.url(WIKI + folder, state="skipped", reason="login-required", referrer=WIKI + referrer)
    store.fail(WIKI + "/lost", 404)
    store.server(WIKI, login_required=1, login_problem="it asks for a Basic login")
    page = draw(inventory_views.site_page, url=WIKI)
    assert text_of(page, ".notice") == ["A login is needed for /hr/: it asks for a Basic login"]
    assert text_of(page, "summary") == ["Not Found (404) · 1 URL", "Behind a login · 1 URL"]
