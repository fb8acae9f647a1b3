"""What the search index takes from the store, and what a search checks against it."""

import sqlite3
from typing import NamedTuple

from intranet_crawler.documents.access import Access
from intranet_crawler.documents.content import Content, unpack
from intranet_crawler.store.queries import access_of

_LINKS_READ = 64  # for each page; the thousandth link from a menu says nothing new
_LINK_TEXT_LENGTH = 100

# A link to a redirect names the page at its end.
_LINK_TEXTS = f"""
SELECT text, (SELECT url FROM urls WHERE id = source) FROM (
    SELECT substr(text, 1, {_LINK_TEXT_LENGTH}) AS text, min(source) AS source FROM (
        SELECT text, source
        FROM (SELECT ?1 AS url UNION ALL SELECT id FROM urls WHERE target = ?1 AND reason = 'redirect')
        CROSS JOIN links ON links.target = url CROSS JOIN pages ON pages.id = source
        WHERE source != ?1 AND published AND text != ''
        LIMIT {_LINKS_READ}
    ) GROUP BY 1
)
"""
_LINKED_SINCE = """
SELECT DISTINCT links.target FROM pages CROSS JOIN links ON source = pages.id WHERE seq > ? AND text != ''
"""


class Page(NamedTuple):
    id: int
    url: str
    server: int
    original: int  # itself, unless it is a copy
    access: Access
    title: str
    content: Content
    content_type: str
    language: str | None
    fetched_at: float


class LinkText(NamedTuple):
    text: str
    source: str  # the URL of a published page that has it


class SiteName(NamedTuple):
    server: int
    origin: str  # under which its pages are stored
    address: str | None
    known_as: str  # that origin, or an alias


def page(db: sqlite3.Connection, page_id: int) -> Page | None:
    row = db.execute(
        "SELECT url, pages.server, duplicate_of, access, published, readers, title, packed, content_type, language,"
        " fetched_at FROM pages CROSS JOIN urls USING (id) CROSS JOIN contents USING (id) WHERE pages.id = ?",
        (page_id,),
    ).fetchone()
    if row is None:
        return None
    return Page(
        id=page_id,
        url=row["url"],
        server=row["server"],
        original=row["duplicate_of"] or page_id,
        access=access_of(row),
        title=row["title"],
        content=unpack(row["packed"]),
        content_type=row["content_type"],
        language=row["language"],
        fetched_at=row["fetched_at"],
    )


def link_texts(db: sqlite3.Connection, page_id: int) -> list[LinkText]:
    """What published pages call a page, each text once."""
    return list(map(LinkText._make, db.execute(_LINK_TEXTS, (page_id,))))


def linked_since(db: sqlite3.Connection, seq: int) -> set[int]:
    """The ids of the URLs that the pages changed after `seq` link to."""
    return {row[0] for row in db.execute(_LINKED_SINCE, (seq,))}


def redirect_targets(db: sqlite3.Connection) -> set[int]:
    return {row[0] for row in db.execute("SELECT target FROM urls WHERE reason = 'redirect' AND target IS NOT NULL")}


def deleted_since(db: sqlite3.Connection, seq: int) -> list[str]:
    return [row[0] for row in db.execute("SELECT url FROM tombstones WHERE seq > ?", (seq,))]


def unpublished_since(db: sqlite3.Connection, seq: int) -> dict[str, Access]:
    """The pages changed after `seq` that are not for everyone, by URL."""
    sql = "SELECT url, access, published, readers FROM pages CROSS JOIN urls USING (id) WHERE seq > ? AND NOT published"
    return {row["url"]: access_of(row) for row in db.execute(sql, (seq,))}


def site_names(db: sqlite3.Connection) -> list[SiteName]:
    sql = (
        "SELECT site.id, site.origin, name.address, name.origin"
        " FROM servers AS name JOIN servers AS site ON site.id = coalesce(name.alias_of, name.id)"
        " WHERE EXISTS (SELECT 1 FROM pages WHERE server = site.id)"
    )
    return list(map(SiteName._make, db.execute(sql)))


def origin_of(db: sqlite3.Connection, server: int) -> str:
    return str(db.execute("SELECT origin FROM servers WHERE id = ?", (server,)).fetchone()[0])
