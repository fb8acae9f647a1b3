"""Opening a store: to read, to edit beside a crawl, or as its one crawl."""

import fcntl
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from types import NoneType
from typing import IO

from intranet_crawler.errors import StoreError
from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.states import Reason, Role, State
from intranet_crawler.store import migrations
from intranet_crawler.store.feed import begin_epoch
from intranet_crawler.store.write_ahead_log import checkpoint_if_due, keep_from_checkpointing

_FILE_MODE = 0o640
_FOLDER_MODE = 0o750
_WAIT_FOR_WRITER = 120  # seconds
_WAIT_FOR_LOCK = 0.5  # seconds; `is_being_crawled` holds it for a moment
_GIVES_WAY = b"gives way\n"  # in the lock file. Whoever wants the lock adds to it
_WAIT_FOR_WAY = 60  # seconds

# sqlite3 can store these as they are, but first searches at length for an adapter unless it has been given one.
# Built-in ones, since a function of ours would be called for every NULL.
sqlite3.register_adapter(NoneType, {None: None}.get)
sqlite3.register_adapter(bool, int)
sqlite3.register_adapter(bytes, bytes)
for _kind in (Hazard, Reason, Role, State):
    sqlite3.register_adapter(_kind, str)


def open_to_read(path: Path) -> sqlite3.Connection:
    """Rows come as sqlite3.Row. It works while a crawl writes, and may be handed from thread to thread.

    A store from an older release is upgraded first.
    """
    db = open_as_it_is(path)
    with reporting_errors(path):
        is_outdated = migrations.is_outdated(db, path)
    if is_outdated:
        db.close()
        _upgrade(path)
        db = open_as_it_is(path)
    db.execute("PRAGMA query_only = ON")
    return db


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Open for one block, in which any fault of the store is a StoreError."""
    with closing(open_to_read(path)) as db, reporting_errors(path):
        yield db


def open_as_it_is(path: Path) -> sqlite3.Connection:
    """In whichever format it has."""
    return _open_existing(path, _mode_to_read(path))


@contextmanager
def editing(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction beside a running crawl, for `remove` and `recrawl`."""
    open_to_read(path).close()
    db = _open_existing(path, "rw")
    try:
        with reporting_errors(path):
            _begin_between_commits(db)
            begin_epoch(db)
            yield db
            db.commit()
    finally:
        db.close()


class CrawlDatabase:
    """The crawl's write connection. Changes gather in one transaction until `commit`."""

    def __init__(self, path: Path, *, gives_way: bool = False) -> None:
        """With `gives_way`, a crawl that starts meanwhile waits for the store, and `is_wanted` says so."""
        with reporting_errors(path):
            create_if_missing(path)
            self.db = _connect(path, "rwc")
            migrations.format_of(self.db, path)
            self._lock = _lock_for_crawl(path, gives_way=gives_way)
            self.db.execute("PRAGMA page_size = 8192")  # it takes effect in a new store only
            self.db.execute("PRAGMA journal_mode = WAL")
            self.db.execute("PRAGMA cache_size = -32000")
            try:
                migrations.migrate(self.db, path)
                begin_epoch(self.db)
            except BaseException:
                self.close()
                raise
        self._path = path.resolve()
        self._data_version = self._read_data_version()

    @property
    def is_wanted(self) -> bool:
        return os.fstat(self._lock.fileno()).st_size > len(_GIVES_WAY)

    def begin(self) -> bool:
        """Make sure that a transaction is open. True if another process has written since our last one."""
        if self.db.in_transaction:
            return False
        self.db.execute("BEGIN IMMEDIATE")
        before, self._data_version = self._data_version, self._read_data_version()
        return before != self._data_version

    def commit(self) -> None:
        self.db.commit()
        checkpoint_if_due(self.db, self._path, lambda: _connect(self._path, "rw"))

    def close(self) -> None:
        """Whatever is not committed is undone."""
        self.db.close()
        self._lock.close()

    def _read_data_version(self) -> int:
        return int(self.db.execute("PRAGMA data_version").fetchone()[0])


