"""What a page's entry owes to other pages, and so must be made anew for when only those change.

A replica is a copy that differs from its original in nothing but its folder or its query, as under `/latest/` or in a
manual's untranslated parts. Its words are indexed once, in the original's entry, which takes its link text too.
"""

import re
import sqlite3
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from intranet_crawler.search.fields import file_name
from intranet_crawler.store import searchable
from intranet_crawler.store.searchable import LinkText

_WORD = re.compile(r"\w+")


class Relations(NamedTuple):
    words_at: int  # the page whose entry has its words: itself, unless it is a replica
    link_texts: list[LinkText]
    lenders: list[str]  # the URLs of the pages that these depend on

    @property
    def summary(self) -> str:
        """An entry is out of date when this has changed."""
        return repr([self.words_at, *(link.text for link in self.link_texts), *self.lenders])


def relations_of(db: sqlite3.Connection, page_id: int) -> Relations:
    pairs = searchable.identical_pairs(db, page_id)
    replicas = [pair for pair in pairs if file_name(pair.copy_url) == file_name(pair.original_url)]
    if replicas and replicas[0].copy == page_id:
        return Relations(replicas[0].original, [], [replicas[0].original_url])
    by_replica = {pair.copy_url: searchable.link_texts(db, pair.copy) for pair in replicas}
    link_texts = _telling(chain(searchable.link_texts(db, page_id), *by_replica.values()))
    kept = set(link_texts)
    lenders = [link.source for link in link_texts]
    lenders += (url for url, links in by_replica.items() if not kept.isdisjoint(links))
    return Relations(page_id, link_texts, lenders)


def _telling(link_texts: Iterable[LinkText]) -> list[LinkText]:
    """Those that bring a new word. A further link then seldom has its page indexed again."""
    known: set[str] = set()
    kept = []
    for link in link_texts:
        words = _WORD.findall(link.text.lower())
        if not known.issuperset(words):
            known.update(words)
            kept.append(link)
    return kept
