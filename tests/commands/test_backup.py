import gzip
from contextlib import closing
from pathlib import Path

import pytest

from intranet_crawler.store.database import open_as_it_is
from tests.commands.stores import WIKI


def urls_in(rows, path):
    return [row["url"] for row in rows("export", "pages", "-s", f"INTRANET_STORE={path}")]


def test_a_backup_is_one_file_of_what_was_committed(rows, scrapy, store, tmp_path):
    copy = tmp_path / "safe" / "copy.db"
    copy.parent.mkdir()
    store.path.chmod(0o640)
    store.page(WIKI + "/")
    store.db.execute("BEGIN IMMEDIATE")
    store.page(WIKI + "/half-done")
    assert "1 page" in scrapy("backup", copy).out
    assert (list(copy.parent.iterdir()), copy.stat().st_mode & 0o777) == ([copy], 0o640)
    assert urls_in(rows, copy) == [WIKI + "/"]


def test_the_other_way_round_restores_once_the_crawl_has_stopped(rows, scrapy, store, tmp_path):
    copy, log = tmp_path / "copy.db", Path(f"{store.path}-wal")
    store.page(WIKI + "/")
    scrapy("backup", copy)
    store.page(WIKI + "/later")
    restore = "backup", store.path, "-s", f"INTRANET_STORE={copy}"
    assert "stop it first" in scrapy(*restore).err
    left_by_a_kill = log.read_bytes()
    store.close()
    log.write_bytes(left_by_a_kill)
    assert scrapy(*restore).status == 0
    assert urls_in(rows, store.path) == [WIKI + "/"]


def test_a_damaged_store_does_not_replace_a_good_backup(rows, scrapy, store, tmp_path):
    copy = tmp_path / "copy.db"
    store.page(WIKI + "/")
    scrapy("backup", copy)
    store.damage("contents")
    result = scrapy("backup", copy)
    assert (result.status, len(result.err.splitlines())) == (1, 1)
    assert urls_in(rows, copy) == [WIKI + "/"]
    assert not list(tmp_path.glob("*.partial*"))


def test_a_store_of_the_first_format_is_copied_as_it_is(rows, scrapy, tmp_path):
    old, copy = tmp_path / "old.db", tmp_path / "copy.db"
    old.write_bytes(gzip.decompress((Path(__file__).parents[1] / "store" / "format-1.db.gz").read_bytes()))
    assert scrapy("backup", copy, "-s", f"INTRANET_STORE={old}").status == 0
    for path in (old, copy):
        with closing(open_as_it_is(path)) as db:
            assert db.execute("PRAGMA user_version").fetchone()[0] == 1
        assert scrapy("status", "-s", f"INTRANET_STORE={path}").status == 0
    assert urls_in(rows, copy) == urls_in(rows, old) != []


def test_what_is_derived_from_a_store_is_no_more_open_than_the_store(scrapy, store, tmp_path):
    store.page(WIKI + "/pay", access="login")
    earlier = tmp_path / "earlier.db"
    earlier.touch()
    earlier.chmod(0o644)
    for command in (
        ["backup", tmp_path / "copy.db"],
        ["backup", earlier],
        ["export", "pages", "-o", tmp_path / "a.csv"],
    ):
        assert scrapy(*command).status == 0
    assert scrapy("search", "pay").status == 0
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")}
    assert (modes["crawl.db"], modes["copy.db"], modes["crawl-index"]) == (0o640, 0o640, 0o750)
    assert [name for name, mode in modes.items() if mode & 0o007] == []


@pytest.mark.parametrize(
    ("name", "words"),
    [("crawl.db", "the store"), ("crawl.db-wal", "the store"), (".", "a folder"), ("notes", "left"), ("no/x", "write")],
)
def test_nothing_but_an_earlier_backup_is_replaced(scrapy, tmp_path, name, words):
    (tmp_path / "notes").write_text("mine")
    result = scrapy("backup", tmp_path / name)
    assert result.status
    assert words in result.err
    assert (tmp_path / "notes").read_text() == "mine"
