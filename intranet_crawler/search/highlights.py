"""Where a query's words stand in the original text. The index cannot say: it holds folded terms and no text."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from intranet_crawler.search.terms import (
    CJK_RUN,
    JOINERS,
    LETTER,
    PLAIN_SPELLINGS,
    RADICALS,
    SIGNS,
    Words,
    joined_words,
    stem,
    without_accents,
)
from intranet_crawler.search.variants import Variants

_ENOUGH = 40  # matches of one phrase to choose a snippet from
_TRIED = 400  # places that begin like it
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
# A pattern is compiled for each word of each query, and one with LETTER would take milliseconds.
_REST_OF_ASCII_WORD = "[a-z0-9]*+"
_GAP = r"[^\S\t]*+"
_IS_LETTER = re.compile(LETTER)


class Match(NamedTuple):
    start: int
    end: int
    phrase: int  # which of the query's phrases


class Highlighter:
    def __init__(self, phrases: list[Words], variants: Variants) -> None:
        self._variants = variants
        self._patterns = [_pattern(words) for words in dict.fromkeys(phrases)]
        self._single_stems = {stems[0]: n for n, (_, stems) in enumerate(self._patterns) if len(stems) == 1}
        self._initials = {each[:1] for each in self._single_stems}

    def matches(self, text: str) -> list[Match]:
        """In the order of the text. They may overlap."""
        folded = _FoldedText(text, self._variants)
        found = list(islice(self._joined(folded.text), _ENOUGH)) if self._single_stems else []
        for number, (pattern, stems) in enumerate(self._patterns):
            found += (Match(*each.span(), number) for each in islice(_confirmed(pattern, stems, folded.text), _ENOUGH))
        return sorted(Match(folded.original(start), folded.original(end), number) for start, end, number in found)

    def _joined(self, text: str) -> Iterator[Match]:
        """Where "wifi" is spelt "Wi-Fi"."""
        for head, tail in {(head, tail) for head, tail in joined_words(text) if head[0] in self._initials}:
            number = self._single_stems.get(stem(head + tail))
            if number is not None:
                places = re.finditer(f"{head}[{JOINERS}]\n?{tail}", text)
                yield from (Match(*each.span(), number) for each in places if not _inside_word(text, each.start()))


def _pattern(words: Words) -> tuple[re.Pattern[str], list[str]]:
    """A pattern with a group for each word that has a stem, and those stems."""
    parts, stems = [], []
    for word in words:
        if word in SIGNS:
            parts.append(re.escape(SIGNS[word]))
        elif CJK_RUN.match(word):
            parts.append(_GAP.join(word))
        else:
            stems.append(root := stem(without_accents(word.lower())))
            # A stem's last letter may not be the word's: "happy" gives "happi".
            beginning = root[:-1] if len(root) > 2 and root[-1] in "eil" else root
            rest = _REST_OF_ASCII_WORD if root.isascii() else f"{LETTER}*+"
            parts.append(f"({re.escape(beginning)}{rest})")
    return re.compile(r"[\W_]{0,20}?".join(parts)), stems


def _confirmed(pattern: re.Pattern[str], stems: list[str], text: str) -> Iterator[re.Match[str]]:
    # Checked here, since a pattern that starts with a look-behind is searched many times slower.
    starts = (match for match in pattern.finditer(text) if not _inside_word(text, match.start()))
    for match in islice(starts, _TRIED):
        if list(map(stem, match.groups())) == stems:
            yield match


def _inside_word(text: str, position: int) -> bool:
    return bool(position and _IS_LETTER.match(text, position - 1) and _IS_LETTER.match(text, position))


class _FoldedText:
    """Text in the index's spelling, with the way back to the original's positions."""

    def __init__(self, text: str, variants: Variants) -> None:
        self._variants = variants
        self._positions = [0]  # in the folded text, where its offset from the original changes
        self._offsets = [0]
        self.text = (text if text.isascii() else _NOT_ASCII.sub(self._fold_run, text)).lower()

    def original(self, position: int) -> int:
        return position + self._offsets[bisect_right(self._positions, position) - 1]

    def _fold_run(self, run: re.Match[str]) -> str:
        pieces = list(map(_fold_character, run[0]))
        folded = "".join(pieces)
        if len(folded) != len(pieces) or "" in pieces:
            for end, piece in enumerate(pieces, run.start() + 1):
                if len(piece) != 1:
                    self._offsets.append(self._offsets[-1] + 1 - len(piece))
                    self._positions.append(end - self._offsets[-1])
        return folded.translate(self._variants)


@lru_cache(maxsize=16384)
def _fold_character(character: str) -> str:
    plain = PLAIN_SPELLINGS.get(character, character).translate(RADICALS)
    return without_accents(unicodedata.normalize("NFKC", plain).lower())
