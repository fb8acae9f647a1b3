"""Files that cannot be read, and web pages that come in their place."""

from tests.extract import samples
from tests.support.site import Reply, html

FILE = "application/octet-stream"
CAPTCHA = '<title>Download</title><p>Type the security code.<input name="c"><img src="/checkcode.jsp">'
BUSY = "<title>Notice</title><p>Bitte versuchen Sie es morgen wieder."


def texts(product, site):
    return {url.removeprefix(site.url): (page["title"], page["text"]) for url, page in product.pages().items()}


def test_a_file_that_cannot_be_read_has_a_record_with_its_name(product, serve):
    locked = samples.pdf("secret", encrypted=True)
    files = {
        "/Pay%20scales.pdf": Reply(locked, type=FILE),
        "/atlas.pdf": Reply(b"%PDF" + bytes(200_000), type=FILE),
        "/private.pdf": Reply(locked, type=FILE, headers={"X-Robots-Tag": "noindex"}),
        "/private.docx": Reply(bytes(200_000), type=FILE, headers={"X-Robots-Tag": "noindex"}),
        "/rules.pdf": Reply(samples.pdf("Old rules"), type=FILE),
    }
    site = serve({"/": html(*files), **files})
    product.crawl(site, DOWNLOAD_MAXSIZE=100_000)
    site.routes["/rules.pdf"] = Reply(locked, type=FILE)
    product.crawl(site, DOWNLOAD_MAXSIZE=100_000)
    assert not product.why(site.url + "/rules.pdf")["published"]
    product.crawl(site, DOWNLOAD_MAXSIZE=100_000)

    records = texts(product, site)
    del records["/"]
    assert records == {
        "/Pay%20scales.pdf": ("Pay scales.pdf", ""),
        "/atlas.pdf": ("atlas.pdf", ""),
        "/rules.pdf": ("rules.pdf", ""),
    }
    assert all(product.why(site.url + path)["published"] for path in records)
    assert [product.reason(site.url + path) for path in sorted(records)] == ["unreadable", "too-large", "unreadable"]


def test_a_page_in_the_place_of_a_file_is_no_record_and_replaces_none(product, serve):
    links = {
        "/1": "Download",
        "/2": "Timetable.xlsx (12 KB)",
        "/3.pdf": "Map",
        "/4": "Site_plan.pdf",
        "/5": "A",
        "/6": "B",
    }
    routes = {
        "/": "".join(f'<p><a href="{path}">{text}</a>' for path, text in links.items()),
        "/1": CAPTCHA,
        "/2": BUSY,
        "/3.pdf": '<p>Your download starts soon. <a href="/real.pdf">Get it now</a>',
        "/4": "<title>File:Site plan.pdf</title><p>Drawn by the estates office.",
        "/5": Reply(samples.pdf("five"), type=FILE),
        "/6": Reply(samples.pdf("six"), type=FILE),
        "/real.pdf": Reply(samples.pdf("the map"), type=FILE),
    }
    site = serve(routes)
    product.crawl(site)
    before = texts(product, site)
    assert set(before) == {"/", "/4", "/5", "/6", "/real.pdf"}

    site.routes |= {"/5": CAPTCHA, "/6": BUSY}
    product.crawl(site)
    assert texts(product, site) == before
    assert [product.why(site.url + path)["published"] for path in ("/5", "/6")] == [True, False]
