"""`match=best`: questions, typos, synonyms and pinned pages."""

import pytest

from intranet_crawler.access.permission import EVERYONE
from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.config.curation import Curation
from intranet_crawler.errors import ConfigError
from intranet_crawler.search.query import shortened
from tests.search.conftest import WIKI


@pytest.fixture
def office(shelf):
    shelf.add("/parking", "Buy a permit at the gate to park a car.", title="Parking permits")
    shelf.add("/faq", "How do I? Where do I? What do I do about my desk, and how do I get a permit?", title="FAQ")
    shelf.add("/net", "Join the wireless network in any building.", title="Getting online")
    shelf.add("/it", "The IT desk lends laptops.", title="Laptops")
    shelf.add("/loan", "图书借阅期限为三十天，可以续借一次。", title="借书规则")
    return shelf


def best(shelf, query, **options):
    return shelf.search(query, match="best", **options)


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


def test_stop_words_neither_decide_nor_show_and_a_page_says_what_it_lacks(office):
    first, second = best(office, "How do I get a parking permit for my motorbike?").hits[:2]
    assert (first.url, marked(first), first.missing) == (WIKI + "/parking", ["permit", "park"], ["get", "motorbike"])
    assert (second.url, second.missing) == (WIKI + "/faq", ["parking", "motorbike"])


def test_a_chinese_question_needs_no_spaces(office):
    (hit,) = best(office, "请问图书可以续借半载吗").hits
    assert (marked(hit), hit.missing) == (["图书", "可以续借"], ["半载"])


def test_a_chinese_word_with_a_wrong_character_is_found_by_the_others(office):
    (hit,) = best(office, "续界").hits
    assert (marked(hit), hit.missing) == (["续"], ["续界"])


@pytest.mark.parametrize(("query", "missing"), [("library Zebra zebra*", ["Zebra"]), ("半载图书 续借半载", ["半载"])])
def test_a_missing_word_is_named_once(shelf, query, missing):
    shelf.add("/", "library 图书可以续借")
    assert shelf.search(query, match="best").hits[0].missing == missing


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("how do I", ["/faq"]),
        ("IT desk", ["/it", "/faq"]),
        ('"wireless network" permit', ["/net"]),
        ('"network wireless" permit', []),
        ("permit laptop -gate -desk", []),
        ("permit type:pdf", []),
        ("gate/permit", ["/parking", "/faq"]),
    ],
)
def test_what_stays_strict_and_what_does_not(office, query, found):
    assert office.found(query, match="best") == found


@pytest.mark.parametrize(
    ("query", "corrected"),
    [
        ("parkign premits", "parking permits"),
        ("wireles netwrok -netwrok site:wiki", "wireless network -netwrok site:wiki"),
        ("biulding", "building"),
        ('"biulding"', None),
        ("xylophone", None),
        ("lend", None),
    ],
)
def test_typos(office, query, corrected):
    assert best(office, query).corrected == corrected


def test_a_correction_can_be_declined_and_programs_get_none(office):
    assert best(office, "biulding", corrects=False).total == office.search("biulding").total == 0


def test_a_correction_fits_the_other_words(shelf):
    for n in range(3):
        shelf.add(f"/{n}", f"A letter from office {n}")
    shelf.add("/form", "The leave form")
    assert [best(shelf, query).corrected for query in ("fomr", "leave frm0", "leave forom")] == [
        "form",
        None,
        "leave form",
    ]


@pytest.mark.parametrize("match", ["all", "best"])
@pytest.mark.parametrize(
    ("query", "found"), [("WLANs", "/net"), ("续期", "/loan"), ("图书续期", "/loan"), ("note books", "/it")]
)
def test_synonyms(office, match, query, found):
    curation = Curation(synonyms=(("wlan", "wireless network"), ("續期", "续借"), ("note book", "laptop")))
    (hit,) = office.search(query, match=match, curation=curation).hits
    assert (hit.url, hit.missing) == (WIKI + found, [])
    assert hit.highlights


def test_pinned_pages_come_first_once_and_within_the_filters(office):
    curation = Curation(pinned={"Permit": [WIKI + "/it", WIKI + "/absent", WIKI + "/faq"]})
    results = best(office, "permit", curation=curation)
    shown = [(hit.url.removeprefix(WIKI), hit.pinned) for hit in results.hits]
    assert (shown, results.total) == ([("/it", True), ("/faq", True), ("/parking", False)], 3)
    assert best(office, "permit type:pdf", curation=curation).hits == []


@pytest.mark.parametrize(
    ("name", "value"),
    [("SYNONYMS", ["a", "b"]), ("SYNONYMS", [["a"]]), ("SYNONYMS", "a,b"), ("PINNED", ["x"]), ("PINNED", {"a": "/b"})],
)
def test_a_wrong_setting_is_named(name, value):
    with pytest.raises(ConfigError, match=f"INTRANET_{name}"):
        Curation.read({f"INTRANET_{name}": value})


@pytest.mark.parametrize(
    ("address", "url"),
    [
        (WIKI + "/net?utm_source=mail#top", WIKI + "/net"),
        ("wiki.corp.example/net", WIKI + "/net"),
        (r"\\files\hr\Pay scale.txt", "smb://files/hr/Pay%20scale.txt"),
        (WIKI + "/all.zip#a b.txt", WIKI + "/all.zip#a%20b.txt"),
    ],
)
def test_a_pasted_address_finds_its_page(office, address, url):
    office.pages.ledger.adopt([Rule("smb://files/", RuleKind.AUDIENCE, EVERYONE)], lambda _: True)
    office.add(WIKI + "/all.zip", "An archive")
    office.add(url, "Some words")
    assert [hit.url for hit in best(office, address).hits] == [url]


def test_a_file_is_found_by_its_name_and_a_page_by_its_hints(shelf):
    shelf.add("/docs/Fire_drill%202024.pdf", "Leave by the stairs.", title="Template", content_type="application/pdf")
    shelf.add("/poster", "See the picture.", hints="Fire drill on Monday")
    assert shelf.found("fire drill 2024") == shelf.found("Fire_drill 2024.pdf") == ["/docs/Fire_drill%202024.pdf"]
    assert shelf.search("monday").hits[0].snippet == "Fire drill on Monday"


@pytest.mark.parametrize(("text", "kept"), [("word " * 99 + "unfinished", 494), ("报" * 600, 500), ("x" * 600, 500)])
def test_a_long_query_is_cut_between_words_and_says_so(office, text, kept):
    assert best(office, text).shortened == shortened(text) == text[:kept]


@pytest.mark.parametrize(
    ("typed", "titles"),
    [("parki", ["Parking permits"]), ("permit pa", ["Parking permits"]), ("借", ["借书规则"]), ("p", []), ("((", [])],
)
def test_completion(office, typed, titles):
    assert office.complete(typed) == titles


def test_completion_keeps_to_the_filters(office):
    office.add("http://hr.corp.example/map.pdf", "A map", title="Parking map", content_type="application/pdf")
    assert office.complete("park") == ["Parking map", "Parking permits"]
    assert office.complete("park", kind="pdf") == office.complete("park", site="hr") == ["Parking map"]
    assert office.complete("-type:pdf park") == ["Parking permits -type:pdf"]


def test_a_name_with_a_sign_is_not_taken_apart(shelf):
    shelf.add("/cpp", "A course in C++")
    assert shelf.found("C#", match="best") == []
    assert [hit.missing for hit in shelf.search("C#/course", match="best").hits] == [["C#"]]
