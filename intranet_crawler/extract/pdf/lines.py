"""A page's lines, and their parts where a wide gap lies in them."""

import re
from dataclasses import dataclass

from intranet_crawler.extract.pdf.characters import Characters

Span = tuple[int, int]  # of a page's characters

_HYPHEN = re.compile("[\x02\ufffe]")  # how PDFium gives one at a line's end, with no line break after it
_LINE = re.compile("[^ \r\n][^\r\n\x02\ufffe]*.?")
_SPACES = re.compile("[ \t\u3000]+")
# In heights of the type:
_WIDE_GAP = 0.7
_STEP_BACK = 15  # to another column, at nearly the same height


@dataclass(slots=True)
class Run:
    """A stretch of a line with no wide gap in it."""

    text: str
    span: Span
    left: float
    right: float
    bottom: float
    height: float
    opens_line: bool


def break_after_hyphens(characters: Characters) -> None:
    for match in _HYPHEN.finditer(characters.text):
        if characters.is_hyphen(match.start()):
            characters.edits[match.start()] = "-\n"


def lines_of(characters: Characters) -> list[Span]:
    """In the order that they are drawn, with no space at either end."""
    lines: list[Span] = []
    end = 0
    for match in _LINE.finditer(characters.text):
        start = match.start()
        # What looked like a break may have been a ligature, or the step to an accent.
        if lines and characters.edits and "\n" not in characters.edited(end - 1, start):
            start = lines.pop()[0]
        end = match.start() + len(match[0].rstrip(" \r"))
        lines.append((start, end))
    return lines


def runs_of(characters: Characters, line: Span) -> list[Run]:
    start, end = line
    gaps = wide_gaps(characters, start, end)
    starts = [start, *(after for _, after in gaps)]
    ends = [*(before for before, _ in gaps), end]
    runs: list[Run] = []
    for span in zip(starts, ends, strict=True):
        (left, top, _, bottom), (_, _, right, _) = characters.boxes([span[0], span[1] - 1])
        text = characters.edited(*span).rstrip("\n")
        runs.append(Run(text, span, left, right, bottom, top - bottom, opens_line=not runs))
    return runs


def wide_gaps(characters: Characters, start: int, end: int) -> list[Span]:
    spaces = [match.span() for match in _SPACES.finditer(characters.text, start + 1, end - 1)]
    before = characters.boxes([first - 1 for first, _ in spaces])
    after = characters.boxes([last for _, last in spaces])
    return [
        space
        for space, (_, top, right, bottom), (left, _, _, _) in zip(spaces, before, after, strict=True)
        if left - right > _WIDE_GAP * (top - bottom) > 0 or right - left > _STEP_BACK * (top - bottom) > 0
    ]
