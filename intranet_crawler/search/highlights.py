"""Where a query's words stand in the original text. The index cannot say: it holds folded terms and no text."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain, islice
from typing import NamedTuple

from intranet_crawler.search.terms import (
    CJK,
    CJK_RUN,
    JOINERS,
    LETTER,
    PLAIN_SPELLINGS,
    RADICALS,
    SIGNS,
    STAR,
    Words,
    joined_words,
    name_parts,
    stem,
    without_accents,
)
from intranet_crawler.search.variants import Variants

Span = tuple[int, int]

_TRIED = 20_000  # places for each phrase; a commoner one says little about where the answer is
# Looking at a character costs time, so those that need no more than lower case are passed over.
_TO_FOLD = re.compile(f"[^\\x00-\\x7f{CJK}а-ик-яα-ρσ-ω\u2010-\u2027、-〃〈-】·，：；！？（）]+")
_UP_TO_A_LATIN_LETTER = re.compile(r"\?[^a-z]*")
# A pattern is compiled for each word of each query, and one with LETTER would take milliseconds.
_ASCII_LETTER = "[a-z0-9]"
_GAP = r"[^\S\t]*+"
_IS_LETTER = re.compile(LETTER)
_LETTERS = re.compile(f"{LETTER}*")
_LONGEST_NAME = 100


class _Pattern(NamedTuple):
    regex: re.Pattern[str]  # with a group for each word that has a stem
    stems: list[str]
    beginning: str  # of every match, unless that starts with CJK


class Highlighter:
    def __init__(self, phrases: list[Words], variants: Variants) -> None:
        self._patterns = [_pattern(words) for words in dict.fromkeys(phrases)]
        self._single_stems = {each.stems[0]: n for n, each in enumerate(self._patterns) if len(each.stems) == 1}
        self._initials = {each[:1] for each in self._single_stems}
        # Converting only the characters that were asked for is many times quicker than converting a whole text.
        asked = set(map(ord, "".join(chain.from_iterable(phrases))))
        self._other_spellings = {chr(other): chr(plain) for other, plain in variants.items() if plain in asked}

    def spans(self, text: str) -> list[Span]:
        """What to mark, in the order of the text."""
        return merged(chain.from_iterable(self.places(text)))

    def places(self, text: str) -> list[list[Span]]:
        """For each of the query's phrases, where the text has it, in order."""
        if not self._patterns:
            return []
        folded = _FoldedText(text, self._other_spellings)
        found = [list(_confirmed(pattern, folded.text)) for pattern in self._patterns]
        for number, spans in self._joined(folded.text):
            found[number] += spans
        return [
            sorted({*folded.original(spans), *_in_names(pattern, text, folded, spans)})
            for pattern, spans in zip(self._patterns, found, strict=True)
        ]

    def _joined(self, text: str) -> Iterator[tuple[int, list[Span]]]:
        """Where "wifi" is spelt "Wi-Fi"."""
        if not self._single_stems:
            return
        for head, tail in {(head, tail) for head, tail in joined_words(text) if head[0] in self._initials}:
            number = self._single_stems.get(stem(head + tail))
            if number is not None:
                places = islice(re.finditer(f"{head}[{JOINERS}]\n?{tail}", text), _TRIED)
                yield number, [each.span() for each in places if not _inside_word(text, each.start())]


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        elif start < end:
            result.append((start, end))
    return result


