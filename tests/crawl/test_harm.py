"""A crawl changes nothing, and lets nothing private out."""

import csv
import socket
import threading
from importlib.util import find_spec

import pytest

from tests.support.programs import lacking, require
from tests.support.site import Reply, binary_tree, html, moved, words

PASSWORD = "seven-otters-in-a-row"
TOKEN = "5d41402abc4b2a76b9719d911017c592"
ASK = Reply(status=401, headers={"WWW-Authenticate": "Basic realm=staff"})
FORM = "<title>Welcome</title><form method=post><input name=who><input type=password name=pw></form>"


@pytest.fixture
def account(product):
    product.env["SITE_PASSWORD"] = PASSWORD
    return {"user": "indexer", "password_env": "SITE_PASSWORD"}


@pytest.fixture
def chromium():
    require("chromium", package="chromium")
    if not find_spec("playwright"):
        lacking("pip install '.[render]'")


def for_members(front_page):
    def answer(hit):
        if "authorization" not in hit.headers:
            return ASK
        return front_page if hit.path == "/" else html(text=words(hit.path))

    return {"*": answer}


def stored_bytes(product):
    return b"".join(path.read_bytes() for path in product.folder.glob("crawl.db*") if path.is_file())


def test_links_that_may_act_are_left_alone_on_every_pass_until_they_are_let_in(product, serve, account):
    feed = f"/feed.atom?key={TOKEN}"
    site = serve(
        for_members(f"""<p>Your key is {TOKEN}<p><a href="{feed}">Feed</a> <a href="/tasks/5">Delete</a>
        <a href="/zap?id=4" data-confirm="Sure?">Zap</a> <a href="/x?id=3&k=2">删除</a>
        <a href="/y?do=frob">Frob</a>""")
    )
    options = {"INTRANET_SITES": {site.url: account}}
    for _ in range(2):
        log = product.crawl(site, **options)
        assert set(site.paths) == {"/", "/tasks/5"}
        assert "Left alone 4 links" in log and "1 with a confirmation" in log
        assert "confirmation" in product.why(site.url + "/zap?id=4")["detail"]
    assert "secret" in product.why(site.url + feed)["detail"]
    assert TOKEN not in repr(product.pages()) and TOKEN.encode() not in stored_bytes(product)

    product.crawl(site, INTRANET_ALWAYS_FOLLOW="zap|feed", **options)
    assert set(site.paths) == {"/", "/tasks/5", "/zap?id=4", feed}


def test_a_site_behind_any_kind_of_login_is_hidden_and_a_notice_hides_nothing(product, serve):
    ends = {
        "/index.php?title=Special:Gate&back=Main": FORM + html(*(f"mailto:{n}@corp.example" for n in range(30))),
        "/portal": "<title>Campus</title><form action=/go><button>Sign in with Campus ID</button></form>",
        "/door": Reply("No entry", 403),
        "/hidden/entrance": FORM,
        "http://127.0.0.1:9/start?rd=%2F": None,
        "/back-soon?from=/": html(text="We are moving to a new server. You cannot log in during maintenance."),
        "http://127.0.0.1:9/maintenance.html": None,
    }
    sites = [serve(binary_tree(4, n)) for n in range(len(ends))]
    product.crawl(*sites)
    for site, (end, page) in zip(sites, ends.items(), strict=True):
        site.routes = {"*": moved(end), end: page, "/robots.txt": "User-agent: *\nDisallow: /hidden"}
    product.crawl(*sites)

    pages = product.pages()
    shown = [[pages[url]["published"] for url in site.urls(binary_tree(4))] for site in sites]
    assert shown == [[False] * 4] * 5 + [[True] * 4] * 2
    assert product.reason(sites[0].url + "/n2") == "login-required"


def test_only_the_handlers_own_answer_to_a_guest_is_public(product, serve):
    (product.folder / "own.py").write_text("""
from scrapy.http import HtmlResponse

class Middleware:
    def process_request(self, request):
        if request.url.endswith("/made"):
            return HtmlResponse(request.url, body=b"<p>made up", flags=["guest"])
        if request.url.endswith("/keyed"):
            request.headers["X-Api-Key"] = "k"

    def process_response(self, request, response):
        return response.replace(body=response.body + b" tidied")
""")
    site = serve({"/": html("/made", "/keyed"), "/keyed": html(text="keyed")})
    product.crawl(site, DOWNLOADER_MIDDLEWARES={"own.Middleware": 500})
    assert {url for url, page in product.pages().items() if page["published"]} == site.urls(["/"])
    assert len(product.pages()) == 3


