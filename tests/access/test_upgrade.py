"""Who finds what in a format-2 store, which kept each record's audience and no rules."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.simulation import BehindLogin
from tests.support.site import html

FORMAT_2 = Path(__file__).parents[1] / "store/format-2.db.gz"
IN_A_FOLDER = "SELECT url FROM pages JOIN urls USING (id) WHERE url GLOB 'http://*/*/?*' AND url NOT GLOB '*[?]*'"
RESTRICT = """UPDATE pages SET published = 0, readers = '["hr"]' WHERE id IN (SELECT id FROM urls WHERE url GLOB ?)"""


@pytest.fixture
def sim(simulation):
    simulation.store.write_bytes(gzip.decompress(FORMAT_2.read_bytes()))
    simulation.dns.table["localhost"] = ["127.0.0.1"]
    return simulation


@pytest.fixture
def folder(sim):
    """One that was for hr, and has since got a new page."""
    with closing(sqlite3.connect(sim.store)) as db, db:
        folder = db.execute(IN_A_FOLDER).fetchone()[0].rpartition("/")[0] + "/"
        db.execute(RESTRICT, (folder + "*",))
    sim.routes = {folder: html("new", text="A list"), folder + "new": html(text="secret")}
    return folder


def test_it_keeps_its_restrictions(sim, folder):
    assert {tuple(sim.why(url)["readers"]) for url in sim.pages() if url.startswith(folder)} == {("hr",)}
    sim.crawl(folder)
    assert (sim.found("secret"), sim.found("secret", "hr")) == (set(), {folder + "new"})
    sim.crawl(folder, INTRANET_SITES={folder: {"readers": ["board"]}})
    assert (sim.found("secret", "hr"), sim.found("secret", "board")) == (set(), {folder + "new"})


def test_an_inferred_rule_opens_no_new_page_behind_a_login(sim, folder):
    sim.routes[folder + "new"] = BehindLogin(html(text="secret"))
    sim.crawl(folder)
    assert (folder + "new" in sim.pages(), sim.found("secret", "hr")) == (True, set())


@pytest.mark.parametrize(("option", "still_holds"), [({"readers": ["hr"]}, False), ({"publish": True}, True)])
def test_an_inferred_rule_gives_way_to_the_real_one(sim, folder, caplog, option, still_holds):
    sim.crawl(folder, INTRANET_SITES={folder.split("/")[2]: option})
    assert ("inferred from an older store" in caplog.text) == still_holds
    assert (sim.found("secret"), sim.found("secret", "hr")) == (set(), {folder + "new"})


def test_what_only_a_removed_page_led_to_is_private(sim):
    with closing(sqlite3.connect(sim.store)) as db, db:
        url = db.execute(IN_A_FOLDER).fetchone()[0]
        page, referrer = db.execute("SELECT id, referrer FROM urls WHERE url = ?", (url,)).fetchone()
        db.execute("DELETE FROM links WHERE target = ?", (page,))
        db.execute("UPDATE urls SET reason = 'removed' WHERE id = ?", (referrer,))
    assert sim.why(url)["access_cause"] == "private-links"
