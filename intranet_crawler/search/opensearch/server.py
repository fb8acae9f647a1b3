"""The few calls that OpenSearch and Elasticsearch share, over plain HTTP."""

import base64
import json
import os
import re
import ssl
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Self

import aiohttp

from intranet_crawler.config import values
from intranet_crawler.config.values import Settings, Values
from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.scope import urls

_TIMEOUT = aiohttp.ClientTimeout(total=60, sock_connect=5)
_INDEX_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,199}")
_HINTS = {
    401: "check INTRANET_OPENSEARCH_USER and INTRANET_OPENSEARCH_PASSWORD_ENV",
    403: "check that the user may create and write the index",
}


class SearchServerError(FatalError):
    """The search server cannot be used now. Nothing is lost: the feed goes on later from where it was."""


@dataclass(frozen=True)
class SearchSettings:
    url: str
    index: str
    authorization: str | None = field(default=None, repr=False)
    trust: ssl.SSLContext | None = None  # None trusts the system's authorities

    @classmethod
    def read(cls, settings: Settings) -> Self | None:
        """None if no search server is named."""
        given = Values(settings, {})
        url = given.read("INTRANET_OPENSEARCH_URL", _server_url)
        if url is None:
            return None
        user = given.read("INTRANET_OPENSEARCH_USER", values.text)
        password = given.read("INTRANET_OPENSEARCH_PASSWORD_ENV", _password)
        if (user is None) != (password is None):
            raise ConfigError("give both INTRANET_OPENSEARCH_USER and INTRANET_OPENSEARCH_PASSWORD_ENV, or neither")
        return cls(
            url,
            given.read("INTRANET_OPENSEARCH_INDEX", _index_name),
            "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode() if user else None,
            given.read("INTRANET_OPENSEARCH_CA_FILE", _trust),
        )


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


def _server_url(value: Any) -> str | None:
    text = values.url_with_secret(value)
    if text is None:
        return None
    if "@" in text:  # not shown, since it holds a password
        raise ConfigError("put the login in INTRANET_OPENSEARCH_USER and INTRANET_OPENSEARCH_PASSWORD_ENV")
    url = urls.resolve(text)
    if not url or not url.startswith(("http://", "https://")) or "?" in url:
        raise ValueError("is not a URL such as https://search.corp.example:9200")
    return url.rstrip("/")


def _index_name(value: Any) -> str:
    name = values.text(value) or ""
    if not _INDEX_NAME.fullmatch(name):
        raise ValueError("is not an index name: use lower-case letters, digits, dots, hyphens and underscores")
    return name


def _password(value: Any) -> str | None:
    variable = values.text(value)
    if variable and variable not in os.environ:
        # Not shown, since a likely mistake is to give the password itself.
        raise ConfigError("the environment has no variable of that name")
    return os.environ[variable] if variable else None


def _trust(value: Any) -> ssl.SSLContext | None:
    path = values.text(value)
    try:
        return ssl.create_default_context(cafile=path) if path else None
    except OSError as error:
        raise ValueError(f"is not a readable PEM file ({error.strerror})") from None
