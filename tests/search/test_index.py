"""The index follows the pages, and keeps nothing of what has left or is private."""

import shutil
import sqlite3
from contextlib import closing
from itertools import count

import pytest

from intranet_crawler.access.permission import OPERATOR, Viewer
from intranet_crawler.documents.content import Content
from intranet_crawler.search import variants
from intranet_crawler.search.fields import texts_of
from intranet_crawler.search.index import folder as folders
from intranet_crawler.search.index import upkeep, writer
from intranet_crawler.search.index.damage import TantivyError
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.store import searchable
from intranet_crawler.store.feed import begin_epoch
from tests.support.product import wait_for
from tests.support.site import Reply, html


def test_a_changed_page_is_found_by_its_new_words_only(shelf):
    shelf.add("/", "before", title="Old")
    assert shelf.found("old") == ["/"]
    shelf.add("/", "after", title="New")
    assert [shelf.found(word) for word in ("before", "old", "after", "new")] == [[], [], ["/"], ["/"]]


def test_queries_are_spelt_as_the_index_was_whatever_opencc_becomes(shelf, monkeypatch):
    shelf.add("/", "報銷")
    assert shelf.found("报销") == ["/"]
    monkeypatch.setattr(variants, "ask_opencc", lambda: "報某")
    shelf.add("/new", "報銷流程")
    assert sorted(shelf.found("報銷")) == ["/", "/new"]


def test_rewriting_every_page_does_not_grow_the_index(shelf):
    sizes = []
    for round_number in range(8):
        for n in range(20):
            shelf.add(f"/{n}", " ".join(f"w{round_number}x{n}x{k}" for k in range(100)))
        assert shelf.search(f"w{round_number}x0x0").total == 1
        sizes.append(sum(path.stat().st_size for path in folders.folder_of(shelf.path).iterdir()))
    assert max(sizes) < sizes[0] * 1.3


def halve(pattern):
    def damage(folder):
        for path in folder.glob(pattern):
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    return damage


@pytest.mark.parametrize(
    "damage", [shutil.rmtree, halve("meta.json"), halve("*.idx"), halve("*.store"), halve("*.pos")]
)
def test_a_missing_or_damaged_index_is_built_again(shelf, damage):
    shelf.add("/", "travel expenses")
    assert shelf.found("travel") == ["/"]
    shelf.index = IndexReader(shelf.path)
    damage(folders.folder_of(shelf.path))
    assert shelf.found('"travel expenses"') == ["/"]


@pytest.mark.parametrize("change", ["restored", "foreign"])
def test_an_index_of_another_store_is_not_trusted(shelf, change):
    shelf.add("/", "first")
    with closing(sqlite3.connect(":memory:")) as backup:
        shelf.db.backup(backup)
        shelf.add("/", "second")
        assert shelf.found("second") == ["/"]
        backup.backup(shelf.db)
    if change == "restored":
        begin_epoch(shelf.db)
    else:
        shelf.db.execute("UPDATE passes SET started_at = 1")
    shelf.add("/", "third")
    assert [shelf.found(word) for word in ("second", "third")] == [[], ["/"]]


def test_an_index_of_an_earlier_version_is_built_again(shelf, monkeypatch):
    shelf.add("/", "word")
    with monkeypatch.context() as earlier:
        earlier.setattr(folders, "VERSION", 0)
        earlier.setattr("intranet_crawler.search.index.writer.VERSION", 0)
        earlier.setattr("intranet_crawler.search.index.schema.texts_of", lambda *_: {"text": ["other"]})
        assert shelf.found("other") == ["/"]
    assert shelf.found("word") == ["/"]


def test_hiding_and_removing_act_at_once_while_the_index_is_behind(shelf):
    shelf.add("/open", "Notice")
    shelf.add("/hidden", "Notice of salaries", links={"/open": "Redundancies"})
    shelf.add("/removed", "Notice of merger", links={"/open": "Takeover"})
    assert shelf.found("redundancies takeover") == ["/open"]
    with folders.writer_lock(folders.folder_of(shelf.path), shelf.path, wait=False):
        shelf.refuse("/hidden")
        shelf.delete("/removed")
        assert [shelf.search(word).total for word in ("notice", "salaries", "redundancies", "takeover")] == [1, 0, 0, 0]
        assert shelf.search("notice", viewer=OPERATOR).total == 2


