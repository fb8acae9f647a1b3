"""The settings that Scrapy reads itself. It would meet a wrong value with a traceback, or only once it is running."""

from typing import Any

from intranet_crawler.config.declaration import Settings, setting_type
from intranet_crawler.config.settings import SETTINGS
from intranet_crawler.config.values import scrapy_number, whole_number

_COUNTS = (
    "CLOSESPIDER_ERRORCOUNT",
    "CLOSESPIDER_ITEMCOUNT",
    "CLOSESPIDER_PAGECOUNT",
    "CLOSESPIDER_PAGECOUNT_NO_ITEM",
    "CLOSESPIDER_TIMEOUT_NO_ITEM",
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE",
    "MEMUSAGE_LIMIT_MB",
)


def check_scrapy_settings(given: Settings, defaults: Settings) -> None:
    """Each must be of the kind that its default is. Those that we declare have types of their own."""
    for name in _COUNTS:
        whole_number().read(name, given.get(name))
    whole_number(1).read("CONCURRENT_ITEMS", given.get("CONCURRENT_ITEMS"))
    for name, default in defaults.items():
        if not name.isupper() or name in SETTINGS:
            continue
        if isinstance(default, bool):
            _scrapy_flag.read(name, given.get(name))
        elif isinstance(default, int | float):
            scrapy_number.read(name, given.get(name))


@setting_type("flag")
def _scrapy_flag(value: Any) -> None:
    if value is not None and str(value) not in ("0", "1", "True", "False", "true", "false"):
        raise ValueError("is not 1 or 0")
