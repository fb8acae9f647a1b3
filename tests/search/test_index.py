"""The index follows the pages, and keeps nothing of what has left or is private."""

from intranet_crawler.search import variants
from intranet_crawler.search.fields import fields_of
from intranet_crawler.store.index import SearchIndex
from intranet_crawler.store.search import search


def terms_in(shelf):
    shelf.db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab(main, search_text, row)")
    return [row[0] for row in shelf.db.execute("SELECT term FROM terms")]


def test_a_page_can_be_found_as_soon_as_it_is_added(shelf):
    shelf.add("/", "fresh")
    assert search(shelf.db, "fresh", limit=1, published_only=True).total == 1


def test_a_changed_page_is_found_by_its_new_words_only(shelf):
    shelf.add("/", "before", title="Old")
    assert shelf.found("old") == ["/"]
    shelf.add("/", "after", title="New")
    assert [shelf.found(word) for word in ("before", "old", "after", "new")] == [[], [], ["/"], ["/"]]


def test_removal_is_exact_under_another_opencc(shelf, monkeypatch):
    shelf.add("/", "報銷 Straße C++", title="公告", menu="首頁", headings=["流程"])
    assert "报销" in terms_in(shelf)
    monkeypatch.setattr(variants, "ask_opencc", lambda: "報某")
    shelf.pages.index = SearchIndex(shelf.db)
    shelf.delete("/")
    assert terms_in(shelf) == []


def test_rewriting_every_page_does_not_grow_the_index(shelf):
    sizes = []
    for round_number in range(8):
        for n in range(20):
            shelf.add(f"/{n}", " ".join(f"w{round_number}x{n}x{k}" for k in range(100)))
        shelf.pages.index.refresh_link_text(None)
        shelf.db.commit()
        shelf.db.execute("BEGIN")
        sizes.append(shelf.db.execute("SELECT sum(length(block)) FROM search_text_data").fetchone()[0])
    assert max(sizes) < sizes[0] * 1.3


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


def test_refreshing_a_little_at_a_time_reaches_every_page(shelf):
    targets = {f"/{n}": "label" for n in range(7)}
    for path in targets:
        shelf.add(path, f"Body {path}")
    for _ in range(4):
        shelf.add("/", "Start", links=targets)
        shelf.pages.index.refresh_link_text(2)
    assert search(shelf.db, "label", limit=10, published_only=True).total == 7


def test_an_unpublished_page_lends_neither_text_nor_link_text(shelf):
    shelf.add("/open", "Body")
    shelf.add("/closed", "Salaries", title="Pay", links={"/open": "Redundancies"})
    assert shelf.found("redundancies") == ["/open"]
    shelf.pages.set_access(shelf.row("/closed").id, "login", published=False)
    assert [shelf.found(query) for query in ("salaries", "pay", "redundancies")] == [[], [], []]
    assert shelf.found("site:wiki.corp.example") == ["/open"]
    assert shelf.found("salaries", published_only=False) == ["/closed"]


def test_an_unpublished_original_does_not_hide_its_public_copy(shelf):
    text = "The same long words of the same handbook. " * 20
    shelf.add("/closed", text, published=False)
    shelf.add("/open", text)
    assert [(hit.url[-5:], hit.copies) for hit in shelf.search("handbook").hits] == [("/open", 0)]


def test_what_a_pipeline_struck_from_the_text_is_not_indexed():
    fields = fields_of("", "Menu\nStaff\n[redacted]\nFooter", "Staff\nSecret\nMore", ["Secret", "Staff"])
    assert fields == ("", "Staff", "Staff", "Menu\n[redacted]\nFooter")
