"""Which passage of a text answers a query best.

A passage is a sentence with what follows it. It is judged by the query's phrases that it has, where one that is rare
in this text counts for more.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, pairwise
from operator import itemgetter
from typing import NamedTuple

from intranet_crawler.search.highlights import Span, merged
from intranet_crawler.search.terms import CJK_RUN

_LENGTH = 220  # characters; half as many of CJK, which are twice as wide

# What a phrase counts for, by where it is. In the passage's first sentence it counts for 1.
_FURTHER_ON = 0.55
_IN_HEADING = 0.55  # of the passage's section
_JUST_BEFORE = 0.3
_REPEATED = 0.1  # more, if the passage has it twice
_SIDE_BY_SIDE = 0.4  # more, for two that follow one another as in the query
_WORD_GAP = 8  # characters between those two, as in "date of the exam"
# What a passage's score is multiplied by.
_OPENS_SECTION = 1.1
_NAMED_BY_QUERY = 1.25  # its first line is the query and nothing else, as a heading may be
_OPENS_TEXT = 1.5  # where the title has the whole query, so that it is the document that was asked for
_NO_PROSE = 0.7
_CONTENTS_ENTRY = 0.2
_IN_TITLE = 0.7  # a phrase's weight, since the whole text is about that

# These keep a long text quick.
_MOST_ANCHORS = 1000
_RAREST_PHRASES = 5
_MOST_JUDGED = 24
_LEAST_PROMISE = 0.6  # of the best sentence's
_MOST_TRIED = 300  # with the entries of a table of contents or an index

_LONGEST_HEADING = 200
_LONGEST_NUMBER = 20  # as in "Appendix B.12."
_SHORTEST_FULL_LINE = 45  # bytes, so a third as many CJK characters
# The lines of a PDF file also end in the middle of a sentence.
_SENTENCE_END = re.compile(r"[.!?][\"'”’)]?\s(?![a-z])|[。！？][”’」』）]?\n?|\n(?![a-z])")
_LEADER = re.compile(r"(?:[.·…_⋯] ?){4}\W*[\divxlc]+\W*$|……\W*\d+\W*$")
_NUMBERING = re.compile(r"\w{1,3}(?:\.\d{1,3}){0,5}\. ")  # its full stop ends no sentence
_NOT_LETTERS = re.compile(r"[\W\d_]+")


class Division(NamedTuple):
    """Where a page, a slide, a sheet or a section begins."""

    start: int
    heading: str = ""  # if a section does


class _Phrase(NamedTuple):
    spans: list[Span]
    weight: float

    def between(self, start: int, end: int) -> list[Span]:
        return self.spans[bisect_left(self.spans, (start,)) : bisect_left(self.spans, (end,))]

    def distance_from(self, position: int) -> int:
        index = bisect_left(self.spans, (position,))
        after = self.spans[min(index, len(self.spans) - 1)]
        before = self.spans[max(index - 1, 0)]
        return min(abs(after[0] - position), abs(position - before[0]))


def best_passage(
    text: str, places: list[list[Span]], in_title: list[bool], divisions: Sequence[Division] = ()
) -> tuple[int, int]:
    """Where the passage starts, and where its key sentence is. `places` has each phrase's spans: one at least."""
    return _Passages(text, places, in_title, divisions).best()


def passage_end(text: str, start: int, times_as_long: int = 1) -> int:
    end = start + _length_at(text, start) * times_as_long
    if end >= len(text):
        return len(text)
    space = max(text.rfind(blank, end - 20, end + 1) for blank in " \n")
    return space if space > start else end


def is_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.search(f"{line} ")) and not _LEADER.search(line[-_LONGEST_HEADING:])


