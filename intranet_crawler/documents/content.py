"""A page's long fields, packed into one compressed value."""

import sys
from typing import Any

import msgspec

from intranet_crawler.documents.positions import Position

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd


class Content(msgspec.Struct, array_like=True):
    text: str
    main_text: str
    headings: list[str] = []
    extra: dict[str, Any] = {}  # fields that a user's pipeline added to the record
    hints: str = ""  # words that find it and are no part of its text: its description, keywords and alt texts
    positions: list[Position] = []  # in `text`, by their starts


class _Packed(msgspec.Struct, array_like=True, omit_defaults=True):
    text: str
    main_text: str | tuple[int, int]  # nearly always one stretch of `text`, and then only its bounds are kept
    headings: list[str]
    extra: dict[str, Any]
    hints: str = ""
    positions: list[Position] = []


_encoder = msgspec.msgpack.Encoder(enc_hook=str)
_decoder = msgspec.msgpack.Decoder(_Packed)
_compressor = zstd.ZstdCompressor(level=1)


def pack(content: Content) -> bytes:
    text, main_text = content.text, content.main_text
    start = text.find(main_text[:200])
    is_stretch = start >= 0 and text.startswith(main_text, start)
    packed = _Packed(
        text,
        (start, start + len(main_text)) if is_stretch else main_text,
        content.headings,
        content.extra,
        content.hints,
        content.positions,
    )
    return _compressor.compress(_encoder.encode(packed), zstd.ZstdCompressor.FLUSH_FRAME)


def unpack(data: bytes) -> Content:
    packed = _decoder.decode(zstd.ZstdDecompressor().decompress(data))
    main_text = packed.main_text if isinstance(packed.main_text, str) else packed.text[slice(*packed.main_text)]
    return Content(packed.text, main_text, packed.headings, packed.extra, packed.hints, packed.positions)
