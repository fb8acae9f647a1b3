"""The vectors for search by meaning, in a file of their own. If it is deleted, it is made again from the store.

It has a rollback journal and no write-ahead log, so a reader needs no right to write beside it.
"""

import json
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from intranet_crawler.store.feed import Cursor

_WAIT_FOR_OTHERS = 60  # seconds
_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS state (id INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS pages (
    id INTEGER PRIMARY KEY,               -- as in the store
    url TEXT NOT NULL UNIQUE,
    seq INTEGER NOT NULL,
    permission INTEGER NOT NULL,
    wanted INTEGER NOT NULL DEFAULT 0,    -- passages
    embedded INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS pages_by_seq ON pages (seq, permission);
CREATE INDEX IF NOT EXISTS unfinished_pages ON pages (embedded) WHERE embedded < wanted;
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- never used twice, so that a reader can load only the new ones
    page INTEGER NOT NULL,
    digest INTEGER NOT NULL,              -- of the text that was embedded
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    language TEXT NOT NULL,
    vector BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS passages_by_page ON passages (page, digest);
CREATE INDEX IF NOT EXISTS passages_by_digest ON passages (digest);
COMMIT;
"""
_AMONG = "(SELECT value FROM json_each(?))"

Spans = Mapping[int, tuple[int, int]]  # where a page's passages lie in its text, by their digests


class State(msgspec.Struct):
    """It is committed with the rows that it describes."""

    fingerprint: bytes = b""  # of the model
    recipe: str = ""  # all else that decides which passages a page has
    store: str | None = None
    position: Cursor = Cursor()
    generation: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))  # new when `pages` is emptied
    removed: int = 0  # passages, ever


class StoredPassage(NamedTuple):
    page: int
    start: int
    stop: int
    language: str
    vector: bytes


class Progress(NamedTuple):
    embedded: int  # passages
    wanted: int

    def __str__(self) -> str:
        share = 100 * self.embedded // self.wanted if self.wanted else 100
        return f"{self.embedded:,} of {self.wanted:,} passages ({share}%)"


def path_of(store: Path) -> Path:
    return Path(str(store.resolve()).removesuffix(".db") + "-vectors", "vectors.db")


def progress_of(store: Path) -> Progress | None:
    """None if the store has no vectors that can be read."""
    with suppress(sqlite3.Error), VectorStore.reading(path_of(store)) as vectors:
        return vectors.progress()
    return None


def discard_if_damaged(path: Path, error: Exception) -> bool:
    """The error may have been the store's, so the file itself is checked."""
    if getattr(error, "sqlite_errorcode", 0) & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return False
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path, timeout=_WAIT_FOR_OTHERS)) as db:
        if db.execute("PRAGMA quick_check").fetchone()[0] == "ok":
            return False
    path.unlink(missing_ok=True)
    return True


