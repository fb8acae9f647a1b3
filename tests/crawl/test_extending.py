"""A user's own components, as docs/how-to/extend.md describes them."""

import json
import re

import pytest

from tests.support.product import PROJECT
from tests.support.site import binary_tree, html, words

COMPONENTS = """
from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem, IgnoreRequest

class Pipeline:
    def process_item(self, item):
        fields = ItemAdapter(item).asdict()
        if fields["url"].endswith("/n2"):
            raise DropItem("not wanted")
        if fields["url"].endswith("/n3"):
            raise KeyError("a bug")
        return fields | {"text": fields["text"].replace("hunter2", "***"), "team": "search"}

class Downloads:
    def process_request(self, request):
        request.headers["X-Team"] = "search"
        if request.url.endswith("/n7"):
            raise IgnoreRequest("too odd")
        if request.url.endswith("/n6"):
            return request.replace(url=request.url.replace("/n6", "/private"))

    def process_response(self, request, response):
        if request.url.endswith("/n5") and not request.meta.get("again"):
            return request.replace(dont_filter=True, meta={**request.meta, "again": True})
        return response
"""

LISTENER = """
from pydispatch import dispatcher
from scrapy import signals

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        listener = cls()
        crawler.signals.connect(listener.scraped, signals.item_scraped)
        dispatcher.connect(listener.downloaded, signals.response_downloaded)
        return listener

    async def scraped(self, item):
        self.note("scraped", item["url"])

    def downloaded(self, response):
        self.note("downloaded", response.url)

    def note(self, *words):
        with open("heard.txt", "a") as file:
            print(*words, file=file)
"""

VETOES = """
from scrapy import Request, signals
from scrapy.exceptions import IgnoreRequest

class Extension:
    @classmethod
    def from_crawler(cls, crawler):
        extension = cls()
        crawler.signals.connect(extension.scheduled, signals.request_scheduled)
        return extension

    def scheduled(self, request):
        if request.url.endswith("/vetoed"):
            raise IgnoreRequest

class Middleware:
    async def process_spider_output(self, response, result):
        async for output in result:
            if not (isinstance(output, Request) and output.url.endswith("/vetoed")):
                yield output
"""

SPIDER = """
from scrapy import FormRequest
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule
from intranet_crawler.spiders.intranet import IntranetSpider

class Own(IntranetSpider):
    name = "own"
    team = None
    rules = (
        Rule(LinkExtractor(allow="/news/"), callback="parse_news", errback="missed", follow=True),
        Rule(LinkExtractor(allow="/bug"), callback="fail", follow=True),
        Rule(LinkExtractor(allow="/leaf")),
    )

    def parse_news(self, response):
        yield {"headline": response.css("title::text").get(), "team": self.team}
        yield FormRequest(response.urljoin("/query"), formdata={"q": "x"}, callback=self.answer, cb_kwargs={"n": {1}})

    def answer(self, response, n):
        yield {"answer": response.text, "n": len(n)}

    def missed(self, failure):
        yield {"missed": failure.value.response.status}

    def fail(self, response):
        raise ValueError("a bug")
"""


def use_settings(product, **settings):
    lines = ["from intranet_crawler.settings import *", *(f"{name} = {value!r}" for name, value in settings.items())]
    (product.folder / "own_settings.py").write_text("\n".join(lines))
    product.env["SCRAPY_SETTINGS_MODULE"] = "own_settings"


def feed(product):
    return [json.loads(line) for line in (product.folder / "feed.jl").read_text().splitlines()]


def test_a_pipeline_and_a_downloader_middleware(product, serve):
    site = serve({**binary_tree(7), "/n4": html(text="pw hunter2"), "/robots.txt": "User-agent: *\nDisallow: /private"})
    (product.folder / "own.py").write_text(COMPONENTS)
    use_settings(product, ITEM_PIPELINES={"own.Pipeline": 300}, DOWNLOADER_MIDDLEWARES={"own.Downloads": 500})
    product.start(site).finish()

    pages = product.pages()
    assert set(pages) == site.urls(["/", "/n4", "/n5"])
    assert [pages[site.url + "/n4"][field] for field in ("text", "main_text", "team")] == ["pw ***", "pw ***", "search"]
    assert [product.reason(site.url + path) for path in ("/n2", "/n3", "/n7")] == ["dropped", "error", "dropped"]
    assert "not wanted" in product.why(site.url + "/n2")["detail"]
    assert all(hit.headers["x-team"] == "search" for hit in site.hits)
    assert site.paths.count("/n5") == 2 and "/private" not in site.paths


def test_scrapy_still_logs_and_counts_every_response(product, serve):
    site = serve(binary_tree(3))
    log = product.crawl(site, LOG_LEVEL="DEBUG")
    assert log.count("Crawled (") == len(site.hits)
    assert log.count("Scraped from") == len(product.pages()) == 3
    assert f"'response_received_count': {len(site.hits)}," in log


def test_an_extension_hears_signals(product, serve):
    site = serve(binary_tree(3))
    (product.folder / "own.py").write_text(LISTENER)
    use_settings(product, EXTENSIONS={"own.Listener": 0})
    product.start(site).finish()

    heard = (product.folder / "heard.txt").read_text().splitlines()
    assert {f"{signal} {url}" for signal in ("downloaded", "scraped") for url in product.pages()} <= set(heard)
    assert sum(line.startswith("scraped") for line in heard) == len(product.pages()) >= 3


