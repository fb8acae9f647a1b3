"""format-N.db.gz is a store that format N's release wrote, by crawling the demo's campus. Never write one again."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from intranet_crawler.errors import StoreError
from intranet_crawler.store import database, records, removal
from intranet_crawler.store.database import CrawlDatabase, editing, open_to_read
from intranet_crawler.store.reports import lists as reports
from intranet_crawler.store.schema import MIGRATIONS
from intranet_crawler.store.search import search
from tests.support.site import binary_tree


def restore(product, version=1):
    product.store.write_bytes(gzip.decompress((Path(__file__).parent / f"format-{version}.db.gz").read_bytes()))


def titles_found(product, query):
    with closing(open_to_read(product.store)) as db:
        return [hit.title for hit in search(db, query, limit=2, published_only=False).hits]


@pytest.mark.parametrize("version", [int(path.name[7:-6]) for path in Path(__file__).parent.glob("format-*.db.gz")])
def test_a_store_of_each_format_opens_whole_and_takes_further_changes(product, serve, version):
    restore(product, version)
    before = product.pages()
    by_title = {page["title"]: page for page in before.values()}
    assert (len(before), len(product.hosts())) == (116, 5)
    assert "三十日内" in by_title["差旅费报销通知"]["text"] and by_title["Personnel office"]["access"] == "login"
    assert sorted(titles_found(product, "報銷")) == ["差旅费报销通知", "會議報銷"]
    assert [row["text"] for row in product.read(reports.broken)] == ["Phone list"]

    site = serve(binary_tree(3))
    product.crawl(site)
    with editing(product.store) as db:
        removal.remove(db, by_title["會議報銷"]["url"])
    assert set(product.pages()) == (set(before) | site.urls()) - {by_title["會議報銷"]["url"]}
    assert titles_found(product, "報銷") == ["差旅费报销通知"]


def test_a_migration_runs_once_and_a_failed_one_changes_nothing(product, monkeypatch):
    restore(product)
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, "DELETE FROM pages; SELECT no_such_function();"])
    with pytest.raises(StoreError):
        open_to_read(product.store)
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, "CREATE TABLE later (x);"])
    for _ in range(2):
        assert len(product.read(records.pages)) == 116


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


def test_identical_pages_share_their_terms_and_each_can_leave(product, serve):
    first, second = (serve({"/": "<title>Handbook</title>quokka"}) for _ in range(2))
    product.crawl(first, second)
    for site, left in ((first, ["Handbook"]), (second, [])):
        with editing(product.store) as db:
            removal.remove(db, site.url)
        assert titles_found(product, "quokka") == left
