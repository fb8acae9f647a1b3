"""Fetches one file or folder over an FTP session, and answers in HTTP's terms."""

import asyncio
import contextlib
import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from intranet_crawler.fetch.files.download import Download, is_unchanged, validators
from intranet_crawler.fetch.files.folders import Entry, folder_response, is_plain_name, redirect, segments_of
from intranet_crawler.fetch.ftp.listing import parse_list, parse_mlsd, parse_names
from intranet_crawler.fetch.ftp.replies import DeclinedError
from intranet_crawler.fetch.ftp.session import Session, TlsFailedError
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, FetchResponse
from intranet_crawler.fetch.spool import Spool
from intranet_crawler.states import Reason, RefusedError

_LARGEST_LISTING = 32 * 1024 * 1024
_LOOP_TURNS = 4  # no real tree repeats the same names this often
_UNKNOWN_COMMAND = (500, 501, 502, 504)
_NO_DATA_CONNECTION = (425, 426, 521, 522)
_EMPTY_FOLDER = re.compile(rb"no files|empty", re.I)


class Visit:
    def __init__(self, session: Session, request: FetchRequest, path: str, spool: Spool) -> None:
        self.first_byte_at: float | None = None
        self._session = session
        self._request = request
        self._segments = segments_of(path)
        self._is_folder = path.endswith("/")
        self._download = Download(request, spool)

    async def answer(self) -> FetchResponse:
        """A file's body is left in the spool."""
        try:
            return await (self._folder() if self._is_folder else self._file())
        except DeclinedError as error:
            if error.reply.code in _NO_DATA_CONNECTION:
                failure = TlsFailedError if self._session.tls or error.reply.is_about_tls else ExchangeError
                raise failure(f"the data connection failed: {error}") from None
            return FetchResponse(status=error.reply.status or await self._unexplained())

    async def _unexplained(self) -> int:
        """404 removes a record, so it is not said of a file that its folder still lists."""
        if self._is_folder or self._segments == [b"robots.txt"]:
            return 404
        *folder, name = self._segments
        with contextlib.suppress(DeclinedError):
            await self._enter(folder)
            if any(entry.name == name for entry in await self._list()):
                return 403
        return 404

    async def _file(self) -> FetchResponse:
        path = self._on_server(self._segments)
        size, headers = await self._describe(path)
        if is_unchanged(self._request, headers):
            return FetchResponse(status=304, headers=headers)
        self._download.check_size(size or 0)
        try:
            async with self._session.transfer(b"RETR", path) as data:
                self.first_byte_at = time.monotonic()
                while chunk := await data.read():
                    if not self._download.add(chunk):
                        break
        except DeclinedError as error:
            if error.reply.code < 500 or error.reply.code in _NO_DATA_CONNECTION:
                raise
            if (await self._session.command(b"CWD", path)).is_done:
                return redirect(self._request.url, await self._real_folder() or self._segments)
            if size is None or error.reply.status not in (None, 404):
                raise
            return FetchResponse(status=403)  # it has a size, so it is there
        return FetchResponse(status=200, headers=headers)

    async def _folder(self) -> FetchResponse:
        await self._enter(self._segments)
        real = await self._real_folder()
        if real is not None and real != self._segments:
            return redirect(self._request.url, real)
        entries = await self._list()
        if (start := await self._start_of_loop(entries)) is not None:
            return redirect(self._request.url, start)
        return folder_response(self._segments, entries)

    async def _describe(self, path: bytes) -> tuple[int | None, list[tuple[str, str]]]:
        reply = await self._session.command(b"SIZE", path)
        if not (reply.is_done and re.fullmatch(rb"\d{1,20}", reply.text.strip())):
            return None, []
        size = int(reply.text)
        reply = await self._session.command(b"MDTM", path)
        if stamp := reply.is_done and re.match(r"\d{14}(?:\.\d+)?", reply.text.decode("latin-1").strip()):
            with contextlib.suppress(ValueError):
                modified = datetime.strptime(stamp[0][:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
                return size, validators(size, stamp[0], modified)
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
                await asyncio.sleep(self._request.pause)
                if await self._can_enter(above) and await self._list() == entries:
                    return above
        return None

    async def _list(self) -> list[Entry]:
        """Of the current folder, since servers read a path after LIST as options or as a pattern."""
        try:
            if self._session.has_mlsd:
                try:
                    return parse_mlsd(await self._read_listing(b"MLSD"))
                except DeclinedError as error:
                    if error.reply.code not in _UNKNOWN_COMMAND:
                        raise
                    self._session.has_mlsd = False
            return await self._list_without_mlsd()
        except DeclinedError as error:
            if _EMPTY_FOLDER.search(error.reply.text):
                return []
            raise

    async def _list_without_mlsd(self) -> list[Entry]:
        """Bare names make up for the lines of LIST that are in no known dialect."""
        entries, is_whole = parse_list(await self._read_listing(b"LIST"))
        if is_whole:
            return entries
        try:
            names = parse_names(await self._read_listing(b"NLST"))
        except DeclinedError:
            if not entries:
                raise
            return entries
        known = {entry.name: entry for entry in entries}
        return [known.get(entry.name, entry) for entry in names] or entries

    async def _read_listing(self, verb: bytes) -> bytes:
        listing = bytearray()
        async with self._session.transfer(verb) as data:
            self.first_byte_at = self.first_byte_at or time.monotonic()
            while chunk := await data.read():
                listing += chunk
                if len(listing) > _LARGEST_LISTING:
                    raise RefusedError(Reason.TOO_LARGE, f"the folder's listing is over {_LARGEST_LISTING:,} bytes")
        return bytes(listing)

    async def _enter(self, segments: Sequence[bytes]) -> None:
        reply = await self._session.command(b"CWD", self._on_server(segments))
        if not reply.is_done:
            raise DeclinedError(reply)

    async def _can_enter(self, segments: Sequence[bytes]) -> bool:
        return (await self._session.command(b"CWD", self._on_server(segments))).is_done

    def _on_server(self, segments: Sequence[bytes]) -> bytes:
        return b"/".join([self._session.home, *segments]) or b"/"
