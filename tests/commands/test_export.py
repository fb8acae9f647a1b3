import csv
import json
from contextlib import closing
from datetime import UTC, datetime

import pytest

from intranet_crawler.store import records
from intranet_crawler.store.database import open_to_read
from tests.commands.stores import LAB, WIKI


def test_a_record_has_its_place_links_and_extra_fields(scrapy, store):
    links = [WIKI + "/b", LAB + "/", "mailto:desk@corp.example"]
    extra = {"team": "HR", "url": "not ours", "deleted": True}
    store.page(WIKI + "/a", *links, title="通知", referrer=WIKI + "/", depth=3, extra=extra)
    (record,) = scrapy("export", "pages").rows
    assert record.items() >= {"url": WIKI + "/a", "title": "通知", "depth": 3, "referrer": WIKI + "/"}.items()
    assert [(link["url"], link["kind"]) for link in record["links"]] == list(
        zip(links, ["internal", "external", "other"], strict=True)
    )
    assert record["team"] == "HR"
    assert "deleted" not in record
    assert datetime.fromisoformat(record["fetched_at"]).tzinfo == UTC


def test_a_record_says_what_is_wrong_with_its_certificate(rows, store):
    certificate = {"self_signed": True, "not_after": "2001-01-01T00:00:00Z", "names": ["old.corp.example"]}
    store.server("https://old.corp.example", certificate=json.dumps(certificate))
    store.page("https://old.corp.example/")
    assert rows("export", "pages")[0]["tls"] == ["self-signed", "expired"]


def test_after_gives_changes_and_removals_in_order(rows, store):
    for path in ("/same", "/edited", "/lost"):
        store.page(WIKI + path)
    seq = rows("status")[0]["seq"]
    store.fail(WIKI + "/lost", 404)
    store.page(WIKI + "/same")
    store.page(WIKI + "/edited", text="new words")
    store.page(LAB + "/")
    feed = rows("export", "pages", "--after", seq)
    assert [(row["url"], row.get("deleted")) for row in feed] == [
        (WIKI + "/lost", True),
        (WIKI + "/edited", None),
        (LAB + "/", None),
    ]
    assert rows("export", "pages", "--after", seq, "--site", "wiki.corp.example") == feed[:2]
    assert rows("export", "pages", "--after", feed[-1]["seq"]) == []


@pytest.mark.parametrize(
    ("site", "wanted"),
    [
        ("192.0.2.0/24", [WIKI + "/hr/pay", WIKI + "/hrm", LAB + "/"]),
        ("192.0.2.9:8080", [LAB + "/"]),
        ("*.corp.example", [WIKI + "/hr/pay", WIKI + "/hrm"]),
        (WIKI + "/hr", [WIKI + "/hr/pay"]),
        ("http://docs/hr/", [WIKI + "/hr/pay"]),
    ],
)
def test_site_takes_every_form_of_target(rows, store, site, wanted):
    store.server("http://docs", alias_of=store.server(WIKI, address="192.0.2.7"))
    for url in (WIKI + "/hr/pay", WIKI + "/hrm", LAB + "/"):
        store.page(url, "mailto:desk@corp.example")
    assert [row["url"] for row in rows("export", "pages", "--site", site)] == wanted
    assert [row["source"] for row in rows("export", "links", "--site", site)] == wanted


def test_the_file_name_chooses_the_format(scrapy, store, tmp_path):
    store.page(WIKI + "/", title="=1+1 报销")
    for name in ("pages.csv", "pages.json", "pages.jsonl"):
        assert scrapy("export", "pages", "-o", tmp_path / name).out == ""
    with (tmp_path / "pages.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["title"] for row in csv.DictReader(file)] == ["'=1+1 报销"]
    assert json.loads((tmp_path / "pages.json").read_text()) == [json.loads((tmp_path / "pages.jsonl").read_text())]


def test_an_export_is_one_moment_of_a_changing_store(store):
    store.page(WIKI + "/a")
    store.page(WIKI + "/b", WIKI + "/old", text="before")
    with closing(open_to_read(store.path)) as db:
        stream = records.changes(db, 0)
        next(stream)
        store.page(WIKI + "/b", WIKI + "/new", text="after")
        (last,) = stream
        assert (last["text"], last["links"][0]["url"]) == ("before", WIKI + "/old")
        assert not db.in_transaction


def test_a_site_pattern_that_matches_nothing_is_remarked_on(scrapy, store):
    store.page(WIKI + "/")
    result = scrapy("export", "pages", "--site", "elsewhere")
    assert (result.status, result.out) == (0, "")
    assert "No known site matches 'elsewhere'" in result.err


def test_a_consumer_that_has_missed_forgotten_removals_is_told(scrapy, store):
    for number in range(5):
        store.page(f"{WIKI}/{number}")
    store.db.execute("INSERT OR REPLACE INTO counters VALUES ('forgotten_seq', 3)")
    behind = scrapy("export", "pages", "--after", 2)
    assert (behind.status, behind.out) == (1, "")
    assert "--after 0" in behind.err
    assert [len(scrapy("export", "pages", "--after", seq).rows) for seq in (0, 3)] == [5, 2]
