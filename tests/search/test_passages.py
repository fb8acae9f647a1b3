"""Which passage a result shows, and where its link leads."""

import random

import pytest
from msgspec.structs import replace

from intranet_crawler.documents.content import Content
from intranet_crawler.documents.document import CopyBan
from intranet_crawler.documents.positions import Part
from intranet_crawler.search.highlights import Highlighter
from intranet_crawler.search.snippets import NearestPassage, snippet_of
from tests.search.conftest import WIKI
from tests.support.documents import in_parts
from tests.support.site import words

PDF = "application/pdf"
ANSWER = "Parking permits\nA parking permit costs 40 euros a year."


def filler(count):
    """Each has both words, and neither is about them."""
    return [f"The permit to dig is from {words(n, 12)}. Mind the parking of {words(-n, 9)}." for n in range(count)]


def snippet(query, text, positions=(), title="", main_text=None, **options):
    content = Content(text, main_text or text, positions=list(positions))
    return snippet_of(title, content, Highlighter([(word,) for word in query.split()], {}), **options)


@pytest.mark.parametrize(
    "contents",
    [
        "Contents\nCycling . . . . . . 3\nParking permits . . . . . . 9\nTrains . . . . . . 12",
        "Contents\n1 Cycling 3\n2 Parking permits 9\n3 Trains 12",
        "Contents\nCycling\nParking permits\nTrains\nBuses",
        "Index\nparking permit, 9, 12\nparking permit, lost, 14\npensions, 30",
        "目录\nParking permits………………9",
    ],
)
@pytest.mark.parametrize("kind", [Part.PAGE, Part.SECTION])
def test_the_answer_is_chosen_over_a_table_of_contents(contents, kind):
    found = snippet("parking permit", **in_parts(kind, [contents, *filler(40), ANSWER, *filler(5), contents]))
    assert "40 euros" in found.text
    assert found.page.number == 42 if kind is Part.PAGE else found.section.name == "Parking permits"


def test_the_answer_is_found_behind_thousands_of_places_with_its_words():
    pages = ["A permit is needed. " + "Nothing more is known. " * 4 + "No parking here."] * 5000
    assert snippet("parking permit", **in_parts(Part.PAGE, [*pages, ANSWER, *pages[:9]])).page.number == 5001


def test_a_word_is_found_behind_a_long_index():
    index = "\n".join(f"Permit {n} . . . . . . {n}" for n in range(200))
    assert snippet("permit", **in_parts(Part.PAGE, [index, "Ask for a permit at the gate."])).page.number == 2


def test_a_rare_word_counts_for_more_than_common_ones():
    pages = ["Staff may book a room for a day. " + words(n, 30) for n in range(50)] + ["The darkroom is in the cellar."]
    assert snippet("staff book darkroom", **in_parts(Part.PAGE, pages)).page.number == 51


def test_a_heading_speaks_for_its_section():
    sections = [f"{name}\n{words(name, 60)}.\nThe fee is {fee} euros." for name, fee in (("Gym", 9), ("Pool", 5))]
    found = snippet("pool fee", **in_parts(Part.SECTION, [*sections, *(f"Room {n}\nA pool." for n in range(3))]))
    assert (found.section.name, found.text[:19]) == ("Pool", "The fee is 5 euros.")


def test_a_row_of_a_table_is_a_passage():
    rows = "\n".join(f"Room {number}\t{number * 7}" for number in range(100, 400))
    assert snippet("room 305", rows).text.startswith("Room 305 2135")


def test_a_chinese_answer_is_chosen_over_the_contents():
    pages = ["目录\n第三章 差旅报销……12", *(["报销须经审批。" + "其他事项另行规定。" * 20 + "差旅从简。"] * 30)]
    found = snippet("差旅 旅报 报销", **in_parts(Part.PAGE, [*pages, "差旅报销的上限为每天五百元。"]))
    assert (found.page.number, found.text) == (32, "差旅报销的上限为每天五百元。")


def test_a_document_that_is_asked_for_by_its_title_opens_at_its_start():
    pages = ["This handbook is for all staff.", *filler(9), "Each staff handbook is numbered."]
    assert snippet("staff handbook", title="Staff handbook", **in_parts(Part.PAGE, pages)).page.number == 1


def test_without_the_words_the_passage_is_the_opening_or_the_one_given():
    parts = in_parts(Part.PAGE, ["It all began with a letter.", "It ended well."])
    assert snippet("outcome", **parts)[2:] == (None, None, None)
    found = snippet(
        "outcome", **parts, nearest=NearestPassage(parts["positions"][1].start, parts["positions"][1].end, 1)
    )
    assert (found.text, found.page.number) == ("It ended well.", 2)


