"""Real processes: a `watch` whose settings are edited, and `recrawl` with a crawl and without."""

import json
import signal

from intranet_crawler.store.reports.health import problems
from intranet_crawler.store.reports.status import status
from tests.support.product import wait_for
from tests.support.site import Reply, binary_tree, html

LOGIN = {"auth": "basic", "user": "crawler", "password_env": "WIKI_PASSWORD"}


def test_a_watch_follows_its_settings_and_lists(product, serve):
    first, second = serve(binary_tree(3, "first")), serve(binary_tree(3, "second"))
    targets, file = product.folder / "targets.txt", product.folder / "settings.toml"
    targets.write_text(f"{first.url}\n")
    whole = 'INTRANET_TARGETS = "@targets.txt"\n'
    file.write_text(whole)
    run = product.start(watch=3600, INTRANET_SETTINGS=file)
    wait_for(lambda: "The next pass" in run.log, "the first pass")

    file.write_text("INTRANET_TARGETS = [")
    wait_for(lambda: product.read(status)["settings"], "the mistake")
    assert [problem["problem"] for problem in product.read(problems)] == ["settings"]

    targets.write_text(f"{first.url}\n{second.url}\n")
    file.write_text(whole + "CONCURRENT_REQUESTS = 7\n")
    wait_for(lambda: len(product.pages()) == 6, "the new target")
    assert product.read(status)["settings"] == ["The change to CONCURRENT_REQUESTS needs a restart"]

    file.write_text(whole + f'[INTRANET_SITES."{first.url}"]\npublish = false\n')
    run.send_signal(signal.SIGHUP)
    wait_for(lambda: sum(page["published"] for page in product.pages().values()) == 3, "the restriction")

    first.routes["/n2"] = html(title="Mended")
    answer = json.loads(product.command("recrawl", first.url + "/n2", "--json").finish())
    assert answer["url"] == first.url + "/n2"
    wait_for(lambda: product.pages()[first.url + "/n2"]["title"] == "Mended", "the recrawl")
    assert sorted(first.paths) == ["/", "/n2", "/n2", "/n3"]
    run.terminate()
    assert "Traceback" not in run.finish()


def test_without_a_crawl_recrawl_fetches_as_the_last_one_did(product, serve):
    pages = binary_tree(3)
    challenge = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="wiki"'})
    site = serve({"*": lambda hit: pages.get(hit.path) if "authorization" in hit.headers else challenge})
    product.env["WIKI_PASSWORD"] = "letmein"
    product.crawl(site, INTRANET_SITES={site.url: LOGIN | {"publish": True}}, INTRANET_CONTACT="it@corp.example")
    assert b"letmein" not in product.store.read_bytes()
    pages["/n2"] = html(title="Mended")
    site.hits.clear()

    del product.env["WIKI_PASSWORD"]
    assert "WIKI_PASSWORD" in product.command("recrawl", site.url + "/n2").finish(2)
    assert site.hits == [] and product.read(status)["recrawls"]

    product.env["WIKI_PASSWORD"] = "letmein"
    feed = product.folder / "feed.jsonl"
    feeds = json.dumps({str(feed): {"format": "jsonl"}})
    said = product.command("recrawl", site.url + "/n2", "-s", f"FEEDS={feeds}", "-s", "INTRANET_WATCH=5").finish()
    assert said.startswith(site.url) and "Mended" in said and "to everyone" in said and not feed.exists()
    assert set(site.paths) == {"/n2"}
    assert all("it@corp.example" in hit.headers["user-agent"] for hit in site.hits)


def test_recrawl_does_not_store_a_page_without_the_crawls_pipeline(product, serve):
    site = serve(binary_tree(1))
    (product.folder / "ours.py").write_text("class Redact:\n    def process_item(self, item):\n        return item\n")
    product.crawl(site, ITEM_PIPELINES={"ours.Redact": 100})
    assert "ours.Redact in ITEM_PIPELINES" in product.command("recrawl", site.url).finish(2)


def test_a_long_recrawl_gives_way_to_a_crawl(product, serve):
    site = serve(binary_tree(8))
    product.crawl(site)
    site.hits.clear()
    recrawl = product.command("recrawl", site.url, "--folder", "-s", "DOWNLOAD_DELAY=4")
    wait_for(lambda: site.paths, "the recrawl")
    product.crawl(site)
    recrawl.finish()
    assert set(site.paths) == set(site.routes) and product.read(status)["recrawls"] == []
