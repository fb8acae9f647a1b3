import asyncio
import base64
import socket
import sqlite3
from contextlib import closing

import pytest

from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.config.search_server import SearchSettings
from intranet_crawler.search.opensearch import bulk
from intranet_crawler.search.opensearch import follower as opensearch
from intranet_crawler.search.opensearch import live as live_feed
from intranet_crawler.search.opensearch.live import LiveFeed
from intranet_crawler.store.ledger import Ledger
from tests.commands.stores import WIKI, Store

PAGES = {f"{WIKI}/{number}" for number in range(5)}


@pytest.fixture(autouse=True)
def small_and_quick(monkeypatch, store):
    monkeypatch.setattr(opensearch, "_BATCH_RECORDS", 2)
    monkeypatch.setattr(bulk, "_PAUSES_WHEN_BUSY", (0, 0))
    monkeypatch.setattr(live_feed, "_PAUSE", 0.001)
    for url in PAGES:
        store.page(url)


@pytest.fixture
def export(scrapy, search_server):
    def run(**settings):
        settings = {"URL": search_server.url, **settings}
        flags = [f"-sINTRANET_OPENSEARCH_{name}={value}" for name, value in settings.items()]
        return scrapy("export", "opensearch", *flags)

    return run


@pytest.mark.parametrize(
    "outage", [[503], ["hang up"], [302], [429] * 3, ["first is busy"] * 3, ["no write index"] * 3]
)
def test_an_outage_loses_nothing_and_finished_batches_are_not_sent_again(export, search_server, outage):
    search_server.bulk_troubles = [None, *outage]
    failed = export()
    assert (failed.status, failed.err.count("\n")) == (1, 1)
    assert "3 pages indexed" in export().out
    assert search_server.urls() == PAGES


def test_remove_without_the_servers_settings_says_that_the_index_keeps_the_page(export, scrapy, search_server, caplog):
    scrapy("remove", f"{WIKI}/0")
    assert search_server.url not in caplog.text
    export()
    assert scrapy("remove", f"{WIKI}/1").status == 0
    assert f"can still be found in {search_server.url}/" in caplog.text
    caplog.clear()
    scrapy("remove", f"{WIKI}/2", f"-sINTRANET_OPENSEARCH_URL={search_server.url}")
    assert search_server.urls() == {f"{WIKI}/3", f"{WIKI}/4"}
    assert search_server.url not in caplog.text


def test_a_busy_server_gets_only_the_turned_back_documents_again(export, search_server):
    search_server.bulk_troubles = [429, "first is busy"]
    assert "5 pages indexed" in export().out
    assert search_server.bulk_sizes == [2, 1, 2, 1]


def test_pages_with_readers_are_sent_only_while_the_user_asks(export, search_server, store):
    store.page(WIKI + "/private", access="login")
    store.page(WIKI + "/pay", access="login")
    Ledger(store.db).adopt([Rule(WIKI + "/pay", RuleKind.AUDIENCE, frozenset({"hr"}))], lambda _: True)
    store.db.commit()
    public = {url: ["*"] for url in PAGES}
    for asked, expected in [(0, public), (1, public | {WIKI + "/pay": ["hr"]}), (0, public)]:
        assert export(READERS=asked).status == 0
        assert {each["url"]: each["readers"] for each in search_server.documents.values()} == expected


def test_a_public_document_names_no_private_page(export, search_server, store):
    store.page(WIKI + "/cases/smith", access="login", text="the same words " * 20)
    store.page(WIKI + "/list", WIKI + "/form")
    store.page(WIKI + "/form", referrer=WIKI + "/cases/smith", text="the same words " * 20)
    assert export().status == 0
    assert WIKI + "/form" in search_server.urls()
    assert "smith" not in repr(search_server.documents)


def test_the_password_comes_from_the_environment(export, search_server, monkeypatch):
    monkeypatch.setenv("SEARCH_PASSWORD", "pässword")
    assert export(USER="crawler", PASSWORD_ENV="SEARCH_PASSWORD").status == 0
    assert search_server.logins == {"Basic " + base64.b64encode("crawler:pässword".encode()).decode()}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("URL", "127.0.0.1:1"),
        ("URL", "http://me:s3cret@127.0.0.1:1"),
        ("INDEX", "a/../b"),
        ("USER", "without-a-password"),
        ("PASSWORD_ENV", "s3cret"),
        ("CA_FILE", "absent.pem"),
    ],
)
def test_a_wrong_setting_is_named_and_no_password_is_shown(export, name, value):
    result = export(**{name: value})
    assert result.status == 2
    assert f"INTRANET_OPENSEARCH_{name}" in result.err
    assert "s3cret" not in result.err


def test_the_live_feed_rides_out_an_outage_and_drains_at_the_end(store, search_server, caplog):
    async def crawl():
        feed = LiveFeed(store.path, SearchSettings(search_server.url, "intranet"))
        feed.start()
        async with asyncio.timeout(60):
            while feed.tally.indexed < len(PAGES):
                await asyncio.sleep(0.005)
        store.page(WIKI + "/last")
        await feed.finish(None)

    search_server.bulk_troubles = [503, "hang up", 503]
    asyncio.run(crawl())
    assert search_server.urls() == PAGES | {WIKI + "/last"}
    assert caplog.text.count("has to wait") == 1


def test_a_hanging_server_cannot_keep_a_stopped_crawl_waiting(store, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = SearchSettings(f"http://127.0.0.1:{silent.getsockname()[1]}", "intranet")
        asyncio.run(LiveFeed(store.path, settings).finish(0.05))
    assert "is behind" in caplog.text


def test_a_restored_store_is_noticed_though_it_has_caught_up_in_seq(export, scrapy, search_server, store):
    with closing(sqlite3.connect(":memory:")) as backup:
        store.db.backup(backup)
        store.page(WIKI + "/lost")
        export()
        cursor = scrapy("export", "pages", "--after", 0, "--cursors").rows[-1]["cursor"]
        assert scrapy("export", "pages", "--after", cursor).status == 0
        backup.backup(store.db)
    store.close()
    with closing(Store(store.path)) as restored:
        restored.page(WIKI + "/0", access="login")

    export()
    assert search_server.urls() == PAGES - {WIKI + "/0"}
    refused = scrapy("export", "pages", "--after", cursor)
    assert (refused.status, refused.out) == (1, "")
    assert "restored" in refused.err
