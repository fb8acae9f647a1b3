"""The inventory's pages, drawn in this process from stores in a known state."""

import csv
import json
import time
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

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


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("apache 2.2", [2]),
        ("Apache/2.2", [2]),
        ("apache 2", [2, 20, 22]),
        ("apache v2.4.6", [20]),
        ("2.4", [20]),
        ("iis 7", [23]),
        ("laserjet 4250 hp", [24]),
        ("ubuntu apache", [2]),
        ("apache 192.0.2.16/28", [20, 22]),
        ("192.0.2.2", [2]),
        ("192.0.2.2:8080", [2]),
        ("192.0.2.2:80", []),
        ("http://192.0.2.2/", [2]),
        ("HTTP://192.0.2.2", [2]),
        ("http://192.0.2.3/", []),
        ("192.0.2.", [2, 20, 22, 23, 24]),
        ("8080", [2, 20, 22, 23, 24]),
        ("(", [2]),
    ],
)
def test_a_filter_takes_numbers_whole(store, draw, text, found):
    software = {
        2: "Apache/2.2.22 (Ubuntu)",
        20: "Apache/2.4.6 mod_wsgi/2.2",
        22: "Apache/2.24",
        23: "Microsoft-IIS/7.5",
        24: "HP Color LaserJet 4250",
    }
    for number, name in software.items():
        store.server(f"http://192.0.2.{number}:8080", software=name)
    assert text_of(draw(inventory_views.servers_page, q=text), "td.lead a") == [
        f"http://192.0.2.{n}:8080" for n in found
    ]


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
    assert text_of(page, "#skipped summary") == ["Not Found (404) · 1 URL", "Behind a login · 1 URL"]


def test_waiting_urls_name_their_servers(store, draw):
    store.page(WIKI + "/", LAB + "/a", LAB + "/b", NEW + "/")
    store.server(LAB, state="asleep", problem="connection refused", problem_kind="unreachable")
    store.server(NEW, state="asleep", problem="timed out", problem_kind="unreachable", first_seen=None, last_seen=None)
    links = draw(inventory_views.status_page).css("#waiting td.lead a::attr(href)").getall()
    assert [(urlsplit(link).path, parameters_of(link)["url"]) for link in links] == [("site", LAB), ("why", NEW + "/")]


def parameters_of(link):
    return dict(parse_qsl(urlsplit(link).query))


@pytest.fixture
def busy_site(store):
    """Each of its lists is longer than a page."""
    for visit in range(2):
        store.start_pass()
        for n in range(30):
            links = f"{WIKI}/dead{n}", f"{LAB}/off{n}"
            store.page(f"{WIKI}/edited{n}", *links, text=f"edition {visit} of {n}", title="=1+1")
            store.page(f"{WIKI}/issue{visit}-{n}")
            store.fail(f"{WIKI}/dead{n}", 404)
            store.url(f"{WIKI}/film{n}", state="skipped", reason="media")
            if visit:
                store.delete(f"{WIKI}/issue0-{n}", "noindex")
        store.tally(WIKI, 50 + visit)
    store.server(LAB, state="asleep", problem="timed out", problem_kind="unreachable", first_seen=None)


@pytest.mark.usefixtures("busy_site")
@pytest.mark.parametrize(
    ("part", "total"),
    [
        ("changes-new", 30),
        ("changes-changed", 30),
        ("changes-gone", 30),
        ("broken", 30),
        ("unchecked", 30),
        ("skipped-media", 30),
        ("stale", 60),
    ],
)
def test_each_list_of_a_site_is_paged_to_its_end(draw, part, total):
    listed, link = [], f"site?url={WIKI}"
    while link:
        page = draw(inventory_views.site_page, **parameters_of(link))
        listed += text_of(page, f"#{part} a.url")
        link = page.css(f"#{part} [rel=next]::attr(href)").get()
    assert len(listed) == len(set(listed)) == total


@pytest.mark.usefixtures("busy_site")
def test_each_list_of_a_site_can_be_downloaded_whole_with_crawled_text_as_text(store, draw):
    files = {}
    for link in draw(inventory_views.site_page, url=WIKI).css("a[download]::attr(href)").getall():
        answer = inventory_views.site_csv(store.db, parameters_of(link))
        files[answer.file_name.removesuffix("-wiki.corp.example.csv")] = list(
            csv.DictReader(answer.values.splitlines())
        )
    assert {name: len(rows) for name, rows in files.items()} == {
        "changes": 90,
        "broken": 30,
        "unchecked": 30,
        "skipped": 60,
        "stale": 60,
    }
    assert files["changes"][0]["title"] == "'=1+1"


@pytest.mark.usefixtures("busy_site")
def test_the_chart_has_a_bar_for_each_visit(draw):
    bars = text_of(draw(inventory_views.site_page, url=WIKI), ".visits rect")
    assert [bar.rpartition(": ")[2] for bar in bars] == ["50 pages", "51 pages"]


def test_changes_of_unpublished_pages_are_only_counted(store, draw):
    for path in ("/secret-a", "/secret-b"):
        store.page(WIKI + path, LAB + "/secret", title="secret", access="login")
    store.server(LAB, state="asleep", problem="timed out", problem_kind="unreachable")
    page = draw(inventory_views.site_page, url=WIKI)
    store.start_pass()
    store.page(WIKI + "/secret-a", title="secret", text="new words", access="login")
    store.delete(WIKI + "/secret-b", "noindex")
    later = draw(inventory_views.site_page, url=WIKI).css("#changes")
    files = [inventory_views.site_csv(store.db, {"url": WIKI, "list": name}).values for name in ("changes", "stale")]
    assert "secret" not in page.get() + later.get() + "".join(files)
    assert "2 unpublished pages" in later.get()
