"""A file beside a store that names the index it feeds, for commands that are not given the search server's settings."""

import logging
import os
import sqlite3
from contextlib import suppress
from functools import partial
from pathlib import Path

from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.store.database import file_mode
from intranet_crawler.store.queries import store_file

logger = logging.getLogger(__name__)


def leave_note(db: sqlite3.Connection, settings: SearchSettings) -> None:
    """A user who may only read the store can feed an index all the same."""
    store = store_file(db)
    index = f"{settings.url}/{settings.index}"
    if _fed_index(store) != index:
        with suppress(OSError), open(_path(store), "w", opener=partial(os.open, mode=file_mode(store))) as note:
            note.write(f"{index}\n")


def warn_if_fed(store: Path) -> None:
    """After pages have been removed from the store alone."""
    if index := _fed_index(store):
        logger.warning(
            "Removed pages can still be found in %s until a crawl or `export opensearch` with INTRANET_OPENSEARCH_URL"
            " takes them out. If that index is no longer in use, delete %s",
            index,
            _path(store),
        )


def _fed_index(store: Path) -> str:
    try:
        return _path(store).read_text(errors="replace").strip()
    except OSError:
        return ""


def _path(store: Path) -> Path:
    return Path(str(store.resolve()).removesuffix(".db") + "-opensearch")
