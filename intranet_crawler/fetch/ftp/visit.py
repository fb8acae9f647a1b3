"""Fetches one file or folder over an FTP session, and answers in HTTP's terms."""

import asyncio
import contextlib
import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from email.utils import format_datetime

from intranet_crawler.fetch.ftp.listing import (
    Entry,
    folder_page,
    is_plain_name,
    parse_list,
    parse_mlsd,
    parse_names,
    url_path,
)
from intranet_crawler.fetch.ftp.session import DeclinedError, Session
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse
from intranet_crawler.scope import urls
from intranet_crawler.states import Reason, RefusedError

_CHUNK = 256 * 1024
_SNIFFED = 512
_LOOP_TURNS = 4  # no real tree repeats the same names this often
_UNKNOWN_COMMAND = (500, 501, 502, 504)
_EMPTY_FOLDER = re.compile(rb"no files|empty", re.I)
# FTP has no content type. Zip and OLE files are not here, since Office documents are such files.
_MEDIA_START = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....(?:WAVE|AVI |WEBP)|ID3[\x02-\x04]|OggS\0|fLaC[\0\x80]"
    rb"|FLV\x01|\0...ftyp|\x1aE\xdf\xa3|0&\xb2u|\0\0\x01[\xb3\xba]|\x7fELF|MZ.{0,60}\0\0|Rar!\x1a|7z\xbc\xaf"
    rb"|\xfd7zXZ|BZh\d1AY|MSCF\0|\xed\xab\xee\xdb|!<arch>\n|KDMV[\x01-\x03]|QFI\xfb|.{257}ustar[\0 ]",
    re.S,
)


class Visit:
    def __init__(self, session: Session, request: FetchRequest, segments: Sequence[bytes]) -> None:
        self._session, self._ask, self._segments = session, request, list(segments)
        self.first_byte_at: float | None = None

    async def file(self) -> FetchResponse:
        path = self._on_server(self._segments)
        size, headers = await self._describe(path)
        etag = dict(headers).get("etag")
        if etag and etag == self._ask.headers.get("If-None-Match"):
            return FetchResponse(status=304, headers=headers)
        self._check_size(size or 0)
        try:
            body = await self._download(b"RETR", path, sniff=self._ask.skip_media)
        except DeclinedError as error:
            if error.reply.code < 500:
                raise
            if (await self._session.command(b"CWD", path)).is_done:
                return self._redirect(await self._real_folder() or self._segments)
            if size is None:
                raise
            return FetchResponse(status=403)  # it has a size, so it is there
        return FetchResponse(status=200, headers=headers, body=body)

    async def folder(self) -> FetchResponse:
        await self._enter(self._segments)
        real = await self._real_folder()
        if real is not None and real != self._segments:
            return self._redirect(real)
        entries = await self._list()
        if (start := await self._start_of_loop(entries)) is not None:
            return self._redirect(start)
        headers = [("content-type", "text/html; charset=utf-8")]
        return FetchResponse(status=200, headers=headers, body=folder_page(self._segments, entries))

    async def _describe(self, path: bytes) -> tuple[int | None, list[tuple[str, str]]]:
        reply = await self._session.command(b"SIZE", path)
        if not (reply.is_done and re.fullmatch(rb"\d{1,20}", reply.text.strip())):
            return None, []
        size = int(reply.text)
        reply = await self._session.command(b"MDTM", path)
        if stamp := reply.is_done and re.match(r"\d{14}(?:\.\d+)?", reply.text.decode("latin-1").strip()):
            with contextlib.suppress(ValueError):
                modified = datetime.strptime(stamp[0][:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
                return size, [("etag", f'"{size}-{stamp[0]}"'), ("last-modified", format_datetime(modified, True))]
        return size, []

    async def _real_folder(self) -> list[bytes] | None:
        """Where the server says that we are, if a URL can name it."""
        current, home = await self._session.current_folder(), self._session.home + b"/"
        if current is None or not (current + b"/").startswith(home):
            return None
        real = [segment for segment in current[len(home) :].split(b"/") if segment]
        if real == self._segments:
            return real
        # Some servers garble names that are not ASCII, so the path has to prove itself.
        return real if all(map(is_plain_name, real)) and await self._can_enter(real) else None

    async def _start_of_loop(self, entries: list[Entry]) -> list[bytes] | None:
        """For servers that hide real paths: the folder above that this one is, if the way down from it repeats."""
        names = {entry.name for entry in entries}
        for depth, segment in enumerate(self._segments):
            above, way_down = self._segments[:depth], self._segments[depth:]
            if segment in names and await self._can_enter(self._segments + way_down * _LOOP_TURNS):
                await asyncio.sleep(self._ask.pause)
                if await self._can_enter(above) and await self._list() == entries:
                    return above
        return None

    async def _list(self) -> list[Entry]:
        """Of the current folder, since servers read a path after LIST as options or as a pattern."""
        try:
            if self._session.has_mlsd:
                try:
                    return parse_mlsd(await self._download(b"MLSD"))
                except DeclinedError as error:
                    if error.reply.code not in _UNKNOWN_COMMAND:
                        raise
                    self._session.has_mlsd = False
            entries = parse_list(await self._download(b"LIST"))
            return parse_names(await self._download(b"NLST")) if entries is None else entries
        except DeclinedError as error:
            if _EMPTY_FOLDER.search(error.reply.text):
                return []
            raise

    async def _download(self, verb: bytes, path: bytes | None = None, *, sniff: bool = False) -> bytes:
        body, limit = bytearray(), self._ask.max_size
        async with self._session.transfer(verb, path) as data:
            self.first_byte_at = self.first_byte_at or time.monotonic()
            while chunk := await data.read(_CHUNK):
                is_start = len(body) < _SNIFFED
                body += chunk
                if sniff and is_start and _MEDIA_START.match(body):
                    raise RefusedError(Reason.MEDIA, "by its first bytes it is media, an archive or a program")
                if 0 < limit < len(body):
                    self._check_size(len(body))
                    del body[limit:]
                    break
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if 0 < self._ask.max_size < size and not self._ask.truncate:
            raise RefusedError(Reason.TOO_LARGE, f"it is larger than DOWNLOAD_MAXSIZE, {self._ask.max_size} bytes")

    async def _enter(self, segments: Sequence[bytes]) -> None:
        reply = await self._session.command(b"CWD", self._on_server(segments))
        if not reply.is_done:
            raise DeclinedError(reply)

    async def _can_enter(self, segments: Sequence[bytes]) -> bool:
        return (await self._session.command(b"CWD", self._on_server(segments))).is_done

    def _on_server(self, segments: Sequence[bytes]) -> bytes:
        return b"/".join([self._session.home, *segments]) or b"/"

    def _redirect(self, folder: Sequence[bytes]) -> FetchResponse:
        location = urls.split(self._ask.url)[0] + url_path(folder, is_folder=True)
        return FetchResponse(status=301, headers=[("location", location)])
