"""What people search for, in a file of its own. It holds a count for each query and day, and nothing of who asked."""

import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from intranet_crawler import clock
from intranet_crawler.errors import StoreError
from intranet_crawler.store.database import create_if_missing
from intranet_crawler.store.passes import DAY
from intranet_crawler.store.queries import has_tables, iso_time

_APPLICATION_ID = 0x4943514C  # tells this file from a crawl's store
_WAIT_FOR_LOCK = 5  # seconds
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS searches (
    key TEXT NOT NULL,               -- the query in one case and width
    day INTEGER NOT NULL,
    query TEXT NOT NULL,             -- as it was typed: of several spellings, the one most in lower case
    count INTEGER NOT NULL,
    results INTEGER NOT NULL,        -- of the day's last asking
    last_asked REAL NOT NULL,
    PRIMARY KEY (key, day)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS searches_by_time ON searches (last_asked);
PRAGMA application_id = {_APPLICATION_ID};
COMMIT;
"""
_ADD = """
INSERT INTO searches VALUES (?, ?, ?, 1, ?, ?) ON CONFLICT (key, day) DO UPDATE
SET query = max(query, excluded.query), count = count + 1, results = excluded.results, last_asked = excluded.last_asked
"""
_COMMONEST_FIRST = """
SELECT query, count, results, last_asked FROM (
    SELECT key, max(query) AS query, sum(count) AS count, max(day) AS day FROM searches GROUP BY key
) JOIN (SELECT key, day, results, last_asked FROM searches) USING (key, day)
WHERE results = 0 OR NOT ? ORDER BY count DESC, last_asked DESC
"""


class Search(NamedTuple):
    query: str
    results: int
    asked_at: float


def record(path: Path, asked: Iterable[Search], log_days: float) -> None:
    """Adds some searches, and forgets those that are older than `log_days`."""
    rows = [(_key(query), int(at // DAY), query, results, at) for query, results, at in asked]
    with _reporting_errors(path):
        create_if_missing(path)
        with closing(_connect(path)) as db, db:
            if not has_tables(db, _APPLICATION_ID):
                db.executescript(_SCHEMA)
            db.execute("PRAGMA secure_delete = ON")
            db.executemany(_ADD, rows)
            if log_days:
                db.execute("DELETE FROM searches WHERE last_asked < ?", (clock.now() - log_days * DAY,))


def searches(path: Path, *, no_results: bool = False) -> list[dict[str, Any]]:
    """The commonest come first. `no_results` gives only those that found nothing when they were last asked."""
    with _reporting_errors(path):
        if not path.exists():
            raise StoreError(f"there is no query log at {path}; `serve` makes it")
        with closing(_connect(path)) as db:
            rows = db.execute(_COMMONEST_FIRST, (no_results,)).fetchall() if has_tables(db, _APPLICATION_ID) else []
    return [
        {"query": query, "count": count, "results": results, "last_asked": iso_time(at)}
        for query, count, results, at in rows
    ]


def _key(query: str) -> str:
    return unicodedata.normalize("NFKC", query).casefold()


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, timeout=_WAIT_FOR_LOCK)


@contextmanager
def _reporting_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"cannot use the query log {path}: {getattr(error, 'strerror', None) or error}") from None
