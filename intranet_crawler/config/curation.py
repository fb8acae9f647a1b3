"""What a search team adds to the search: synonyms and pinned pages. They act on queries, so they need no recrawl."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from intranet_crawler.config.declaration import Settings
from intranet_crawler.config.settings import Searching

Synonyms = tuple[tuple[str, ...], ...]  # each holds words or phrases that mean the same


@dataclass(frozen=True)
class Curation:
    synonyms: Synonyms = ()
    pinned: Mapping[str, list[str]] = field(default_factory=dict)  # the URLs to show first, by query

    @classmethod
    def read(cls, settings: Settings) -> Self:
        searching = Searching(settings)
        return cls(searching.synonyms, searching.pinned)
