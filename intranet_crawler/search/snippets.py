"""The passage that best shows why a page matched."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from intranet_crawler.documents.content import Content
from intranet_crawler.search.fields import part_text
from intranet_crawler.search.highlights import Highlighter, Match
from intranet_crawler.search.terms import CJK_RUN

Span = tuple[int, int]

_LENGTH = 220  # characters; half as many of CJK, which are twice as wide
_SHORTEST_SENTENCE = 20
_OPENING_LINES = 40  # in which a page's first sentence is looked for
_SENTENCE_END = re.compile(r"\n|[.!?]\s|[。！？]")
_SPACES = str.maketrans(dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " "))


class Snippet(NamedTuple):
    text: str
    highlights: list[Span]


def snippet_of(title: str, content: Content, highlighter: Highlighter) -> Snippet:
    text, matches = _source(title, content, highlighter)
    first = matches[0].start if matches else 0
    length = _LENGTH - sum(map(len, CJK_RUN.findall(text, first, first + _LENGTH))) // 2
    start = _lead_in(text, _best_start(text, matches, length), length // 4) if len(text) > length else 0
    end = _word_end(text, start, start + length)
    opening = "… " if start and text[start - 1] != "\n" else ""
    shift = len(opening) - start
    spans = merged((m.start + shift, min(m.end, end) + shift) for m in matches if start <= m.start < end)
    return Snippet(opening + text[start:end].translate(_SPACES) + (" …" if end < len(text) else ""), spans)


def _source(title: str, content: Content, highlighter: Highlighter) -> tuple[str, list[Match]]:
    """The main content, or else what has the words: a description, or a sentence outside it. Never a menu."""
    main, rest = part_text(content.text, content.main_text)
    main = main.removeprefix(f"{title}\n")  # the title is shown anyway
    if matches := highlighter.matches(main):
        return main, matches
    elsewhere = "\n".join(filter(None, [content.hints, *filter(_is_prose, rest.split("\n"))]))
    if matches := highlighter.matches(elsewhere):
        return elsewhere, matches
    opening = next(filter(_is_prose, main.split("\n", _OPENING_LINES)[:_OPENING_LINES]), "")
    return main[main.find(opening) :] or content.hints, []


def _is_prose(line: str) -> bool:
    return len(line) >= _SHORTEST_SENTENCE and bool(_SENTENCE_END.search(f"{line} "))


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        elif start < end:
            result.append((start, end))
    return result


def _best_start(text: str, matches: list[Match], length: int) -> int:
    """The first match that has the most of the query after it; in prose rather than in a heading or a list."""

    def worth(index: int) -> tuple[int, bool]:
        start = matches[index].start
        phrases = {match.phrase for match in matches[index : index + 20] if match.end <= start + length * 3 // 4}
        return len(phrases), text.count("\n", start, start + length) <= 2

    return matches[max(range(len(matches)), key=worth)].start if matches else 0


def _lead_in(text: str, position: int, room: int) -> int:
    """Back to the start of the sentence if it is near, or else of a word."""
    earliest = max(position - room, 0)
    if ends := list(_SENTENCE_END.finditer(text, earliest, position)):
        return ends[-1].end()
    return earliest and (text.find(" ", earliest, position) + 1 or earliest)


def _word_end(text: str, start: int, end: int) -> int:
    if end >= len(text):
        return len(text)
    space = max(text.rfind(blank, max(start, end - 20), end + 1) for blank in " \n")
    return space if space > start else end
