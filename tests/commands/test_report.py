import json
import re
import time
from datetime import UTC, datetime, timedelta

from tests.commands.stores import LAB, WIKI


def redirect(store, url, target):
    store.url(url, state="fetched", reason="redirect", status=302, target=target)


def test_broken_has_a_row_for_each_link_on_the_linking_site(rows, store):
    store.page(WIKI + "/", LAB + "/lost", WIKI + "/moved")
    store.page(LAB + "/", LAB + "/lost")
    redirect(store, WIKI + "/moved", WIKI + "/moved-again")
    redirect(store, WIKI + "/moved-again", LAB + "/lost")
    store.fail(LAB + "/lost", 404)
    assert len(rows("report", "broken")) == 3
    assert [
        (row["url"], row["status"], row["referrer"], row["text"], row["redirects_to"])
        for row in rows("report", "broken", "--site", "wiki.corp.example")
    ] == [(LAB + "/lost", 404, WIKI + "/", "link 0", None), (WIKI + "/moved", 404, WIKI + "/", "link 1", LAB + "/lost")]


def test_a_locked_busy_or_sleeping_server_is_not_broken(rows, scrapy, store):
    store.page(WIKI + "/", *(f"{WIKI}/{status}" for status in (401, 403, 429, 503)), LAB + "/", WIKI + "/ping")
    for status in (401, 403, 429, 503):
        store.fail(f"{WIKI}/{status}", status)
    store.server(LAB, state="asleep", problem="timed out", problem_kind="unreachable")
    redirect(store, WIKI + "/ping", WIKI + "/pong")
    redirect(store, WIKI + "/pong", WIKI + "/ping")
    assert scrapy("report", "broken").out.splitlines() == [
        "No link is broken.",
        "3 links were not checked; `report unchecked` says why.",
    ]
    unchecked = {row["url"]: row["reason"] for row in rows("report", "unchecked")}
    assert unchecked == {WIKI + "/429": "http-429", WIKI + "/503": "http-503", LAB + "/": "unreachable"}
    store.url(WIKI + "/pong", state="failed", reason="redirect-loop")
    result = scrapy("report", "broken", "--json")
    assert [(row["url"], row["reason"]) for row in result.rows] == [(WIKI + "/ping", "redirect-loop")]
    assert "3 links were not checked" in result.err


def test_changes_are_those_of_the_last_pass(rows, store):
    for path in ("/same", "/edited", "/lost", "/lost-before"):
        store.page(WIKI + path)
    store.fail(WIKI + "/lost-before", 404)
    store.start_pass()
    store.page(WIKI + "/same")
    store.page(WIKI + "/edited", text="new words")
    store.page(WIKI + "/fresh")
    store.fail(WIKI + "/lost", 410)
    store.page(WIKI + "/sample")
    store.delete(WIKI + "/sample", "given-up")
    changes = {row["url"].removeprefix(WIKI): row["change"] for row in rows("report", "changes")}
    assert changes == {"/edited": "changed", "/fresh": "new", "/lost": "gone"}
    store.server(LAB)
    assert rows("report", "changes", "--site", LAB) == []


def test_changes_leave_out_earlier_versions_and_login_forms(rows, store):
    for number in range(2):
        store.start_pass()
        for kind in ("content", "list", "history", "login-form"):
            store.page(f"{WIKI}/{kind}/{number}")
            store.set_page(f"{WIKI}/{kind}/{number}", page_kind=kind)
            if number:
                store.fail(f"{WIKI}/{kind}/0", 404)
    found = [(row["change"], row["url"].removeprefix(WIKI)) for row in rows("report", "changes")]
    assert found == [("new", "/content/1"), ("new", "/list/1"), ("gone", "/content/0"), ("gone", "/list/0")]


def test_stale_goes_by_a_pages_own_date_or_else_by_what_was_seen(rows, store):
    def days_ago(days):
        return time.time() - days * 86_400 - 60

    store.set_pass(started_at=days_ago(400))
    for path in ("/untouched", "/edited", "/dated", "/fresh", "/old-version"):
        store.page(WIKI + path)
    store.start_pass()
    store.set_pass(started_at=days_ago(30))
    store.start_pass()
    store.page(WIKI + "/edited", text="new words")
    store.db.execute("DELETE FROM passes WHERE id = ?", (store.pass_id,))  # as tidying does with a day's later ones
    store.set_page(WIKI + "/dated", modified_at=days_ago(4000))
    store.set_page(WIKI + "/fresh", modified_at=days_ago(1))
    store.set_page(WIKI + "/old-version", page_kind="history")
    assert [(row["url"].removeprefix(WIKI), row["days"], row["dated_by"]) for row in rows("report", "stale")] == [
        ("/dated", 4000, "own-date"),
        ("/untouched", 400, "first-seen"),
        ("/edited", 30, "change-seen"),
        ("/fresh", 1, "own-date"),
    ]
    assert len(rows("report", "stale", "--site", WIKI + "/edited")) == 1


