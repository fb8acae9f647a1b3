"""What the values of `site:`, `type:`, `after:` and `before:` stand for."""

import mimetypes
import re
from contextlib import suppress
from datetime import UTC, datetime

from intranet_crawler.errors import ConfigError
from intranet_crawler.extract.formats import BY_TYPE, FORMATS
from intranet_crawler.scope.schemes import SCHEMES
from intranet_crawler.scope.targets import TargetSet, parse_target

DATE = "[0-9]{4}(?:[-/][0-9]{1,2}){0,2}"


def start_of(date: str) -> int | None:
    """The first second of a year, a month or a day, in UTC. None for nonsense."""
    if not re.fullmatch(DATE, date):
        return None
    year, month, day, *_ = *map(int, re.split("[-/]", date)), 1, 1
    try:
        return int(datetime(year, month, day, tzinfo=UTC).timestamp())
    except ValueError:
        return None


def content_types(value: str) -> list[str]:
    """`type:` takes a kind, a file ending or a content type."""
    name = value.lower().removeprefix(".")
    named = [each.content_type for each in FORMATS if name in (each.kind, each.ending)]
    return named or [mimetypes.types_map.get(f".{name}", name)]


def kind_of(content_type: str) -> str:
    """A value for `type:` that finds this content type."""
    known = BY_TYPE.get(content_type)
    return known.kind if known and known.kind else content_type


def names_host(value: str, host: str) -> bool:
    """People call wiki.corp.example "wiki", as their resolver lets them."""
    return not value.isdigit() and host.partition(".")[0] == value.lower()


def site_targets(value: str) -> TargetSet:
    """`site:` takes any target, or a URL less its scheme. A name takes in the names below it. Nonsense is no site."""
    with suppress(ConfigError):
        target = parse_target(value)
        return TargetSet([value, f"*.{value}"] if target.name and not target.url else [value])
    with suppress(ConfigError):
        return TargetSet(f"{scheme}://{value}" for scheme in SCHEMES if "://" not in value)
    return TargetSet()
