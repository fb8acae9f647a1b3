"""What only a shared index has to get right: it has several feeders, and no store to check its results against."""

import asyncio
import json

import pytest

from intranet_crawler.access.permission import GUEST, OPERATOR, Viewer
from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.search.opensearch import follower
from intranet_crawler.search.opensearch.backend import OpenSearchBackend
from intranet_crawler.search.opensearch.bulk import BulkSender
from intranet_crawler.search.opensearch.documents import document_id, index_definition
from intranet_crawler.search.opensearch.server import MissingIndexError, SearchServerError
from intranet_crawler.search.request import SearchRequest
from intranet_crawler.search.results import search
from intranet_crawler.store.feed import last_cursor, store_identity
from tests.search.conftest import WIKI
from tests.support.site import words

LAB = "http://lab.corp.example"
HR = Viewer(frozenset({"hr"}))


def found_without_feeding(shelf, query, *rules):
    request = SearchRequest(query=query, viewer=GUEST, limit=100)
    results = OpenSearchBackend(shelf.shared, lambda _: {}, rules).ask(GUEST, lambda corpus: search(corpus, request))
    return [hit.url.removeprefix(WIKI) for hit in results.hits]


def feed_until_an_outage(shelf, monkeypatch, bulks):
    send, left = BulkSender.send, iter(range(bulks))

    async def failing(self, batch, **options):
        if next(left, None) is None:
            raise SearchServerError("is down")
        await send(self, batch, **options)

    with monkeypatch.context() as patch, pytest.raises(SearchServerError):
        patch.setattr(follower, "_BATCH_RECORDS", 2)
        patch.setattr(BulkSender, "send", failing)
        shelf.feed()


def test_stores_are_counted_filtered_and_folded_as_one(shelves):
    north, south = shelves("north"), shelves("south")
    for shelf, site in ((north, WIKI), (south, LAB)):
        shelf.add(f"{site}/rules", "The safety rules", "Rules")
        shelf.add(f"{site}/own", f"On safety at {site}", f"Safety at {site}")
    south.add(f"{LAB}/pay", "Safety bonus")
    south.restrict(f"{LAB}/pay", "hr")
    south.feed()
    results = north.search("safety")
    assert (results.total, results.sites) == (3, {WIKI: 2, LAB: 2})
    assert [hit.copies for hit in results.hits if hit.title == "Rules"] == [1]
    assert sorted(north.found("safety site:lab")) == [f"{LAB}/own", f"{LAB}/rules"]
    assert (north.found("bonus"), north.found("bonus", viewer=HR)) == ([], [f"{LAB}/pay"])


def test_a_private_page_is_not_there_even_for_the_operator(shelf, index):
    shelf.add("/open", "A notice")
    shelf.add("/closed", "A notice behind a login", published=False)
    assert shelf.found("notice", viewer=OPERATOR) == ["/open"]
    assert index.urls() == {WIKI + "/open"}


def test_the_names_in_a_folder_on_a_share_are_not_sent(shelf, index):
    share = "smb://files.corp.example/dept/"
    shelf.add(share, "redundancies.txt", "dept", links={share + "redundancies.txt": "redundancies.txt"})
    shelf.restrict(share, "*")
    assert shelf.found("dept") == [share]
    assert "redundanc" not in json.dumps(index.call("GET", "/_search"))


def test_a_hidden_page_does_not_wait_behind_a_backlog(shelf, monkeypatch):
    shelf.add("/secret", "The merger")
    assert shelf.found("merger") == ["/secret"]
    for number in range(10):
        shelf.add(f"/{number}", words(number))
    shelf.refuse("/secret")
    feed_until_an_outage(shelf, monkeypatch, bulks=1)
    assert found_without_feeding(shelf, "merger") == []


def test_a_given_rule_holds_until_the_index_has_followed_the_store(shelf, monkeypatch):
    rule = Rule(WIKI + "/hr/", RuleKind.AUDIENCE, HR.groups)
    shelf.add("/open", "A notice")
    shelf.add("/hr/pay", "A notice on pay")
    assert shelf.found("notice", rules=[rule]) == ["/open"]
    shelf.restrict(rule.pattern, "hr")
    feed_until_an_outage(shelf, monkeypatch, bulks=0)
    assert found_without_feeding(shelf, "notice", rule) == ["/open"]


def test_a_replaced_store_keeps_no_rule_from_its_successor(shelves, index):
    old, new = shelves("old"), shelves("new")
    old.add("/hr/open/leave", "A notice on leave")
    old.feed()
    index.call("DELETE")
    index.create_bare()
    new.add("/hr/pay", "A notice on pay")
    new.add("/hr/open/leave", "A notice on leave")
    rules = [
        Rule(WIKI + "/hr/", RuleKind.AUDIENCE, HR.groups),
        Rule(WIKI + "/hr/open/", RuleKind.AUDIENCE, frozenset("*")),
    ]
    new.pages.ledger.adopt(rules, lambda _: True)
    assert new.found("notice", rules=rules) == ["/hr/open/leave"]


