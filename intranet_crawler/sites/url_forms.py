"""What a URL's form suggests. That is a guess: it sets the URL's place in the queue, and the families that it is in."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from intranet_crawler.documents.document import PageKind
from intranet_crawler.recent import Recent
from intranet_crawler.scope.actions.tokens import looks_random
from intranet_crawler.scope.login_urls import is_login_url
from intranet_crawler.sites.evidence import Record, SiteStore
from intranet_crawler.sites.url_patterns import (
    ANY,
    NUMBER,
    REST,
    Parts,
    family_of,
    is_hash,
    parameter_shape,
    parts_of,
    segment_shape,
)

_HEX_WORD = re.compile(r"[0-9a-f]{10}")
_REVISION = re.compile(r"(?:old|page|from|to)?_?(?:rev(?:ision)?|version|diff|commit)_?(?:id|from|to|\d)?|oldid", re.I)
_ORDER = re.compile(r"(?:\w+_)?(?:sort|order|filter)\w*", re.I)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T+]|%20)\d\d(?::|%3A)\d\d")  # a day alone may well name a page
_HISTORY_FOLDER = re.compile(r"rev(?:ision)?s?|commits?|changesets?|diff|history")
_LANGUAGE_PARAMETER = re.compile(r"hl|lng|\w*(?:lang|language|locale)(?:_?id)?", re.I)
_NUMBER_OR_LANGUAGE = re.compile(rf"{NUMBER}|[a-z]{{2}}(?:[-_][A-Za-z]{{2,4}})?")
_SEPARATORS = re.compile(r"[/ +]")
_PLAIN_ENDINGS = ("/", ".html", ".htm")
_PAGES_TO_BE_A_VIEW = 3  # what is added to so many different pages is a way to look at them
_MOST_LANGUAGES = 4  # a site that offers more has translated its menus, and not its pages
_MOST_PARAMETERS = 12
_FILTERS_COMBINED = 3  # a calendar may have a room and a month


class UrlKind(IntEnum):
    """From the least suspect to the most."""

    PAGE = 0
    VIEW = 1  # an order, a filter, a tab or a tool of another page
    TOKEN_VARIANT = 2  # it has a hash or a token, which may just as well be an id
    REVISION = 3


class UrlForm(NamedTuple):
    kind: UrlKind
    families: tuple[str, ...]
    base: str | None = None  # the page of which it may be a view
    tier: int = 0  # plain URLs come first, then views, then those with a hash: each waits for what it may repeat
    is_vouched_for: bool = False  # by the user or an application's file, or as a file on a file server
    may_be_translated: bool = False  # then the pages that repeat themselves say nothing of this one
    is_combination: bool = False  # of several filters, of which a list has no end

    @property
    def is_plain(self) -> bool:
        return self.kind is UrlKind.PAGE and self.base is None

    @property
    def may_be_a_copy(self) -> bool:
        """Then a copy gets no record. Under a path of its own it does, since people may know it by that."""
        return self.kind is not UrlKind.PAGE or (self.base is not None and "?" in self.families[0])


class UrlForms:
    """For one server."""

    def __init__(self, store: SiteStore) -> None:
        self._store = store
        self._bases: Recent[str, set[str]] = Recent(2000)  # by family
        self._first_tokens: Recent[tuple[str, str], Parts] = Recent(2000)  # by the rest of the URL, and their name
        self._token_places: Recent[str, bool] = Recent(2000)  # a path and a parameter's name
        self._permalinks: Recent[str, bool] = Recent(100)  # by family
        self._languages: set[str] = set()

    def of(self, url: str, referrer: int) -> UrlForm:
        if url.endswith(_PLAIN_ENDINGS) and "?" not in url and not _HEX_WORD.search(url):
            return UrlForm(UrlKind.PAGE, (family_of(url),))
        parts = parts_of(url)
        signs = [*_in_path(parts), *self._in_query(parts)]
        signs = signs or list(self._about(parts, parts_of(self._store.url_of(referrer))))
        if (parts.parameters and is_login_url(url)) or self._permalinks.get(family_of(url)):
            signs.append(UrlForm(UrlKind.VIEW, ()))
        tier = min(max((sign.kind for sign in signs), default=0), UrlKind.TOKEN_VARIANT)
        # What is added to a page's URL tells its family. The rest of the URL is that page's, however it looks.
        additions = [
            sign for sign in signs if sign.base and len(parts_of(sign.base).parameters) < len(parts.parameters)
        ]
        signs = additions or signs
        families = [family for sign in signs for family in sign.families]
        # A view that is told by its path alone would share its own family with pages.
        if parts.parameters or not families:
            families.append(family_of(url))
        kind = max((sign.kind for sign in signs), default=UrlKind.PAGE)
        base = next((sign.base for sign in signs if sign.base), None)
        return UrlForm(
            kind,
            tuple(dict.fromkeys(families)),
            base,
            tier,
            may_be_translated=self._translates(parts),
            is_combination=len(additions) >= _FILTERS_COMBINED,
        )

    def note_if_permalink(self, url: str, content_hash: str, referrer: Record | None) -> None:
        """A plain URL may give the very page that links to it, as a forum's link to one post does."""
        if referrer is None or not referrer.is_novel or referrer.content_hash != content_hash:
            return
        family = family_of(url)
        if family != family_of(referrer.url) and self._once_common(family, referrer.url).kind:
            self._permalinks.put(family, True)

    def _translates(self, parts: Parts) -> bool:
        """It asks for a page of content in one of a few languages."""
        for parameter in parts.parameters[:_MOST_PARAMETERS]:
            name, _, language = parameter.partition("=")
            if _LANGUAGE_PARAMETER.fullmatch(name) and len(self._languages) <= _MOST_LANGUAGES:
                self._languages.add(language)
                original = self._store.id_of(parts.without(parameter))
                record = self._store.record(original) if original else None
                return record is not None and record.kind == PageKind.CONTENT
        return False

    def _in_query(self, parts: Parts) -> Iterator[UrlForm]:
        section = parts.origin + parts.section + REST
        for parameter in parts.parameters[:_MOST_PARAMETERS]:
            name, _, value = parameter.partition("=")
            families = (f"{section}?{name}={ANY}",)
            without = parts.without(parameter)
            base = without if self._store.id_of(without) else None
            if value and _REVISION.fullmatch(name):
                yield UrlForm(UrlKind.REVISION, families, base)
            elif self._is_a_token(f"{parts.path}?{name}", value):
                # A site that puts a fresh token in each link never shows the bare URL. The one met first is the page.
                first = self._first_tokens.get((without, name)) or parts
                self._first_tokens.put((without, name), first)
                base = base or (first.url if first != parts else None)
                yield UrlForm(UrlKind.TOKEN_VARIANT, families if base else (), base)
            elif (value and _ORDER.fullmatch(name)) or _MOMENT.match(value):
                yield UrlForm(UrlKind.VIEW, families, base)
            elif base:
                # `screen=print&id=7` says nothing of `screen=news&id=7`.
                others = (parameter_shape(other) for other in parts.parameters if other != parameter)
                shapes = [shape for shape in others if not shape.endswith(ANY)] + [parameter_shape(parameter)]
                family = f"{section}?{'&'.join(sorted(shapes))}"
                is_refinement = len(parts.parameters) > 1
                yield UrlForm(UrlKind.VIEW, (family,), base) if is_refinement else self._once_common(family, base)

    def _is_a_token(self, place: str, value: str) -> bool:
        """Now and then a short hash has only digits. It is known by the other values in its place."""
        if is_hash(value) or looks_random(value):
            self._token_places.put(place, True)
            return True
        return bool(_HEX_WORD.match(value) and value.isdigit() and self._token_places.get(place))

    def _about(self, parts: Parts, referrer: Parts) -> Iterator[UrlForm]:
        """A tool names the page that links to it: `/blame/lib/a.c`, `/wiki/Leave/history`, `/edit?id=7`."""
        own_family = family_of(parts.url)
        if own_family == family_of(referrer.url):
            return
        names = _names_in(referrer) or [referrer.path.rstrip("/").rpartition("/")[2]]
        if parts.parameters:
            if not set(_names_in(parts)).isdisjoint(filter(None, names)):
                yield self._once_common(own_family, referrer.url)
            return
        segments = [unquote(segment) for segment in parts.segments]
        named_at = [at for at, segment in enumerate(segments) if segment in map(unquote, filter(None, names))]
        if not named_at:
            return
        shared = set(_SEPARATORS.split(unquote(referrer.url).replace("=", "/")))
        start = named_at[-1]
        while start and segments[start - 1] in shared:
            start -= 1
        before = [segment_shape(segment) for segment in parts.segments[:start]]
        after = [segment_shape(segment) for segment in parts.segments[named_at[-1] + 1 :]]
        # Numbers and languages tell things apart, such as a report's years.
        if after or not any(map(_NUMBER_OR_LANGUAGE.fullmatch, before)):
            yield self._once_common("/".join([parts.origin, *before, REST, *after]), referrer.url)

    def _once_common(self, family: str, base: str) -> UrlForm:
        bases = self._bases.get(family) or set()
        if len(bases) < _PAGES_TO_BE_A_VIEW:
            bases.add(base)
            self._bases.put(family, bases)
        is_common = len(bases) >= _PAGES_TO_BE_A_VIEW
        return UrlForm(UrlKind.VIEW if is_common else UrlKind.PAGE, (family,), base)


def _names_in(parts: Parts) -> list[str]:
    """The last word of each parameter's value, which may be a path or a phrase."""
    values = (unquote(parameter.partition("=")[2]).rstrip("/") for parameter in parts.parameters[:_MOST_PARAMETERS])
    return [_SEPARATORS.split(value)[-1] for value in values]


def _in_path(parts: Parts) -> Iterator[UrlForm]:
    for at, segment in enumerate(parts.segments):
        names = segment.split(".")  # as in a patch's name, or in a range of commits
        has_hash = any(map(is_hash, names))
        is_in_history = at > 0 and bool(_HISTORY_FOLDER.fullmatch(parts.segments[at - 1]))
        is_revision = is_in_history and (has_hash or names[0].isdigit())
        if is_revision or has_hash:
            family = "/".join([parts.origin, *parts.segments[:at], REST])
            yield UrlForm(UrlKind.REVISION if is_revision else UrlKind.TOKEN_VARIANT, (family,))
