"""Columns of prose that are drawn row by row. The rows of a table stay as they are."""

import re
from itertools import pairwise
from statistics import median

from intranet_crawler.extract.pdf.characters import Characters
from intranet_crawler.extract.pdf.lines import Run, lines_of, runs_of, wide_gaps
from intranet_crawler.extract.text import UNSPACED

_SHORTEST_LINE = 8  # in heights of its type
_NARROWEST_GUTTER = 0.6
_WIDEST_LEADING = 3.5
_FEWEST_ROWS = 3
_LONG_COLUMN = 8  # lines
_FEWEST_WORDS = 3  # in a line; twice as many if no punctuation shows them to be sentences
_FULL = 0.7  # of a column's width
_FULL_UNSPACED = 0.9  # Chinese lines break anywhere
_GLANCES = 4  # each at two lines
_PROSE_LINE = re.compile(f"(?<=[\n\x02\ufffe])[a-zß-ÿα-ωа-я{UNSPACED}][^\r\x02\ufffe]{{14,}}")
_WORDS = re.compile(r"(?:[^\w\r]{0,3}[^\W\d]){8}")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_PUNCTUATION = re.compile("[.,;?!。，、；？！]")
_SENTENCE_ENDS = tuple(".?!:;。？！：；")


def text_in_reading_order(characters: Characters) -> str:
    if not _shows_a_gutter(characters):
        return characters.edited().replace("\r\n", "\n")
    runs = _by_columns([run for line in lines_of(characters) for run in runs_of(characters, line)])
    return "".join(("\n" if run.opens_line else " ") + run.text for run in runs).lstrip()


