"""How long searches take on OpenSearch: python -m benchmarks.opensearch URL [PAGES] [--words N] [--pid PID]

The pages and queries are those of benchmarks.search. They go into the index `intranet-benchmark` of a server that you
have started for this, and stay there.
"""

import argparse
import asyncio
import json
import os
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.search import MEAN_WORDS, Timing, build, queries, summary
from intranet_crawler.access.permission import GUEST
from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.search.opensearch.backend import OpenSearchBackend, SharedIndex
from intranet_crawler.search.opensearch.follower import export
from intranet_crawler.search.opensearch.server import SearchServer
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.search.results import search
from intranet_crawler.store.database import open_to_read

INDEX = "intranet-benchmark"
QUERIES_OF_A_KIND = 30
WARM_UP = 150  # of those queries, in which Java compiles the server's code


async def feed(store: Path, settings: SearchSettings) -> int:
    """Returns the size of the index in bytes."""
    with closing(open_to_read(store)) as db:
        await export(db, settings)
    async with SearchServer(settings) as server:
        reply = await server.call("GET", f"/{INDEX}/_stats/store")
    return int(reply.body["_all"]["primaries"]["store"]["size_in_bytes"])


def now(server: int | None) -> Timing:
    """With the CPU time of the server's process, if that is known."""
    ours = Timing.now()
    if server is None:
        return ours
    user, system = Path(f"/proc/{server}/stat").read_text().rpartition(")")[2].split()[11:13]
    return ours._replace(cpu=ours.cpu + (int(user) + int(system)) / os.sysconf("SC_CLK_TCK"))


def time_searches(settings: SearchSettings, server: int | None) -> list[Timing]:
    times = []
    with closing(SharedIndex(settings)) as index:
        backend = OpenSearchBackend(index, lambda _: {})
        for _, query in queries(QUERIES_OF_A_KIND):
            request = SearchRequest(query=query, limit=20, viewer=GUEST, match="best")
            began = now(server)
            backend.ask(GUEST, partial(search, request=request))
            ended = now(server)
            times.append(Timing(ended.clock - began.clock, ended.cpu - began.cpu))
    return times[WARM_UP:]


def measure(url: str, pages: int, words: int, store: Path | None, server: int | None) -> dict[str, Any]:
    settings = SearchSettings(url, INDEX)
    with tempfile.TemporaryDirectory() as folder:
        path = store or Path(folder) / "search.db"
        if not path.exists():
            build(path, pages, length=words)
        size = asyncio.run(feed(path, settings))
    times = time_searches(settings, server)
    return {"pages": pages, "words": words, "index_mb": round(size / 1e6), "searches": len(times), **summary(times)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time searches on a made-up store in OpenSearch.")
    parser.add_argument("url")
    parser.add_argument("pages", nargs="?", type=int, default=100_000)
    parser.add_argument("--words", type=int, default=MEAN_WORDS, help="on an average page")
    parser.add_argument("--store", type=Path, help="keep the store here, and use it again")
    parser.add_argument("--pid", type=int, help="of the server, to count its CPU time too")
    given = parser.parse_args()
    print(json.dumps(measure(given.url, given.pages, given.words, given.store, given.pid), indent=2))
