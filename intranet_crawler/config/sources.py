"""The files that settings are read from, and whether they have changed since."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

Stamp = tuple[int, ...] | None  # None for a file that is not there


@dataclass
class Sources:
    """What one reading of the settings saw."""

    stamps: dict[Path, Stamp] = field(default_factory=dict)
    contents: dict[Path, bytes] = field(default_factory=dict)

    def stamps_now(self) -> dict[Path, Stamp]:
        return {path: _stamp(path) for path in self.stamps}

    @contextmanager
    def recording(self) -> Iterator[None]:
        token = _recording.set(self)
        try:
            yield
        finally:
            _recording.reset(token)


_recording: ContextVar[Sources] = ContextVar("recording")


def read_source(path: Path) -> bytes:
    if path.is_fifo() or path.is_char_device():
        return _read_once(path)
    sources = _recording.get(Sources())
    sources.stamps.setdefault(path, _stamp(path))  # first, so that a missing file is noticed when it comes
    sources.contents[path] = path.read_bytes()
    return sources.contents[path]


def list_sources(folder: Path, pattern: str) -> list[Path]:
    _recording.get(Sources()).stamps.setdefault(folder, _stamp(folder))
    return sorted(folder.glob(pattern))


@cache
def _read_once(pipe: Path) -> bytes:
    return pipe.read_bytes()


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
