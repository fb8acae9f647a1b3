"""Reading in child processes, so that it uses other cores and no file can hang or crash the crawl."""

import asyncio
import os
import signal
import socket
import subprocess
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from msgspec import msgpack
from msgspec.structs import replace

from intranet_crawler.extract import formats
from intranet_crawler.extract.limits import LARGE_PAGE_BYTES, MB
from intranet_crawler.extract.reading import FRAME_HEADER, Reading, Source
from intranet_crawler.extract.signatures import is_packed
from intranet_crawler.processes import child_environment, command_for
from intranet_crawler.states import Reason, Refusal

_PIPELINED_PAGES = 32  # enough that a reader has work while the crawl's own process is busy
_NICENESS, _OCR_NICENESS = 10, 19
_GRACE_SECONDS = 15  # past its time limit, for a reader to start and to answer on a busy machine

_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(Reading).decode


class ReaderPool:
    """Each job has `timeout` seconds and each reader `memory_mb` megabytes. Zero means no limit."""

    def __init__(self, timeout: float, memory_mb: int, processes: int = 2, ocr_timeout: float = 600) -> None:
        self._pages = _Lane(processes, _PIPELINED_PAGES, timeout, memory_mb)
        self._large_pages = _Lane(1, 1, timeout, memory_mb)
        self._documents = _Lane(processes, 1, timeout, memory_mb)
        self._scans = _Lane(max(processes // 2, 1), 1, ocr_timeout, memory_mb, is_for_ocr=True)

    async def start(self) -> None:
        """Starts the readers of ordinary pages, without waiting for them. The others start when first needed."""
        for reader in self._pages.readers:
            reader.start()

    async def read(self, source: Source) -> Reading:
        is_mail = source.content_type.startswith("message/") or source.url.endswith(".eml")
        if is_packed(source.body) or is_mail or "pdf" in source.content_type:
            lane = self._documents
        else:
            lane = self._large_pages if len(source.body) > LARGE_PAGE_BYTES else self._pages
        return await lane.submit(source)

    async def read_with_ocr(self, source: Source, languages: str, without: Reading) -> Reading:
        """Reads a file again, with its scans. If that fails, the first reading stands."""
        reading = await self._scans.submit(replace(source, ocr=languages))
        if reading.refusal is None:
            return reading
        without.remark = f"OCR failed. {reading.refusal.detail}"
        if reading.refusal.reason != Reason.ERROR:  # it would fail again on every pass
            without.reader = without.reader.replace(formats.OCR_OFF, formats.ocr_label(languages))
        return without

    async def close(self) -> None:
        """Ends the readers. Reads that are still under way are cancelled."""
        lanes = self._pages, self._large_pages, self._documents, self._scans
        await asyncio.gather(*(lane.close() for lane in lanes))


@dataclass(slots=True)
class _Job:
    source: Source
    result: asyncio.Future[Reading]
    is_retry: bool = False

    def finish(self, reading: Reading) -> None:
        if not self.result.done():
            self.result.set_result(reading)


class _Lane:
    """A queue of jobs of one kind, and the readers that share it."""

    def __init__(self, readers: int, depth: int, timeout: float, memory_mb: int, *, is_for_ocr: bool = False) -> None:
        self.timeout = timeout
        self.timeout_setting = "INTRANET_OCR_TIMEOUT" if is_for_ocr else "INTRANET_READ_TIMEOUT"
        self.niceness = _OCR_NICENESS if is_for_ocr else _NICENESS
        self.memory_mb = memory_mb
        self.readers = [_Reader(self) for _ in range(readers)]
        self.backlog: deque[_Job] = deque()
        self._depth = depth
        self._is_closed = False

    def submit(self, source: Source) -> asyncio.Future[Reading]:
        job = _Job(source, asyncio.get_running_loop().create_future())
        if self._is_closed:
            job.result.cancel()
        else:
            self.backlog.append(job)
            self.dispatch()
        return job.result

    def dispatch(self) -> None:
        while self.backlog and not self._is_closed:
            # Copies have one length, and so go to the reader that remembers them. If it is full, an idle one will do.
            reader = self.readers[len(self.backlog[0].source.body) % len(self.readers)]
            if reader.load() >= self._depth or self._depth == 1:
                reader = min(self.readers, key=_Reader.load)
                if reader.load():
                    return
            job = self.backlog.popleft()
            if not job.result.cancelled():
                reader.send(job)

    async def close(self) -> None:
        self._is_closed = True
        await asyncio.gather(*(reader.close() for reader in self.readers))
        while self.backlog:
            self.backlog.pop().result.cancel()


class _Reader(asyncio.Protocol):
    """One child process, started again whenever it dies. It answers its jobs in the order they were sent."""

    def __init__(self, lane: _Lane) -> None:
        self._lane = lane
        self._jobs: deque[_Job] = deque()
        self._received = bytearray()
        self._transport: asyncio.Transport | None = None
        self._life: asyncio.Task[None] | None = None
        self._ended = asyncio.Event()
        self._job_began = 0.0
        self._is_frozen = False

    def load(self) -> int:
        return len(self._jobs)

    def start(self) -> None:
        if self._life is None:
            self._ended.clear()
            self._life = asyncio.get_running_loop().create_task(self._live())

    def send(self, job: _Job) -> None:
        if not self._jobs:
            self._job_began = time.monotonic()
        self._jobs.append(job)
        self._write(job)
        self.start()

    async def close(self) -> None:
        while self._jobs:
            self._jobs.pop().result.cancel()
        if self._life is not None:
            self._ended.set()
            await self._life

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._received.clear()
        for job in self._jobs:
            self._write(job)

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while self._jobs and len(received) >= FRAME_HEADER.size:
            end = FRAME_HEADER.size + FRAME_HEADER.unpack_from(received)[0]
            if len(received) < end:
                break
            reading = _decode(memoryview(received)[FRAME_HEADER.size : end])
            del received[:end]
            self._job_began = time.monotonic()
            self._jobs.popleft().finish(reading)
        self._lane.dispatch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._ended.set()

    def _write(self, job: _Job) -> None:
        if self._transport is not None and not self._transport.is_closing():
            frame = _encode(job.source)
            self._transport.writelines((FRAME_HEADER.pack(len(frame)), frame))

    async def _live(self) -> None:
        try:
            status = await self._run_child()
        except OSError as error:
            self._hand_back(Refusal(Reason.ERROR, f"No reader process could be started: {error}."), retry=True)
        else:
            # Only the time limit is sure to be the job's fault: anything may have killed the process.
            self._hand_back(self._explain(status), retry=status != -signal.SIGALRM)

    async def _run_child(self) -> int:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                child = _spawn(theirs, self._lane)
            try:
                ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, MB)
                await asyncio.get_running_loop().create_unix_connection(lambda: self, sock=ours.dup())
                await self._watch()
            finally:
                if self._transport is not None:
                    self._transport.abort()
                # Tesseract is in its group. A child that is dying already keeps its own exit status.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
                status = await asyncio.to_thread(child.wait)
        return status

    async def _watch(self) -> None:
        """Returns when the child has ended, or is frozen: one that is stopped does not feel its own alarm."""
        self._is_frozen = False
        patience = self._lane.timeout + _GRACE_SECONDS
        while not (self._ended.is_set() or self._is_frozen):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), _GRACE_SECONDS / 3)
            is_overdue = bool(self._jobs) and time.monotonic() - self._job_began > patience
            self._is_frozen = is_overdue and self._lane.timeout > 0

    def _hand_back(self, refusal: Refusal, *, retry: bool) -> None:
        """The first job is the one that was being read. Those behind it were never begun."""
        if self._jobs:
            if retry and not self._jobs[0].is_retry:
                self._jobs[0].is_retry = True
            else:
                self._jobs.popleft().finish(Reading(refusal=refusal))
        self._lane.backlog.extendleft(reversed(self._jobs))
        self._jobs.clear()
        self._life = None
        self._lane.dispatch()

    def _explain(self, status: int) -> Refusal:
        if status == -signal.SIGALRM or self._is_frozen:
            detail = (
                f"Reading it took longer than {self._lane.timeout:g} s. {self._lane.timeout_setting} sets the limit."
            )
            return Refusal(Reason.UNREADABLE, detail)
        if status >= 0:
            return Refusal(
                Reason.ERROR,
                f"The reader process exited with status {status}. If every page fails so, reinstall the package.",
            )
        cause = signal.strsignal(-status)
        return Refusal(
            Reason.UNREADABLE,
            f"It crashed the reader ({cause}): it is damaged, or needs more memory than INTRANET_READ_MEMORY_MB.",
        )


def _spawn(channel: socket.socket, lane: _Lane) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        command_for("extract.worker", lane.timeout, lane.memory_mb, lane.niceness),
        stdin=channel.fileno(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=child_environment(),
        process_group=0,  # Ctrl-C is for the crawl, which still needs its readers to finish cleanly
    )
