"""`serve` with a settings file that is edited, and its query log."""

import json
import signal
import sqlite3
import stat
from contextlib import closing

import pytest

from intranet_crawler import clock
from intranet_crawler.config.access import rules_of
from intranet_crawler.config.sites import Sites
from intranet_crawler.errors import StoreError
from intranet_crawler.store.database import open_to_read
from intranet_crawler.store.passes import DAY
from intranet_crawler.store.query_log import Search, record, searches
from intranet_crawler.store.visibility import GivenRules
from tests.support.product import wait_for
from tests.support.simulation import simulation
from tests.support.site import html
from tests.web.campus import ESCAPED, MARKUP, Pages

__all__ = ["simulation"]


def total(pages, query):
    return json.loads(pages.get("/api/search", q=query))["total"]


def test_serve_follows_its_settings_file(campus, product):
    file = product.folder / "settings.toml"
    store = f'INTRANET_STORE = "{campus.product.store}"\n'
    file.write_text(store)
    pages = Pages(product, "-s", f"INTRANET_SETTINGS={file}")
    assert (total(pages, "outlay"), total(pages, "opening hours")) == (0, 1)

    curation = store + 'INTRANET_TITLE = "Campus"\nINTRANET_SYNONYMS = [["outlay", "expenses"]]\n'
    file.write_text(curation + f'[INTRANET_SITES."{campus.library.url}/"]\nreaders = ["hr"]\n')
    wait_for(lambda: total(pages, "outlay"), "the synonym")
    assert total(pages, "opening hours") == 0 and "Campus" in pages.get("/")

    file.write_text(f"{MARKUP} = [")
    wait_for(lambda: "not valid TOML" in pages.get("/status"), "the mistake")
    assert total(pages, "outlay") and "not valid TOML" in pages.run.log

    file.write_text(curation.replace("crawl.db", "other.db"))
    pages.run.send_signal(signal.SIGHUP)
    wait_for(lambda: "INTRANET_STORE needs a restart" in pages.get("/status"), "the notice")
    assert total(pages, "opening hours") == 0 and "still holds" in pages.run.log

    file.write_text(curation + f'[INTRANET_SITES."{campus.library.url}/"]\npublish = "default"\n')
    wait_for(lambda: total(pages, "opening hours"), "the restriction to be lifted")
    assert "In the web pages" not in pages.get("/status")


def test_an_unrelated_edit_does_not_bring_back_a_rule_that_a_crawl_has_overruled(simulation):
    site = "http://127.0.0.2/"
    simulation.routes[site] = html(text="salaries")
    simulation.crawl(site)
    opening = rules_of(Sites({site: {"publish": True}}), ())
    with closing(open_to_read(simulation.store)) as db:
        rules = GivenRules(db, opening)
        simulation.crawl(site, INTRANET_SITES={site: {"readers": ["hr"]}})
        assert rules.edited(db, opening, {}).overrides(db) == {}
        assert rules.edited(db, (), {}).edited(db, opening, {}).overrides(db) != {}


def test_searches_are_counted_without_who_asked(campus, product):
    log = product.folder / "logs" / "queries.db"
    settings = "-s", f"INTRANET_STORE={campus.product.store}", "-s", f"INTRANET_QUERY_LOG={log}"
    pages = Pages(product, *settings)
    for query in ("Crèche", " crèche ", "notice", MARKUP, ""):
        pages.get("/search", q=query)
    pages.get("/api/search", q="CRÈCHE")
    pages.get("/search", q="notice", page=2)
    pages.get("/search", q="notice", site="nowhere")
    pages.get("/api/complete", q="not")
    wait_for(lambda: "site:nowhere" in pages.get("/searches"), "the log")

    assert ESCAPED.replace(">", "&gt;") in pages.get("/searches")
    assert ">notice<" not in pages.get("/searches", show="no-results")
    assert "\ncrèche,3,0," in pages.get("/searches.csv", show="no-results")
    counts = {row["query"]: row["count"] for row in searches(log)}
    assert counts == {"crèche": 3, "notice": 1, MARKUP: 1, "notice site:nowhere": 1}
    report = product.command("report", "searches", "--no-results", "--json", *settings).finish()
    assert [json.loads(line)["query"] for line in report.splitlines()] == ["crèche", "notice site:nowhere"]
    assert b"127.0.0" not in log.read_bytes()
    assert stat.S_IMODE(log.stat().st_mode) == 0o640

    with closing(sqlite3.connect(log)) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert total(pages, "expenses")
    log.write_text("not a database, and long enough to tell" * 10)
    wait_for(lambda: total(pages, "expenses") and "not being logged" in pages.run.log, "the warning")
    assert "not a database" in pages.get("/searches")


def test_old_searches_are_forgotten_and_results_are_the_latest(tmp_path):
    log, now = tmp_path / "queries.db", clock.now()
    asked = [Search("ancient", 1, now - 40 * DAY), Search("lift", 0, now - 2 * DAY), Search("lift", 3, now)]
    record(log, asked, 0)
    assert len(searches(log)) == 2
    record(log, [], 30)
    assert [(row["query"], row["count"], row["results"]) for row in searches(log)] == [("lift", 2, 3)]
    assert b"ancient" not in log.read_bytes()


def test_a_store_is_not_taken_for_a_query_log(campus):
    with pytest.raises(StoreError, match="holds something else"):
        record(campus.product.store, [], 30)
