"""The size of the type in a text box of a ppt file. Sections are of MS-PPT."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress

from intranet_crawler.extract.titles import SizedLine

_DEFAULT_POINTS = 18
_PARAGRAPH = re.compile(r"[^\r]+")
# A mask says which fields follow it. Each pair is the bits that call for a field, and its size in bytes.
_BEFORE_TABS = ((0xF, 2), (1 << 5, 4), *((1 << bit, 2) for bit in (4, 6, 7, 8, 10, 11, 12, 13, 14, 15)))  # 2.9.20
_TABS = 1 << 20
_AFTER_TABS = ((1 << 16, 2), (0x7 << 17, 2), (1 << 21, 2))
_BEFORE_SIZE = ((0xFFFF, 2), *((1 << bit, 2) for bit in (16, 21, 22, 23)))  # 2.9.14
_SIZE = 1 << 17
_FROM_SIZE = ((_SIZE, 2), (1 << 18, 4), (1 << 19, 2))


def sized_lines(text: str, style: memoryview) -> Iterator[SizedLine]:
    """`style` is the text's StyleTextPropAtom. Each paragraph is given the size at its middle."""
    runs: list[tuple[int, int]] = []
    with suppress(struct.error):
        runs.extend(_character_runs(style, len(text)))
    for paragraph in _PARAGRAPH.finditer(text):
        middle = sum(paragraph.span()) // 2
        yield SizedLine(paragraph[0], next((size for end, size in runs if middle < end), _DEFAULT_POINTS))


def _character_runs(style: memoryview, length: int) -> Iterator[tuple[int, int]]:
    """The end of each, and its size. They follow the runs of paragraphs, and both cover one character more."""
    position = end = 0
    while end <= length:
        count, mask = struct.unpack_from("<I2xI", style, position)
        end += count
        position += 10 + _bytes_of(mask, _BEFORE_TABS)
        if mask & _TABS:
            position += 2 + 4 * struct.unpack_from("<H", style, position)[0]
        position += _bytes_of(mask, _AFTER_TABS)
    end = 0
    while end <= length:
        count, mask = struct.unpack_from("<II", style, position)
        end += count
        position += 8 + _bytes_of(mask, _BEFORE_SIZE)
        yield end, struct.unpack_from("<H", style, position)[0] if mask & _SIZE else _DEFAULT_POINTS
        position += _bytes_of(mask, _FROM_SIZE)


def _bytes_of(mask: int, fields: tuple[tuple[int, int], ...]) -> int:
    return sum(size for bits, size in fields if mask & bits)
