"""The few calls that OpenSearch and Elasticsearch share, over plain HTTP."""

import json
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlencode

import aiohttp

from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.errors import FatalError, StoreError
from intranet_crawler.search.engine import TooManyClausesError
from intranet_crawler.search.fields import key_of

Json = dict[str, Any]

MOST_HITS = 10_000  # in one answer

_TIMEOUT = aiohttp.ClientTimeout(total=60, sock_connect=5)
_HINTS = {
    401: "check INTRANET_OPENSEARCH_USER and INTRANET_OPENSEARCH_PASSWORD_ENV",
    403: "check the user's permissions on INDEX, INDEX-positions and, for sign-in, INDEX-sign-in",
}
_CHECK_URL = "check that INTRANET_OPENSEARCH_URL is the server's own address, without an index's name"
_CHECK_SCHEME = "check whether INTRANET_OPENSEARCH_URL should start with http:// or https://"


class SearchServerError(FatalError):
    """The search server cannot be used now. Nothing is lost: the feed goes on later from where it was."""


class MissingIndexError(StoreError):
    """The server answers, but has no index to search. Waiting does not mend that."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: Json


class SearchServer:
    def __init__(self, settings: SearchSettings) -> None:
        self._settings = settings
        self._session = aiohttp.ClientSession(
            timeout=_TIMEOUT,
            connector=aiohttp.TCPConnector(ssl=settings.trust or True),
            headers={"Authorization": settings.authorization} if settings.authorization else None,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._session.close()

    async def call(self, method: str, path: str, body: object = None, *, accept: tuple[int, ...] = ()) -> Reply:
        """Bytes are sent as JSON lines. An error status that is not in `accept` raises."""
        lines = isinstance(body, bytes)
        try:
            async with self._session.request(
                method,
                self._settings.url + path,
                data=body if lines or body is None else json.dumps(body),
                headers={"Content-Type": "application/x-ndjson" if lines else "application/json"},
                allow_redirects=False,  # pages and the password go only where the user said
            ) as response:
                status, content = response.status, await response.read()
        except aiohttp.ClientConnectorCertificateError as error:
            raise self.error(f"is not trusted ({error.certificate_error}); set INTRANET_OPENSEARCH_CA_FILE") from None
        except (aiohttp.ClientSSLError, aiohttp.ServerDisconnectedError, aiohttp.ClientResponseError) as error:
            raise self.error(f"does not answer ({error}); {_CHECK_SCHEME}") from None
        except (aiohttp.ClientError, OSError) as error:
            raise self.error(f"does not answer ({str(error) or 'timed out'})") from None
        answer = _json_object(content)
        is_astray = _is_astray(status, answer)
        if status >= 300 and (is_astray or status not in accept):
            hint = _CHECK_URL if is_astray else _HINTS.get(status)
            details = [f"answered {status}", reason_of(answer or {}), hint]
            raise self.error(": ".join(filter(None, details)))
        if answer is None and status < 300:
            raise self.error("is not a search server: its answer is not JSON")
        return Reply(status, answer or {})

    async def search(self, index: str, body: Json, **parameters: str) -> Json:
        """An answer from only some of the shards would pass for the truth, so it is an error."""
        path = f"/{index}/_search?{urlencode({'allow_partial_search_results': 'false', **parameters})}"
        reply = await self.call("POST", path, {"track_total_hits": False} | body, accept=(400, 404, 500))
        if reply.status < 300 and "hits" in reply.body:
            return reply.body
        if "maxClauseCount" in str(reply.body):
            raise TooManyClausesError("the search server refuses a query with so many clauses")
        if "index_not_found" in reason_of(reply.body):
            raise MissingIndexError(f"there is no index {index}; a crawl or `export opensearch` makes it")
        raise self.error(f"answered {reply.status} to a search: {reason_of(reply.body) or 'it is no search server'}")

    async def rows(self, index: str, query: Json, columns: list[Any], limit: int) -> list[list[Any]]:
        """The values by which the first hits are sorted. They come without any document being read."""
        body = {"query": query, "sort": columns, "stored_fields": "_none_"}
        replicas = str(key_of(json.dumps(query)))  # always the same for one query, since their scores differ a little
        rows: list[list[Any]] = []
        while len(rows) < limit:
            size = min(limit - len(rows), MOST_HITS)
            further = {"search_after": rows[-1]} if rows else {}
            hits = (await self.search(index, body | further | {"size": size}, preference=replicas))["hits"]["hits"]
            rows += (hit["sort"] for hit in hits)
            if len(hits) < size:
                break
        return rows

    def error(self, what: str) -> SearchServerError:
        return SearchServerError(f"{self._settings.url} {what}")


def reason_of(answer: Json) -> str:
    """The server's own words for a failed call or bulk item."""
    error = answer.get("error") or ""
    if isinstance(error, dict) and error.get("root_cause"):
        error = error["root_cause"][0]
    return (f"{error.get('type')}: {error.get('reason')}" if isinstance(error, dict) else str(error))[:300]


def _is_astray(status: int, answer: Json | None) -> bool:
    """Whether a failed call has missed the API. A proxy before it may refuse a call, or report an outage, in HTML."""
    if answer is None:
        return 300 <= status < 400 or status in (400, 404, 405, 501)
    return reason_of(answer).startswith(("no handler found", "Incorrect HTTP method"))


def _json_object(content: bytes) -> Json | None:
    try:
        answer = json.loads(content)
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None
