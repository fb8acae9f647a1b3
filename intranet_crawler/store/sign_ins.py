"""Sessions, tokens and failed tries, in a file of their own that several `serve` processes can share.

It is no part of the crawl's store. If it is deleted, everyone is signed out and every token ends.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from intranet_crawler import clock
from intranet_crawler.errors import StoreError
from intranet_crawler.store.queries import has_tables

_APPLICATION_ID = 0x49435349  # tells this file from a crawl's store
_WAIT_FOR_WRITER = 10  # seconds
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS people (
    id TEXT PRIMARY KEY,
    facts BLOB NOT NULL,
    checked_at REAL NOT NULL,
    claimed_until REAL NOT NULL DEFAULT 0  -- while one thread asks about them again
);
CREATE TABLE IF NOT EXISTS credentials (
    digest BLOB PRIMARY KEY,  -- of the secret, which is kept nowhere
    kind TEXT NOT NULL,
    person_id TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    label TEXT,
    created_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    UNIQUE (person_id, label)
);
CREATE TABLE IF NOT EXISTS tries (key BLOB PRIMARY KEY, count INTEGER NOT NULL, expires_at REAL NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
COMMIT;
"""


class Kind(StrEnum):
    SESSION = "session"
    TOKEN = "token"


@dataclass(frozen=True)
class StoredPerson:
    facts: bytes
    checked_at: float


@dataclass(frozen=True)
class Token:
    label: str
    created_at: float
    expires_at: float


@dataclass(frozen=True)
class Limit:
    key: bytes
    most: int  # tries
    seconds: float  # for which they are remembered
    from_last_try: bool = False  # and not from the first
    known_elsewhere: int = 0  # the count is at least this


class SignInStore:
    """Each call has a connection of its own, so threads can share this."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.drop_expired()

    def drop_expired(self) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM credentials WHERE expires_at <= ?", [clock.now()])
            db.execute("DELETE FROM people WHERE id NOT IN (SELECT person_id FROM credentials)")

    def holder(self, kind: Kind, digest: bytes) -> StoredPerson | None:
        query = """
            SELECT facts, checked_at FROM credentials JOIN people ON id = person_id
            WHERE digest = ? AND kind = ? AND expires_at > ?
        """
        with self._connection() as db:
            row = db.execute(query, [digest, kind, clock.now()]).fetchone()
        return StoredPerson(*row) if row else None

    def person(self, person_id: str) -> StoredPerson | None:
        with self._connection() as db:
            row = db.execute("SELECT facts, checked_at FROM people WHERE id = ?", [person_id]).fetchone()
        return StoredPerson(*row) if row else None

    def claim(self, person_id: str, checked_at: float, seconds: float) -> bool:
        """The sole right to ask about a person again, unless that has been done since `checked_at`."""
        statement = "UPDATE people SET claimed_until = ? WHERE id = ? AND checked_at = ? AND claimed_until <= ?"
        with self._transaction() as db:
            return db.execute(statement, [clock.now() + seconds, person_id, checked_at, clock.now()]).rowcount == 1

    def release(self, person_id: str) -> None:
        with self._transaction() as db:
            db.execute("UPDATE people SET claimed_until = 0 WHERE id = ?", [person_id])

    def update(self, person_id: str, facts: bytes, checked_at: float) -> None:
        with self._transaction() as db:
            db.execute("UPDATE people SET facts = ?, checked_at = ? WHERE id = ?", [facts, checked_at, person_id])

    def forget(self, person_id: str) -> None:
        """With all their sessions and tokens."""
        with self._transaction() as db:
            db.execute("DELETE FROM people WHERE id = ?", [person_id])

    def add_session(self, digest: bytes, person_id: str, facts: bytes, seconds: float) -> None:
        statement = """
            INSERT INTO people (id, facts, checked_at) VALUES (?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET facts = excluded.facts, checked_at = excluded.checked_at
        """
        with self._transaction() as db:
            db.execute(statement, [person_id, facts, clock.now()])
            _add_credential(db, Kind.SESSION, digest, person_id, None, seconds)

    def end_session(self, digest: bytes) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM credentials WHERE digest = ? AND kind = ?", [digest, Kind.SESSION])

    def end_sessions_of(self, person_id: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM credentials WHERE person_id = ? AND kind = ?", [person_id, Kind.SESSION])

    def add_token(self, digest: bytes, person_id: str, label: str, seconds: float) -> bool:
        """False if they have one with that label."""
        with self._transaction() as db:
            return _add_credential(db, Kind.TOKEN, digest, person_id, label, seconds)

    def tokens(self, person_id: str) -> list[Token]:
        query = """
            SELECT label, created_at, expires_at FROM credentials
            WHERE person_id = ? AND kind = ? AND expires_at > ? ORDER BY created_at DESC
        """
        with self._connection() as db:
            return [Token(*row) for row in db.execute(query, [person_id, Kind.TOKEN, clock.now()])]

    def revoke_token(self, person_id: str, label: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM credentials WHERE person_id = ? AND label = ?", [person_id, label])

    def has_room(self, limit: Limit) -> bool:
        with self._connection() as db:
            return _tries(db, limit) < limit.most

    def count_try(self, limits: Sequence[Limit]) -> bool:
        """Counts it against all of the limits. If one of them has been reached, it counts nothing and says False."""
        statement = """
            INSERT INTO tries VALUES (?, ?, ?) ON CONFLICT (key)
            DO UPDATE SET count = excluded.count, expires_at = iif(?, excluded.expires_at, expires_at)
        """
        with self._transaction() as db:
            db.execute("DELETE FROM tries WHERE expires_at <= ?", [clock.now()])
            counts = {limit: _tries(db, limit) for limit in limits}
            if any(count >= limit.most for limit, count in counts.items()):
                return False
            for limit, count in counts.items():
                db.execute(statement, [limit.key, count + 1, clock.now() + limit.seconds, limit.from_last_try])
            return True

    def take_back_tries(self, limit: Limit, number: int) -> None:
        with self._transaction() as db:
            db.execute("UPDATE tries SET count = count - ? WHERE key = ?", [number, limit.key])
            db.execute("DELETE FROM tries WHERE key = ? AND count <= 0", [limit.key])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self._path.exists():
                self._path.touch(0o600)
            with closing(sqlite3.connect(self._path, isolation_level=None, timeout=_WAIT_FOR_WRITER)) as db:
                self._prepare(db)
                yield db
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            hint = "database in INTRANET_SIGN_IN names another file"
            raise StoreError(f"cannot keep sessions in {self._path}: {cause}; {hint}") from None

    def _prepare(self, db: sqlite3.Connection) -> None:
        if not has_tables(db, _APPLICATION_ID):
            db.executescript(_SCHEMA)
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA secure_delete = ON")  # a provider's tokens are among a person's facts


def _add_credential(
    db: sqlite3.Connection, kind: Kind, digest: bytes, person_id: str, label: str | None, seconds: float
) -> bool:
    row = [digest, kind, person_id, label, clock.now(), clock.now() + seconds]
    return db.execute("INSERT OR IGNORE INTO credentials VALUES (?, ?, ?, ?, ?, ?)", row).rowcount == 1


def _tries(db: sqlite3.Connection, limit: Limit) -> int:
    row = db.execute("SELECT count FROM tries WHERE key = ? AND expires_at > ?", [limit.key, clock.now()]).fetchone()
    return max(row[0] if row else 0, limit.known_elsewhere)
