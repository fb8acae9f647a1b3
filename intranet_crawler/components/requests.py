"""Between Scrapy's requests and the frontier's plain data."""

import base64
import json
import re
import uuid
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from scrapy import Request, Spider
from scrapy.utils.request import fingerprint, request_from_dict

from intranet_crawler.components.visit import PARENT, VISIT, Visit
from intranet_crawler.credentials import is_credential, may_hold_a_secret
from intranet_crawler.frontier.messages import AS_GET, Follow, Lease
from intranet_crawler.scope import urls
from intranet_crawler.states import Role

# The frontier keeps these itself, or they belong to one download.
_NOT_KEPT = frozenset(
    {VISIT, PARENT, "verbatim_url", "link_text", "depth", "download_latency", "download_slot", "is_start_request"}
)
_ATTRIBUTES = ("method", "headers", "body", "cookies", "encoding", "flags", "cb_kwargs", "callback", "errback")
_MOST_IN_MEMORY = 200_000
_PACKED_ETAG = re.compile(r'(.*)-(?:gzip|br|deflate)"')


class RequestCodec:
    """A plain link is stored as its URL alone. What more a user's request has is kept as JSON, never pickled."""

    def __init__(self, spider: Spider, rule_request: Callable[[str], Request]) -> None:
        self._spider = spider
        self._rule_request = rule_request
        self._plain = rule_request("http://localhost/")
        self._in_memory: dict[str, Request] = {}  # as in Scrapy, what cannot be stored lasts for this run
        self._run = uuid.uuid4()

    def to_follow(self, request: Request, *, is_start: bool = False) -> Follow:
        url = request.url if request.meta.get("verbatim_url") else urls.normalize(request.url) or request.url
        follow = Follow(url, priority=request.priority)
        # A URL's normal form has no fragment, so one gives these requests rows of their own.
        if request.dont_filter and not is_start:
            follow.url, follow.role = f"{url}#{uuid.uuid4().hex}", Role.REQUEST
        elif request.method != "GET" or request.body:
            follow.url, follow.role = f"{url}#{fingerprint(request).hex()}", Role.REQUEST
        meta = {key: value for key, value in request.meta.items() if key not in _NOT_KEPT}
        if meta != {"rule": 0} or any(getattr(request, name) != getattr(self._plain, name) for name in _ATTRIBUTES):
            follow.request = self._encode(request, meta, follow.url)
        return follow

    def to_request(self, visit: Visit) -> Request:
        """Raises LookupError for a request that was kept in the memory of another process."""
        lease = visit.lease
        if lease.request:
            request = self._decode(lease.request, visit.url)
            if lease.role == Role.REQUEST and lease.url.endswith(AS_GET) and request.method != "HEAD":
                request = request.replace(method="GET", body=b"")
                request.headers.pop("Content-Type", None)
        elif lease.depth == 0:  # a start page goes to parse_start_url, and its links are always followed
            request = Request(visit.url, meta={"verbatim_url": True})
        else:
            request = self._rule_request(visit.url)
        request.meta[VISIT], request.meta["depth"] = visit, lease.depth
        if lease.role == Role.ROBOTS:
            request.meta["dont_cache"] = True  # Scrapy's cache would keep an owner's old rules for ever
        if lease.referrer and lease.referrer.startswith(urls.split(lease.url)[0] + "/"):
            request.headers.setdefault("Referer", lease.referrer.partition("#")[0])
        if lease.validators and lease.validators.etag:
            request.headers["If-None-Match"] = _etags(lease.validators.etag).encode("latin-1")
        if lease.validators and lease.validators.last_modified:
            request.headers["If-Modified-Since"] = lease.validators.last_modified.encode("latin-1")
        return request

    def forget(self, lease: Lease) -> None:
        """After its last try. A page's request is kept, since a later visit asks for the page again."""
        if lease.role == Role.REQUEST and lease.request and isinstance(token := json.loads(lease.request), str):
            self._in_memory.pop(token, None)

    def _encode(self, request: Request, meta: dict[str, Any], url: str) -> str:
        if "link_text" in request.meta:
            meta["link_text"] = request.meta["link_text"]
        try:
            fields = request.to_dict(spider=self._spider) | {"meta": meta, "url": None, "dont_filter": False}
            fields["body"] = base64.b64encode(request.body).decode()
            fields["headers"] = {k.decode(): [v.decode("latin-1") for v in vs] for k, vs in request.headers.items()}
            encoded = json.dumps(fields)
            # Credentials stay out of the store and Redis, and JSON would turn a tuple into a list.
            if not _holds_a_secret(request, fields) and (json.loads(encoded) == fields):
                return encoded
        except (TypeError, ValueError):
            pass
        token = uuid.uuid5(self._run, url).hex  # each visit's request takes the place of the last one's
        self._in_memory.pop(token, None)
        self._in_memory[token] = request.replace(meta=meta)
        if len(self._in_memory) > _MOST_IN_MEMORY:
            del self._in_memory[next(iter(self._in_memory))]
        return json.dumps(token)

    def _decode(self, encoded: str, url: str) -> Request:
        fields = json.loads(encoded)
        if isinstance(fields, str):
            first = self._in_memory[fields]
            request = first.replace(url=url, meta={**first.meta, "verbatim_url": True})
            return without_credentials(request, first_url=first.url)
        fields["url"], fields["body"] = url, base64.b64decode(fields["body"])
        fields["headers"] = {k: [v.encode("latin-1") for v in vs] for k, vs in fields["headers"].items()}
        fields["meta"]["verbatim_url"] = True
        try:
            return request_from_dict(fields, spider=self._spider)
        except ValueError as error:
            raise LookupError(str(error)) from None


def without_credentials(request: Request, first_url: str) -> Request:
    """They stay behind where a redirect has led to another server."""
    if (urls.resolve(first_url) or "").startswith(urls.split(request.url)[0] + "/"):
        return request
    request = request.replace(cookies={})
    for name in list(request.headers):
        if is_credential(name.decode("latin-1")) and not name.startswith(b"Proxy-"):
            del request.headers[name]
    return request


def _etags(etag: str) -> str:
    """Apache adds to the tag of what it compresses, and then knows only the plain one."""
    plain = _PACKED_ETAG.fullmatch(etag)
    return f'{etag}, {plain[1]}"' if plain else etag


def _holds_a_secret(request: Request, fields: dict[str, Any]) -> bool:
    meta = {key: value for key, value in fields["meta"].items() if key != "link_text"}
    texts = [json.dumps([meta, fields["cb_kwargs"], list(fields["headers"])]), unquote(request.body.decode("latin-1"))]
    return bool(request.cookies) or any(map(may_hold_a_secret, texts))
