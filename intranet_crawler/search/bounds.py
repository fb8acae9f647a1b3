"""The pages that a query's filters let through."""

import sqlite3
from collections.abc import Sequence

from tantivy import FieldType, Query

from intranet_crawler.scope.urls import parse_origin, split
from intranet_crawler.search.filters import content_types, names_host, site_targets, start_of
from intranet_crawler.search.index.queries import Bounds, any_of, having
from intranet_crawler.search.index.schema import UNDATED, key_of, schema
from intranet_crawler.search.query import Filter
from intranet_crawler.store import searchable


def passing(filters: Sequence[Filter], db: sqlite3.Connection) -> Bounds:
    required = _conditions([each for each in filters if not each.negated], db)
    excluded = _conditions([each for each in filters if each.negated], db)
    return Bounds(tuple(required), tuple(excluded))


def tells_folders_apart(filters: Sequence[Filter]) -> bool:
    targets = (target for each in filters if each.name == "site" for target in site_targets(each.value))
    return any(not target.is_whole_server for target in targets)


def _conditions(filters: list[Filter], db: sqlite3.Connection) -> list[Query]:
    """Several sites, or several types, are alternatives."""
    conditions = [_dated(each) for each in filters if each.name in ("after", "before")]
    if sites := [each.value for each in filters if each.name == "site"]:
        conditions.append(_on_sites(sites, db))
    if kinds := [each.value for each in filters if each.name == "type"]:
        conditions.append(having("content_type", (each for kind in kinds for each in content_types(kind))))
    return conditions


def _dated(limit: Filter) -> Query:
    moment = start_of(limit.value)
    if moment is None:
        return Query.empty_query()
    first, last = (moment, -UNDATED) if limit.name == "after" else (UNDATED + 1, moment - 1)
    return Query.range_query(schema(), "modified", FieldType.Integer, first, last)


def _on_sites(values: list[str], db: sqlite3.Connection) -> Query:
    """A site is also meant by the names of its aliases. Its own origin means it alone, whatever shares its address."""
    sites = searchable.site_names(db)
    by_origin = {site.origin: site.server for site in sites}
    servers = [by_origin[value] for value in values if value in by_origin]
    values = [value for value in values if value not in by_origin]
    places: list[str] = []
    targets = [site_targets(value) for value in values]
    for site in sites:
        name = parse_origin(site.known_as)
        if any(names_host(value, name.host) for value in values):
            servers.append(site.server)
        for target in (target for each in targets for target in each.matching(name, site.address)):
            if target.url and not target.is_whole_server:
                places.append(site.origin + split(target.url)[1])
            else:
                servers.append(site.server)
    on_servers = having("server", servers)
    return any_of([on_servers, having("places", map(key_of, places))]) if places else on_servers
