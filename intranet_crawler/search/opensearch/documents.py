"""The search server's index, and a page as one of its documents.

A document is the page's record, for other applications, and an object with what our own search needs. The terms in
that are made here, as the built-in index makes them, and the server only parts them at spaces.
"""

import hashlib
import json
from collections.abc import Container, Iterable
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from intranet_crawler.access.permission import PRIVATE
from intranet_crawler.documents.content import Content
from intranet_crawler.documents.document import PageKind
from intranet_crawler.documents.positions import Position, cut_at
from intranet_crawler.scope import paths, urls
from intranet_crawler.search.fields import UNSTEMMED, columns_of, key_of, keys_of, texts_of
from intranet_crawler.search.opensearch.server import Json
from intranet_crawler.search.terms import analyzer, title_key
from intranet_crawler.search.variants import ask_opencc, from_pairs
from intranet_crawler.store.records import Record
from intranet_crawler.store.searchable import LinkText, Page

VERSION = 1  # raise it with any change to what is indexed, or how; every store then sends its pages again

_OURS = "intranet"
_MOST_VALUES = 65_536  # in one `terms` query
_LONGEST_TEXT = 1_000_000  # characters; the servers refuse to highlight more

_TEXT = {"type": "text", "analyzer": "intranet", "search_analyzer": "intranet_query"}
_KEYWORD = {"type": "keyword", "ignore_above": 8191}  # a term holds 32,766 bytes at most
_KEYWORD_FIELDS = ("url", "site", "host", "store", "content_type", "language", "referrer", "access", "tls")
_FIELDS = {
    **dict.fromkeys([*_KEYWORD_FIELDS, "content_hash", "duplicate_of", "container", "readers"], _KEYWORD),
    **dict.fromkeys(["title", "text", "main_text"], _TEXT),
    "status": {"type": "short"},
    "depth": {"type": "integer"},
    "score": {"type": "float"},
    "seq": {"type": "long"},
    "fetched_at": {"type": "date"},
    "modified_at": {"type": "date"},
}
_TERMS = {"type": "text", "analyzer": "whitespace"}  # an index that is open takes no new analyzer
_KEY = {"type": "keyword", "doc_values": False}
_NUMBER = {"type": "long"}
_LOOKED_UP = "version store permission url address redirects places folded_places anchor_sources anchor_places"
_TITLE_KEYS = "exact_title title_key short_title_key"
_COLUMNS = "record page group server modified title_length is_original ties_key"
_OUR_FIELDS = {
    **dict.fromkeys(["text", "title", "menus", "anchor_text"], _TERMS),
    **dict.fromkeys(UNSTEMMED, _TERMS | {"index_options": "docs", "norms": False}),
    **dict.fromkeys(f"{_LOOKED_UP} {_TITLE_KEYS}".split(), _KEY),
    **dict.fromkeys(_COLUMNS.split(), _NUMBER),
    **dict.fromkeys(["content_type", "marks"], _KEYWORD),
}
# Any index gets these, whether an earlier release or a user made it.
ADDED_MAPPING = {"properties": {_OURS: {"dynamic": False, "properties": _OUR_FIELDS}}}
READERS_MAPPING = {"properties": {"readers": _KEYWORD}}
PAGE_SOURCE = ["url", "store", "title", "text", "main_text", "content_type", "language", "fetched_at", "modified_at"]
PAGE_SOURCE += ["page_kind", "noarchive", "container", f"{_OURS}.hints", f"{_OURS}.positions", f"{_OURS}.nosnippet"]


class Ties(NamedTuple):
    """What a document has from other records than its own, and so can change without it."""

    anchors: list[LinkText]
    redirects: list[str]  # the URLs that lead to it
    original_hash: str | None

    @property
    def key(self) -> int:
        return key_of(repr(self))


class Update(NamedTuple):
    """A page to send."""

    record: Record
    page: Page
    ties: Ties


class Operation(NamedTuple):
    url: str
    lines: bytes


def field(name: str) -> str:
    return f"{_OURS}.{name}"


def any_value(name: str, values: Iterable[int | str]) -> Json:
    listed = list(values)
    if len(listed) <= _MOST_VALUES:
        return {"terms": {field(name): listed}}
    return {"bool": {"should": [any_value(name, listed[::2]), any_value(name, listed[1::2])]}}


def ascending(name: str) -> Json:
    return {field(name): {"order": "asc", "unmapped_type": "long"}}


def descending(name: str) -> Json:
    return {field(name): {"order": "desc", "unmapped_type": "long"}}


def address_key(url: str) -> int:
    return key_of(urls.identity(url))


def place_key(origin: str, folded_place: str) -> int:
    return key_of(f"{origin} {folded_place}")


