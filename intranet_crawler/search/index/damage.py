"""Telling a damaged index from a machine that is short of something. tantivy raises the same error for both."""

import errno
import os
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

META = "meta.json"  # it names the segments of the last commit; without it, a folder holds no index

_SHORTAGES = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EAGAIN}
_ERRNO = re.compile(r"(?:os error|Os \{ code:) (\d+)")
_SEGMENT_FILES = ("idx", "pos", "term", "store", "fast", "fieldnorm")
_TRAILER = struct.Struct("<II")  # the length of the footer before it, and a magic number
_BLOCK_BYTES = 2**20


class TantivyError(Exception):
    """tantivy could not read or write. That alone is no reason to delete anything."""


class _Deletes(msgspec.Struct):
    opstamp: int


class _Segment(msgspec.Struct):
    segment_id: str
    deletes: _Deletes | None = None


class _Meta(msgspec.Struct):
    segments: list[_Segment]


class _Footer(msgspec.Struct):
    crc: int


@contextmanager
def tantivy_errors() -> Iterator[None]:
    """tantivy reports every failure as a ValueError, or else panics. A shortage that it names becomes an OSError."""
    try:
        yield
    except BaseException as error:
        if type(error) is not ValueError and type(error).__name__ != "PanicException":
            raise
        for number in map(int, _ERRNO.findall(str(error))):
            if number in _SHORTAGES:
                raise OSError(number, os.strerror(number)) from None
        raise TantivyError(str(error)) from None


def is_damaged(folder: Path) -> bool:
    """Whether a file of the last commit is missing or fails its checksum. This reads the whole index."""
    try:
        meta = (folder / META).read_bytes()
        # A merge deletes files too, but only after it has written another commit.
        return not _is_whole(folder, meta) and meta == (folder / META).read_bytes()
    except OSError:
        return False


def _is_whole(folder: Path, meta: bytes) -> bool:
    try:
        return all(_has_its_checksum(folder / name) for name in _files_of(meta))
    except msgspec.DecodeError:
        return False
    except OSError as error:
        return error.errno in _SHORTAGES


def _files_of(meta: bytes) -> Iterator[str]:
    for segment in msgspec.json.decode(meta, type=_Meta).segments:
        stem = segment.segment_id.replace("-", "")
        yield from (f"{stem}.{suffix}" for suffix in _SEGMENT_FILES)
        if segment.deletes:
            yield f"{stem}.{segment.deletes.opstamp}.del"


def _has_its_checksum(path: Path) -> bool:
    """Each file ends with a footer in JSON, which has the CRC-32 of all before it."""
    with path.open("rb") as file:
        footer_end = file.seek(-_TRAILER.size, os.SEEK_END)
        footer_length, _ = _TRAILER.unpack(file.read())
        if footer_length > min(footer_end, _BLOCK_BYTES):
            return False
        length = file.seek(footer_end - footer_length)
        footer = msgspec.json.decode(file.read(footer_length), type=_Footer)
        file.seek(0)
        crc = 0
        for start in range(0, length, _BLOCK_BYTES):
            crc = zlib.crc32(file.read(min(_BLOCK_BYTES, length - start)), crc)
    return crc == footer.crc
