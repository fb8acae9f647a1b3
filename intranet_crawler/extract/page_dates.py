"""When a page says that it last changed: in meta tags, JSON-LD or <time>. Dates in its prose are not read."""

import re
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from selectolax.lexbor import LexborNode

from intranet_crawler.extract.elements import Elements

# Vocabularies differ in their prefixes and spellings, as `article:modified_time` and `DC.Date.Modified`.
_CHANGED = re.compile(r"modif|updated|revised|revision.?date|lastmod|last.?(?:update|edit|saved)|changed", re.I)
_PUBLISHED = re.compile(r"publish|pub.?date|created|issued|posted|(?:^|[.:])date$", re.I)
_LINKED_DATA = re.compile(r'"(date(?:Modified|Published|Created))"\s*:\s*"([^"]{8,40})"')
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)")
_MAX_TIMES = 50
_EARLIEST = datetime(1981, 1, 1, tzinfo=UTC).timestamp()  # programs write 1970 or 1980 for "unknown"
_CLOCK_SLACK = 24 * 3600  # a date with no zone is read as UTC, and may be ahead of it


def modified_at(meta: dict[str, str], elements: Elements, is_main: Callable[[LexborNode], bool]) -> float | None:
    """The date of the last change, or else that of publication, or else the first one that the main text shows."""
    times = elements.times[:_MAX_TIMES]
    named = [*meta.items(), *_linked_dates(elements.scripts)]
    named += (_named_date(node) for node in times if is_main(node))
    for kind in (_CHANGED, _PUBLISHED):
        for name, value in named:
            if kind.search(name) and (moment := _parse(value)):
                return moment
    shown = (_parse(_named_date(node)[1]) for node in times if is_main(node))
    return next(filter(None, shown), None)


def _linked_dates(scripts: list[LexborNode]) -> Iterator[tuple[str, str]]:
    """JSON-LD is often invalid, and its dates can be told without parsing it."""
    for node in scripts:
        if node.attributes.get("type") == "application/ld+json":
            yield from _LINKED_DATA.findall(node.text())


def _named_date(node: LexborNode) -> tuple[str, str]:
    attributes = node.attributes
    name = f"{attributes.get('itemprop') or ''} {attributes.get('class') or ''}"
    return name, attributes.get("datetime") or node.text()


def _parse(value: str) -> float | None:
    """None for an order that could be read two ways, such as 01/02/2024, and for a date that is yet to come."""
    value = value.strip()[:60]
    for parser in (datetime.fromisoformat, parsedate_to_datetime, _year_first):
        try:
            moment = parser(value)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            continue
        return seconds if _EARLIEST <= seconds <= time.time() + _CLOCK_SLACK else None
    return None


def _year_first(value: str) -> datetime:
    match = _YEAR_FIRST.search(value)
    if not match:
        raise ValueError(value)
    return datetime(int(match[1]), int(match[2]), int(match[3]), tzinfo=UTC)
