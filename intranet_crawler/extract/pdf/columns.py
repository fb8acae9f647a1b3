"""Columns of prose that are drawn row by row. The rows of a table stay as they are."""

import re
from itertools import pairwise
from statistics import median

from intranet_crawler.extract.pdf.characters import Characters
from intranet_crawler.extract.pdf.lines import Run, lines_of, runs_of, wide_gaps

_SHORTEST_LINE = 8  # in heights of its type
_NARROWEST_GUTTER = 0.6
_WIDEST_LEADING = 3.5
_FEWEST_ROWS = 3
_FULL = 0.7  # of the longest line
_GLANCES = 4  # each at two lines
_PROSE_LINE = re.compile("(?<=[\n\x02\ufffe])[a-zß-ÿα-ωа-я\u3040-\u30ff\u3400-\u9fff][^\r\x02\ufffe]{14,}")
_WORDS = re.compile(r"(?:[^\w\r]{0,3}[^\W\d]){8}")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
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
    start = tried = 0
    while start < len(runs):
        sides = _sides(runs, start) if start >= tried else []
        block = runs[start : start + len(sides)]
        left = [run for run, is_left in zip(block, sides, strict=True) if is_left]
        right = [run for run, is_left in zip(block, sides, strict=True) if not is_left]
        turns = sum(a != b for a, b in pairwise(sides))
        if turns >= 2 * _FEWEST_ROWS - 1 and _are_columns(_rows(left), _rows(right), turns):
            for column in left, right:
                for row in _rows(column):
                    row[0].opens_line = True
                ordered += _by_columns(column)
            start += len(block)
        else:
            tried = max(tried, start + len(block) // 2)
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


def _rows(column: list[Run]) -> list[list[Run]]:
    rows: list[list[Run]] = []
    for run in column:
        if rows and abs(run.bottom - rows[-1][0].bottom) < rows[-1][0].height / 2:
            rows[-1].append(run)
        else:
            rows.append([run])
    return rows


def _are_columns(left: list[list[Run]], right: list[list[Run]], turns: int) -> bool:
    rows = min(len(left), len(right))
    if rows < _FEWEST_ROWS or turns < 1.5 * rows or not (_is_prose(left) and _is_prose(right)):
        return False
    # In a table whose cells are prose, they start side by side.
    left_starts, right_starts = _paragraph_starts(left), _paragraph_starts(right)
    shared = len(left_starts & right_starts)
    return shared == 0 or 2 * shared < max(len(left_starts), len(right_starts)) or rows > 8 * (shared + 1)


def _is_prose(rows: list[list[Run]]) -> bool:
    """Most of its lines are full, and run on into the next."""
    texts = [" ".join(run.text for run in row) for row in rows]
    whole = " ".join(texts)
    widths = [row[-1].right - row[0].left for row in rows]
    if median(widths) < _SHORTEST_LINE * median(row[0].height for row in rows):
        return False
    if sum(map(str.isalpha, whole)) < 0.6 * len(whole):
        return False
    if not _PUNCTUATION.search(whole) and len(whole.split()) < 5 * len(rows):
        return False
    full = max(widths) * (0.9 if _UNSPACED.match(texts[0]) else _FULL)
    running_on = sum(width > full and _runs_on(*pair) for width, pair in zip(widths, pairwise(texts), strict=False))
    return running_on >= 0.4 * (len(rows) - 1)


def _runs_on(line: str, following: str) -> bool:
    opens_in_mid_sentence = following[:1].islower() or bool(_UNSPACED.match(following))
    return opens_in_mid_sentence and not line.endswith(_SENTENCE_ENDS)


def _paragraph_starts(rows: list[list[Run]]) -> set[int]:
    """The heights on the page of the lines that follow a short line, a gap, or the end of a sentence."""
    full = _FULL * max(row[-1].right - row[0].left for row in rows)
    leading = min(above[0].bottom - row[0].bottom for above, row in pairwise(rows))
    starts = set()
    for above, row in pairwise(rows):
        follows_gap = above[0].bottom - row[0].bottom > 1.2 * leading
        follows_end = above[-1].right - above[0].left < full or above[-1].text.endswith(_SENTENCE_ENDS)
        if follows_gap or (follows_end and not row[0].text[:1].islower()):
            starts.add(round(row[0].bottom))
    return starts
