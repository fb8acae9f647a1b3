import pytest

from tests.commands.fixtures import rows, scrapy, store
from tests.sinks.search_stand_in import StandIn

__all__ = ["rows", "scrapy", "store"]


@pytest.fixture
def search_server():
    with StandIn() as server:
        yield server
        server.shutdown()
