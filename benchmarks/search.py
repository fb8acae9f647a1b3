"""How long searches take on a large store: python -m benchmarks.search [PAGES] [--store FILE]

The pages are made up and written straight into a store: four in five in English-like words, the rest in Chinese,
both by Zipf's law, with a menu on every page. Queries draw their words by the same law, so the commonest words,
which are the slowest, are also asked for most often.
"""

import argparse
import json
import random
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from typing import Any

from intranet_crawler.documents.access import GUEST
from intranet_crawler.documents.content import Content, pack
from intranet_crawler.search.index.folder import folder_of
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.results import SearchRequest, search
from intranet_crawler.store.database import CrawlDatabase, open_to_read
from intranet_crawler.store.passes import PassTable

SITES = 200
VOCABULARY = 50_000
MEAN_WORDS = 300
QUERIES_OF_A_KIND = 50
MENU = "Home\nNews\nDepartments\nLibrary\nContact"


class Language:
    def __init__(self, rng: random.Random, new_word: Callable[[], str], space: str, stop: str) -> None:
        self._rng, self._space, self._stop = rng, space, stop
        words: dict[str, None] = {}
        while len(words) < VOCABULARY:
            words[new_word()] = None
        self._words = list(words)
        self._weights = zipf(VOCABULARY)

    def words(self, count: int) -> list[str]:
        return self._rng.choices(self._words, cum_weights=self._weights, k=count)

    def phrase(self, count: int) -> str:
        return self._space.join(self.words(count))

    def paragraph(self, words: int) -> str:
        return "".join(self.phrase(12) + self._stop for _ in range(words // 12 + 1))


def zipf(size: int) -> list[float]:
    return list(accumulate(1 / rank for rank in range(1, size + 1)))


def languages() -> tuple[Language, Language]:
    rng = random.Random(1)
    syllables = [consonant + vowel for consonant in "bcdfghklmnprstvw" for vowel in "aeiou"]
    han, weights = [chr(0x4E00 + 5 * n) for n in range(3500)], zipf(3500)

    def english_word() -> str:
        return "".join(rng.choices(syllables, k=rng.randint(1, 4))) + rng.choice(["", "", "n", "s", "ing"])

    def chinese_word() -> str:
        return "".join(rng.choices(han, cum_weights=weights, k=rng.choice([1, 2, 2, 2, 3, 4])))

    return Language(rng, english_word, " ", ". "), Language(rng, chinese_word, "", "。")


def build(path: Path, pages: int) -> None:
    rng = random.Random(2)
    english, chinese = languages()
    with closing(CrawlDatabase(path)) as store:
        store.begin()
        PassTable(store.db).begin("", "")
        store.db.executemany("INSERT INTO servers (id, origin) VALUES (?, ?)", [(n, origin(n)) for n in range(SITES)])
        for page in range(1, pages + 1):
            language = chinese if page % 5 == 0 else english
            title, headings = language.phrase(rng.randint(2, 6)), [language.phrase(3) for _ in range(3)]
            words = int(rng.expovariate(1 / MEAN_WORDS))
            main = "\n".join(f"{heading}\n{language.paragraph(words // 3)}" for heading in headings)
            content = Content(f"{MENU}\n{main}", main, headings)
            write_page(store.db, page, title, content, rng)
            links = [(page, n, rng.randint(1, pages), language.phrase(2)) for n in range(3)]
            store.db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, 1, NULL)", links)
            if page % 20_000 == 0:
                store.commit()
                store.begin()
        store.db.execute("UPDATE counters SET value = ? WHERE name = 'seq'", (pages,))
        store.commit()


def origin(site: int) -> str:
    return f"http://site{site}.corp.example"


def write_page(db: sqlite3.Connection, page: int, title: str, content: Content, rng: random.Random) -> None:
    site = rng.randrange(SITES)
    content_type = "application/pdf" if rng.random() < 0.1 else "text/html"
    original = page - 1 if page % 50 == 2 else None
    db.execute(
        "INSERT INTO urls (id, url, key, server, pass, state) VALUES (?1, ?2, ?1, ?3, 1, 'fetched')",
        (page, f"{origin(site)}/{page}", site),
    )
    db.execute(
        "INSERT INTO pages (id, seq, server, content_type, title, published, duplicate_of, first_pass, changed_pass,"
        " status, access, content_hash, record_hash, sketch, novel, fetched_at, seen_at)"
        " VALUES (?1, ?1, ?2, ?3, ?4, ?5, ?6, 1, 1, 200, 'public', ?1, '', zeroblob(256), 1, 0, 0)",
        (page, site, content_type, title, rng.random() < 0.95, original),
    )
    db.execute("INSERT INTO contents VALUES (?, ?)", (page, pack(content)))


def time_searches(path: Path) -> dict[str, list[float]]:
    """Milliseconds for the first 20 results with their snippets, by kind of query. Each query is asked once."""
    rng = random.Random(3)
    english, chinese = languages()
    kinds: dict[str, Callable[[], str]] = {
        "one word": lambda: english.phrase(1),
        "two words": lambda: english.phrase(2),
        "three words": lambda: english.phrase(3),
        "phrase": lambda: f'"{english.phrase(2)}"',
        "minus": lambda: " -".join(english.words(2)),
        "menu word": lambda: rng.choice(MENU.split()),
        "site": lambda: f"{english.phrase(1)} site:{origin(rng.randrange(SITES))}",
        "type": lambda: f"{english.phrase(1)} type:pdf",
        "Chinese character": lambda: chinese.phrase(1)[0],
        "Chinese word": lambda: chinese.phrase(1),
        "Chinese words": lambda: chinese.phrase(2),
    }
    times: dict[str, list[float]] = {kind: [] for kind in kinds}
    with closing(open_to_read(path)) as db, closing(IndexReader(path)) as index:
        index.view(db)
        for kind in list(kinds) * QUERIES_OF_A_KIND:
            query = kinds[kind]()
            began = time.perf_counter()
            search(db, index, SearchRequest(query=query, limit=20, viewer=GUEST))
            times[kind].append(1000 * (time.perf_counter() - began))
    return times


def summary(times: list[float]) -> dict[str, float]:
    figures = {"median_ms": statistics.median(times), "p95_ms": statistics.quantiles(times, n=20)[-1]}
    return {name: round(value, 1) for name, value in (figures | {"max_ms": max(times)}).items()}


def measure(pages: int, store: Path | None = None) -> dict[str, Any]:
    """A `store` is kept, and used again if it is there."""
    with tempfile.TemporaryDirectory() as folder:
        path = store or Path(folder) / "search.db"
        if not path.exists():
            build(path, pages)
        times = time_searches(path)
        every = [duration for durations in times.values() for duration in durations]
        return {
            "pages": pages,
            "store_mb": round(path.stat().st_size / 1e6),
            "index_mb": round(sum(file.stat().st_size for file in folder_of(path).iterdir()) / 1e6),
            "searches": len(every),
            **summary(every),
            "kinds": {kind: summary(durations) for kind, durations in times.items()},
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time searches on a made-up store.")
    parser.add_argument("pages", nargs="?", type=int, default=100_000)
    parser.add_argument("--store", type=Path, help="keep the store here, and use it again")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.pages, arguments.store), indent=2))