class VectorStore:
    """Its methods are called inside `reading` or `writing`. They raise sqlite3's errors."""

    def __init__(self, path: Path) -> None:
        uri = f"{path.as_uri()}?mode=rw"
        self._db = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=_WAIT_FOR_OTHERS)
        self.state = State()

    @classmethod
    def create(cls, path: Path, mode: int) -> Self:
        """Or opens it. The caller is its one writer."""
        path.touch(mode)
        path.chmod(mode)
        vectors = cls(path)
        vectors._db.execute("PRAGMA synchronous = NORMAL")
        vectors._db.executescript(_SCHEMA)
        return vectors

    @classmethod
    @contextmanager
    def reading(cls, path: Path) -> Iterator[Self]:
        """The writer cannot commit meanwhile."""
        with closing(cls(path)) as vectors:
            vectors._begin("DEFERRED")
            yield vectors

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._db:
            self._begin("IMMEDIATE")
            before = msgspec.msgpack.encode(self.state)
            yield
            after = msgspec.msgpack.encode(self.state)
            if after != before:
                self._db.execute("INSERT OR REPLACE INTO state VALUES (1, ?)", (after,))

    def close(self) -> None:
        self._db.close()

    def _begin(self, kind: str) -> None:
        self._db.execute(f"BEGIN {kind}")
        row = self._db.execute("SELECT packed FROM state").fetchone()
        self.state = msgspec.msgpack.decode(row[0], type=State) if row else State()

    # Following the store

    def start_over(self, store: str, recipe: str) -> None:
        """The passages stay, since most will be wanted again."""
        self._db.execute("DELETE FROM pages")
        self.state = State(self.state.fingerprint, recipe, store)

    def change_model(self, fingerprint: bytes) -> None:
        self._db.execute("DELETE FROM passages")
        self._db.execute("UPDATE pages SET embedded = 0")
        self.state.fingerprint = fingerprint
        self.state.generation = State().generation

    def put_page(self, page: int, url: str, seq: int, permission: int) -> None:
        self._db.execute("INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?, 0, 0)", (page, url, seq, permission))

    def delete_page(self, url: str) -> None:
        for page in self.pages_at([url]):
            self.want(page, {})
            self._db.execute("DELETE FROM pages WHERE id = ?", (page,))

    def delete_strays(self) -> None:
        """The passages whose pages did not come back after `start_over`."""
        sql = "DELETE FROM passages WHERE page IN (SELECT page FROM passages EXCEPT SELECT id FROM pages)"
        self.state.removed += self._db.execute(sql).rowcount

    def want(self, page: int, spans: Spans) -> list[int]:
        """Makes these the page's passages. Returns the digests of those that have no vector yet."""
        rows = self._db.execute("SELECT id, digest FROM passages WHERE page = ?", (page,)).fetchall()
        kept = {digest: passage for passage, digest in rows if digest in spans}
        gone = [(passage,) for passage, digest in rows if digest not in spans]
        self._db.executemany("DELETE FROM passages WHERE id = ?", gone)
        self.state.removed += len(gone)
        self._db.executemany(
            "UPDATE passages SET start = ?1, stop = ?2 WHERE id = ?3 AND (start, stop) != (?1, ?2)",
            [(*spans[digest], passage) for digest, passage in kept.items()],
        )
        self._db.execute("UPDATE pages SET wanted = ?, embedded = ? WHERE id = ?", (len(spans), len(kept), page))
        return [digest for digest in spans if digest not in kept]

    def unfinished(self, limit: int) -> list[tuple[int, int]]:
        """Pages that lack vectors, with how many they have, the fewest first."""
        sql = "SELECT id, embedded FROM pages WHERE embedded < wanted ORDER BY embedded LIMIT ?"
        return self._db.execute(sql, (limit,)).fetchall()

    def vector_of(self, digest: int) -> bytes | None:
        """From any page that has the same passage."""
        row = self._db.execute("SELECT vector FROM passages WHERE digest = ? LIMIT 1", (digest,)).fetchone()
        return row[0] if row else None

    def add(self, digest: int, passage: StoredPassage) -> None:
        sql = "INSERT INTO passages (digest, page, start, stop, language, vector) VALUES (?, ?, ?, ?, ?, ?)"
        self._db.execute(sql, (digest, *passage))
        self._db.execute("UPDATE pages SET embedded = embedded + 1 WHERE id = ?", (passage.page,))

    def missing(self, most_pages: int) -> int:
        """How many passages lack a vector, counted in no more than so many pages."""
        sql = "SELECT total(n) FROM (SELECT wanted - embedded AS n FROM pages WHERE embedded < wanted LIMIT ?)"
        return int(self._db.execute(sql, (most_pages,)).fetchone()[0])

    def progress(self) -> Progress:
        embedded, wanted = self._db.execute("SELECT total(embedded), total(wanted) FROM pages").fetchone()
        return Progress(int(embedded), int(wanted))

    # Searching

    def last_passage(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()[0])

    def passage_count(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM passages").fetchone()[0])

    def every_nth(self, step: int) -> list[StoredPassage]:
        sql = "SELECT id FROM passages INDEXED BY passages_by_digest WHERE id % ? = 0"
        return self.passages(passage for (passage,) in self._db.execute(sql, (step,)))

    def passages(self, ids: Iterable[int]) -> list[StoredPassage]:
        sql = f"SELECT page, start, stop, language, vector FROM passages WHERE id IN {_AMONG}"
        return list(map(StoredPassage._make, self._db.execute(sql, (json.dumps(list(ids)),))))

    def passages_after(self, passage: int) -> Iterator[tuple[int, int, str, bytes]]:
        """The id, page, language and vector of each."""
        return self._db.execute("SELECT id, page, language, vector FROM passages WHERE id > ? ORDER BY id", (passage,))

    def permissions_after(self, seq: int) -> Iterator[tuple[int, int]]:
        """The pages that have changed, each with its permission."""
        return self._db.execute("SELECT id, permission FROM pages WHERE seq > ?", (seq,))

    def pages_at(self, urls: Iterable[str]) -> list[int]:
        sql = f"SELECT id FROM pages WHERE url IN {_AMONG}"
        return [page for (page,) in self._db.execute(sql, (json.dumps(list(urls)),))]
