"""The index's own stemmer, borrowed so that highlighting agrees with matching."""

import sqlite3
import threading
from functools import cache, lru_cache

from intranet_crawler.store.search_schema import TOKENIZER

_lock = threading.Lock()


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    with _lock:
        db = _scratch_index()
        db.execute("INSERT INTO words VALUES (?)", (word,))
        terms = db.execute("SELECT term FROM terms").fetchall()
        db.rollback()
    return str(terms[0][0]) if len(terms) == 1 else word


@cache
def _scratch_index() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    # SQLite cuts a very long term short, perhaps in the middle of a character.
    db.text_factory = lambda term: term.decode(errors="ignore")
    db.execute(f"CREATE VIRTUAL TABLE words USING fts5(word, content = '', tokenize = '{TOKENIZER}')")
    db.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(words, 'row')")
    return db
