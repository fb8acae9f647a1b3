"""Archives, mail and scans, through a whole crawl."""

import json

from tests.extract import samples
from tests.support.programs import require
from tests.support.site import Reply, html

PIPELINE = """
from scrapy.exceptions import DropItem

class Pipeline:
    def process_item(self, item):
        if item["url"].endswith("draft.txt"):
            raise DropItem("a draft")
        if item["text"] == "boom":
            raise KeyError("a bug")
        return dict(item) | {"text": item["text"].replace("hunter2", "***")}
"""


def file(body, **headers):
    """It never changes, and its server says so."""
    return lambda hit: (
        Reply(status=304) if "if-none-match" in hit.headers else Reply(body, headers={"ETag": "1"} | headers)
    )


def test_members_pass_the_pipelines_and_leave_with_their_archive(product, serve):
    def crawl(files, **options):
        site.routes["/open/all.zip"] = Reply(samples.zipped(files))
        product.start(site, INTRANET_SITES=sites, ITEM_PIPELINES={"own.Pipeline": 1}, **options).finish()
        return {url.partition("#")[2]: page["text"] for url, page in product.pages().items() if page["container"]}

    (product.folder / "own.py").write_text(PIPELINE)
    site = serve({"/": html("/open/all.zip", "/other.zip")})
    sites = {f"{site.url}/open/": {"archives": True}}

    files = {"a b.txt": "key hunter2", "c.txt": "old", "draft.txt": "unfinished"}
    assert crawl(files, FEEDS={"feed.jsonl": {"format": "jsonlines"}}) == {"a%20b.txt": "key ***", "c.txt": "old"}
    feed = [json.loads(line) for line in (product.folder / "feed.jsonl").read_text().splitlines()]
    assert {record["url"] for record in feed} == set(product.pages())
    assert "INTRANET_ARCHIVES" in product.why(f"{site.url}/other.zip")["detail"]
    assert "/other.zip" not in site.paths

    assert crawl({"c.txt": "boom"}) == {"a%20b.txt": "key ***", "c.txt": "old"}
    assert crawl({"c.txt": "new"}) == {"c.txt": "new"}


def test_ocr_reads_again_just_the_scans_and_last(product, serve):
    require("tesseract", "tesseract-ocr")
    routes = {
        "/": html("/scan.pdf", "/typed.pdf"),
        "/scan.pdf": file(samples.scan("The library closes at noon")),
        "/typed.pdf": file(samples.pdf("Opening hours")),
    }
    site = serve(routes)
    product.crawl(site)
    site.hits.clear()
    product.crawl(site, INTRANET_OCR="eng")
    assert product.pages()[f"{site.url}/scan.pdf"]["text"] == "The library closes at noon"
    assert {(hit.path, hit.status) for hit in site.hits if ".pdf" in hit.path} == {
        ("/scan.pdf", 200),
        ("/typed.pdf", 304),
    }
    assert site.paths[-1] == "/scan.pdf"


def test_last_modified_dates_a_file_but_does_not_change_it(product, serve):
    def dated(year):
        return Reply("notes", type="text/plain", headers={"Last-Modified": f"Mon, 01 Jan {year} 00:00:00 GMT"})

    now = "Tue, 02 Jan 2024 00:00:00 GMT"
    script = Reply(html("/a.txt"), headers={"Last-Modified": now, "Date": now})
    site = serve({"/": script, "/a.txt": dated(2018)})
    product.crawl(site)
    before = {url: (page["modified_at"], page["seq"]) for url, page in product.pages().items()}
    assert before[f"{site.url}/"][0] is None
    assert before[f"{site.url}/a.txt"][0].startswith("2018-01-01")
    site.routes["/a.txt"] = dated(2019)
    product.crawl(site)
    assert {url: (page["modified_at"], page["seq"]) for url, page in product.pages().items()} == before


def test_parse_start_url_is_called_on_every_pass(product, serve):
    (product.folder / "own.py").write_text(
        "from intranet_crawler.spiders.intranet import IntranetSpider\n"
        "class Own(IntranetSpider):\n"
        "    name = 'own'\n"
        "    def parse_start_url(self, response):\n"
        "        self.logger.info('at the front door')\n"
    )
    site = serve({"/": file(html("/a")), "/a": file(html())})
    for _ in range(2):
        assert "at the front door" in product.crawl(site, spider="own", SPIDER_MODULES="own")
    assert [hit.status for hit in site.hits if hit.path == "/a"] == [200, 304]
