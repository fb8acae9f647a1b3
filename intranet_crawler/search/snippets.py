"""The passage that a result shows, and the page and the section of its document that it is in."""

import re
from bisect import bisect_right
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from intranet_crawler.documents.content import Content
from intranet_crawler.documents.positions import Part, Position
from intranet_crawler.search.highlights import Highlighter, Span, merged
from intranet_crawler.search.main_text import main_stretches
from intranet_crawler.search.passages import Division, best_passage, is_sentence, passage_end

_LONG = 4  # times the usual length
_SHORTEST_SENTENCE = 20
_OPENING_LINES = 40  # in which a page's first sentence is looked for
_FULL_STOPS = tuple(".!?。！？")
_MAIL_HEADER = "(?:From|To|Cc): "  # as the readers of mail write them, between the subject and the body
_BEFORE_BODY = re.compile(f"(?:{_MAIL_HEADER}.*\n)++(?!{_MAIL_HEADER})")
_SPACES = str.maketrans(dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " "))


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]
    # These say where it is in the document's text, if it was chosen for the query.
    span: Span | None = None
    page: Position | None = None  # or its slide
    section: Position | None = None  # or its sheet


class NearestPassage(NamedTuple):
    """In meaning. Nothing tells which of its sentences answers, so it is shown whole."""

    start: int
    end: int
    enough_phrases: float  # a snippet by words stays if it has so many of the query's, with the title


def snippet_of(
    title: str,
    content: Content,
    highlighter: Highlighter,
    nearest: NearestPassage | None = None,
    *,
    is_long: bool = False,
) -> Snippet:
    main = _MainText(title, content)
    places = highlighter.places(main.text)
    by_words = _by_words(title, content, main, places, highlighter, is_long=is_long)
    if nearest is None or not main.text:
        return by_words
    phrases = sum(map(bool, highlighter.places(f"{title}\n{by_words.text}")))
    if phrases >= nearest.enough_phrases:
        return by_words
    start = min(max(main.offset_of(nearest.start), main.body_start), len(main.text) - 1)
    end = min(max(main.offset_of(nearest.end), start), len(main.text))
    middle = (start + end) // 2  # it may open with the last line of the page before
    return main.located(_excerpt(main.up_to_next_part(middle), start, places, is_long=is_long, reach=end), middle)


def _by_words(
    title: str,
    content: Content,
    main: "_MainText",
    places: list[list[Span]],
    highlighter: Highlighter,
    *,
    is_long: bool,
) -> Snippet:
    """From the main text, or else from what has the words: a description, or a sentence outside it. Never a menu."""
    in_title = list(map(bool, highlighter.places(title)))
    if any(places):
        start, key = best_passage(main.text, places, in_title, main.divisions())
        if min(spans[0][0] for spans in places if spans) >= main.body_start:
            start = max(start, main.body_start)
        return main.located(_excerpt(main.up_to_next_part(key), start, places, is_long=is_long), key)
    elsewhere = "\n".join(filter(None, [content.hints, *filter(_is_prose, main.other_lines)]))
    places = highlighter.places(elsewhere)
    if any(places):
        start, _ = best_passage(elsewhere, places, in_title)
        return _excerpt(elsewhere, start, places, is_long=is_long)._replace(span=None)
    text = main.text[main.body_start :] or content.hints
    opening = next(filter(_is_prose, text.split("\n", _OPENING_LINES)[:_OPENING_LINES]), "")
    return _excerpt(text, text.find(opening), [], is_long=is_long)._replace(span=None)


def _excerpt(text: str, start: int, places: list[list[Span]], *, is_long: bool, reach: int = 0) -> Snippet:
    end = max(passage_end(text, start, _LONG if is_long else 1), min(reach, len(text)))
    opening = "… " if start and text[start - 1] != "\n" else ""
    ending = " …" if end < len(text) else ""
    shift = len(opening) - start
    inside = (each for each in chain.from_iterable(places) if start <= each[0] < end)
    highlights = merged((first + shift, min(last, end) + shift) for first, last in inside)
    return Snippet(opening + text[start:end].translate(_SPACES) + ending, highlights, (start, end))


def _is_prose(line: str) -> bool:
    return len(line) >= _SHORTEST_SENTENCE and is_sentence(line)


class _MainText:
    """A document's text without its menus and its title, and the way between its offsets and the whole text's."""

    def __init__(self, title: str, content: Content) -> None:
        # The section that the title heads has lost its heading here.
        self._positions = [each for each in content.positions if each.kind is not Part.SECTION or each.name != title]
        whole = content.text
        stretches = list(main_stretches(whole, content.main_text))
        if stretches and whole.startswith(f"{title}\n", *stretches[0]):  # it is shown anyway
            stretches[0] = stretches[0][0] + len(title) + 1, stretches[0][1]
        self.text = "\n".join(whole[start:end] for start, end in stretches)
        headers = _BEFORE_BODY.match(self.text)
        self.body_start = headers.end() if headers else 0  # a mail's headers show only if the query has their words
        self._starts = [(0, 0)]  # of each stretch, here and in the whole text
        self.other_lines: list[str] = []
        here = previous_end = 0
        for start, end in stretches:
            self._starts.append((here, start))
            self.other_lines += whole[previous_end:start].split("\n")
            here += end - start + 1
            previous_end = end
        self.other_lines += whole[previous_end:].split("\n")
        self.other_lines = [line for line in self.other_lines if line != title]
        self._starts.append((here, len(whole) + 1))

    def offset_of(self, offset_in_whole: int) -> int:
        """What lies between two stretches goes to the start of the second."""
        index = min(bisect_right(self._starts, offset_in_whole, key=itemgetter(1)), len(self._starts) - 1)
        here, there = self._starts[index - 1]
        return min(here + offset_in_whole - there, self._starts[index][0])

    def divisions(self) -> list[Division]:
        return [
            Division(self.offset_of(each.start), each.name if each.kind is Part.SECTION else "")
            for each in self._positions
        ]

    def up_to_next_part(self, offset: int) -> str:
        """The text without the later pages and sections, unless a sentence or a heading leads on into them."""
        starts = (self.offset_of(each.start) for each in self._positions)
        ends = (start - 1 for start in starts if start > offset + 1 and self.text.endswith(_FULL_STOPS, 0, start - 1))
        return self.text[: next(ends, None)]

    def located(self, snippet: Snippet, key: int) -> Snippet:
        assert snippet.span
        start, end = snippet.span
        key = self._in_whole(key)
        around = {each.kind: each for each in self._positions if each.start <= key < each.end}
        return snippet._replace(
            span=(self._in_whole(start), self._in_whole(end)),
            page=around.get(Part.PAGE) or around.get(Part.SLIDE),
            section=around.get(Part.SECTION) or around.get(Part.SHEET),
        )

    def _in_whole(self, offset: int) -> int:
        here, there = self._starts[bisect_right(self._starts, offset, key=itemgetter(0)) - 1]
        return there + offset - here
