import hashlib
import sqlite3
from contextlib import closing

from intranet_crawler.store import records
from tests.support.product import wait_for
from tests.support.site import Reply, binary_tree, html, moved, words


def with_etags(pages):
    def answer(hit):
        page = pages.get(hit.path)
        if not isinstance(page, str):
            return page
        tag = hashlib.sha256(page.encode()).hexdigest()
        return Reply(status=304) if hit.headers.get("if-none-match") == tag else Reply(page, headers={"ETag": tag})

    return {"*": answer}


def changes_since(product, pages):
    last = max(page["seq"] for page in pages.values())
    return {row["url"]: row.get("deleted", False) for row in product.read(records.changes, last)}


def test_only_changes_are_downloaded_and_only_the_sites_word_removes_a_page(product, serve):
    pages = binary_tree(31) | {"/n31": html("/orphan", "/dead-orphan"), "/orphan": words(1), "/dead-orphan": words(2)}
    site = serve(with_etags(pages))
    product.crawl(site)
    before = product.pages()

    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /n16"
    pages |= {
        "/n17": None,
        "/n18": '<meta name="robots" content="noindex">',
        "/n19": moved("/n20"),
        "/n2": Reply(status=500),
        "/n31": html("/new"),
        "/new": words(3),
        "/dead-orphan": Reply(status=410),
    }
    site.hits.clear()
    product.crawl(site, RETRY_TIMES=0)

    assert {hit.path for hit in site.hits if hit.status == 200} == {"/robots.txt", "/n18", "/n31", "/new"}
    left = dict.fromkeys(site.urls(["/n16", "/n17", "/n18", "/n19", "/dead-orphan"]), True)
    assert changes_since(product, before) == left | dict.fromkeys(site.urls(["/n31", "/new"]), False)
    assert site.urls(["/n2", "/n4", "/orphan"]) <= set(product.pages())
    assert product.why(site.url + "/n17")["state"] == "gone"


def test_an_unchanged_site_changes_nothing_and_the_store_does_not_grow(product, serve):
    site = serve(binary_tree(200))

    def size_after_a_pass(**options):
        product.crawl(site, INTRANET_LOG_DAYS=1e-9, **options)
        with closing(sqlite3.connect(product.store)) as db:
            return db.execute(
                "SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count"
            ).fetchone()

    first = size_after_a_pass()
    before = product.pages()
    assert size_after_a_pass() <= first
    assert size_after_a_pass(INTRANET_REFETCH=1) <= first
    assert changes_since(product, before) == {}


def test_later_passes_go_no_further_into_a_trap(product, serve):
    def month(hit):
        n = int(hit.path.split("/")[2]) if hit.path != "/" else 0
        days = [f"/cal/{n}/day/{day}" for day in range(1, 29)]
        return html(f"/cal/{n + 1}", f"/cal/{n - 1}", *days, text=f"Month {n}: no events")

    site = serve({"*": month})
    assert "in traps" in product.crawl(site, INTRANET_TRAP_PATIENCE=30)
    first = len(product.pages())
    for _ in range(4):
        product.crawl(site, INTRANET_TRAP_PATIENCE=30)
    # Where the verdict falls depends on the order of answers, so a pass may finish a month that the last one began.
    assert first <= len(product.pages()) < first + 60 < 200


def test_an_outage_removes_nothing_until_pages_expire_and_other_targets_are_left_alone(product, serve):
    down, notice, other = (serve(binary_tree(5, tag)) for tag in ("down", "notice", "other"))
    product.crawl(down, notice, other)
    before = set(product.pages())
    down.stop()
    notice.routes = {"/closed": html(text="Closed for maintenance"), "*": moved("/closed")}
    product.crawl(down, notice)
    assert before <= set(product.pages())
    product.crawl(down, INTRANET_EXPIRE_DAYS=1e-9)
    down.start()
    assert before - set(product.pages()) == down.urls()
    assert product.reason(down.url + "/n2") == "expired"


def test_a_site_that_forbids_everything_leaves_the_store_copies_and_all(product, serve):
    site = serve({"/": html("/a", "/b", "/c?x=1"), "*": html(text="the same")})
    product.crawl(site)
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /"
    product.crawl(site)
    assert product.pages() == {}


def test_a_page_that_starts_to_demand_a_login_is_hidden(product, serve):
    site = serve(
        {"/": html("/a", "/b", "/c"), **{path: html(title=path, text=words(path)) for path in ("/a", "/b", "/c")}}
    )
    product.crawl(site)
    form = "<title>Sign in</title><form><input name=u><input type=password name=p></form>"
    challenge = Reply(status=401, headers={"WWW-Authenticate": "NTLM"})
    site.routes |= {"/a": challenge, "/b": moved("/login?next=/b"), "/c": form, "/login": form}
    product.crawl(site)
    pages = product.pages()
    for path in ("/a", "/b", "/c"):
        assert (pages[site.url + path]["access"], pages[site.url + path]["title"]) == ("login", path)
        assert product.reason(site.url + path) == "login-required"
    assert product.hosts()[site.url]["login_required"]


def test_remove_takes_effect_in_mid_crawl(product, serve):
    kept, removed = serve(binary_tree(150, "kept"), delay=0.05), serve(binary_tree(2000, "removed"), delay=0.02)
    run = product.start(kept, removed)
    wait_for(lambda: len(removed.paths) > 30, "the crawl")
    product.command("remove", removed.url + "/").finish()
    run.finish()
    assert set(product.pages()) == kept.urls()
    assert len(removed.paths) < 2000


def test_watch_starts_new_passes_until_it_is_stopped(product, serve):
    site = serve({"/": html(text="first")})
    run = product.start(site, watch=0.5)
    wait_for(lambda: site.paths, "the first pass")
    site.routes |= {"/": html("/later"), "/later": html(text="later")}
    wait_for(lambda: site.paths.count("/later") >= 2, "two more passes")
    run.terminate()
    assert "Traceback" not in run.finish()
    assert set(product.pages()) == site.urls()


def test_taking_publish_away_hides_a_site_even_while_it_sleeps(product, serve):
    site = serve(binary_tree(3))
    product.env["TOKEN"] = "a token of some length"
    login = {"auth": "header", "header_name": "X-Token", "password_env": "TOKEN"}
    product.crawl(site, INTRANET_SITES={site.url: login | {"publish": True}})
    assert [page["published"] for page in product.pages().values()] == [True] * 3
    site.stop()
    product.crawl(site, INTRANET_SITES={site.url: login})
    site.start()
    assert [page["published"] for page in product.pages().values()] == [False] * 3


def test_a_watch_that_is_stopped_between_passes_does_not_repeat_its_summary(product, serve):
    run = product.start(serve({"/": "Start"}), watch=600)
    wait_for(lambda: "The next pass starts" in run.log, "the end of the pass")
    run.terminate()
    assert run.finish().count("Found 1 page") == 1
