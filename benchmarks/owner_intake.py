"""How many results a second one owner takes in: python -m benchmarks.owner_intake [PAGES]

The owner, its store, Redis and the workers' desks are real. The workers download nothing: they answer each lease
with a page that was generated and read beforehand.
"""

import asyncio
import gc
import json
import multiprocessing
import random
import socket
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import accumulate
from multiprocessing.synchronize import Event
from pathlib import Path

import uvloop
from msgspec.structs import replace
from redis import Redis
from scrapy.settings import Settings

from intranet_crawler.cluster.owner import OwnerFrontier
from intranet_crawler.cluster.start_urls import StartUrls
from intranet_crawler.cluster.worker import WorkerFrontier
from intranet_crawler.components.install import install
from intranet_crawler.components.redis import open_channel
from intranet_crawler.config.crawl import parse_config
from intranet_crawler.documents.content import Content
from intranet_crawler.documents.document import Document, Validators
from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Reading, Source
from intranet_crawler.frontier.interface import Frontier
from intranet_crawler.frontier.local import LocalFrontier
from intranet_crawler.frontier.messages import Answered, Exchange, Follow, Lease, Read

SITES = [f"http://127.0.9.{number}:8080" for number in range(1, 201)]  # named, and never contacted
WORKERS = 4
WORDS_PER_PAGE = 300
MENU_LINKS = 15
CROSS_LINKS = 4
VOCABULARY = 30_000


def measure(pages: int = 20_000) -> dict[str, float]:
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, _redis_server() as url:
        store, ready = Path(folder, "crawl.db"), context.Event()
        workers = context.Process(target=_run_workers, args=(url, pages, ready), daemon=True)
        workers.start()
        try:
            while not ready.wait(1):
                if not workers.is_alive():
                    raise RuntimeError("the stand-in workers failed")
            stored, seconds, closing_seconds = uvloop.run(_own(url, store, pages))
        finally:
            workers.kill()
            workers.join()
        with Redis.from_url(url) as redis:
            redis_peak = redis.info("memory")["used_memory_peak"]
        return {
            "results": stored,
            "seconds": round(seconds, 1),
            "results_per_second": round(stored / seconds),
            "seconds_to_end_the_pass": round(closing_seconds, 1),
            "store_bytes_per_page": store.stat().st_size // stored,
            "redis_peak_mb": round(redis_peak / 1e6, 1),
        }


async def _own(url: str, store: Path, pages: int) -> tuple[int, float, float]:
    settings = _settings(url, INTRANET_TARGETS=[f"{site}/" for site in SITES], INTRANET_STORE=str(store))
    settings["CONCURRENT_REQUESTS"] = 1
    config = parse_config(settings)
    channel = open_channel(settings, config.name)
    start_urls = StartUrls(channel.redis, "start_urls", lambda entry: Follow(entry.decode()))
    frontier = OwnerFrontier(LocalFrontier(config), channel, start_urls, lambda: False)
    gc.freeze()  # as the crawl command does
    gc.set_threshold(20_000, 5, 10)
    _vocabulary()
    await frontier.open(lambda: None)
    try:
        while frontier.stats().workers < WORKERS and not frontier.failure:
            await asyncio.sleep(0.01)
        began, stored_before = time.monotonic(), frontier.stats().pages
        last_result_at = began
        while not frontier.is_finished():
            # The owner always has a share. It is slow with it, so that nearly every page comes through Redis.
            lease = frontier.lease()
            for _ in range(4):
                await asyncio.sleep(0.05)
                if frontier.stats().queued or frontier.stats().leases:
                    last_result_at = time.monotonic()
            if lease:
                _answer(frontier, lease, _page(lease.url, pages))
    finally:
        await frontier.close()
    if frontier.failure:
        raise frontier.failure
    return frontier.stats().pages - stored_before, last_result_at - began, time.monotonic() - last_result_at


def _run_workers(url: str, pages: int, ready: Event) -> None:
    addresses = [_url(site, number) for site in SITES for number in range(pages // len(SITES))]
    readings = {address: _page(address, pages) for address in addresses}
    gc.freeze()

    async def work() -> None:
        settings, woken = _settings(url, INTRANET_WORKER=True), asyncio.Event()
        config = parse_config(settings)
        frontier = WorkerFrontier(
            config, open_channel(settings, config.name), lambda _: asyncio.sleep(0), lambda: False
        )
        await frontier.open(woken.set)
        while await woken.wait():
            woken.clear()
            while lease := frontier.lease():
                _answer(frontier, lease, readings.get(lease.url))

    async def work_together() -> None:
        ready.set()
        await asyncio.gather(*(work() for _ in range(WORKERS)))

    uvloop.run(work_together())


def _answer(frontier: Frontier, lease: Lease, reading: Reading | None) -> None:
    if reading is None:
        frontier.settle(lease, Answered(exchange=Exchange(status=404)))
        return
    document = Document(
        reader=reading.reader,
        status=200,
        content_type=reading.content_type,
        charset=reading.charset,
        language=reading.language,
        title=reading.title,
        content=Content(reading.text, reading.main_text, reading.headings),
        needs_login=False,
        score=None,
        content_hash=reading.content_hash,
        sketch=reading.sketch,
        fetched_at=time.time(),
        packed=reading.packed,
    )
    reading = replace(reading, packed=None)  # as the store's pipeline leaves it
    seen = frontier.seen_among([link.url for link in reading.links])
    follows = [Follow(link.url) for link in reading.links if link.url not in seen]
    validators = Validators(body_hash=reading.content_hash.encode()[:12])
    frontier.settle(lease, Read(reading, validators, follows, [document], exchange=Exchange(status=200)))


def _page(url: str, pages: int) -> Reading | None:
    """Each site is a tree with eight children to a page, a menu, and a few links across."""
    site, _, name = url.rpartition("/")
    if name and not name.startswith("page-"):
        return None
    number, size, dice = int(name.removeprefix("page-") or 0), pages // len(SITES), random.Random(url)
    words, weights = _vocabulary()

    def prose(count: int) -> str:
        return " ".join(dice.choices(words, cum_weights=weights, k=count))

    menu = "".join(f'<li><a href="{_url(site, n)}">{words[n]}</a>' for n in range(min(MENU_LINKS, size)))
    related = [*range(8 * number + 1, min(8 * number + 9, size)), *dice.choices(range(size), k=CROSS_LINKS)]
    body = "".join(f"<p>{prose(WORDS_PER_PAGE // 5)}" for _ in range(5))
    body += "".join(f'<p><a href="{_url(site, n)}">{prose(3)}</a>' for n in related)
    html = f"<title>{prose(5)}</title><nav><ul>{menu}</ul></nav><main><h1>{prose(4)}</h1>{body}</main>"
    return read(Source(url=url, body=html.encode(), content_type="text/html; charset=utf-8"))


def _url(site: str, number: int) -> str:
    return f"{site}/page-{number}" if number else f"{site}/"


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    """Made-up words, and their cumulative weights by Zipf's law."""
    dice = random.Random(0)
    words = ["".join(dice.choices(string.ascii_lowercase, k=dice.randint(3, 9))) for _ in range(VOCABULARY)]
    return words, list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))


def _settings(url: str, **values: object) -> Settings:
    settings = Settings({"REDIS_URL": url, "INTRANET_HOST_WAIT": 0, **values})
    install(settings)
    return settings


@contextmanager
def _redis_server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not any("Ready to accept" in line for line in server.stdout or ()):
                raise RuntimeError("redis-server did not start")
            yield f"redis://127.0.0.1:{port}"
        finally:
            server.terminate()


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:2])), indent=2))
