"""Archives. Their files are unpacked into memory alone, so a path in one is never more than a name."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import IO, NamedTuple

from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.labels import file_name
from intranet_crawler.extract.limits import MAX_MEMBERS, MAX_UNPACKED_BYTES, MB
from intranet_crawler.extract.reading import Attachment, Reading, Source
from intranet_crawler.extract.refusals import not_text
from intranet_crawler.extract.signatures import archive_ending
from intranet_crawler.scope.archives import NOT_OPENED, names_archive
from intranet_crawler.scope.media import media_by_name
from intranet_crawler.states import Reason, RefusedError
from intranet_crawler.text.charsets import decode_as
from intranet_crawler.text.decode import decode

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError, ValueError, OSError)

_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    "gz": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
}
_ENCRYPTED_FLAG, _UTF8_FLAG = 0x1, 0x800
_CLUTTER = ("._", "~$", ".DS_Store", "Thumbs.db", "desktop.ini")  # what systems and editors leave in a folder


class _Entry(NamedTuple):
    path: str | bytes  # bytes where the archive does not say how its names are encoded
    size: int
    modified_at: float | None
    read: Callable[[], bytes]  # good only until the next entry is asked for


def read_archive(source: Source) -> Reading:
    """Its own text is the list of its files."""
    if not source.archives:
        refusal = not_text(source).refusal
        return Reading(refusal=NOT_OPENED if refusal.reason == Reason.MEDIA else refusal)
    ending = archive_ending(source.body) or "zip"
    try:
        # Names and sizes come first, so that a refusal is quick.
        paths = _list(_entries(source, ending), is_stream=ending != "zip")
        draft = Draft(source)
        draft.add("\n".join(path for path in paths if not _is_clutter(path)))
        for path, entry in zip(paths, _entries(source, ending), strict=True):
            if _is_wanted(path):
                draft.attachments.append(_unpack(path, entry))
    except (tarfile.TarError, *ZIP_ERRORS) as error:
        raise RefusedError(Reason.UNREADABLE, f"The archive is damaged, cut short or encrypted: {error}") from None
    reading = draft.finish(ending)
    reading.links = []
    return reading


def _list(entries: Iterator[_Entry], *, is_stream: bool) -> list[str]:
    """A stream has to be unpacked whole to reach any of its files. Of a zip file, only those that are read count."""
    paths: list[str | bytes] = []
    size = 0
    for entry in entries:
        paths.append(entry.path)
        if is_stream or _is_wanted(entry.path if isinstance(entry.path, str) else entry.path.decode("latin-1")):
            size += entry.size
        if len(paths) > MAX_MEMBERS:
            raise RefusedError(Reason.TOO_LARGE, f"The archive has more than {MAX_MEMBERS:,} files.")
        if size > MAX_UNPACKED_BYTES:
            raise RefusedError(Reason.TOO_LARGE, f"The archive unpacks to more than {MAX_UNPACKED_BYTES // MB} MB.")
    # One name is too short to tell its charset by.
    charset = decode(b"\n".join(path for path in paths if isinstance(path, bytes))).charset
    names = (path if isinstance(path, str) else decode_as(path, charset) for path in paths)
    return [name.replace("\\", "/").removeprefix("./") for name in names]


def _unpack(path: str, entry: _Entry) -> Attachment:
    try:
        return Attachment(path, entry.read(), modified_at=entry.modified_at)
    except ZIP_ERRORS as error:
        return Attachment(path, b"", problem=f"It cannot be unpacked: {error}.")


def _is_clutter(path: str) -> bool:
    return path.startswith("__MACOSX/") or path.rpartition("/")[2].startswith(_CLUTTER)


def _is_wanted(path: str) -> bool:
    return not _is_clutter(path) and (names_archive(path) or not media_by_name(path))


def _entries(source: Source, ending: str) -> Iterator[_Entry]:
    if ending == "zip":
        return _zip_entries(source.body)
    if ending in ("7z", "rar"):
        return _libarchive_entries(source.body)
    if ending == "tar" or archive_ending(_decompress(source.body, ending, tarfile.BLOCKSIZE)) == "tar":
        return _tar_entries(source.body)
    content = _decompress(source.body, ending, MAX_UNPACKED_BYTES + 1)
    return iter([_Entry(file_name(source).removesuffix(f".{ending}"), len(content), None, lambda: content)])


def _decompress(data: bytes, ending: str, limit: int) -> bytes:
    with _DECOMPRESSORS[ending](io.BytesIO(data)) as stream:
        return stream.read(limit)


def _zip_entries(data: bytes) -> Iterator[_Entry]:
    def read(entry: zipfile.ZipInfo) -> bytes:
        if entry.flag_bits & _ENCRYPTED_FLAG:
            raise ValueError("it opens only with a password")
        with archive.open(entry) as file:
            return file.read(entry.file_size)

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            if not entry.filename.endswith("/"):
                path = entry.filename if entry.flag_bits & _UTF8_FLAG else entry.orig_filename.encode("cp437")
                yield _Entry(path, entry.file_size, _zip_time(entry), partial(read, entry))


def _zip_time(entry: zipfile.ZipInfo) -> float | None:
    try:
        return datetime(*entry.date_time, tzinfo=UTC).timestamp()
    except ValueError:
        return None


def _tar_entries(data: bytes) -> Iterator[_Entry]:
    def read(entry: tarfile.TarInfo) -> bytes:
        file = archive.extractfile(entry)
        return file.read() if file else b""

    with tarfile.open(fileobj=io.BytesIO(data), encoding="utf-8", errors="surrogateescape") as archive:
        for entry in archive:
            if entry.isfile():
                path = entry.name.encode(errors="surrogateescape")
                yield _Entry(path, entry.size, entry.mtime, partial(read, entry))


def _libarchive_entries(data: bytes) -> Iterator[_Entry]:
    try:
        import libarchive
    except (ImportError, OSError, AttributeError, TypeError):  # it fails in several ways without its library
        detail = "7z and rar files need the extra `archives`, and the system's libarchive."
        raise RefusedError(Reason.MEDIA, detail) from None

    def read(entry: libarchive.ArchiveEntry) -> bytes:
        try:
            return b"".join(entry.get_blocks())
        except libarchive.ArchiveError as error:
            raise ValueError(error.msg) from None

    try:
        with libarchive.memory_reader(data) as archive:
            for entry in archive:
                if entry.isfile:
                    yield _Entry(entry.pathname or "", entry.size or 0, entry.mtime, partial(read, entry))
    except libarchive.ArchiveError as error:
        raise ValueError(error.msg) from None
