"""The index's fields, and a page as one of its entries."""

from collections.abc import Sequence
from functools import cache

import tantivy

from intranet_crawler.search.fields import UNSTEMMED, columns_of, key_of, keys_of, texts_of
from intranet_crawler.search.variants import from_pairs
from intranet_crawler.store.searchable import LinkText, Page

VERSION = 10  # raise it with any change to what is indexed, or how; every index is then built again
STEMMED = "intranet"
AS_SPELT = "intranet_as_spelt"
EVERY_PAGE = "page"  # a mark that only the entry with the index's state lacks


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("text", "menus", "title", "anchor_text"):
        builder.add_text_field(name, tokenizer_name=STEMMED)
    for name in UNSTEMMED:
        builder.add_text_field(name, tokenizer_name=AS_SPELT, index_option="basic")
    builder.add_text_field("marks", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("content_type", tokenizer_name="raw", index_option="basic", fast=True)
    for name in ("page", "group", "server", "permission"):
        builder.add_integer_field(name, indexed=True, fast=True)
    for name in ("url", "places", "anchor_sources", "exact_title", "title_key", "short_title_key"):
        builder.add_integer_field(name, indexed=True)
    for name in ("anchors_key", "type_key", "modified", "title_length", "is_original"):
        builder.add_integer_field(name, fast=True)
    # The binding has no payload for a commit, so one entry holds the index's own state.
    builder.add_integer_field("is_state", indexed=True)
    builder.add_bytes_field("state", stored=True)
    return builder.build()


def entry_of(page: Page, anchors: Sequence[LinkText], variant_pairs: str) -> tantivy.Document:
    values: dict[str, Sequence[int | str]] = {
        "anchor_sources": [key_of(anchor.source) for anchor in anchors],
        "anchors_key": [anchors_key(anchors)],
        "type_key": [key_of(page.content_type)],
        **columns_of(page),
    }
    values.update(texts_of(page, [anchor.text for anchor in anchors], variant_pairs).items())
    values.update(keys_of(page, from_pairs(variant_pairs)).items())
    values["marks"] = [*values["marks"], EVERY_PAGE]
    return tantivy.Document(**values)


def anchors_key(anchors: Sequence[LinkText]) -> int:
    """An entry's anchor text is out of date when this has changed."""
    return key_of(repr(anchors))
