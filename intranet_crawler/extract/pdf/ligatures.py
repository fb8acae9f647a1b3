"""Ligatures for which a font gives no characters. Each is told by its width and by the words that it stands in."""

import re
from collections.abc import Container
from typing import NamedTuple
from unicodedata import category

from intranet_crawler.extract.pdf.characters import Characters


class _Ligature(NamedTuple):
    letters: str
    rarity: float
    likely: str  # patterns for a word with `_` in its place
    impossible: str


_LIGATURES = (
    _Ligature("fi", 0, "_[cdglnrstx]|i_e[dsr]|_e[lr]", "_i"),
    _Ligature("fl", 0.2, "_[aiouy]|_e(?:[cextw]|$)", "_(?![aeiouyäöüéè])"),
    _Ligature("ff", 0.1, "(?:e|di|o|u|a)_(?:[aeo]|s?$)", "^_"),
    _Ligature("ffi", 0.1, "_[cnlx]", "^_|_i"),
    _Ligature("ffl", 0.3, "_[aeiu]", "^_|_(?![aeiouyäöü])"),
    _Ligature("ti", 0.3, "_(?:o[nu]|[vmtpzf]|ng|es|en|a[lt])|[acs]_c", "_i"),
    _Ligature("tt", 0.4, "[aeiou]_(?:e|l[ey]|a|o|ri)|h_p", "^_"),
    _Ligature("ft", 0.4, "[aeio]_(?:er|w|s?$)", "^_"),
    _Ligature("tti", 0.4, "_ng", "^_"),
    _Ligature("Th", 0.4, "^_[aeioru]", "._"),
)
_USUAL_WIDTHS = {"f": 0.32, "i": 0.26, "l": 0.26, "t": 0.32, "T": 0.6, "h": 0.53}  # ems
_WIDTH_TOLERANCE = 0.15
_LOWEST_TOP = 0.55  # ems: each of them has an ascender or a dot
# TeX's bitmap fonts name no glyph, but keep the codes of its encodings OT1 and T1.
_TEX_CODES = {first + n: letters for first in (11, 27) for n, letters in enumerate(["ff", "fi", "fl", "ffi", "ffl"])}
_BY_A_LETTER = re.compile(r"[^ -~\t\n\rÀ-ÿ\u2010-\u2027\u3000-\u9fff\uff00-\uffef](?:(?=[a-z])|(?<=[a-z].))", re.S)
_AFTER_A_VOWEL = re.compile("(?<=[aeiouAEIOU]).(?P<consonant>[cdnrx])?", re.S)
_BLANK = 0.01  # ems of ink
_RETURN_ARROW = "↵"  # what macOS makes of TeX's ff
_FIRST_STAND_IN = 0x10F000  # for private use
_MOST_GLYPHS = 200
_STAND_IN = f"[{chr(_FIRST_STAND_IN)}-{chr(_FIRST_STAND_IN + _MOST_GLYPHS)}]"
_ENDING = re.compile(f"({_STAND_IN})\\w*")
_BEGINNING = re.compile(r"[^\W\d_]*\Z")
_MOST_WORDS = 50  # for each glyph


