"""A real Redis that keeps nothing on disk."""

from redis import Redis

from tests.support.product import wait_for
from tests.support.programs import require
from tests.support.serving import free_port, is_listening


class RedisServer:
    def __init__(self, product):
        self._product, self.port = product, free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = Redis.from_url(self.url)
        self.start()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = self._product.spawn([require("redis-server", "redis-server"), *options])
        wait_for(lambda: is_listening(self.port), "Redis")

    def kill(self):
        self._process.kill_group()
