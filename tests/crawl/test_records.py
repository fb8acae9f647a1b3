import json
import socket
import threading
import time

from tests.support.site import Reply, binary_tree, html, moved, words


def test_a_record_holds_what_a_reader_sees_and_the_feed_has_the_same(product, serve):
    front = (
        '<title>Lab  hours</title><script>x()</script><p><i>O</i>pen<p>daily <a href="b#x">B</a><a href="tel:1">T</a>'
    )
    site = serve({"/": front, "/b": html("/", "/lost", text=words(1))})
    log = product.crawl(site, FEEDS={"feed.jsonl": {"format": "jsonlines"}}, INTRANET_CONTACT="ops@corp.example")

    pages = product.pages()
    assert set(pages) == site.urls()
    first, second = pages[site.url + "/"], pages[site.url + "/b"]
    assert (first["title"], first["text"]) == ("Lab hours", "Open\ndaily BT")
    assert first["links"] == [
        {"url": site.url + "/b", "kind": "internal", "text": "B"},
        {"url": "tel:1", "kind": "other", "text": "T"},
    ]
    assert (second["depth"], second["referrer"], second["access"]) == (1, site.url + "/", "public")
    feed = {row["url"]: row for row in map(json.loads, (product.folder / "feed.jsonl").read_text().splitlines())}
    assert {url: row | {"fetched_at": ""} for url, row in feed.items()} == {
        url: row | {"fetched_at": ""} for url, row in pages.items()
    }
    assert product.why(site.url + "/lost")["path"] == [site.url + path for path in ("/", "/b", "/lost")]
    assert site.hits[0].path == "/robots.txt"
    assert site.hits[0].headers["user-agent"].endswith("(+ops@corp.example)")
    assert "Found 2 pages" in log and len(log.splitlines()) < 15


def test_order_is_breadth_first_and_the_depth_limit_has_its_reason(product, serve):
    site = serve(binary_tree(63))
    product.crawl(site, CONCURRENT_REQUESTS_PER_DOMAIN=1, DEPTH_LIMIT=4)
    depths = [int(path[2:] or 1).bit_length() - 1 for path in site.paths]
    assert depths == sorted(depths) and len(depths) == 31
    assert product.reason(site.url + "/n32") == "depth"


def test_a_shorter_way_found_later_lowers_depths_and_lifts_the_limit(product, serve):
    chain = serve({"/": html("/1"), **{f"/{n}": html(f"/{n + 1}", text=words(n)) for n in range(1, 5)}})

    def shortcut(_):
        return Reply(html(chain.url + "/2"), delay=1.5)

    late = serve({"/": shortcut})
    product.crawl(chain, late, DEPTH_LIMIT=3)
    depths = {url: page["depth"] for url, page in product.pages().items()}
    assert [depths[f"{chain.url}/{n}"] for n in (1, 2, 3, 4)] == [1, 1, 2, 3]


def test_nothing_outside_the_scope_is_contacted(product, serve):
    outside = serve({"/": html()})
    links = [
        outside.url,
        "/hr/out",
        "/it/",
        "/hr/old/a",
        "/hr/draft",
        "file:///etc/hostname",
        "/hr/logout",
        "/hr/a.mp4",
    ]
    site = serve({"/hr/": html(*links), "/hr/out": moved(outside.url + "/x"), "*": html()})
    product.env["http_proxy"] = outside.url
    product.crawl(site.url + "/hr/", exclude=site.url + "/hr/old/", deny="draft")

    assert outside.hits == [] and site.paths == ["/hr/", "/hr/out"]
    reasons = [
        product.reason(site.url + path) for path in ("/it/", "/hr/old/a", "/hr/draft", "/hr/logout", "/hr/a.mp4")
    ]
    assert reasons == ["out-of-scope", "excluded", "denied", "action", "media"]
    assert product.reason(outside.url + "/x") == "out-of-scope"


def test_redirects_gates_and_loops(product, serve):
    def gate(hit):
        return html(text="inside") if "seen=1" in hit.headers.get("cookie", "") else moved("/stamp")

    site = serve(
        {
            "/": html("/a", "/tick", "/gate", "/on/0", "/shop"),
            "/a": moved("/b", 301),
            "/b": html(text="b"),
            "/tick": moved("/tock"),
            "/tock": moved("/tick"),
            "/gate": gate,
            "/stamp": moved("/gate", **{"Set-Cookie": "seen=1"}),
            "/shop": moved("/shop;jsessionid=0A1B2C"),
            "/shop;jsessionid=0A1B2C": html(text="shop"),
            "*": lambda hit: moved(f"/on/{int(hit.path[4:]) + 1}"),
        }
    )
    product.crawl(site, REDIRECT_MAX_TIMES=5)
    pages = product.pages()
    assert set(pages) == site.urls(["/", "/b", "/gate", "/shop"])
    assert pages[site.url + "/b"]["depth"] == 1
    assert [product.reason(site.url + path) for path in ("/a", "/tick", "/on/0")] == [
        "redirect",
        *["redirect-loop"] * 2,
    ]


