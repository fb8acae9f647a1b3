"""The work of storing a page that needs no store. Readers do it, because the store's process is the bottleneck."""

import zlib
from functools import lru_cache

from msgspec import Struct

from intranet_crawler.documents.content import Content, pack
from intranet_crawler.search import variants
from intranet_crawler.search.fields import fields_of
from intranet_crawler.search.terms import has_cjk, index_terms, short_title_key, title_key


class Terms(Struct, array_like=True):
    """What the search index holds of one page."""

    fields: list[bytes]  # UTF-8, which SQLite takes as it is
    title_key: str
    short_title_key: str | None
    variants: int  # identifies the table of Han variants that was used; 0 where the page needs none


class Prepared(Struct, array_like=True):
    packed: bytes
    terms: Terms | None  # left out for a copy, which can nearly always share its original's


def prepare(title: str, content: Content) -> Prepared:
    pairs = variants.ask_opencc() if has_cjk(title) or has_cjk(content.text) else ""
    return Prepared(pack(content), terms_of(title, content, pairs))


def terms_of(title: str, content: Content, pairs: str) -> Terms:
    table = variants.from_pairs(pairs)
    fields = fields_of(title, content.text, content.main_text, content.headings)
    encoded = [index_terms(field, table).encode(errors="ignore") for field in fields]
    return Terms(encoded, title_key(title, table), short_title_key(title, table), variants_id(pairs))


@lru_cache(maxsize=4)
def variants_id(pairs: str) -> int:
    return zlib.crc32(pairs.encode())
