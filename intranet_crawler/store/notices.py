"""What a running crawl has to say of its settings, for `status`."""

import sqlite3
from collections.abc import Iterable

from intranet_crawler.config.live import Notice
from intranet_crawler.store.database import is_being_crawled
from intranet_crawler.store.queries import store_file


def store_notices(db: sqlite3.Connection, notices: Iterable[Notice]) -> None:
    db.execute("DELETE FROM settings_notices")
    db.executemany("INSERT INTO settings_notices VALUES (?, ?)", notices)


def current_notices(db: sqlite3.Connection) -> list[Notice]:
    """They end with the crawl's process."""
    rows = db.execute("SELECT text, is_mistake FROM settings_notices ORDER BY rowid").fetchall()
    if rows and is_being_crawled(store_file(db)):
        return [Notice(text, bool(is_mistake)) for text, is_mistake in rows]
    return []
