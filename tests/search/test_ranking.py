import pytest


def test_title_headings_and_link_text_outrank_the_body_and_that_the_menu(shelf):
    shelf.add("/menu", "Some other words", menu="Parking")
    shelf.add("/body", "Some words on parking")
    shelf.add("/heading", "Some more words", headings=["Parking"])
    shelf.add("/title", "Some further words", title="Staff parking")
    shelf.add("/linked", "Where to leave a car")
    shelf.add("/", "Start", links={"/linked": "Parking"})
    found = shelf.found("parking")
    assert found[0] == "/title"
    assert found.index("/heading") < found.index("/body") < found.index("/menu")
    assert "/linked" in found


def test_link_text_lifts_a_page_over_one_that_only_mentions_the_word(shelf):
    shelf.add("/mentions", "Parking, parking and parking")
    shelf.add("/linked", "Where to leave a car, also known as parking")
    shelf.add("/", "Start", links={"/linked": "Parking"})
    assert shelf.found("parking") == ["/linked", "/mentions"]


@pytest.mark.parametrize("title", ["Annual leave", "tar -x explained", 'The "best" form', "差旅费 报销", "Who? What!"])
def test_typing_a_title_finds_its_page_first(shelf, title):
    shelf.add("/rival", f"{title}. " * 30, title=f"{title} and {title}", headings=[title])
    shelf.add("/page", "A long page about other things. " * 50, title=title)
    shelf.add("/", "Start", links={"/rival": title})
    assert shelf.found(title.upper())[0] == "/page"


@pytest.mark.parametrize("title", ["Leave | Office of Human Resources", "Leave - Office of Human Resources"])
def test_the_site_name_need_not_be_typed(shelf, title):
    shelf.add("/rival", "Leave and more leave", title="Sick leave")
    shelf.add("/page", "How to ask for days off", title=title)
    assert shelf.found("leave") == ["/page", "/rival"]


def test_minus_also_excludes_a_page_found_by_its_title_or_link_text(shelf):
    shelf.add("/titled", "Rules", title="Club parking")
    shelf.add("/linked", "Parking")
    shelf.add("/", "Start", links={"/linked": "Club"})
    assert shelf.found("club -parking") == []


def test_duplicates_fold_among_the_matches(shelf):
    for url in ("/original", "/copy", "http://mirror.example/copy"):
        shelf.add(url, "The same long words of the same handbook. " * 20, title="Handbook")
    results = shelf.search("words")
    assert (shelf.found("words"), results.total, results.hits[0].copies) == (["/original"], 1, 2)
    assert shelf.found("words site:mirror.example") == ["http://mirror.example/copy"]


def test_pages_of_results_neither_overlap_nor_miss(shelf):
    for n in range(25):
        shelf.add(f"/{n}", f"Notice {n}")
    pages = [shelf.found("notice", limit=10, offset=offset) for offset in (0, 10, 20, 30)]
    assert [len(page) for page in pages] == [10, 10, 5, 0]
    assert len({url for page in pages for url in page}) == 25


def test_a_word_in_every_menu_still_finds_the_pages_about_it(shelf):
    for n in range(30):
        shelf.add(f"/{n}", f"Notice {n}", menu="Canteen")
    shelf.add("/about", "The canteen opens at noon", menu="Canteen")
    shelf.add("/titled", "Soup", title="Canteen", menu="Canteen")
    results = shelf.search("canteen")
    assert shelf.found("canteen")[:2] == ["/titled", "/about"]
    assert (results.total, results.more) == (32, False)


def test_the_best_page_comes_first_however_late_it_was_crawled(shelf):
    for n in range(2500):
        shelf.add(f"/{n}", f"Minutes {n} of a meeting that touched on the pension among many other things")
    shelf.add("/guide", "Your pension, and what a pension pays")
    results = shelf.search("pension", limit=1)
    assert (results.hits[0].url.rpartition("/")[2], results.total) == ("guide", 2501)