def test_duplicates_name_their_original(rows, store):
    for url in (WIKI + "/a", LAB + "/copy"):
        store.page(url, text="the same words about travel expenses " * 20)
    (row,) = rows("report", "duplicates")
    assert (row["url"], row["duplicate_of"], row["match"]) == (LAB + "/copy", WIKI + "/a", "exact")


def test_certificates_come_in_the_order_of_their_end(rows, store):
    for name, days in (("a", 30.5), ("b", -2.5), ("c", None)):
        end = days and (datetime.now(UTC) + timedelta(days)).isoformat()
        store.server(f"https://{name}", certificate=json.dumps({"not_after": end, "names": [name]}))
    store.server(WIKI)
    found = [(row["url"], row["days_left"], row["problems"]) for row in rows("report", "certificates")]
    assert found == [("https://c", None, []), ("https://b", -3, ["expired"]), ("https://a", 30, [])]


def test_requests_show_what_one_site_was_asked(rows, store):
    for url, status in ((WIKI + "/", 200), (LAB + "/", 200), (WIKI + "/slow", None)):
        store.request(url, status)
    found = [(row["url"], row["status"]) for row in rows("report", "requests", "--site", WIKI)]
    assert found == [(WIKI + "/", 200), (WIKI + "/slow", None)]


def test_skipped_lists_what_got_no_record(rows, store):
    store.page(WIKI + "/", WIKI + "/next")
    redirect(store, WIKI + "/old", WIKI + "/")
    store.url(WIKI + "/secret", state="skipped", reason="robots", detail="Disallow: /secret", referrer=WIKI + "/")
    (row,) = rows("report", "skipped")
    assert (row["url"], row["detail"], row["referrer"]) == (WIKI + "/secret", "Disallow: /secret", WIKI + "/")


def test_split_gives_each_owner_a_file_of_their_own(rows, store, tmp_path):
    owners = ["../../人事 Office", "it/ops", "IT:ops", None, "it/ops"]
    for number, owner in enumerate(owners):
        store.server(f"http://site{number}", owner=owner)
        store.page(f"http://site{number}/", WIKI + "/lost")
    store.fail(WIKI + "/lost", 404)
    listing = rows("report", "broken", "--split", "owner", "-o", tmp_path / "mail")
    assert {row["owner"]: row["rows"] for row in listing} == {owner: owners.count(owner) for owner in owners}
    files = {file.name: file.read_text() for file in (tmp_path / "mail").iterdir()}
    assert set(files) == {f"broken-{stem}.csv" for stem in ("人事_Office", "IT_ops", "it_ops-2", "no-owner")}
    assert [f"site{number}" in files["broken-it_ops-2.csv"] for number in range(5)] == [False, True, False, False, True]


def test_split_goes_by_the_owners_of_todays_settings(rows, store, tmp_path):
    store.server(WIKI, owner="Former")
    for folder in ("/hr/", "/it/"):
        store.page(WIKI + folder, WIKI + "/lost")
    store.fail(WIKI + "/lost", 404)
    sites = json.dumps({"wiki.corp.example": {"owner": "IT"}, WIKI + "/hr/": {"owner": "HR"}})
    for by in ("link", "url"):
        flags = "--by", by, "--split", "owner", "-o", tmp_path / "mail", "-s", f"INTRANET_SITES={sites}"
        assert {row["owner"]: row["rows"] for row in rows("report", "broken", *flags)} == {"HR": 1, "IT": 1}


def test_a_dead_url_is_named_once_with_the_pages_where_it_can_be_mended(rows, scrapy, store):
    lost, forgotten = WIKI + "/lost", WIKI + "/forgotten"
    for path, page_kind in (("/a?oldid=1", "history"), ("/tags", "list"), ("/article", "content")):
        store.page(WIKI + path, lost, lost, *([forgotten] if page_kind == "history" else []))
        store.set_page(WIKI + path, page_kind=page_kind)
    store.page(WIKI + "/a?edit", lost, forgotten)
    store.db.execute("DELETE FROM pages WHERE id = ?", (store.url(WIKI + "/a?edit", reason="noindex").id,))
    store.fail(lost, 404)
    store.url(forgotten, state="failed", reason="soft-error", status=200)
    found = [(row["url"], row["referrers"]) for row in rows("report", "broken", "--by", "url")]
    assert found == [(lost, [WIKI + "/article"]), (forgotten, [])]
    assert len(scrapy("report", "broken").out.splitlines()) == 3
    assert len(rows("report", "broken")) == 9


