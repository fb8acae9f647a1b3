"""The only writer of documents, with what must stay in step: the change feed, the copies and the ledger."""

import hashlib
import sqlite3
from collections.abc import Sequence
from urllib.parse import quote

import msgspec

from intranet_crawler import clock
from intranet_crawler.access.acl import AclChain
from intranet_crawler.access.decision import Verdict
from intranet_crawler.documents.content import Content, pack, unpack
from intranet_crawler.documents.document import CopyBan, Document, Validators
from intranet_crawler.states import Reason, Role, State
from intranet_crawler.store.duplicates import Duplicates
from intranet_crawler.store.evidence import verdict_on
from intranet_crawler.store.feed import next_seq, touch
from intranet_crawler.store.ledger import Ledger
from intranet_crawler.store.queries import IS_PUBLISHED
from intranet_crawler.store.urls import UrlRow, UrlTable


class StoredPage(msgspec.Struct, frozen=True):
    validators: Validators
    reader: str
    content_type: str
    title: str
    content_hash: str
    record_hash: bytes
    novel: bool
    score: float | None
    modified_at: float | None
    kind: str
    changed_pass: int


class Stamp(msgspec.Struct, frozen=True):
    """The fields that a record gets only when it is stored."""

    url: str  # which differs from the one that was asked for if its server has turned out to be an alias
    seq: int
    duplicate_of: str | None
    published: bool
    page_kind: str


