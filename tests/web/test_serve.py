"""The pages over plain HTTP."""

import json
import re
import signal
import socket
from importlib import resources

import pytest

from intranet_crawler.search.index import folder as folders
from intranet_crawler.web.pictures import LOOKS
from intranet_crawler.web.rendering import address_to_copy
from intranet_crawler.web.site_lists import DOWNLOADS
from intranet_crawler.web.translations import IN_CHINESE
from tests.support.product import wait_for
from tests.support.site import Reply, html
from tests.web.campus import LOGIN, MARKUP, NOTICES, Pages

INVENTORY = ["/servers", "/site", "/why", "/status", "/servers.csv", "/site.csv"]


def test_api(campus):
    answer = json.loads(campus.pages.get("/api/search", q="報銷"))
    (hit,) = answer["results"]
    assert (hit["url"], hit["title"], answer["total"]) == (campus.wiki.url + "/expenses", "Expenses", 1)
    assert [hit["snippet"][start:end] for start, end in hit["highlights"]] == ["报销"]


def test_api_counts_filters_and_pages(campus):
    def ask(**parameters):
        return json.loads(campus.pages.get("/api/search", q="notice", **parameters))

    assert ask()["sites"] == {campus.wiki.url: NOTICES + 1, campus.library.url: 1}
    assert ask(type="text")["total"] == ask(site=campus.library.url)["total"] == 1
    assert ask(limit=3, offset=2)["results"] == ask()["results"][2:5]


def test_nothing_shows_what_a_page_behind_a_login_says(campus):
    pages, locked = campus.pages, campus.locked.url
    assert campus.product.pages()[locked + "/"]["title"] == "secrettitle"
    shown = [pages.get(path) for path in ("/", "/servers", "/status")]
    shown += [pages.get("/site", url=site) for site in (locked, campus.wiki.url)]
    shown += [pages.get("/site.csv", url=locked, list=name) for name in DOWNLOADS] + [pages.get("/servers.csv")]
    shown += [pages.get("/why", url=locked + path) for path in ("/", "/lost", "/draft")]
    shown += [pages.get(path, q=q) for path in ("/search", "/api/search") for q in ("notice", f"site:{locked}")]
    assert [text for text in shown if "secret" in text] == []
    for word in ("secrettitle", "secrettext", "secretlabel"):
        assert json.loads(pages.get("/api/search", q=word))["total"] == 0
    assert "No server matches" in pages.get("/servers", q="secrettitle")


@pytest.mark.parametrize("value", ["", MARKUP, '"', "\x00", "-1", "9" * 5000, "²", "http://[", "http://*/", "a@b:c"])
def test_no_parameter_is_a_server_error_or_markup(campus, value):
    for path in ["/search", *INVENTORY]:
        for name in ("q", "site", "type", "after", "similar", "page", "show", "url"):
            response = campus.pages.request(path, **{"q": "notice", name: value})
            assert response.status in (200, 400, 404), campus.pages.run.log
            assert "<script>alert" not in response.text
    assert campus.pages.request("/api/search", q=value[:500], limit=value[:50], offset=value[:4]).status in (200, 400)


@pytest.mark.parametrize(
    ("accepted", "tally"),
    [("zh-CN,zh;q=0.9,en;q=0.8", "1 条结果"), ("de, en;q=0.7, zh;q=0.3", "1 result"), ("fr, zh;q=0", "1 result")],
)
def test_the_page_speaks_the_browsers_language(campus, accepted, tally):
    assert tally in campus.pages.get("/search", headers={"Accept-Language": accepted}, q="expenses")


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/servers", "需要登录"),
        ("/site", "失效链接"),
        ("/why", "可见范围"),
        ("/status", "已存页面"),
        ("/searches", "未记录"),
    ],
)
def test_the_inventory_speaks_it_too(campus, path, words):
    assert words in campus.pages.get(path, headers={"Accept-Language": "zh-CN"}, url=campus.wiki.url)


def test_every_text_of_the_pages_has_its_chinese():
    templates = "".join(path.read_text() for path in (resources.files("intranet_crawler.web") / "templates").iterdir())
    texts = {text for _, text in re.findall(r"""\bt\((["'])(.+?)\1""", templates)}
    assert len(texts) > 30
    assert texts | set(LOOKS.values()) <= IN_CHINESE.keys()


@pytest.mark.parametrize("query", ["???", "-travel"])
def test_a_query_without_a_word_is_not_told_to_check_its_spelling(campus, query):
    assert "Type a word" in campus.pages.get("/search", q=query)


