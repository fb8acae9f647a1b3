"""The index when the disk is full, its files are lost, or its writer is killed."""

import os
import resource
import shutil
import signal
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from intranet_crawler.access.permission import GUEST
from intranet_crawler.errors import StoreError
from intranet_crawler.search.index import folder as folders
from intranet_crawler.search.index import reader, upkeep
from intranet_crawler.search.index.damage import META, TantivyError, is_damaged
from intranet_crawler.search.index.reader import IndexNotReadyError, IndexReader
from intranet_crawler.search.index.writer import IndexWriter
from tests.support.product import wait_for
from tests.support.site import html, words


@pytest.fixture
def folder(shelf):
    """Of an index with one page."""
    shelf.add("/old", "travel expenses")
    assert shelf.found("travel") == ["/old"]
    return folders.folder_of(shelf.path)


@contextmanager
def limited(kind, limit):
    before = resource.getrlimit(kind)
    resource.setrlimit(kind, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(kind, before)


def names_in(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize("room", [0, 300, 5000])
def test_an_index_that_cannot_grow_is_kept_and_catches_up_later(shelf, folder, room):
    before = names_in(folder)
    for n in range(30):
        shelf.add(f"/{n}", "travel " + " ".join(f"w{n}x{k}" for k in range(300)))
    shelf.delete("/0")
    with limited(resource.RLIMIT_FSIZE, room):
        with pytest.raises(StoreError, match="cannot write the search index"):
            upkeep.update(shelf.db, shelf.path)
        state = IndexReader(shelf.path).view(shelf.db).state
    assert state.position.seq == 1
    assert names_in(folder) == before
    assert shelf.search("travel").total == 30


def test_an_index_is_kept_when_open_files_run_out(shelf, folder):
    shelf.add("/new", "travel")
    before = names_in(folder)
    lowest_free = os.dup(0)
    os.close(lowest_free)
    for spare in range(3):
        with limited(resource.RLIMIT_NOFILE, lowest_free + spare), pytest.raises(StoreError):
            upkeep.update(shelf.db, shelf.path)
        assert before <= names_in(folder)


def test_a_search_that_fails_is_no_reason_to_delete_the_index(shelf, folder):
    def fail(corpus):
        raise ValueError("too complex")

    before = (folder / META).read_bytes()
    with pytest.raises(StoreError, match="too complex"):
        shelf.index.ask(shelf.db, GUEST, None, fail)
    assert (folder / META).read_bytes() == before


def test_any_changed_or_missing_file_is_damage(shelf, folder):
    shelf.add("/other", words(1))
    shelf.found("travel")
    assert not is_damaged(folder)
    files = [path for path in folder.iterdir() if len(path.name) > 32]
    assert ".del" in {path.suffix for path in files}
    for path in files:
        whole = path.read_bytes()
        for broken in (b"", whole[:-1], bytes([whole[0] ^ 1]) + whole[1:]):
            path.write_bytes(broken)
            assert is_damaged(folder), path
        path.unlink()
        assert is_damaged(folder)
        path.write_bytes(whole)


def test_a_writer_leaves_alone_an_index_that_has_replaced_its_own(shelf, folder):
    with folders.writer_lock(folder, shelf.path, wait=False), closing(IndexWriter(shelf.db, folder)) as writer:
        shutil.rmtree(folder)
        assert shelf.found("travel") == ["/old"]
        shelf.add("/new", "travel")
        with pytest.raises(TantivyError, match="deleted"):
            writer.update()


def test_without_waiting_a_lost_index_is_built_by_another_process(shelf, folder, monkeypatch):
    def is_found():
        try:
            return shelf.found("travel") == ["/old"]
        except IndexNotReadyError:
            return False

    monkeypatch.setattr(reader, "_FEW_CHANGES", 0)
    monkeypatch.delattr(upkeep, "update")
    shutil.rmtree(folder)
    with closing(IndexReader(shelf.path, wait=False)) as shelf.index:
        assert not is_found()
        wait_for(is_found, "the index")
        shelf.add("/new", "journey")
        assert is_found()
        wait_for(lambda: shelf.found("journey"), "the new page")


def test_a_commit_that_a_merge_wrote_is_shared_while_the_writer_is_idle(folder):
    folder.chmod(0o750)
    with folders.sharing(folder):
        (folder / META).chmod(0o600)
        wait_for(lambda: (folder / META).stat().st_mode & 0o777 == 0o640, "the group's permission")


def indexers_of(run):
    children = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
    return [int(pid) for pid in children if b"upkeep" in Path(f"/proc/{pid}/cmdline").read_bytes()]


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux's /proc")
def test_a_killed_indexer_is_started_again_and_the_index_is_whole_at_the_end(product, serve):
    may_answer = threading.Event()
    site = serve({"/": html("/slow"), "/slow": lambda hit: may_answer.wait(60) and "wombat"})
    run = product.start(site)
    for kills in (1, 2):
        wait_for(lambda: indexers_of(run), "an indexer")
        os.kill(indexers_of(run)[0], signal.SIGKILL)
        wait_for(lambda kills=kills: run.log.count("indexer was ended by signal 9") == kills, "the warning")
    may_answer.set()
    run.finish()
    assert folders.state_of(folders.open_index(folders.folder_of(product.store)).searcher()).position.seq == 2
