"""Where a query's words stand in the original text. The index cannot say: it holds folded terms and no text."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from intranet_crawler.search.query import Phrase
from intranet_crawler.search.terms import CJK_RUN, LETTER, PLAIN_SPELLINGS, SIGNS, without_accents
from intranet_crawler.search.variants import Variants

_ENOUGH = 40  # matches of one phrase to choose a snippet from
_TRIED = 400  # places that begin like it
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_IS_LETTER = re.compile(LETTER)


class Match(NamedTuple):
    start: int
    end: int
    phrase: int  # which of the query's phrases


class Highlighter:
    def __init__(self, phrases: list[Phrase], variants: Variants, stem: Callable[[str], str]) -> None:
        self._variants = variants
        self._stem = stem
        self._patterns = [self._pattern(phrase) for phrase in phrases]

    def matches(self, text: str) -> list[Match]:
        """In the order of the text. They may overlap."""
        folded = _FoldedText(text, self._variants)
        return sorted(
            Match(folded.original(match.start()), folded.original(match.end()), number)
            for number, (pattern, stems) in enumerate(self._patterns)
            for match in islice(self._confirmed(pattern, stems, folded.text), _ENOUGH)
        )

    def _pattern(self, phrase: Phrase) -> tuple[re.Pattern[str], list[str]]:
        """A pattern with a group for each word that has a stem, and those stems."""
        parts, stems = [], []
        for word in phrase.words:
            if word in SIGNS or CJK_RUN.match(word):
                parts.append(re.escape(SIGNS.get(word, word)))
            else:
                stems.append(stem := self._stem(without_accents(word.lower())))
                # A stem's last letter may not be the word's: "happy" gives "happi".
                beginning = stem[:-1] if len(stem) > 2 and stem[-1] in "eil" else stem
                parts.append(f"({re.escape(beginning)}{LETTER}*+)")
        return re.compile(r"[\W_]{0,20}?".join(parts)), stems

    def _confirmed(self, pattern: re.Pattern[str], stems: list[str], text: str) -> Iterator[re.Match[str]]:
        # Checked here, since a pattern that starts with a look-behind is searched many times slower.
        starts = (match for match in pattern.finditer(text) if not _inside_word(text, match.start()))
        for match in islice(starts, _TRIED):
            if all(self._stem(word) == stem for word, stem in zip(match.groups(), stems, strict=True)):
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
    return without_accents(unicodedata.normalize("NFKC", PLAIN_SPELLINGS.get(character, character)).lower())
