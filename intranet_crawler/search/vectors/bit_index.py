"""Every passage's vector in memory as a bit for each dimension, to pick those that are worth reading in full."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from intranet_crawler.batches import batches
from intranet_crawler.search.engine import PermissionFilter
from intranet_crawler.search.vectors.centres import Centres
from intranet_crawler.search.vectors.models.embedder import Vectors
from intranet_crawler.store.vectors import VectorStore

Rows = NDArray[np.intp]

_SAMPLE = 4000  # passages, from which the centres are worked out
_NEW_LANGUAGE = 200  # passages that have come in languages with no centre
_ROWS_AT_ONCE = 5000
_ROWS_IN_CACHE = 32_768  # the processor's
_PASSAGES_OF_A_PAGE = 16  # that are read in full, so that a few long documents cannot take every place


class BitIndex:
    """It only grows, so searches need no lock. A passage that has been removed is found to be gone when it is read."""

    def __init__(self, vectors: VectorStore) -> None:
        count = vectors.passage_count()
        self.centres = Centres(vectors.every_nth(count // _SAMPLE + 1))
        self.generation = vectors.state.generation
        self._removed = vectors.state.removed
        self._first_count = count
        room = count + count // 2  # what is unused takes no memory
        self._bits = np.empty((len(_bits_of(self.centres.common[np.newaxis])), room), np.uint64)
        self._ids = np.empty(room, np.int64)
        self._pages = np.empty(room, np.intp)
        self._size = 0
        self._last_passage = 0
        self._permissions: dict[int, int] = {}  # a small number for each, from 1
        self._permission_of_page = np.zeros(0, np.int32)
        self.seq = 0
        self._without_centre = 0  # passages
        self.update(vectors)
        self._without_centre = 0

    def is_outgrown(self, vectors: VectorStore) -> bool:
        """Whether so much has changed that a new one must be loaded."""
        added = vectors.last_passage() - self._last_passage
        changed = self._size - self._first_count + max(added, 0) + vectors.state.removed - self._removed
        if vectors.state.generation != self.generation or self._without_centre > _NEW_LANGUAGE:
            return True
        # Few passages load at once, and each of them moves the centres.
        return changed > (self._first_count // 2 if self._first_count > _SAMPLE else 0)

    def update(self, vectors: VectorStore) -> None:
        for changes in batches(vectors.permissions_after(self.seq), _ROWS_AT_ONCE):
            pages = [page for page, _ in changes]
            self._make_room_for(max(pages))
            numbers = [self._permissions.setdefault(each, len(self._permissions) + 1) for _, each in changes]
            self._permission_of_page[pages] = numbers
        self.seq = vectors.state.position.seq
        for chunk in batches(vectors.passages_after(self._last_passage), _ROWS_AT_ONCE):
            ids, owners, languages, packed = zip(*chunk, strict=True)
            self._make_room_for(max(owners))
            rows = slice(self._size, self._size + len(ids))
            self._bits[:, rows] = _bits_of(self.centres.centred(packed, languages))
            self._ids[rows] = ids
            self._pages[rows] = owners
            self._without_centre += sum(each not in self.centres.by_language for each in languages)
            self._size = rows.stop
            self._last_passage = ids[-1]

    def visible_rows(self, permissions: PermissionFilter, deleted: Iterable[int]) -> NDArray[np.bool_]:
        pages = self._pages[: self._size]
        permission_of_page = self._permission_of_page.copy()
        is_open = np.array([False, *(each not in permissions.closed for each in list(self._permissions))])
        is_visible = is_open[permission_of_page]
        is_visible[_below(len(is_visible), permissions.opened)] = True
        is_visible[_below(len(is_visible), permissions.hidden.union(deleted))] = False
        return is_visible.take(pages)

    def sample(self, visible: NDArray[np.bool_], size: int) -> list[int]:
        """The ids of some of these passages, evenly spread."""
        rows = np.flatnonzero(visible)
        return list(self._ids[rows[:: len(rows) // size + 1]].tolist())

    def distances(self, query: Vectors, size: int) -> NDArray[np.uint16]:
        """Hamming's, to each of the first rows."""
        distances = np.zeros(size, np.uint16)
        query_bits = _bits_of((query - self.centres.common)[np.newaxis])
        for start in range(0, size, _ROWS_IN_CACHE):
            rows = slice(start, min(start + _ROWS_IN_CACHE, size))
            for word, query_word in zip(self._bits, query_bits, strict=True):
                distances[rows] += np.bitwise_count(word[rows] ^ query_word)
        return distances

    def rows_of(self, pages: Iterable[int], size: int) -> NDArray[np.bool_]:
        is_wanted = np.zeros(len(self._permission_of_page), bool)
        is_wanted[_below(len(is_wanted), pages)] = True
        return is_wanted.take(self._pages[:size])

    def nearest_passages(self, distances: NDArray[np.uint16], rows: Rows) -> list[int]:
        """The ids of the nearest of these rows in each page, the nearest first."""
        rows = rows[np.argsort(distances[rows], kind="stable")]
        by_page = np.argsort(self._pages[rows], kind="stable")
        pages = self._pages[rows[by_page]]
        rank_in_page = np.arange(len(rows)) - np.searchsorted(pages, pages)
        kept = np.sort(by_page[rank_in_page < _PASSAGES_OF_A_PAGE])
        return list(self._ids[rows[kept]].tolist())

    def _make_room_for(self, page: int) -> None:
        lacking = page + 1 - len(self._permission_of_page)
        if lacking > 0:
            self._permission_of_page = np.pad(self._permission_of_page, (0, lacking + _ROWS_AT_ONCE))


def _bits_of(centred: Vectors) -> NDArray[np.uint64]:
    """A row for each 64 dimensions, and a column for each vector, which numpy scans the fastest."""
    octets = np.packbits(centred > 0, axis=1)
    return np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8))).view(np.uint64).T


def _below(limit: int, pages: Iterable[int]) -> list[int]:
    return [page for page in pages if page < limit]
