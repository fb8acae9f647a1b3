"""The store as the model of a site sees it. Nothing here writes."""

import json
import sqlite3
from collections.abc import Iterator

from intranet_crawler.documents.content import Content
from intranet_crawler.sites.evidence import OpenLink, Record, Url
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.urls import UrlRow, UrlTable

_RECORD = (
    "SELECT id, url, title, page_kind, content_type, content_hash, reader, access = 'login', novel, changed_pass,"
    " signs_in FROM pages CROSS JOIN urls USING (id) WHERE id = ?"
)
_HAS_COPY = (
    "SELECT 1 FROM pages INDEXED BY pages_by_content CROSS JOIN urls USING (id), urls AS asked"
    " WHERE asked.id = ?1 AND content_hash = ?2 AND pages.id != ?1 AND access = ?3 AND pages.server = asked.server"
    " AND (urls.reason IS NULL OR urls.pass != asked.pass)"
)
_HAS_EARLIER_URL = (
    "SELECT 1 FROM pages INDEXED BY pages_by_content CROSS JOIN urls USING (id)"
    " WHERE content_hash = ? AND pass != ? AND instr(url, ?) = 1"
)
_IS_CONFIRMED = (
    "SELECT 1 FROM urls WHERE id = ?2 AND state = 'fetched' AND reason IS NULL"
    " AND pass = (SELECT pass FROM urls WHERE id = ?1)"
)
# A label is a stock one if three pages have it, each for another URL.
_OPEN_LINKS = """
WITH open AS (
    SELECT source, links.target, text, reason FROM urls CROSS JOIN links ON links.target = urls.id
    WHERE server = ? AND pass = ? AND state = 'skipped' AND rule IS NOT NULL AND follow
        AND reason IN ('given-up', 'trap', 'unchecked', 'login-required')
),
stock AS (
    SELECT text FROM (SELECT text, min(target) AS target FROM open GROUP BY text, source)
    GROUP BY text HAVING count(DISTINCT target) >= 3
)
SELECT source, open.target, text, text IN stock, coalesce(novel, urls.barren = 0), open.reason
FROM open JOIN urls ON urls.id = source LEFT JOIN pages ON pages.id = source
WHERE page_kind IN ('content', 'list', 'tool') OR novel OR urls.reason IN ('sitemap', 'noindex') ORDER BY source
"""
_PASSED_OVER = (
    "SELECT id FROM urls WHERE server = ? AND pass = ? AND state = 'skipped' AND NOT barren"
    " AND rule IN (SELECT value FROM json_each(?))"
)
_TOTALS = (
    "SELECT count(*) FILTER (WHERE page_kind = 'content' AND novel), count(*) FROM urls LEFT JOIN pages USING (id)"
    " WHERE urls.server = ? AND pass = ? AND state != 'skipped' AND role = 'page'"
)


class SiteView:
    def __init__(self, db: sqlite3.Connection, catalogue: Catalogue) -> None:
        self._db = db
        self._urls = UrlTable(db)
        self._catalogue = catalogue

    def id_of(self, url: str) -> int | None:
        row = self._urls.find(url)
        return row.id if row else None

    def url_of(self, url_id: int) -> str:
        return self._urls.url_of(url_id)

    def record(self, url_id: int) -> Record | None:
        row = self._db.execute(_RECORD, (url_id,)).fetchone()
        return Record(*row) if row else None

    def content(self, url_id: int) -> Content:
        return self._catalogue.content(url_id)

    def links_of(self, url_id: int) -> list[tuple[str, str]]:
        return [(url, text) for url, text, *_ in self._urls.links_with_urls(url_id)]

    def label_of(self, source: int, target: int) -> str:
        return self._urls.link_text(source, target)

    def has_copy(self, url_id: int, content_hash: str, *, needs_login: bool) -> bool:
        values = url_id, content_hash, "login" if needs_login else "public"
        return self._db.execute(_HAS_COPY, values).fetchone() is not None

    def has_earlier_url(self, url: Url, content_hash: str) -> bool:
        values = content_hash, url.pass_id, url.url.partition("?")[0] + "?"
        return self._db.execute(_HAS_EARLIER_URL, values).fetchone() is not None

    def is_confirmed_for(self, url_id: int, other: int) -> bool:
        return self._db.execute(_IS_CONFIRMED, (url_id, other)).fetchone() is not None

    def open_links(self, server: int, visit: int) -> Iterator[OpenLink]:
        return map(OpenLink._make, self._db.execute(_OPEN_LINKS, (server, visit)))

    def passed_over(self, server: int, visit: int, families: list[str]) -> Iterator[UrlRow]:
        for (url_id,) in self._db.execute(_PASSED_OVER, (server, visit, json.dumps(families))):
            yield self._urls.get(url_id)

    def totals(self, server: int, visit: int) -> tuple[int, int]:
        pages, requests = self._db.execute(_TOTALS, (server, visit)).fetchone()
        return pages, requests
