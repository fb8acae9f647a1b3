"""Where archives are opened. Elsewhere they are not even downloaded."""

import re
from functools import lru_cache

from msgspec import Struct

from intranet_crawler.scope import urls
from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.states import Reason, Refusal

NOT_OPENED = Refusal(Reason.MEDIA, "it is an archive; INTRANET_ARCHIVES=1 has archives opened", rule="archive")

_ARCHIVE_NAME = re.compile(r"[^?]*\.(?:zip|7z|rar|tar|gz|tgz|bz2|tbz2|xz|txz)(?:\?|$)", re.I)
_target_set = lru_cache(maxsize=8)(TargetSet)


class ArchiveScope(Struct, frozen=True):
    by_default: bool = False  # INTRANET_ARCHIVES
    sites: tuple[tuple[str, bool], ...] = ()  # each pattern that has the option `archives`, with its value

    def opens(self, url: str, address: str | None) -> bool:
        if not self.sites:
            return self.by_default
        choices = dict(self.sites)
        origin, path = urls.split(urls.identity(url))
        on_server = _target_set(tuple(choices)).matching(urls.parse_origin(origin), address)
        patterns = [pattern for pattern in on_server if pattern.names_path(path)]
        if not patterns:
            return self.by_default
        return choices[max(patterns, key=lambda pattern: pattern.specificity).text]


def names_archive(path: str) -> bool:
    """Of a kind that can be opened."""
    return bool(_ARCHIVE_NAME.match(path))
