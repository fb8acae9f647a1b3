"""Requests to fetch a page or a folder again. Commands and buttons add them, and a crawl takes them up."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from intranet_crawler import clock
from intranet_crawler.config.recipe import Recipe
from intranet_crawler.scope import paths, urls
from intranet_crawler.scope.gate import Gate
from intranet_crawler.states import Refusal

# What a crawl would fetch: it has a record, or the visit has asked for it, or would have but for the site's refusal.
_WORTH_ASKING_FOR = """
role IN ('page', 'sitemap') AND reason IS NOT 'action' AND (
    EXISTS (SELECT 1 FROM pages WHERE id = urls.id)
    OR pass = ?2 AND (state != 'skipped' OR reason IN ('robots', 'login-required'))
)
"""


class Recrawl(NamedTuple):
    url: str
    is_folder: bool

    @property
    def origin(self) -> str:
        return urls.split(self.url)[0]

    def covers(self, url: str) -> bool:
        """For a URL on its server."""
        if self.is_folder:
            return paths.is_within(urls.split(url)[1], urls.split(self.url)[1])
        return urls.identity(url) == urls.identity(self.url)

    def refusal(self, gate: Gate, address: str | None) -> Refusal | None:
        """A folder is in scope if a part of it is."""
        parts = [self.origin + folder for folder in gate.server_scope(self.origin, address).folders]
        if self.is_folder and any(self.covers(part) and not gate.refuse_place(part, address) for part in parts):
            return None
        return gate.refuse_place(self.url, address)

    def __str__(self) -> str:
        return f"{self.url} and what is below it" if self.is_folder else self.url


class RecrawlRow(NamedTuple):
    id: int
    recrawl: Recrawl
    is_queued: bool  # a crawl has put its URLs into the queue
    address: str | None  # of its server


class RecrawlTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def add(self, recrawl: Recrawl) -> None:
        """One that is under way starts over, since a page may have changed again."""
        sql = "INSERT OR REPLACE INTO recrawls (url, is_folder, origin, requested_at) VALUES (?, ?, ?, ?)"
        self._db.execute(sql, (*recrawl, recrawl.origin, clock.now()))

    def pending(self) -> list[RecrawlRow]:
        sql = "SELECT recrawls.id, url, is_folder, is_queued, address FROM recrawls LEFT JOIN servers USING (origin)"
        rows = self._db.execute(f"{sql} ORDER BY 1")
        return [RecrawlRow(key, Recrawl(url, bool(folder)), bool(queued), at) for key, url, folder, queued, at in rows]

    def note_queued(self, recrawl_id: int) -> None:
        self._db.execute("UPDATE recrawls SET is_queued = 1 WHERE id = ?", (recrawl_id,))

    def delete(self, recrawl_id: int) -> None:
        self._db.execute("DELETE FROM recrawls WHERE id = ?", (recrawl_id,))

    def known_urls(self, recrawl: Recrawl, server: int, visit: int) -> list[int]:
        return list(self._ids(recrawl, _WORTH_ASKING_FOR, server, visit))

    def queued_urls(self, recrawl: Recrawl, server: int, visit: int) -> list[int]:
        return list(self._ids(recrawl, "state = 'queued' AND pass = ?2", server, visit))

    def sound_pages(self, server: int, limit: int) -> list[int]:
        """Those that gave a record when last asked for, the nearest to the front page first."""
        sql = (
            "SELECT id FROM pages JOIN urls USING (id) WHERE pages.server = ? AND role = 'page'"
            " AND reason IS NULL AND earlier_reason IS NULL ORDER BY depth, id LIMIT ?"
        )
        return [url_id for (url_id,) in self._db.execute(sql, (server, limit))]

    def _ids(self, recrawl: Recrawl, condition: str, server: int, visit: int) -> Iterator[int]:
        rows = self._db.execute(f"SELECT id, url FROM urls WHERE server = ?1 AND {condition}", (server, visit))
        return (url_id for url_id, url in rows if recrawl.covers(url))


def store_recipe(db: sqlite3.Connection, definition: str, recipe: Recipe) -> None:
    db.execute("INSERT OR REPLACE INTO recipes VALUES (?, ?)", (definition, msgspec.json.encode(recipe, enc_hook=str)))


def stored_recipe(db: sqlite3.Connection, definition: str) -> Recipe:
    """A crawl of an older release has left none."""
    row = db.execute("SELECT recipe FROM recipes WHERE definition = ?", (definition,)).fetchone()
    return msgspec.json.decode(row[0], type=Recipe) if row else Recipe()
