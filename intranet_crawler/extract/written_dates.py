"""Dates as pages and sitemaps write them for programs."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from intranet_crawler.extract.draft import is_likely_date

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)")


def parse_date(value: str) -> float | None:
    """None for an order that could be read two ways, such as 01/02/2024, and for a date that is yet to come."""
    value = value.strip()[:60]
    for parser in (datetime.fromisoformat, parsedate_to_datetime, _year_first):
        try:
            moment = parser(value)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            continue
        return seconds if is_likely_date(seconds) else None
    return None


def _year_first(value: str) -> datetime:
    match = _YEAR_FIRST.search(value)
    if not match:
        raise ValueError(value)
    return datetime(int(match[1]), int(match[2]), int(match[3]), tzinfo=UTC)
