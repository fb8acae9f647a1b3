"""Keeps the options of the pages in step with the settings, from a thread of its own."""

import threading
from dataclasses import replace
from itertools import chain
from typing import Any

from intranet_crawler.config.curation import Curation
from intranet_crawler.config.live import POLL_SECONDS, LiveSettings
from intranet_crawler.config.serving import ServeConfig
from intranet_crawler.errors import StoreError
from intranet_crawler.search.engine import Backend
from intranet_crawler.web.app import Options
from intranet_crawler.web.query_log import QueryLog


class LiveOptions:
    def __init__(self, settings: LiveSettings[ServeConfig], backend: Backend, **fixed: Any) -> None:
        """`fixed` are the options that no setting changes."""
        self._settings = settings
        self._fixed = fixed
        self._config = settings.current
        self._query_log: QueryLog | None = None
        self._options = self._options_for(self._config, backend)
        self._is_closed = threading.Event()
        threading.Thread(target=self._follow, name="settings", daemon=True).start()

    def current(self) -> Options:
        return self._options

    def close(self) -> None:
        self._is_closed.set()
        if self._query_log:
            self._query_log.close()

    def _follow(self) -> None:
        while not self._is_closed.wait(POLL_SECONDS):
            self._settings.poll()
            config = self._settings.current
            if config is not self._config:
                try:
                    self._options = self._options_for(config, self._options.backend)
                except StoreError:  # which every page reports meanwhile
                    continue
                self._config = config
            if self._settings.notices != self._options.notices:
                self._options = replace(self._options, notices=self._settings.notices)

    def _options_for(self, config: ServeConfig, earlier: Backend) -> Options:
        backend = earlier.under(config.rules, chain.from_iterable(config.pinned.values()))
        self._switch_query_log(config)
        curation = Curation(config.synonyms, config.pinned)
        return Options(config.title, curation, backend, query_log=self._query_log, **self._fixed)

    def _switch_query_log(self, config: ServeConfig) -> None:
        log = self._query_log
        if log and (log.path, log.log_days) == (config.query_log, config.log_days):
            return
        if log:
            log.close()
        self._query_log = QueryLog(config.query_log, config.log_days) if config.query_log else None
