"""Dates in HTTP headers and cookies."""

from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import lru_cache


@lru_cache(maxsize=64)  # the answers of one second have the same Date
def parse_http_date(text: str) -> float | None:
    """Seconds since 1970, from any of the three forms in RFC 9110, section 5.6.7. A date with no zone is in UTC."""
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
