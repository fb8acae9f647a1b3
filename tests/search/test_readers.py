"""A page that a viewer may not find changes nothing that they are told."""

from contextlib import ExitStack

import pytest
from msgspec.structs import replace

from intranet_crawler.access.permission import EVERYONE, PRIVATE, Viewer
from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.config.curation import Curation
from intranet_crawler.search.index import folder as folders
from intranet_crawler.store.rules import store_rules
from tests.search.conftest import WIKI

HR = Viewer(frozenset({"hr"}))
STAFF = Viewer(frozenset({"staff", "*", ""}))
SECRET = "http://hr.corp.example/plan"
QUERIES = [
    "merger",
    "mergre",
    "meger",
    "merker",
    "notice",
    "layoffs",
    "layofs",
    "裁员计划",
    "plan-b",
    SECRET,
    "site:hr",
    "pin",
]


def told(shelf, viewer, rules=None):
    curation = Curation(pinned={"pin": [SECRET]})
    answers = [shelf.search(query, match="best", viewer=viewer, rules=rules, curation=curation) for query in QUERIES]
    for url in (WIKI + "/open", SECRET + "2"):
        answers.append(shelf.search("notice", viewer=viewer, rules=rules, similar_to=url))
    without_scores = [replace(each, hits=[replace(hit, score=0) for hit in each.hits]) for each in answers]
    return without_scores, shelf.complete("mer", viewer=viewer, rules=rules)


@pytest.mark.parametrize("index_is_behind", [False, True])
def test_nothing_leaks(shelf, index_is_behind):
    shelf.add("/open", "A notice on the meter, with a plan and 计划", title="Notice")
    before = told(shelf, STAFF)
    shelf.add(SECRET, "Notice of a merger. Plan B is 裁员计划", title="Merger", links={"/open": "Layoffs"})
    shelf.add(SECRET + "2", "A notice on the meter, with a plan and 计划", title="Notice")
    assert told(shelf, STAFF) != before
    with ExitStack() as stack:
        if index_is_behind:
            stack.enter_context(folders.writer_lock(folders.folder_of(shelf.path), shelf.path, wait=False))
        shelf.restrict("hr.corp.example", "hr")
        assert told(shelf, STAFF) == before
        assert shelf.search("mergre", match="best", viewer=HR).corrected == "merger"
        assert shelf.complete("mer", viewer=HR) == ["Merger"]


def test_nothing_leaks_of_what_only_the_given_rules_restrict(shelf):
    shelf.add("/open", "A notice on the meter, with a plan and 计划", title="Notice")
    before = told(shelf, STAFF)
    rules = shelf.given(Rule("hr.corp.example", RuleKind.AUDIENCE, HR.groups))
    for _ in range(2):  # the second time, they are pages that a running crawl adds
        shelf.add(SECRET, "Notice of a merger. Plan B is 裁员计划", title="Merger", links={"/open": "Layoffs"})
        shelf.add(SECRET + "2", "A notice on the meter, with a plan and 计划", title="Notice")
        assert told(shelf, STAFF, rules) == before
        assert shelf.found("merger", viewer=HR, rules=rules) == [SECRET]
        shelf.delete(SECRET)
        shelf.delete(SECRET + "2")
        assert told(shelf, STAFF, rules) == before


def test_the_store_has_the_last_word_when_the_index_is_wrong(shelf):
    shelf.add("/open", "A notice")
    shelf.add("/closed", "A closed notice")
    shelf.add("/other", "Another page", published=False)
    assert shelf.found("closed") == ["/closed"]
    # With no new seq, nothing tells the index.
    shelf.db.execute("UPDATE pages SET permission = ? WHERE id = ?", (PRIVATE.id, shelf.row("/closed").id))
    assert shelf.found("notice") == ["/open"]


def test_what_a_crawl_stores_later_wins_over_a_given_permission(shelf):
    shelf.add("/closed", "A notice", published=False)
    rules = shelf.given(Rule(WIKI, RuleKind.AUDIENCE, EVERYONE))
    assert (shelf.found("notice"), shelf.found("notice", rules=rules)) == ([], ["/closed"])
    shelf.restrict(WIKI, "hr")
    assert (shelf.found("notice", rules=rules), shelf.found("notice", rules=rules, viewer=HR)) == ([], ["/closed"])


def test_a_given_exclusion_outlasts_what_crawls_store(shelf):
    shelf.add("/old", "A notice")
    exclusion = Rule(WIKI + "/new", RuleKind.EXCLUDE)
    rules = shelf.given(exclusion)
    for stored in ([exclusion], []):
        store_rules(shelf.db, stored)
        assert shelf.found("notice", rules=rules) == ["/old"]
    shelf.add("/new", "Another notice")
    assert shelf.found("notice", rules=rules) == ["/old"]


def test_a_refusal_hides_a_page_that_only_a_given_rule_publishes(shelf):
    shelf.add("/closed", "A notice", published=False)
    rules = shelf.given(Rule(WIKI, RuleKind.AUDIENCE, EVERYONE))
    assert shelf.found("notice", rules=rules) == ["/closed"]
    shelf.refuse("/closed")
    assert shelf.found("notice", rules=rules) == []
