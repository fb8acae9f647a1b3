"""A store and its built-in index as a `Backend`."""

import logging
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self, TypeVar

from intranet_crawler.access.permission import OPERATOR, Viewer
from intranet_crawler.access.rules import Rule
from intranet_crawler.access.wording import matches_nothing, still_holds
from intranet_crawler.search.engine import Corpus
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.interpretation import page_at
from intranet_crawler.search.stored_pages import StoredPages
from intranet_crawler.store import searchable
from intranet_crawler.store.database import reading
from intranet_crawler.store.visibility import Addresses, GivenRules

logger = logging.getLogger(__name__)

T = TypeVar("T")
LookUp = Callable[[sqlite3.Connection, Iterable[Rule]], Addresses]  # of the names in some rules


@dataclass(frozen=True)
class StoreBackend:
    threads: ClassVar[int] = 4  # more would only take turns at the interpreter's lock

    store: Path
    index: IndexReader
    look_up: LookUp
    rules: GivenRules | None = None  # until it is put `under` some

    def ask(self, viewer: Viewer, question: Callable[[Corpus], T]) -> T:
        with self.reading() as db:
            return self.index.ask(db, viewer, self.rules, question)

    def size(self, viewer: Viewer) -> tuple[int, int]:
        with self.reading() as db:
            return searchable.size(db, viewer, self.rules.overrides(db) if self.rules else {})

    def under(self, given: Sequence[Rule], pinned: Iterable[str] = ()) -> Self:
        with self.reading() as db:
            addresses = self.look_up(db, given)
            rules = self.rules.edited(db, given, addresses) if self.rules else GivenRules(db, given, addresses)
            _warn_of_likely_mistakes(db, rules, pinned)
        return replace(self, rules=rules)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection for each request costs a millisecond, and follows a store that is replaced."""
        with reading(self.store) as db:
            yield db


def _warn_of_likely_mistakes(db: sqlite3.Connection, rules: GivenRules, pinned: Iterable[str]) -> None:
    for rule in rules.left_over:
        logger.warning("%s", still_holds(rule))
    for rule in rules.idle(db):
        logger.warning("%s", matches_nothing(rule))
    pages = StoredPages(db, OPERATOR, rules)
    for url in pinned:
        if page_at(pages, url) is None:
            logger.warning("The pinned page %s is not shown until it has been crawled", url)
