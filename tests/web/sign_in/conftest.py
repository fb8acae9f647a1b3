from contextlib import ExitStack, closing
from functools import partial
from types import SimpleNamespace

import pytest
import trustme

from intranet_crawler import clock
from intranet_crawler.web.sign_in import password_page
from tests.support.directories import OpenLdap
from tests.support.product import Product
from tests.support.site import Site, html
from tests.web.sign_in.serving import Client, serving


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """A store with a page for everyone, one for hr and one for finance, and a certificate for loopback."""
    folder = tmp_path_factory.mktemp("office")
    routes = {
        "/": html("/hr/pay", "/finance/budget", title="Canteen", text="A notice for all"),
        "/hr/pay": html(title="Salaries", text="A notice of rises"),
        "/finance/budget": html(title="Budget", text="A notice of cuts"),
    }
    site = Site(routes, "127.0.0.2")
    with closing(Product(folder)) as product:
        product.crawl(site, INTRANET_SITES={f"{site.url}/{name}/": {"readers": [name]} for name in ("hr", "finance")})
    site.stop()
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1", "127.0.0.2").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return SimpleNamespace(store=product.store, ca_file=folder / "ca.pem", certificate=folder / "server.pem")


@pytest.fixture
def start(office, tmp_path, monkeypatch):
    """Starts the pages, and gives what makes a client of them. Those of one test share their sessions."""
    monkeypatch.setattr(password_page, "FAILURE_SECONDS", 0)
    with ExitStack() as stack:

        def started(sign_in, **options):
            sign_in = {"database": str(tmp_path / "sign-in.db"), **sign_in}
            return partial(Client, office, stack.enter_context(serving(office, sign_in, **options)))

        yield started


@pytest.fixture(scope="session")
def openldap(tmp_path_factory):
    with OpenLdap(tmp_path_factory.mktemp("openldap")).started() as started:
        yield started


@pytest.fixture(params=["domain", "openldap"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def wait(monkeypatch):
    """Moves this process's clock on by some minutes."""

    def move(minutes):
        now, monotonic = clock.now, clock.monotonic
        monkeypatch.setattr(clock, "now", lambda: now() + minutes * 60)
        monkeypatch.setattr(clock, "monotonic", lambda: monotonic() + minutes * 60)

    return move
