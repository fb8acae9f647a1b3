"""Whether a URL names a page, or only another way to look at one: a revision, an order, a filter, a tab."""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from intranet_crawler.scope.actions.tokens import looks_random
from intranet_crawler.scope.recent import Recent
from intranet_crawler.sites.shapes import ANY, HASH, NUMBER, REST, Parts, family_of, is_hash, parameter_shape, parts_of

_COMMIT = re.compile(r"[0-9a-f]{40}")
_REVISION = re.compile(r"(?:old|page|from|to)?_?(?:rev(?:ision)?|version|diff|commit)_?(?:id|from|to|\d)?|oldid", re.I)
_ORDER = re.compile(r"(?:\w+_)?(?:sort|order|filter)\w*", re.I)
_HISTORY_FOLDER = re.compile(r"rev(?:ision)?s?|commits?|changesets?|diff|history")
_LAST_PARTS = re.compile(r"(?=(?:/\d+)?[/.][a-z_]+$|/\d+$)")
_WORD = re.compile(r"[^\W\d_]")
_DIGITS = re.compile(r"\d+")
_PLAIN_ENDINGS = ("/", ".html", ".htm")
_PAGES_TO_BE_A_VIEW = 3  # what is added to so many different pages is a way to look at them
_MOST_PARAMETERS = 12


class Likely(IntEnum):
    """What a URL suggests, from the least suspect to the most. The text then decides."""

    PAGE = 0
    COPY = 1  # it differs from another in a token, which may just as well be an id
    VIEW = 2
    REORDERED = 3
    REVISION = 4


class Kinship(NamedTuple):
    likely: Likely
    families: tuple[str, ...]
    base: str | None = None  # the page of which it may be a view
    is_namesake: bool = False  # it has only its name in common with that page


class Views:
    """For one server."""

    def __init__(self, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known
        self._bases: Recent[str, set[str]] = Recent(2000)  # by family
        self._namesakes: Recent[tuple[str, str], Parts] = Recent(2000)
        self._first_tokens: Recent[tuple[str, str], Parts] = Recent(2000)  # by the rest of the URL, and their name

    def kinship(self, url: str, *, was_a_view: bool = False) -> Kinship:
        """`was_a_view` is an earlier visit's verdict, which keeps this one from hanging on the order of links."""
        if url.endswith(_PLAIN_ENDINGS) and "?" not in url and not _COMMIT.search(url):
            return Kinship(Likely.PAGE, (family_of(url),))
        parts = parts_of(url)
        signs = [
            *_revision_in_path(parts),
            *self._in_query(parts),
            *self._below_a_page(parts),
            *self._beside_namesake(parts, was_a_view=was_a_view),
        ]
        if not (signs or parts.parameters):
            return Kinship(Likely.PAGE, (family_of(url),))
        if not signs and (copy := self._beside_first_token(parts)):
            return copy
        likely = max((sign.likely for sign in signs), default=Likely.PAGE)
        if len(parts.parameters) > 1:
            likely = max(likely, Likely.VIEW)
        families = [family for sign in signs for family in sign.families]
        # A view that is told by its path alone would share its shape with pages.
        if parts.parameters or not families:
            families.append(family_of(url))
        nearest = next((sign for sign in signs if sign.base), Kinship(likely, ()))
        return nearest._replace(likely=likely, families=tuple(dict.fromkeys(families)))

    def _in_query(self, parts: Parts) -> Iterator[Kinship]:
        section = parts.origin + parts.section + REST
        for parameter in parts.parameters[:_MOST_PARAMETERS]:
            others = [other for other in parts.parameters if other != parameter]
            without = parts.without(parameter)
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
                if others or _may_be_a_token(value):
                    yield Kinship(Likely.VIEW, (family,), base)
                else:
                    yield self._once_common(family, base)

    def _beside_first_token(self, parts: Parts) -> Kinship | None:
        """A site that puts a fresh token in each link never shows the bare URL. The one met first is the page."""
        for parameter in parts.parameters[:_MOST_PARAMETERS]:
            name, _, value = parameter.partition("=")
            if not _may_be_a_token(value):
                continue
            key = parts.without(parameter), name
            first = self._first_tokens.get(key) or parts
            self._first_tokens.put(key, first)
            if first != parts:
                return Kinship(Likely.COPY, (f"{parts.origin}{parts.section}{REST}?{name}={ANY}",), first.url)
        return None

    def _below_a_page(self, parts: Parts) -> Iterator[Kinship]:
        """`/wiki/Leave/history`, `/wiki/Leave/3/diff` and `/issues/7.pdf` add to their page's path."""
        path = parts.path
        for at in (match.start() for match in _LAST_PARTS.finditer("" if parts.parameters else path)):
            base = parts.origin + path[:at]
            if path.count("/", 0, at) > 1 and self._is_known(base):
                added = _DIGITS.sub(NUMBER, path[at:])
                yield self._once_common(parts.origin + parts.section + REST + added, base)

    def _beside_namesake(self, parts: Parts, *, was_a_view: bool) -> Iterator[Kinship]:
        """`/docs/blame/lib/a.c` starts and ends as `/docs/tree/lib/a.c` does. The one that is met first is the page."""
        segments = parts.segments
        if parts.parameters or len(segments) < 3 or not _WORD.search(segments[-1]):
            return
        first = self._namesakes.get((segments[0], segments[-1]))
        if first is None:
            if not was_a_view:
                self._namesakes.put((segments[0], segments[-1]), parts)
            return
        # Numbers tell things apart, such as the years of a report, where words may tell views.
        differing = set(segments) ^ set(first.segments)
        if differing and not any(map(_DIGITS.search, differing)):
            fork = len(list(takewhile(bool, map(eq, segments, first.segments))))
            family = "/".join([parts.origin, *segments[: fork + 1], REST])
            yield self._once_common(family, first.url)._replace(is_namesake=True)

    def _once_common(self, family: str, base: str) -> Kinship:
        bases = self._bases.get(family) or set()
        if len(bases) < _PAGES_TO_BE_A_VIEW:
            bases.add(base)
            self._bases.put(family, bases)
        is_common = len(bases) >= _PAGES_TO_BE_A_VIEW
        return Kinship(Likely.VIEW, (family,), base) if is_common else Kinship(Likely.PAGE, (), base)


def _may_be_a_token(value: str) -> bool:
    return is_hash(value) or looks_random(value)


def _revision_in_path(parts: Parts) -> Iterator[Kinship]:
    for at, segment in enumerate(parts.segments):
        names = segment.split(".")  # as in a patch's name, or in a range of commits
        is_numbered = at > 0 and bool(_HISTORY_FOLDER.fullmatch(parts.segments[at - 1])) and names[0].isdigit()
        if is_numbered or any(map(_COMMIT.fullmatch, names)):
            yield Kinship(Likely.REVISION, (parts.origin + "/".join(["", *parts.segments[:at], REST]),))
            return
