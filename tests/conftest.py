import pytest

from tests.support.directories import domain_controller
from tests.support.product import Product
from tests.support.site import Site


@pytest.fixture
def product(tmp_path):
    product = Product(tmp_path)
    yield product
    product.close()


@pytest.fixture
def serve():
    """Starts sites, each on a loopback address of its own, since pace is kept per address."""
    sites = []

    def start(routes, **options):
        options.setdefault("address", f"127.0.0.{len(sites) + 2}")
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture(scope="session")
def domain():
    with domain_controller() as started:
        yield started