_FIELDS = (
    "status",
    "content_type",
    "charset",
    "language",
    "title",
    "access",
    "permission",
    "cause",
    "reader",
    "container",
    "modified_at",
    "remark",
    "page_kind",
    "noarchive",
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
_SELECT = (
    "SELECT etag, last_modified, body_hash,"
    " reader, content_type, title, content_hash, record_hash, novel, score, modified_at, page_kind, changed_pass"
    " FROM pages WHERE id = ?"
)


class Catalogue:
    """What is done to a URL's document is done to its members too."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._urls = UrlTable(db)
        self.duplicates = Duplicates(db)
        self.ledger = Ledger(db)

    def get(self, page_id: int) -> StoredPage | None:
        row = self._db.execute(_SELECT, (page_id,)).fetchone()
        return StoredPage(Validators(*row[:3]), *row[3:]) if row else None

    def put(
        self,
        row: UrlRow,
        documents: Sequence[Document],
        validators: Validators,
        *,
        novel: bool = True,
        relinked: bool = False,
        acls: AclChain = (),
    ) -> Stamp:
        """Stores all that a URL gave, its own document first. A member that is no longer among them leaves."""
        own, *members = documents
        node = self.ledger.note_read(row, needs_login=own.needs_login, acls=acls)
        verdict = verdict_on(node, needs_login=own.needs_login)
        is_known = self._write(row, own, verdict, validators, novel=novel, relinked=relinked)
        former = {member.url: member for member in self._members(row.id)} if is_known else {}
        for member in members:
            url = f"{row.url}#{quote(member.member)}"
            member_row = former.pop(url, None) or self._urls.find(url) or UrlRow(0, url, row.server, row.pass_id)
            member_row.role = Role.MEMBER
            member_row.depth = row.depth
            member_row.referrer = row.id
            member_row.set_state(row.pass_id, State.FETCHED)
            self._urls.save(member_row)
            member_verdict = verdict_on(node, needs_login=member.needs_login)
            self._write(member_row, member, member_verdict, Validators(), container=row.id)
        for member_row in former.values():
            self.delete(member_row, row.pass_id, Reason.LEFT_CONTAINER)

        sql = "SELECT seq, (SELECT url FROM urls WHERE id = duplicate_of) FROM pages WHERE id = ?"
        seq, duplicate_of = self._db.execute(sql, (row.id,)).fetchone()
        return Stamp(row.url, seq, duplicate_of, verdict.permission.is_public, str(own.kind))

    def content(self, page_id: int) -> Content:
        return unpack(self._db.execute("SELECT packed FROM contents WHERE id = ?", (page_id,)).fetchone()[0])

    def take_back_change(self, page_id: int, changed_pass: int) -> None:
        """It was only found late, or what differed was its site's clock or counter."""
        self._db.execute("UPDATE pages SET changed_pass = ? WHERE id = ?", (changed_pass, page_id))

    def confirm(self, page_id: int) -> None:
        """The server says that the page is still there."""
        values = clock.now(), page_id
        # With OR, SQLite would gather the rows first, and journal the statement.
        self._db.execute("UPDATE pages SET seen_at = ? WHERE id = ?", values)
        self._db.execute("UPDATE pages SET seen_at = ? WHERE container = ?", values)

    def mark_noarchive(self, page_id: int, ban: CopyBan) -> None:
        """The server has said so without sending the page. The next reading then differs, whatever it finds."""
        sql = "SELECT id FROM pages WHERE (id = ?1 OR container = ?1) AND coalesce(noarchive, 0) < ?2"
        for (each,) in self._db.execute(sql, (page_id, ban)).fetchall():
            self._db.execute("UPDATE pages SET noarchive = ?, record_hash = x'' WHERE id = ?", (ban, each))
            touch(self._db, each)

    def delete(self, row: UrlRow, pass_id: int, reason: str) -> bool:
        """False if the URL had no record."""
        if self.get(row.id) is None:
            return False
        for member in self._members(row.id):
            self.delete(member, pass_id, reason)
        copies = self._remove_content(row.id)
        self._bury(row.id, row.url, pass_id, reason)
        self._db.execute("DELETE FROM pages WHERE id = ?", (row.id,))
        self.duplicates.file_again(copies)
        return True

    def move(self, row: UrlRow, old_url: str, pass_id: int, reason: str) -> None:
        """Tells the change feed that a record, if there is one, now stands under the row's new URL."""
        is_record = self._db.execute("UPDATE pages SET server = ? WHERE id = ?", (row.server, row.id)).rowcount
        self.ledger.note_move(row.id)
        if not is_record:
            return
        self._bury(row.id, old_url, pass_id, reason)
        self._db.execute("DELETE FROM tombstones WHERE url = ?", (row.url,))
        for page_id in (row.id, *self.duplicates.copies_of(row.id)):
            touch(self._db, page_id)

    def hand_over(self, row: UrlRow, successor: UrlRow) -> None:
        """Before a record leaves for another URL, which keeps when it was first seen and when it last changed."""
        sql = (
            "INSERT OR REPLACE INTO former_pages"
            " SELECT ? || substr(url, ?), ?, first_pass, changed_pass, content_hash FROM pages JOIN urls USING (id)"
            " WHERE id = ?4 OR container = ?4"
        )
        self._db.execute(sql, (successor.url, len(row.url) + 1, successor.server, row.id))
        for each in (successor, *self._members(successor.id)):
            self._take_over(each)

    def unseen_since(self, moment: float) -> list[tuple[int, float]]:
        sql = "SELECT id, seen_at FROM pages WHERE seen_at < ? AND container IS NULL"
        return list(map(tuple, self._db.execute(sql, (moment,))))

    def count(self, server: int) -> int:
        return int(self._db.execute("SELECT count(*) FROM pages WHERE server = ?", (server,)).fetchone()[0])

    def _write(
        self,
        row: UrlRow,
        document: Document,
        verdict: Verdict,
        validators: Validators,
        *,
        container: int | None = None,
        novel: bool = True,
        relinked: bool = False,
    ) -> bool:
        """Only a document that differs from the stored one gets a new seq. True if there was one."""
        old = self.get(row.id)
        reads_the_same = old and (old.content_hash, old.reader) == (document.content_hash, document.reader)
        if old and reads_the_same and document.is_dated_by_server:
            document = msgspec.structs.replace(document, modified_at=old.modified_at)
        packed = document.packed or pack(document.content)
        record_hash = _record_hash(document, packed, row.target)
        fields = (
            document.status,
            document.content_type,
            document.charset,
            document.language,
            document.title,
            "login" if document.needs_login else "public",
            self.ledger.id_of(verdict.permission),
            verdict.cause.value,
            document.reader,
            container,
            document.modified_at,
            document.remark,
            str(document.kind),
            document.noarchive,
            document.score,
            document.content_hash,
            record_hash,
            document.sketch,
            novel,
            *msgspec.structs.astuple(validators),
            document.fetched_at,
            document.fetched_at,
        )
        if old is None:
            self._db.execute(_INSERT, (row.id, next_seq(self._db), row.server, row.pass_id, row.pass_id, *fields))
            self._db.execute("DELETE FROM tombstones WHERE url = ?", (row.url,))
            self._take_over(row)
            self._add_content(row, document, packed)
        elif old.record_hash != record_hash:
            copies = self._remove_content(row.id)
            self._db.execute(_UPDATE, (*fields, row.id))
            if old.content_hash != document.content_hash:
                self._db.execute("UPDATE pages SET changed_pass = ? WHERE id = ?", (row.pass_id, row.id))
            touch(self._db, row.id)
            self._add_content(row, document, packed)
            self.duplicates.file_again(copies)
        else:
            self._db.execute(_UPDATE, (*fields, row.id))
            if relinked:
                touch(self._db, row.id)
        return old is not None

    def _take_over(self, row: UrlRow) -> None:
        sql = "SELECT first_pass, changed_pass, content_hash FROM former_pages WHERE url = ?"
        if former := self._db.execute(sql, (row.url,)).fetchone():
            sql = (
                "UPDATE pages SET first_pass = min(first_pass, ?1),"
                " changed_pass = iif(content_hash = ?3, min(changed_pass, ?2), changed_pass) WHERE id = ?4"
            )
            self._db.execute(sql, (*former, row.id))

    def _members(self, page_id: int) -> list[UrlRow]:
        ids = self._db.execute("SELECT id FROM pages WHERE container = ?", (page_id,)).fetchall()
        return [self._urls.get(member_id) for (member_id,) in ids]

    def _add_content(self, row: UrlRow, document: Document, packed: bytes) -> None:
        self._db.execute("INSERT INTO contents VALUES (?, ?)", (row.id, packed))
        self.duplicates.file(row.id, document.content_hash, document.sketch, document.content.main_text, row.target)

    def _remove_content(self, page_id: int) -> list[int]:
        self._db.execute("DELETE FROM contents WHERE id = ?", (page_id,))
        return self.duplicates.withdraw(page_id)

    def _bury(self, page_id: int, url: str, pass_id: int, reason: str) -> None:
        sql = f"INSERT OR REPLACE INTO tombstones SELECT ?, ?, ?, ?, page_kind, {IS_PUBLISHED} FROM pages WHERE id = ?"
        self._db.execute(sql, (next_seq(self._db), url, pass_id, reason, page_id))


def _record_hash(document: Document, packed: bytes, canonical: int | None) -> bytes:
    """Of all that was read whose change raises seq."""
    summary = [document.title, document.content_type, document.language, document.needs_login, document.score]
    summary += [canonical, document.modified_at, document.kind, document.noarchive]
    return hashlib.sha256(msgspec.msgpack.encode(summary) + packed).digest()[:12]
