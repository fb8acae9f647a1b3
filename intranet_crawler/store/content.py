"""A page's long fields, packed into one compressed value."""

import sys
from typing import Any

import msgspec

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Content(msgspec.Struct, array_like=True):
    text: str
    main_text: str
    headings: list[str] = []
    extra: dict[str, Any] = {}  # fields that a user's pipeline added to the record


_encoder = msgspec.msgpack.Encoder(enc_hook=str)
_decoder = msgspec.msgpack.Decoder(Content)
_compressor = zstd.ZstdCompressor(level=1)


def pack(content: Content) -> bytes:
    # main_text repeats text, which costs next to nothing once compressed.
    return _compressor.compress(_encoder.encode(content), zstd.ZstdCompressor.FLUSH_FRAME)


def unpack(packed: bytes) -> Content:
    return _decoder.decode(zstd.decompress(packed))
