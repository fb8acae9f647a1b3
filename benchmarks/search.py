"""How long searches take on a large store: python -m benchmarks.search [PAGES] [--store FILE]

The pages are made up and written straight into a store: four in five in English-like words, the rest in Chinese,
both by Zipf's law, with a menu on every page. As in real English, the commonest words are the stop words. Queries draw
their words by the same law, so the commonest words, which are the slowest, are also asked for most often.
"""

import argparse
import json
import random
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple, Self

from benchmarks.bench import index_bytes
from intranet_crawler.access.permission import GUEST, PRIVATE, PUBLIC, Permission, Viewer
from intranet_crawler.documents.content import Content, pack
from intranet_crawler.search import stop_words
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.store.database import CrawlDatabase, open_to_read
from intranet_crawler.store.passes import PassTable
from intranet_crawler.store.permissions import store_permission

SITES = 200
VOCABULARY = 50_000
MEAN_WORDS = 300
QUERIES_OF_A_KIND = 50
YEARS = (1.1e9, 1.7e9)  # 2004 to 2023
MENU = "Home\nNews\nDepartments\nLibrary\nContact"
MOSTLY_PUBLIC = [PUBLIC] * 19 + [PRIVATE]


class Timing(NamedTuple):
    clock: float
    cpu: float  # which other work on the machine disturbs less

    @classmethod
    def now(cls) -> Self:
        return cls(time.perf_counter(), time.process_time())


class Language:
    def __init__(
        self, rng: random.Random, new_word: Callable[[], str], space: str, stop: str, commonest: Iterable[str] = ()
    ) -> None:
        self._rng, self._space, self._stop = rng, space, stop
        words = dict.fromkeys(commonest)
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

    return Language(rng, english_word, " ", ". ", stop_words.ENGLISH), Language(rng, chinese_word, "", "。")


def build(path: Path, pages: int, permissions: Sequence[Permission] = MOSTLY_PUBLIC, length: int = MEAN_WORDS) -> None:
    """Each page gets one of the permissions, at random, and `length` words on average."""
    rng = random.Random(2)
    english, chinese = languages()
    with closing(CrawlDatabase(path)) as store:
        store.begin()
        PassTable(store.db).begin("", "")
        store.db.executemany("INSERT INTO servers (id, origin) VALUES (?, ?)", [(n, origin(n)) for n in range(SITES)])
        for page in range(1, pages + 1):
            language = chinese if page % 5 == 0 else english
            if not is_copy(page):
                title = language.phrase(rng.randint(2, 6))
            headings = [language.phrase(3) for _ in range(3)]
            words = int(rng.expovariate(1 / length))
            main = "\n".join(f"{heading}\n{language.paragraph(words // 3)}" for heading in headings)
            content = Content(f"{MENU}\n{main}", main, headings)
            write_page(store.db, page, title, content, rng.choice(permissions), rng)
            links = [(page, n, rng.randint(1, pages), language.phrase(2)) for n in range(3)]
            store.db.executemany("INSERT INTO links VALUES (?, ?, ?, ?, 1, NULL)", links)
            if page % 20_000 == 0:
                store.commit()
                store.begin()
        for permission in permissions:
            store_permission(store.db, permission)
        store.db.execute("UPDATE counters SET value = ? WHERE name = 'seq'", (pages,))
        store.commit()


def is_copy(page: int) -> bool:
    """Of the page before it, whose title it has."""
    return page % 50 == 2


def origin(site: int) -> str:
    return f"http://site{site}.corp.example"


def write_page(
    db: sqlite3.Connection, page: int, title: str, content: Content, permission: Permission, rng: random.Random
) -> None:
    site = rng.randrange(SITES)
    content_type = "application/pdf" if rng.random() < 0.1 else "text/html"
    original = page - 1 if is_copy(page) else None
    db.execute(
        "INSERT INTO urls (id, url, key, server, pass, state) VALUES (?1, ?2, ?1, ?3, 1, 'fetched')",
        (page, f"{origin(site)}/{page}", site),
    )
    db.execute(
        "INSERT INTO pages (id, seq, server, content_type, title, permission, duplicate_of, first_pass, changed_pass,"
        " status, access, content_hash, record_hash, sketch, novel, fetched_at, seen_at, modified_at,"
        " cause, reader, remark, page_kind)"
        " VALUES (?1, ?1, ?2, ?3, ?4, ?5, ?6, 1, 1, 200, 'public', ?1, '', zeroblob(256), 1, 0, 0, ?7,"
        " '', '', '', 'content')",
        (
            page,
            site,
            content_type,
            title,
            permission.id,
            original,
            rng.uniform(*YEARS),
        ),
    )
    db.execute("INSERT INTO contents VALUES (?, ?)", (page, pack(content)))


