import gzip
import subprocess
import sys
import threading

import pytest

from tests.sinks.test_metrics import scrape
from tests.support.product import wait_for
from tests.support.serving import free_port
from tests.support.site import Reply, binary_tree, html, moved, words


def test_every_output_follows_one_crawl(product, serve, search_server):
    finish = threading.Event()

    def last(hit):
        finish.wait(60)
        return html(text="the last page")

    packed = {"Content-Encoding": "gzip", "Set-Cookie": "session=s3cret"}
    site = serve(
        {
            "/": Reply(gzip.compress(html("/old", "/lost", text="front page").encode()), headers=packed),
            "/old": moved("/last"),
            "/last": last,
            "/robots.txt": Reply("User-agent: *", type="text/plain"),
        }
    )
    port = free_port()
    run = product.start(
        site,
        INTRANET_OPENSEARCH_URL=search_server.url,
        INTRANET_METRICS_PORT=port,
        INTRANET_WARC_DIR="warc",
        INTRANET_FILES_DIR="files",
    )
    wait_for(search_server.urls, "the first page to be indexed in mid-crawl")
    wait_for(lambda: scrape(port)["intranet_pages",] == 1, "the metrics to count it")
    finish.set()
    assert "Traceback" not in run.finish()

    assert search_server.urls() == site.urls(["/", "/last"])
    copies = {file.name: file.read_text() for file in (product.folder / "files").glob("*/*")}
    assert set(copies) == {"@index.html", "last@.html"}
    assert "front page" in copies["@index.html"]
    (warc,) = (product.folder / "warc").iterdir()
    subprocess.run([sys.executable, "-m", "warcio.cli", "check", warc], check=True)
    content = gzip.decompress(warc.read_bytes())
    assert content.count(b"WARC-Type: response") == 2
    assert b"s3cret" not in content


def test_a_failing_search_server_costs_the_crawl_nothing(product, serve, search_server):
    site = serve(binary_tree(7))
    search_server.bulk_troubles = [503] * 1000
    assert "is behind" in product.crawl(site, INTRANET_OPENSEARCH_URL=search_server.url)
    search_server.bulk_troubles = []
    product.command("export", "opensearch", "-s", f"INTRANET_OPENSEARCH_URL={search_server.url}").finish()
    assert search_server.urls() == site.urls()


def test_pages_behind_a_login_are_copied_only_where_published(product, serve):
    def locked(hit):
        challenge = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="staff"'})
        return html(text=hit.headers["host"]) if "authorization" in hit.headers else challenge

    private, published = serve({"/": locked}), serve({"/": locked})
    login = {"auth": "basic", "user": "crawler", "password_env": "SITE_PASSWORD"}
    product.env["SITE_PASSWORD"] = "s3cret"
    sites = {private.url + "/": login, published.url + "/": {**login, "publish": True}}
    product.crawl(private, published, INTRANET_SITES=sites, INTRANET_FILES_DIR="files")
    assert len(product.pages()) == 2
    (copy,) = (product.folder / "files").glob("*/*")
    assert published.target in copy.read_text()


@pytest.mark.parametrize("name", ["INTRANET_WARC_DIR", "INTRANET_OPENSEARCH_URL"])
def test_a_wrong_setting_stops_the_crawl_before_it_starts(product, serve, name):
    site = serve({"/": html()})
    (product.folder / "a-file").touch()
    (line,) = product.start(site, **{name: "a-file"}).finish(status=2).splitlines()
    assert name in line
    assert site.hits == []


def test_plain_copies_hold_only_what_everyone_may_find_now(product, serve):
    paths = ["/open", "/draft", "/locked?id=1", "/gone.txt", "/hr/pay"]
    site = serve({"/": html(*paths), **{path: html(text=words(path)) for path in paths}})
    site.routes["/draft"] = '<meta name="robots" content="noindex">A draft'

    def copies_after(**settings):
        product.crawl(site, INTRANET_FILES_DIR="files", **settings)
        return {path.name for path in (product.folder / "files").rglob("*") if path.is_file()}

    assert copies_after() == {"@index.html", "open@.html", "locked@id=1.html", "gone.txt", "pay@.html"}
    site.routes |= {"/locked?id=1": Reply(status=403), "/gone.txt": Reply(status=404)}
    assert copies_after(INTRANET_SITES={site.url + "/hr/": {"readers": ["hr"]}}) == {"@index.html", "open@.html"}
    assert "pay@.html" in copies_after(INTRANET_SITES={site.url + "/hr/": {"publish": "default"}})