class Ligatures:
    """Those of one file. A stand-in takes the place of each until all its words are known."""

    def __init__(self) -> None:
        self._stand_ins: dict[tuple[bytes, str, float, float], str] = {}
        self._misfits: dict[str, dict[_Ligature, float]] = {}  # by stand-in: how far each candidate's width is off

    def __bool__(self) -> bool:
        return bool(self._misfits)

    def mark(self, characters: Characters) -> None:
        is_suspect: dict[str, bool] = {}
        for match in _BY_A_LETTER.finditer(characters.text):
            index, character = match.start(), match[0]
            if character not in is_suspect:
                is_no_letter = category(character) in ("Cc", "Co", "Cn") or character in ("\ufffd", _RETURN_ARROW)
                is_suspect[character] = is_no_letter or characters.is_unmapped(index)
            if is_suspect[character] and not characters.is_hyphen(index):
                characters.edits[index] = self._letters_at(characters, index) or character

    def table(self, text: str, words: Container[str]) -> dict[int, str]:
        """For `str.translate`, given the file's whole text and its words in lower case."""
        contexts: dict[str, set[str]] = {stand_in: set() for stand_in in self._misfits}
        for match in _ENDING.finditer(text):
            found = contexts.get(match[1], set())
            if len(found) < _MOST_WORDS and (beginning := _BEGINNING.search(text, match.start() - 20, match.start())):
                found.add(f"{beginning[0]}_{match[0][1:]}".lower())
        return {ord(each): _best(self._misfits[each], contexts[each], words) for each in contexts}

    def _letters_at(self, characters: Characters, index: int) -> str:
        character = characters.text[index]
        font = characters.font_name(index)
        if not font and ord(character) in _TEX_CODES and characters.is_unmapped(index):
            return _TEX_CODES[ord(character)]
        size = characters.size(index) or 1
        ink = characters.ink(index)
        if ink.top - ink.bottom < _BLANK * size:
            return _not_in_substitute(characters, index)
        # Several may have the same false character, and fi is as wide as fl.
        glyph = font, character, round((ink.right - ink.left) / size, 3), round((ink.top - ink.bottom) / size, 3)
        if glyph not in self._stand_ins and len(self._misfits) < _MOST_GLYPHS:
            misfits = _misfits(characters, index) if font and _may_be_ligature(characters, index) else {}
            self._stand_ins[glyph] = chr(_FIRST_STAND_IN + len(self._misfits)) if misfits else ""
            if misfits:
                self._misfits[self._stand_ins[glyph]] = misfits
        return self._stand_ins.get(glyph, "")


def _not_in_substitute(characters: Characters, index: int) -> str:
    """The standard fonts lack ff and ffi, and leave a blank of no telling width. Any other blank is a space."""
    found = _AFTER_A_VOWEL.match(characters.text, index)
    if not found or characters.has_own_font(index) or " " not in characters.text:
        return ""
    return "ffi" if found["consonant"] else "ff"


def _may_be_ligature(characters: Characters, index: int) -> bool:
    """It is as tall as an f, in the font of the word. A bullet, a quotation mark or a symbol is not."""
    letter = index + 1 if characters.text[index + 1 : index + 2].isalpha() else index - 1
    size = characters.size(index)
    baseline = characters.origin(index)[1]
    ink = characters.ink(index)
    is_tall = ink.top > baseline + _LOWEST_TOP * size and ink.bottom < baseline + size / 10
    return is_tall and size > 0 and _family(characters, letter) == _family(characters, index)


def _family(characters: Characters, index: int) -> bytes:
    return characters.font_name(index).rpartition(b"+")[2]  # each subset of a font has its own prefix


def _misfits(characters: Characters, index: int) -> dict[_Ligature, float]:
    box = characters.box(index)
    width = (box.right - box.left) / characters.size(index)
    widths = {}
    for letter, usual in _USUAL_WIDTHS.items():
        in_font = characters.width_in_font_of(index, letter)
        widths[letter] = in_font if 0.6 < in_font / usual < 1.4 else usual  # a subset may lack the letter
    misfits = {each: abs(width / sum(map(widths.__getitem__, each.letters)) - 1) for each in _LIGATURES}
    return {each: misfit for each, misfit in misfits.items() if misfit < _WIDTH_TOLERANCE}


def _best(misfits: dict[_Ligature, float], contexts: set[str], words: Container[str]) -> str:
    def score(ligature: _Ligature) -> float:
        known = sum(word.replace("_", ligature.letters.lower()) in words for word in contexts)
        likely = sum(bool(re.search(ligature.likely, word)) for word in contexts)
        impossible = sum(bool(re.search(ligature.impossible, word)) for word in contexts)
        return (2 * known + likely - 3 * impossible) / max(len(contexts), 1) - ligature.rarity - 4 * misfits[ligature]

    return max(misfits, key=score).letters
