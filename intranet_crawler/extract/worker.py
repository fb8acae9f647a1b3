"""A reader process. Its standard input is a socket that carries frames both ways: a length, then msgpack.

Standard output is not used, so nothing that a library prints can get among the frames.
"""

import contextlib
import gc
import os
import resource
import signal
import socket
import sys
import time

from msgspec import msgpack

from intranet_crawler.extract.limits import MB
from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import FRAME_HEADER, Source

_SHARE_FOR_PARTS = 0.9  # of the time limit: no member or scanned page is begun later, so that the others are kept


def serve(channel: socket.socket, timeout: float) -> None:
    """Answers each source with its reading, in order, until the other end closes."""
    decoder, encoder = msgpack.Decoder(Source), msgpack.Encoder()
    incoming = channel.makefile("rb")
    while len(header := incoming.read(FRAME_HEADER.size)) == FRAME_HEADER.size:
        (size,) = FRAME_HEADER.unpack(header)
        frame = incoming.read(size)
        if len(frame) < size:
            return
        # The alarm has no handler, so it ends the process even in the middle of C code.
        signal.setitimer(signal.ITIMER_REAL, timeout)
        source = decoder.decode(frame)
        source.deadline = time.monotonic() + timeout * _SHARE_FOR_PARTS if timeout else 0
        answer = encoder.encode(read(source))
        del source, frame  # an idle reader must not keep a large body
        signal.setitimer(signal.ITIMER_REAL, 0)
        channel.sendall(FRAME_HEADER.pack(len(answer)) + answer)


def main() -> None:
    timeout, memory_mb = float(sys.argv[1]), int(sys.argv[2])
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGALRM})
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The crawl's own process is the bottleneck, and must not lose its core to each reader that it wakes.
    os.nice(int(sys.argv[3]))
    with contextlib.suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    if memory_mb:
        # Unlike RLIMIT_AS, this does not count address space that is only reserved.
        with contextlib.suppress(ValueError):  # a stricter limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (memory_mb * MB, memory_mb * MB))
    # A page makes thousands of short-lived nodes and no cycles, so frequent collections find nothing.
    gc.freeze()
    gc.set_threshold(100_000)
    with socket.socket(fileno=sys.stdin.fileno()) as channel, contextlib.suppress(ConnectionError):
        serve(channel, timeout)


if __name__ == "__main__":
    main()
