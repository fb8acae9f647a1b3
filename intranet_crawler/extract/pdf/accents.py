"""Accents that are drawn as characters of their own, as TeX draws them, over or under a letter."""

import re
from collections.abc import Iterator
from itertools import pairwise
from unicodedata import combining, normalize

from intranet_crawler.extract.pdf.characters import Box, Characters

_MARKS = {
    "\u0300": "`ˋ",
    "\u0301": "´ˊ",
    "\u0302": "ˆ^",
    "\u0303": "˜~",
    "\u0304": "¯ˉ",
    "\u0306": "˘",
    "\u0307": "˙",
    "\u0308": "¨",
    "\u030a": "˚",
    "\u030b": "˝",
    "\u030c": "ˇ",
    "\u0327": "¸",
    "\u0328": "˛",
}
_COMBINING = {accent: mark for mark, accents in _MARKS.items() for accent in accents}
_ACCENT = re.compile(f"[{re.escape(''.join(_COMBINING))}\u0300-\u0328]")
_DOTTED = {"ı": "i", "ȷ": "j"}  # an accent takes the place of the dot
_NEIGHBOURS = (1, -1, 2, -2, 3, -3)
_REACH = 6  # characters
_NARROWEST_SPACE = 0.12  # ems


def place_accents(characters: Characters) -> None:
    text, edits = characters.text, characters.edits
    for match in _ACCENT.finditer(text):
        accent = match.start()
        letter = None if _is_second_mark(text, accent) else _letter_under(characters, accent)
        if letter is None:
            continue
        edits[accent] = ""
        edits[letter] = edits.get(letter, _DOTTED.get(text[letter], text[letter])) + _COMBINING.get(match[0], match[0])
        _close_up(characters, accent)


def _is_second_mark(text: str, accent: int) -> bool:
    """Vietnamese has two on a letter. A font that lacks the pair draws the second apart, and often astray."""
    pair = text[accent - 1 : accent + 1]
    return bool(pair) and not pair[0].isascii() and len(normalize("NFC", pair)) == 1


def _letter_under(characters: Characters, accent: int) -> int | None:
    text = characters.text
    ink = characters.ink(accent)
    middle = (ink.left + ink.right) / 2
    for index in _candidates(characters, accent, ink):
        if 0 <= index < len(text) and text[index].isalpha() and text[index] not in _COMBINING:
            box = characters.box(index)
            is_on_its_line = box.bottom < ink.top and ink.bottom < box.top + (box.top - box.bottom) / 3
            if box.left < middle < box.right and is_on_its_line and _overprints(characters, accent, index):
                return index
    return None


def _candidates(characters: Characters, accent: int, ink: Box) -> Iterator[int]:
    yield from (accent + step for step in _NEIGHBOURS)
    if not characters.text[accent].isascii():  # it may have been drawn after the whole line
        yield characters.index_at((ink.left + ink.right) / 2, ink.bottom - characters.size(accent) / 3)


def _overprints(characters: Characters, accent: int, letter: int) -> bool:
    """A letter's box may reach under a `^` or a backquote that only stands beside it, or both may be one glyph."""
    if combining(characters.text[accent]):
        return True
    first, second = sorted([characters.box(accent), characters.box(letter)])
    return first.right - second.left > 0.6 * min(first.right - first.left, second.right - second.left)


def _close_up(characters: Characters, accent: int) -> None:
    """PDFium may have taken the step to the accent, or the step back from it, for a space or a new line."""
    text = characters.text
    near = range(max(accent - _REACH, 0), min(accent + _REACH, len(text)))
    drawn = [
        index for index in near if index != accent and not (text[index].isspace() and characters.is_inferred(index))
    ]
    for before, after in pairwise(drawn):
        if text[before + 1 : after].strip(text[accent]) and _are_adjacent(characters, before, after):
            characters.edits.update(dict.fromkeys(range(before + 1, after), ""))
    if text.startswith(f"- {text[accent]}\r", accent - 2):  # the space would hide that the line ends in a hyphen
        characters.edits[accent - 1] = ""


def _are_adjacent(characters: Characters, before: int, after: int) -> bool:
    size = characters.size(after)
    gap = characters.box(after).left - characters.box(before).right
    is_same_line = abs(characters.origin(after)[1] - characters.origin(before)[1]) < size / 4
    return is_same_line and -size < gap < _NARROWEST_SPACE * size