def _shows_a_gutter(characters: Characters) -> bool:
    """A glance at some lines of prose spares most pages the measuring of all their words."""
    lines = [match.span() for match in _PROSE_LINE.finditer(characters.text)]
    step = max(len(lines) // _GLANCES, 2)
    glanced_at = [line for first in range(step // 2 - 1, len(lines), step) for line in lines[first : first + 2]]
    gutters = sorted(filter(None, (_gutter_in(characters, *line) for line in glanced_at)))
    return any(following[0] < gutter[1] for gutter, following in pairwise(gutters))


def _gutter_in(characters: Characters, start: int, end: int) -> tuple[float, float] | None:
    """The first wide gap in the middle of a line, or the gap to a next line that stands to the right of it."""
    length = end - start
    gaps = wide_gaps(characters, start + length // 5, end - length // 4)
    next_line = end + 2 if characters.text.startswith("\r", end) else end + 1
    before, after = gaps[0] if gaps else (end, next_line)
    (_, top, right, bottom), (left, _, _, next_bottom) = characters.boxes([before - 1, after])
    is_beside = left > right and abs(next_bottom - bottom) < 2 * (top - bottom)
    return (right, left) if is_beside and _WORDS.match(characters.text, after) else None


def _by_columns(runs: list[Run]) -> list[Run]:
    ordered: list[Run] = []
    start = next_try = 0
    while start < len(runs):
        sides = _sides(runs, start) if start >= next_try else []
        if columns := _as_columns(runs[start : start + len(sides)], sides):
            ordered += columns
            start += len(columns)
        else:
            next_try = max(next_try, start + len(sides) // 2)
            ordered.append(runs[start])
            start += 1
    return ordered


def _sides(runs: list[Run], start: int) -> list[bool]:
    """If a gutter follows this run: for it and each further run that keeps clear of it, whether it is to the left."""
    if start + 1 == len(runs):
        return []
    first, second = runs[start], runs[start + 1]
    height = first.height
    low, high = first.right, second.left
    least = _NARROWEST_GUTTER * height
    if high - low < least or second.right - first.left < _SHORTEST_LINE * height or height <= 0:
        return []
    sides = []
    lowest = first.bottom
    for index in range(start, len(runs)):
        run = runs[index]
        if not lowest - _WIDEST_LEADING * height < run.bottom < lowest + 1.5 * height:
            break
        if run.right <= high - least and run.left < low:
            low = max(low, run.right)
        elif run.left >= low + least:
            high = min(high, run.left)
        else:
            break
        sides.append(run.left < low)
        lowest = min(lowest, run.bottom)
    return sides


def _as_columns(block: list[Run], sides: list[bool]) -> list[Run]:
    """The left side and then the right, if they are columns that were drawn in turns."""
    turns = sum(a != b for a, b in pairwise(sides))
    if turns < 2 * _FEWEST_ROWS - 1:
        return []
    left = _Column([run for run, is_left in zip(block, sides, strict=True) if is_left])
    rest = [run for run, is_left in zip(block, sides, strict=True) if not is_left]
    right = _Column(_by_columns(rest) if left.is_prose else rest)  # it may be several
    fewer = min(len(left.rows), len(right.rows))
    if fewer < _FEWEST_ROWS or turns < fewer * (1 if fewer > _LONG_COLUMN else 1.5):
        return []
    if not (left.is_prose and right.is_prose) or _are_cells(left, right):
        return []
    for row in left.rows + right.rows:
        row[0].opens_line = True
    return [run for row in left.rows + right.rows for run in row]


def _are_cells(left: "_Column", right: "_Column") -> bool:
    """In a table whose cells are prose, they start side by side."""
    fewer, more = sorted([left.paragraph_starts(), right.paragraph_starts()], key=len)
    shared = len(fewer & more)
    is_chance = shared == 1 and len(left.rows) > 2 * _LONG_COLUMN
    return 2 * shared > len(fewer) and not is_chance


class _Column:
    def __init__(self, runs: list[Run]) -> None:
        self.rows: list[list[Run]] = []
        for run in runs:
            if self.rows and abs(run.bottom - self.rows[-1][0].bottom) < self.rows[-1][0].height / 2:
                self.rows[-1].append(run)
            else:
                self.rows.append([run])
        self._lines = [" ".join(run.text for run in row) for row in self.rows]
        whole = " ".join(self._lines)
        widths = [row[-1].right - row[0].left for row in self.rows]
        width = sorted(widths)[len(widths) * 4 // 5]
        is_unspaced = len(_UNSPACED.findall(whole)) > len(whole) / 2
        self._is_full = [each > width * (_FULL_UNSPACED if is_unspaced else _FULL) for each in widths]
        running_on = sum(map(self._runs_on, range(len(widths) - 1)))
        words = median(len(line) / 2 if is_unspaced else len(line.split()) for line in self._lines)
        has_sentences = words >= (_FEWEST_WORDS if _PUNCTUATION.search(whole) else 2 * _FEWEST_WORDS)

        is_wide = width > _SHORTEST_LINE * median(row[0].height for row in self.rows)
        is_text = is_wide and sum(map(str.isalpha, whole)) > len(whole) / 2 and has_sentences
        self.is_prose = is_text and running_on >= 0.4 * (len(widths) - 1)

    def paragraph_starts(self) -> set[int]:
        """The heights on the page of the lines that follow a gap, a short line, or the end of a sentence."""
        steps = [above[0].bottom - row[0].bottom for above, row in pairwise(self.rows)]
        leading = sorted(steps)[len(steps) // 4]
        starts = set()
        for above, step in enumerate(steps):
            has_ended = not self._is_full[above] or self._lines[above].endswith(_SENTENCE_ENDS)
            if step > 1.2 * leading or (has_ended and not self._lines[above + 1][:1].islower()):
                starts.add(round(self.rows[above + 1][0].bottom))
        return starts

    def _runs_on(self, row: int) -> bool:
        following = self._lines[row + 1]
        opens_in_mid_sentence = following[:1].islower() or bool(_UNSPACED.match(following))
        return self._is_full[row] and opens_in_mid_sentence and not self._lines[row].endswith(_SENTENCE_ENDS)
