"""Cuts a page into the passages that get a vector each."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from intranet_crawler.documents.content import Content
from intranet_crawler.documents.positions import Part
from intranet_crawler.search.main_text import main_stretches
from intranet_crawler.text.wording import shorten

# In bytes of UTF-8, which are nearer to tokens than characters are: about 150 tokens of English, or 160 of Chinese.
_SIZE = 700
_SHORT = 100  # a passage as short as this runs on into the next page or section
_HEADING_CELLS = 120
_LEAST_LETTERS = 0.4  # the share in a passage; figures and tables of contents are found by words
_LINE = re.compile(r"[^\n]+")
_SENTENCE = re.compile(r"(?=\S)(?:.{1,230}?(?:[.!?]\s|[。！？]|$)|.{1,230}[\s，、；]|.{1,230})")


class Passage(NamedTuple):
    start: int  # in the page's text
    end: int
    text: str  # under the page's title and its section's heading


def passages_of(title: str, content: Content, limit: int) -> list[Passage]:
    """The first is the title with the opening, whatever that holds."""
    title = shorten(title, _HEADING_CELLS)
    passages = _passages(title, content)
    opening = next(passages, Passage(0, 0, title))
    if not opening.text:
        return []
    return [opening, *islice(filter(_is_prose, passages), limit - 1)]


def _is_prose(passage: Passage) -> bool:
    body = passage.text.rpartition("\n")[2]
    return sum(map(str.isalpha, body)) >= _LEAST_LETTERS * len(body)


def _passages(title: str, content: Content) -> Iterator[Passage]:
    sections = [each for each in content.positions if each.kind == Part.SECTION]
    for sentences in _groups(content):
        start, end = sentences[0].start(), sentences[-1].end()
        body = " ".join(sentence[0].strip() for sentence in sentences)
        before = bisect_right(sections, start, key=lambda section: section.start)
        headings = [title]
        if before and start < sections[before - 1].end:
            headings.append(shorten(sections[before - 1].name, _HEADING_CELLS))
        headings = [heading for heading in dict.fromkeys(headings) if not body.startswith(heading)]
        yield Passage(start, end, "\n".join([*headings, body]))


def _groups(content: Content) -> Iterator[list[re.Match[str]]]:
    """A passage keeps to one page or section, so that a result can link to it."""
    boundaries = {position.start for position in content.positions}
    group: list[re.Match[str]] = []
    size = 0
    for sentence in _sentences(content):
        length = len(sentence[0].encode(errors="replace"))
        is_full = size + length > _SIZE or sentence.start() in boundaries
        if is_full and size > _SHORT:
            yield group
            group, size = [], 0
        group.append(sentence)
        size += length
    if group:
        yield group


def _sentences(content: Content) -> Iterator[re.Match[str]]:
    """Those of the main content."""
    for start, end in main_stretches(content.text, content.main_text):
        for line in _LINE.finditer(content.text, start, end):
            yield from _SENTENCE.finditer(content.text, line.start(), line.end())
