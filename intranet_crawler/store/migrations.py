"""From an older format to today's: for good by a writer, or for one connection by a reader."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

from intranet_crawler.errors import StoreError
from intranet_crawler.store.schema import APPLICATION_ID, MIGRATIONS, Step

logger = logging.getLogger(__name__)

_PROGRESS_SECONDS = 5
_INSTRUCTIONS_BETWEEN_LOOKS = 100_000


def format_of(db: sqlite3.Connection, path: Path) -> int:
    """0 for an empty file. Raises StoreError for a file that is not ours to touch."""
    application, version, tables = db.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    is_foreign = application != APPLICATION_ID and (application or version or tables)
    # SQLite takes a one-byte file for an empty database.
    if is_foreign or path.stat().st_size == 1:
        raise not_a_store(path)
    if version > len(MIGRATIONS):
        raise StoreError(f"{path} was written by a newer intranet-crawler (format {version}); upgrade to open it")
    return int(version)


def is_outdated(db: sqlite3.Connection, path: Path) -> bool:
    return format_of(db, path) < len(MIGRATIONS)


def not_a_store(path: Path) -> StoreError:
    return StoreError(f"{path} is not an intranet-crawler store and was left as it is; set another INTRANET_STORE")


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """The caller holds the crawl's lock. All steps are one transaction, so a kill or a full disk changes nothing."""
    version = format_of(db, path)
    if version == len(MIGRATIONS):
        return
    if version:
        logger.info(
            "Upgrading %s from format %d to %d; older releases will not open it", path, version, len(MIGRATIONS)
        )
    with db, _showing_progress(db, path):
        db.execute("BEGIN IMMEDIATE")
        for step in MIGRATIONS[version:]:
            _run(db, step)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def read_as_current(db: sqlite3.Connection) -> None:
    """Temporary tables and views, which hide the store's own, supply what an older format lacks."""
    db.execute("PRAGMA temp_store = MEMORY")
    for table, columns in _current_columns().items():
        present = {row[0] for row in db.execute("SELECT name FROM pragma_table_info(?, 'main')", (table,))}
        missing = [f"{default or 'NULL'} AS {name}" for name, default in columns if name not in present]
        if not present:
            db.execute(f"CREATE TEMP TABLE {table} ({', '.join(name for name, _ in columns)})")
        elif missing:
            db.execute(f"CREATE TEMP VIEW {table} AS SELECT *, {', '.join(missing)} FROM main.{table}")


@cache
def _current_columns() -> dict[str, list[tuple[str, str | None]]]:
    """Each table's columns, with their defaults."""
    with closing(sqlite3.connect(":memory:")) as db:
        for step in MIGRATIONS:
            _run(db, step)
        tables = [row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        sql = "SELECT name, dflt_value FROM pragma_table_info(?)"
        return {table: db.execute(sql, (table,)).fetchall() for table in tables}


def _run(db: sqlite3.Connection, step: Step) -> None:
    if callable(step):
        step(db)
        return
    # One statement at a time, since `executescript` would commit first.
    statement = ""
    for line in step.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""


@contextmanager
def _showing_progress(db: sqlite3.Connection, path: Path) -> Iterator[None]:
    began = shown = time.monotonic()

    def look() -> None:
        nonlocal shown
        if time.monotonic() - shown > _PROGRESS_SECONDS:
            shown = time.monotonic()
            logger.info("Still upgrading %s after %d s; stopping now loses nothing", path, shown - began)

    db.set_progress_handler(look, _INSTRUCTIONS_BETWEEN_LOOKS)
    try:
        yield
    finally:
        db.set_progress_handler(None, 0)
