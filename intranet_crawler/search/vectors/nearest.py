"""The pages that are nearest in meaning to a query, among those that one viewer may find."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intranet_crawler.extract.language import language_of, share_a_script
from intranet_crawler.search.engine import Similarity
from intranet_crawler.search.vectors.bit_index import BitIndex, Rows
from intranet_crawler.search.vectors.centres import Centres
from intranet_crawler.search.vectors.models.embedder import Vectors
from intranet_crawler.store.vectors import StoredPassage

_CANDIDATES = 4000  # passages, by their bits
_RESCORED = 1000  # of those, by their whole vectors
_SAMPLED_DISTANCES = 60_000  # enough to tell how far the last candidate is


class _Best(NamedTuple):
    score: float  # the cosine, less that of the centre of its language
    passage: StoredPassage


class Neighbours:
    """Of one query. A page is as near as its nearest passage."""

    def __init__(
        self,
        text: str,
        query: Vectors,
        index: BitIndex,
        visible: NDArray[np.bool_],
        centres: Centres,
        read: Callable[[list[int]], list[StoredPassage]],
    ) -> None:
        self._language = language_of(text)
        self._query = query
        self._index = index
        self._visible = visible
        self._read = read
        self._centres = centres
        self._distances = index.distances(query, len(visible))
        self._best = self._rescored(self._candidates(), _RESCORED)
        self._looked_at = set(self._best)
        self._top = max((best.score for best in self._best.values()), default=0)
        near = [page for page, best in self._best.items() if best.score > 0]
        self.nearest = sorted(near, key=lambda page: -self._best[page].score)

    def similarities(self, pages: Collection[int]) -> Mapping[int, Similarity]:
        if self._top <= 0:
            return {}
        if others := set(pages) - self._looked_at:
            rows = self._index.rows_of(others, len(self._visible)) & self._visible
            self._best |= self._rescored(np.flatnonzero(rows))
            self._looked_at |= others
        return {page: self._similarity(self._best[page]) for page in pages if page in self._best}

    def _similarity(self, best: _Best) -> Similarity:
        passage = best.passage
        is_other_script = not share_a_script(self._language, passage.language)
        return Similarity(min(best.score / self._top, 1), is_other_script, (passage.start, passage.stop))

    def _candidates(self) -> Rows:
        step = len(self._visible) // _SAMPLED_DISTANCES + 1
        sample = self._distances[::step][self._visible[::step]]
        rank = _CANDIDATES // step + 1
        if len(sample) <= rank:
            return np.flatnonzero(self._visible)
        furthest = np.partition(sample, rank)[rank]
        return np.flatnonzero(self._visible & (self._distances <= furthest))

    def _rescored(self, rows: Rows, limit: int | None = None) -> dict[int, _Best]:
        """By page."""
        passages = self._read(self._index.nearest_passages(self._distances, rows)[:limit])
        if not passages:
            return {}
        centred = self._centres.centred([each.vector for each in passages], (each.language for each in passages))
        scores = np.einsum("ij,j", centred, self._query)  # `@` would wake a thread on every core
        best: dict[int, _Best] = {}
        for score, passage in zip(scores.tolist(), passages, strict=True):
            if passage.page not in best or score > best[passage.page].score:
                best[passage.page] = _Best(score, passage)
        return best


class ViewersVectors:
    """The `Vectors` of one request."""

    def __init__(self, neighbours_of: Callable[[str], Neighbours | None]) -> None:
        self._neighbours_of = cache(neighbours_of)

    def nearest(self, text: str, limit: int) -> list[int]:
        neighbours = self._neighbours_of(text)
        return neighbours.nearest[:limit] if neighbours else []

    def similarities(self, text: str, pages: Collection[int]) -> Mapping[int, Similarity]:
        neighbours = self._neighbours_of(text)
        return neighbours.similarities(pages) if neighbours else {}
