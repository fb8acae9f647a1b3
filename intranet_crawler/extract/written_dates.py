"""Dates as pages, files and sitemaps write them for programs."""

import re
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)")
_EARLIEST = datetime(1981, 1, 1, tzinfo=UTC).timestamp()
_CLOCK_SLACK = 24 * 3600  # a date with no zone is read as UTC, and may be ahead of it


def is_likely_date(moment: float) -> bool:
    """Programs write 1601, 1970 or 1980 when they have no date."""
    return _EARLIEST <= moment <= time.time() + _CLOCK_SLACK


def likely_seconds(moment: datetime) -> float | None:
    """A time with no zone counts as UTC."""
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return seconds if is_likely_date(seconds) else None


def parse_date(value: str) -> float | None:
    """None for an order that could be read two ways, such as 01/02/2024, and for a date that is yet to come."""
    value = value.strip()[:60]
    for parser in (datetime.fromisoformat, parsedate_to_datetime, _year_first):
        try:
            return likely_seconds(parser(value))
        except (ValueError, OverflowError):
            continue
    return None


def _year_first(value: str) -> datetime:
    match = _YEAR_FIRST.search(value)
    if not match:
        raise ValueError(value)
    return datetime(int(match[1]), int(match[2]), int(match[3]), tzinfo=UTC)