def index_definition() -> Json:
    """Chinese, Japanese and Korean are indexed as single characters and pairs, which needs no plugin."""
    pairs = ask_opencc()
    simplified = [f"{variant} => {simple}" for variant, simple in zip(pairs[::2], pairs[1::2], strict=True)]

    def with_bigrams(bigrams: str) -> Json:
        filters = ["cjk_width", "lowercase", "asciifolding", bigrams, "porter_stem"]
        return {"char_filter": ["simplified"], "tokenizer": "standard", "filter": filters}

    analysis = {
        "char_filter": {"simplified": {"type": "mapping", "mappings": simplified}},
        "filter": {"characters_and_pairs": {"type": "cjk_bigram", "output_unigrams": True}},
        # A query uses pairs alone, or 报销 would find every page with 报 or 销.
        "analyzer": {"intranet": with_bigrams("characters_and_pairs"), "intranet_query": with_bigrams("cjk_bigram")},
    }
    return {
        "settings": {"analysis": analysis, "auto_expand_replicas": "0-1"},
        # A user's own fields are stored but not indexed, so that no odd value can get a page refused.
        "mappings": {"dynamic": False, "properties": _FIELDS},
    }


def document_id(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()


def deletion(url: str) -> Operation:
    return Operation(url, _line({"delete": {"_id": document_id(url)}}))


def indexing(update: Update, store: str, variant_pairs: str) -> Operation:
    record, page, ties = update
    whole = page.content  # a folder on a share has none: it names files that its own readers may not open
    text, main_text = whole.text[:_LONGEST_TEXT], whole.main_text[:_LONGEST_TEXT]
    content = replace(whole, text=text, main_text=main_text, positions=cut_at(whole.positions, len(text)))
    document = {name: value for name, value in record.items() if name not in ("links", "published")}
    document |= {"text": text, "main_text": main_text, "store": store, "readers": sorted(page.permission.audience)}
    document |= {"site": urls.split(page.url)[0], "host": urls.origin_of(page.url).host}
    document[_OURS] = {"version": VERSION}
    if not page.is_mere_login_form:
        document[_OURS] |= _for_our_search(page._replace(content=content), ties, store, variant_pairs)
    return Operation(page.url, _line({"index": {"_id": document_id(page.url)}}) + _line(document))


def _for_our_search(page: Page, ties: Ties, store: str, variant_pairs: str) -> Json:
    variants = from_pairs(variant_pairs)
    # By their content, copies fold across stores too. Pages with no text are all alike, and are no copies.
    original = ties.original_hash if page.content.main_text else page.url
    fields: Json = {**columns_of(page), **{str(name): keys for name, keys in keys_of(page, variants).items()}}
    for name, texts in texts_of(page, [anchor.text for anchor in ties.anchors], variant_pairs).items():
        fields[name] = [" ".join(analyzer(stems=name not in UNSTEMMED).analyze(text)) for text in texts]
    return fields | {
        "store": key_of(store),
        "record": page.id,
        "page": key_of(page.url),
        "group": key_of(f"{original} {title_key(page.title, variants)}"),
        "server": key_of(urls.split(page.url)[0]),
        "address": address_key(page.url),
        "redirects": list(map(address_key, ties.redirects)),
        "folded_places": _places_around([page.url]),
        "anchor_sources": [key_of(anchor.source) for anchor in ties.anchors],
        "anchor_places": _places_around(anchor.source for anchor in ties.anchors),
        "ties_key": ties.key,
        "nosnippet": not page.is_quotable,
        "hints": page.content.hints,
        "positions": msgspec.json.encode(page.content.positions).decode(),
    }


def _places_around(pages: Iterable[str]) -> list[int]:
    """Every place whose restriction would cover one of these URLs."""
    keys = set()
    for url in pages:
        origin = urls.split(url)[0]
        path = urls.split(urls.identity(url))[1]
        keys |= {place_key(origin, place) for place in paths.keys_around(path)}
    return sorted(keys)


def page_of(source: Json, asleep: Container[tuple[str, str]]) -> Page:
    """From the fields in PAGE_SOURCE. `asleep` has stores with origins."""
    url, ours = source["url"], source[_OURS]
    origin = urls.split(url)[0]
    positions = msgspec.json.decode(ours["positions"], type=list[Position])
    return Page(
        id=key_of(url),
        url=url,
        server=key_of(origin),
        original=key_of(url),
        permission=PRIVATE,  # the viewer's filter has let it through, and nothing else may go by this
        title=source["title"],
        content=Content(source["text"], source["main_text"], hints=ours["hints"], positions=positions),
        content_type=source["content_type"],
        language=source["language"],
        fetched_at=_seconds(source["fetched_at"]),
        modified_at=_seconds(source["modified_at"]) if source["modified_at"] else None,
        kind=PageKind(source["page_kind"]),
        container=source["container"],
        is_archivable=source["noarchive"] is False,
        is_quotable=not ours.get("nosnippet"),
        is_reachable=(source["store"], origin) not in asleep,
    )


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()


def _line(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace") + b"\n"
