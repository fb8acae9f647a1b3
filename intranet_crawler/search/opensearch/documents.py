"""The search server's index, and a change to the store as one bulk operation on it."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from intranet_crawler.scope import shares, urls
from intranet_crawler.search.variants import ask_opencc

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
READERS_MAPPING = {"properties": {"readers": _KEYWORD}}


@dataclass(frozen=True, slots=True)
class Operation:
    url: str
    seq: int
    lines: bytes


def index_definition() -> dict[str, Any]:
    """Chinese, Japanese and Korean are indexed as single characters and pairs, which needs no plugin."""
    pairs = ask_opencc()
    simplified = [f"{variant} => {simple}" for variant, simple in zip(pairs[::2], pairs[1::2], strict=True)]

    def analyzer(bigrams: str) -> dict[str, Any]:
        filters = ["cjk_width", "lowercase", "asciifolding", bigrams, "porter_stem"]
        return {"char_filter": ["simplified"], "tokenizer": "standard", "filter": filters}

    analysis = {
        "char_filter": {"simplified": {"type": "mapping", "mappings": simplified}},
        "filter": {"characters_and_pairs": {"type": "cjk_bigram", "output_unigrams": True}},
        # A query uses pairs alone, or 报销 would find every page with 报 or 销.
        "analyzer": {"intranet": analyzer("characters_and_pairs"), "intranet_query": analyzer("cjk_bigram")},
    }
    return {
        "settings": {"analysis": analysis, "auto_expand_replicas": "0-1"},
        # A user's own fields are stored but not indexed, so that no odd value can get a page refused.
        "mappings": {"dynamic": False, "properties": _FIELDS},
    }


def document_id(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()


def operation_for(change: dict[str, Any], store: str, readers: tuple[str, ...]) -> Operation:
    """A page that nobody may find there is a deletion: it may have been public before."""
    url = change["url"]
    address = {"_id": document_id(url)}
    if not readers:
        return Operation(url, change["seq"], _line({"delete": address}))
    document = {name: value for name, value in change.items() if name not in ("links", "published")}
    document |= {name: change[name][:_LONGEST_TEXT] for name in ("text", "main_text")}
    if shares.is_listing(url):  # it names files that its own readers may not open
        document |= {"text": "", "main_text": ""}
    document |= {"site": urls.split(url)[0], "host": urls.origin_of(url).host, "store": store, "readers": readers}
    return Operation(url, change["seq"], _line({"index": address}) + _line(document))


def _line(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace") + b"\n"
