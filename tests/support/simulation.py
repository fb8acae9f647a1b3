"""A whole pass in this process: the test plays the network, and moves the clock."""

import asyncio
from contextlib import closing
from dataclasses import dataclass, field

import pytest
from scrapy.settings import Settings

from intranet_crawler import clock
from intranet_crawler.access.permission import Viewer
from intranet_crawler.config.access import rules_of
from intranet_crawler.config.crawl import parse_config
from intranet_crawler.config.recipe import RECRAWL_JOB
from intranet_crawler.config.sites import Sites
from intranet_crawler.documents.document import Validators
from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source
from intranet_crawler.frontier import local
from intranet_crawler.frontier.local import LocalFrontier
from intranet_crawler.frontier.messages import Answered, Exchange, Follow, Read, RobotsFile, Unchanged
from intranet_crawler.frontier.recrawl_only import RecrawlFrontier
from intranet_crawler.scope import urls
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.states import Role
from intranet_crawler.store import records
from intranet_crawler.store.database import editing, open_to_read
from intranet_crawler.store.recrawl_plans import plan_recrawl
from intranet_crawler.store.recrawls import RecrawlTable
from intranet_crawler.store.reports.why import why
from intranet_crawler.store.visibility import GivenRules
from tests.support.documents import document

_MOST_STEPS = 100_000


@dataclass
class Names:
    """In place of DNS."""

    table: dict = field(default_factory=dict)

    async def addresses(self, name):
        return [name] if urls.parse_address(name) else self.table.get(name, [])

    async def names(self, address):
        return [name for name, addresses in self.table.items() if address in addresses]

    def close(self):
        pass


class BehindLogin(str):
    """HTML that no guest gets."""


