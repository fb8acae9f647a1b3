"""Raw copies as WARC files."""

import gzip
import io
import os
import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from http.client import responses
from pathlib import Path

from warcio.recordloader import ArcWarcRecord
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from intranet_crawler import __version__
from intranet_crawler.scope import urls

FILE_SIZE = 1_000_000_000  # bytes; what the WARC standard's annex C advises
_MODE = 0o640  # it keeps pages that are restricted later

# The body is stored whole and decompressed, so these would no longer be true.
_ABOUT_THE_TRANSFER = ("content-length", "content-encoding", "transfer-encoding")
_HEADER_NAME = re.compile(r"[!-9;-~]+")  # readers of WARC take no other
_SECRET_WORDS = ("cookie", "auth", "token", "session", "secret", "api-key", "csrf", "xsrf")


class WarcFiles:
    """Requests are not written, so no password or cookie that was sent can be. Each record is whole once written."""

    def __init__(self, folder: Path, file_size: int = FILE_SIZE) -> None:
        self.folder = folder
        self._file_size = file_size
        self._file: io.FileIO | None = None
        self._buffer = io.BytesIO()
        self._writer = WARCWriter(self._buffer, gzip=False, warc_version="1.1")

    def write(self, url: str, status: int, headers: Sequence[tuple[str, str]], body: bytes) -> None:
        if self._file is None or self._file.tell() >= self._file_size:
            self._file = self._next_file()
        kept = [(name, value) for name, value in headers if _is_kept(name.lower())]
        if not urls.scheme_of(url).is_web:
            kind = next((value for name, value in kept if name.lower() == "content-type"), "application/octet-stream")
            record = self._writer.create_warc_record(url, "resource", io.BytesIO(body), len(body), kind)
        else:
            status_line = f"{status} {responses.get(status, 'OK')}"
            head = StatusAndHeaders(status_line, [*kept, ("Content-Length", str(len(body)))], protocol="HTTP/1.1")
            record = self._writer.create_warc_record(url, "response", io.BytesIO(body), len(body), http_headers=head)
        self._append(self._file, record)

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _next_file(self) -> io.FileIO:
        self.close()
        # The random part lets several workers share a folder.
        name = f"intranet-{datetime.now(UTC):%Y%m%d%H%M%S}-{secrets.token_hex(4)}.warc.gz"
        file = io.FileIO(self.folder / name, "x", opener=partial(os.open, mode=_MODE))
        about = {"software": f"intranet-crawler/{__version__}", "format": "WARC File Format 1.1", "robots": "obey"}
        try:
            self._append(file, self._writer.create_warcinfo_record(name, about))
        except OSError:
            file.close()
            (self.folder / name).unlink()
            raise
        return file

    def _append(self, file: io.FileIO, record: ArcWarcRecord) -> None:
        self._buffer.seek(0)
        self._buffer.truncate()
        self._writer.write_record(record)
        # warcio's own compression is fixed at level 9, which would slow the crawl.
        rest = memoryview(gzip.compress(self._buffer.getvalue(), compresslevel=3))
        start = file.tell()
        try:
            while rest:
                rest = rest[os.write(file.fileno(), rest) :]
        except OSError:
            file.truncate(file.seek(start))  # half a record would hide all that follow it
            raise


def _is_kept(name: str) -> bool:
    if not _HEADER_NAME.fullmatch(name):
        return False
    return name not in _ABOUT_THE_TRANSFER and not any(word in name for word in _SECRET_WORDS)
