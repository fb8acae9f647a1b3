import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from intranet_crawler.search.query import Filter, Phrase, parse

quick = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
SYNTAX = [
    *"\"-*^(){}:+,'\\%/[]\x00 ",
    "site:",
    "type:",
    "after:2020",
    "怎么",
    "clubb",
    "http://",
    "AND",
    "NOT",
    "NEAR(",
    "title:",
    "club",
    "报",
    "销售",
]
queries = st.lists(st.sampled_from(SYNTAX) | st.text(st.characters(), max_size=3), max_size=12).map("".join)


def test_parts_of_a_query():
    query = parse('Travel "per diem" -hotel -"first class" e-mail site:hr -type:pdf', {})
    assert query.wanted == [Phrase(("Travel",)), Phrase(("per", "diem"), quoted=True), Phrase(("e", "mail"))]
    assert query.unwanted == [Phrase(("hotel",)), Phrase(("first", "class"), quoted=True)]
    assert query.filters == [Filter("site", "hr"), Filter("type", "pdf", negated=True)]


@pytest.mark.parametrize("text", ["a - b", "a-b", "a --b", '"a"-b', "a -"])
def test_only_a_minus_at_the_start_of_a_word_excludes(text):
    assert parse(text, {}).unwanted == []


@quick
@given(queries)
@example("\ud800 site:\udfff")
@example("a " * 5000)
@example(" ".join(f"-{chr(0x4E00 + n)}" for n in range(300)) + " club")
@example("".join(chr(0x4E00 + n) for n in range(600)))
@example("ﷺ" * 500)
@example("\u0301")
def test_no_query_is_an_error(shelf, query):
    shelf.add("/", "The club 销售报告", title="Club")
    for hit in shelf.search(query, site=query[-4:]).hits + shelf.search(query, match="best").hits:
        assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.highlights)


@quick
@given(st.text("報销差旅のサ한글", min_size=1, max_size=12), st.data())
def test_any_piece_of_a_cjk_run_finds_it(shelf, run, data):
    start = data.draw(st.integers(0, len(run) - 1))
    piece = run[start : data.draw(st.integers(start + 1, len(run)))]
    shelf.add("/", f"x{run}y")
    (hit,) = shelf.search(f'"{piece}"').hits
    assert any(piece[0] in hit.snippet[start:end] for start, end in hit.highlights)


@quick
@given(st.lists(st.text("abcéßøЖ019报銷", min_size=1, max_size=6), min_size=1, max_size=5))
def test_a_page_is_found_by_its_own_words_and_lost_by_excluding_one(shelf, words):
    text = " ".join(words)
    shelf.add("/", text)
    assert shelf.found(text) == shelf.found(f'"{text}"') == ["/"]
    assert shelf.found(f"{text} -{words[-1]}") == []