@pytest.mark.parametrize("is_new_store", [True, False])
def test_a_given_rule_holds_for_pages_that_are_ahead_of_their_catalogue(shelves, monkeypatch, is_new_store):
    north = shelves("north")
    north.add("/open", "A notice")
    north.feed()
    late = shelves("south") if is_new_store else north
    late.add(f"{LAB}/pay", "A notice on pay")

    async def failing(self, document):
        raise SearchServerError("is down")

    with monkeypatch.context() as patch, pytest.raises(SearchServerError):
        patch.setattr(follower.OpenSearchFollower, "_send_catalogue", failing)
        late.feed()
    assert found_without_feeding(north, "notice", Rule(LAB, RuleKind.EXCLUDE)) == ["/open"]
    late.feed()
    assert sorted(found_without_feeding(north, "notice", Rule(f"{LAB}/hr/", RuleKind.EXCLUDE))) == [
        "/open",
        f"{LAB}/pay",
    ]


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        (WIKI + "/hr/", ["/hrm", "/w?title=HR/Pay", "/w?title=HRM"]),
        (WIKI + "/w?title=hr", ["/HR/pay", "/hrm", "/w?title=HRM"]),
        ("192.0.2.0/24", []),
    ],
)
def test_a_given_rule_covers_every_spelling_of_its_place(shelf, pattern, left):
    for path in ("/HR/pay", "/hrm", "/w?title=HR/Pay", "/w?title=HRM"):
        shelf.add(path, f"A notice at {path}")
    assert sorted(shelf.found("notice", rules=[Rule(pattern, RuleKind.EXCLUDE)])) == left


def test_link_text_that_comes_later_reaches_its_page(shelf):
    shelf.add("/form", "Fill this in")
    assert shelf.found("sabbatical") == []
    shelf.add("/", "Welcome", links={"/form": "Sabbatical"})
    assert shelf.found("sabbatical") == ["/form"]


def test_a_page_that_is_hidden_while_link_text_is_renewed_leaves_in_the_same_round(shelf, monkeypatch):
    shelf.add("/form", "Fill this in")
    shelf.feed()
    shelf.add("/", "Welcome", links={"/form": "Sabbatical"})
    send = BulkSender.send

    async def hiding_meanwhile(self, batch, **options):
        await send(self, batch, **options)
        if batch[0].url == WIKI + "/form" and b"sabbat" in batch[0].lines:
            shelf.refuse("/form")

    monkeypatch.setattr(BulkSender, "send", hiding_meanwhile)
    shelf.feed()
    assert found_without_feeding(shelf, "fill") == []


def test_a_server_that_falls_asleep_shows_without_a_change_to_its_pages(shelf):
    shelf.add("/", "Welcome")
    assert shelf.search("welcome").hits[0].reachable
    shelf.switch_off(WIKI)
    assert not shelf.search("welcome").hits[0].reachable


def test_a_query_with_too_many_clauses_is_shortened(shelf):
    query = "".join(chr(0x4E00 + 7 * number) for number in range(450))
    shelf.add("/long", query)
    results = shelf.search(query, match="best")
    assert [hit.url for hit in results.hits] == [WIKI + "/long"]
    assert query.startswith(results.shortened)
    assert shelf.complete(query) == []


def test_counts_are_exact_on_several_shards(shelf, index):
    index.call("DELETE")
    index.call("PUT", "", {"settings": {"number_of_shards": 3}})
    for number in range(24):
        shelf.add(f"/{number}", f"A notice on {words(number % 8)}", f"Title {number % 8}")
    results = shelf.search("notcie", match="best")
    assert (results.corrected, results.total) == ("notice", 8)
    assert [hit.copies for hit in results.hits] == [2] * 8


def test_an_index_of_the_last_release_is_brought_up_to_date(shelf, index):
    """Its position is at the end of the feed, and its documents have the record alone."""
    shelf.add("/open", "A notice")
    shelf.add("/closed", "A notice behind a login", published=False)
    store = store_identity(shelf.db)
    index.call("DELETE")
    index.call("PUT", "", index_definition())
    for url in (WIKI + "/open", WIKI + "/closed"):
        index.call("PUT", f"/_doc/{document_id(url)}", {"url": url, "text": "A notice", "store": store})
    uuid = index.call("GET", "/_settings")[index.name]["settings"]["index"]["uuid"]
    index.call("PUT", f"-positions/_doc/{uuid}-{store}", last_cursor(shelf.db)._asdict() | {"readers": True})
    with pytest.raises(MissingIndexError):
        found_without_feeding(shelf, "notice")
    assert shelf.found("notice") == ["/open"]
    assert index.urls("notice") == {WIKI + "/open"}
    assert asyncio.run(follower.export(shelf.db, shelf.settings)).indexed == 0
