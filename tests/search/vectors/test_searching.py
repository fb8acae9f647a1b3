from itertools import accumulate

import numpy as np
import pytest

from intranet_crawler.access.permission import Viewer
from intranet_crawler.documents.positions import Part, Position
from intranet_crawler.search.vectors import bit_index, nearest
from intranet_crawler.store.vectors import path_of
from tests.search.conftest import WIKI

PAGES = {
    "/leave": "Staff have thirty days of annual leave.",
    "/hr/pay": "Salaries rise in May.",
    "/laptop": "Defective notebooks are replaced by the service desk within a day.",
    "/notes": "Release notes: fixed a broken link in the footer.",
    "/canteen": "食堂每天十一点半到一点供应午餐。",
    "/parking": "地下车库的车位需要向行政部申请。",
}


@pytest.fixture
def best(shelf, embed):
    for path, text in PAGES.items():
        shelf.add(path, text, language="en" if text.isascii() else "zh")
    embed()
    return lambda query, **options: shelf.found(query, match="best", **options)


def test_other_words_and_the_other_language(best):
    wanted = {
        "员工每年有多少天假期": "/leave",
        "where can I get lunch": "/canteen",
        "wage increase": "/hr/pay",
        "my laptop is faulty": "/laptop",
    }
    assert {query: best(query)[0] for query in wanted} == wanted


def test_pages_that_say_nothing_are_not_near_every_short_query(shelf, best, embed):
    for n, text in enumerate(["Home", "Untitled", "News", "Documents", "Test", "首页"]):
        shelf.add(f"/stub{n}", text)
    embed()
    wanted = {"wages": "/hr/pay", "lunch": "/canteen", "年假": "/leave", "garage": "/parking", "laptop": "/laptop"}
    assert {query: best(query)[0] for query in wanted} == wanted


def test_results_say_when_no_word_matched(shelf, best):
    assert shelf.search("vacation", match="best").only_related
    assert not shelf.search("leave", match="best").only_related
    assert [hit.related for hit in shelf.search("salaries vacation", match="best").hits][:2] == [False, True]
    assert shelf.found("vacation", match="all") == []
    assert "/hr/pay" not in best("wage increase -May")


def test_hiding_acts_before_the_vectors_know_of_it(shelf, best, embed):
    shelf.restrict(f"{WIKI}/hr/", "hr")
    shelf.delete("/leave")
    for _ in range(2):
        results = shelf.search("wage increase", match="best")
        assert "/hr/pay" not in str(results) and results.total == len(results.hits)
        assert "/leave" not in best("vacation")
        assert best("wage increase", viewer=Viewer(frozenset({"hr"})))[0] == "/hr/pay"
        embed()


def test_private_pages_take_no_places_and_move_no_score(shelf, best, embed, monkeypatch):
    monkeypatch.setattr(nearest, "_CANDIDATES", len(PAGES))
    monkeypatch.setattr(nearest, "_RESCORED", len(PAGES))
    before = shelf.search("vacation", match="best")
    for n in range(10):
        shelf.add(f"/secret{n}", f"Vacation plan {n}", published=False)
    embed()
    assert before.hits and shelf.search("vacation", match="best") == before


def test_a_name_finds_the_page_that_has_it_first(shelf, best, embed):
    shelf.add("/rota", "Water the plants on Mondays, and sweep the yard. Ask Obradovic for the key to B17.")
    embed()
    assert best("Obradovic")[0] == best("B17")[0] == "/rota"


def test_the_snippet_and_the_link_lead_to_the_nearest_passage(shelf, embed):
    pages = [f"{text} " * 8 for text in PAGES.values() if text.isascii()]
    pages[2] += "Ask for Kim."
    starts = list(accumulate((len(page) + 1 for page in pages), initial=0))
    positions = [Position(Part.PAGE, starts[n], starts[n + 1] - 1, number=n + 1) for n in range(len(pages))]
    shelf.add("/book", "\n".join(pages), content_type="application/pdf", positions=positions)
    embed()
    # One word of a long question is on another page, by chance.
    for query in ("电脑坏了找谁", "who exchanges faulty laptop computers, and is there a link"):
        (hit,) = shelf.search(query, match="best").hits
        assert (hit.link, hit.snippet) == (f"{WIKI}/book#page=3", pages[2])
    assert shelf.search("footer", match="best").hits[0].page == 4


