"""Where the store shows why a crawl found one page or is slow, the log, the summary, `why` and `status` say so."""

import time

import pytest

from intranet_crawler.output.summary import summarize
from intranet_crawler.store.reports.dead_ends import dead_ends
from intranet_crawler.store.reports.slow_servers import slow_servers
from tests.commands.stores import LAB, WIKI
from tests.support.product import wait_for
from tests.support.site import Reply, binary_tree, html, moved, words

ELSEWHERE = "http://other.corp.example"  # no target covers it, so it is not even looked up
FRONT = html("/a", "/b", title="Home", text=words("front"))


def robots(text):
    return Reply("User-agent: *\n" + text, type="text/plain")


DEAD_ENDS = [
    ({"/": Reply("Forbidden", 403)}, "answered 403; it may need a login"),
    ({}, "answered 404; if the site is in a folder"),
    ({"/": FRONT, "*": Reply("Forbidden", 403)}, "/a: the server answered 403"),
    ({"/": moved(ELSEWHERE + "/home")}, f"redirects to {ELSEWHERE}/home: no target covers"),
    ({"/": f'<meta http-equiv="refresh" content="0; url={ELSEWHERE}/">'}, f"no target covers {ELSEWHERE}"),
    ({"/": html(ELSEWHERE + "/a", "/logo.png", "mailto:it@corp.example")}, f"no target covers {ELSEWHERE}"),
    ({"/": FRONT, "/robots.txt": robots("Allow: /$\nDisallow: /")}, "Disallow: /; only its owner"),
    ({"/": '<meta name="robots" content="nofollow">' + FRONT}, "page_directives"),
    ({"/": '<title>Sign in</title><form><input name="u"><input type="password"></form>'}, 'auth = "form"'),
    ({"/": Reply("No", 401, headers={"WWW-Authenticate": 'Basic realm="x"'})}, 'auth = "basic"'),
    ({"/": '<title>App</title><div id="app"></div><script src="/app.js"></script>'}, "without JavaScript"),
    ({"/": "<title>Welcome to nginx!</title><h1>Welcome to nginx!</h1>"}, "default page"),
    ({"/": html(text=words("alone"))}, "links to no other page"),
]


def test_each_dead_end_is_named_and_healthy_sites_are_not(product, serve):
    expected = {serve(routes).url: cause for routes, cause in DEAD_ENDS}
    in_a_folder = serve({"/hr/": FRONT})
    expected[in_a_folder.url] = "the targets cover only /hr/"
    healthy = serve(binary_tree(3))
    portal = serve({"/": html(healthy.url + "/", text=words("portal"))})
    moved_away = serve({"/": moved(healthy.url + "/")})
    one_file = serve({"/notes.txt": Reply(words("notes"), type="text/plain")})
    fronts = [origin for origin in expected if origin != in_a_folder.url]

    log = product.crawl(*fronts, in_a_folder.url + "/hr/", healthy, portal, moved_away, one_file.url + "/notes.txt")

    found = {server["origin"]: server["cause"] for server in product.read(dead_ends, 1)}
    assert found.keys() == expected.keys()
    assert {origin: found[origin] for origin, cause in expected.items() if cause not in found[origin]} == {}
    assert f"{len(expected) - 2} servers gave one page or none:" in log  # logins and scripts have their own lines
    assert "answered 403; it may need a login" in product.why(fronts[0] + "/staff")["detail"]
    assert "no crawled page or sitemap links to it" in product.why(healthy.url + "/staff")["detail"]


def test_the_log_does_not_wait_for_the_end_of_the_crawl(product, serve):
    forbidden = serve({"/": Reply("Forbidden", 403)})
    delaying = serve({"/robots.txt": robots("Crawl-delay: 36")})
    run = product.start(forbidden, delaying)
    wait_for(lambda: "is slow" in run.log and "one page or none" in run.log, "the advice")
    run.terminate()
    during, _, summary = run.finish().partition("\nFound ")
    for text in (during, summary):
        assert "Crawl-delay: 36, which costs 10 hours for every 1,000 pages" in text
        assert f"{forbidden.url}/: the server answered 403" in text


def test_the_log_says_how_long_a_long_sweep_takes(product, serve):
    sites = [serve({}) for _ in range(10)]
    run = product.start(*(site.target for site in sites), INTRANET_SWEEP_RATE=0.01)
    wait_for(lambda: "The sweep will take about" in run.log, "the estimate")
    assert " minutes, at an INTRANET_SWEEP_RATE" in run.log


def test_a_device_that_the_sweep_found_and_a_site_still_being_crawled_are_no_dead_ends(store):
    store.page(WIKI + "/", WIKI + "/queued", depth=0)
    store.page(LAB + "/", depth=0)
    store.server(LAB, kind="device", found_by="sweep")
    assert list(dead_ends(store.db, store.pass_id)) == []


def queue(store, origin, size):
    for number in range(size):
        store.url(f"{origin}/{number}")


def test_a_crawl_delay_is_priced_in_status_and_the_summary(scrapy, store):
    queue(store, WIKI, 360)
    store.server(WIKI, robots=b"User-agent: *\nCrawl-delay: 30")
    store.tally(WIKI, 0)
    for text in (scrapy("status").out, "\n".join(summarize(store.db))):
        assert f"{WIKI}: its robots.txt has Crawl-delay: 30" in text
        assert "the 360 URLs in its queue will take at least 3 hours" in text


@pytest.mark.parametrize(
    "rules", [b"User-agent: *\nCrawl-delay: 1", b"User-agent: otherbot\nCrawl-delay: 60\nDisallow: /"]
)
def test_a_delay_that_costs_little_or_is_not_ours_is_not_mentioned(store, rules):
    queue(store, WIKI, 100)
    store.server(WIKI, robots=rules)
    assert slow_servers(store.db, store.pass_id) == []


@pytest.mark.parametrize(
    ("gap", "status", "ms", "cause"),
    [
        (6, 200, 12_000, "it takes 12 seconds to answer; the 200 URLs in its queue will take at least 20 minutes"),
        (6, 429, 10, "100% of its latest requests failed or were told to wait"),
        (6, 200, 10, "its requests are 6 seconds apart; see DOWNLOAD_DELAY"),
        (0.1, 200, 10, None),
    ],
)
def test_a_slow_pace_is_put_down_to_its_cause(store, gap, status, ms, cause):
    queue(store, WIKI, 200)
    store.server(WIKI, robots=b"")
    store.request(WIKI + "/0", status, at=time.time() - 86_400)  # last night's run is no gap
    for number in range(20):
        store.request(f"{WIKI}/{number}", status, at=time.time() + number * gap)
    store.db.execute("UPDATE requests SET ms = ?", (ms,))
    causes = [server["cause"] for server in slow_servers(store.db, store.pass_id)]
    assert [cause in each for each in causes] == ([True] if cause else [])