class Simulation:
    """`routes` maps a URL to HTML, a status, an outcome, or a function of the lease that gives one of those."""

    def __init__(self, store, runner):
        self.store, self.routes, self.dns = store, {}, Names()
        self.time = 1_800_000_000.0
        self.clock_error = 0
        self.leases = []  # each with the time at which it was lent
        self.frontier = None
        self._runner = runner

    def start(self, targets, **settings):
        self.stop()
        config = self._config(targets, settings)
        self.leases = []
        self.frontier = (RecrawlFrontier if config.recrawl_job else LocalFrontier)(config, resolver=self.dns)
        self.frontier._database.db.execute("PRAGMA synchronous = OFF")
        self._runner.run(self.frontier.open(lambda: None))

    def edit_settings(self, targets, **settings):
        self._runner.run(self.frontier.reconfigure(self._config(targets, settings), lambda _: asyncio.sleep(0)))

    def recrawl(self, url, *, folder=False):
        """As the command does it: a running crawl is only told."""
        with closing(open_to_read(self.store)) as db:
            plan = plan_recrawl(db, url, is_folder=folder)
        self.leases = []
        if self.frontier:  # which has the store's write lock whenever this test runs
            self.frontier._tables.recrawls.add(plan.recrawl)
            return
        with editing(self.store) as db:
            RecrawlTable(db).add(plan.recrawl)
        self.crawl(None, **plan.job.recipe.settings, **{RECRAWL_JOB: plan.job})

    def _config(self, targets, settings):
        given = Settings()
        given.setmodule("intranet_crawler.settings")
        ours = {"INTRANET_STORE": str(self.store), "INTRANET_SWEEP": False, "INTRANET_HOST_WAIT": 0}
        given.setdict({"INTRANET_TARGETS": targets, **ours, **settings})
        return parse_config(given)

    def stop(self):
        if self.frontier:
            self._runner.run(self.frontier.close())
            failure, self.frontier = self.frontier.failure, None
            assert failure is None

    def kill(self):
        """Nothing more is committed."""
        self.frontier.failure = RuntimeError("killed")
        self._runner.run(self.frontier.close())
        self.frontier = None

    def lease(self):
        """The next lease at this moment, once look-ups have had their turns."""

        async def ask():
            for _ in range(12):
                if lease := self.frontier.lease():
                    return lease
                await asyncio.sleep(0)
            return None

        lease = self._runner.run(ask())
        if lease:
            self.leases.append((self.time, lease))
        return lease

    def answer(self, lease):
        outcome = self._outcome(lease)
        self._call(self.frontier.settle, lease, outcome)

    def wait(self, seconds):
        self.time += seconds
        self._call(self.frontier.upkeep)

    def watch(self, seconds, step=1):
        """Lets a running `watch` go on. Time with nothing to do passes `step` seconds at a time."""
        end = self.time + seconds
        while self.time < end:
            while lease := self.lease():
                self.answer(lease)
            self.wait(1 if self.frontier.pass_id else step)
            self._runner.run(self.frontier.keep_time())
            assert self.frontier.failure is None

    def finish(self):
        for _ in range(_MOST_STEPS):
            if lease := self.lease():
                self.answer(lease)
            elif self._call(self.frontier.is_finished):
                self.stop()
                return
            else:
                self.wait(1)
        pytest.fail("the pass does not end")

    def crawl(self, targets, **settings):
        self.start(targets, **settings)
        self.finish()

    @property
    def asked(self):
        return [lease.url for _, lease in self.leases if lease.role == Role.PAGE]

    def pages(self):
        with closing(open_to_read(self.store)) as db:
            return {record["url"]: record for record in records.pages(db)}

    def found(self, query, *groups, rules=None):
        """What a viewer of the web pages finds. `rules` are those that `serve` would be given."""
        viewer = Viewer(frozenset(groups))
        with closing(open_to_read(self.store)) as db, closing(IndexReader(self.store)) as index:
            given = GivenRules(db, rules_of(Sites(rules), ()), self.dns.table) if rules else None
            request = SearchRequest(query=query, viewer=viewer, limit=1000)
            return {hit.url for hit in index.search(db, request, given).hits}

    def published(self):
        return {url for url, record in self.pages().items() if record["published"]}

    def sql(self, query):
        with closing(open_to_read(self.store)) as db:
            return [tuple(row) for row in db.execute(query)]

    def why(self, url):
        with closing(open_to_read(self.store)) as db:
            return why(db, url)

    def _call(self, function, *arguments):
        async def in_the_loop():
            return function(*arguments)

        return self._runner.run(in_the_loop())

    def _outcome(self, lease):
        route = self.routes.get(lease.url) or self.routes.get(urls.split(lease.url)[0] + "/*", 404)
        route = route(lease) if callable(route) else route
        if isinstance(route, int):
            return Answered(exchange=Exchange(status=route))
        if not isinstance(route, str):
            return route
        if lease.role == Role.ROBOTS:
            return RobotsFile(route.encode(), exchange=Exchange(status=200))
        logged_in = isinstance(route, BehindLogin)
        validators = Validators(etag=str(hash((route, logged_in))))
        if lease.validators == validators:
            return Unchanged(exchange=Exchange(status=304, logged_in=logged_in))
        content_type = "application/rss+xml" if lease.url.endswith(".rss") else "text/html"
        reading = read(Source(url=lease.url, body=route.encode(), content_type=content_type))
        follows = [Follow(link.url) for link in reading.links if link.follow]
        read_as = {name: getattr(reading, name) for name in ("main_text", "content_hash", "content_type", "reader")}
        own = document(reading.text, reading.title, **read_as, fetched_at=clock.now(), needs_login=logged_in)
        return Read(
            reading,
            validators,
            follows,
            [] if reading.noindex or reading.is_sitemap else [own],
            exchange=Exchange(status=200, logged_in=logged_in),
        )


@pytest.fixture
def simulation(tmp_path, monkeypatch):
    with asyncio.Runner() as runner:
        simulation = Simulation(tmp_path / "crawl.db", runner)
        monkeypatch.setattr(local, "_SWITCH_TENTHS", 0)
        monkeypatch.setattr(local, "_GAP_AFTER_COMMIT", 0)
        monkeypatch.setattr(clock, "now", lambda: simulation.time + simulation.clock_error)
        monkeypatch.setattr(clock, "monotonic", lambda: simulation.time - 1_700_000_000)
        yield simulation
        simulation.stop()