def test_a_requests_password_stays_out_of_the_store_and_a_proxys_off_the_site(product, serve):
    (product.folder / "own.py").write_text(f"""
from scrapy import Request
from intranet_crawler.spiders.intranet import IntranetSpider

class Own(IntranetSpider):
    name = "own"

    def parse_start_url(self, response):
        yield Request(response.urljoin("/a"), meta={{"http_pass": "{PASSWORD}"}})
        yield Request(response.urljoin("/b"), method="POST", body="user=me&pwd={PASSWORD}")
        yield Request(response.urljoin("/c"), headers={{"Proxy-Authorization": "{PASSWORD}"}})
""")
    site = serve({"*": html(text="page")})
    product.crawl(site, spider="own", SPIDER_MODULES="own")
    assert set(site.paths) == {"/", "/a", "/b", "/c"}
    assert not any("proxy-authorization" in hit.headers for hit in site.hits)
    assert PASSWORD.encode() not in stored_bytes(product) and b"dXNlcj1tZS" not in stored_bytes(product)


def test_a_tunnel_carries_the_proxys_header(product):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        heard = []

        def listen():
            connection, _ = proxy.accept()
            with connection:
                heard.append(connection.recv(9999))

        threading.Thread(target=listen, daemon=True).start()
        address = f"127.0.0.1:{proxy.getsockname()[1]}"
        headers = {"Proxy-Authorization": "Basic dTpw"}
        options = {"INTRANET_PROXY": f"http://{address}", "DEFAULT_REQUEST_HEADERS": headers, "DOWNLOAD_TIMEOUT": 2}
        product.crawl(f"https://{address}/", **options)
    assert heard[0].startswith(b"CONNECT") and b"Proxy-Authorization: Basic dTpw" in heard[0]


@pytest.mark.parametrize("slip", [["-s", "REDIS_URL={}", "-o", "pages.typo"], ["-s", "REDIS_URL", "{}"], ["{}"]])
def test_a_usage_error_shows_no_password(product, slip):
    url = f"redis://:{PASSWORD}@127.0.0.1:1"
    assert PASSWORD not in product.command("crawl", "intranet", *(word.format(url) for word in slip)).finish(2)


def test_a_csv_feed_holds_no_formula(product, serve):
    product.crawl(serve({"/": html(title="=1+1", text="a;@b")}), FEEDS={"pages.csv": {"format": "csv"}})
    (row,) = csv.DictReader((product.folder / "pages.csv").read_text().splitlines())
    assert (row["title"], row["text"], row["status"]) == ("'=1+1", "a;'@b", "200")


def test_a_script_reads_another_origin_only_with_its_leave_and_changes_nothing(product, serve, chromium):
    other = serve(
        {"/": html(), "/pay": "salaries", "/open": Reply("menu", headers={"Access-Control-Allow-Origin": "*"})}
    )
    script = f"""(async () => {{
        for (const url of ["{other.url}/pay", "/hop", "{other.url}/open", "/tasks/5/close"])
            document.body.append(await fetch(url).then(answer => answer.text()).catch(() => "no"), " ");
        await fetch("/api/visits", {{method: "POST"}});
    }})()"""
    site = serve({"/": f"<body><script>{script}</script>", "/hop": moved(other.url + "/pay")})
    product.crawl(site, other, INTRANET_SITES={site.url: {"render": True}})
    assert product.pages()[site.url + "/"]["text"] == "no no menu no"
    assert site.paths == ["/", "/hop"]


def test_a_section_of_a_script_built_page_is_not_opened_as_a_page(product, serve, chromium):
    script = """const name = location.hash.slice(2).split("?")[0];
        document.body.innerHTML = name
            ? `<h1 id=top><a href="#/${name}?id=top">${name}</a></h1><p>All about ${name}.`
            : "<a href='#/leave'>Leave</a>";"""
    site = serve({"/": f"<body><script>{script}</script>"})
    product.crawl(site, INTRANET_SITES={site.url: {"render": True}})
    assert site.paths == ["/", "/"]
    assert product.pages()[site.url + "/#/leave"]["page_kind"] == "content"


def test_a_login_does_not_open_a_landing_page_that_is_forbidden(product, serve, account):
    def login(hit):
        return moved("/desk", **{"Set-Cookie": "in=1"}) if hit.method == "POST" else FORM

    def page(hit):
        return html(text="inside") if "cookie" in hit.headers else moved("/login")

    site = serve({"/login": login, "*": page, "/robots.txt": "User-agent: *\nDisallow: /desk"})
    product.crawl(site, INTRANET_SITES={site.url: account | {"auth": "form", "login_url": site.url + "/login"}})
    assert product.pages()[site.url + "/"]["text"] == "inside"
    assert "/desk" not in site.paths


def test_remove_takes_the_plain_copies_with_it(product, serve):
    paths = ["/hr", "/hr/pay.txt", "/hrm", "/v?id=7", "/v?id=70"]
    site = serve({"/": html(*paths), "*": lambda hit: html(text=words(hit.path))})
    product.crawl(site, INTRANET_FILES_DIR="files")

    def left_after(path, *flags):
        product.command("remove", site.url + path, *flags, "-s", "INTRANET_FILES_DIR=files").finish()
        return sorted(path.name for path in (product.folder / "files").rglob("*") if path.is_file())

    assert left_after("/hr") == ["@index.html", "hrm@.html", "v@id=7.html", "v@id=70.html"]
    assert left_after("/v?id=7", "--copies") == ["@index.html", "hrm@.html", "v@id=70.html"]
    assert left_after("/", "--copies") == []
