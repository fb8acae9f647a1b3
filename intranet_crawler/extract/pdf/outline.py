"""A PDF file's bookmarks, and the lines that they lead to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from unicodedata import normalize

import pypdfium2

from intranet_crawler.extract.limits import MAX_SECTIONS

_NO_LETTERS = re.compile(r"[\W_]+")
_LONGEST_LABEL = 12  # characters before a heading that its bookmark may lack, such as "Appendix B"
_MOST_LINES = 3
_MOST_ON_A_PAGE = 50


def bookmarks(document: pypdfium2.PdfDocument) -> Iterator[tuple[str, int | None]]:
    """The title of each, and the index of its page."""
    for bookmark in islice(document.get_toc(), MAX_SECTIONS):
        with suppress(UnicodeError):
            destination = bookmark.get_dest()
            yield bookmark.get_title(), destination.get_index() if destination else None


def by_page(outline: list[tuple[str, int | None]]) -> dict[int | None, list[str]]:
    titles = defaultdict(list)
    for title, page in outline:
        titles[page].append(title)
    return titles


def split_at_bookmarks(text: str, titles: list[str]) -> Iterator[tuple[str | None, str]]:
    """The stretches of a page, each with its section's title: None if it goes on, and "" if it is not known."""
    if not titles:
        yield None, text
        return
    lines = text.split("\n")
    longest = max(map(len, titles)) + 2 * _LONGEST_LABEL
    keys = [_key(line) if len(line) < longest else "-" for line in lines]
    title: str | None = None
    start = 0
    search_from = 0
    for following in titles[:_MOST_ON_A_PAGE]:
        found = _find(_key(following), keys, search_from)
        if found is None:  # it begins somewhere in what follows
            title = ""
            continue
        yield title, "\n".join(lines[start:found])
        title, start, search_from = following, found, found + 1
    yield title if len(titles) <= _MOST_ON_A_PAGE else "", "\n".join(lines[start:])


def _key(text: str) -> str:
    return _NO_LETTERS.sub("", normalize("NFKC", text)).casefold()


def _find(title: str, keys: list[str], start: int) -> int | None:
    """A running head may repeat the heading above it, beside the page's number. So the closest match wins."""
    matches = []
    opening = title[:8]
    for index in range(start, len(keys)) if title else ():
        label = keys[index].find(opening, 0, _LONGEST_LABEL + len(opening))
        if label < 0 and not (keys[index] and title.startswith(keys[index])):
            continue
        for count in range(1, _MOST_LINES + 1):
            candidate = "".join(keys[index : index + count])
            before = candidate.removesuffix(title)
            if before != candidate and len(before) <= min(_LONGEST_LABEL, len(keys[index]) - 1):
                matches.append((sum(map(str.isalpha, before)), index))
    return min(matches)[1] if matches else None
