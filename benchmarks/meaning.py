"""What a million vectors add to `serve`: python -m benchmarks.meaning [PAGES] [--store FILE]

The store is that of search.py, and each page gets ten vectors. They are random, since a model would need hours for
them, so this measures time and memory and not quality. The real model embeds the queries.
"""

import argparse
import ctypes
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy as np

from benchmarks import search
from intranet_crawler.config.settings import Meaning
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.vectors.models.files import SUGGESTED_MODEL
from intranet_crawler.search.vectors.models.loading import load
from intranet_crawler.search.vectors.packing import pack
from intranet_crawler.search.vectors.writer import recipe_of
from intranet_crawler.store.database import file_mode, open_to_read
from intranet_crawler.store.feed import last_cursor, store_identity
from intranet_crawler.store.vectors import StoredPassage, VectorStore, path_of

PASSAGES_OF_A_PAGE = 10
PASSAGE_LENGTH = 600
QUERIES_OF_A_KIND = 20
SPREAD = 0.05  # in each dimension, around a real text's vector; two real passages are about as far apart


class Server(NamedTuple):
    pid: int
    url: str
    seconds_to_start: float

    def time_search(self, query: str) -> search.Timing:
        url = f"{self.url}api/search?" + urlencode({"q": query, "match": "best"})
        opener = build_opener(ProxyHandler({}))
        began = self._now()
        with opener.open(url) as answer:
            answer.read()
        ended = self._now()
        return search.Timing(ended.clock - began.clock, ended.cpu - began.cpu)

    def _now(self) -> search.Timing:
        """With the CPU time of all the server's threads."""
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock))
        return search.Timing(time.perf_counter(), time.clock_gettime(clock.value))

    def peak_mb(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) // 1024


def write_vectors(store: Path) -> None:
    settings = Meaning({"INTRANET_EMBEDDING_MODEL": SUGGESTED_MODEL})
    embedder = load(settings)
    (centre,) = embedder.passages(["Notes of the meeting"])
    rng = np.random.default_rng(4)
    path = path_of(store)
    path.parent.mkdir()
    spans = {n: (n * PASSAGE_LENGTH, (n + 1) * PASSAGE_LENGTH) for n in range(PASSAGES_OF_A_PAGE)}
    with closing(open_to_read(store)) as db, closing(VectorStore.create(path, file_mode(store))) as vectors:
        pages = db.execute("SELECT id, url, seq, permission FROM pages JOIN urls USING (id)")
        with vectors.writing():
            vectors.start_over(store_identity(db) or "", recipe_of(settings, embedder))
            vectors.change_model(embedder.fingerprint())
            vectors.state.position = last_cursor(db)
            for page, url, seq, permission in pages:
                vectors.put_page(page, url, seq, permission)
                language = "zh" if page % 5 == 0 else "en"
                for digest in vectors.want(page, spans):
                    vector = pack(centre + SPREAD * rng.standard_normal(len(centre), np.float32))
                    vectors.add(digest, StoredPassage(page, *spans[digest], language, vector))


@contextmanager
def serving(store: Path, model: str) -> Iterator[Server]:
    command = [sys.executable, "-m", "intranet_crawler", "serve", "--port", "0"]
    command += ["-s", f"INTRANET_STORE={store}", "-s", f"INTRANET_EMBEDDING_MODEL={model}"]
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            assert process.stdout
            urls = filter(None, (re.search(r"Serving .* at (\S+)", line) for line in process.stdout))
            url = next(urls)[1]
            yield Server(process.pid, url, round(time.monotonic() - began, 1))
        finally:
            process.terminate()


def milliseconds(times: list[float]) -> dict[str, float]:
    figures = {"median": statistics.median(times), "p95": statistics.quantiles(times, n=20)[-1]}
    return {name: round(1000 * seconds, 1) for name, seconds in figures.items()}


def measure(pages: int = 100_000, store: Path | None = None) -> dict[str, Any]:
    """Two servers, one with no model, take turns at each query. A `store` is kept, and used again if it is there."""
    with tempfile.TemporaryDirectory() as folder:
        path = store or Path(folder) / "search.db"
        if not path.exists():
            search.build(path, pages)
        if not path_of(path).exists():
            write_vectors(path)
        with closing(open_to_read(path)) as db, closing(IndexReader(path)) as index:
            index.view(db)
        with serving(path, "") as words, serving(path, SUGGESTED_MODEL) as meaning:
            queries = [query for _, query in search.queries(QUERIES_OF_A_KIND)]
            times = [(words.time_search(query), meaning.time_search(query)) for query in queries]
            return {
                "vectors": pages * PASSAGES_OF_A_PAGE,
                "file_mb": round(path_of(path).stat().st_size / 1e6),
                "searches": len(times),
                "words_ms": milliseconds([by_words.clock for by_words, _ in times]),
                "added_ms": milliseconds([by_both.clock - by_words.clock for by_words, by_both in times]),
                "words_cpu_ms": milliseconds([by_words.cpu for by_words, _ in times]),
                "added_cpu_ms": milliseconds([by_both.cpu - by_words.cpu for by_words, by_both in times]),
                "words_peak_mb": words.peak_mb(),
                "added_peak_mb": meaning.peak_mb() - words.peak_mb(),
                "seconds_to_start": meaning.seconds_to_start,
            }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time searches with and without vectors, on a made-up store.")
    parser.add_argument("pages", nargs="?", type=int, default=100_000)
    parser.add_argument("--store", type=Path, help="keep the store here, and use it again")
    arguments = parser.parse_args()
    print(json.dumps(measure(arguments.pages, arguments.store), indent=2))
