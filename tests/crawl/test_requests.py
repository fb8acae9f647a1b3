"""A user's own requests, as Scrapy's documentation describes them."""

import re

from scrapy import Request, Spider

from intranet_crawler.components.requests import RequestCodec
from intranet_crawler.frontier.messages import Lease
from tests.support.site import Reply, html, moved

SPIDER = """
from scrapy import Request
from intranet_crawler.spiders.intranet import IntranetSpider

class Own(IntranetSpider):
    name = "own"
    custom_settings = {
        "ITEM_PIPELINES": {"scrapy.pipelines.files.FilesPipeline": 1},
        "FILES_STORE": "files",
        "MEDIA_ALLOW_REDIRECTS": True,
        "RETRY_TIMES": 1,
    }

    def parse_start_url(self, response):
        for path in ("/flaky", "/broken"):
            yield response.follow(path, self.note, errback=self.fail)
        for path in ("/locked", "/moved"):
            yield response.follow(path, self.note, meta={"handle_httpstatus_list": [302, 401]})
        yield response.follow("/choose", self.go_on, cookies={"lang": "zh"})
        yield {"file_urls": [response.urljoin(path) for path in ("/get", "/sneak")]}

    def note(self, response):
        print("heard", response.url.rpartition("/")[2], response.status)

    def fail(self, failure):
        print("heard", failure.request.url.rpartition("/")[2], "errback")

    def go_on(self, response):
        yield self.rule_request(response.urljoin("/later"))
"""


def test_errbacks_statuses_cookies_and_media_redirects(product, serve):
    failures = [Reply(status=500)]
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /closed",
            "/flaky": lambda _: failures.pop() if failures else "well again",
            "/broken": Reply(status=500),
            "/locked": Reply(status=401, headers={"WWW-Authenticate": "Basic"}),
            "/moved": moved("/elsewhere"),
            "/get": moved("/plan.txt"),
            "/plan.txt": "plan",
            "/sneak": moved("/closed"),
            "*": lambda hit: html(text=hit.path),
        }
    )
    (product.folder / "own.py").write_text(SPIDER)
    (product.folder / "mine.py").write_text("from intranet_crawler.settings import *\nSPIDER_MODULES = ['own']")
    product.env["SCRAPY_SETTINGS_MODULE"] = "mine"
    log = product.start(site, spider="own").finish()

    assert sorted(re.findall("^heard (.*)", log, re.M)) == ["broken errback", "flaky 200", "locked 401", "moved 302"]
    assert [file.read_text() for file in product.folder.glob("files/full/*")] == ["plan"]
    assert not {"/closed", "/elsewhere"} & set(site.paths)
    assert [hit.headers.get("cookie") for hit in site.hits if hit.path == "/later"] == ["lang=zh"]
    assert not product.pages()[site.url + "/later"]["published"]  # the cookie might have been a session


def test_requests_that_are_kept_in_memory_do_not_pile_up():
    codec = RequestCodec(Spider("own"), Request)
    for _ in range(3):
        codec.to_follow(Request("http://wiki/page", cookies={"a": "1"}))
        once = codec.to_follow(Request("http://wiki/once", cookies={"a": "1"}, dont_filter=True))
        codec.forget(Lease(id=1, url=once.url, address="", role=once.role, request=once.request))
    assert [request.url for request in codec._in_memory.values()] == ["http://wiki/page"]


def test_the_tag_that_apache_knows_is_offered_too(product, serve):
    def front(hit):
        is_known = '"v1"' in hit.headers.get("if-none-match", "")
        return Reply(status=304) if is_known else Reply(html(text="notice"), headers={"ETag": '"v1-gzip"'})

    site = serve({"/": front})
    product.crawl(site)
    product.crawl(site)
    assert [hit.status for hit in site.hits if hit.path == "/"] == [200, 304]
