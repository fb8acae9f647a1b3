"""The link texts that an index keeps for a page."""

import re
import sqlite3

from intranet_crawler.search.fields import key_of
from intranet_crawler.store import searchable
from intranet_crawler.store.feed import changes_after
from intranet_crawler.store.searchable import LinkText

_WORD = re.compile(r"\w+")


def anchors_of(db: sqlite3.Connection, page_id: int) -> list[LinkText]:
    """Those that bring a new word. A further link then seldom has its page indexed again."""
    known: set[str] = set()
    kept = []
    for anchor in searchable.link_texts(db, page_id):
        words = _WORD.findall(anchor.text.lower())
        if not known.issuperset(words):
            known.update(words)
            kept.append(anchor)
    return kept


def sources_and_targets_since(db: sqlite3.Connection, seq: int) -> tuple[list[int], set[int]]:
    """Where link text may have changed after `seq`: the keys of the URLs that gave it, and the pages that get it."""
    sources = [key_of(change.url) for change in changes_after(db, seq)]
    return sources, searchable.linked_since(db, seq) | searchable.redirect_targets(db)
