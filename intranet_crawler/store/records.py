"""Page records, their links, and the change feed. All of them stream."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Any

from intranet_crawler import clock
from intranet_crawler.discovery.certificates import problems
from intranet_crawler.documents.content import Content, unpack
from intranet_crawler.documents.positions import as_records
from intranet_crawler.errors import StoreError
from intranet_crawler.scope import urls
from intranet_crawler.store.feed import Change, changes_after
from intranet_crawler.store.queries import IS_PUBLISHED, SiteFilter, iso_time, snapshot

Record = dict[str, Any]

_RECORD = f"""
SELECT pages.*, urls.url, urls.depth, referrers.url AS referrer_url, originals.url AS original_url, packed,
       origin, certificate, (SELECT url FROM urls WHERE id = container) AS container_url,
       {IS_PUBLISHED} AS is_published
FROM pages CROSS JOIN urls USING (id) JOIN contents USING (id) JOIN servers ON servers.id = pages.server
LEFT JOIN urls AS referrers ON referrers.id = urls.referrer
LEFT JOIN urls AS originals ON originals.id = pages.duplicate_of
"""
_LINKS = "SELECT url, text FROM links JOIN urls ON urls.id = links.target WHERE source = ? ORDER BY position"


def pages(db: sqlite3.Connection, site: str | None = None) -> Iterator[Record]:
    """Every record, oldest change first."""
    with snapshot(db):
        chosen = SiteFilter(db, site)
        reader = RecordReader(db)
        # The plus keeps SQLite from choosing the server index, which would have it sort every text.
        for row in db.execute(f"{_RECORD} WHERE {chosen.on_servers('+pages.server')} ORDER BY seq"):
            if chosen.takes_path(row["url"]):
                yield reader.record(row)


def changes(db: sqlite3.Connection, after: int, *, site: str | None = None) -> Iterator[Record]:
    """Records and removals with a `seq` above `after`, in its order."""
    with snapshot(db):
        chosen = SiteFilter(db, site)
        reader = RecordReader(db)
        for change in changes_after(db, after):
            if not site or (urls.split(change.url)[0] in chosen.origins and chosen.takes_path(change.url)):
                yield reader.of_change(change)


def links(db: sqlite3.Connection, site: str | None = None) -> Iterator[Record]:
    """Every link on the pages of a site, whether or not the page has a record."""
    with snapshot(db):
        chosen = SiteFilter(db, site)
        sql = (
            "SELECT sources.url, targets.url, text, follow FROM links"
            " CROSS JOIN urls AS sources ON sources.id = links.source JOIN urls AS targets ON targets.id = links.target"
            f" WHERE {chosen.on_servers('sources.server')} ORDER BY source, position"
        )
        for source, url, text, follow in db.execute(sql):
            if chosen.takes_path(source):
                kind = urls.link_kind(url, urls.split(source)[0])
                yield {"source": source, "url": url, "kind": kind, "text": text, "follow": bool(follow)}


def content_of(page: sqlite3.Row) -> Content:
    """Of a row with `url` and `packed`."""
    try:
        return unpack(page["packed"])
    except Exception as error:  # either decoder may fail on damaged bytes, and in many ways
        raise StoreError(f"the stored text of {page['url']} is damaged; restore a backup") from error


def _tls_problems(certificate: str | None, origin: str) -> list[str]:
    """What is wrong today with a server's stored certificate."""
    if not certificate:
        return []
    return problems(json.loads(certificate), urls.parse_origin(origin).host, clock.now())


class RecordReader:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._tls: dict[str, list[str]] = {}

    def of_change(self, change: Change) -> Record:
        if change.page is None:
            return {"url": change.url, "seq": change.seq, "deleted": True, "reason": change.reason}
        return self.record(self._db.execute(f"{_RECORD} WHERE pages.id = ?", (change.page,)).fetchone())

    def record(self, row: sqlite3.Row) -> Record:
        content = content_of(row)
        origin = row["origin"]
        if origin not in self._tls:
            self._tls[origin] = _tls_problems(row["certificate"], origin)
        record = {
            "url": row["url"],
            "status": row["status"],
            "content_type": row["content_type"],
            "charset": row["charset"],
            "language": row["language"],
            "title": row["title"],
            "text": content.text,
            "main_text": content.main_text,
            "positions": as_records(content.positions),
            "depth": row["depth"],
            "referrer": row["referrer_url"],
            "fetched_at": iso_time(row["fetched_at"]),
            "modified_at": iso_time(row["modified_at"]),
            "container": row["container_url"],
            "page_kind": row["page_kind"],
            "content_hash": row["content_hash"],
            "duplicate_of": row["original_url"],
            "access": row["access"],
            "published": bool(row["is_published"]),
            "noarchive": None if row["noarchive"] is None else bool(row["noarchive"]),
            "score": row["score"],
            "tls": self._tls[origin],
            "seq": row["seq"],
            "links": [
                {"url": url, "kind": urls.link_kind(url, origin), "text": text}
                for url, text in self._db.execute(_LINKS, (row["id"],))
            ],
        }
        # A user's field never replaces one of ours, nor makes a record look like a removal.
        return record | {name: value for name, value in content.extra.items() if name not in (*record, "deleted")}
