"""Where words part on the page, if the characters say otherwise: spaces that take no room, and footnote marks.

A box costs more to ask for than its character cost to read. So the start of a file is measured word by word, and the
rest only where its spelling gives cause for doubt.
"""

import re
from itertools import islice

from intranet_crawler.extract.pdf.characters import Characters

_OPENING_WORDS = 100
_WORD = re.compile(r"\w\w+")
_SPACE = re.compile(r" (?<=\w )(?=\w)")
_SPACE_AFTER_LIGATURE = re.compile(r" (?<=[filth] )(?:(?<=f )|(?<=f[ilt] )|(?<=t[it] )|(?<=Th ))(?=[a-zß-ÿ])")
# A number that is joined to a word, or that follows one and may be a year with a mark.
_DOUBTFUL_NUMBER = re.compile(
    r"[0-9](?:(?<=[^\W\d].)[0-9]{0,2}\b|(?<!\w.)[0-9]{0,2}[^\W\d]{2}|(?<=[a-z] .)[0-9]{4,5}\b)"
)
_UNIT = re.compile(r"\d*[kcdmµ]?m|ft|in|s")  # as in m² and km³
# As shares of the size of the type:
_NO_ROOM = 0.05
_OVERLAP = 0.15
_RAISED = 0.15
_SMALLER = 0.9


class WordBreaks:
    """Those of one file."""

    def __init__(self) -> None:
        self._opening_left = _OPENING_WORDS
        self._has_false_spaces = False

    def correct(self, characters: Characters) -> None:
        text = characters.text
        opening = [match.span() for match in islice(_WORD.finditer(text), self._opening_left)]
        self._opening_left -= len(opening)
        opening_end = opening[-1][1] if opening else 0

        after_ligatures = [match.start() for match in _SPACE_AFTER_LIGATURE.finditer(text)]
        false_spaces = _false_spaces(characters, after_ligatures)
        others = _false_spaces(characters, [match.start() for match in _SPACE.finditer(text, 0, opening_end)])
        self._has_false_spaces |= not others <= false_spaces
        if self._has_false_spaces:
            others |= _false_spaces(characters, [match.start() for match in _SPACE.finditer(text, opening_end)])
        characters.edits.update(dict.fromkeys(false_spaces | others, ""))

        doubtful = [_around(text, *match.span()) for match in _DOUBTFUL_NUMBER.finditer(text, opening_end)]
        _part_marks(characters, opening + doubtful)


def _false_spaces(characters: Characters, spaces: list[int]) -> set[int]:
    before = characters.boxes([space - 1 for space in spaces])
    after = characters.boxes([space + 1 for space in spaces])
    return {
        space
        for space, (_, top, right, bottom), (left, _, _, _) in zip(spaces, before, after, strict=True)
        if -_OVERLAP * (top - bottom) < left - right < _NO_ROOM * (top - bottom) and _takes_no_room(characters, space)
    }


def _takes_no_room(characters: Characters, space: int) -> bool:
    if characters.is_inferred(space):
        return False
    before = characters.box(space - 1)
    x, y = characters.origin(space + 1)
    size = characters.size(space + 1)
    if abs(y - characters.origin(space - 1)[1]) > _NO_ROOM * size or characters.angle(space + 1):
        return False
    # The ink of an italic f reaches over the space after it. A ligature's letters share one box.
    earlier = characters.box(space - 2)
    is_ligature = earlier == before
    if not is_ligature and earlier.left < before.left < earlier.right - _OVERLAP * size:  # all its boxes are too wide
        return False
    overhangs = characters.ink(space - 1).right >= before.right - 0.01 and not is_ligature
    return x - (characters.origin(space)[0] if overhangs else before.right) < _NO_ROOM * size


def _around(text: str, start: int, end: int) -> tuple[int, int]:
    """With enough of the word before it to tell a unit by."""
    least = max(start - 5, 0)
    while start > least and text[start - 1].isalnum():
        start -= 1
    return start, end


def _part_marks(characters: Characters, words: list[tuple[int, int]]) -> None:
    firsts = characters.boxes([start for start, _ in words])
    lasts = characters.boxes([end - 1 for _, end in words])
    for (start, end), (_, top, _, bottom), (_, _, _, last_bottom) in zip(words, firsts, lasts, strict=True):
        if _RAISED * (top - bottom) < abs(last_bottom - bottom) < top - bottom:
            _part_mark(characters, start, end, is_at_end=last_bottom > bottom)


def _part_mark(characters: Characters, start: int, end: int, *, is_at_end: bool) -> None:
    """A small raised mark at either end of a word is no part of it."""
    body, mark, step = (start, end - 1, -1) if is_at_end else (end - 1, start, 1)
    size = characters.size(body)
    lowest = characters.origin(body)[1] + _RAISED * size
    if characters.size(mark) > _SMALLER * size or characters.origin(mark)[1] < lowest or characters.angle(body):
        return
    while mark + step != body and characters.origin(mark + step)[1] >= lowest:
        mark += step
    split = mark if is_at_end else mark + 1
    head, tail = characters.text[start:split], characters.text[split:end]
    if _is_mark(tail, head) if is_at_end else _is_mark(head, tail):
        characters.edits[split] = " " + characters.edits.get(split, tail[0])


def _is_mark(raised: str, word: str) -> bool:
    if not raised.isalpha():
        return raised.isalnum() and not (raised in ("2", "3") and _UNIT.fullmatch(word))
    return len(word) > 3 and not word.isdigit() and (len(raised) == 1 or raised.isupper())  # not 21st, Mme or XIXe
