"""A vector as it is stored: a signed byte for each dimension."""

from collections.abc import Sequence

import numpy as np

from intranet_crawler.search.vectors.models.embedder import Vectors, normalised


def pack(vector: Vectors) -> bytes:
    scale = 127 / max(np.abs(vector).max(), 1e-12)
    return bytes(np.rint(vector * scale).astype(np.int8).tobytes())


def unpack(packed: Sequence[bytes]) -> Vectors:
    """A unit vector for each."""
    return normalised(np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1).astype(np.float32))