def test_a_dripping_body_and_a_huge_one_end_with_their_reasons(product, serve):
    listener = socket.create_server(("127.0.0.9", 0))

    def drip():
        with listener:
            for answer in (b"HTTP/1.0 404 No\r\n\r\n", b"HTTP/1.0 200 OK\r\n\r\n", b"HTTP/1.0 404 No\r\n\r\n"):
                with listener.accept()[0] as client:
                    client.recv(4096)
                    client.sendall(answer)
                    for _ in range(100 if b"200" in answer else 0):
                        time.sleep(0.1)
                        try:
                            client.send(b"x")
                        except OSError:
                            break

    threading.Thread(target=drip, daemon=True).start()
    dripping = f"http://127.0.0.9:{listener.getsockname()[1]}/"
    site = serve({"/": html("/huge", "/cut"), "/huge": "x" * 200_000, "/cut": "<html><head><meta"})
    product.crawl(site, dripping, DOWNLOAD_TIMEOUT=1, DOWNLOAD_MAXSIZE=100_000, RETRY_TIMES=0)
    assert (product.reason(dripping), product.reason(site.url + "/huge")) == ("error", "too-large")
    assert set(product.pages()) == site.urls(["/", "/cut"])


def test_sitemaps_find_unlinked_pages_and_their_nesting_ends(product, serve):
    def index(hit):
        deeper = f"{site.url}/map{int(hit.path[4:]) + 1}"
        return Reply(f"<sitemapindex><sitemap><loc>{deeper}</loc></sitemap></sitemapindex>", type="text/xml")

    site = serve({"/": html(), "/lone": html(text="lone"), "*": index})
    site.routes["/robots.txt"] = "Sitemap: /map0"
    site.routes["/sitemap.xml"] = f"<urlset><url><loc>{site.url}/lone</loc></url></urlset>"
    product.crawl(site)
    assert set(product.pages()) == site.urls(["/", "/lone"])
    assert product.reason(site.url + "/map6") == "depth"


def test_a_page_that_stands_in_for_a_sitemap_is_still_a_page(product, serve):
    routes = {"/": html("/a"), "/a": html("/overview", text="a"), "/overview": html("/b", text="all"), "/b": "b"}
    site = serve({**routes, "/sitemap.xml": moved("/overview")})
    product.crawl(site)
    assert set(product.pages()) == site.urls()


def test_copies_point_at_one_original(product, serve):
    text = words("article", 200)
    routes = {
        "/print": html(text=text + " printed today") + '<link rel="canonical" href="/article">',
        "/article": html(text=text),
        "/copy": html(text=text),
        "/other": html(text=words("other", 200)) + '<link rel="canonical" href="/article">',
    }
    site = serve({"/": html(*routes, "/article?utm_source=x", "/%61rticle"), **routes})
    product.crawl(site, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    originals = {url.removeprefix(site.url): page["duplicate_of"] for url, page in product.pages().items()}
    article = site.url + "/article"
    assert originals == {"/": None, "/article": None, "/other": None, "/print": article, "/copy": article}

    site.routes["/article"] = None
    product.crawl(site)
    pages = product.pages()
    assert [pages[site.url + path]["duplicate_of"] for path in ("/print", "/copy")].count(None) == 1


def test_case_is_folded_only_where_the_server_ignores_it(product, serve):
    spellings = [f"/{case(name)}" for name in ("news", "staff", "rooms", "forms") for case in (str.lower, str.upper)]

    def site_with(fold):
        return serve({"/": html(*spellings), "*": lambda hit: Reply(html(text=words(fold(hit.path))), delay=0.05)})

    ignoring, minding = site_with(str.lower), site_with(str)
    product.crawl(ignoring, minding, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert set(minding.paths) == {"/", *spellings}
    assert "/FORMS" not in ignoring.paths and product.why(ignoring.url + "/FORMS")["state"] == "fetched"


def test_keywords_go_to_the_topic_first_and_still_reach_what_is_hidden(product, serve):
    def section(name, label):
        links = lambda n: "".join(f'<a href="/{name}{c}">{label}</a>' for c in (2 * n, 2 * n + 1) if c < 32)  # noqa: E731
        return {f"/{name}{n}": f"<title>{label}</title><p>{label} {words((name, n))}{links(n)}" for n in range(1, 32)}

    front = '<a href="/a1">canteen</a><a href="/b1">parking</a><a href="/c1">laser safety</a>'
    site = serve(
        {"/": front, **section("a", "canteen"), **section("b", "parking"), **section("c", "laser safety")}, delay=0.02
    )
    product.crawl(site, keywords="lasers,safety", CONCURRENT_REQUESTS_PER_DOMAIN=1)
    early = site.paths[:36]
    assert sum(path.startswith("/c") for path in early) >= 25 and "/a1" in early
    pages = product.pages()
    assert set(pages) == site.urls()
    assert pages[site.url + "/c9"]["score"] > pages[site.url + "/a9"]["score"] == 0


def test_one_nofollow_link_does_not_bar_the_canonical_url(product, serve):
    site = serve({"/": "<link rel=canonical href=/home>Hello <a href=/x rel=nofollow>x</a>", "/home": "Welcome"})
    product.crawl(site)
    assert site.paths == ["/", "/home"]
