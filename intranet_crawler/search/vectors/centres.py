"""The mean vector of each language. A query is nearer to any text of its own language, whatever that says."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from intranet_crawler.search.vectors.models.embedder import Vectors
from intranet_crawler.search.vectors.packing import unpack
from intranet_crawler.store.vectors import StoredPassage

_PRIOR = 4  # a language with this many passages has its centre half way to the common one


class Centres:
    def __init__(self, sample: Sequence[StoredPassage]) -> None:
        """The sample has one passage at least."""
        vectors = unpack([passage.vector for passage in sample])
        # A little short of the mean, or a lone passage would be its own centre, and near to nothing.
        self.common: Vectors = vectors.sum(axis=0) / (len(sample) + 0.1)
        rows = defaultdict(list)
        for row, passage in enumerate(sample):
            rows[passage.language].append(row)
        self.by_language = {
            language: (vectors[own].sum(axis=0) + _PRIOR * self.common) / (len(own) + _PRIOR)
            for language, own in rows.items()
        }

    def centred(self, packed: Sequence[bytes], languages: Iterable[str]) -> Vectors:
        return unpack(packed) - np.array([self.by_language.get(each, self.common) for each in languages], np.float32)
