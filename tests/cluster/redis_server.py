"""A real Redis that keeps nothing on disk."""

import socket

from redis import Redis

from tests.support.product import wait_for
from tests.support.programs import require


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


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
