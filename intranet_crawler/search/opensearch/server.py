"""The few calls that OpenSearch and Elasticsearch share, over plain HTTP."""

import json
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Self

import aiohttp

from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.errors import FatalError

_TIMEOUT = aiohttp.ClientTimeout(total=60, sock_connect=5)
_HINTS = {
    401: "check INTRANET_OPENSEARCH_USER and INTRANET_OPENSEARCH_PASSWORD_ENV",
    403: "check that the user may create and write the index",
}


class SearchServerError(FatalError):
    """The search server cannot be used now. Nothing is lost: the feed goes on later from where it was."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: dict[str, Any]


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

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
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
        except (aiohttp.ClientError, OSError) as error:
            raise self.error(f"does not answer ({str(error) or 'timed out'})") from None
        answer = _json_object(content)
        if status >= 300 and status not in accept:
            details = [f"answered {status}", reason_of(answer or {}), _HINTS.get(status)]
            raise self.error(": ".join(filter(None, details)))
        if answer is None and status < 300:
            raise self.error("is not a search server: its answer is not JSON")
        return Reply(status, answer or {})

    def error(self, what: str) -> SearchServerError:
        return SearchServerError(f"{self._settings.url} {what}")


def reason_of(answer: dict[str, Any]) -> str:
    """The server's own words for a failed call or bulk item."""
    error = answer.get("error") or ""
    return (f"{error.get('type')}: {error.get('reason')}" if isinstance(error, dict) else str(error))[:300]


def _json_object(content: bytes) -> dict[str, Any] | None:
    try:
        answer = json.loads(content)
    except ValueError:
        return None
    return answer if isinstance(answer, dict) else None
