"""Puts this project's components in place of Scrapy's.

They go into the *_BASE settings, so that a user's ITEM_PIPELINES or DOWNLOADER_MIDDLEWARES adds to them.
"""

from collections.abc import Mapping
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from intranet_crawler import settings as defaults
from intranet_crawler.config.crawl import default_user_agent
from intranet_crawler.config.files import load_settings_file
from intranet_crawler.scope.schemes import SCHEMES

_OURS = SETTINGS_PRIORITIES["default"] + 1  # the priority of our defaults, just above Scrapy's
_ABOVE_ALL = SETTINGS_PRIORITIES["cmdline"] + 1  # Scrapy applies the command line once more before it crawls
_HERE = "intranet_crawler.components"
_DOWNLOADER = "scrapy.downloadermiddlewares"
_SPIDER = "scrapy.spidermiddlewares"

_QUICKER = {
    "STATS_CLASS": f"{_HERE}.bookkeeping.QuickStatsCollector",
    "LOG_FORMATTER": f"{_HERE}.bookkeeping.QuickLogFormatter",
}
_REPLACED = {
    "SCHEDULER": f"{_HERE}.scheduler.FrontierScheduler",
    "DUPEFILTER_CLASS": f"{_HERE}.dupefilter.FrontierDupeFilter",
    "DOWNLOADER": f"{_HERE}.downloader.LeaseDownloader",
}
_BASES: dict[str, dict[str, object]] = {
    "DOWNLOAD_HANDLERS_BASE": {
        **dict.fromkeys(SCHEMES, f"{_HERE}.handlers.IntranetDownloadHandler"),
        **dict.fromkeys(("file", "data", "s3")),
    },
    "DOWNLOADER_MIDDLEWARES_BASE": {
        f"{_HERE}.robots.IntranetRobotsTxtMiddleware": 890,  # late, to see a URL that another middleware changed
        f"{_DOWNLOADER}.robotstxt.RobotsTxtMiddleware": None,
        # The frontier does these, and gives every URL a reason.
        f"{_DOWNLOADER}.offsite.OffsiteMiddleware": None,
        f"{_DOWNLOADER}.retry.RetryMiddleware": None,
        f"{_DOWNLOADER}.redirect.RedirectMiddleware": None,
        f"{_DOWNLOADER}.redirect.MetaRefreshMiddleware": None,
        # The download handler does these, so that no secret is ever on a Request.
        f"{_DOWNLOADER}.httpauth.HttpAuthMiddleware": None,
        f"{_DOWNLOADER}.cookies.CookiesMiddleware": None,
        f"{_DOWNLOADER}.httpproxy.HttpProxyMiddleware": None,
        f"{_DOWNLOADER}.httpcompression.HttpCompressionMiddleware": None,
        f"{_DOWNLOADER}.downloadtimeout.DownloadTimeoutMiddleware": None,
        # The downloader counts. This one spells out every message to measure it, at a twentieth of a crawl's time.
        f"{_DOWNLOADER}.stats.DownloaderStats": None,
    },
    "SPIDER_MIDDLEWARES_BASE": {
        f"{_HERE}.outputs.SettlingMiddleware": -1,
        f"{_SPIDER}.start.StartSpiderMiddleware": None,
        f"{_SPIDER}.depth.DepthMiddleware": None,
        f"{_SPIDER}.urllength.UrlLengthMiddleware": None,
        f"{_SPIDER}.referer.RefererMiddleware": None,
        f"{_SPIDER}.metacopy.MetaCopyDetectionMiddleware": None,
    },
    "FEED_EXPORTERS_BASE": {"csv": f"{_HERE}.feeds.SafeCsvItemExporter"},
    "ITEM_PIPELINES_BASE": {f"{_HERE}.pipelines.StorePipeline": 10_000},
    "EXTENSIONS_BASE": {
        f"{_HERE}.progress.Progress": 0,
        f"{_HERE}.live_settings.SettingsFollower": 0,
        f"{_HERE}.advice.Advice": 0,
        f"{_HERE}.opensearch.OpenSearchFeed": 0,
        f"{_HERE}.metrics.Metrics": 0,
        f"{_HERE}.raw_copies.RawCopies": 0,
        f"{_HERE}.indexing.Indexing": 0,
        f"{_HERE}.indexing.Embedding": 0,
        f"{_HERE}.bookkeeping.QuickCoreStats": 0,
        "scrapy.extensions.corestats.CoreStats": None,
        "scrapy.extensions.logstats.LogStats": None,
        "scrapy.extensions.spiderstate.SpiderState": None,
        "scrapy.extensions.throttle.AutoThrottle": None,
    },
}
_CONSOLES = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
}


def install(settings: BaseSettings, spiders_own: Mapping[str, Any] | None = None) -> None:
    for name, value in (vars(defaults) | _QUICKER).items():
        if name.isupper() and _is_unset(settings, name):
            settings.set(name, value, _OURS)
    load_settings_file(settings, spiders_own)
    if _is_unset(settings, "USER_AGENT"):
        settings.set("USER_AGENT", default_user_agent(settings), _OURS)
    for name, path in _REPLACED.items():
        # Above the project's level, where scrapy-redis users name a scheduler that REDIS_URL makes needless.
        settings.set(name, path, "spider")
    for name, components in _BASES.items():
        settings.set(name, {**settings[name], **components}, "cmdline")
    # Last, so that a user's own add-ons can change the settings that it reads.
    settings.set("ADDONS", {**settings["ADDONS"], f"{_HERE}.services.Services": 10_000}, _ABOVE_ALL)
    for switch, extension in _CONSOLES.items():
        if not settings.getbool(switch):  # merely loading them takes a fifth of a second
            settings["EXTENSIONS_BASE"].set(extension, None, "cmdline")


def _is_unset(settings: BaseSettings, name: str) -> bool:
    return (settings.getpriority(name) or 0) <= SETTINGS_PRIORITIES["default"]
