"""What any engine indexes of a page. A change here needs a new VERSION for each."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

from intranet_crawler.documents.document import PageKind
from intranet_crawler.search.main_text import part_text
from intranet_crawler.search.terms import distinct_and_hidden_words, index_terms, short_title_key, title_key
from intranet_crawler.search.variants import Variants, from_pairs
from intranet_crawler.store.searchable import Page

# `text` has all that a page says of itself, its title too. The two `spelt` fields have words that are not stemmed.
SpeltField = Literal["spelt", "title_spelt"]
TextField = Literal["text", "title", "menus", "anchor_text", SpeltField]
KeyField = Literal[
    "page", "group", "server", "content_type", "marks", "url", "places", "exact_title", "title_key", "short_title_key"
]

UNSTEMMED = ("spelt", "title_spelt")
UNDATED = -(2**62)  # before every date

_PATH_DELIMITER = re.compile("[/?&#]")
_MOST_PLACES = 40


class Mark(StrEnum):
    COPY = "copy"
    DEMOTED = "demoted"  # it is not content: a list, a tool page or an earlier version


def key_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def as_typed(title: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split())


class _Field(NamedTuple):
    values: list[str]  # and after them, the words that are hidden in them
    distinct: str  # each word of those once


def texts_of(page: Page, anchor_texts: Sequence[str], variant_pairs: str) -> dict[TextField, list[str]]:
    """Ready for `terms.analyzer`. Each word comes from `text`, so what a pipeline struck from that cannot be found."""
    variants = from_pairs(variant_pairs)
    content = page.content
    name, folders = file_name(page.url), folder_names(page.url)
    # People know a file by its name and its folder, and a web page hardly ever.
    if page.content_type == "text/html":
        titles, hints, address = [page.title], [content.hints], [name, folders]
    else:
        titles, hints, address = [page.title, name], [content.hints, name, folders], []
    headings = tuple(content.headings)
    text, menus = _body(page.title, content.text, content.main_text, headings, tuple(hints), variant_pairs)
    title = _field(titles, variants)
    return {
        "text": text.values,
        "spelt": [text.distinct],
        "title": title.values,
        "title_spelt": [title.distinct],
        "anchor_text": _field(anchor_texts, variants).values,
        "menus": _field(address, variants).values + menus,
    }


@lru_cache(maxsize=4)  # for a page's copies, which come next
def _body(
    title: str, text: str, main_text: str, headings: tuple[str, ...], hints: tuple[str, ...], variant_pairs: str
) -> tuple[_Field, list[str]]:
    """All that a page says of itself, and its menus."""
    variants = from_pairs(variant_pairs)
    main, rest = part_text(text, main_text)
    # Headings are in the main text too, and so count twice. BM25 then weighs a word once, wherever it stands.
    own = _field([title, "\n".join(_still_in(text, headings)), main, *hints], variants)
    return own, [index_terms(rest, variants)] if rest else []


def _field(texts: Iterable[str], variants: Variants) -> _Field:
    values = [index_terms(text, variants) for text in texts if text]
    distinct, hidden = distinct_and_hidden_words(values)
    return _Field(values + hidden, " ".join([distinct, *hidden]))


def keys_of(page: Page, variants: Variants) -> dict[KeyField, Sequence[int | str]]:
    title = title_key(page.title, variants)
    short_titles = [short_title_key(page.title, variants)]
    if page.content_type != "text/html":
        name = file_name(page.url)
        short_titles += [title_key(name, variants), title_key(name.rpartition(".")[0], variants)]
    marks = {
        Mark.COPY: page.original != page.id,
        Mark.DEMOTED: page.kind not in (PageKind.CONTENT, PageKind.LOGIN_FORM),
    }
    return {
        "page": [page.id],
        # Near copies with different titles are editions, or a series, and each is a result.
        "group": [key_of(f"{page.original} {title}")],
        "server": [page.server],
        "content_type": [page.content_type],
        "marks": [mark.value for mark, applies in marks.items() if applies],
        "url": [key_of(page.url)],
        "places": list(map(key_of, _places(page.url))),
        "exact_title": [key_of(as_typed(page.title))],
        "title_key": [key_of(title)],
        "short_title_key": [key_of(short) for short in short_titles if short],
    }


def columns_of(page: Page) -> dict[str, Sequence[int | str]]:
    """What pages are filtered and sorted by, besides their keys."""
    return {
        "permission": [page.permission.id],
        "modified": [UNDATED if page.modified_at is None else int(page.modified_at)],
        "title_length": [len(page.title)],
        "is_original": [int(page.original == page.id)],
    }


def file_name(url: str) -> str:
    """Empty where the URL ends in no name with an ending. A member of an archive has its own."""
    parts = urlsplit(url)
    name = unquote(parts.fragment or parts.path).rpartition("/")[2]
    return name if "." in name else ""


def folder_names(url: str) -> str:
    """Those of a member include its archive."""
    parts = urlsplit(url)
    path = f"{parts.path}/{parts.fragment}" if parts.fragment else parts.path
    return unquote(path.rpartition("/")[0]).strip("/")


def _still_in(text: str, headings: Sequence[str]) -> list[str]:
    kept, position = [], 0
    for heading in headings:
        # Headings come in the text's order, so one pass over it finds them all.
        found = text.find(heading, position)
        if found >= 0:
            kept.append(heading)
            position = found
    return kept


def _places(url: str) -> set[str]:
    """The URLs that take this one in, by the rule of Target.names_path."""
    places = {url}
    path_start = url.index("/", url.index("//") + 2)
    for delimiter in list(_PATH_DELIMITER.finditer(url, path_start + 1))[:_MOST_PLACES]:
        places.add(url[: delimiter.start()])
        if delimiter[0] == "/":
            places.add(url[: delimiter.end()])
    return places
