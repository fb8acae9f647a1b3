"""`site:` and `type:` as sets of pages."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from intranet_crawler.scope.urls import parse_origin, split
from intranet_crawler.search.filters import content_types, names_host, site_targets
from intranet_crawler.search.query import Filter

_OF_TYPES = "SELECT id FROM pages WHERE content_type IN (SELECT value FROM json_each(?))"
# Whole servers, then folders and single pages, by the rule of Target.names_path.
_ON_SITES = """
SELECT id FROM pages WHERE server IN (SELECT value FROM json_each(?))
UNION ALL
SELECT pages.id FROM json_each(?) AS prefix
CROSS JOIN pages ON pages.server = prefix.value CROSS JOIN urls ON urls.id = pages.id
WHERE instr(url, prefix.key) = 1
    AND (substr(prefix.key, -1) = '/' OR substr(url, length(prefix.key) + 1, 1) IN ('', '/', '?', '&'))
"""
_NAMES_OF_SITES = """
SELECT site.id, site.origin, name.address, name.origin
FROM servers AS name JOIN servers AS site ON site.id = coalesce(name.alias_of, name.id)
WHERE EXISTS (SELECT 1 FROM pages WHERE server = site.id)
"""


class PageSet(NamedTuple):
    select: str  # SQL that gives page ids
    values: list[str]
    negated: bool = False

    @property
    def is_of_sites(self) -> bool:
        return self.select == _ON_SITES and not self.negated


def page_sets(db: sqlite3.Connection, filters: list[Filter], site: str | None, kind: str | None) -> list[PageSet]:
    """A result is in every one of these. Filters of one name are alternatives; `site` and `kind` narrow them."""
    sets = []
    for negated in (False, True):
        if sites := [f.value for f in filters if (f.name, f.negated) == ("site", negated)]:
            sets.append(PageSet(_ON_SITES, _places(db, sites), negated))
        if kinds := [f.value for f in filters if (f.name, f.negated) == ("type", negated)]:
            sets.append(PageSet(_OF_TYPES, _types(kinds), negated))
    if site:
        sets.append(PageSet(_ON_SITES, _places(db, [site])))
    if kind:
        sets.append(PageSet(_OF_TYPES, _types([kind])))
    return sets


def _types(kinds: Iterable[str]) -> list[str]:
    return [json.dumps([content_type for kind in kinds for content_type in content_types(kind)])]


def _places(db: sqlite3.Connection, sites: list[str]) -> list[str]:
    """The values for _ON_SITES. A site is also meant by the names of its aliases."""
    servers: list[int] = []
    prefixes: dict[str, int] = {}
    targets = [site_targets(site) for site in sites]
    for server, origin, address, known_as in db.execute(_NAMES_OF_SITES).fetchall():
        name = parse_origin(known_as)
        if any(names_host(site, name.host) for site in sites):
            servers.append(server)
        for target in (target for site in targets for target in site.matching(name, address)):
            if target.url and target.path != "/":
                prefixes[origin + split(target.url)[1]] = server
            else:
                servers.append(server)
    return [json.dumps(servers), json.dumps(prefixes)]