def test_a_pasted_page_is_searched_and_no_query_is_logged(campus):
    assert json.loads(campus.pages.get("/api/search", q="报销" * 2000))["shortened"] == "报销" * 250
    with socket.create_connection(("127.0.0.1", int(campus.pages.authority.rpartition(":")[2]))) as connection:
        connection.sendall(b"GET /search?q=my secret HTTP/1.1\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    assert "secret" not in campus.pages.run.log


def test_the_api_names_a_wrong_choice(campus):
    response = campus.pages.request("/api/search", q="notice", match="any")
    assert (response.status, json.loads(response.text)) == (400, {"error": "match takes all or best"})


def test_the_api_names_a_wrong_date(campus):
    response = campus.pages.request("/api/search", q="notice", after="last week")
    assert (response.status, json.loads(response.text)["error"]) == (400, "after takes a date such as 2024-06-30")


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("smb://files/hr/a%20b.zip#c.txt", r"\\files\hr\a b.zip"),
        ("ftp://files/a%20b.txt", "ftp://files/a%20b.txt"),
        ("https://wiki/", None),
    ],
)
def test_what_a_browser_does_not_open_has_an_address_to_copy(url, address):
    assert address_to_copy(url) == address


@pytest.mark.parametrize(("offset", "status"), [(10_000, 200), (10_001, 400), ("9" * 5000, 400)])
def test_the_api_refuses_a_far_offset(campus, offset, status):
    response = campus.pages.request("/api/search", q="notice", offset=offset)
    assert (response.status, "offset is at most 10000" in response.text) == (status, status == 400)


def test_a_long_parameter_is_not_repeated_in_every_link(campus):
    assert len(campus.pages.get("/search", q="notice", correct="x" * 100_000)) < 100_000


def test_a_page_past_the_end_is_the_last(campus):
    assert "results, page 3" in campus.pages.get("/search", q="notice", page=99)


@pytest.mark.parametrize("url", ["javascript:alert(3)", "data:text/html,x", "file:///etc/passwd", "mailto:a@b.example"])
def test_only_web_and_ftp_urls_become_links(campus, url):
    text = campus.pages.get("/why", url=url)
    assert f">{url}<" in text
    assert f'href="{url}' not in text


def test_servers_can_be_filtered_by_range_or_by_text(campus):
    def listed(q):
        text = campus.pages.get("/servers", q=q)
        return [site for site in (campus.wiki, campus.library, campus.locked) if f">{site.url}</a>" in text]

    assert listed("127.0.0.0/24") == [campus.wiki, campus.library]
    assert listed("LIBRARY") == [campus.library]


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]", 200), ("other.example", 421), ("127.0.0.1.other.example", 421), ("[", 421)],
)
def test_on_loopback_only_local_names_are_answered(campus, host, status):
    assert campus.pages.request("/servers", headers={"Host": host}).status == status


def test_it_only_reads_and_every_answer_has_the_policy(campus):
    responses = [campus.pages.request(*request) for request in [("/",), ("/no/such",), ("/search", "POST")]]
    assert [response.status for response in responses] == [200, 404, 405]
    assert all("default-src 'none'" in response.headers["Content-Security-Policy"] for response in responses)


def test_search_alone(campus):
    pages = Pages(campus.product, "--no-inventory")
    assert [pages.request(path, url=campus.wiki.url).status for path in INVENTORY] == [404] * len(INVENTORY)
    assert "servers" not in pages.get("/search", q="notice")
    pages.run.send_signal(signal.SIGINT)
    assert len(pages.run.finish().splitlines()) == 1


def test_a_busy_port_is_one_line(campus):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        log = campus.product.command("serve", "--port", port).finish(status=1)
    assert log == f"error: port {port} on 127.0.0.1 is in use; choose another with --port\n"


@pytest.mark.parametrize(("options", "status", "named"), [((), 1, "no store"), (("--port", 70000), 2, "70000")])
def test_a_mistake_is_one_line(product, options, status, named):
    (line,) = product.command("serve", "--port", 0, *options).finish(status=status).splitlines()
    assert named in line


def test_a_store_that_goes_away_and_comes_back(product, serve):
    product.crawl(serve({"/": html(text="needle")}))
    pages = Pages(product)
    moved = product.store.rename(product.folder / "moved.db")
    response = pages.request("/api/search", q="needle")
    assert (response.status, list(json.loads(response.text))) == (503, ["error"])
    moved.rename(product.store)
    assert "<mark>needle</mark>" in pages.get("/search", q="needle")


def test_a_title_behind_a_login_is_withheld_even_where_no_page_has_a_record(product, serve):
    front = '<meta name="robots" content="noindex"><title>secrettitle</title>'
    challenge = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="staff"'})
    site = serve({"/": lambda hit: front if "authorization" in hit.headers else challenge})
    product.env["STAFF_PASSWORD"] = "letmein"
    product.crawl(site, INTRANET_SITES={site.url + "/": LOGIN})
    assert product.reason(site.url + "/") == "noindex"
    assert "secret" not in Pages(product).get("/servers")


def test_the_page_says_that_a_lost_index_is_being_built(product, serve):
    product.crawl(serve({"/": html(text="needle")}))
    pages = Pages(product)
    folder = folders.folder_of(product.store)
    with folders.writer_lock(folder, product.store, wait=False):
        folders.clear(folder)
        response = pages.request("/search", q="needle")
        assert (response.status, "index is being built" in response.text) == (503, True)
        assert pages.request("/status").status == 200
    wait_for(lambda: "<mark>needle</mark>" in pages.request("/search", q="needle").text, "the index")
