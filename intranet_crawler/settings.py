"""The project's settings module. One of your own can start with `from intranet_crawler.settings import *`."""

from intranet_crawler.config import settings as _declared
from intranet_crawler.system import check_system as _check_system

_check_system()  # every command loads this module first

# The settings that users set are declared in config/settings.py, each with its default.
globals().update(_declared.DEFAULTS)

BOT_NAME = "intranet-crawler"
SPIDER_MODULES = ["intranet_crawler.spiders"]
COMMANDS_MODULE = "intranet_crawler.commands"

CONCURRENT_ITEMS = 1  # Scrapy starts this many tasks for every response
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 256 * 1024 * 1024  # at Scrapy's 5 MB, one large file stops all requests
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}  # each site's own language
ASYNCIO_EVENT_LOOP = "uvloop.Loop"
WARN_ON_GENERATOR_RETURN_VALUE = False  # reads the callbacks' source, which an egg may not have
TELNETCONSOLE_ENABLED = False  # both consoles listen on a port and run Python
REMOTE_CONTROL_ENABLED = False
FEED_EXPORT_ENCODING = "utf-8"
LOG_VERSIONS: list[str] = []
