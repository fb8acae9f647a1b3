"""A whole copy of a store in one file, taken at one moment."""

import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from intranet_crawler.errors import ConfigError, StoreError
from intranet_crawler.store.database import file_mode, is_being_crawled, open_as_it_is, reporting_errors
from intranet_crawler.store.reports.health import damage
from intranet_crawler.store.schema import APPLICATION_ID

_APPLICATION_ID_AT = 68  # in the header of an SQLite file
_SIDE_FILES = ("-wal", "-shm")


def back_up(store: Path, copy: Path) -> int:
    """Returns how many pages the copy holds. A failure leaves an earlier copy as it was."""
    copy = copy.resolve()
    partial = copy.with_name(f".backup-{os.getpid()}.partial")
    with closing(open_as_it_is(store)) as db:
        try:
            _check_place(store, copy)
            with _scratch_file(partial):
                _copy(db, store, partial)
                pages = _check_copy(partial, store)
                _put_in_place(partial, copy, _mode_of_copy(store, copy))
        except OSError as error:
            raise StoreError(f"cannot write {copy}: {error.strerror or error}") from None
    return pages


def _check_place(store: Path, copy: Path) -> None:
    own_files = [Path(f"{store.resolve()}{suffix}") for suffix in ("", ".lock", *_SIDE_FILES)]
    if copy in own_files:
        raise ConfigError(f"{copy} is the store, or a part of it; name another file")
    if copy.is_dir():
        raise ConfigError(f"{copy} is a folder; name the file to write, such as {copy / store.name}")
    if is_being_crawled(copy):
        raise StoreError(f"a crawl is writing {copy}; stop it first, or name another file")
    if copy.exists() and not _may_be_replaced(copy):
        raise ConfigError(f"{copy} is not an earlier backup, and was left as it is; name another file")


def _may_be_replaced(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(_APPLICATION_ID_AT + 4)
    return not header or int.from_bytes(header[_APPLICATION_ID_AT:]) == APPLICATION_ID


@contextmanager
def _scratch_file(path: Path) -> Iterator[None]:
    path.touch(mode=0o600, exist_ok=False)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def _copy(db: sqlite3.Connection, store: Path, partial: Path) -> None:
    # Unlike a copy block by block, this stops at a damaged table, and leaves out the text of deleted pages.
    with reporting_errors(store):
        try:
            db.execute("VACUUM main INTO ?", (str(partial),))
        except sqlite3.OperationalError as error:  # such as a full disk
            raise StoreError(f"cannot copy {store} into {partial.parent}: {error}") from None


def _check_copy(copy: Path, store: Path) -> int:
    """Returns how many pages it holds."""
    with closing(open_as_it_is(copy)) as db, reporting_errors(store):
        if problem := damage(db):
            raise StoreError(f"{store} was not copied: {problem['detail']}")
        return int(db.execute("SELECT count(*) FROM pages").fetchone()[0])


def _mode_of_copy(store: Path, copy: Path) -> int:
    """A file that is replaced keeps its mode, as a restored store must, but is never more open to other users."""
    if not copy.exists():
        return file_mode(store)
    return file_mode(copy) & (file_mode(store) | stat.S_IRWXG)


def _put_in_place(partial: Path, copy: Path, mode: int) -> None:
    partial.chmod(mode)
    with partial.open("rb") as file:
        os.fsync(file.fileno())
    for suffix in _SIDE_FILES:  # SQLite would apply the old file's log to the new one
        Path(f"{copy}{suffix}").unlink(missing_ok=True)
    partial.replace(copy)
