import csv
import json
import subprocess
import sys

import pytest

from benchmarks.search import measure
from tests.search.conftest import WIKI


@pytest.fixture
def run(shelf):
    shelf.add("/club", "The running club \x1b[2J meets", title="=Club 跑步")
    shelf.add("/closed", "Club parking", published=False)
    shelf.db.commit()

    def run(*arguments):
        command = [sys.executable, "-m", "scrapy", "search", *arguments, "-s", f"INTRANET_STORE={shelf.path}"]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    return run


def test_json_rows_include_pages_behind_a_login(run):
    rows = [json.loads(line) for line in run("club", "--json").stdout.splitlines()]
    assert [row["url"].rpartition("/")[2] for row in rows] == ["club", "closed"]
    assert rows[0]["score"] > rows[1]["score"]
    assert rows[1]["snippet"] == "Club parking"


def test_people_get_text_that_a_terminal_does_not_obey(run):
    shown = run("club", "--limit", "1").stdout
    assert "=Club 跑步" in shown
    assert "The first 1 of 2 results" in shown
    assert "\x1b" not in shown


def test_csv_holds_no_formula(run):
    (row,) = csv.DictReader(run("club -parking", "--format", "csv").stdout.removeprefix("\ufeff").splitlines())
    assert row["title"].endswith("=Club 跑步")
    assert not row["title"].startswith("=")


@pytest.mark.parametrize("arguments", [(), ("club", "--limit", "0"), ("club", "--site", "192.0.2.999")])
def test_a_mistake_is_one_line(run, arguments):
    done = run(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)


def test_the_benchmark_runs(monkeypatch):
    monkeypatch.setattr("benchmarks.search.VOCABULARY", 500)
    monkeypatch.setattr("benchmarks.search.QUERIES_OF_A_KIND", 2)
    figures = measure(50)
    assert figures["searches"] == 2 * len(figures["kinds"])


@pytest.mark.parametrize("word", ["-offline", "-hotel", "-site:finance", "-London"])
def test_an_unwanted_word_that_starts_as_an_option_does_is_a_word(run, word):
    assert len(run("club", "-parking", word, "--json").stdout.splitlines()) == 1


def test_a_short_option_may_have_its_value_attached(run, tmp_path):
    assert run("club", f"-o{tmp_path}/found.jsonl", "-LINFO", "-sINTRANET_TITLE=Ours").returncode == 0
    assert len((tmp_path / "found.jsonl").read_text().splitlines()) == 2


def test_search_obeys_its_settings_and_can_ask_as_someone_else(shelf, product):
    for url in ("/open", "/hr/pay", "/old/pay"):
        shelf.add(url, f"A notice at {url}")
    sites = json.dumps({WIKI + "/hr/": {"readers": ["hr"]}})
    settings = ["-s", f"INTRANET_SITES={sites}", "-s", f"INTRANET_EXCLUDE={WIKI}/old/"]

    def found(*flags):
        lines = product.command("search", "notice", "--json", *settings, *flags).finish().splitlines()
        return {json.loads(line)["url"].removeprefix(WIKI) for line in lines}

    assert found("--guest") == found("--groups", "staff") == {"/open"}
    assert found() == found("--groups", "staff, hr") == {"/open", "/hr/pay"}
