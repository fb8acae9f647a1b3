"""Messages as MessagePack under Zstandard. Unlike a pickle, one can only ever decode to the type that is expected."""

import sys
from typing import Generic, TypeVar

import msgspec

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")

_LARGEST_MESSAGE = 1 << 30  # unpacked


class GarbageError(ValueError):
    """The bytes are not a message of ours."""


class Codec(Generic[T]):
    """Has the `dumps` and `loads` that scrapy-redis asks of a serializer."""

    def __init__(self, kind: type[T]) -> None:
        self._encoder = msgspec.msgpack.Encoder()
        self._decoder = msgspec.msgpack.Decoder(kind)
        self._compressor = zstd.ZstdCompressor(level=1)

    def dumps(self, message: T) -> bytes:
        return self._compressor.compress(self._encoder.encode(message), zstd.ZstdCompressor.FLUSH_FRAME)

    def loads(self, data: bytes) -> T:
        try:
            return self._decoder.decode(zstd.ZstdDecompressor().decompress(data, _LARGEST_MESSAGE))
        except (zstd.ZstdError, msgspec.DecodeError, ValueError, RecursionError) as error:
            raise GarbageError(str(error)) from None