def _pattern(words: Words) -> _Pattern:
    parts, stems, beginnings = [], [], []
    for word in words:
        if word in SIGNS:
            parts.append(re.escape(SIGNS[word]))
        elif CJK_RUN.match(word):
            parts.append(_GAP.join(word))
            beginnings.append("")
        else:
            beginning = without_accents(word.lower().removesuffix(STAR))
            is_prefix = word.endswith(STAR)
            if not is_prefix:
                stems.append(root := stem(beginning))
                # A stem's last letter may not be the word's: "happy" gives "happi".
                beginning = root[:-1] if len(root) > 2 and root[-1] in "eil" else root
            beginnings.append(re.escape(beginning))
            letter = _ASCII_LETTER if beginning.isascii() else LETTER
            # The look-behind comes second, since a pattern that starts with one is searched many times slower.
            whole = f"{beginnings[-1]}(?<!{_ASCII_LETTER}{beginnings[-1]}){letter}*+"
            parts.append(whole if is_prefix else f"({whole})")
    return _Pattern(re.compile(r"[\W_]{0,20}?".join(parts)), stems, beginnings[0] if beginnings else "")


def _confirmed(pattern: _Pattern, text: str) -> Iterator[Span]:
    for match in islice(pattern.regex.finditer(text), _TRIED):
        if list(map(stem, match.groups())) == pattern.stems and not _inside_word(text, match.start()):
            yield match.span()


def _in_names(pattern: _Pattern, text: str, folded: "_FoldedText", whole_words: list[Span]) -> Iterator[Span]:
    """Where "leave" is a part of "ParentalLeavePolicy". Capitals tell that, so these are places in the original."""
    if not pattern.beginning:
        return
    known = {start for start, _ in whole_words}
    matches = islice(re.finditer(pattern.beginning, folded.text), _TRIED)
    for place, _ in folded.original([each.span() for each in matches if each.start() not in known]):
        if place and text[place : place + 1].islower() and text[place - 1].isalpha():
            continue
        start = place - len(_letters_at(text[max(place - _LONGEST_NAME, 0) : place][::-1], 0))
        parted = without_accents(" ".join(name_parts(_letters_at(text, start))).lower())
        for first, last in _confirmed(pattern, parted):
            yield start + first - parted.count(" ", 0, first), start + last - parted.count(" ", 0, last)


def _letters_at(text: str, start: int) -> str:
    letters = _LETTERS.match(text, start, start + _LONGEST_NAME)
    return letters[0] if letters else ""


def _inside_word(text: str, position: int) -> bool:
    return bool(position and _IS_LETTER.match(text, position - 1) and _IS_LETTER.match(text, position))


class _FoldedText:
    """Text in the index's spelling, with the way back to the original's positions."""

    def __init__(self, text: str, other_spellings: dict[str, str]) -> None:
        self._positions = [0]  # in the folded text, where its offset from the original changes
        self._offsets = [0]
        self._original_text = text
        # With a question mark for each other character, ASCII is lowered and skipped at a tenth of the cost.
        ascii_only = text.encode("ascii", "replace").lower().decode()
        self.text = _UP_TO_A_LATIN_LETTER.sub(self._fold_stretch, ascii_only)
        for other, plain in other_spellings.items():
            self.text = self.text.replace(other, plain)

    def original(self, spans: list[Span]) -> list[Span]:
        if len(self._offsets) == 1:
            return spans
        return [(self._original(start), self._original(end)) for start, end in spans]

    def _original(self, position: int) -> int:
        return position + self._offsets[bisect_right(self._positions, position) - 1]

    def _fold_stretch(self, stretch: re.Match[str]) -> str:
        start, end = stretch.span()
        return _TO_FOLD.sub(partial(self._fold_run, start), self._original_text[start:end])

    def _fold_run(self, offset: int, run: re.Match[str]) -> str:
        pieces = list(map(_fold_character, run[0]))
        folded = "".join(pieces)
        if len(folded) != len(pieces) or "" in pieces:
            for end, piece in enumerate(pieces, offset + run.start() + 1):
                if len(piece) != 1:
                    self._offsets.append(self._offsets[-1] + 1 - len(piece))
                    self._positions.append(end - self._offsets[-1])
        return folded


@lru_cache(maxsize=16384)
def _fold_character(character: str) -> str:
    plain = PLAIN_SPELLINGS.get(character, character).translate(RADICALS)
    return without_accents(unicodedata.normalize("NFKC", plain).lower())