def test_a_filter_looks_past_nearer_pages_and_keeps_its_promise(shelf, best, embed):
    for n in range(40):
        shelf.add(f"http://travel.corp.example/{n}", f"Holiday offer {n}", title=f"Holidays {n}")
    for n in range(150):
        shelf.add(f"http://build.corp.example/{n}", "Compiler error in the linker step", title=f"Build {n}")
    embed()
    assert best("vacation site:wiki")[0] == best("vacation", site="wiki")[0] == "/leave"
    for site, promised in shelf.search("vacation", match="best").sites.items():
        assert len(best("vacation", site=site)) == promised


def test_a_large_index_is_scanned_in_parts_and_sampled(shelf, best, embed, monkeypatch):
    for n in range(60):
        shelf.add(f"/build{n}", f"Compiler error {n} in the linker step", title=f"Build {n}")
    embed()
    monkeypatch.setattr(bit_index, "_ROWS_IN_CACHE", 7)
    monkeypatch.setattr(nearest, "_SAMPLED_DISTANCES", 25)
    monkeypatch.setattr(nearest, "_CANDIDATES", 12)
    assert (best("wage increase")[0], best("where can I get lunch")[0]) == ("/hr/pay", "/canteen")
    assert 0 < shelf.search("编译失败", match="best").total < 30


def test_a_running_reader_takes_in_changes(shelf, follower, multilingual, monkeypatch):
    monkeypatch.setattr(bit_index, "_SAMPLE", 2)
    for path, text in PAGES.items():
        shelf.add(path, text)
    writer = follower(multilingual)
    for path in ("/bikes", "/cycles"):
        while writer.step():
            pass
        assert path not in shelf.found("自行车", match="best")
        shelf.add(path, "The bicycle shed opens with your card.", title=path)
        writer.step()
        assert path in shelf.found("自行车", match="best")[:2]


def test_a_page_with_no_vector_yet_is_found_by_its_words(shelf, best):
    shelf.add("/new", "Vacation rules")
    assert best("vacation")[:2] == ["/new", "/leave"]


def test_a_damaged_file_leaves_search_by_words_and_is_made_again(shelf, best, embed, caplog):
    path_of(shelf.path).write_bytes(np.random.default_rng(1).bytes(20_000))
    assert best("annual vacation") == ["/leave"]
    assert "by words alone" in caplog.text
    assert len(embed()) == len(PAGES)


@pytest.mark.parametrize("recipients", [1, 60])
def test_a_mail_found_by_meaning_shows_its_body(shelf, best, embed, recipients):
    to = ", ".join(f"team{n}@corp.example" for n in range(recipients))
    body = "We relocate to the riverside building in September."
    shelf.add("/mail.eml", f"Office move\nFrom: ops@corp.example\nTo: {to}\n{body}", title="Office move")
    embed()
    snippets = {hit.title: hit.snippet for hit in shelf.search("changing premises", match="best").hits}
    assert snippets["Office move"] == body


def test_one_character_of_a_chinese_word_is_not_the_word(shelf, best):
    assert shelf.search("午饭", match="best").only_related
    assert not shelf.search("午餐", match="best").only_related


def test_newest_first_says_that_it_leaves_out_related_pages(shelf, best):
    results = shelf.search("vacation", match="best", sort="date")
    assert (results.hits, results.leaves_out_related) == ([], True)
    assert not shelf.search("vacation", match="best").leaves_out_related
    assert not shelf.search('"vacation"', match="best", sort="date").leaves_out_related
