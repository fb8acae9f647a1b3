"""A cache that keeps memory flat however long the crawl."""

from collections.abc import Iterable
from itertools import repeat
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    """Holds at least the last `size` keys used, and about twice as many at most."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._young: dict[K, V] = {}
        self._old: dict[K, V] = {}

    def get(self, key: K) -> V | None:
        value = self._young.get(key)
        if value is None and (value := self._old.get(key)) is not None:
            self.put(key, value)
        return value

    def get_all(self, keys: list[K]) -> list[V | None]:
        """Far quicker than a `get` for each."""
        self._make_room()
        for key in self._old.keys() & keys:
            self._young.setdefault(key, self._old.pop(key))
        return list(map(self._young.get, keys))

    def put(self, key: K, value: V) -> None:
        self._make_room()
        self._young[key] = value

    def exchange(self, key: K, value: V) -> V | None:
        """Puts a value, and returns the one before it."""
        previous = self.get(key)
        self.put(key, value)
        return previous

    def put_all(self, keys: Iterable[K], value: V) -> None:
        self._make_room()
        self._young.update(zip(keys, repeat(value)))

    def clear(self) -> None:
        self._old, self._young = {}, {}

    def _make_room(self) -> None:
        if len(self._young) >= self._size:
            self._old, self._young = self._young, {}
