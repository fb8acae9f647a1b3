"""The index's fields, and a page as one of its entries."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from enum import StrEnum
from functools import cache

import tantivy

from intranet_crawler.documents.document import PageKind
from intranet_crawler.search.fields import fields_of, file_name
from intranet_crawler.search.index.relations import Relations
from intranet_crawler.search.terms import index_terms, joined_words, short_title_key, title_key
from intranet_crawler.search.variants import Variants
from intranet_crawler.store.searchable import LinkText, Page

VERSION = 6  # raise it with any change to what is indexed, or how; every index is then built again
STEMMED = "intranet"
AS_SPELT = "intranet_as_spelt"
UNDATED = -(2**62)  # before every date

_PATH_DELIMITER = re.compile("[/?&#]")
_MOST_PLACES = 40


class Mark(StrEnum):
    PAGE = "page"  # every entry that has words
    REPLICA = "replica"  # it has none; see relations.py
    COPY = "copy"
    LESSER = "lesser"  # a list, or a page's history


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    # `text` has all that a page says of itself, its title too. `rest` has its menus.
    for name in ("text", "rest", "title", "link_text"):
        builder.add_text_field(name, tokenizer_name=STEMMED)
    builder.add_text_field("title_as_spelt", tokenizer_name=AS_SPELT, index_option="basic")
    builder.add_text_field("marks", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("permission", indexed=True)
    builder.add_text_field("content_type", tokenizer_name="raw", index_option="basic", fast=True)
    for name in ("page", "words_at", "group", "server"):
        builder.add_integer_field(name, indexed=True, fast=True)
    # Each of these holds keys: of its URL, of the folders above that, of the pages that it depends on, of titles.
    for name in ("url", "places", "lenders", "exact_title", "title_key", "short_title_key"):
        builder.add_integer_field(name, indexed=True)
    for name in ("relations_key", "type_key", "modified", "title_length", "is_original"):
        builder.add_integer_field(name, fast=True)
    # The binding has no payload for a commit, so one entry holds the index's own state.
    builder.add_integer_field("is_state", indexed=True)
    builder.add_bytes_field("state", stored=True)
    return builder.build()


def key_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def as_typed(title: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", title).casefold().split())


def entry_of(page: Page, relations: Relations, variants: Variants) -> tantivy.Document:
    entry = tantivy.Document()
    key = title_key(page.title, variants)
    if relations.words_at == page.id:
        entry.add_text("marks", Mark.PAGE.value)
        _add_words(entry, page, relations.link_texts, variants)
        _add_titles(entry, page, key, variants)
    else:
        entry.add_text("marks", Mark.REPLICA.value)
    _add_facts(entry, page)
    # Near copies with different titles are editions, or a series, and each is a result.
    entry.add_integer("group", key_of(f"{page.original} {key}"))
    entry.add_integer("words_at", relations.words_at)
    for url in relations.lenders:
        entry.add_integer("lenders", key_of(url))
    entry.add_integer("relations_key", key_of(relations.summary))
    return entry


def _add_words(entry: tantivy.Document, page: Page, link_texts: Sequence[LinkText], variants: Variants) -> None:
    content = page.content
    fields = fields_of(content.text, content.main_text, content.headings)
    names = [page.title]
    rest = [fields.rest]
    # People know a file by its name, and a web page hardly ever.
    (rest if page.content_type == "text/html" else names).append(file_name(page.url))
    texts = {
        # Headings are in the main text too, and so count twice. BM25 then weighs a word once, wherever it stands.
        "text": [*names, fields.headings, fields.main, content.hints],
        "rest": rest,
        "title": names,
        "link_text": [link.text for link in link_texts],
    }
    for field in ("text", "title", "link_text"):
        # "Wi-Fi" is found as "wifi" too.
        texts[field].append(" ".join(map("".join, joined_words(" ".join(texts[field])))))
    for field, values in texts.items():
        for value in filter(None, values):
            entry.add_text(field, index_terms(value, variants))


def _add_titles(entry: tantivy.Document, page: Page, key: str, variants: Variants) -> None:
    entry.add_text("title_as_spelt", index_terms(page.title, variants))
    entry.add_integer("title_length", len(page.title))
    entry.add_integer("exact_title", key_of(as_typed(page.title)))
    entry.add_integer("title_key", key_of(key))
    short_keys = [short_title_key(page.title, variants)]
    if page.content_type != "text/html":
        name = file_name(page.url)
        short_keys += [title_key(name, variants), title_key(name.rpartition(".")[0], variants)]
    for short in filter(None, short_keys):
        entry.add_integer("short_title_key", key_of(short))


def _add_facts(entry: tantivy.Document, page: Page) -> None:
    marks = {
        Mark.COPY: page.original != page.id,
        Mark.LESSER: page.kind in (PageKind.LIST, PageKind.HISTORY),
    }
    for mark, applies in marks.items():
        if applies:
            entry.add_text("marks", mark.value)
    entry.add_integer("permission", page.permission.id)
    entry.add_text("content_type", page.content_type)
    entry.add_integer("type_key", key_of(page.content_type))
    entry.add_integer("modified", UNDATED if page.modified_at is None else int(page.modified_at))
    entry.add_integer("page", page.id)
    entry.add_integer("is_original", int(page.original == page.id))
    entry.add_integer("server", page.server)
    entry.add_integer("url", key_of(page.url))
    for place in _places(page.url):
        entry.add_integer("places", key_of(place))


def _places(url: str) -> set[str]:
    """The URLs that take this one in, by the rule of Target.names_path."""
    places = {url}
    path_start = url.index("/", url.index("//") + 2)
    for delimiter in list(_PATH_DELIMITER.finditer(url, path_start + 1))[:_MOST_PLACES]:
        places.add(url[: delimiter.start()])
        if delimiter[0] == "/":
            places.add(url[: delimiter.end()])
    return places