def test_a_viewer_finds_what_one_of_their_groups_may_read(shelf):
    shelf.add("/", "Salaries")
    shelf.restrict("wiki.corp.example", "hr", "board")
    totals = [shelf.search("salaries", viewer=Viewer(frozenset(groups))).total for groups in ([], ["it"], ["it", "hr"])]
    assert totals == [0, 0, 1]


def test_an_index_that_may_not_be_written_is_read_or_built_elsewhere(shelf, monkeypatch):
    shelf.add("/", "word")
    assert shelf.found("word") == ["/"]
    folder = folders.folder_of(shelf.path)
    monkeypatch.setattr("intranet_crawler.search.index.reader.is_ours_to_write", lambda *_: False)
    for is_there in (True, False):
        with closing(IndexReader(shelf.path)) as shelf.index:
            assert shelf.found("word") == ["/"]
        assert folder.exists() == is_there
        shutil.rmtree(folder, ignore_errors=True)


def test_the_index_follows_a_running_crawl_and_is_whole_at_its_end(product, serve):
    site = serve({"/": html("/slow", text="quokka"), "/slow": Reply("wombat", delay=600)})
    folder = folders.folder_of(product.store)

    def indexed():
        try:
            return folders.state_of(folders.open_index(folder).searcher()).position.seq
        except TantivyError:
            return 0

    run = product.start(site)
    wait_for(indexed, "the first page")
    run.kill_group()
    site.routes["/slow"] = "wombat"
    product.crawl(site)
    assert indexed() == 2


@pytest.fixture
def fast_crawl(shelf, monkeypatch):
    """A follower that takes any new page for a fast crawl, and the URLs that it has indexed."""
    monkeypatch.setattr(upkeep, "_FAST_CRAWL", 0)
    clock, indexed = count(), []
    entry_of = writer.entry_of
    monkeypatch.setattr(writer, "entry_of", lambda page, *more: indexed.append(page.url) or entry_of(page, *more))
    folder = folders.folder_of(shelf.path)
    with folders.writer_lock(folder, shelf.path, wait=True), closing(writer.IndexWriter(shelf.db, folder)) as index:
        yield upkeep.Following(index, lambda: next(clock)), indexed


def end_visits(shelf):
    shelf.db.execute("UPDATE servers SET visit_ended_at = 1")


def test_a_fast_crawl_has_each_page_indexed_once_when_its_site_is_finished(shelf, fast_crawl):
    following, indexed = fast_crawl
    shelf.add("/target", "Body")
    following.look()
    assert indexed == []
    shelf.add("/a", "A", links={"/target": "alpha"})
    end_visits(shelf)
    following.look()
    assert len(indexed) == 2
    following.catch_up()
    assert len(indexed) == 2
    assert shelf.found("alpha") == ["/target"]


def test_link_text_that_was_read_after_the_last_change_is_not_read_again(shelf, fast_crawl, monkeypatch):
    following, _ = fast_crawl
    shelf.add("/target", "Body")
    shelf.add("/a", "A", links={"/target": "alpha"})
    end_visits(shelf)
    read, anchors_of = [], writer.anchors_of
    monkeypatch.setattr(writer, "anchors_of", lambda db, page: read.append(page) or anchors_of(db, page))
    following.look()
    following.catch_up()
    assert len(read) == 2
    assert shelf.found("alpha") == ["/target"]


def test_a_redirect_that_is_the_last_thing_found_passes_its_link_text_on(shelf, fast_crawl):
    following, _ = fast_crawl
    shelf.add("/target", "Body")
    shelf.add("/a", "A", links={"/old": "alpha"})
    end_visits(shelf)
    following.look()
    redirect = shelf.row("/old")
    redirect.reason, redirect.target = "redirect", shelf.row("/target").id
    shelf.urls.save(redirect)
    following.catch_up()
    assert shelf.found("alpha") == ["/target"]


