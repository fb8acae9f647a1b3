"""How a word processor counts the paragraphs of a list, whatever its file format."""

import re
from typing import NamedTuple

from intranet_crawler.extract.office.numerals import numeral

LEVELS = 9
LABEL_CHARS = 200
_PLACEHOLDER = re.compile(r"%([1-9])")


class Level(NamedTuple):
    start: int = 1
    form: str = "bullet"
    pattern: str = ""  # such as "第%1条"
    style: str = ""  # of the paragraphs that are on this level
    restarts_after: int = LEVELS  # any of so many levels from the top
    is_legal: bool = False  # the higher levels are in digits


def next_label(levels: dict[int, Level], depth: int, counts: dict[int, int], restart: int | None) -> str:
    """`counts` has the number that each level has reached, and is brought up to date."""
    level = levels.get(depth, Level())
    counts[depth] = counts.get(depth, level.start - 1) + 1 if restart is None else restart
    for other, other_level in levels.items():
        if other < depth:  # a higher level that was skipped counts as begun
            counts.setdefault(other, other_level.start)
        elif depth < min(other, other_level.restarts_after):
            counts.pop(other, None)

    def written(placeholder: re.Match[str]) -> str:
        other = int(placeholder[1]) - 1
        form = "decimal" if level.is_legal else levels.get(other, Level()).form
        return numeral(counts[other], form) if other in counts else ""

    return "" if level.form == "bullet" else _PLACEHOLDER.sub(written, level.pattern).strip()


def number_or(text: str, default: int) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else default
