from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.support.product import Product
from tests.support.site import Site, html
from tests.web.campus import LOGIN, Pages, locked_routes, wiki_routes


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
