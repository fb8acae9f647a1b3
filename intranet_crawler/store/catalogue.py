"""Writing and deleting page records, with everything that must stay in step: seq, index, duplicates."""

import hashlib
import sqlite3
import time
from dataclasses import dataclass

import msgspec
from msgspec import Struct

from intranet_crawler.documents import content as contents
from intranet_crawler.documents.content import Content
from intranet_crawler.store.duplicates import Duplicates
from intranet_crawler.store.index import SearchIndex
from intranet_crawler.store.prepared import Prepared
from intranet_crawler.store.sequence import next_seq, touch
from intranet_crawler.store.urls import UrlRow


class Record(Struct, kw_only=True):
    """A page record as the item pipelines left it. Its URL, depth and links are in the frontier's tables."""

    status: int
    content_type: str
    charset: str | None
    language: str | None
    title: str
    content: Content
    access: str
    score: float | None
    content_hash: str
    sketch: bytes
    fetched_at: float
    prepared: Prepared | None = None


class Validators(Struct, frozen=True):
    """What lets the next pass tell that a page has not changed."""

    etag: str | None = None
    last_modified: str | None = None
    body_hash: bytes | None = None


@dataclass(frozen=True, slots=True)
class StoredPage:
    validators: Validators
    title: str
    content_hash: str
    record_hash: bytes
    novel: bool
    score: float | None
    access: str
    published: bool


@dataclass(frozen=True, slots=True)
class Stamp:
    """The fields that a record gets only when it is stored."""

    seq: int
    duplicate_of: str | None
    published: bool


_FIELDS = (
    "status",
    "content_type",
    "charset",
    "language",
    "title",
    "access",
    "published",
    "score",
    "content_hash",
    "record_hash",
    "sketch",
    "novel",
    "etag",
    "last_modified",
    "body_hash",
    "fetched_at",
    "seen_at",
)
_INSERT = (
    f"INSERT INTO pages (id, seq, server, first_pass, changed_pass, {', '.join(_FIELDS)})"
    f" VALUES ({', '.join('?' * (len(_FIELDS) + 5))})"
)
_UPDATE = f"UPDATE pages SET {', '.join(name + ' = ?' for name in _FIELDS)} WHERE id = ?"


