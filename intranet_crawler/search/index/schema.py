"""The index's fields, and a page as one of its entries."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import tantivy

from intranet_crawler.search.fields import fields_of
from intranet_crawler.search.terms import index_terms, short_title_key, title_key
from intranet_crawler.search.variants import Variants
from intranet_crawler.store.searchable import LinkText, Page

VERSION = 1  # raise it with any change to what is indexed, or how; every index is then built again
ANALYZER = "intranet"
TEXT_FIELDS = ("title", "headings", "main", "rest", "link_text")
ANYONE = ""  # in the audience of every page, for those who see everything

_PATH_DELIMITER = re.compile("[/?&#]")
_MOST_PLACES = 40


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in TEXT_FIELDS:
        builder.add_text_field(name, tokenizer_name=ANALYZER)
    builder.add_text_field("audience", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("content_type", fast=True, tokenizer_name="raw", index_option="basic")
    for name in ("page", "original", "server", "is_copy"):
        builder.add_integer_field(name, indexed=True, fast=True)
    # Each of these holds keys: of its URL, of the folders above that, of the pages that lend it link text, of titles.
    for name in ("url", "places", "lenders", "exact_title", "title_key", "short_title_key"):
        builder.add_integer_field(name, indexed=True)
    builder.add_integer_field("link_text_key", fast=True)
    # The binding has no payload for a commit, so one entry holds the index's own state.
    builder.add_integer_field("is_state", indexed=True)
    builder.add_bytes_field("state", stored=True)
    return builder.build()


def key_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def link_text_key(link_texts: Sequence[LinkText]) -> int:
    return key_of(repr(list(map(tuple, link_texts))))


def as_typed(title: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split())


def entry_of(page: Page, link_texts: Sequence[LinkText], variants: Variants) -> tantivy.Document:
    entry = tantivy.Document()
    content = page.content
    for name, text in fields_of(page.title, content.text, content.main_text, content.headings)._asdict().items():
        entry.add_text(name, index_terms(text, variants))
    for link in link_texts:
        entry.add_text("link_text", index_terms(link.text, variants))
        entry.add_integer("lenders", key_of(link.source))
    entry.add_integer("link_text_key", link_text_key(link_texts))

    for group in (ANYONE, *page.access.audience):
        entry.add_text("audience", group)
    entry.add_text("content_type", page.content_type)
    entry.add_integer("page", page.id)
    entry.add_integer("original", page.original)
    entry.add_integer("is_copy", int(page.original != page.id))
    entry.add_integer("server", page.server)
    entry.add_integer("url", key_of(page.url))
    for place in _places(page.url):
        entry.add_integer("places", key_of(place))

    entry.add_integer("exact_title", key_of(as_typed(page.title)))
    entry.add_integer("title_key", key_of(title_key(page.title, variants)))
    if short := short_title_key(page.title, variants):
        entry.add_integer("short_title_key", key_of(short))
    return entry


def _places(url: str) -> set[str]:
    """The URLs that take this one in, by the rule of Target.names_path."""
    places = {url}
    path_start = url.index("/", url.index("//") + 2)
    for delimiter in list(_PATH_DELIMITER.finditer(url, path_start + 1))[:_MOST_PLACES]:
        places.add(url[: delimiter.start()])
        if delimiter[0] == "/":
            places.add(url[: delimiter.end()])
    return places
