import hashlib
from contextlib import closing

import pytest

from intranet_crawler.documents.content import Content
from intranet_crawler.scope.urls import split
from intranet_crawler.store.catalogue import Catalogue, Record, Validators
from intranet_crawler.store.database import CrawlDatabase
from intranet_crawler.store.search import search
from intranet_crawler.store.urls import UrlRow, UrlTable

WIKI = "http://wiki.corp.example"


class Shelf:
    """A store that is filled through the crawl's own writer, without a crawl. A bare path is on WIKI."""

    def __init__(self, path, store):
        store.begin()
        self.path, self.db = path, store.db
        self.pages, self.urls = Catalogue(self.db), UrlTable(self.db)

    def row(self, url):
        url = WIKI + url if url.startswith("/") else url
        origin = split(url)[0]
        self.db.execute("INSERT OR IGNORE INTO servers (origin, address) VALUES (?, '192.0.2.7')", (origin,))
        (server,) = self.db.execute("SELECT id FROM servers WHERE origin = ?", (origin,)).fetchone()
        row = self.urls.find(url) or UrlRow(0, url, server, 1, "fetched")
        self.urls.save(row)
        return row

    def add(self, url, text="", title="", menu="", headings=(), links=(), published=True, content_type="text/html"):
        row = self.row(url)
        main = "\n".join([*headings, text])
        record = Record(
            status=200,
            content_type=content_type,
            charset=None,
            language=None,
            title=title,
            content=Content(f"{menu}\n{main}" if menu else main, main, list(headings)),
            access="public" if published else "login",
            score=None,
            content_hash=hashlib.sha256(f"{title} {menu} {main}".encode()).hexdigest(),
            sketch=b"",
            fetched_at=0,
        )
        self.pages.index.links_changed(row.id)
        self.urls.delete_links(row.id)
        self.urls.add_links(row.id, [(self.row(target).id, words, True, None) for target, words in dict(links).items()])
        self.pages.index.links_changed(row.id)
        self.pages.write(
            row, self.pages.get(row.id), record, Validators(), published=published, novel=True, relinked=False
        )

    def delete(self, url):
        self.pages.delete(self.row(url), 1, "removed")

    def search(self, query, **options):
        self.pages.index.refresh_link_text(None)
        return search(self.db, query, **{"limit": 100, "published_only": True} | options)

    def found(self, query, **options):
        return [hit.url.removeprefix(WIKI) for hit in self.search(query, **options).hits]


@pytest.fixture
def shelf(tmp_path):
    with closing(CrawlDatabase(tmp_path / "crawl.db")) as store:
        yield Shelf(tmp_path / "crawl.db", store)
