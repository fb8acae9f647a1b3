"""Stores in a known state, written with the crawl's own tables but with no network."""

import time

import msgspec

from intranet_crawler.documents.document import Validators
from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Scope
from intranet_crawler.states import State
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.database import CrawlDatabase
from intranet_crawler.store.urls import UrlRow, UrlTable
from tests.support.documents import document

WIKI = "http://wiki.corp.example"
LAB = "http://192.0.2.9:8080"


class Store:
    """Each change is committed at once. Keyword arguments are the columns that schema.py explains."""

    def __init__(self, path, **scope):
        self.path = path
        self._database = CrawlDatabase(path)
        self.db = self._database.db
        self._urls, self._pages = UrlTable(self.db), Catalogue(self.db)
        self.start_pass(**scope)

    def close(self):
        self._database.close()

    def start_pass(self, targets=("192.0.2.0/24", "*.corp.example"), **scope):
        rules = msgspec.json.encode(Scope(targets=targets, **scope)).decode()
        self.pass_id = self.db.execute(
            "INSERT INTO passes (definition, scope, keywords, started_at, active_at, ended_at, run, ports)"
            " VALUES (?1, ?1, '', ?2, ?2, ?2, (SELECT count(*) + 1 FROM passes), '[80]')",
            (rules, time.time()),
        ).lastrowid

    def set_pass(self, **columns):
        self._update("passes", self.pass_id, columns)

    def server(self, origin, **columns):
        host = urls.parse_origin(origin).host
        self.db.execute(
            "INSERT OR IGNORE INTO servers (origin, address, state, first_pass, first_seen, last_seen)"
            " VALUES (?1, ?2, 'up', ?3, ?4, ?4)",
            (origin, host if urls.parse_address(host) else None, self.pass_id, time.time()),
        )
        (server,) = self.db.execute("SELECT id FROM servers WHERE origin = ?", (origin,)).fetchone()
        self._update("servers", server, {"pass": self.pass_id, **columns})
        return server

    def tally(self, origin, pages, up=True, is_cut_short=False):
        values = self.server(origin), self.pass_id, up, pages, is_cut_short
        self.db.execute("INSERT INTO server_passes VALUES (?, ?, ?, ?, ?)", values)

    def url(self, url, **columns):
        server = self.server(urls.split(url)[0]) if url.startswith(urls.FETCHABLE) else None
        row = self._urls.find(url) or UrlRow(0, url, server, self.pass_id, depth=1)
        row.pass_id = self.pass_id
        for name, value in columns.items():
            setattr(row, name, self.url(value).id if name in ("referrer", "target") else value)
        self._urls.save(row)
        return row

    def page(self, url, *links, title="Page", text=None, access="public", extra=None, **columns):
        row = self.url(url, state="fetched", status=200, **columns)
        self._urls.delete_links(row.id)
        self._urls.add_links(row.id, [(self.url(link).id, f"link {n}", True, None) for n, link in enumerate(links)])
        text = text or f"the text of {url}"
        given = document(text, title, extra=extra, needs_login=access == "login")
        self._pages.put(row, [given], Validators())

    def set_page(self, url, **columns):
        self._update("pages", self._urls.find(url).id, columns)

    def queue_again(self, url):
        row = self._urls.find(url)
        row.set_state(self.pass_id, State.QUEUED)
        self._urls.save(row)
        self.server(urls.split(url)[0])

    def request(self, url, status=200, at=None):
        values = int(at or time.time()), self.url(url).id, status
        self.db.execute("INSERT INTO requests VALUES (?, ?, ?, 10, 5)", values)

    def damage(self, table):
        """Closes the store, and blanks the first block of a table."""
        (block,) = self.db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()
        (size,) = self.db.execute("PRAGMA page_size").fetchone()
        self.close()
        with self.path.open("r+b") as file:
            file.seek((block - 1) * size)
            file.write(bytes(size))

    def fail(self, url, status):
        row = self.url(url, reason=f"http-{status}", status=status)
        had_record = self._pages.delete(row, self.pass_id, row.reason)
        self.url(url, state="gone" if had_record else "failed")

    def delete(self, url, reason):
        self._pages.delete(self.url(url, state="skipped", reason=reason), self.pass_id, reason)

    def _update(self, table, row_id, columns):
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", (*columns.values(), row_id))
