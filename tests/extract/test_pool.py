import asyncio
import os
import signal
import socket
import subprocess
import sys

import pytest
import uvloop

from intranet_crawler.extract import pool as pool_module
from intranet_crawler.extract.pool import ReaderPool
from intranet_crawler.extract.reading import Source
from tests.extract import samples

# Each stray end tag makes the parser search thousands of open elements, all in C.
ENDLESS = "<span>" * 3900 + "</x>" * 490_000


def page(text):
    return Source(url="http://wiki.test/", body=text.encode(), content_type="text/html")


@pytest.fixture
def children(monkeypatch):
    started = []
    spawn = pool_module._spawn

    def record(*arguments):
        started.append(spawn(*arguments))
        return started[-1]

    monkeypatch.setattr(pool_module, "_spawn", record)
    return started


def run(scenario, timeout=30, memory_mb=1024, runner=uvloop.run):
    async def main():
        pool = ReaderPool(timeout, memory_mb)
        await pool.start()
        try:
            return await asyncio.wait_for(scenario(pool), 60)
        finally:
            await pool.close()

    return runner(main())


@pytest.mark.parametrize("runner", [asyncio.run, uvloop.run])
def test_each_job_gets_its_own_answer_and_close_ends_the_readers(runner, children):
    texts = [f"{number} " + "x" * (number * 3000 + 1) for number in range(100)]
    readings = run(lambda pool: asyncio.gather(*(pool.read(page(text)) for text in texts)), runner=runner)
    assert [reading.text for reading in readings] == texts
    assert [child.returncode is not None for child in children] == [True, True]


def test_documents_start_a_reader_of_their_own(children):
    reading = run(lambda pool: pool.read(Source(url="ftp://files.test/a", body=samples.pdf("travel"))))
    assert (reading.text, len(children)) == ("travel", 3)


def test_time_limit_fails_only_the_job_that_met_it():
    texts = ["a", "b", ENDLESS, *"cdefgh"]
    readings = run(lambda pool: asyncio.gather(*(pool.read(page(text)) for text in texts)), timeout=0.5)
    assert "longer than" in readings.pop(2).refusal.detail
    assert [reading.text for reading in readings] == list("abcdefgh")


def test_memory_limit_fails_only_the_job_that_met_it():
    texts = ["<p>x" * 3_000_000, "y" * 3_000_000]
    hungry, modest = run(lambda pool: asyncio.gather(*(pool.read(page(text)) for text in texts)), memory_mb=150)
    assert "memory" in hungry.refusal.detail
    assert modest.text == texts[1]


def test_a_reader_killed_from_outside_costs_no_job(children):
    async def scenario(pool):
        await asyncio.gather(pool.read(page("a")), pool.read(page("b")))
        for child in children:
            os.kill(child.pid, signal.SIGKILL)
        return await asyncio.gather(*(pool.read(page(text)) for text in "cde"))

    assert [reading.text for reading in run(scenario)] == list("cde")


def test_a_frozen_reader_is_ended_and_costs_no_job(children, monkeypatch):
    async def scenario(pool):
        await asyncio.gather(pool.read(page("a")), pool.read(page("bb")))
        os.kill(children[0].pid, signal.SIGSTOP)
        return await asyncio.gather(pool.read(page("c")), pool.read(page("dd")))

    monkeypatch.setattr(pool_module, "_GRACE_SECONDS", 3)
    assert [reading.text for reading in run(scenario, timeout=0.5)] == ["c", "dd"]
    assert len(children) > 2


def test_readers_ignore_an_interrupt(children):
    async def scenario(pool):
        await asyncio.gather(pool.read(page("a")), pool.read(page("b")))
        os.kill(children[0].pid, signal.SIGINT)
        return await pool.read(page("c"))

    assert (run(scenario).text, len(children)) == ("c", 2)


def test_a_cancelled_read_does_not_shift_the_answers():
    async def scenario(pool):
        reads = [asyncio.create_task(pool.read(page(text))) for text in "abcd"]
        await asyncio.sleep(0)
        reads[0].cancel()
        return await asyncio.gather(*reads[1:])

    assert [reading.text for reading in run(scenario)] == list("bcd")


def test_a_reader_that_cannot_start_is_an_error_and_not_a_hang(monkeypatch):
    monkeypatch.setattr(sys, "executable", "/nonexistent/python")
    assert run(lambda pool: pool.read(page("a"))).refusal.reason == "error"


def test_a_reader_exits_with_its_parent_and_imports_little():
    ours, theirs = socket.socketpair()
    ours.close()
    with theirs:
        command = [sys.executable, "-X", "importtime", "-m", "intranet_crawler.extract.worker", "5", "500", "0"]
        imports = subprocess.run(command, stdin=theirs, capture_output=True, text=True, check=True, timeout=30).stderr
    assert [name for name in ("scrapy", "pypdfium2", "anydoc", "asyncio") if name in imports] == []
