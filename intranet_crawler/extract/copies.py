"""Pages that were read a moment ago. Mirrors, untranslated sections and error pages repeat a body byte for byte."""

from typing import NamedTuple

from msgspec.structs import replace

from intranet_crawler.documents.content import unpack
from intranet_crawler.extract.limits import MB
from intranet_crawler.extract.links import LinkList
from intranet_crawler.extract.reading import Reading, Source

_CAPACITY = 16 * MB
_LARGEST_BODY = MB // 2
_BYTES_A_LINK = 400


class _Kept(NamedTuple):
    reading: Reading
    links: LinkList
    size: int


class RecentPages:
    def __init__(self) -> None:
        self._kept: dict[object, _Kept] = {}
        self._size = 0

    def find(self, source: Source) -> Reading | None:
        """The reading of an identical page, with its links resolved from this one's URL."""
        kept = self._kept.get(_key(source))
        links = kept.links.moved_to(source.url) if kept else None
        if not (kept and links and kept.reading.packed):
            return None
        content = unpack(kept.reading.packed)
        return replace(
            kept.reading, text=content.text, main_text=content.main_text, links=links.links, canonical=links.canonical
        )

    def keep(self, source: Source, reading: Reading, links: LinkList) -> None:
        key = _key(source)
        if key is None or key in self._kept or reading.packed is None:
            return
        size = len(reading.packed) + _BYTES_A_LINK * (len(reading.links) + 4)
        compact = replace(reading, text="", main_text="")
        self._kept[key] = _Kept(compact, links, size)
        self._size += size
        while self._size > _CAPACITY:
            self._size -= self._kept.pop(next(iter(self._kept))).size


def _key(source: Source) -> object:
    if len(source.body) > _LARGEST_BODY or source.disposition or source.refresh or source.robots_tags:
        return None
    return hash(source.body), len(source.body), source.content_type, source.agent