@contextmanager
def reporting_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise store_error(path, error) from error


def store_error(path: Path, error: Exception) -> StoreError:
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
        return migrations.not_a_store(path)
    if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT:
        return StoreError(f"the store {path} is damaged ({error}); restore a backup, or move it away and crawl again")
    return StoreError(f"cannot use the store {path}: {getattr(error, 'strerror', None) or error}")


def create_if_missing(path: Path) -> None:
    """It may hold private pages, so it is not for other users. SQLite gives its mode to the files beside it."""
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(_FOLDER_MODE, exist_ok=True)
    if not path.exists():
        path.touch(_FILE_MODE)


def _upgrade(path: Path) -> None:
    # Another user's lock and log files would shut the crawl out, even where that user is root.
    if _mode_to_read(path) != "rw" or path.stat().st_uid != os.geteuid():
        raise StoreError(f"{path} is from an older release; to upgrade it, run `status` as its owner with write access")
    with closing(_open_existing(path, "rw")) as db, reporting_errors(path), _lock_for_crawl(path):
        migrations.migrate(db, path)


def _mode_to_read(path: Path) -> str:
    """SQLite makes two files beside a store that nobody has open. A stranger's would lock the crawl out."""
    store = path.resolve()
    if os.access(store, os.W_OK) and os.access(store.parent, os.W_OK):
        return "rw"
    return "ro" if Path(f"{store}-wal").exists() else "ro&immutable=1"


def _open_existing(path: Path, mode: str) -> sqlite3.Connection:
    if not path.exists():
        raise StoreError(f"there is no store at {path}; crawl first, or name it with -s INTRANET_STORE=FILE")
    with reporting_errors(path):
        db = _connect(path, mode)
        if migrations.format_of(db, path) == 0:
            raise StoreError(f"the store {path} is empty; crawl first")
    return db


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?mode={mode}"
    db = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=_WAIT_FOR_WRITER, check_same_thread=False)
    db.row_factory = sqlite3.Row
    db.execute("PRAGMA synchronous = FULL")  # with less, a commit reaches the disk only at the next checkpoint
    keep_from_checkpointing(db)
    return db


def file_mode(store: Path) -> int:
    """For a file that is derived from a store: whoever may not read the one may not read the other."""
    return store.stat().st_mode & 0o666 | 0o600


def folder_mode(store: Path) -> int:
    mode = file_mode(store)
    return mode | (mode & 0o444) >> 2


def is_being_crawled(path: Path) -> bool:
    """A kill frees the lock at once."""
    try:
        with _lock_path(path).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return False
    return False


def _lock_path(path: Path) -> Path:
    # Not the store itself: closing a second descriptor of it would drop SQLite's own locks.
    return Path(f"{path.resolve()}.lock")


def _lock_for_crawl(path: Path, *, gives_way: bool = False) -> IO[bytes]:
    _lock_path(path).touch(file_mode(path))
    lock = _lock_path(path).open("ab", buffering=0)
    began = time.monotonic()
    patience = _WAIT_FOR_LOCK
    while time.monotonic() - began < patience:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            lock.truncate(0)
            lock.write(_GIVES_WAY if gives_way else b"")
            return lock
        if patience < _WAIT_FOR_WAY and _lock_path(path).read_bytes().startswith(_GIVES_WAY):
            lock.write(b"wanted\n")
            patience = _WAIT_FOR_WAY
        time.sleep(0.01)
    lock.close()
    raise StoreError(f"another crawl is writing {path}; wait for it, or set another INTRANET_STORE")


def _begin_between_commits(db: sqlite3.Connection) -> None:
    """A busy crawl lets go of the store only for moments, which SQLite's own slow polling would miss."""
    db.execute("PRAGMA busy_timeout = 0")
    deadline = time.monotonic() + _WAIT_FOR_WRITER
    while not db.in_transaction:
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.0002)
