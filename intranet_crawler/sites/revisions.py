"""Whether the hash or number in a page's URL names a revision. It may just as well be a record's id, or a token."""

import re
from collections.abc import Container, Iterator

from intranet_crawler.documents.document import PageKind
from intranet_crawler.recent import Recent
from intranet_crawler.sites.evidence import Page, Record, SiteStore
from intranet_crawler.sites.novelty import has_the_name_of
from intranet_crawler.sites.url_patterns import family_of, is_hash, parts_of

_HEX_WORD = re.compile(r"\b[0-9a-f]{10,}\b")
_SHORT_HASH = 10  # characters; a site writes one hash at several lengths
_HUNK = re.compile(r"^@@ -\d[\d,]* \+\d", re.M)
_CITED_HASHES = 3  # its own, and those of its relatives
_COMPARED = 2  # hashes in the URL of a diff
_CITING_CHARS = 5000
_MOST_NAMES = 4


class Revisions:
    """For one server, in one visit."""

    def __init__(self, store: SiteStore) -> None:
        self._store = store
        self._known: Recent[str, bool] = Recent(5000)  # the hashes of revisions, and their families
        self._names: Recent[str, list[str]] = Recent(2000)  # such as "main", by where in a URL they stand
        self._pages: Recent[str, int] = Recent(5000)  # the first of each name

    def note_page(self, page_id: int, url: str) -> None:
        name = _values_in(url)[-1]
        self._pages.put(name, self._pages.get(name) or page_id)
        for place, value in _places_in(url):
            names = self._names.get(place) or []
            if len(names) < _MOST_NAMES and value not in names and not _HEX_WORD.search(value):
                self._names.put(place, [*names, value])

    def shows_one(self, url: str, page: Page, *, has_title: bool, has_words: bool) -> bool:
        """An article has a title and words of its own, and may well quote a revision."""
        is_like_an_article = has_title and has_words
        opening = page.main_text[:_CITING_CHARS]
        is_a_patch = "@@ -" in opening and bool(_HUNK.search(opening))
        if not (is_a_patch or _HEX_WORD.search(f"{url} {page.title}")):
            return False
        cited = _hashes_in(opening)
        in_title = _hashes_in(page.title, cited)
        in_url = _hashes_in(url, cited)
        shown = in_url & (cited | in_title)
        if is_like_an_article and not in_title and len(shown) < _COMPARED:
            return False
        has_a_hash = bool(in_title or in_url)
        # A record may show checksums and ids too, but it has words of its own, and they lead nowhere.
        links = " ".join(link.url for link in page.links)
        has_relatives = len(cited) >= _CITED_HASHES and (not has_words or any(each in links for each in cited - in_url))
        is_revision = (
            (is_a_patch and bool(has_a_hash or cited))
            or (has_a_hash and has_relatives)
            or any(self._known.get_all(list(shown if is_like_an_article else in_url)))
            or (bool(shown & in_title) and any(self._known.get_all([family_of(url), *cited])))
            or (not has_words and bool(in_url) and bool(self._known.get(family_of(url))))
            or (bool(shown) and self._has_a_twin(url, page.title))
        )
        if is_revision:
            for key in (*shown, family_of(url)):
                self._known.put(key, True)
        return is_revision

    def originals_of(self, url: str, title: str, referrer: Record | None) -> Iterator[Record]:
        """The pages whose name it has, under a longer URL with a number or a hash more."""
        values = _values_in(url)
        numbers = {value for value in values if value.isdigit() or is_hash(value)}
        if not numbers:
            return
        named = filter(None, self._pages.get_all([value for value in values if value not in numbers]))
        for other in filter(None, [referrer, *map(self._store.record, named)]):
            theirs = _values_in(other.url)
            is_below = len(values) > len(theirs) and not numbers.issubset(theirs)
            if is_below and other.kind == PageKind.CONTENT and has_the_name_of(title, other.title):
                yield other

    def _has_a_twin(self, url: str, title: str) -> bool:
        return any(has_the_name_of(twin.title, _HEX_WORD.sub("", title)) for twin in self._twins(url))

    def _twins(self, url: str) -> Iterator[Record]:
        """The pages whose URLs have a name in the place of this one's hash."""
        for place, value in _places_in(url):
            for name in self._names.get(place) or () if _HEX_WORD.fullmatch(value) else ():
                twin = self._store.id_of(url.replace(value, name))
                if twin and (record := self._store.record(twin)):
                    yield record


def _values_in(url: str) -> list[str]:
    parts = parts_of(url)
    values = (*parts.segments, *(parameter.rpartition("=")[2] for parameter in parts.parameters))
    return list(filter(None, values)) or ["/"]


def _hashes_in(text: str, known: Container[str] = ()) -> set[str]:
    """A shortened hash may have only digits left."""
    words = _HEX_WORD.findall(text)
    return {word[:_SHORT_HASH] for word in words if is_hash(word) or word[:_SHORT_HASH] in known}


def _places_in(url: str) -> Iterator[tuple[str, str]]:
    """Each folder and each parameter's value, where more of the URL is left to say which page is meant."""
    parts = parts_of(url)
    for at, folder in enumerate(parts.segments[:-1]):
        yield "/".join(parts.segments[:at]), folder
    for parameter in parts.parameters if len(parts.parameters) > 1 else ():
        name, _, value = parameter.partition("=")
        yield f"{parts.path}?{name}", value
