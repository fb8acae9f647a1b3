"""What a search team adds to the search: synonyms and pinned pages. They act on queries, so they need no recrawl."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from intranet_crawler.config import values
from intranet_crawler.config.values import Settings, Values
from intranet_crawler.errors import ConfigError
from intranet_crawler.scope import shares, urls

Synonyms = tuple[tuple[str, ...], ...]  # each holds words or phrases that mean the same


@dataclass(frozen=True)
class Curation:
    synonyms: Synonyms = ()
    pinned: Mapping[str, list[str]] = field(default_factory=dict)  # the URLs to show first, by query

    @classmethod
    def read(cls, settings: Settings) -> Self:
        given = Values(settings, {})
        return cls(given.read("INTRANET_SYNONYMS", _synonyms), given.read("INTRANET_PINNED", _pinned))


def _synonyms(value: Any) -> Synonyms:
    groups = _from_json(value) or []
    if not isinstance(groups, list | tuple) or not all(isinstance(group, list | tuple) for group in groups):
        raise ValueError('is not a list of lists, such as [["wlan", "wireless network"]]')
    for group in groups:
        has_words = all(any(map(str.isalnum, each)) for each in values.strings(group))
        if len(group) < 2 or not has_words:
            raise ConfigError(f"{group!r} needs two or more words or phrases")
    return tuple(tuple(values.strings(group)) for group in groups)


def _pinned(value: Any) -> dict[str, list[str]]:
    table = _from_json(value) or {}
    if not isinstance(table, Mapping):
        raise ValueError('is not a table, such as {holiday = "https://hr.corp.example/leave"}')
    pinned = {str(query): values.strings(pages) for query, pages in table.items()}
    for query, pages in pinned.items():
        for url in pages:
            if not (shares.url_of(url) or urls.normalize(url) or "").startswith(urls.FETCHABLE):
                raise ConfigError(f"{url!r}, pinned for {query!r}, is not a page's whole URL")
    return pinned


def _from_json(value: Any) -> Any:
    """On the command line, a list or a table is written as JSON."""
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value
