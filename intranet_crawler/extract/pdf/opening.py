"""The top lines of the first page with the size of their type, among which the title may be."""

import math
import re
from typing import NamedTuple

from intranet_crawler.extract.pdf.characters import Characters
from intranet_crawler.extract.pdf.lines import Span, lines_of, runs_of, wide_gaps
from intranet_crawler.extract.pdf.scans import is_implausible
from intranet_crawler.extract.titles import GAP, SizedLine

_TOP_LINES = 25
_BOLD_FONT = re.compile(rb"bold|black|heavy|CMBX", re.I)
_WIDEST_LEADING = 2.5  # ems, between the lines of one title


class _Placed(NamedTuple):
    level: float  # of its baseline, upwards as the text stands
    span: Span


def opening_of(characters: Characters) -> list[SizedLine]:
    """From the top down. A watermark, or a stamp along the margin, runs another way than the text and is left out."""
    lines = lines_of(characters)
    if not lines:
        return []
    longest = sorted(lines, key=lambda line: line[0] - line[1])[:5]
    angles = [characters.angle(start) for start, _ in longest]
    upright = max(angles, key=angles.count)
    sine, cosine = math.sin(math.radians(upright)), math.cos(math.radians(upright))
    origins = [characters.origin(start) for start, _ in lines]
    placed = [_Placed(y * cosine - x * sine, line) for (x, y), line in zip(origins, lines, strict=True)]
    top = sorted(placed, key=lambda each: -each.level)[:_TOP_LINES]
    # In the order of drawing, the lines of a title are not parted by a sidebar.
    blocks: list[tuple[float, list[SizedLine]]] = []
    above = -math.inf
    for level, (start, end) in sorted(top, key=lambda each: each.span):
        while end > start and characters.angle(end - 1) != upright:  # PDFium runs a watermark into the line before
            end -= 1
        if end > start:
            parts = _sized(characters, (start, end))
            if not -parts[0].size / 2 < above - level < _WIDEST_LEADING * parts[0].size:
                blocks.append((level, [GAP]))
            blocks[-1][1].extend(parts)
            above = level
    blocks.sort(key=lambda each: -round(each[0]))
    return [line for _, block in blocks for line in block if not is_implausible(line.text)]


def _sized(characters: Characters, line: Span) -> list[SizedLine]:
    """A title may share its line with a date or a form's number, in another size and some way off."""
    first, last = characters.size(line[0]), characters.size(line[1] - 1)
    if first == last:
        return [SizedLine(characters.edited(*line), first, _is_bold_phrase(characters, *line))]
    return [SizedLine(run.text, _usual_size(characters, *run.span)) for run in runs_of(characters, line)]


def _is_bold_phrase(characters: Characters, start: int, end: int) -> bool:
    """The head of a table is bold too, but has gaps."""
    is_bold = all(_BOLD_FONT.search(characters.font_name(index)) for index in (start, end - 1))
    return is_bold and not wide_gaps(characters, start, end)


def _usual_size(characters: Characters, start: int, end: int) -> float:
    """By three of its letters, since one may be an initial or a footnote mark."""
    letters = [index for index in range(start, end) if characters.text[index].isalnum()] or [start]
    return sorted(characters.size(letters[len(letters) * quarter // 4]) for quarter in (0, 2, 3))[1]
