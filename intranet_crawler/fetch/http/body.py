"""The body of an answer: where it ends, and when to stop reading it."""

import re
import sys

from intranet_crawler.fetch.http.compression import decompress
from intranet_crawler.fetch.http.connection import Connection
from intranet_crawler.fetch.http.head import Head
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest
from intranet_crawler.scope.media import is_media_type
from intranet_crawler.states import Reason, RefusedError

_NO_LIMIT = sys.maxsize // 2
_SNIFFED = 32
_SNIFFED_PACKED = 4096  # compressed bytes to wait for, at most
_MAX_CHUNK_LINE = 8192
_CHUNK_SIZE = re.compile(rb"[ \t]*([0-9A-Fa-f]{1,15})[ \t]*(?:;.*)?\r?\n")
_READABLE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<!doctype html|<html|<head|<body|<title|%PDF-)", re.I)
_END_OF_PAGE = re.compile(rb"</html>\s*\Z", re.I)


class _EnoughError(Exception):
    """The size limit has been passed."""


class BodyReader:
    """Reads one body. Afterwards `reusable` says whether the connection is fit for another request."""

    def __init__(self, connection: Connection, head: Head, request: FetchRequest) -> None:
        self.reusable = head.keep_alive
        self._connection = connection
        self._head = head
        self._ask = request
        self._limit = request.max_size or _NO_LIMIT
        self._encoding = head.last.get("content-encoding", "")
        self._parts: list[bytes] = []
        self._size = 0
        self._succeeded = 200 <= head.status < 300
        self._suspect = request.skip_media and self._succeeded and is_media_type(head.last.get("content-type", ""))

    async def read(self) -> bytes:
        head = self._head
        if head.status in (101, 204, 304) or self._ask.method == "HEAD":
            self.reusable &= head.status != 101
            return b""
        try:
            if "chunked" in head.last.get("transfer-encoding", "").lower():
                await self._read_chunks()
            elif lengths := _lengths(head):
                await self._read_counted(min(lengths), max(lengths))
            else:
                await self._read_to_end()
        except _EnoughError:
            self.reusable = False
        if self._suspect and self._size:
            self._sniff()
        body = self._decoded(self._limit + 1)
        if max(len(body), self._size) <= self._limit:
            return body
        if self._may_truncate:
            return body[: self._limit]
        raise self._too_large()

    @property
    def _may_truncate(self) -> bool:
        # Of a redirect or an error, the status is what counts.
        return self._ask.truncate or not self._succeeded

    async def _read_counted(self, least: int, most: int) -> None:
        if least > self._limit and not (self._may_truncate or self._suspect):
            raise self._too_large()
        self.reusable &= least == most
        if await self._copy(most) or self._size >= least:
            return
        # A length that is too great cannot be told from a lost connection, unless the page is seen to be whole.
        if not self._is_whole_page():
            raise ExchangeError(f"the connection ended after {self._size:,} of {least:,} bytes")

    async def _read_to_end(self) -> None:
        self.reusable = False
        await self._copy(_NO_LIMIT)
        if self._connection.error and not self._is_whole_page():
            raise ExchangeError(f"the connection was reset after {self._size:,} bytes")

    async def _read_chunks(self) -> None:
        while line := await self._line():
            if not line.strip():  # the line break after a chunk
                continue
            if not (match := _CHUNK_SIZE.fullmatch(line)):
                if line.strip() == b"0":
                    return
                if self._size:
                    raise ExchangeError("the body's chunks are malformed")
                self._add(line)  # announced as chunked, but it is not
                await self._read_to_end()
                return
            if not (size := int(match[1], 16)):
                while (await self._line()).strip():  # trailers
                    pass
                return
            if not await self._copy(size):
                raise ExchangeError(f"the connection ended in the middle of a chunk, after {self._size:,} bytes")
        if not self._is_whole_page():  # some servers leave out the last, empty chunk
            raise ExchangeError(f"the connection ended before the last chunk, after {self._size:,} bytes")

    async def _line(self) -> bytes:
        """The next line with its line break, or what there is of it."""
        connection = self._connection
        while (end := connection.buffer.find(b"\n", 0, _MAX_CHUNK_LINE)) < 0:
            if len(connection.buffer) >= _MAX_CHUNK_LINE or not await connection.fill():
                return connection.take(_MAX_CHUNK_LINE)
        return connection.take(end + 1)

    async def _copy(self, size: int) -> bool:
        """Moves `size` bytes to the body. False means that the connection ended first."""
        connection = self._connection
        while size:
            if not connection.buffer and not await connection.fill():
                return False
            data = connection.take(size)
            size -= len(data)
            self._add(data)
        return True

    def _add(self, data: bytes) -> None:
        self._parts.append(data)
        self._size += len(data)
        if self._suspect and (self._size > _SNIFFED_PACKED or len(self._decoded(_SNIFFED)) >= _SNIFFED):
            self._sniff()
        if self._size > self._limit:
            raise _EnoughError

    def _sniff(self) -> None:
        """Servers mislabel pages and PDFs, so the first bytes have the last word."""
        self._suspect = False
        if not _READABLE.match(self._decoded(1024)):
            media_type = self._head.last["content-type"].partition(";")[0]
            raise RefusedError(Reason.MEDIA, f"the server sends it as {media_type}, which holds no text to index")

    def _is_whole_page(self) -> bool:
        return bool(_END_OF_PAGE.search(self._decoded(self._limit + 1)[-256:]))

    def _decoded(self, limit: int) -> bytes:
        data = b"".join(self._parts)
        return decompress(data, self._encoding, limit) if self._encoding else data

    def _too_large(self) -> RefusedError:
        return RefusedError(Reason.TOO_LARGE, f"it is larger than {self._limit:,} bytes; raise DOWNLOAD_MAXSIZE")


def _lengths(head: Head) -> list[int]:
    """Every Content-Length that is a number."""
    words = [word.strip() for name, value in head.headers if name == "content-length" for word in value.split(",")]
    return [int(word) for word in words if word.isdecimal() and len(word) < 19]