@pytest.mark.parametrize("seed", range(60))
def test_a_passage_is_where_it_says_and_never_in_a_menu(seed):
    dice = random.Random(seed)
    pieces = [
        "fee",
        "Straße",
        "ﬁle",
        "报销",
        "。",
        ". ",
        "\t",
        "e\u0301",
        "?",
        "İ",
        "x" * 90,
        "",
        "... 4",
        "\U00020000",
    ]
    lines = [" ".join(dice.choices(pieces, k=dice.randint(1, 30))).strip() or "fee" for _ in range(dice.randint(1, 40))]
    whole = [f"MENU {n} fee" if dice.random() < 0.2 else line for n, line in enumerate(lines)] + ["fee"]
    parts = in_parts(dice.choice([Part.PAGE, Part.SECTION]), whole)
    found = snippet("fee strasse file 报销", main_text="\n".join(x for x in whole if "MENU" not in x), **parts)
    assert "MENU" not in found.text
    assert found.text.removeprefix("… ").split()[0].startswith(parts["text"][slice(*found.span)].split()[0])
    assert found.highlights
    for start, end in found.highlights[:-1]:
        assert found.text[start:end].replace(" ", "") in ("fee", "Straße", "ﬁle", "报销")


def test_links_lead_to_the_page_or_the_section(shelf):
    texts = [*filler(30), ANSWER]
    sections = in_parts(Part.SECTION, [f"Part {n}\n{text}" for n, text in enumerate(texts[:-1])] + [ANSWER])
    shelf.add("/book.pdf", title="1", content_type=PDF, **in_parts(Part.PAGE, texts))
    shelf.add("/talk.odp", title="2", content_type="application/octet-stream", **in_parts(Part.SLIDE, texts))
    shelf.add("/rules", title="3", **sections)
    shelf.add("/plain", sections["text"], "4", positions=[replace(each, anchor="") for each in sections["positions"]])
    hits = sorted(shelf.search("parking permit").hits, key=lambda hit: hit.title)
    assert [(hit.link.removeprefix(WIKI), hit.page, hit.section) for hit in hits] == [
        ("/book.pdf#page=31", 31, None),
        ("/talk.odp", 31, None),
        ("/rules#s31", None, "Parking permits"),
        ("/plain#:~:text=Parking%20permits", None, "Parking permits"),
    ]


def test_a_copy_on_a_server_that_answers_is_preferred(shelf):
    mirror = "http://mirror.corp.example"
    for origin in (WIKI, mirror):
        shelf.add(f"{origin}/rules", ANSWER, "Rules")

    def shown():
        return [(hit.url, hit.reachable, hit.copies) for hit in shelf.search("permit").hits]

    assert shown() == [(f"{WIKI}/rules", True, 1)]
    shelf.switch_off(WIKI)
    assert shown() == [(f"{mirror}/rules", True, 1)]
    shelf.switch_off(mirror)
    assert shown() == [(f"{WIKI}/rules", False, 1)]


def test_a_passage_ends_with_its_page_unless_its_sentence_runs_on():
    assert snippet("parking", **in_parts(Part.PAGE, ["Parking is free.", "Dogs bark."])).text == "Parking is free."
    assert snippet("parking", **in_parts(Part.PAGE, ["Parking is", "free.", "Dogs bark."])).text == "Parking is free."


HEADERS = "From: J. Doe <facilities@corp.example>\nTo: all@corp.example\nCc: ops@corp.example"
BODY = "We relocate in September. Crates arrive a week before."


@pytest.mark.parametrize(("query", "opening"), [("crates", BODY), ("move", BODY), ("facilities", "From: J. Doe")])
def test_a_mail_shows_its_headers_only_if_they_match(shelf, query, opening):
    shelf.add("/mail.eml", f"Office move\n{HEADERS}\n{BODY}", title="Office move", content_type="message/rfc822")
    assert shelf.search(query).hits[0].snippet.startswith(opening)


def test_a_page_that_forbids_snippets_is_found_and_not_quoted(shelf):
    ban = CopyBan.STORED_TEXT | CopyBan.SNIPPET
    shelf.add("/", "The merger is in May.", "Plans", headings=["Merger"], hints="About the merger", noarchive=ban)
    (hit,) = shelf.search("merger", long_snippets=True).hits
    assert (hit.title, hit.snippet, hit.highlights, hit.section, hit.link) == ("Plans", "", [], None, hit.url)
