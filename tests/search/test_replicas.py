"""Copies whose words are indexed only once are found as any other copies are."""

import random
from contextlib import closing

import pytest

from intranet_crawler.config.curation import Curation
from intranet_crawler.search.index import folder as folders
from intranet_crawler.search.index import upkeep
from intranet_crawler.search.index.writer import IndexWriter
from tests.search.conftest import WIKI


@pytest.fixture
def manual(shelf):
    for language in ("de", "en", "fr"):
        shelf.add(f"/{language}/toner.html", "Shake the cartridge", title="Toner")
    return shelf


def test_their_words_are_indexed_once_and_they_fold_into_one_result(manual):
    (hit,) = manual.search("cartridge").hits
    assert (hit.url, hit.copies) == (WIKI + "/de/toner.html", 2)
    assert manual.index.view(manual.db).searcher.doc_freq("text", "shake") == 1


@pytest.mark.parametrize(
    ("query", "found", "copies"),
    [
        (f"cartridge site:{WIKI}/fr/", "/fr/toner.html", 0),
        (f"site:{WIKI}/en/", "/en/toner.html", 0),
        (f"toner -site:{WIKI}/de/", "/en/toner.html", 1),
        (f"{WIKI}/fr/toner.html", "/fr/toner.html", 2),
    ],
)
def test_a_folder_or_an_address_finds_its_own_replica(manual, query, found, copies):
    results = manual.search(query)
    assert ([(hit.url, hit.copies) for hit in results.hits], results.total) == ([(WIKI + found, copies)], 1)


def test_an_unwanted_word_leaves_out_the_replicas_too(manual):
    assert manual.found(f"site:{WIKI}/fr/ -cartridge") == manual.found(f"site:{WIKI} -cartridge") == []


def test_a_replica_can_be_pinned(manual):
    curation = Curation(pinned={"printing": [WIKI + "/en/toner.html"]})
    assert manual.found("printing", curation=curation) == ["/en/toner.html"]


def test_a_pinned_original_brings_no_replica_into_a_folder(manual):
    curation = Curation(pinned={"printing": [WIKI + "/de/toner.html"]})
    results = manual.search(f"printing site:{WIKI}/fr/", curation=curation)
    assert (results.hits, results.total) == ([], 0)


def test_each_is_listed_as_similar_with_the_words_that_it_lacks(manual):
    results = manual.search("cartridge drum", match="best", similar_to=WIKI + "/en/toner.html")
    assert ([hit.missing for hit in results.hits], results.total) == ([["drum"]] * 3, 3)


def test_a_link_to_a_replica_names_the_result_while_it_is_one(manual):
    manual.found("toner")
    manual.add("/", "Start", links={"/fr/toner.html": "Encre"})
    assert manual.found("encre cartridge") == ["/de/toner.html"]
    manual.add("/fr/toner.html", "Secouer", title="Toner")
    assert manual.found("encre") == ["/fr/toner.html"]


def test_a_copy_under_another_name_is_found_by_that_name(manual):
    manual.add("/en/ink.html", "Shake the cartridge", title="Toner")
    assert manual.found("ink cartridge") == ["/en/ink.html"]


def test_a_hidden_replica_is_never_shown_or_counted(manual):
    manual.found("toner")
    with folders.writer_lock(folders.folder_of(manual.path), manual.path, wait=False):
        manual.refuse("/fr/toner.html")
        assert [hit.copies for hit in manual.search("cartridge").hits] == [1]
        assert manual.search(f"cartridge site:{WIKI}/fr/").total == 0


@pytest.mark.parametrize("is_followed", [False, True], ids=["index behind", "crawl running"])
@pytest.mark.parametrize("fate", ["hidden", "deleted", "rewritten in private"])
def test_replicas_are_found_when_their_original_has_just_left(manual, fate, is_followed):
    manual.found("toner")
    folder = folders.folder_of(manual.path)
    with folders.writer_lock(folder, manual.path, wait=False):
        match fate:
            case "hidden":
                manual.refuse("/de/toner.html")
            case "deleted":
                manual.delete("/de/toner.html")
            case _:
                manual.add("/de/toner.html", "Secret", title="Toner", published=False)
        if is_followed:
            with closing(IndexWriter(manual.db, folder)) as writer:
                writer.update(relations=False)
        results = manual.search("cartridge", match="best")
        assert [(hit.url, hit.copies, hit.missing) for hit in results.hits] == [(WIKI + "/en/toner.html", 1, [])]
        assert results.total == 1
        assert manual.found(f"cartridge site:{WIKI}/fr/") == ["/fr/toner.html"]
        assert manual.found("cartridge", similar_to=WIKI + "/en/toner.html") == ["/en/toner.html", "/fr/toner.html"]
        for query in ("secret", f"site:{WIKI}/de/", f"{WIKI}/de/toner.html"):
            assert manual.search(query).total == 0


def test_a_replica_that_leaves_takes_only_its_own_link_text(manual):
    manual.add("/", "Start", links={"/de/toner.html": "Tinte", "/fr/toner.html": "Encre"})
    manual.found("toner")
    with folders.writer_lock(folders.folder_of(manual.path), manual.path, wait=False):
        manual.delete("/en/toner.html")
        assert manual.found("tinte cartridge") == ["/de/toner.html"]
        manual.delete("/fr/toner.html")
        assert manual.found("encre cartridge") == []


def test_link_text_that_has_moved_to_a_new_replica_leaves_with_it(manual):
    manual.add("/", "Start", links={"/de/toner.html": "Encre"})
    manual.found("toner")
    manual.add("/it/toner.html", "Shake the cartridge", title="Toner")
    manual.add("/", "Start", links={"/it/toner.html": "Encre"})
    assert manual.found("encre cartridge") == ["/de/toner.html"]
    manual.delete("/it/toner.html")
    assert manual.found("encre cartridge") == []


@pytest.mark.parametrize("seed", range(5))
def test_each_page_is_found_in_its_folder_whatever_becomes_of_its_original(shelf, seed):
    dice = random.Random(seed)
    words = ["alpha", "beta", "gamma"]
    shown = {}
    for _ in range(15):
        for url in dice.choices([f"/{folder}/page" for folder in "abcde"], k=2):
            shown.pop(url, None)
            match dice.choice(["write"] * 4 + ["hide", "delete"]):
                case "write":
                    shown[url] = dice.choice(words[:2]) + dice.choice(["", " gamma"])
                    shelf.add(url, shown[url])
                case "hide":
                    shelf.refuse(url)
                case "delete":
                    shelf.delete(url)
        upkeep.update(shelf.db, shelf.path)
        for word in words:
            found = [url for folder in "abcde" for url in shelf.found(f"{word} site:{WIKI}/{folder}/")]
            assert found == sorted(url for url, text in shown.items() if word in text)
            assert sum(1 + hit.copies for hit in shelf.search(word).hits) == len(found)
