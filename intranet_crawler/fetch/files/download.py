"""One file on its way from a file server."""

import re
from datetime import datetime
from email.utils import format_datetime

from intranet_crawler.fetch.messages import FetchRequest, TooLargeError
from intranet_crawler.fetch.spool import Spool
from intranet_crawler.states import Reason, RefusedError

IN_USE = 423  # WebDAV's Locked. The record stays as it is, and the server is not thought to be overloaded.

_SNIFFED = 512
# A file server gives no content type. Zip and OLE files are not here, since Office documents are such files.
_MEDIA_START = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....(?:WAVE|AVI |WEBP)|ID3[\x02-\x04]|OggS\0|fLaC[\0\x80]"
    rb"|FLV\x01|\0...ftyp|\x1aE\xdf\xa3|0&\xb2u|\0\0\x01[\xb3\xba]|\x7fELF|MZ.{0,60}\0\0|Rar!\x1a|7z\xbc\xaf"
    rb"|\xfd7zXZ|BZh\d1AY|MSCF\0|\xed\xab\xee\xdb|!<arch>\n|KDMV[\x01-\x03]|QFI\xfb|.{257}ustar[\0 ]",
    re.S,
)


class Download:
    """Ends at the size limit, or when the first bytes show media."""

    def __init__(self, request: FetchRequest, spool: Spool) -> None:
        self._request = request
        self._spool = spool

    def check_size(self, size: int) -> None:
        limit = self._request.max_size
        if 0 < limit < size and not self._request.truncate:
            raise TooLargeError(f"it is larger than DOWNLOAD_MAXSIZE, {limit} bytes")

    def add(self, chunk: bytes) -> bool:
        """False once no more is wanted."""
        is_start = self._spool.size < _SNIFFED
        self._spool.write(chunk)
        if is_start and self._request.skip_media and _MEDIA_START.match(self._spool.peek(_SNIFFED)):
            raise RefusedError(Reason.MEDIA, "by its first bytes it is media, an archive or a program")
        self.check_size(self._spool.size)
        return not 0 < self._request.max_size < self._spool.size


def validators(size: int, stamp: str, modified: datetime) -> list[tuple[str, str]]:
    """`stamp` is the time as exactly as the server gives it."""
    return [("etag", f'"{size}-{stamp}"'), ("last-modified", format_datetime(modified, usegmt=True))]


def is_unchanged(request: FetchRequest, headers: list[tuple[str, str]]) -> bool:
    return ("etag", request.headers.get("If-None-Match")) in headers
