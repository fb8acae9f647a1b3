"""A real OpenSearch on loopback, from install.sh."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.commands.fixtures import rows, scrapy, store

__all__ = ["rows", "scrapy", "store"]

PREFIX = Path(os.environ.get("OPENSEARCH_PREFIX") or Path(__file__).parents[2] / ".venv/opensearch")
CONFIG = """
network.host: 127.0.0.1
http.port: 0
transport.port: 0
node.portsfile: true
discovery.type: single-node
cluster.routing.allocation.disk.threshold_enabled: false
http.max_content_length: 1mb
"""


class Index:
    def __init__(self, url, name):
        self.url, self.name = url, name
        self.flags = ["-s", f"INTRANET_OPENSEARCH_URL={url}", "-s", f"INTRANET_OPENSEARCH_INDEX={name}"]

    def call(self, method, path="", body=None):
        data = json.dumps(body).encode() if body else None
        request = Request(f"{self.url}/{self.name}{path}", data, {"Content-Type": "application/json"}, method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return json.load(response)

    def urls(self, words=None):
        self.call("POST", "/_refresh")
        query = {"match": {"text": {"query": words, "operator": "and"}}} if words else {"match_all": {}}
        hits = self.call("POST", "/_search", {"query": query, "size": 1000})["hits"]["hits"]
        return {hit["_source"]["url"] for hit in hits}


def make_home(home):
    """The installed one stays untouched: what the server writes goes here."""
    installed = PREFIX / "libexec/opensearch"
    for name in ("bin", "config"):
        shutil.copytree(installed / name, home / name)
    for name in ("lib", "modules", "agent"):
        (home / name).symlink_to(installed / name)
    for name in ("plugins", "data", "logs", "tmp"):
        (home / name).mkdir()
    (home / "config/opensearch.yml").write_text(CONFIG)


@pytest.fixture(scope="session")
def opensearch():
    if not (PREFIX / "libexec/opensearch").is_dir():
        pytest.skip("run tests/opensearch/install.sh first")
    user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        make_home(home)
        if user:
            subprocess.run(["chown", "-hR", user, home], check=True)
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(PREFIX / "lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
            "OPENSEARCH_TMPDIR": str(home / "tmp"),
        }
        log = home / "console.log"
        with log.open("wb") as out:
            server = subprocess.Popen(
                [home / "bin/opensearch"], env=environment, user=user, stdout=out, stderr=out, start_new_session=True
            )
        try:
            deadline = time.monotonic() + 300
            while "indices into cluster_state" not in log.read_text() or "] started" not in log.read_text():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()[-3000:]
                time.sleep(0.2)
            yield "http://" + (home / "logs/http.ports").read_text().split()[0]
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()


@pytest.fixture
def index(opensearch):
    return Index(opensearch, f"pages-{uuid.uuid4().hex}")
