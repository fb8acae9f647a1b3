"""Content-Encoding, undone within a size limit and whether or not the header tells the truth."""

import gzip
import io
import sys
import zlib
from contextlib import suppress

import brotli

from intranet_crawler.fetch.messages import ExchangeError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MAX_LAYERS = 3
_STEP = 64 * 1024


def decompress(data: bytes, content_encoding: str, limit: int) -> bytes:
    """At least `limit` bytes, if there are so many, and not far more. A stream that stops short gives what it holds."""
    for coding in reversed(content_encoding.lower().split(",")[-_MAX_LAYERS:]):
        coding = coding.strip()
        try:
            if coding in ("gzip", "x-gzip", "deflate") and data.startswith(_GZIP_MAGIC):
                data = _gunzip(data, limit)
            elif coding == "deflate":
                data = _inflate(data, limit)
            elif coding == "br":
                data = _unbrotli(data, limit)
            elif coding == "zstd" and data.startswith(_ZSTD_MAGIC):
                data = zstd.ZstdDecompressor().decompress(data, limit)
        except (zlib.error, zstd.ZstdError):
            raise ExchangeError(f"the body's {coding} compression is damaged") from None
    return data


def _gunzip(data: bytes, limit: int) -> bytes:
    """It may have several members (RFC 1952, 2.2). Like browsers, overlook a wrong checksum and what follows."""
    plain = io.BytesIO()
    with suppress(EOFError, gzip.BadGzipFile), gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
        while plain.tell() < limit and (part := packed.read1(min(limit - plain.tell(), _STEP))):
            plain.write(part)
    return plain.getvalue()


def _inflate(data: bytes, limit: int) -> bytes:
    """The name stands for zlib's format, for bare deflate (IIS), and sometimes for no compression at all."""
    for window in (zlib.MAX_WBITS, -zlib.MAX_WBITS):
        try:
            return zlib.decompressobj(window).decompress(data, limit) or data
        except zlib.error:
            continue
    return data


def _unbrotli(data: bytes, limit: int) -> bytes:
    try:
        plain: bytes = brotli.Decompressor().process(data, output_buffer_limit=limit)
    except brotli.error:
        return data  # the format has no signature, so failing is the only sign of a false header
    return plain or data
