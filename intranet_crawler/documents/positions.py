"""Where a document's pages, slides, sheets and headed sections lie in its text."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import accumulate, pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

_WORD = re.compile(r"\w+")


class Part(StrEnum):
    """These are stored."""

    PAGE = "page"
    SLIDE = "slide"
    SHEET = "sheet"
    SECTION = "section"


class Position(Struct, array_like=True, frozen=True, gc=False):
    """`text[start:end]` is whole lines of one part. A section may overlap pages, but never another section."""

    kind: Part
    start: int
    end: int
    number: int = 0  # of a page, a slide or a sheet, from 1
    name: str = ""  # a section's heading, or a sheet's name
    anchor: str = ""  # the id that leads to a section of a web page, not percent-encoded


def as_records(positions: Iterable[Position]) -> list[dict[str, Any]]:
    return [
        {
            "kind": each.kind.value,
            "start": each.start,
            "end": each.end,
            "number": each.number or None,
            "name": each.name or None,
            "anchor": each.anchor or None,
        }
        for each in positions
    ]


def cut_at(positions: Iterable[Position], length: int) -> list[Position]:
    return [replace(each, end=min(each.end, length)) for each in positions if each.start < length]


def after_edit(positions: list[Position], old_text: str, new_text: str) -> list[Position]:
    """Each part shrinks to those of its lines that can be traced into the new text, and is dropped if none can."""
    if not positions or old_text == new_text:
        return positions
    old_lines, new_lines = old_text.split("\n"), new_text.split("\n")
    old_starts, new_starts = _line_starts(old_lines), _line_starts(new_lines)
    moves = list(_traced_lines(old_lines, new_lines))
    traced_starts = [old_starts[old] for old, _ in moves]
    kept = []
    for position in positions:
        first = bisect_left(traced_starts, position.start)
        last = bisect_left(traced_starts, position.end) - 1
        if first > last:
            continue
        start = new_starts[moves[first][1]]
        end = new_starts[moves[last][1] + 1] - 1
        # What was struck from the text must not live on in a name, or in the anchor that was made from it.
        if position.name in new_text[start:end].replace("\n", " "):
            kept.append(replace(position, start=start, end=end))
        elif position.number:
            kept.append(Position(position.kind, start, end, position.number))
    return kept


def _line_starts(lines: list[str]) -> list[int]:
    return list(accumulate((len(line) + 1 for line in lines), initial=0))


def _traced_lines(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """The old and the new number of lines, in order. Those that each text has once are fixed points."""
    in_new = _unique_lines(new)
    fixed = [(number, in_new[line]) for line, number in _unique_lines(old).items() if line in in_new]
    gaps = list(pairwise([(-1, -1), *fixed, (len(old), len(new))]))
    if any(before[1] > after[1] for before, after in gaps):  # the text was put in another order
        return
    for (old_before, new_before), (old_after, new_after) in gaps:
        if old_after - old_before == new_after - new_before:
            pairs = zip(range(old_before + 1, old_after), range(new_before + 1, new_after), strict=True)
            yield from ((was, now) for was, now in pairs if _are_alike(old[was], new[now]))
        if old_after < len(old):
            yield old_after, new_after


def _unique_lines(lines: list[str]) -> dict[str, int]:
    counts = Counter(lines)
    return {line: number for number, line in enumerate(lines) if counts[line] == 1}


def _are_alike(old: str, new: str) -> bool:
    if old == new:
        return True
    old_words, new_words = set(_WORD.findall(old.casefold())), set(_WORD.findall(new.casefold()))
    return 2 * len(old_words & new_words) > max(len(old_words), len(new_words))
