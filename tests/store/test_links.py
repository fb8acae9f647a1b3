from contextlib import closing

import pytest

from intranet_crawler.store.database import CrawlDatabase
from intranet_crawler.store.urls import UrlRow, UrlTable


@pytest.fixture
def db(tmp_path):
    with closing(CrawlDatabase(tmp_path / "crawl.db")) as database:
        database.begin()
        yield database.db


@pytest.mark.parametrize("count", [0, 1, 23, 24, 25, 48, 100])
def test_links_come_back_whole_and_in_order(db, count):
    table = UrlTable(db)
    rows = [UrlRow(0, f"http://a.example/{n}", 1, 1) for n in range(count)]
    for row in rows:
        table.save(row)
    links = [(row.id, row.url, f"text {row.id}", row.id % 3 > 0) for row in reversed(rows)]
    table.add_links(500, [(target, text, follow, None) for target, _, text, follow in links])
    assert table.link_targets(500) == [link[0] for link in links]
    some = table.links_with_urls(500, among=[link[0] for link in links[::2]])
    assert [link[0] for link in some] == [link[1] for link in links[::2]]
    assert table.links_with_urls(500) == [(url, text, follow, None) for _, url, text, follow in links]


def test_a_link_with_a_hazard_is_not_known_by_its_target(db):
    table = UrlTable(db)
    table.save(row := UrlRow(0, "http://a.example/delete", 1, 1))
    table.add_links(500, [(row.id, "Delete", False, "button")])
    assert table.link_targets(500) == [0]
    assert table.links_with_urls(500, among=[0]) == [(row.url, "Delete", False, "button")]
