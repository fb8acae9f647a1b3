"""The body of an answer: where it ends, and when to stop reading it."""

import re
import sys

from intranet_crawler.fetch.budget import SMALL
from intranet_crawler.fetch.http.compression import decompress
from intranet_crawler.fetch.http.connection import Connection
from intranet_crawler.fetch.http.head import Head
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, TooLargeError
from intranet_crawler.fetch.spool import Spool
from intranet_crawler.scope.media import is_media_type
from intranet_crawler.states import Reason, RefusedError

_NO_LIMIT = sys.maxsize // 2
_ERROR_LIMIT = SMALL  # of a redirect or an error, the status is what counts
_GROWTH = 8
_TAIL = 256
_SNIFFED = 32
_MOST_SNIFFED = 4096  # bytes to wait for, where they are compressed or blank
_MAX_CHUNK_LINE = 8192
_CHUNK_SIZE = re.compile(rb"[ \t]*0*([0-9A-Fa-f]{1,15})[ \t]*(?:;.*)?\r?\n")
_READABLE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<!doctype html|<html|<head|<body|<title|%PDF-)", re.I)
_END_OF_PAGE = re.compile(rb"</html>\s*\Z", re.I)


class _EnoughError(Exception):
    """The size limit has been passed."""


class BodyReader:
    """Reads one body. Afterwards `reusable` says whether the connection is fit for another request."""

    def __init__(self, connection: Connection, head: Head, request: FetchRequest, spool: Spool) -> None:
        self.reusable = head.keep_alive
        self._connection = connection
        self._head = head
        self._request = request
        self._encoding = head.last.get("content-encoding", "")
        self._spool = spool
        self._cut_short: str | None = None  # how the connection ended, if it did so early
        self._succeeded = 200 <= head.status < 300
        self._limit = min(request.max_size or _NO_LIMIT, _NO_LIMIT if self._succeeded else _ERROR_LIMIT)
        self._suspect = request.skip_media and self._succeeded and is_media_type(head.last.get("content-type", ""))

    async def receive(self) -> None:
        head = self._head
        if head.status in (101, 204, 304) or self._request.method == "HEAD":
            self.reusable &= head.status != 101
            return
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
        if self._size > self._limit and not self._may_truncate:
            raise self._too_large()

    async def load(self) -> bytes:
        """What was received, unpacked. It may have to wait for memory."""
        body = await self._unpack() if self._encoding else await self._spool.load(self._request.claim, self._limit)
        if len(body) > self._limit and not self._may_truncate:
            raise self._too_large()
        # A length that is too great cannot be told from a lost connection, unless the page is seen to be whole.
        if self._cut_short and not _END_OF_PAGE.search(body[-_TAIL:]):
            raise ExchangeError(self._cut_short)
        return body[: self._limit]

    async def _unpack(self) -> bytes:
        """Its size shows only as it is unpacked, so room is claimed in growing steps."""
        claim = self._request.claim
        most = self._limit + 1 if self._succeeded else self._limit
        room = max(SMALL, self._size)
        while True:
            room = min(room, most)
            await claim.take(room)
            body = self._decoded(self._size, room)
            claim.give_back(room)
            if len(body) < room or room == most:
                await claim.take(min(len(body), room))
                return body
            del body
            room *= _GROWTH

    @property
    def _size(self) -> int:
        return self._spool.size

    @property
    def _may_truncate(self) -> bool:
        return self._request.truncate or not self._succeeded

    async def _read_counted(self, least: int, most: int) -> None:
        if least > self._limit and not (self._may_truncate or self._suspect):
            raise self._too_large()
        self.reusable &= least == most
        if not await self._copy(most) and self._size < least:
            self._cut_short = f"the connection ended after {self._size:,} of {least:,} bytes"

    async def _read_to_end(self) -> None:
        self.reusable = False
        await self._copy(_NO_LIMIT)
        if self._connection.error:
            self._cut_short = f"the connection was reset after {self._size:,} bytes"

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
        self._cut_short = f"the connection ended before the last chunk, after {self._size:,} bytes"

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
        self._spool.write(data)
        if self._suspect and self._has_enough_to_sniff():
            self._sniff()
        if self._size > self._limit:
            raise _EnoughError

    def _has_enough_to_sniff(self) -> bool:
        if self._size >= _MOST_SNIFFED:
            return True
        return not self._encoding and len(self._decoded(_MOST_SNIFFED, _MOST_SNIFFED).lstrip()) >= _SNIFFED

    def _sniff(self) -> None:
        """Servers mislabel pages and PDFs, so the first bytes have the last word."""
        self._suspect = False
        if not _READABLE.match(self._decoded(_MOST_SNIFFED, _MOST_SNIFFED)):
            media_type = self._head.last["content-type"].partition(";")[0]
            raise RefusedError(Reason.MEDIA, f"the server sends it as {media_type}, which holds no text to index")

    def _decoded(self, packed: int, limit: int) -> bytes:
        """What came past the size limit is left out, so that the answer does not hang on how the bytes were split."""
        return decompress(self._spool.peek(min(packed, self._limit + 1)), self._encoding, limit)

    def _too_large(self) -> RefusedError:
        return TooLargeError(f"it is larger than {self._limit:,} bytes; raise DOWNLOAD_MAXSIZE", self._head.headers)


def _lengths(head: Head) -> list[int]:
    """Every Content-Length that is a number."""
    words = [word.strip() for name, value in head.headers if name == "content-length" for word in value.split(",")]
    return [int(word) for word in words if word.isdecimal() and len(word) < 19]
