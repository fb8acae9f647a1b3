"""A model behind a server that has OpenAI's /v1/embeddings."""

import json
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from ssl import SSLCertVerificationError
from urllib.parse import urlsplit

import msgspec
import numpy as np

from intranet_crawler.config.settings import Meaning
from intranet_crawler.search.vectors.models.embedder import ModelUnavailableError, Vectors

_TOO_LONG = (400, 413, 422, 500)  # what one server or another answers to too many texts or tokens
_SHORTEST_CUT = 16  # characters
_ADVICE = {
    **dict.fromkeys((301, 302, 307, 308), "give the address that it redirects to in INTRANET_EMBEDDING_URL"),
    400: "check INTRANET_EMBEDDING_MODEL",
    401: "check INTRANET_EMBEDDING_KEY_ENV",
    403: "check INTRANET_EMBEDDING_KEY_ENV",
    404: "check INTRANET_EMBEDDING_URL, and that the server has INTRANET_EMBEDDING_MODEL",
    405: "check INTRANET_EMBEDDING_URL",
    422: "check INTRANET_EMBEDDING_MODEL",
    501: "start the server with embeddings switched on",
}


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Answer(msgspec.Struct):
    data: list[_Embedding]


class RemoteModel:
    """Texts and the key go only where the user said: it uses no proxy, and follows no redirect."""

    query_prefix = passage_prefix = ""

    def __init__(self, url: str, settings: Meaning, timeout: float) -> None:
        if not urlsplit(url).path:
            url += "/v1"
        self._url = url.removesuffix("/embeddings") + "/embeddings"
        self._settings = settings
        self._timeout = timeout

    def embed(self, texts: Sequence[str]) -> Vectors:
        status, body = self._post(texts)
        if status == 200:
            return self._vectors(body, len(texts))
        # A server's limits cannot be asked for, so less is sent until it is accepted.
        if status in _TOO_LONG and len(texts) > 1:
            half = len(texts) // 2
            return np.concatenate([self.embed(texts[:half]), self.embed(texts[half:])])
        if status in _TOO_LONG and len(texts[0]) > _SHORTEST_CUT:
            return self.embed([texts[0][: len(texts[0]) * 2 // 3]])
        raise self._error(f"answered {status}", _ADVICE.get(status))

    def _post(self, texts: Sequence[str]) -> tuple[int, bytes]:
        url = urlsplit(self._url)
        connection = HTTPConnection(url.netloc, timeout=self._timeout)
        if url.scheme == "https":
            connection = HTTPSConnection(url.netloc, timeout=self._timeout, context=self._settings.trust)
        headers = {"Content-Type": "application/json"}
        if self._settings.key:
            headers["Authorization"] = f"Bearer {self._settings.key.strip()}"
        request = json.dumps({"model": self._settings.model, "input": list(texts)})
        try:
            with closing(connection):
                connection.request("POST", url.path, request, headers)
                response = connection.getresponse()
                return response.status, response.read()
        except SSLCertVerificationError as error:
            raise self._error(f"is not trusted ({error.verify_message})", "set INTRANET_EMBEDDING_CA_FILE") from None
        except (OSError, HTTPException) as error:
            raise self._error(f"does not answer ({getattr(error, 'strerror', None) or error})") from None

    def _vectors(self, body: bytes, count: int) -> Vectors:
        try:
            embeddings = sorted(msgspec.json.decode(body, type=_Answer).data, key=lambda each: each.index)
            vectors = np.array([each.embedding for each in embeddings], np.float32)
        except (msgspec.DecodeError, ValueError):
            vectors = np.empty(0, np.float32)
        if len(vectors) != count or not vectors.size:
            raise self._error("did not answer with a vector for each text", "check INTRANET_EMBEDDING_URL")
        return vectors

    def _error(self, what: str, advice: str | None = None) -> ModelUnavailableError:
        return ModelUnavailableError(f"the embedding server {self._url} {what}", advice)
