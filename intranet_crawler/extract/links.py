"""A page's links: each reference resolved once, and each URL listed once."""

import codecs
import re
from functools import lru_cache
from urllib.parse import quote_from_bytes

from intranet_crawler.extract.addresses import written_urls
from intranet_crawler.extract.html.marks import strongest
from intranet_crawler.extract.limits import MAX_LINKS
from intranet_crawler.extract.reading import Link
from intranet_crawler.extract.text import short_line
from intranet_crawler.scope import shares, urls
from intranet_crawler.scope.actions.kinds import Hazard
from intranet_crawler.text.charsets import codec_of

_NOT_PLACES = ("javascript:", "vbscript:", "data:", "about:", "blob:")
_URL_PADDING = "".join(map(chr, range(33)))
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
# Most references lead to a folder and go on with names in which the URL Standard has nothing to change.
_PLAIN_PATH = re.compile(r"(/|\./|(?:\.\./){0,20})((?:[\w-][\w.-]*+/?+)++)", re.ASCII)
_CACHED_CHARS = 300


class LinkList:
    def __init__(self, page_url: str, base: str | None = None, charset: str | None = None) -> None:
        self.canonical_reference: str | None = None
        self._declared = base, charset
        self._base = (base and urls.resolve(base, page_url)) or page_url
        if self._base.startswith(_NOT_PLACES):
            self._base = page_url
        self.base_is_elsewhere = self._base != page_url
        path = self._base.partition("?")[0]
        has_folder = path.startswith(urls.FETCHABLE) and path.count("/") > 2
        self._folder = path[: path.rfind("/") + 1] if has_folder else ""
        is_on_web = self._folder.startswith(urls.WEB)
        self._is_plain_base = is_on_web and _resolve_in_folder("./", self._folder) == self._folder
        self._root = "/".join(path.split("/", 3)[:3]) + "/"
        self._query_codec = codec_of(charset) if charset and not charset.startswith("utf-") else None
        self._by_reference: dict[str, Link | None] = {}
        self._by_url: dict[str, Link] = {}
        self._is_movable = not self.base_is_elsewhere

    @property
    def links(self) -> list[Link]:
        return list(self._by_url.values())

    @property
    def canonical(self) -> str | None:
        return self.resolve(self.canonical_reference) if self.canonical_reference else None

    def moved_to(self, page_url: str) -> "LinkList | None":
        """The links of the same page at another URL, or None where only a new reading can tell."""
        moved = LinkList(page_url, *self._declared)
        if moved.base_is_elsewhere or not self._is_movable or len(self._by_url) >= MAX_LINKS:
            return None
        moved.canonical_reference = self.canonical_reference
        successors: dict[str, Link | None] = {}
        for reference, old in self._by_reference.items():
            new = moved.add(reference, follow=bool(old and old.follow), hazard=old.hazard if old else None)
            # Two references that were one link have pooled their text and their nofollow.
            if (old is None) != (new is None) or (old and successors.setdefault(old.url, new) is not new):
                return None
            if old and new and not new.text:
                new.text = old.text
        return moved

    def add(self, reference: str, text: str = "", *, follow: bool = True, hazard: Hazard | None = None) -> Link | None:
        """The link that a reference stands for, or None if it leads nowhere."""
        if "#" in reference:
            # Spaces before a fragment belong to the URL, and would be trimmed if they came last.
            reference, mark, _ = reference.partition("#")
            if reference.endswith(" ") and not reference.isspace():
                reference += mark
        if reference in self._by_reference:
            link = self._by_reference[reference]
        else:
            link = self._by_reference[reference] = self._link_for(reference, hazard)
        if link is not None:
            if follow:
                link.follow = True
            if hazard is not link.hazard:
                link.hazard = _pooled(link.hazard, hazard)
            if text and not link.text:
                link.text = short_line(text)
        return link

    def add_absolute(self, url: str, text: str, *, follow: bool) -> None:
        """For a URL that the caller has resolved, and which would be another in a copy of the page elsewhere."""
        self._is_movable = False
        self.add(url, text, follow=follow)

    def add_written_urls(self, text: str) -> None:
        for url in written_urls(text) if "://" in text else ():
            self.add(url)

    def resolve(self, reference: str) -> str | None:
        if self._is_plain_base and (plain := _PLAIN_PATH.fullmatch(reference)):
            folder, names = plain.groups()
            return f"{_resolve_in_folder(folder, self._folder)}{names}"
        if self._query_codec and "?" in reference and not reference.isascii():
            reference = _encode_query(reference, self._query_codec)
        # Without a path of its own ("?a=1", "http:"), a reference needs the whole base and not just its folder.
        has_path = reference.partition("?")[0].strip(_URL_PADDING)[-1:] not in ("", ":", "#")
        if self._folder and has_path and len(reference) <= _CACHED_CHARS:
            # A path from the root is the same in every folder.
            return _resolve_in_folder(reference, self._root if reference[0] == "/" else self._folder)
        return _resolve(reference, self._base)

    def _link_for(self, reference: str, hazard: Hazard | None) -> Link | None:
        if not self.base_is_elsewhere and not reference.strip(_URL_PADDING):
            return None
        url = self.resolve(reference)
        if url is None:
            return None
        link = self._by_url.get(url)
        if link is None and len(self._by_url) < MAX_LINKS:
            link = self._by_url[url] = Link(url, "", False, hazard)
        return link


def _resolve(reference: str, base: str) -> str | None:
    url = shares.url_of(reference) or urls.normalize(reference.strip(_URL_PADDING), base)
    return None if url is None or url.startswith(_NOT_PLACES) else url


# A site's pages share their menus, and so most of their references.
_resolve_in_folder = lru_cache(maxsize=8192)(_resolve)


def _pooled(first: Hazard | None, second: Hazard | None) -> Hazard | None:
    """A plain link shows that its URL can be opened, though another sends DELETE to it. A confirmation stands."""
    if Hazard.CONFIRMATION in (first, second):
        return Hazard.CONFIRMATION
    return strongest(first, second) if first and second else None


def _encode_query(reference: str, codec: str) -> str:
    """A path is always spelled in UTF-8, but a query in the charset of its page (URL Standard, 4.4)."""
    path, mark, query = reference.partition("?")
    return path + mark + _NON_ASCII.sub(lambda run: quote_from_bytes(run[0].encode(codec, "url-query"), "%"), query)


def _as_character_references(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(f"%26%23{ord(character)}%3B" for character in error.object[error.start : error.end]), error.end


codecs.register_error("url-query", _as_character_references)
