"""A viewer who passes few of many permissions is filtered by those few, with the same answers."""

import pytest

from intranet_crawler.access.permission import Viewer
from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.search import stored_pages
from intranet_crawler.search.index import engine
from tests.search.conftest import WIKI


def test_the_shorter_list_of_permissions_gives_the_same_pages(shelf, monkeypatch):
    monkeypatch.setattr(stored_pages, "_WORTH_SAVING", 0)
    shelf.add("/menu", "memo on lunch")
    for team in "abcdef":
        shelf.add(f"/{team}/plan", f"memo of team {team}", published=False)
        shelf.restrict(f"{WIKI}/{team}/", team)
    viewer = Viewer(frozenset("a"))
    assert len(stored_pages.StoredPages(shelf.db, viewer, None).permission_filter(0).passed) == 2
    assert sorted(shelf.found("memo", viewer=viewer)) == ["/a/plan", "/menu"]
    assert shelf.search("memo", viewer=viewer).total == 2

    rules = shelf.given(Rule(f"{WIKI}/b/", RuleKind.AUDIENCE, frozenset("a")))
    assert sorted(shelf.found("memo", viewer=viewer, rules=rules)) == ["/a/plan", "/b/plan", "/menu"]


@pytest.mark.parametrize("groups", ["abcd", "abcdefgh"])
def test_a_query_with_few_matches_is_filtered_by_their_permissions_alone(shelf, monkeypatch, groups):
    monkeypatch.setattr(stored_pages, "_WORTH_SAVING", 0)
    monkeypatch.setattr(engine, "_FEW_VALUES", 0)
    for team in "abcdefghijkl":
        shelf.add(f"/{team}/plan", f"{'merger' if team in 'al' else 'memo'} of team {team}", published=False)
        shelf.restrict(f"{WIKI}/{team}/", team)
    viewer = Viewer(frozenset(groups))
    assert shelf.found("merger", viewer=viewer) == ["/a/plan"]
    assert shelf.search("merger", viewer=viewer).total == 1
