from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

from tests.support.product import Product
from tests.support.programs import require
from tests.support.site import Site, html
from tests.web import reading_room
from tests.web.campus import LOGIN, Pages, locked_routes, wiki_routes

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="session")
def campus(tmp_path_factory):
    """One crawl for all the tests that only look."""
    with ExitStack() as stack:

        def start(routes, address):
            site = Site(routes, address)
            stack.callback(site.stop)
            return site

        product = Product(tmp_path_factory.mktemp("campus"))
        stack.callback(product.close)
        wiki = start(wiki_routes(), "127.0.0.2")
        library = start({"/": html(title="Library", text="A notice on opening hours")}, "127.0.0.3")
        locked = start(locked_routes(wiki), "127.0.1.4")
        product.env["STAFF_PASSWORD"] = "letmein"
        product.crawl(wiki, library, locked, INTRANET_SITES={locked.url + "/": LOGIN})
        yield SimpleNamespace(product=product, wiki=wiki, library=library, locked=locked, pages=Pages(product))


@pytest.fixture(scope="module")
def browser():
    chromium = require("chromium", package="chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, "--no-first-run", "--disable-sync"])


@pytest.fixture
def tab(browser):
    """Fails its test on a dialog, a script error, or anything that the content security policy had to block."""
    tab, complaints = browser.new_page(ignore_https_errors=True), []
    tab.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error.message))
    tab.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    yield tab
    tab.close()
    assert [complaint for complaint in complaints if "ERR_CONNECTION" not in complaint] == []


@pytest.fixture(scope="session")
def room(tmp_path_factory):
    with closing(Product(tmp_path_factory.mktemp("room"))) as product:
        reading_room.fill(product.store)
        yield Pages(product, "--groups-header", "X-Groups")
