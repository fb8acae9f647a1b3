import json
import time

import pytest

from tests.commands.stores import LAB, WIKI

DAY = 86_400


def problems(scrapy, *words):
    """Most of these stores have no pages, which has a test of its own."""
    result = scrapy("status", "--check", "--json", *words)
    found = [(problem["problem"], problem["url"]) for problem in result.rows[0]["problems"]]
    assert result.status == (1 if found else 0)
    return [problem for problem in found if problem != ("empty", None)]


def test_counts_are_of_this_passes_pages(rows, store):
    store.url(WIKI + "/last-time", state="skipped", reason="media")
    store.start_pass()
    store.page(WIKI + "/", WIKI + "/next")
    store.url(WIKI + "/robots.txt", state="fetched", role="robots")
    store.fail(WIKI + "/lost", 404)
    store.url(LAB + "/")
    store.server(LAB, state="asleep", problem="connection refused", problem_kind="unreachable")
    store.url("http://held/")
    store.server("http://held", problem="its robots.txt answers 500", problem_kind="robots")
    (status,) = rows("status")
    assert status["states"] == {"fetched": 1, "queued": 1, "waiting": 2, "failed": 1, "skipped": 0, "gone": 0}
    assert status["reasons"] == {"http-404": 1, "unreachable": 1, "robots": 1}
    assert (status["pass"], status["servers"]) == (2, {"up": 2, "asleep": 1, "never_answered": 0})
    assert [(server["origin"], server["urls"]) for server in status["waiting"]] == [(LAB, 1), ("http://held", 1)]


def test_a_killed_crawl_is_not_shown_as_running(scrapy, store):
    workers = [{"name": "node-b", "active": 2, "fetched": 1200, "seen_at": time.time()}]
    store.set_pass(running=1, ended_at=None, sweep_position=50, sweep_total=200, workers=json.dumps(workers))
    shown = scrapy("status").out
    assert all(words in shown for words in ("is running", "25%", "node-b", "1,200"))
    store.close()
    shown = scrapy("status").out
    assert "resumes" in shown
    assert "node-b" not in shown


def test_only_a_living_watch_has_a_next_visit(rows, store):
    store.set_pass(next_at=4_102_444_800)
    store.server(WIKI, due_at=4_102_444_800)
    assert rows("status")[0]["next_at"] == rows("hosts")[0]["next_visit"] == "2100-01-01T00:00:00Z"
    store.close()
    assert rows("status")[0]["next_at"] is rows("hosts")[0]["next_visit"] is None


def test_a_pass_counts_its_commands_servers_that_were_not_due_but_no_others(rows, scrapy, store):
    store.page(WIKI + "/", WIKI + "/next")
    store.server("http://removed.corp.example")
    scrapy("remove", "removed.corp.example")
    store.start_pass(targets=("http://elsewhere/",))
    store.page("http://elsewhere/")
    store.start_pass()
    store.page(LAB + "/")
    (status,) = rows("status")
    assert (status["states"]["fetched"], status["states"]["queued"], status["servers"]["up"]) == (2, 1, 2)


def test_a_clock_that_ran_ahead_neither_hides_later_passes_nor_vouches_for_them(rows, scrapy, store):
    ahead = time.time() + 30 * DAY
    store.set_pass(started_at=ahead, active_at=ahead, ended_at=ahead)
    store.server(LAB, last_seen=ahead)
    assert "check the clock" in scrapy("status", "--check").out
    store.start_pass()
    store.server(WIKI)
    assert (rows("status")[0]["pass"], problems(scrapy)) == (2, [])
    store.set_pass(ended_at=time.time() - 3 * DAY)
    assert problems(scrapy) == [("stale", None)]


def test_check_fails_for_a_store_with_no_pages_unless_it_only_lists_servers(scrapy, store):
    store.tally(WIKI, None)
    assert scrapy("status", "--check").status == 0
    store.start_pass()
    store.tally(WIKI, 0)
    result = scrapy("status", "--check")
    assert (result.status, result.out.partition(":")[0]) == (1, "EMPTY")
    store.page(WIKI + "/")
    assert scrapy("status", "--check").status == 0


