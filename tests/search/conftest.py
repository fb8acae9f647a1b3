from contextlib import closing

import pytest

from intranet_crawler.access.acl import OPEN
from intranet_crawler.access.decision import Cause
from intranet_crawler.access.permission import GUEST
from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.documents.document import Validators
from intranet_crawler.scope.urls import split
from intranet_crawler.search.completion import complete
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.search.results import search
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.database import CrawlDatabase
from intranet_crawler.store.passes import PassTable
from intranet_crawler.store.urls import UrlRow, UrlTable
from intranet_crawler.store.visibility import GivenRules
from tests.support.documents import document

WIKI = "http://wiki.corp.example"


class Shelf:
    """A store that is filled through the crawl's own writer, without a crawl. A bare path is on WIKI."""

    def __init__(self, path, store):
        self.path, self.db = path, store.db
        self.pages, self.urls = Catalogue(self.db), UrlTable(self.db)
        self.db.execute("PRAGMA synchronous = OFF")
        PassTable(self.db).begin("", "")
        self.index = IndexReader(path)

    def row(self, url):
        url = WIKI + url if url.startswith("/") else url
        origin = split(url)[0]
        sql = "INSERT OR IGNORE INTO servers (origin, address, front_title) VALUES (?1, '192.0.2.7', hex(?1))"
        self.db.execute(sql, (origin,))
        (server,) = self.db.execute("SELECT id FROM servers WHERE origin = ?", (origin,)).fetchone()
        row = self.urls.find(url) or UrlRow(0, url, server, 1, "fetched")
        self.urls.save(row)
        return row

    def add(self, url, text="", title="", menu="", headings=(), links=(), published=True, hints="", **fields):
        acls = fields.pop("acls", (OPEN, OPEN))
        positions = fields.pop("positions", [])
        row = self.row(url)
        main = "\n".join([*headings, text])
        whole = f"{menu}\n{main}" if menu else main
        given = document(whole, title, main_text=main, headings=headings, needs_login=not published, **fields)
        given.content.hints = hints
        given.content.positions = positions
        self.urls.delete_links(row.id)
        self.urls.add_links(row.id, [(self.row(target).id, words, True, None) for target, words in dict(links).items()])
        self.pages.put(row, [given], Validators(), relinked=True, acls=acls)

    def switch_off(self, origin):
        self.db.execute("UPDATE servers SET state = 'asleep' WHERE origin = ?", (origin,))

    def refuse(self, url):
        self.pages.ledger.withhold(self.row(url).id, Cause.REFUSED)

    def restrict(self, pattern, *groups):
        self.pages.ledger.adopt([Rule(pattern, RuleKind.AUDIENCE, frozenset(groups))], lambda _: True)

    def delete(self, url):
        self.pages.delete(self.row(url), 1, "removed")

    def given(self, *rules):
        """As the settings of a command that only reads."""
        return GivenRules(self.db, rules)

    def ask(self, viewer, rules, question):
        return self.index.ask(self.db, viewer, rules, question)

    def search(self, query, rules=None, **options):
        request = SearchRequest(query=query, **{"limit": 100, "viewer": GUEST} | options)
        return self.ask(request.viewer, rules, lambda corpus: search(corpus, request))

    def complete(self, typed, rules=None, **options):
        request = SearchRequest(query=typed, **{"limit": 8, "viewer": GUEST} | options)
        return self.ask(request.viewer, rules, lambda corpus: complete(corpus, request))

    def found(self, query, **options):
        return [hit.url.removeprefix(WIKI) for hit in self.search(query, **options).hits]


@pytest.fixture
def shelf(tmp_path):
    with closing(CrawlDatabase(tmp_path / "crawl.db")) as store:
        yield Shelf(tmp_path / "crawl.db", store)
