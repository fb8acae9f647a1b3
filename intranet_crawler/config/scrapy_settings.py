"""The settings that Scrapy reads itself. It would meet a wrong value with a traceback, or only once it is running."""

from collections.abc import Mapping
from typing import Any

from intranet_crawler.config.values import Values

_COUNTS = (
    "CLOSESPIDER_ERRORCOUNT",
    "CLOSESPIDER_ITEMCOUNT",
    "CLOSESPIDER_PAGECOUNT",
    "CLOSESPIDER_PAGECOUNT_NO_ITEM",
    "CLOSESPIDER_TIMEOUT_NO_ITEM",
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE",
    "MEMUSAGE_LIMIT_MB",
)
_READ_BY_US = ("COOKIES_ENABLED", "RETRY_ENABLED", "ROBOTSTXT_OBEY")  # and so may be "yes" or "off" too


def check_scrapy_settings(given: Values, defaults: Mapping[str, object]) -> None:
    """Each must be of the kind that its default is."""
    for name in _COUNTS:
        given.whole_number(name)
    given.whole_number("CONCURRENT_ITEMS", least=1)
    for name, default in defaults.items():
        if not name.isupper() or name in _READ_BY_US:
            continue
        if isinstance(default, bool):
            given.read(name, _flag)
        elif isinstance(default, int | float):
            given.read(name, _number)


def _flag(value: Any) -> None:
    if value is not None and str(value) not in ("0", "1", "True", "False", "true", "false"):
        raise ValueError("is not 1 or 0")


def _number(value: Any) -> None:
    try:
        float(value or 0)
    except (TypeError, ValueError):
        raise ValueError("is not a number") from None