def test_what_is_broken_or_skipped_stays_until_a_visit_says_otherwise(rows, store):
    store.page(WIKI + "/", WIKI + "/moved")
    redirect(store, WIKI + "/moved", WIKI + "/lost")
    store.fail(WIKI + "/lost", 404)
    store.url(WIKI + "/film", state="skipped", reason="media")
    store.tally(WIKI, 1)
    store.start_pass()
    for path in ("/moved", "/lost"):
        store.queue_again(WIKI + path)
    assert [(row["url"], row["reason"]) for row in rows("report", "broken")] == [(WIKI + "/moved", "http-404")]
    assert [row["reason"] for row in rows("report", "skipped")] == ["http-404", "media"]
    store.page(WIKI + "/lost", earlier_reason=None)
    store.tally(WIKI, 2)
    assert rows("report", "broken") == rows("report", "skipped") == []


def test_changes_go_by_each_servers_own_last_visit(rows, store):
    store.page(WIKI + "/lost")
    store.start_pass()
    store.page(WIKI + "/fresh")
    store.fail(WIKI + "/lost", 404)
    store.start_pass()
    store.server(LAB)
    assert [row["change"] for row in rows("report", "changes")] == ["new", "gone"]
    store.server(WIKI)
    assert rows("report", "changes") == []


def test_families_count_the_last_visits_requests_and_give_a_pattern_for_just_those(rows, store):
    edits = [f"{WIKI}/index.php?title=P{number}&action=edit" for number in range(3)]
    articles = [f"{WIKI}/wiki/{name}" for name in ("Leave", "Travel")]
    for url in articles:
        store.page(url)
    for url in (*edits, edits[0], *articles):
        store.request(url)
    for offset in (-3600, 3600):
        store.request(articles[0], at=time.time() + offset)
    junk, content = rows("report", "families")
    assert [(row["requests"], row["content"]) for row in (junk, content)] == [(4, 0), (2, 2)]
    assert [url for url in edits + articles if re.search(junk["deny"], url)] == edits


def test_no_pattern_is_given_that_would_lose_content_or_the_way_to_it(rows, store):
    store.page(WIKI + "/archive/2024", referrer=WIKI + "/archive?page=1")
    store.set_page(WIKI + "/archive/2024", page_kind="list")
    store.page(WIKI + "/docs/17", referrer=WIKI + "/archive/2024")
    for path in ("/archive?page=1", "/archive/2024", "/docs/17", "/docs/missing", "/edit?id=17"):
        store.request(WIKI + path)
    assert [row["example"] for row in rows("report", "families") if row["deny"]] == [WIKI + "/edit?id=17"]


def test_no_pattern_is_given_for_urls_whose_text_is_unknown_or_stands_nowhere_else(rows, store):
    for status in (403, 404, 500):
        store.fail(f"{WIKI}/part{status}/1", status)
    for name, is_novel in (("variant", True), ("print", False)):
        store.page(f"{WIKI}/{name}/1")
        store.set_page(f"{WIKI}/{name}/1", page_kind="tool", novel=is_novel)
    for name in ("part403", "part404", "part500", "variant", "print"):
        store.request(f"{WIKI}/{name}/1")
    advised = {row["example"] for row in rows("report", "families") if row["deny"]}
    assert advised == {WIKI + "/print/1"}


def test_a_family_is_credited_with_the_content_that_it_led_to_outside_itself(rows, store):
    store.page(WIKI + "/news/1", referrer=WIKI + "/archive?page=2")
    store.page(WIKI + "/news/2", referrer=WIKI + "/news/1")
    for path in ("/archive?page=2", "/news/1", "/news/2"):
        store.request(WIKI + path)
    assert [(row["content"], row["led_to"]) for row in rows("report", "families")] == [(2, 0), (0, 1)]


def test_the_pages_of_a_trap_are_no_content_in_its_family(rows, store):
    for day in range(5):
        url = f"{WIKI}/rooms?day={day}"
        store.page(url)
        store.set_page(url, page_kind="tool" if day else "content")
        store.request(url)
    assert [(row["requests"], row["content"]) for row in rows("report", "families")] == [(5, 1)]
