import io
import zipfile
from contextlib import closing

from intranet_crawler.access.permission import GUEST
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.store.database import open_to_read
from tests.support.site import Reply, html, words

TAG = {"X-Robots-Tag": "noarchive"}


def zipped(name, text):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, text)
    return data.getvalue()


def marked(product, site):
    return {url.removeprefix(site.url) for url, page in product.pages().items() if page["noarchive"]}


def test_noarchive_reaches_the_store(product, serve):
    def meta(name, content):
        return f'<meta name="{name}" content="{content}">' + html(text=words((name, content)))

    routes = {
        "/meta": meta("ROBOTS", "index, NoArchive"),
        "/ours": meta("intranet-crawler", "nocache"),
        "/unquoted": meta("robots", "nosnippet"),
        "/theirs": meta("googlebot", "noarchive"),
        "/file.txt": Reply(words(1), type="text/plain", headers=TAG),
        "/all.zip": Reply(zipped("a.txt", words(2)), type="application/zip", headers=TAG),
    }
    site = serve({"/": html(*routes), **routes})
    product.crawl(site, INTRANET_ARCHIVES=1)
    assert marked(product, site) == {"/meta", "/ours", "/unquoted", "/file.txt", "/all.zip", "/all.zip#a.txt"}


def test_nosnippet_leaves_a_result_without_any_of_its_text(product, serve):
    headers = {"ETag": '"1"'}
    later = Reply(html(text="quokka " + words(1)), headers=headers)
    routes = {
        "/meta": '<meta name="robots" content="nosnippet">' + html(text="quokka " + words(2)),
        "/kept.txt": Reply("quokka " + words(3), type="text/plain", headers=TAG),
        "/later": lambda hit: Reply(status=304, headers=headers) if "if-none-match" in hit.headers else later,
    }
    site = serve({"/": html(*routes), **routes})
    product.crawl(site)
    headers["X-Robots-Tag"] = "max-snippet:0"
    product.crawl(site)
    with closing(open_to_read(product.store)) as db:
        hits = IndexReader(product.store).search(db, SearchRequest(query="quokka", limit=5, viewer=GUEST)).hits
    has_snippet = {hit.url.removeprefix(site.url): bool(hit.snippet) for hit in hits}
    assert has_snippet == {"/meta": False, "/kept.txt": True, "/later": False}


def test_a_header_counts_on_a_page_that_has_not_changed(product, serve):
    headers = {"ETag": '"1"'}
    site = serve({"/": lambda hit: Reply(status=304, headers=headers) if "if-none-match" in hit.headers else page})
    page = Reply(html(text=words(1)), headers=headers)
    product.crawl(site)
    before = product.pages()[site.url + "/"]
    headers |= TAG
    product.crawl(site)
    after = product.pages()[site.url + "/"]
    assert (before["noarchive"], after["noarchive"]) == (False, True)
    assert after["seq"] > before["seq"]
    assert 304 in [hit.status for hit in site.hits]
