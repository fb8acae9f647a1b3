"""From texts to unit vectors, whatever runs the model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from intranet_crawler.errors import FatalError

Vectors = NDArray[np.float32]

# Their vectors tell one model from another, whatever it is called and wherever it runs.
_PROBES = ("How do I book a meeting room?", "食堂几点开门？")
_SAME_MODEL = 0.95  # cosine; processors round differently, and two models give about 0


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

    def query(self, text: str) -> Vectors:
        return self._embed(self._query_prefix, [text]).ravel()

    def passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed(self.passage_prefix, texts)

    def fingerprint(self) -> bytes:
        return self._embed("", _PROBES).tobytes()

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
