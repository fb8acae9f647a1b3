"""What is shown of pages that are alike, dated, or no content."""

from datetime import UTC, datetime

import pytest

from intranet_crawler.documents.document import PageKind
from intranet_crawler.documents.similarity import sketch
from tests.search.conftest import WIKI

RULES = " ".join(f"rule{n}" for n in range(200))


def year(number):
    return datetime(number, 6, 1, tzinfo=UTC).timestamp()


def add_edition(shelf, url, title, fee, **fields):
    text = f"{RULES} The fee is {fee}."
    shelf.add(url, text, title=title, sketch=sketch(text), **fields)


def test_editions_with_different_titles_are_each_a_result(shelf):
    add_edition(shelf, "/old", "Fees 2030", 10)
    add_edition(shelf, "/new", "Fees 2031", 12)
    add_edition(shelf, "/mirror", "Fees 2031", 12)
    results = shelf.search("fee")
    assert (sorted((hit.title, hit.copies) for hit in results.hits), results.total) == (
        [("Fees 2030", 0), ("Fees 2031", 1)],
        2,
    )


def test_the_newest_that_differs_is_shown_and_the_rest_can_be_opened(shelf):
    add_edition(shelf, "/old", "Fees", 10, modified_at=year(2020))
    add_edition(shelf, "/mirror", "Fees", 10, modified_at=year(2021))
    assert shelf.found("fee") == ["/old"]
    add_edition(shelf, "/new", "Fees", 12, modified_at=year(2022))
    shelf.add("/other", "Another fee")
    assert shelf.found("fee") == ["/new", "/other"]
    assert sorted(shelf.found("fee", similar_to=WIKI + "/new")) == ["/mirror", "/new", "/old"]


@pytest.mark.parametrize("query", ["fee", "fee rule1 extra", "feees"])
def test_a_filter_gives_as_many_results_as_it_promised(shelf, query):
    for n in range(13):
        add_edition(shelf, f"http://site{n}.example/fees", "Fees", 10, content_type=("text/html", "text/plain")[n % 2])
        shelf.add(f"http://site{n // 2}.example/{n}", f"A fee of {n}")
    results = shelf.search(query, match="best")
    assert (results.total, len(results.sites)) == (14, 13)
    assert results.sites == {site: shelf.search(query, match="best", site=site).total for site in results.sites}
    assert results.types == {kind: shelf.search(query, match="best", kind=kind).total for kind in ("html", "text")}


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("agenda", ["/2024", "/2019", "/undated"]),
        ("agenda after:2019-06-02", ["/2024"]),
        ("agenda before:2024", ["/2019"]),
        ("after:2019 before:2020", ["/2019"]),
        ("agenda after:2019-13", []),
        ("agenda budget", ["/2019"]),
    ],
)
def test_dates(shelf, query, found):
    shelf.add("/undated", "Agenda")
    shelf.add("/2019", "Agenda and budget", modified_at=year(2019))
    shelf.add("/2024", "Agenda for June", modified_at=year(2024))
    assert shelf.found(query, sort="date", match="best") == found


def test_newest_first_keeps_dates_in_order_and_says_what_it_left_out(shelf):
    add_edition(shelf, "/original", "Fees", 10, modified_at=year(2019))
    add_edition(shelf, "/mirror", "Fees", 10, modified_at=year(2024))
    shelf.add("/list", "Fee list", kind=PageKind.LIST, modified_at=year(2023))
    shelf.add("/late", "A late fee", modified_at=year(2021))
    results = shelf.search("fee", sort="date", match="best")
    assert ([hit.modified_at[:4] for hit in results.hits], results.needs_every_word) == (
        ["2024", "2023", "2021"],
        False,
    )
    results = shelf.search("late fee", sort="date", match="best")
    assert (results.total, results.needs_every_word) == (1, True)


def test_lists_and_histories_never_outrank_content(shelf):
    shelf.add("/tag", "Printers, printers", title="Printers", kind=PageKind.LIST)
    shelf.add("/revision", "Printers", title="Printers", kind=PageKind.HISTORY)
    shelf.add("/page", "A long page about toner. " * 20 + "Printers")
    hits = shelf.search("printers").hits
    assert (hits[0].url, len(hits)) == (WIKI + "/page", 3)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_a_list_is_still_found_first_by_a_long_title_that_no_content_has(shelf):
    shelf.add("/contents", "Chapters", title="Lab safety manual", kind=PageKind.LIST)
    shelf.add("/chapter", "This manual is on lab safety.")
    assert shelf.found("lab safety manual") == ["/contents", "/chapter"]
    shelf.add("/print", "All of it", title="Lab safety manual")
    assert shelf.found("lab safety manual") == ["/print", "/chapter", "/contents"]


@pytest.mark.parametrize("title", ["Travel expense claims", "会议室 预订 办法"])
def test_a_view_that_lacks_the_sites_name_in_its_title_stays_below_its_page(shelf, title):
    shelf.add("/raw", "The old text", title=title, kind=PageKind.HISTORY)
    shelf.add("/page", "What holds today", title=f"Wiki - {title}")
    assert shelf.found(title) == ["/page", "/raw"]


@pytest.mark.parametrize(
    ("title", "text", "total"),
    [
        ("Sign in", "Welcome to the staff portal of the school.\nPassword", 0),
        ("Portal", "Please enter your user name and password.\nRemember me\nPassword", 0),
        ("Sign Up - Forge", "Join the people who work on our code.\nPassword", 0),
        ("用户注册", "欢迎加入本单位的内部论坛。\nPassword", 0),
        ("Forum", "Register here to post your questions.\nPassword", 0),
        ("Register for the party", "The party is on the last Friday in June.\nPassword", 1),
        ("Canteen", "The canteen is closed on Friday.\nUser name\nPassword", 1),
        ("通知", "本周五食堂停业一天。\nPassword", 1),
    ],
)
def test_a_login_form_is_no_result_but_a_short_page_with_a_login_box_is(shelf, title, text, total):
    shelf.add("/page", text, title=title, kind=PageKind.LOGIN_FORM)
    shelf.add("/other", "A long page on other things. " * 9 + "Password")
    assert shelf.found("password") == ["/page"] * total + ["/other"]


def test_a_snippet_is_never_the_menu(shelf):
    shelf.add("/", "Share\nPrint\nThe gym opens at seven.", menu="Home\nCanteen\nLibrary")
    assert shelf.search("canteen").hits[0].snippet == "The gym opens at seven."
