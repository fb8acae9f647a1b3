import shlex
import threading

import pytest

from tests.commands.stores import LAB, WIKI
from tests.support.product import wait_for
from tests.support.site import html


def test_a_folder_goes_and_its_neighbours_stay(rows, store):
    for path in ("/hr", "/hr/pay", "/hrm"):
        store.page(WIKI + path, LAB + "/")
    store.url(WIKI + "/hr/queued")
    seq = rows("status")[0]["seq"]
    assert rows("remove", WIKI + "/hr")[0]["deleted"] == 2
    assert [row["url"] for row in rows("export", "pages")] == [WIKI + "/hrm"]
    assert [row["source"] for row in rows("export", "links")] == [WIKI + "/hrm"]
    assert {row["url"] for row in rows("export", "pages", "--after", seq)} == {WIKI + "/hr", WIKI + "/hr/pay"}
    assert rows("why", WIKI + "/hr/queued")[0].items() >= {"state": "skipped", "reason": "removed"}.items()
    assert WIKI in [row["url"] for row in rows("hosts")]


def test_a_copy_elsewhere_takes_the_place_of_a_removed_original(rows, store):
    for url in (WIKI + "/a", LAB + "/copy"):
        store.page(url, text="the same words about travel expenses " * 20)
    rows("remove", "wiki.corp.example")
    assert [(row["url"], row["duplicate_of"]) for row in rows("export", "pages")] == [(LAB + "/copy", None)]
    assert [row["url"] for row in rows("hosts")] == [LAB]


def test_an_alias_takes_its_site_under_every_name_but_not_the_neighbour_on_its_address(rows, store):
    wiki = store.server(WIKI, address="192.0.2.7")
    for alias in ("http://docs", "http://kb", "http://192.0.2.7"):
        store.server(alias, address="192.0.2.7", alias_of=wiki)
    store.server("http://neighbour", address="192.0.2.7")
    store.page(WIKI + "/")
    store.page("http://neighbour/")
    rows("remove", "docs")
    assert {row["pattern"] for row in rows("remove", "--list")} == {"docs", "http://kb/", WIKI + "/"}
    assert [row["url"] for row in rows("export", "pages")] == ["http://neighbour/"]
    rows("remove", "--undo", "DOCS")
    assert rows("remove", "--list") == []


def test_undo_leaves_other_removals_in_force(rows, store):
    store.page(WIKI + "/a")
    store.page(WIKI + "/hr/pay")
    rows("remove", WIKI + "/hr/")
    rows("remove", "wiki.corp.example")
    rows("remove", "--undo", "wiki.corp.example")
    assert [row["pattern"] for row in rows("remove", "--list")] == [WIKI + "/hr/"]
    assert "undone" in rows("why", WIKI + "/a")[0]["detail"]
    assert "undone" not in rows("why", WIKI + "/hr/pay")[0]["detail"]


def test_a_running_crawl_keeps_out_and_a_later_one_returns_after_undo(product, serve):
    removed = threading.Event()

    def slow(hit):
        removed.wait(60)
        return html("/hr/late", text="on its way while the folder was removed")

    site = serve({"/": html("/hr/early"), "/hr/early": html("/hr/slow"), "/hr/slow": slow, "/hr/late": html()})
    crawl = product.start(site)
    wait_for(lambda: "/hr/slow" in site.paths, "the crawl to be inside the folder")
    product.command("remove", site.url + "/hr/").finish()
    removed.set()
    crawl.finish()
    assert set(product.pages()) == {site.url + "/"}
    assert "/hr/late" not in site.paths
    product.command("remove", "--undo", site.url + "/hr/").finish()
    product.crawl(site)
    assert set(product.pages()) == site.urls()


def test_matching_urls_go_from_every_site_and_stay_out_until_undone(rows, store):
    junk = [LAB + "/a?view=print", WIKI + "/a?view=print"]
    for url in (*junk, WIKI + "/a"):
        store.page(url)
    assert rows("remove", "--match", r"\?view=", "--dry-run")[0]["urls"] == junk
    assert (len(rows("export", "pages")), rows("remove", "--list")) == (3, [])
    assert rows("remove", "--match", r"\?view=")[0]["deleted"] == 2
    assert [row["url"] for row in rows("export", "pages")] == [WIKI + "/a"]
    assert [(row["pattern"], row["regex"]) for row in rows("remove", "--list")] == [(r"\?view=", True)]
    assert rows("why", WIKI + "/new?view=x")[0]["reason"] == "removed"
    rows("remove", "--undo", "--match", r"\?view=")
    assert rows("why", WIKI + "/new?view=x")[0]["reason"] is None
    assert "undone" in rows("why", junk[0])[0]["detail"]


def test_the_undo_command_that_is_shown_can_be_run(rows, scrapy, store):
    shown = scrapy("remove", "--match=-print$").out.split("`")[1]
    assert rows(*shlex.split(shown)) == [{"undone": ["-print$"]}]


@pytest.mark.parametrize(
    "words", [("--match", "("), ("--match", ""), ("--match", "a", "b"), ("--undo", "--match", "a")]
)
def test_a_mistaken_match_removes_nothing(rows, scrapy, store, words):
    store.page(WIKI + "/a")
    assert scrapy("remove", *words).status == 2
    assert len(rows("export", "pages")) == 1