def test_urls_may_wait_for_a_busy_server_but_not_for_ever(scrapy, store):
    store.tally(WIKI, 100)
    store.start_pass()
    store.set_pass(started_at=time.time() - 3 * DAY)
    store.tally(WIKI, 100, is_cut_short=True)
    store.server(WIKI, problem="one request after another fails: HTTP 502", problem_kind="busy")
    assert problems(scrapy) == [("outage", WIKI)]
    assert problems(scrapy, "--max-age", 100) == []


def test_check_fails_on_an_outage(scrapy, store):
    store.server(WIKI, outage="every page answers 404")
    assert problems(scrapy) == [("outage", WIKI)]


@pytest.mark.parametrize(
    ("access", "page_kind", "login_required", "fails"),
    [
        (None, None, False, True),
        ("login", "login-form", False, True),
        ("public", "content", True, True),
        ("login", "content", False, False),
        ("public", "content", False, False),
    ],
)
def test_check_fails_on_a_login_that_opens_nothing(scrapy, store, access, page_kind, login_required, fails):
    store.start_pass(logins=(WIKI + "/",))
    if access:
        store.page(WIKI + "/", access=access)
        store.set_page(WIKI + "/", page_kind=page_kind)
    store.server(WIKI, login_required=login_required)
    for origin in (WIKI, LAB):
        store.tally(origin, 0)
    assert problems(scrapy) == ([("login-fruitless", WIKI)] if fails else [])


def test_check_finds_damage_that_no_count_runs_into(scrapy, store):
    store.page(WIKI + "/")
    store.damage("contents")
    assert scrapy("status").status == 0
    assert problems(scrapy) == [("damaged", None)]
    assert len(scrapy("status", "--check").out.splitlines()) == 1


def test_check_fails_when_no_pass_has_ended_lately(scrapy, store):
    store.server(WIKI)
    assert problems(scrapy) == []
    store.set_pass(started_at=time.time() - 3 * DAY, ended_at=time.time() - 3 * DAY)
    store.start_pass()
    store.set_pass(ended_at=None)
    assert problems(scrapy) == [("stale", None)]
    assert problems(scrapy, "--max-age", 100) == []


def test_check_fails_when_passes_end_but_nobody_answers(scrapy, store):
    store.server(WIKI, state="asleep", last_seen=time.time() - 3 * DAY)
    assert problems(scrapy) == [("stale", None)]


def test_check_fails_on_a_refused_login_until_the_site_is_removed(scrapy, store):
    store.server(WIKI, login_refused=1)
    assert problems(scrapy) == [("login-refused", WIKI)]
    scrapy("remove", "wiki.corp.example")
    assert problems(scrapy) == []


@pytest.mark.parametrize(
    ("counts", "collapsed"),
    [([100, 49], True), ([100, 50], False), ([100, 3, 3], True), ([100, *[3] * 8], False), ([4, 1], False)],
)
def test_a_collapse_is_half_the_pages_of_recent_passes(scrapy, store, counts, collapsed):
    for pages in counts:
        store.start_pass()
        store.tally(WIKI, pages)
    assert problems(scrapy) == ([("collapsed", WIKI)] if collapsed else [])


@pytest.mark.parametrize("cause", ["asleep", "narrower targets", "removed folder"])
def test_an_explained_fall_is_no_collapse(scrapy, store, cause):
    store.tally(WIKI, 100)
    if cause == "removed folder":
        scrapy("remove", WIKI + "/archive/")
    store.start_pass(**({"targets": (WIKI + "/hr/",)} if cause == "narrower targets" else {}))
    store.tally(WIKI, 0, up=cause != "asleep")
    assert problems(scrapy) == []


def test_a_damaged_text_ends_an_export_and_a_backup_with_one_line_and_fails_the_check(scrapy, store, tmp_path):
    store.page(WIKI + "/")
    store.db.execute("UPDATE contents SET packed = zeroblob(length(packed))")
    for result in (scrapy("export", "pages"), scrapy("backup", tmp_path / "copy.db")):
        assert (result.status, len(result.err.splitlines())) == (1, 1)
    assert problems(scrapy) == [("damaged", None)]
