"""A body as it arrives: in memory while it is small, and then in a temporary file."""

import io
import tempfile
from typing import IO, Self

from intranet_crawler.fetch.budget import SMALL, Claim
from intranet_crawler.fetch.sockets import shortage
from intranet_crawler.states import Reason, RefusedError


class Spool:
    def __init__(self) -> None:
        self.size = 0
        self._file: IO[bytes] = io.BytesIO()  # a SpooledTemporaryFile is many times slower to make

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def write(self, data: bytes) -> None:
        try:
            if isinstance(self._file, io.BytesIO) and self.size + len(data) > SMALL:
                so_far = self._file.getvalue()
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                self._file.write(so_far)
            self._file.write(data)
        except OSError as error:
            problem = f"it could not be kept in the temporary folder: {error.strerror}; set TMPDIR to one with room"
            raise shortage(error) or RefusedError(Reason.ERROR, problem) from None
        self.size += len(data)

    def peek(self, size: int) -> bytes:
        self._file.seek(0)
        data = self._file.read(min(size, self.size))
        self._file.seek(self.size)
        return data

    async def load(self, claim: Claim, limit: int = 0) -> bytes:
        """To be called outside any time limit, since the wait is not the server's doing."""
        size = min(self.size, limit or self.size)
        await claim.take(size)
        return self.peek(size)
