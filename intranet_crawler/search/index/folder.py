"""The index on disk: opening it, the lock of its one writer, and what it says of itself."""

import fcntl
import os
import shutil
import sqlite3
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import tantivy

from intranet_crawler.search.index.damage import META, TantivyError, tantivy_errors
from intranet_crawler.search.index.schema import AS_SPELT, STEMMED, VERSION, schema
from intranet_crawler.search.terms import analyzer
from intranet_crawler.store.database import folder_mode
from intranet_crawler.store.feed import Cursor, has_passed, store_identity

_LOCK = "follower.lock"
SHARE_SECONDS = 0.05


class State(msgspec.Struct):
    """It is committed with the entries that it describes."""

    version: int
    store: str | None = None
    position: Cursor = Cursor()
    anchors_position: Cursor = Cursor()  # the links of the changes up to here have reached their targets' entries
    is_filled: bool = False  # it has caught up with the store at least once
    variants: str = ""  # from variants.ask_opencc, once it has any CJK text; queries must be spelt by the same table

    def describes(self, db: sqlite3.Connection) -> bool:
        is_ours = self.version == VERSION and self.store == store_identity(db)
        return is_ours and has_passed(db, self.position) and has_passed(db, self.anchors_position)


def folder_of(store: Path) -> Path:
    """Its name does not start with the store's, since people copy and search `crawl.db*` as files."""
    return Path(str(store.resolve()).removesuffix(".db") + "-index")


def is_ours_to_write(folder: Path, store: Path) -> bool:
    """Files that another user made would lock the crawl out, even where that user is root and could make them."""
    if folder.exists():
        return folder.stat().st_uid == os.geteuid() and os.access(folder, os.W_OK)
    return store.stat().st_uid == os.geteuid() and os.access(folder.parent, os.W_OK)


def open_index(folder: Path, *, create: bool = False) -> tantivy.Index:
    with tantivy_errors():
        index = tantivy.Index(schema(), str(folder)) if create else tantivy.Index.open(str(folder))
        index.config_reader("manual")
    index.register_tokenizer(STEMMED, analyzer())
    index.register_tokenizer(AS_SPELT, analyzer(stems=False))
    return index


def state_of(searcher: tantivy.Searcher) -> State:
    with tantivy_errors():
        hits = searcher.search(tantivy.Query.term_query(schema(), "is_state", 1), 1).hits
        stored = searcher.doc(hits[0][1]).get_first("state") if hits else None
    try:
        return msgspec.msgpack.decode(stored or b"", type=State)
    except msgspec.DecodeError:
        raise TantivyError("it does not say what it holds") from None


@contextmanager
def writer_lock(folder: Path, store: Path, *, wait: bool) -> Iterator[bool]:
    """Gives False if another process has it, and `wait` is not set."""
    folder.mkdir(0o700, exist_ok=True)
    # The index holds the words of private pages, so it is for those who may read the store.
    with suppress(PermissionError):  # it is another user's
        folder.chmod(folder_mode(store) | folder.stat().st_mode & stat.S_ISGID)
    with (folder / _LOCK).open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            yield False
        else:
            yield True


def lock_identity(folder: Path) -> int | None:
    """It changes if the folder is deleted, and whoever held the lock then holds it no longer."""
    try:
        return (folder / _LOCK).stat().st_ino
    except FileNotFoundError:
        return None


def discard(folder: Path) -> None:
    """Needs no lock: the present writer, or else the next, finds no index and builds one."""
    (folder / META).unlink(missing_ok=True)


def clear(folder: Path) -> None:
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name != _LOCK:
            path.unlink()


@contextmanager
def sharing(folder: Path) -> Iterator[None]:
    """Keeps the files at their folder's mode. tantivy writes meta.json for its user alone, whenever a merge ends."""
    is_over = threading.Event()

    def watch() -> None:
        while not is_over.wait(SHARE_SECONDS):
            with suppress(OSError):
                if (folder / META).stat().st_mode & 0o777 != _file_mode(folder):
                    _share(folder)

    watcher = threading.Thread(target=watch, name="index modes", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
        with suppress(OSError):
            _share(folder)


def _share(folder: Path) -> None:
    mode = _file_mode(folder)
    # meta.json is last, so that whoever can read it can read the files that it names.
    for path in sorted(folder.iterdir(), key=lambda path: path.name == META):
        with suppress(FileNotFoundError):  # a merge has just deleted it
            path.chmod(mode)


def _file_mode(folder: Path) -> int:
    return folder.stat().st_mode & 0o666