def test_what_changes_after_a_site_is_finished_reaches_the_index(shelf, fast_crawl):
    following, _ = fast_crawl
    shelf.add("/target", "Body")
    shelf.add("/edited", "draft")
    shelf.add("/a", "gone", links={"/target": "alpha"})
    end_visits(shelf)
    following.look()
    shelf.add("/edited", "final")
    shelf.delete("/a")
    shelf.add("http://other.corp.example/", "B", links={"/target": "beta"})
    following.catch_up()
    assert shelf.found("alpha") == shelf.found("draft") == shelf.found("gone") == []
    assert (shelf.found("beta"), shelf.found("final")) == (["/target"], ["/edited"])


def test_a_page_of_a_long_visit_waits_only_so_long(shelf, fast_crawl):
    following, _ = fast_crawl
    for number in range(upkeep._ANCHORS_SECONDS):
        shelf.add(f"/{number}", f"word{number}")
        following.look()
    assert shelf.found("word0") == ["/0"]


def test_a_fast_crawl_is_looked_at_often_and_not_taken_for_slow_between_its_commits(shelf, fast_crawl, monkeypatch):
    following, indexed = fast_crawl
    slow_pause = following.pause
    shelf.add("/a", "A")
    following.look()
    assert following.pause < slow_pause
    monkeypatch.setattr(upkeep, "_LOOK_SECONDS", 4)  # a look takes two seconds by this clock
    following.look()
    assert indexed == []
    following.look()
    assert (len(indexed), following.pause) == (1, 4)


def test_link_text_leaves_with_its_link_or_its_page(shelf):
    shelf.add("/target", "Body")
    shelf.add("/a", "A", links={"/target": "alpha"})
    shelf.add("/b", "B", links={"/target": "beta"})
    assert shelf.found("alpha beta") == ["/target"]
    shelf.add("/a", "A")
    shelf.delete("/b")
    assert shelf.found("alpha") == shelf.found("beta") == []


def test_link_text_passes_through_a_redirect(shelf):
    shelf.add("/folder/", "Body")
    assert shelf.found("archive") == []
    redirect = shelf.row("/folder")
    redirect.reason, redirect.target = "redirect", shelf.row("/folder/").id
    shelf.urls.save(redirect)
    shelf.add("/", "Start", links={"/folder": "Archive"})
    assert shelf.found("archive") == ["/folder/"]


def test_an_unpublished_page_lends_neither_text_nor_link_text(shelf):
    shelf.add("/open", "Body")
    shelf.add("/closed", "Salaries", title="Pay", links={"/open": "Redundancies"})
    assert shelf.found("redundancies") == ["/open"]
    shelf.refuse("/closed")
    assert [shelf.found(query) for query in ("salaries", "pay", "redundancies")] == [[], [], []]
    assert shelf.found("site:wiki.corp.example") == ["/open"]
    assert shelf.found("salaries", viewer=OPERATOR) == ["/closed"]


def test_an_unpublished_original_does_not_hide_its_public_copy(shelf):
    text = "The same long words of the same handbook. " * 20
    shelf.add("/closed", text, published=False)
    shelf.add("/open", text)
    assert [(hit.url[-5:], hit.copies) for hit in shelf.search("handbook").hits] == [("/open", 0)]


def test_what_a_pipeline_struck_from_the_text_is_not_indexed(shelf):
    shelf.add("/", "Staff")
    content = Content("Menu\nStaff\n[redacted]\nFooter", "Staff\nSecret\nMore", ["Secret", "Staff"])
    texts = texts_of(searchable.page(shelf.db, shelf.row("/").id)._replace(content=content), [], "")
    assert (texts["text"], texts["menus"]) == (["Staff", "Staff"], ["Menu\n\n[redacted]\nFooter"])
