import pytest

from tests.cluster.redis_server import RedisServer


@pytest.fixture
def redis(product):
    return RedisServer(product)


@pytest.fixture
def worker(product, redis):
    """Starts workers, each known to the sites by its user agent."""

    def start(name="worker", **options):
        return product.start(**{"worker": 1, "REDIS_URL": redis.url, "USER_AGENT": name, **options})

    return start
