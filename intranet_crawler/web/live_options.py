"""Keeps the options of the pages in step with the settings, from a thread of its own."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import Any

from intranet_crawler.access.permission import OPERATOR
from intranet_crawler.access.rules import Rule
from intranet_crawler.access.wording import matches_nothing, still_holds
from intranet_crawler.config.curation import Curation
from intranet_crawler.config.live import POLL_SECONDS, LiveSettings
from intranet_crawler.config.serving import ServeConfig
from intranet_crawler.errors import StoreError
from intranet_crawler.search.interpretation import page_at
from intranet_crawler.search.stored_pages import StoredPages
from intranet_crawler.store.database import open_to_read, reporting_errors
from intranet_crawler.store.visibility import Addresses, GivenRules
from intranet_crawler.web.app import Options
from intranet_crawler.web.query_log import QueryLog

logger = logging.getLogger(__name__)

LookUp = Callable[[sqlite3.Connection, Iterable[Rule]], Addresses]  # of the names in some rules


class LiveOptions:
    def __init__(self, settings: LiveSettings[ServeConfig], look_up: LookUp, **fixed: Any) -> None:
        """`fixed` are the options that no setting changes."""
        self._settings = settings
        self._look_up = look_up
        self._fixed = fixed
        self._config = settings.current
        self._query_log: QueryLog | None = None
        self._options = self._options_for(self._config, None)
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
                    self._options = self._options_for(config, self._options.rules)
                except StoreError:  # which every page reports meanwhile
                    continue
                self._config = config
            if self._settings.notices != self._options.notices:
                self._options = replace(self._options, notices=self._settings.notices)

    def _options_for(self, config: ServeConfig, earlier: GivenRules | None) -> Options:
        with closing(open_to_read(config.store)) as db, reporting_errors(config.store):
            addresses = self._look_up(db, config.rules)
            rules = earlier.edited(db, config.rules, addresses) if earlier else GivenRules(db, config.rules, addresses)
            _warn_of_likely_mistakes(db, config, rules)
        self._switch_query_log(config)
        curation = Curation(config.synonyms, config.pinned)
        return Options(config.title, curation, rules, query_log=self._query_log, **self._fixed)

    def _switch_query_log(self, config: ServeConfig) -> None:
        log = self._query_log
        if log and (log.path, log.log_days) == (config.query_log, config.log_days):
            return
        if log:
            log.close()
        self._query_log = QueryLog(config.query_log, config.log_days) if config.query_log else None


def _warn_of_likely_mistakes(db: sqlite3.Connection, config: ServeConfig, rules: GivenRules) -> None:
    for rule in rules.left_over:
        logger.warning("%s", still_holds(rule))
    for rule in rules.idle(db):
        logger.warning("%s", matches_nothing(rule))
    pages = StoredPages(db, OPERATOR, rules)
    for url in chain.from_iterable(config.pinned.values()):
        if page_at(pages, url) is None:
            logger.warning("The pinned page %s is not shown until it has been crawled", url)
