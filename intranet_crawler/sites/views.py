"""Whether a URL names a page, or only another way to look at one: a revision, an order, a filter, a tab."""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from os.path import commonprefix
from typing import NamedTuple

from intranet_crawler.scope.actions.tokens import looks_random
from intranet_crawler.scope.recent import Recent
from intranet_crawler.sites.shapes import ANY, HASH, REST, Parts, family_of, is_hash, parameter_shape, parts_of

_COMMIT = re.compile(r"[0-9a-f]{40}")
_REVISION = re.compile(r"(?:old|page|from|to)?_?(?:rev(?:ision)?|version|diff|commit)_?(?:id|from|to|\d)?|oldid", re.I)
_ORDER = re.compile(r"(?:\w+_)?(?:sort|order|filter)\w*", re.I)
_HISTORY_FOLDER = re.compile(r"rev(?:ision)?s?|commits?|changesets?|diff|history")
_ADDED_WORD = re.compile(r"[/.][a-z_]+")
_WORD = re.compile(r"[^\W\d_]")
_DIGIT = re.compile(r"\d")
_PLAIN_ENDINGS = ("/", ".html", ".htm")
_PAGES_TO_BE_A_VIEW = 3  # what is added to so many different pages is a way to look at them
_MOST_PARAMETERS = 12


class Likely(IntEnum):
    """What a URL suggests, from the least suspect to the most. The text then decides."""

    PAGE = 0
    VIEW = 1
    REORDERED = 2
    REVISION = 3


class Kinship(NamedTuple):
    likely: Likely
    families: tuple[str, ...]
    base: str | None = None  # the page of which it may be a view


class Views:
    """For one server."""

    def __init__(self, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known
        self._bases: Recent[str, set[str]] = Recent(2000)  # by family
        self._namesakes: Recent[tuple[str, str], Parts] = Recent(2000)

    def kinship(self, url: str, referrer: str | None) -> Kinship:
        if url.endswith(_PLAIN_ENDINGS) and "?" not in url and not _COMMIT.search(url):
            return Kinship(Likely.PAGE, (family_of(url),))
        parts = parts_of(url)
        signs = [
            *_revision_in_path(parts),
            *self._in_query(parts),
            *self._below_referrer(parts, referrer),
            *self._beside_namesake(parts),
        ]
        likely = max((sign.likely for sign in signs), default=Likely.PAGE)
        if len(parts.parameters) > 1:
            likely = max(likely, Likely.VIEW)
        families = [family for sign in signs for family in sign.families]
        # A view that is told by its path alone would share its shape with pages.
        if parts.parameters or not families:
            families.append(family_of(url))
        base = next((sign.base for sign in signs if sign.base), None)
        return Kinship(likely, tuple(dict.fromkeys(families)), base)

    def _in_query(self, parts: Parts) -> Iterator[Kinship]:
        place = parts.origin + parts.path
        section = parts.origin + parts.section + REST
        for parameter in parts.parameters[:_MOST_PARAMETERS]:
            others = [other for other in parts.parameters if other != parameter]
            without = f"{place}?{'&'.join(others)}" if others else place
            base = without if self._is_known(without) else None
            name, _, value = parameter.partition("=")
            if _COMMIT.fullmatch(value):
                yield Kinship(Likely.REVISION, (f"{section}?{name}={HASH}",), base)
            elif value and _REVISION.fullmatch(name):
                yield Kinship(Likely.REVISION, (f"{section}?{name}={ANY}",), base)
            elif value and _ORDER.fullmatch(name):
                yield Kinship(Likely.REORDERED, (f"{section}?{name}={ANY}",), base)
            elif base:
                # `screen=print&id=7` says nothing of `screen=news&id=7`.
                screens = [shape for shape in map(parameter_shape, others) if not shape.endswith(ANY)]
                family = f"{section}?{'&'.join(sorted([*screens, parameter_shape(parameter)]))}"
                if others or is_hash(value) or looks_random(value):
                    yield Kinship(Likely.VIEW, (family,), base)
                else:
                    yield self._once_common(family, base)

    def _below_referrer(self, parts: Parts, referrer: str | None) -> Iterator[Kinship]:
        """`/wiki/Leave/history` and `/issues/7.pdf` add a word to their page's path."""
        page = parts.origin + parts.path
        if not parts.parameters and referrer and page.startswith(referrer):
            added = page.removeprefix(referrer)
            if _ADDED_WORD.fullmatch(added):
                yield self._once_common(parts.origin + parts.section + REST + added, referrer)

    def _beside_namesake(self, parts: Parts) -> Iterator[Kinship]:
        """`/docs/blame/lib/a.c` starts and ends as `/docs/tree/lib/a.c` does. The one that is met first is the page."""
        segments = parts.segments
        if parts.parameters or len(segments) < 3 or not _WORD.search(segments[-1]):
            return
        first = self._namesakes.get((segments[0], segments[-1]))
        if first is None:
            self._namesakes.put((segments[0], segments[-1]), parts)
            return
        # Numbers tell things apart, such as the years of a report, where words may tell views.
        differing = set(segments) ^ set(first.segments)
        if differing and not any(map(_DIGIT.search, differing)):
            fork = len(commonprefix([segments, first.segments]))
            family = "/".join([parts.origin, *segments[: fork + 1], REST])
            yield self._once_common(family, first.origin + first.path)

    def _once_common(self, family: str, base: str) -> Kinship:
        bases = self._bases.get(family) or set()
        if len(bases) < _PAGES_TO_BE_A_VIEW:
            bases.add(base)
            self._bases.put(family, bases)
        is_common = len(bases) >= _PAGES_TO_BE_A_VIEW
        return Kinship(Likely.VIEW, (family,), base) if is_common else Kinship(Likely.PAGE, (), base)


def _revision_in_path(parts: Parts) -> Iterator[Kinship]:
    for at, segment in enumerate(parts.segments):
        name = segment.partition(".")[0]
        is_numbered = at > 0 and bool(_HISTORY_FOLDER.fullmatch(parts.segments[at - 1])) and name.isdigit()
        if is_numbered or _COMMIT.fullmatch(name):
            yield Kinship(Likely.REVISION, (parts.origin + "/".join(["", *parts.segments[:at], REST]),))
            return
