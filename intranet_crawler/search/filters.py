"""The pages that `site:`, `type:`, `after:` and `before:` let through."""

import mimetypes
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from intranet_crawler.errors import ConfigError
from intranet_crawler.extract.formats import BY_TYPE, FORMATS
from intranet_crawler.scope.schemes import SCHEMES
from intranet_crawler.scope.targets import TargetSet, parse_target
from intranet_crawler.scope.urls import parse_origin, split
from intranet_crawler.search.clauses import NOTHING, Bounds, Clause, Modified, any_of, having
from intranet_crawler.search.engine import Pages
from intranet_crawler.search.fields import key_of
from intranet_crawler.search.query import DATE, Filter


def passing(filters: Sequence[Filter], pages: Pages) -> Bounds:
    required = _conditions([each for each in filters if not each.negated], pages)
    excluded = _conditions([each for each in filters if each.negated], pages)
    return Bounds(tuple(required), tuple(excluded))


def start_of(date: str) -> int | None:
    """The first second of a year, a month or a day, in UTC. None for nonsense."""
    if not re.fullmatch(DATE, date):
        return None
    year, month, day, *_ = *map(int, re.split("[-/]", date)), 1, 1
    try:
        return int(datetime(year, month, day, tzinfo=UTC).timestamp())
    except ValueError:
        return None


def kind_of(content_type: str) -> str:
    """A value for `type:` that finds this content type."""
    known = BY_TYPE.get(content_type)
    return known.kind if known and known.kind else content_type


def by_server_and_kind(found: Mapping[str, Any]) -> tuple[Counter[int], Counter[str]]:
    """From `terms` aggregations on `server` and `content_type`, which both engines answer in this form."""
    servers = Counter({bucket["key"]: bucket["doc_count"] for bucket in found["server"]["buckets"]})
    kinds: Counter[str] = Counter()
    for bucket in found["content_type"]["buckets"]:
        kinds[kind_of(bucket["key"])] += bucket["doc_count"]
    return servers, kinds


def _conditions(filters: list[Filter], pages: Pages) -> list[Clause]:
    """Several sites, or several types, are alternatives."""
    conditions = [_dated(each) for each in filters if each.name in ("after", "before")]
    if sites := [each.value for each in filters if each.name == "site"]:
        conditions.append(_on_sites(sites, pages))
    if kinds := [each.value for each in filters if each.name == "type"]:
        conditions.append(having("content_type", (each for kind in kinds for each in _content_types(kind))))
    return conditions


def _dated(limit: Filter) -> Clause:
    moment = start_of(limit.value)
    if moment is None:
        return NOTHING
    return Modified(since=moment) if limit.name == "after" else Modified(before=moment)


def _content_types(value: str) -> list[str]:
    """`type:` takes a kind, a file ending or a content type."""
    name = value.lower().removeprefix(".")
    named = [each.content_type for each in FORMATS if name in (each.kind, each.ending)]
    return named or [mimetypes.types_map.get(f".{name}", name)]


def _on_sites(values: list[str], pages: Pages) -> Clause:
    """A site is also meant by the names of its aliases. Its own origin means it alone, whatever shares its address."""
    sites = pages.site_names()
    by_origin = {site.origin: site.server for site in sites}
    servers = [by_origin[value] for value in values if value in by_origin]
    values = [value for value in values if value not in by_origin]
    places: list[str] = []
    targets = [_site_targets(value) for value in values]
    for site in sites:
        name = parse_origin(site.known_as)
        if any(_names_host(value, name.host) for value in values):
            servers.append(site.server)
        for target in (target for each in targets for target in each.matching(name, site.address)):
            if target.url and not target.is_whole_server:
                places.append(site.origin + split(target.url)[1])
            else:
                servers.append(site.server)
    on_servers = having("server", servers)
    return any_of([on_servers, having("places", map(key_of, places))]) if places else on_servers


def _names_host(value: str, host: str) -> bool:
    """People call wiki.corp.example "wiki", as their resolver lets them."""
    return not value.isdigit() and host.partition(".")[0] == value.lower()


def _site_targets(value: str) -> TargetSet:
    """`site:` takes any target, or a URL less its scheme. A name takes in the names below it. Nonsense is no site."""
    with suppress(ConfigError):
        target = parse_target(value)
        return TargetSet([value, f"*.{value}"] if target.name and not target.url else [value])
    with suppress(ConfigError):
        return TargetSet(f"{scheme}://{value}" for scheme in SCHEMES if "://" not in value)
    return TargetSet()
