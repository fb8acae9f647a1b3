"""From an older format to today's."""

import logging
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from intranet_crawler.errors import StoreError
from intranet_crawler.store.ledger import Ledger
from intranet_crawler.store.schema import APPLICATION_ID, MIGRATIONS, Part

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
        for part in chain(*MIGRATIONS[version:]):
            _run(db, part)
        # By today's code, and so after the last step: a step only brings the evidence and the rules.
        Ledger(db).reconsider([row[0] for row in db.execute("SELECT id FROM evidence")])
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _run(db: sqlite3.Connection, part: Part) -> None:
    if callable(part):
        part(db)
        return
    # One statement at a time, since `executescript` would commit first.
    statement = ""
    for line in part.splitlines(keepends=True):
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