class _Passages:
    def __init__(self, text: str, places: list[list[Span]], in_title: list[bool], divisions: Sequence[Division]):
        self._text = text
        self._phrases = [
            _Phrase(spans, _rarity(len(spans), len(text)) * (_IN_TITLE if is_in_title else 1))
            for spans, is_in_title in zip(places, in_title, strict=True)
            if spans
        ]
        self._is_named_by_title = all(in_title)
        self._divisions = [0, *(each.start for each in divisions), len(text) + 1]
        self._sections = [each for each in divisions if each.heading]

    def best(self) -> tuple[int, int]:
        scored = {}  # by where the passage starts
        judged: list[float] = []  # how promising each was
        for promise, anchor in islice(self._anchors(), _MOST_TRIED):
            if len(judged) == _MOST_JUDGED or (judged and promise < _LEAST_PROMISE * judged[0]):
                break
            start = self._sentence_start(anchor)
            if start in scored:
                continue
            is_entry = self._is_contents_entry(anchor)
            scored[start] = self._score(start, anchor) * (_CONTENTS_ENTRY if is_entry else 1), anchor
            if not is_entry:
                judged.append(promise)
        start = max(scored, key=lambda start: (round(scored[start][0], 6), -start))
        return self._with_lead_in(start), scored[start][1]

    def _anchors(self) -> list[tuple[float, int]]:
        """Where the rarer phrases are, after a quick guess at each place's score. The most promising comes first."""
        rarest = sorted(self._phrases, key=lambda phrase: -phrase.weight)[:_RAREST_PHRASES]
        anchors: list[tuple[float, int]] = []
        for phrase in rarest:
            if anchors and len(anchors) + len(phrase.spans) > _MOST_ANCHORS:
                break
            others = [other for other in rarest if other is not phrase]
            for start, end in phrase.spans:
                promise = phrase.weight
                promise += sum(other.weight / (1 + other.distance_from(start) / _LENGTH) for other in others)
                if start < self._heading_over(start)[1]:
                    promise *= _OPENS_SECTION
                if self._text.startswith("\n", end) and self._text.startswith("\n", start - 1):
                    promise *= _NAMED_BY_QUERY
                anchors.append((promise * self._favour_at(start), start))
        return sorted(anchors, key=lambda anchor: -anchor[0])

    def _score(self, start: int, anchor: int) -> float:
        """Only what is on one page and in one section counts, since the link leads to one."""
        division_start, division_end = self._division_at(start)
        end = min(start + _length_at(self._text, start), division_end)
        stop = _SENTENCE_END.search(self._text, anchor, end)
        sentence_end = stop.end() if stop else end
        heading = self._heading_over(start)
        found = [phrase.between(start, end) for phrase in self._phrases]
        score = 0.0
        for phrase, spans in zip(self._phrases, found, strict=True):
            if spans:
                share = 1 if spans[0][0] < sentence_end else _FURTHER_ON
                score += phrase.weight * (share + _REPEATED * (len(spans) > 1))
            elif phrase.between(*heading):
                score += phrase.weight * _IN_HEADING
            elif phrase.between(max(start - _LENGTH, division_start), start):
                score += phrase.weight * _JUST_BEFORE
        for (first, firsts), (second, seconds) in pairwise(zip(self._phrases, found, strict=True)):
            if any(one[0] < other[0] <= one[1] + _WORD_GAP for one in firsts[:3] for other in seconds[:3]):
                score += _SIDE_BY_SIDE * min(first.weight, second.weight)
        if start < heading[1]:
            score *= _OPENS_SECTION
        score *= 1 + (_NAMED_BY_QUERY - 1) * self._matched_share(start, end, found)
        return score * self._favour_at(start) * (_NO_PROSE + (1 - _NO_PROSE) * self._prose_share(start, end))

    def _favour_at(self, position: int) -> float:
        return _OPENS_TEXT if self._is_named_by_title and position < 2 * _LENGTH else 1

    def _matched_share(self, start: int, end: int, found: list[list[Span]]) -> float:
        """How much of its first line is the query's phrases, if more lines follow."""
        line_end = self._text.find("\n", start, end - 1)
        opens_line = self._text[start - 1 : start] in "\n"
        if line_end < 0 or not opens_line:
            return 0
        spans = merged(span for spans in found for span in spans if span[1] <= line_end)
        matched = "".join(self._text[first:last] for first, last in spans)
        return len(_letters(matched)) / max(len(_letters(self._text[start:line_end])), 1)

    def _prose_share(self, start: int, end: int) -> float:
        """How much of it is sentences and rows, and not short lines as in a list of links. A heading may open it."""
        lines = [line for _, line in self._lines(start, end)]
        if len(lines) > 1 and not _is_prose(lines[0]):
            del lines[0]
        return sum(len(line) for line in lines if _is_prose(line)) / max(sum(map(len, lines)), 1)

    def _is_contents_entry(self, position: int) -> bool:
        """Whether this line leads to a page's number, or only repeats a heading."""
        start, line = next(self._lines(position, position + 1))
        if _LEADER.search(line):
            return True
        is_the_heading = start < self._heading_over(start)[1]
        if is_the_heading or len(line) > _LONGEST_HEADING or line.endswith((".", "。")):
            return False
        return _letters(line) in self._heading_keys

    def _lines(self, start: int, end: int) -> Iterator[tuple[int, str]]:
        """Those that overlap this stretch, each with its start. The outer ones may be cut."""
        earliest = max(start - _LONGEST_HEADING, 0)
        start = max(self._text.rfind("\n", earliest, start) + 1, earliest)
        for line in self._text[start : end + _LONGEST_HEADING].split("\n"):
            if start < end:
                yield start, line
            start += len(line) + 1

    def _sentence_start(self, position: int) -> int:
        """Or a word's, where the sentence begins too far back."""
        heading_start, heading_end = self._heading_over(position)
        if position < min(heading_end, heading_start + _LENGTH // 3):
            return heading_start
        length = _length_at(self._text, max(position - _LENGTH // 2, 0))
        earliest = position - length * 2 // 3
        start, _ = self._division_at(position)
        for stop in _SENTENCE_END.finditer(self._text, max(earliest, start), position + 1):
            if stop.end() <= position and not _NUMBERING.fullmatch(self._text, start, stop.end()):
                start = stop.end()
        if start >= earliest:
            return start
        earliest = position - length // 4
        return self._text.find(" ", earliest, position) + 1 or earliest

    def _with_lead_in(self, start: int) -> int:
        """Back to a sentence that has a phrase which the passage lacks, if nothing is lost at the other end."""
        length = _length_at(self._text, start)
        if len(self._text) <= length and len(self._divisions) == 2:
            return 0
        found = [phrase.between(start, start + length) for phrase in self._phrases]
        needed_end = max(spans[0][1] for spans in found if spans)
        stop = _SENTENCE_END.search(self._text, needed_end, start + length)
        needed_end = stop.end() if stop else min(start + length, len(self._text))
        earliest = max(needed_end - length, self._division_at(start)[0])
        lacking = (phrase for phrase, spans in zip(self._phrases, found, strict=True) if not spans)
        before = chain.from_iterable(phrase.between(earliest, start)[-1:] for phrase in lacking)
        starts = (self._sentence_start(position) for position, _ in before)
        return min((each for each in starts if each >= earliest), default=start)

    def _division_at(self, position: int) -> Span:
        index = bisect_right(self._divisions, position)
        return self._divisions[index - 1], self._divisions[index]

    def _heading_over(self, position: int) -> Span:
        """With its number, which an outline often leaves out. Empty before the first section."""
        index = bisect_right(self._sections, position, key=itemgetter(0))
        if not index:
            return 0, 0
        start, heading = self._sections[index - 1]
        end = start + len(heading)
        return start, max(end, self._text.find("\n", start, end + _LONGEST_NUMBER))

    @cached_property
    def _heading_keys(self) -> set[str]:
        return {_letters(each.heading) for each in self._sections} - {""}


def _length_at(text: str, start: int) -> int:
    return _LENGTH - sum(map(len, CJK_RUN.findall(text, start, start + _LENGTH))) // 2


def _rarity(occurrences: int, characters: int) -> float:
    return math.log(1.5 + (characters / _LENGTH + 4) / occurrences)


def _is_prose(line: str) -> bool:
    if _LEADER.search(line):
        return False
    is_full = len(line.encode(errors="ignore")) >= _SHORTEST_FULL_LINE and not line[-1].isdigit()
    return is_full or "\t" in line or is_sentence(line.lstrip("0123456789. "))


def _letters(line: str) -> str:
    return _NOT_LETTERS.sub("", line).casefold()
