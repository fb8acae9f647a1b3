"""The extension that keeps what servers sent, as WARC or as plain files.

A copy has no field that could say that it is private, so only the store's owner writes them, once a page is stored.
"""

import asyncio
import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from intranet_crawler.components.background import WhileOpen
from intranet_crawler.components.services import page_published, services_of
from intranet_crawler.errors import ConfigError, FatalError
from intranet_crawler.fetch.messages import FetchResponse
from intranet_crawler.frontier.messages import RawCopy
from intranet_crawler.store.database import reading

if TYPE_CHECKING:
    from intranet_crawler.sinks.files import PlainFiles
    from intranet_crawler.sinks.warc import WarcFiles

logger = logging.getLogger(__name__)

_PRUNE_SECONDS = 2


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
        self._store = services_of(crawler).config.store
        self._warc = warc
        self._files = files
        self._pruning = WhileOpen(crawler, partial(self._keep_pruning, files)) if files else None
        self._sinks = [sink for sink in (warc, files) if sink]
        self._errors_logged: set[tuple[Path, int | None]] = set()
        crawler.signals.connect(self.page_published, page_published)
        crawler.signals.connect(self.spider_closed, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        config = services_of(crawler).config
        warc_folder = config.warc_folder
        files_folder = config.files_folder
        if config.worker or not config.keeps_copies:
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

    def page_published(self, url: str, copy: RawCopy) -> None:
        for sink in self._sinks:
            try:
                sink.write(url, copy.status, copy.headers, copy.body)
            except OSError as error:
                self._failed(url, sink.folder, error)
            else:
                self._stats.inc_value("intranet/raw_copies/written")

    def spider_closed(self) -> None:
        if self._files:
            self._prune(self._files)
        if self._warc:
            self._warc.close()
        if failed := self._stats.get_value("intranet/raw_copies/failed"):
            logger.error("Raw copies that could not be written: %d; -s INTRANET_REFETCH=1 fetches them again", failed)

    async def _keep_pruning(self, files: "PlainFiles") -> None:
        while True:
            self._prune(files)
            await asyncio.sleep(_PRUNE_SECONDS)

    def _prune(self, files: "PlainFiles") -> None:
        try:
            with reading(self._store) as db:
                files.prune(db)
        except FatalError as error:
            if (files.folder, None) not in self._errors_logged:
                self._errors_logged.add((files.folder, None))
                logger.error("%s. The crawl goes on.", error)

    def _failed(self, url: str, folder: Path, error: OSError) -> None:
        self._stats.inc_value("intranet/raw_copies/failed")
        if (folder, error.errno) not in self._errors_logged:
            self._errors_logged.add((folder, error.errno))
            logger.error("Cannot copy %s into %s: %s. The crawl goes on.", url, folder, error.strerror)


def raw_copy_of(response: Response) -> RawCopy:
    for flag in response.flags:
        if isinstance(flag, RenderedFlag):
            sent = flag.as_sent
            return RawCopy(response.status, [(name.title(), value) for name, value in sent.headers], sent.body)
    headers = [
        (name.decode("latin-1"), value.decode("latin-1"))
        for name, all_values in response.headers.items()
        for value in all_values
    ]
    return RawCopy(response.status, headers, response.body)
