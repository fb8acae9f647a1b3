"""Tells a page that has changed from one on which only the site's clock, counter or trail has moved.

A price and a counter look alike on one page, and both may move on every page. A counter moves again when its page is
asked for a second time, so this is decided when a visit ends.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from urllib.parse import unquote

from intranet_crawler.sites.evidence import Page, Record, SiteStore, Url
from intranet_crawler.sites.page_kinds import FEEDS, HTML
from intranet_crawler.sites.url_patterns import parts_of
from intranet_crawler.states import Reason
from intranet_crawler.text import figures
from intranet_crawler.text.figures import MONEY, masked, prices_in, without_clocks

_MOST_LINES = 200  # more is a rewrite
_LONGEST_LINE = 2000
_FEWEST_PAGES = 4
_MOST_PAGES = 2 / 3
_SITE = ""  # counted beside each section
# "« Previous | 3 of 10 | Next »" may go by the list that its visitor saw last.
_PAGER = re.compile(r"\W*+(?:prev(?:ious)?|上一\w)(?:[\W\d]|of)*+(?:next|下一\w)\W*+", re.I)
_WORD = re.compile(r"[^\W\d_]+")


class _Part(Enum):
    """What a changed line may be."""

    NAVIGATION = auto()  # a menu, or a trail of recently viewed pages
    CLOCK = auto()  # or another line that the whole site shows alike
    FIGURE = auto()  # a counter, or a price


_Sign = tuple[_Part, str]  # what a changed line may have in common with one on another page
_Signs = frozenset[frozenset[_Sign]]  # for each changed line
_Change = tuple[int, int]  # a page's id, and the pass of its change before this one


class Changes:
    """For one server, in one visit."""

    def __init__(self, store: SiteStore) -> None:
        self._store = store
        self._revisited: Counter[str] = Counter()  # by section
        self._pages: Counter[tuple[str, _Sign]] = Counter()
        self._changed: dict[tuple[str, _Signs], list[_Change]] = defaultdict(list)
        self._witnesses: set[int] = set()  # the pages that are asked for twice
        self._tested: set[_Sign] = set()
        self._counters: set[_Sign] = set()
        self._late: dict[int, int] = {}  # by URL, the pass before this one

    def note_turn(self, url: Url) -> None:
        """A page that earlier visits passed over was there all along, and so were those that it leads to."""
        was_passed_over = url.earlier_reason in (Reason.GIVEN_UP, Reason.TRAP, Reason.UNCHECKED)
        if url.status is None and (was_passed_over or url.referrer in self._late):
            self._late[url.id] = url.pass_id - 1

    def note_revisit(self, old: Record, page: Page | None = None) -> None:
        """`page` is the new reading, if there is one. It has not been stored yet."""
        section = parts_of(old.url).section
        if old.content_type == HTML and old.id not in self._witnesses:
            self._revisited.update((_SITE, section))
        if page is None or old.content_hash == page.content_hash or old.title != page.title:
            return
        signs = self._signs_of_change(old, page)
        if signs is None:
            return
        every_sign = frozenset().union(*signs)
        if old.id in self._witnesses:
            self._counters |= every_sign
            return
        self._changed[section, signs].append((old.id, old.changed_pass))
        self._pages.update((where, sign) for sign in every_sign for where in (_SITE, section))

    def witnesses(self) -> Iterator[int]:
        """A page to ask for again, for each figure that has moved across the site and may be a counter."""
        for (section, signs), pages in self._changed.items():
            unexplained = (sign for line in signs if not self._recurs(section, line) for sign in line)
            doubtful = {sign for sign in unexplained if self._is_widespread(section, sign)} - self._tested
            if doubtful:
                self._tested |= doubtful
                self._witnesses.add(pages[0][0])
                yield pages[0][0]

    def unreal(self) -> Iterator[_Change]:
        """The pages that were only found late, and those whose every changed line has changed across the site."""
        yield from self._late.items()
        for (section, signs), pages in self._changed.items():
            if all(self._recurs(section, line) for line in signs):
                yield from pages

    def _signs_of_change(self, old: Record, page: Page) -> _Signs | None:
        """None for what is surely a change, and none at all for what is surely no change."""
        if old.content_type not in (HTML, *FEEDS):
            return None
        stored = self._store.content(old.id)
        if old.content_type != HTML:  # a feed says when it was put together, and a new entry brings new words
            return frozenset() if masked(stored.text) == masked(page.text) else None
        before = stored.text.split("\n")
        after = page.text.split("\n")
        differing = set(before) ^ set(after)
        if not 0 < len(differing) <= _MOST_LINES:
            return None
        if _steady(before, differing) == _steady(after, differing):
            return frozenset()
        links = [*((link.url, link.text) for link in page.links), *self._store.links_of(old.id)]
        linked = set(_WORD.findall(unquote(" ".join([old.url, page.title, *map(" ".join, links)])).lower()))
        labels = {label for _, label in links}
        gone = _signs(before, after, stored.main_text, linked, labels)
        return frozenset([*gone, *_signs(after, before, page.main_text, linked, labels)])

    def _recurs(self, section: str, signs: Iterable[_Sign]) -> bool:
        moving = (sign for sign in signs if sign[0] is not _Part.FIGURE or sign in self._counters)
        return any(self._is_widespread(section, sign) for sign in moving)

    def _is_widespread(self, section: str, sign: _Sign) -> bool:
        share = 0 if sign[0] is _Part.NAVIGATION else _MOST_PAGES
        return any(
            self._pages[where, sign] >= max(_FEWEST_PAGES, share * self._revisited[where]) for where in (_SITE, section)
        )


def _steady(lines: list[str], differing: set[str]) -> list[str]:
    if figures.has_a_column_of_counters("\n".join(lines)):
        lines = [line for line in lines if not line.replace(",", "").isdigit()]
    lines = [line for line in lines if not _PAGER.fullmatch(line)]
    return [figures.without_moving_figures(line) if line in differing else line for line in lines]


def _signs(
    lines: list[str], others: list[str], main_text: str, linked: set[str], labels: set[str]
) -> Iterator[frozenset[_Sign]]:
    """For each of `lines` that `others` lacks."""
    kept = set(lines) & set(others)
    counterparts = [line[:_LONGEST_LINE] for line in others if line not in kept]
    patterns = set(map(masked, counterparts))
    timeless = set(map(without_clocks, counterparts))
    prices = list(map(prices_in, counterparts))
    main_lines = set(main_text.split("\n"))
    heading = ""
    for line in lines:
        if line in kept:
            heading = heading if line in labels else line
            continue
        start = line[:_LONGEST_LINE]
        pattern = masked(start)
        if line in main_lines and pattern in patterns and prices_in(start) not in prices:
            yield frozenset()  # a counter beside it explains nothing
            continue
        signs = {(_Part.FIGURE, pattern)}
        if without_clocks(start) in timeless:
            signs.add((_Part.CLOCK, pattern))
        elif not MONEY.search(start):
            signs.add((_Part.CLOCK, without_clocks(start)))
        words = _WORD.findall(pattern.lower())
        label = [word for word in words if word not in linked]
        if line not in main_lines:
            signs.add((_Part.NAVIGATION, ""))
        elif pattern not in patterns and (len(label) < len(words) or line.endswith(":")):
            # A trail is known by its label, on the same line or the one above.
            signs.add((_Part.NAVIGATION, " ".join(label) or heading or line))
        yield frozenset(signs)
