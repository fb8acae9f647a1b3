from itertools import pairwise

from tests.support.product import wait_for
from tests.support.site import Reply, binary_tree, html, moved, words

FORBID_X = "User-agent: *\nDisallow: /x"


def gaps(hits):
    return [later.at - earlier.at for earlier, later in pairwise(hits)]


def test_robots_txt_by_status_and_redirect(product, serve):
    def site_with(robots, **routes):
        return serve({"/": html("/x1", "/x2", "/y"), "/robots.txt": robots, "*": html(), **routes})

    outside = serve({"/robots.txt": ""})
    slow = site_with(Reply(FORBID_X, delay=0.7))
    missing = site_with(Reply(FORBID_X, status=404))
    failing = site_with(Reply(status=500))
    redirected = site_with(moved("/rules"), **{"/rules": FORBID_X})
    borrowing = site_with(moved(slow.url + "/robots.txt"))
    leaving = site_with(moved(outside.url + "/robots.txt"))
    signing_on = site_with(moved(outside.url + "/sso"))
    sites = slow, missing, failing, redirected, borrowing, leaving, signing_on
    product.crawl(*sites, CONCURRENT_REQUESTS_PER_DOMAIN=8)

    assert set(slow.paths) == set(borrowing.paths) == set(redirected.paths) - {"/rules"} == {"/", "/y"}
    assert set(missing.paths) == set(signing_on.paths) == {"/", "/x1", "/x2", "/y"}
    assert failing.paths == leaving.paths == outside.hits == []
    assert "Disallow: /x" in product.why(slow.url + "/x1")["detail"]
    assert product.reason(slow.url + "/x-never-linked") == "robots"
    assert product.why(failing.url + "/")["state"] == "waiting"
    assert outside.url in product.why(leaving.url + "/")["detail"]


def test_robots_txt_is_read_again_when_it_expires(product, serve):
    (product.folder / "short_lived.py").write_text(
        "from intranet_crawler.scope import robots\nfrom intranet_crawler.settings import *\nrobots.LIFETIME = 0.5\n"
    )
    product.env["SCRAPY_SETTINGS_MODULE"] = "short_lived"
    answers = iter([""])
    site = serve({"/robots.txt": lambda _: next(answers, FORBID_X), "/": Reply(html("/x"), delay=0.6), "/x": html()})
    product.crawl(site)
    assert site.paths == ["/"] and product.reason(site.url + "/x") == "robots"


def test_directives_in_pages_and_headers(product, serve):
    routes = {
        "/": html("/hidden", "/closed", "/file")
        + '<a rel="nofollow" href="/not1">x</a><a rel=nofollow href="/open">x</a>',
        "/hidden": '<meta name="robots" content="noindex">' + html("/open"),
        "/closed": '<meta name="intranet-crawler" content="nofollow">' + html("/not2"),
        "/file": Reply("plain words", type="text/plain", headers={"X-Robots-Tag": "noindex"}),
        "*": html(text="other"),
    }
    site = serve(routes)
    product.crawl(site)
    assert set(product.pages()) == site.urls(["/", "/closed", "/open"])
    assert [product.reason(site.url + p) for p in ("/hidden", "/not1", "/not2")] == ["noindex", "nofollow", "nofollow"]


def test_delays_and_connections(product, serve):
    delayed = serve({**binary_tree(4), "/robots.txt": "User-agent: *\nCrawl-delay: 0.3"})
    by_option = serve(binary_tree(4))
    wide = serve(binary_tree(40), delay=0.03)
    wider = serve(binary_tree(40), delay=0.1)
    refusals = [Reply(status=503, headers={"Retry-After": "2"})]
    busy = serve({"/": lambda _: refusals.pop() if refusals else html()})
    options = {by_option.url: {"delay": 0.3}, wider.url: {"concurrency": 4}}
    product.crawl(delayed, by_option, wide, wider, busy, INTRANET_SITES=options)

    assert min(gaps(delayed.hits)) >= 0.3 and min(gaps(by_option.hits)) >= 0.3
    assert (wide.peak, wider.peak) == (2, 4)
    assert gaps(busy.hits)[1] >= 2
    assert len(product.pages()) == 89


def test_ports_of_one_address_share_its_connections(product, serve):
    sites = [serve(binary_tree(15, tag), address="127.0.0.2", delay=0.1) for tag in "abc"]
    product.crawl(*sites)
    starts = sorted(hit.at for site in sites for hit in site.hits)
    assert min(third - first for first, third in zip(starts, starts[2:], strict=False)) >= 0.1


def test_a_long_retry_after_holds_for_the_next_run_too(product, serve):
    site = serve({"/": Reply(status=429, headers={"Retry-After": "7200"})})
    product.crawl(site)
    product.crawl(site)
    assert [hit.path for hit in site.hits] == ["/robots.txt", "/"]
    assert "asked us to wait" in product.why(site.url + "/")["detail"]


def test_errors_slow_the_crawl_and_a_broken_corner_does_not_end_it(product, serve):
    broken, sound = [f"/app/{n}" for n in range(5)], [f"/doc/{n}" for n in range(5)]
    site = serve(
        {"/": html(*broken, *sound), "*": lambda hit: Reply(words(hit.path), 502 if "app" in hit.path else 200)}
    )
    product.crawl(site, RETRY_TIMES=1, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert set(product.pages()) == site.urls(["/", *sound])
    assert product.reason(site.url + "/app/0") == "http-502" and site.paths.count("/app/0") == 2
    assert all(later.at - hit.at >= 0.1 for hit, later in pairwise(site.hits) if hit.status == 502)


def test_a_hanging_server_holds_up_neither_the_others_nor_a_stop(product, serve):
    hanging = serve({"/": html(*(f"/{n}" for n in range(50))), "*": Reply(delay=600)})
    healthy = serve(binary_tree(100))
    run = product.start(hanging, healthy, DOWNLOAD_TIMEOUT=600)
    wait_for(lambda: len(healthy.paths) == 100, "the healthy site")
    run.terminate()
    assert "Traceback" not in run.finish(seconds=60)
    assert healthy.urls() <= set(product.pages())
    assert product.why(hanging.url + "/0")["state"] == "queued"
