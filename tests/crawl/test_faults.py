import resource
import signal
import sqlite3
from contextlib import closing
from textwrap import dedent

import pytest

from tests.support.product import wait_for
from tests.support.site import binary_tree, html, words


def test_kills_lose_nothing(product, serve):
    site = serve(binary_tree(400), delay=0.02)
    for hits, stop in ((80, signal.SIGKILL), (160, signal.SIGINT), (240, signal.SIGKILL)):
        run = product.start(site)
        wait_for(lambda hits=hits: len(site.hits) > hits, "more requests")
        run.send_signal(stop)
        run.wait(60)
    assert "Resuming pass 1" in product.crawl(site)
    assert set(product.pages()) == site.urls()
    assert len(site.paths) < 600


def test_a_page_count_limit_stops_cleanly_and_the_same_command_goes_on(product, serve):
    site = serve(binary_tree(60), delay=0.01)
    product.crawl(site, CLOSESPIDER_PAGECOUNT=20)
    assert 10 < len(product.pages()) < 50
    product.crawl(site)
    assert sorted(site.paths) == sorted(site.routes)


def test_a_full_disk_is_exit_1_and_the_next_run_resumes(product, serve):
    routes = {f"/{n}": html(text=words(n, 3000)) for n in range(100)}
    site = serve({"/": html(*routes), **routes}, delay=0.02)

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    run = product.command("crawl", "intranet", "-a", f"targets={site.url}", preexec_fn=limit_file_size)
    log = run.finish(status=1)
    assert "crawl.db" in log.splitlines()[-1] and "Traceback" not in log
    with closing(sqlite3.connect(product.store)) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    product.crawl(site)
    assert set(product.pages()) == site.urls()


def test_a_second_crawl_of_one_store_is_refused(product, serve):
    site = serve(binary_tree(200), delay=0.3)
    first = product.start(site)
    wait_for(lambda: site.paths, "the first crawl")
    assert "another crawl" in product.start(site).finish(status=1)
    assert first.poll() is None


def test_a_file_that_is_not_a_store_is_left_alone(product, serve):
    product.store.write_text("shopping list\n" * 100)
    assert "not an intranet-crawler store" in product.start(serve({})).finish(status=1)
    assert product.store.read_text() == "shopping list\n" * 100


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["-a", "targets=127.0.0.1/40"], "127.0.0.1/40"),
        (["-a", "targets=localhost:1", "-a", "targets=localhost:2"], "twice"),
        (["-a", "target=localhost:1"], "did you mean targets"),
        (["-a", "targets=localhost:1", "-s", "INTRANET_SETTINGS=absent.toml"], "absent.toml"),
        (["-a", "targets=localhost:1", "-s", "LOG_LEVEL=loud"], "loud"),
        (["-a", "targets=localhost:1", "-s", 'ITEM_PIPELINES={"absent.Pipeline": 1}'], "absent"),
    ],
)
def test_a_mistake_is_one_line_and_exit_2(product, arguments, named):
    (line,) = product.command("crawl", "intranet", *arguments).finish(status=2).splitlines()
    assert named in line


def test_targets_that_all_fail_are_said_so(product, serve):
    site = serve({})
    site.stop()
    log = product.crawl(site)
    site.start()
    assert "answer" in log and site.url in log
    assert product.why(site.url + "/")["state"] == "waiting"


def test_a_download_that_is_abandoned_before_it_begins_is_given_back(product, serve):
    (product.folder / "hasty.py").write_text(
        dedent("""
        from intranet_crawler.components.downloader import LeaseDownloader

        class Hasty(LeaseDownloader):
            fetches = 0

            def fetch(self, request, spider=None):
                download = super().fetch(request)
                self.fetches += 1
                if self.fetches == 6:
                    self.abandon_all()
                return download
        """)
    )
    site = serve(binary_tree(10), delay=0.01)
    product.start(site, DOWNLOADER="hasty.Hasty").finish(seconds=30)
    assert set(product.pages()) == site.urls()


def test_a_crawl_without_the_spiders_name_says_so(product):
    assert product.command("crawl", "-a", "dry_run=1").finish(status=2).startswith("error: name the spider")


def test_two_patterns_are_not_to_be_joined_with_a_comma(product):
    assert "join its values with |" in product.command("crawl", "intranet", "-adeny=a", "-adeny=b").finish(status=2)
