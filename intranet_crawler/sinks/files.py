"""Raw copies as plain files."""

import os
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from intranet_crawler.errors import FatalError
from intranet_crawler.sinks.file_names import extension_for, path_for
from intranet_crawler.store import searchable
from intranet_crawler.store.feed import last_seq
from intranet_crawler.store.queries import snapshot


class PlainFiles:
    """Each step down opens a folder without following links, so nothing that lies in there can lead a write out."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pruned_to: int | None = None  # a seq

    def write(self, url: str, status: int, headers: Sequence[tuple[str, str]], body: bytes) -> None:
        content_type = next((value for name, value in headers if name.lower() == "content-type"), "")
        *folders, name = path_for(url, extension_for(content_type))
        with ExitStack() as opened:
            parent = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY)
            opened.callback(os.close, parent)
            for folder in folders:
                with suppress(FileExistsError):
                    os.mkdir(folder, dir_fd=parent)
                parent = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
                opened.callback(os.close, parent)
            _replace(parent, name, body)

    def prune(self, db: sqlite3.Connection) -> int:
        """Deletes the copies of all that not everyone may find now. Returns how many went."""
        with snapshot(db):
            seq = last_seq(db)
            if self._pruned_to is None:
                urls = searchable.not_for_everyone(db)
            else:
                urls = searchable.hidden_or_deleted_since(db, self._pruned_to)
        try:
            deleted = self._remove(urls)
        except OSError as error:
            raise FatalError(f"cannot delete the raw copy {error.filename}: {error.strerror}") from None
        self._pruned_to = seq
        return deleted

    def _remove(self, urls: Iterable[str]) -> int:
        by_folder = defaultdict(list)
        for url in urls:
            if "#" not in url:  # a member or a route has the path of another record
                by_folder[tuple(path_for(url, ".html")[:-1])].append(url)
        deleted = 0
        for folders, inside in by_folder.items():
            parent = self.folder.joinpath(*folders)
            if not parent.is_dir() or parent.resolve() != self.folder.resolve().joinpath(*folders):
                continue
            # The store does not keep the header that gave a copy its extension.
            present = {path.name for path in parent.iterdir()}
            extensions = {"." + name.rpartition(".")[2] for name in present}
            for name in present & {path_for(url, extension)[-1] for url in inside for extension in extensions}:
                (parent / name).unlink()
                deleted += 1
            with suppress(OSError):  # up to the first folder that is not empty
                for depth in range(len(folders), 0, -1):
                    self.folder.joinpath(*folders[:depth]).rmdir()
        return deleted


def _replace(folder: int, name: str, body: bytes) -> None:
    """A rename never leaves half a copy, and replaces a link of that name instead of writing through it."""
    partial = f".{secrets.token_hex(8)}.partial"
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder), "wb") as file:
            file.write(body)
        os.replace(partial, name, src_dir_fd=folder, dst_dir_fd=folder)
    except OSError:
        with suppress(FileNotFoundError):
            os.unlink(partial, dir_fd=folder)
        raise
