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
_SHORT_HASH = re.compile(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{10,64}")  # a revision's, or any record's id
_HEX_WORD = re.compile(r"[0-9a-f]{10,}")
_HASH_OR_NUMBER = re.compile(rf"{_HEX_WORD.pattern}|/\d")
_REVISION = re.compile(r"(?:old|page|from|to)?_?(?:rev(?:ision)?|version|diff|commit)_?(?:id|from|to|\d)?|oldid", re.I)
_ORDER = re.compile(r"(?:\w+_)?(?:sort|order|filter)\w*", re.I)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T+]|%20)\d\d(?::|%3A)\d\d")  # a day alone may well name a page
_HISTORY_FOLDER = re.compile(r"rev(?:ision)?s?|commits?|changesets?|diff|history")
_LAST_PARTS = re.compile(r"(?=(?:/\d+)?[/.][a-z_]+$|/\d+$)")
_WORD = re.compile(r"[^\W\d_]")
_DIGITS = re.compile(r"\d+")
_NUMBER_OR_LANGUAGE = re.compile(r"\d|^[a-z]{2}(?:[-_][A-Za-z]{2,4})?$")
_PLAIN_ENDINGS = ("/", ".html", ".htm")
_PAGES_TO_BE_A_VIEW = 3  # what is added to so many different pages is a way to look at them
_MOST_PARAMETERS = 12
_HASH_IN_TITLES = 7  # characters, at the least
_FEWEST_CITED = 3
_CITING_CHARS = 5000
_SHARED_ENDING = 3  # parts of a path, for namesakes that start differently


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
    has_hash: bool = False  # only the page can tell whether that names a revision

    @property
    def may_be_a_revision(self) -> bool:
        return self.has_hash or self.likely in (Likely.COPY, Likely.REVISION)


class Face(NamedTuple):
    """What a web page shows, once it has been read."""

    title: str = ""
    text: str = ""

    def shows_as_revision(self, value: str) -> bool:
        """A revision has its hash in its title, or cites its relatives. A record whose id looks like one does not."""
        if not _SHORT_HASH.fullmatch(value):
            return False
        if value[:_HASH_IN_TITLES] in self.title:
            return True
        cited = set(filter(_SHORT_HASH.fullmatch, _HEX_WORD.findall(self.text[:_CITING_CHARS])))
        return len(cited) >= _FEWEST_CITED


UNREAD = Face()


class Views:
    """For one server."""

    def __init__(self, is_known: Callable[[str], bool]) -> None:
        self._is_known = is_known
        self._bases: Recent[str, set[str]] = Recent(2000)  # by family
        self._namesakes: Recent[tuple[str, ...], Parts] = Recent(4000)
        self._first_tokens: Recent[tuple[str, str], Parts] = Recent(2000)  # by the rest of the URL, and their name

    def kinship(self, url: str, *, was_a_view: bool = False, face: Face = UNREAD) -> Kinship:
        """`was_a_view` is an earlier visit's verdict, which keeps this one from hanging on the order of links."""
        if url.endswith(_PLAIN_ENDINGS) and "?" not in url and not _HEX_WORD.search(url):
            return Kinship(Likely.PAGE, (family_of(url),))
        parts = parts_of(url)
        signs = [
            *(_revision_in_path(parts, face) if _HASH_OR_NUMBER.search(parts.path) else ()),
            *self._in_query(parts, face),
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
        has_hash = any(sign.has_hash for sign in signs)
        return nearest._replace(likely=likely, families=tuple(dict.fromkeys(families)), has_hash=has_hash)

    def _in_query(self, parts: Parts, face: Face) -> Iterator[Kinship]:
        section = parts.origin + parts.section + REST
        for parameter in parts.parameters[:_MOST_PARAMETERS]:
            others = [other for other in parts.parameters if other != parameter]
            without = parts.without(parameter)
            base = without if self._is_known(without) else None
            name, _, value = parameter.partition("=")
            if _COMMIT.fullmatch(value):
                yield Kinship(Likely.REVISION, (f"{section}?{name}={HASH}",), base)
            elif (value and _REVISION.fullmatch(name)) or face.shows_as_revision(value):
                yield Kinship(Likely.REVISION, (f"{section}?{name}={ANY}",), base)
            elif (value and _ORDER.fullmatch(name)) or _MOMENT.match(value):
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
        """`/docs/blame/lib/a.c` and `/raw/tip/lib/a.c` end as a page does. The one that is met first is that page."""
        segments = parts.segments
        if parts.parameters or len(segments) < 3 or not _WORD.search(segments[-1]):
            return
        keys: list[tuple[str, ...]] = [(segments[0], segments[-1])]
        if len(segments) > _SHARED_ENDING:
            keys.append(segments[-_SHARED_ENDING:])
        first = next(filter(None, map(self._namesakes.get, keys)), None)
        if first or not was_a_view:
            for key in keys:
                self._namesakes.put(key, self._namesakes.get(key) or first or parts)
        if first is None:
            return
        # Numbers and languages tell things apart, such as a report's years. Other words and revisions may tell views.
        differing = {segment for segment in segments if not _SHORT_HASH.fullmatch(segment)} ^ set(first.segments)
        if first != parts and differing and not any(map(_NUMBER_OR_LANGUAGE.search, differing)):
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


def _revision_in_path(parts: Parts, face: Face) -> Iterator[Kinship]:
    for at, segment in enumerate(parts.segments):
        names = segment.split(".")  # as in a patch's name, or in a range of commits
        is_numbered = at > 0 and bool(_HISTORY_FOLDER.fullmatch(parts.segments[at - 1])) and names[0].isdigit()
        is_revision = is_numbered or any(map(_COMMIT.fullmatch, names)) or face.shows_as_revision(segment)
        if is_revision or _SHORT_HASH.fullmatch(segment):
            family = parts.origin + "/".join(["", *parts.segments[:at], REST])
            yield Kinship(Likely.REVISION if is_revision else Likely.PAGE, (family,), has_hash=not is_revision)
        if is_revision:
            return
