import json
import re
from html import unescape

import pytest

from intranet_crawler.web.rendering import kind_name
from tests.search.conftest import WIKI
from tests.web.campus import MARKUP
from tests.web.reading_room import BOOK, HR, LAB, PAGES, PAY, SHARE

CHINESE = {"Accept-Language": "zh-CN"}


def title_link(page):
    return unescape(re.search(r'<h2[^>]*><a href="(.*?)"', page)[1])


def test_a_result_opens_its_page_and_offers_the_stored_text(room):
    page = room.get("/search", q="telescope")
    assert title_link(page) == f"{BOOK}#page=500"
    assert "Page 500" in page and 'q=telescope#passage">Stored text' in page


@pytest.mark.parametrize("query", ["microscope", "cleaning"])
def test_the_title_opens_the_stored_text_where_the_original_would_not_open(room, query):
    page = room.get("/search", q=query)
    assert title_link(page).startswith("page?url=")
    assert ("not answering" in page) == (query == "microscope")


def test_a_result_says_what_it_is_and_what_it_is_in(room):
    assert "2024/May minutes.txt in all.zip" in room.get("/search", q="senate")
    assert ">List<" in room.get("/search", q="gardening")
    assert "列表页" in room.get("/search", q="gardening", headers=CHINESE)
    (member,) = json.loads(room.get("/api/search", q="senate"))["results"]
    assert (member["container"], member["link"], member["page_kind"]) == (f"{WIKI}/all.zip", member["url"], "content")
    assert "Minutes of the senate" in room.get("/page", url=member["url"])


def test_stored_text_is_dated_and_stays_text(room):
    page = room.get("/page", url=f"{LAB}/", q="microscope")
    assert "2023-11-14" in page and "not answering" in page
    assert MARKUP not in page and "<img src=x" not in page and "\u202e" not in page
    assert "&lt;script&gt;alert(1)" in page and "is\tfree" in page
    assert "文本快照" in room.get("/page", url=f"{LAB}/", headers=CHINESE)


def test_a_long_text_opens_at_the_marked_passage(room):
    page = room.get("/page", url=BOOK, q="telescpe")
    assert page.count('id="passage"') == 1
    assert '<mark class="passage" id="passage">The <mark>telescope</mark> is booked' in page
    assert "Page 500" in page and PAGES[0] not in page and "Earlier text" in page


def test_the_parts_of_a_long_text_make_the_whole(room):
    texts, offset = [], 0
    while offset is not None:
        part = json.loads(room.get("/api/page", url=BOOK, offset=offset, length=150_000))
        texts.append(part["text"])
        offset = part["next_offset"]
    whole = json.loads(room.get("/api/page", url=BOOK, q="telescope"))
    assert len(texts) == 3 and "".join(texts) == whole["text"] == "\n".join(PAGES)
    assert whole["text"][slice(*whole["passage"])].startswith(PAGES[499])
    assert [whole["text"][start:end] for start, end in whole["highlights"]] == ["telescope"]


@pytest.mark.parametrize("path", ["/page", "/api/page"])
def test_a_hidden_page_looks_like_one_that_does_not_exist(room, path):
    assert "secretrise" in room.get(path, url=PAY, headers=HR)
    missing = room.request(path, url=f"{WIKI}/hr/none", q="secretrise")
    assert missing.status == 404
    for url in (PAY, f"{PAY}#top", PAY.removeprefix("http://"), f"{WIKI}/hr/unkept", "javascript:alert(1)", "http://["):
        hidden = room.request(path, url=url, q="secretrise", headers={"X-Groups": "staff"})
        assert (hidden.status, hidden.text) == (missing.status, missing.text)


@pytest.mark.parametrize("path", ["/page", "/api/page"])
def test_noarchive_and_a_folders_names_are_not_shown(room, path):
    refused = room.request(path, url=f"{WIKI}/unkept", q="finalword")
    assert refused.status == 403 and "finalword" not in refused.text and "centrifuge" not in refused.text
    assert "secretname" not in room.get(path, url=SHARE)
    assert "cleaning rota" in room.get(path, url=r"\\files.corp.example\public\rota.txt")
    assert "Stored text" not in room.get("/search", q="centrifuge")


def test_odd_parameters_still_give_an_answer(room):
    assert room.request("/api/page").status == 400
    assert room.request("/page").status == 404
    assert json.loads(room.get("/api/page", url=BOOK, offset="9" * 30))["text"] == ""
    assert json.loads(room.get("/api/page", url=BOOK, offset="0", length="0", q='"('))["text"] == "S"


@pytest.mark.parametrize("value", ["-1", "abc", "1.5", "²"])
@pytest.mark.parametrize(
    ("path", "name"),
    [("/api/page", "offset"), ("/api/page", "length"), ("/api/search", "offset"), ("/api/search", "limit")],
)
def test_a_program_is_told_of_a_bad_number(room, path, name, value):
    response = room.request(path, url=BOOK, q="centrifuge", **{name: value})
    assert (response.status, json.loads(response.text)) == (400, {"error": f"{name} takes a whole number, 0 or more"})


def test_a_suggestion_is_offered_and_not_searched(room):
    answer = json.loads(room.get("/api/search", q="leaning", match="best"))
    assert (answer["results"], answer["corrected"], answer["suggested"]) == ([], None, "cleaning")
    assert 'Did you mean: <a href="search?q=cleaning">' in room.get("/search", q="leaning")


@pytest.mark.parametrize(
    ("content_type", "name"),
    [
        ("application/vnd.oasis.opendocument.graphics", "Drawing"),
        ("application/vnd.ms-excel", "Excel"),
        ("application/zip", "Archive"),
        ("application/vnd.acme.plan+xml", "PLAN"),
    ],
)
def test_a_type_has_a_short_name(content_type, name):
    assert kind_name(content_type) == name
