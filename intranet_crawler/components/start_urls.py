"""An entry of scrapy-redis's list of start URLs, as a request for the frontier."""

from typing import Any
from urllib.parse import urlencode

import msgspec
from scrapy import Request

from intranet_crawler.components.requests import RequestCodec
from intranet_crawler.frontier.messages import Follow
from intranet_crawler.scope import urls
from intranet_crawler.scope.schemes import SCHEMES_IN_WORDS


def start_follow(entry: bytes, codec: RequestCodec) -> Follow:
    """A URL, or scrapy-redis's JSON: `url`, and perhaps `method`, `meta` and the fields of a form."""
    text = entry.decode().strip()
    fields = msgspec.json.decode(text, type=dict[str, Any]) if text.startswith("{") else {"url": text}
    given, method = fields.pop("url", None), str(fields.pop("method", "GET")).upper()
    meta: Any = fields.pop("meta", {})
    url = urls.normalize(given) if isinstance(given, str) else None
    if not (url and url.startswith(urls.FETCHABLE)):
        raise ValueError(f"it has no {SCHEMES_IN_WORDS} URL")
    if not (isinstance(meta, dict) and method.isascii() and method.isalpha()) or "proxy" in meta:
        raise ValueError(f"{url}: method must be one word, and meta an object with no proxy")
    form = urlencode(fields, doseq=True)
    if method != "GET":
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        return codec.to_follow(Request(url, method=method, headers=headers, body=form, meta=meta), is_start=True)
    if form:
        url = urls.normalize(f"{url.partition('?')[0]}?{form}") or url
    return codec.to_follow(Request(url, meta=meta), is_start=True) if meta else Follow(url)
