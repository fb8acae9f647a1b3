"""Raw copies as plain files."""

import os
import re
import secrets
import shutil
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from intranet_crawler.sinks.file_names import path_for, pattern_for


class PlainFiles:
    """Each step down opens a folder without following links, so nothing that lies in there can lead a write out."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, url: str, status: int, headers: Sequence[tuple[str, str]], body: bytes) -> None:
        content_type = next((value for name, value in headers if name.lower() == "content-type"), "")
        *folders, name = path_for(url, content_type)
        with ExitStack() as opened:
            parent = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY)
            opened.callback(os.close, parent)
            for folder in folders:
                with suppress(FileExistsError):
                    os.mkdir(folder, dir_fd=parent)
                parent = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
                opened.callback(os.close, parent)
            _replace(parent, name, body)

    def remove(self, url: str) -> int:
        """Deletes the copies of a page and of all that is below it. Returns how many files went."""
        *folders, pattern = pattern_for(url)
        parent = self.folder
        for name in folders:
            parent /= name
            if parent.is_symlink() or not parent.is_dir():
                return 0
        return sum(_delete(path) for path in list(parent.iterdir()) if re.fullmatch(pattern, path.name))


def _delete(path: Path) -> int:
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return 1
    files = sum(len(names) for _, _, names in os.walk(path))
    shutil.rmtree(path)
    return files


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
