"""format-N.db.gz is a store that format N's release wrote, by crawling the demo's campus. Never write one again."""

import fcntl
import gzip
import multiprocessing
import os
import re
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from intranet_crawler.access.permission import OPERATOR
from intranet_crawler.errors import StoreError
from intranet_crawler.extract import formats
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.store import migrations, removal
from intranet_crawler.store.database import CrawlDatabase, editing, open_as_it_is, open_to_read
from intranet_crawler.store.queries import last_pass
from intranet_crawler.store.reports import inventory
from intranet_crawler.store.reports import lists as reports
from intranet_crawler.store.reports.status import status
from intranet_crawler.store.reports.why import why
from intranet_crawler.store.schema import MIGRATIONS
from tests.support.site import binary_tree


def restore(product, version=1):
    product.store.write_bytes(gzip.decompress((Path(__file__).parent / f"format-{version}.db.gz").read_bytes()))


def titles_found(product, query):
    with closing(open_to_read(product.store)) as db:
        return [
            hit.title
            for hit in IndexReader(product.store).search(db, SearchRequest(query=query, limit=2, viewer=OPERATOR)).hits
        ]


@pytest.mark.parametrize(("version", "pages"), [(1, 116), (2, 118), (3, 119)])
def test_a_store_of_each_format_opens_whole_and_takes_further_changes(product, serve, version, pages):
    restore(product, version)
    before = product.pages()
    by_title = {page["title"]: page for page in before.values()}
    assert (len(before), len(product.hosts())) == (pages, 5)
    assert "三十日内" in by_title["差旅费报销通知"]["text"] and by_title["Personnel office"]["access"] == "login"
    assert sorted(titles_found(product, "報銷")) == ["差旅费报销通知", "會議報銷"]
    assert [row["text"] for row in product.read(reports.broken)] == ["Phone list"]

    site = serve(binary_tree(3))
    product.crawl(site)
    with editing(product.store) as db:
        removal.remove(db, by_title["會議報銷"]["url"])
    assert set(product.pages()) == (set(before) | site.urls()) - {by_title["會議報銷"]["url"]}
    assert titles_found(product, "報銷") == ["差旅费报销通知"]


def test_a_new_store_has_the_tables_of_the_last_released_format_once_that_is_upgraded(product, tmp_path):
    def layout(store):
        CrawlDatabase(store).close()
        with closing(open_as_it_is(store)) as db:
            return sorted(map(tuple, db.execute("SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'")))

    restore(product, 3)
    assert layout(product.store) == layout(tmp_path / "new.db")


def everything(product):
    lists = {name: product.read(report, None) for name, report in reports.REPORTS.items()}
    return product.pages(), product.hosts(), product.read(status), lists


def format_of(product):
    with closing(open_as_it_is(product.store)) as db:
        return migrations.format_of(db, product.store)


def test_an_older_store_is_not_upgraded_under_a_running_crawl(product):
    restore(product)
    with Path(f"{product.store}.lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(StoreError, match="another crawl"):
            product.pages()
    assert format_of(product) == 1
    assert (len(product.pages()), format_of(product)) == (116, len(MIGRATIONS))


@pytest.mark.parametrize("version", [1, 2])
def test_an_upgrade_changes_no_record_whose_audience_stays(product, version):
    restore(product, version)
    with closing(open_as_it_is(product.store)) as db:
        before = set(map(tuple, db.execute("SELECT url, seq, published FROM pages JOIN urls USING (id)")))
    assert {(url, page["seq"], page["published"]) for url, page in product.pages().items()} == before


def test_an_upgrade_fills_in_what_format_1_did_not_keep(product):
    restore(product)
    problems = {
        "unreachable": ("asleep", "timed out"),
        "robots": ("up", "robots.txt answers 500"),
        "busy": ("up", "503"),
    }
    with closing(sqlite3.connect(product.store)) as db, db:
        origins = [origin for (origin,) in db.execute("SELECT origin FROM servers WHERE alias_of IS NULL")]
        for origin, problem in zip(origins, problems.values(), strict=False):
            db.execute("UPDATE servers SET state = ?, problem = ? WHERE origin = ?", (*problem, origin))
        (latest,) = db.execute("SELECT max(id) FROM passes").fetchone()
        db.execute(
            "INSERT INTO passes (definition, scope, keywords, started_at, active_at) VALUES ('', '{}', '', 1, 1)"
        )

    kinds = {host["url"].rstrip("/"): host["problem_kind"] for host in product.read(inventory.hosts, None)}
    assert [kinds[origin] for origin in origins[:3]] == list(problems)
    with closing(open_to_read(product.store)) as db:
        assert last_pass(db)["id"] == latest
        assert not any(formats.is_current(label) for (label,) in db.execute("SELECT reader FROM pages"))
        assert "add 7 to ports" in why(db, "http://127.0.0.1:7/")["detail"]


def fill_the_disk(db):
    db.execute("PRAGMA max_page_count = 1")
    db.execute("CREATE TABLE large AS SELECT zeroblob(50000000)")


def be_killed(db):
    db.execute("PRAGMA cache_size = 1")  # so that the unfinished work reaches the disk
    db.execute("UPDATE contents SET packed = zeroblob(9000)")
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("mishap", [fill_the_disk, be_killed])
def test_an_upgrade_that_does_not_finish_changes_nothing_and_a_step_runs_once(product, monkeypatch, mishap):
    restore(product)
    before = everything(product)
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "MIGRATIONS", [*MIGRATIONS, ["DELETE FROM pages;", mishap]])
        crawl = multiprocessing.get_context("fork").Process(target=CrawlDatabase, args=(product.store,))
        crawl.start()
        crawl.join()
    assert crawl.exitcode != 0
    assert everything(product) == before

    runs = []
    monkeypatch.setattr(migrations, "MIGRATIONS", [*MIGRATIONS, [runs.append]])
    for _ in range(2):
        CrawlDatabase(product.store).close()
    assert len(runs) == 1


def test_an_older_store_with_no_write_access_is_left_as_it_is(product, monkeypatch):
    restore(product)
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(StoreError, match="run `status` as its owner"):
        open_to_read(product.store)
    assert ([path.name for path in product.folder.iterdir()], format_of(product)) == (["crawl.db"], 1)


def test_no_statement_needs_more_than_sqlite_3_34():
    too_new = re.compile(
        r"RETURNING|MATERIALIZED|ON CONFLICT DO|DROP COLUMN|\bSTRICT\b|->>|unixepoch|(RIGHT|FULL) JOIN"
    )
    assert [
        path.name for path in Path(migrations.__file__).parent.rglob("*.py") if too_new.search(path.read_text())
    ] == []


def test_a_newer_store_and_another_database_are_refused_untouched(product):
    restore(product)
    other = product.folder / "other.db"
    for path, statement in ((product.store, "PRAGMA user_version = 999"), (other, "CREATE TABLE mine (x)")):
        with closing(sqlite3.connect(path)) as db:
            db.execute(statement)
        before = path.read_bytes()
        for opener in (CrawlDatabase, open_to_read):
            with pytest.raises(StoreError, match=r"newer|not an intranet-crawler store"):
                opener(path)
        assert path.read_bytes() == before


def test_each_of_two_identical_pages_can_leave(product, serve):
    first, second = (serve({"/": "<title>Handbook</title>quokka"}) for _ in range(2))
    product.crawl(first, second)
    for site, left in ((first, ["Handbook"]), (second, [])):
        with editing(product.store) as db:
            removal.remove(db, site.url)
        assert titles_found(product, "quokka") == left