def question(language: Language, rng: random.Random) -> str:
    """About half of its words are stop words, as they come by Zipf's law."""
    return f"{rng.choice(['how do I', 'where is the', 'what are'])} {language.phrase(rng.randint(4, 8))}"


def mistyped(language: Language, rng: random.Random) -> str:
    """Two letters are swapped in the longest of some words."""
    word = max(language.words(8), key=len)
    n = rng.randrange(max(len(word) - 1, 1))
    return word[:n] + word[n : n + 2][::-1] + word[n + 2 :]


def queries(of_a_kind: int) -> list[tuple[str, str]]:
    """Each after its kind."""
    rng = random.Random(3)
    english, chinese = languages()
    kinds: dict[str, Callable[[], str]] = {
        "one word": lambda: english.phrase(1),
        "two words": lambda: english.phrase(2),
        "three words": lambda: english.phrase(3),
        "question": lambda: question(english, rng),
        "typo": lambda: f"{english.phrase(1)} {mistyped(english, rng)}",
        "phrase": lambda: f'"{english.phrase(2)}"',
        "minus": lambda: " -".join(english.words(2)),
        "menu word": lambda: rng.choice(MENU.split()),
        "site": lambda: f"{english.phrase(1)} site:{origin(rng.randrange(SITES))}",
        "type": lambda: f"{english.phrase(1)} type:pdf",
        "date": lambda: f"{english.phrase(1)} after:{rng.randint(2005, 2023)}",
        "Chinese character": lambda: chinese.phrase(1)[0],
        "Chinese word": lambda: chinese.phrase(1),
        "Chinese words": lambda: chinese.phrase(2),
        "Chinese question": lambda: f"如何{chinese.phrase(rng.randint(3, 5))}",
    }
    return [(kind, kinds[kind]()) for kind in list(kinds) * of_a_kind]


def time_searches(path: Path, viewer: Viewer, of_a_kind: int) -> dict[str, list[Timing]]:
    """For the first 20 results with their snippets and counts, by kind of query. Each query is asked once."""
    times: dict[str, list[Timing]] = defaultdict(list)
    with closing(open_to_read(path)) as db, closing(IndexReader(path)) as index:
        index.view(db)
        for kind, query in queries(of_a_kind):
            request = SearchRequest(query=query, limit=20, viewer=viewer, match="best")
            began = Timing.now()
            index.search(db, request)
            ended = Timing.now()
            times[kind].append(Timing(ended.clock - began.clock, ended.cpu - began.cpu))
    return times


def summary(times: list[Timing]) -> dict[str, float]:
    clock = [each.clock for each in times]
    figures = {
        "median_ms": statistics.median(clock),
        "p95_ms": statistics.quantiles(clock, n=20)[-1],
        "max_ms": max(clock),
        "p95_cpu_ms": statistics.quantiles([each.cpu for each in times], n=20)[-1],
    }
    return {name: round(1000 * seconds, 1) for name, seconds in figures.items()}


def measure(pages: int, store: Path | None = None) -> dict[str, Any]:
    """A `store` is kept, and used again if it is there."""
    with tempfile.TemporaryDirectory() as folder:
        path = store or Path(folder) / "search.db"
        if not path.exists():
            build(path, pages)
        times = time_searches(path, GUEST, QUERIES_OF_A_KIND)
        every = [duration for durations in times.values() for duration in durations]
        return {
            "pages": pages,
            "store_mb": round(path.stat().st_size / 1e6),
            "index_mb": round(index_bytes(path) / 1e6),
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