@pytest.mark.parametrize(("setting", "name"), [("EXTENSIONS", "Extension"), ("SPIDER_MIDDLEWARES", "Middleware")])
def test_a_component_can_stop_the_request_for_a_link(product, serve, setting, name):
    site = serve({"/": html("/vetoed", "/kept"), "*": lambda hit: html(text=words(hit.path))})
    (product.folder / "own.py").write_text(VETOES)
    use_settings(product, **{setting: {f"own.{name}": 500}})
    product.start(site).finish()
    assert set(product.pages()) == site.urls(["/", "/kept"])


def test_rules_callbacks_and_requests_of_a_subclass(product, serve):
    routes = {
        "/": html("/news/1", "/news/gone", "/bug", "/unruled") + '<a rel="nofollow" href="/news/no">x</a>',
        "/news/1": html(title="Opening", text=words(1)),
        "/bug": html("/leaf", text=words(2)),
        "/leaf": html(text=words(3)),
        "/query": lambda hit: f"{hit.method} {hit.body.decode()}",
    }
    site = serve(routes)
    (product.folder / "own.py").write_text(SPIDER)
    use_settings(product, SPIDER_MODULES=["own"], FEEDS={"feed.jl": {"format": "jl", "overwrite": True}})
    for _ in range(2):  # callbacks see unchanged pages too
        product.start(site, spider="own", team="press").finish()
        own_items = [item for item in feed(product) if "url" not in item]
        assert sorted(own_items, key=str) == [
            {"answer": "POST q=x", "n": 1},
            {"headline": "Opening", "team": "press"},
            {"missed": 404},
        ]
    assert set(product.pages()) == site.urls(["/", "/news/1", "/bug", "/leaf"])
    assert not {"/unruled", "/news/no"} & set(site.paths)


def test_the_example_in_the_docs(product, serve):
    for name, code in re.findall(
        r"```python\n# (\w+\.py)\n(.*?)```", (PROJECT / "docs/how-to/extend.md").read_text(), re.S
    ):
        (product.folder / name).write_text(code)
    product.env["SCRAPY_SETTINGS_MODULE"] = "campus_settings"
    site = serve({"/": html("/people/1", text="Call 555-0100"), "/people/1": "<h1>Registry</h1>"})
    product.crawl(site, spider="campus", FEEDS={"feed.jl": {"format": "jl"}})
    assert product.pages()[site.url + "/"]["text"].startswith("Call [phone]")
    assert {"office": "Registry"} in feed(product)


def test_the_dupe_filter_keeps_a_menus_links_from_becoming_requests_again(product, serve):
    menu = [f"/{n}" for n in range(6)]
    site = serve({"*": lambda hit: html(*menu, text=hit.path)})
    log = product.crawl(site, LOG_LEVEL="INFO")
    assert "'dupefilter/filtered': 36," in log
    assert len(site.paths) == 7


def test_the_robots_middleware_stops_a_url_that_another_middleware_changed(product, serve):
    (product.folder / "detour.py").write_text("""
class Detour:
    def process_request(self, request):
        if request.url.endswith("/open"):
            return request.replace(url=request.url.replace("/open", "/closed"))
""")
    site = serve({"*": html("/open"), "/robots.txt": "User-agent: *\nDisallow: /closed"})
    product.crawl(site, DOWNLOADER_MIDDLEWARES={"detour.Detour": 100})
    assert site.paths == ["/"]
    assert product.why(site.url + "/open")["detail"] == "robots.txt says Disallow: /closed"


@pytest.mark.parametrize(
    "name",
    ["COOKIES_ENABLED", "HTTPCACHE_ENABLED", "LOGSTATS_INTERVAL", "INTRANET_METRICS_PORT", "INTRANET_OPENSEARCH_URL"],
)
def test_a_dry_run_catches_a_wrong_setting(product, name):
    log = product.start("127.0.0.1", dry_run=1, **{name: "nonsense"}).finish(2)
    assert name in log and len(log.splitlines()) == 1


BLANKING = """
class Phones:
    def process_item(self, item):
        item["text"] = item["text"].replace("555-0142", "[phone]")
        return item
"""


def test_what_a_pipeline_strikes_from_the_text_survives_nowhere(product, serve):
    (product.folder / "blank.py").write_text(BLANKING)
    front = (
        '<meta name="description" content="Ring 555-0142"><h2>Desk 555-0142</h2><a href="/desk">Desk, 555-0142</a>'
        '<a href="tel:555-0142">Ring us</a> <h2 id="way">The way</h2><a href="/map">The  map</a>'
    )
    site = serve({"/": front, "/desk": html(text="The desk"), "/map": html(text="A map")})
    product.crawl(site, ITEM_PIPELINES={"blank.Phones": 300}, FEEDS={"feed.jl": {"format": "jl"}})
    links = product.pages()[site.url + "/"]["links"]
    assert [(link["url"], link["text"]) for link in links] == [(site.url + "/desk", ""), (site.url + "/map", "The map")]
    assert "555" not in json.dumps([[page["links"], page["main_text"]] for page in feed(product)]).replace(site.url, "")
    assert "No page matches" in product.command("search", '"555-0142"').finish()
    for page in product.pages()[site.url + "/"], feed(product)[0]:
        sections = [(each["anchor"], page["text"][each["start"] : each["end"]]) for each in page["positions"]]
        assert sections == [("way", "The way\nThe map")]
