"""A real OpenSearch on loopback, from install.sh. OPENSEARCH_TEST_URL names one that is running already."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import hypothesis
import pytest

from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.search.opensearch import backend
from intranet_crawler.search.opensearch.backend import OpenSearchBackend, SharedIndex
from intranet_crawler.search.opensearch.follower import export
from intranet_crawler.store.database import CrawlDatabase
from intranet_crawler.store.feed import last_seq
from tests.commands.fixtures import rows, scrapy, store
from tests.search.conftest import Shelf
from tests.support.programs import lacking

__all__ = ["rows", "scrapy", "store"]

hypothesis.settings.register_profile("few", max_examples=20)  # each feeds the index again

PREFIX = Path(os.environ.get("OPENSEARCH_PREFIX") or Path(__file__).parents[2] / ".venv/opensearch")
CONFIG = """
network.host: 127.0.0.1
http.port: 0
transport.port: 0
node.portsfile: true
discovery.type: single-node
cluster.routing.allocation.disk.threshold_enabled: false
http.max_content_length: 2mb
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

    def create_bare(self):
        """Without the analysis for other applications, which is slow to set up."""
        settings = {"number_of_replicas": 0, "translog.durability": "async"}
        mappings = {"dynamic": False, "properties": {"store": {"type": "keyword"}}}
        self.call("PUT", "", {"settings": settings, "mappings": mappings})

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
    if url := os.environ.get("OPENSEARCH_TEST_URL"):
        yield url
        return
    if not (PREFIX / "libexec/opensearch").is_dir():
        lacking("OpenSearch is not installed: run tests/opensearch/install.sh")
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
    index = Index(opensearch, f"pages-{uuid.uuid4().hex}")
    yield index
    with suppress(HTTPError):
        index.call("DELETE", f",{index.name}-positions,{index.name}-sign-in?ignore_unavailable=true")


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A server that has only just started, on a busy machine, is no slow server."""
    monkeypatch.setattr(backend, "_SECONDS_TO_BEGIN", 60)
    monkeypatch.setattr(backend, "_SECONDS_TO_ANSWER", 60)


class SharedShelf(Shelf):
    """It feeds an index, and searches only that."""

    def __init__(self, path, store, settings, shared):
        super().__init__(path, store)
        self.settings, self.shared = settings, shared
        self._fed = None

    def feed(self):
        if self._fed != (changes := (last_seq(self.db), self.db.total_changes)):
            assert not asyncio.run(export(self.db, self.settings)).refusals
            self._fed = changes

    def given(self, *rules):
        return rules

    def ask(self, viewer, rules, question):
        self.feed()
        return OpenSearchBackend(self.shared, lambda _: {}, rules or ()).ask(viewer, question)


@pytest.fixture
def shelves(index, tmp_path):
    """Makes stores that feed one index."""
    index.create_bare()
    settings = SearchSettings(index.url, index.name, sends_readers=True)
    with ExitStack() as stack:
        shared = stack.enter_context(closing(SharedIndex(settings)))

        def make(name):
            path = tmp_path / f"{name}.db"
            return SharedShelf(path, stack.enter_context(closing(CrawlDatabase(path))), settings, shared)

        yield make


@pytest.fixture
def shelf(shelves):
    return shelves("shelf")
