"""The extension that keeps what servers sent, as WARC or as plain files."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from intranet_crawler.components.guests import was_shown_to_a_guest
from intranet_crawler.components.services import services_of
from intranet_crawler.errors import ConfigError
from intranet_crawler.fetch.messages import FetchResponse
from intranet_crawler.scope import urls

if TYPE_CHECKING:
    from intranet_crawler.sinks.files import PlainFiles
    from intranet_crawler.sinks.warc import WarcFiles

logger = logging.getLogger(__name__)


class RenderedFlag(str):
    """Among the flags of a response that a browser has built. It holds what the server sent."""

    as_sent: FetchResponse

    def __new__(cls, as_sent: FetchResponse) -> Self:
        flag = super().__new__(cls, "rendered")
        flag.as_sent = as_sent
        return flag

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, ("rendered",)


class RawCopies:
    def __init__(self, crawler: Crawler, warc: "WarcFiles | None", files: "PlainFiles | None") -> None:
        self._stats = crawler.stats
        self._services = services_of(crawler)  # a worker's config changes with the owner's rules
        self._warc = warc
        self._sinks = [sink for sink in (warc, files) if sink]
        self._errors_logged: set[tuple[Path, int | None]] = set()
        crawler.signals.connect(self.response_received, signals.response_received)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        outputs = services_of(crawler).config.outputs
        warc_folder = outputs.warc_folder
        files_folder = outputs.files_folder
        if not (warc_folder or files_folder):
            raise NotConfigured
        for folder in filter(None, (warc_folder, files_folder)):
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise ConfigError(f"cannot make the folder {folder} for raw copies: {error.strerror}") from None
        from intranet_crawler.sinks.files import PlainFiles
        from intranet_crawler.sinks.warc import WarcFiles

        warc = WarcFiles(warc_folder) if warc_folder else None
        return cls(crawler, warc, PlainFiles(files_folder) if files_folder else None)

    def response_received(self, response: Response) -> None:
        url = urls.normalize(response.url)
        if not url or not self._is_copied(url, response):
            return
        headers, body = _as_sent(response)
        for sink in self._sinks:
            try:
                sink.write(url, response.status, headers, body)
            except OSError as error:
                self._failed(url, sink.folder, error)
            else:
                self._stats.inc_value("intranet/raw_copies/written")

    def spider_closed(self) -> None:
        if self._warc:
            self._warc.close()
        if failed := self._stats.get_value("intranet/raw_copies/failed"):
            logger.error("Raw copies that could not be written: %d; -s INTRANET_REFETCH=1 fetches them again", failed)

    def _is_copied(self, url: str, response: Response) -> bool:
        if not 200 <= response.status < 300 or "robots.txt" in response.flags:
            return False
        # A copy has no field that could say that it is private.
        address = str(response.ip_address) if response.ip_address else None
        site = self._services.config.sites.options(url, address)
        return site.access(needs_login=not was_shown_to_a_guest(response)).published

    def _failed(self, url: str, folder: Path, error: OSError) -> None:
        self._stats.inc_value("intranet/raw_copies/failed")
        if (folder, error.errno) not in self._errors_logged:
            self._errors_logged.add((folder, error.errno))
            logger.error("Cannot copy %s into %s: %s. The crawl goes on.", url, folder, error.strerror)


def _as_sent(response: Response) -> tuple[list[tuple[str, str]], bytes]:
    for flag in response.flags:
        if isinstance(flag, RenderedFlag):
            return [(name.title(), value) for name, value in flag.as_sent.headers], flag.as_sent.body
    headers = [
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, all_values in response.headers.items()
        for value in all_values
    ]
    return headers, response.body