class Catalogue:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.index = SearchIndex(db)
        self.duplicates = Duplicates(db)

    def get(self, page_id: int) -> StoredPage | None:
        row = self._db.execute(
            "SELECT etag, last_modified, body_hash, title, content_hash, record_hash, novel, score, access, published"
            " FROM pages WHERE id = ?",
            (page_id,),
        ).fetchone()
        return StoredPage(Validators(*row[:3]), *row[3:]) if row else None

    def write(
        self,
        row: UrlRow,
        old: StoredPage | None,
        record: Record,
        validators: Validators,
        *,
        published: bool,
        novel: bool,
        relinked: bool,
    ) -> Stamp:
        """Only a record that differs from the stored one gets a new seq."""
        packed = record.prepared.packed if record.prepared else contents.pack(record.content)
        summary = record.title, record.content_type, record.language, record.access, published, record.score, row.target
        record_hash = hashlib.sha256(msgspec.msgpack.encode(summary) + packed).digest()[:12]
        fields = (
            record.status,
            record.content_type,
            record.charset,
            record.language,
            record.title,
            record.access,
            published,
            record.score,
            record.content_hash,
            record_hash,
            record.sketch,
            novel,
            *msgspec.structs.astuple(validators),
            record.fetched_at,
            record.fetched_at,
        )
        if old is None:
            self._db.execute(_INSERT, (row.id, next_seq(self._db), row.server, row.pass_id, row.pass_id, *fields))
            self._db.execute("DELETE FROM tombstones WHERE url = ?", (row.url,))
            self._add_content(row, record, packed)
        elif old.record_hash != record_hash:
            copies = self._remove_content(row.id, old)
            self._db.execute(_UPDATE, (*fields, row.id))
            if old.content_hash != record.content_hash:
                self._db.execute("UPDATE pages SET changed_pass = ? WHERE id = ?", (row.pass_id, row.id))
            if old.published != published:
                self.index.links_changed(row.id)
            touch(self._db, row.id)
            self._add_content(row, record, packed)
            self.duplicates.file_again(copies)
        else:
            self._db.execute(_UPDATE, (*fields, row.id))
            if relinked:
                touch(self._db, row.id)
        sql = "SELECT seq, (SELECT url FROM urls WHERE id = duplicate_of) FROM pages WHERE id = ?"
        seq, duplicate_of = self._db.execute(sql, (row.id,)).fetchone()
        return Stamp(seq, duplicate_of, published)

    def confirm(self, page_id: int) -> None:
        """The server says that the page is still there."""
        self._db.execute("UPDATE pages SET seen_at = ? WHERE id = ?", (time.time(), page_id))

    def set_access(self, page_id: int, access: str, *, published: bool) -> None:
        # With its hashes gone, the page is fetched and written in full as soon as it can be read.
        changed = self._db.execute(
            "UPDATE pages SET access = ?1, published = ?2, record_hash = x'', etag = NULL, last_modified = NULL,"
            " body_hash = NULL WHERE id = ?3 AND (access != ?1 OR published != ?2)",
            (access, published, page_id),
        )
        if changed.rowcount:
            touch(self._db, page_id)
            self.index.links_changed(page_id)

    def delete(self, row: UrlRow, pass_id: int, reason: str) -> bool:
        """False if the URL had no record."""
        old = self.get(row.id)
        if old is None:
            return False
        self.index.links_changed(row.id)
        copies = self._remove_content(row.id, old)
        self._db.execute("DELETE FROM pages WHERE id = ?", (row.id,))
        self._bury(row.url, pass_id, reason)
        self.duplicates.file_again(copies)
        return True

    def move(self, row: UrlRow, old_url: str, pass_id: int, reason: str) -> None:
        """Tells the change feed that a record, if there is one, now stands under the row's new URL."""
        if not self._db.execute("UPDATE pages SET server = ? WHERE id = ?", (row.server, row.id)).rowcount:
            return
        self._bury(old_url, pass_id, reason)
        self._db.execute("DELETE FROM tombstones WHERE url = ?", (row.url,))
        for page_id in (row.id, *self.duplicates.copies_of(row.id)):
            touch(self._db, page_id)

    def published_behind_logins(self) -> list[int]:
        return [row[0] for row in self._db.execute("SELECT id FROM pages WHERE published AND access = 'login'")]

    def unseen_since(self, moment: float) -> list[int]:
        return [row[0] for row in self._db.execute("SELECT id FROM pages WHERE seen_at < ?", (moment,))]

    def count(self, server: int) -> int:
        return int(self._db.execute("SELECT count(*) FROM pages WHERE server = ?", (server,)).fetchone()[0])

    def _add_content(self, row: UrlRow, record: Record, packed: bytes) -> None:
        sql = "SELECT id, title, packed FROM pages CROSS JOIN contents USING (id) WHERE content_hash = ? LIMIT 3"
        alike = self._db.execute(sql, (record.content_hash,)).fetchall()
        twin = next((other[0] for other in alike if other[1:] == (record.title, packed)), None)
        self._db.execute("INSERT INTO contents VALUES (?, ?)", (row.id, packed))
        if twin:
            self.index.add_copy(row.id, twin)
        else:
            self.index.add(row.id, record.title, record.content, record.prepared.terms if record.prepared else None)
        self.duplicates.file(row.id, record.content_hash, record.sketch, record.content.main_text, row.target)

    def _remove_content(self, page_id: int, old: StoredPage) -> list[int]:
        (packed,) = self._db.execute("DELETE FROM contents WHERE id = ? RETURNING packed", (page_id,)).fetchone()
        self.index.remove(page_id, old.title, contents.unpack(packed))
        return self.duplicates.withdraw(page_id)

    def _bury(self, url: str, pass_id: int, reason: str) -> None:
        values = next_seq(self._db), url, pass_id, reason
        self._db.execute("INSERT OR REPLACE INTO tombstones VALUES (?, ?, ?, ?)", values)
