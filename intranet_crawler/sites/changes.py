"""Tells a page that has changed from one on which only the site's clock, counter or trail has moved.

A price and a clock look alike on one page. The clock is the one that moves on nearly every page, which is known only
when a visit ends.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from intranet_crawler.documents.content import Content
from intranet_crawler.sites.recurring import masked, without_ages

_MOST_LINES = 200  # more is a rewrite
_LONGEST_LINE = 2000
_FEWEST_PAGES = 4
_MOST_PAGES = 2 / 3
_SITE = ""  # counted beside each section
_WORD = re.compile(r"[^\W\d_]+")


class _Sign(NamedTuple):
    """What a changed line may have in common with one on another page."""

    text: str
    is_navigation: bool = False


_Signs = frozenset[frozenset[_Sign]]  # for each changed line


class Changes:
    """For one server, in one visit."""

    def __init__(self) -> None:
        self._revisited: Counter[str] = Counter()  # by section
        self._pages: Counter[tuple[str, _Sign]] = Counter()
        self._changed: dict[tuple[str, _Signs], list[tuple[int, int]]] = defaultdict(list)

    def note_revisit(self, section: str) -> None:
        self._revisited.update((_SITE, section))

    def note_change(self, section: str, page: tuple[int, int], old: Content, new: Content, links: str) -> None:
        """`page` is its id and the pass of its last change. `links` has the texts and URLs of its old and new links."""
        before = old.text.split("\n")
        after = new.text.split("\n")
        differing = set(before) ^ set(after)
        if not 0 < len(differing) <= _MOST_LINES:
            return
        if _ageless(before, differing) == _ageless(after, differing):
            self._changed[section, frozenset()].append(page)
            return
        linked = set(_WORD.findall(links.lower()))
        signs = frozenset(
            [*_signs(before, after, old.main_text, linked), *_signs(after, before, new.main_text, linked)]
        )
        self._changed[section, signs].append(page)
        self._pages.update((where, sign) for sign in frozenset().union(*signs) for where in (_SITE, section))

    def note_new_feed(self, page: tuple[int, int], old: Content, new: Content) -> None:
        """A feed says when it was put together, which for many is now. A new entry brings new words."""
        if old.text != new.text and masked(old.text) == masked(new.text):
            self._changed[_SITE, frozenset()].append(page)

    def only_recurring(self) -> Iterator[tuple[int, int]]:
        """The pages on which every changed line has changed across the site."""
        for (section, signs), pages in self._changed.items():
            if all(self._recurs(section, line) for line in signs):
                yield from pages

    def _recurs(self, section: str, signs: Iterable[_Sign]) -> bool:
        for sign in signs:
            for where in (_SITE, section):
                usual = 0 if sign.is_navigation else _MOST_PAGES * self._revisited[where]
                if self._pages[where, sign] >= max(_FEWEST_PAGES, usual):
                    return True
        return False


def _ageless(lines: list[str], differing: set[str]) -> list[str]:
    return [without_ages(line) if line in differing else line for line in lines]


def _signs(lines: list[str], others: list[str], main_text: str, linked: set[str]) -> Iterator[frozenset[_Sign]]:
    """For each of `lines` that `others` lacks."""
    kept = set(lines) & set(others)
    counterparts = {masked(line[:_LONGEST_LINE]) for line in others if line not in kept}
    main_lines = set(main_text.split("\n"))
    heading = ""
    for line in lines:
        if line in kept:
            heading = line
            continue
        pattern = masked(line[:_LONGEST_LINE])
        signs = {_Sign(pattern)}
        words = _WORD.findall(pattern.lower())
        label = [word for word in words if word not in linked]
        if line not in main_lines:
            signs.add(_Sign("", is_navigation=True))
        elif pattern not in counterparts and (len(label) < len(words) or line.endswith(":")):
            # A trail is known by its label, on the same line or the one above.
            signs.add(_Sign(" ".join(label) or heading or line, is_navigation=True))
        yield frozenset(signs)
