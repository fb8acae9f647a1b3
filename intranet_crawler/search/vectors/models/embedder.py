"""From texts to vectors, whatever runs the model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from intranet_crawler.errors import FatalError

Vectors = NDArray[np.float32]

# Their vectors tell one model from another, whatever it is called and wherever it runs.
_PROBES = ("How do I book a meeting room?", "食堂几点开门？")
_SAME_MODEL = 0.95  # cosine; processors round differently, and two models give about 0

# Their mean vector is what short texts have in common, whatever they say.
_VAGUE = ("thing", "word", "item", "page", "other", "general", "example", "information", "东西", "内容", "其他", "信息")
_VAGUE_SHARE = 0.8  # of a short query's vector; in a longer query it falls with the length
_SHORT_QUERY = 15  # bytes: two English words, or five Chinese characters


class ModelUnavailableError(FatalError):
    """The model's server cannot be used now, and may be later."""

    def __init__(self, problem: str, advice: str | None = None) -> None:
        super().__init__(f"{problem}; {advice}" if advice else problem)
        self.is_mistake = advice is not None  # in the settings, so waiting is unlikely to help


class Model(Protocol):
    query_prefix: str  # what the model was trained to see before a query
    passage_prefix: str

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row for each text, of any length. Threads may call it at once."""


class Embedder:
    def __init__(self, model: Model, query_prefix: str | None = None, passage_prefix: str | None = None) -> None:
        self._model = model
        self._query_prefix = model.query_prefix if query_prefix is None else query_prefix
        self.passage_prefix = model.passage_prefix if passage_prefix is None else passage_prefix
        self._fingerprint = b""
        self._vague: Vectors | None = None

    def query(self, text: str) -> Vectors:
        """Less what all short texts share, or a page that says only "Home" would be the nearest to any few words."""
        (query,) = self._embed(self._query_prefix, [text])
        vague = self._vague
        if vague is None or vague.shape != query.shape:
            vague = self._vague = self._embed(self._query_prefix, _VAGUE).mean(axis=0)
        share = _VAGUE_SHARE * _SHORT_QUERY / max(len(text.encode(errors="replace")), _SHORT_QUERY)
        return np.asarray((query - share * vague) / (1 - share), np.float32)

    def passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed(self.passage_prefix, texts)

    def fingerprint(self) -> bytes:
        fingerprint = self._embed("", _PROBES).tobytes()
        if not is_same_model(fingerprint, self._fingerprint):
            self._fingerprint, self._vague = fingerprint, None
        return fingerprint

    def _embed(self, prefix: str, texts: Sequence[str]) -> Vectors:
        return normalised(self._model.embed([prefix + text for text in texts]))


def normalised(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)


def is_same_model(fingerprint: bytes, other: bytes) -> bool:
    if len(fingerprint) != len(other):
        return False
    mean_cosine = np.frombuffer(fingerprint, np.float32) @ np.frombuffer(other, np.float32) / len(_PROBES)
    return bool(mean_cosine > _SAME_MODEL)
