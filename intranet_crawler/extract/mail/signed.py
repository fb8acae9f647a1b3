"""The content that an S/MIME signature is wrapped around (RFC 8551, 3.5.2). The signature is not checked."""

from collections.abc import Iterator
from typing import NamedTuple

_SIGNED_DATA = bytes.fromhex("2a864886f70d010702")  # the object identifier 1.2.840.113549.1.7.2
_CONSTRUCTED = 0x20
_INDEFINITE = 0x80
_END_OF_CONTENTS = b"\0\0"
_MAX_DEPTH = 32


class _Value(NamedTuple):
    """A value in BER (X.690, 8.1), which has either bytes or children."""

    data: bytes
    children: list["_Value"]


def signed_content(data: bytes) -> bytes | None:
    """None if it is encrypted or damaged, or is only a signature. The fields are those of RFC 5652, 3 and 5."""
    try:
        content_info, _ = _parse(data, 0, depth=0)
        kind, content = content_info.children
        if kind.data != _SIGNED_DATA:
            return None
        encapsulated = content.children[0].children[2]
        return b"".join(_octets(encapsulated.children[1]))
    except (IndexError, ValueError):
        return None


def _octets(value: _Value) -> Iterator[bytes]:
    """A sender that streams writes the content in pieces."""
    yield value.data
    for child in value.children:
        yield from _octets(child)


def _parse(data: bytes, position: int, depth: int) -> tuple[_Value, int]:
    """The value that starts at a position, and the position after it."""
    if depth > _MAX_DEPTH:
        raise ValueError("nested too deeply")
    tag, length = data[position : position + 2]
    position += 2
    is_indefinite = length == _INDEFINITE
    if length > _INDEFINITE:
        start, position = position, position + length - _INDEFINITE
        length = int.from_bytes(data[start:position])
    end = len(data) if is_indefinite else min(position + length, len(data))
    if not tag & _CONSTRUCTED:
        return _Value(data[position:end], []), end
    children = []
    while position < end:
        if is_indefinite and data.startswith(_END_OF_CONTENTS, position):
            end = position + len(_END_OF_CONTENTS)
            break
        child, position = _parse(data, position, depth + 1)
        children.append(child)
    return _Value(b"", children), max(end, position)
