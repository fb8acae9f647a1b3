"""How similarities of meaning, whatever gives them, join the scores by words."""

import pytest

from intranet_crawler.access.permission import GUEST
from intranet_crawler.search.engine import Similarity
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.search.results import search
from tests.search.conftest import WIKI

SIMILARITIES = {
    "/secret": Similarity(1, is_other_script=False),
    "/chinese": Similarity(0.9, is_other_script=True),
    "/leave": Similarity(0.7, is_other_script=False),
    "/holiday": Similarity(0.6, is_other_script=False),
    "/cottage": Similarity(0.1, is_other_script=False),
}


class GivenVectors:
    def __init__(self, by_page):
        self.by_page = by_page

    def nearest(self, text, limit):
        return list(self.by_page)

    def similarities(self, text, pages):
        return self.by_page


@pytest.fixture
def ask(shelf):
    shelf.add("/secret", "Time off", published=False)
    shelf.add("/chinese", "年假规定", content_type="application/pdf")
    shelf.add("/leave", "Annual leave")
    shelf.add("/holiday", "Holiday rules")
    shelf.add("/cottage", "Holiday cottage")
    vectors = GivenVectors({shelf.row(path).id: each for path, each in SIMILARITIES.items()})

    def ask(query, match="best"):
        request = SearchRequest(query=query, viewer=GUEST, limit=10, match=match)
        results = shelf.index.ask(shelf.db, GUEST, None, lambda own: search(own._replace(vectors=vectors), request))
        assert results.total == len(results.hits)
        return [hit.url.removeprefix(WIKI) for hit in results.hits], results.only_related

    return ask


def test_a_page_with_every_word_leads_and_another_script_loses_nothing_else(ask):
    assert ask("holiday") == (["/holiday", "/chinese", "/cottage", "/leave"], False)


def test_one_word_of_several_counts_for_little(ask):
    assert ask("cottage vacation days off") == (["/chinese", "/leave", "/holiday", "/cottage"], False)


def test_when_no_word_matches_the_rest_is_related(ask):
    assert ask("vacation") == (["/chinese", "/leave", "/holiday"], True)


def test_what_is_strict_stays_so(ask):
    assert ask("vacation", match="all") == ask('"vacation"') == ([], False)
    assert ask("vacation -annual -type:pdf") == (["/holiday"], True)
