import json

import pytest

from tests.commands.stores import LAB, WIKI


@pytest.fixture
def why(rows):
    return lambda url: rows("why", url)[0]


def test_the_path_runs_from_the_start_page_to_the_url(why, scrapy, store):
    store.page(WIKI + "/a", referrer=WIKI + "/")
    store.url(WIKI + "/lost", referrer=WIKI + "/a")
    store.fail(WIKI + "/lost", 404)
    answer = why(WIKI + "/lost")
    assert (answer["state"], answer["reason"]) == ("failed", "http-404")
    assert answer["path"] == [WIKI + "/", WIKI + "/a", WIKI + "/lost"]
    assert f"-> {WIKI}/a" in scrapy("why", WIKI + "/lost").out


def test_a_ring_of_referrers_ends(why, store):
    store.url(WIKI + "/a", referrer=WIKI + "/b")
    store.url(WIKI + "/b", referrer=WIKI + "/a")
    assert why(WIKI + "/a")["path"] == [WIKI + "/b", WIKI + "/a"]


@pytest.mark.parametrize(
    "spelling",
    [
        "HTTPS://Wiki.Corp.Example:443/x/../%7Ehr?b=2&a=1&utm_source=mail#top",
        "wiki.corp.example/~hr?a=1&b=2",
        "192.0.2.7:8080/~hr?a=1&b=2",
        " https://wiki.corp.example/~HR?a=1&b=2 ",
    ],
)
def test_any_spelling_finds_the_page(why, store, spelling):
    url = "https://wiki.corp.example/~hr?a=1&b=2"
    store.server("http://192.0.2.7:8080", alias_of=store.server("https://wiki.corp.example", ignores_case=1))
    store.page(url)
    assert (why(spelling)["url"], why(spelling)["state"]) == (url, "fetched")


def test_a_queued_url_waits_for_its_sleeping_server(why, store):
    store.url(LAB + "/a")
    assert why(LAB + "/a")["state"] == "queued"
    store.server(LAB, state="asleep", problem="connection refused", problem_kind="unreachable")
    wanted = {"state": "waiting", "reason": "unreachable", "detail": "connection refused"}
    assert why(LAB + "/a").items() >= wanted.items()


def test_a_redirect_names_its_target(why, store):
    store.url(WIKI + "/old", state="fetched", reason="redirect", target=WIKI + "/new")
    assert WIKI + "/new" in why(WIKI + "/old")["detail"]


@pytest.mark.parametrize(
    ("url", "reason", "words"),
    [
        ("http://198.51.100.1/", "out-of-scope", "add it to targets"),
        ("mailto:desk@corp.example", "out-of-scope", "only http"),
        (WIKI + "/old/1998", "excluded", "/old/"),
        (WIKI + "/drafts/a", "denied", "drafts"),
        (WIKI + "/secret/a", "robots", "Disallow: /secret/"),
        (WIKI + "/taken/a", "removed", "--undo"),
        (WIKI + "/film.mp4", "media", "video"),
        (LAB + "/setup", "device", "front page"),
        (WIKI + "/unlinked", None, "no crawled page"),
        ("http://192.0.2.77:9999/", None, "ports"),
        ("http://some-name/", None, "resolves"),
    ],
)
def test_an_unseen_url_gets_the_rule_that_would_apply(why, scrapy, store, url, reason, words):
    store.start_pass(exclude=(WIKI + "/old/",), deny=("drafts",))
    store.server(WIKI, address="192.0.2.7", robots=b"User-agent: *\nDisallow: /secret/")
    store.server(LAB, kind="device")
    scrapy("remove", WIKI + "/taken/")
    answer = why(url)
    assert (answer["state"], answer["reason"], answer["path"]) == ("unknown", reason, [])
    assert words in answer["detail"]


def test_a_url_is_judged_by_the_command_that_crawls_its_site(why, store):
    store.start_pass(deny=("drafts",))
    store.server(WIKI)
    store.start_pass(targets=("http://elsewhere/",))
    assert why(WIKI + "/drafts/a")["reason"] == "denied"
    assert why("http://198.51.100.1/")["reason"] == "out-of-scope"


@pytest.mark.parametrize(
    ("port", "position", "words"), [(9999, 10, "add 9999 to ports"), (8080, 10, "was swept"), (8080, 5, "not ended")]
)
def test_only_a_port_that_the_sweep_lacks_is_advised(why, store, port, position, words):
    store.set_pass(ports="[80, 8080]", sweep_position=position, sweep_total=10)
    assert words in why(f"http://192.0.2.77:{port}/")["detail"]


def test_a_waiting_url_takes_its_reason_from_the_stored_kind_and_not_the_words(why, store):
    store.url(LAB + "/a")
    store.server(LAB, problem="its robots.txt asks for a long wait", problem_kind="delay")
    assert why(LAB + "/a")["reason"] == why(LAB + "/unseen")["reason"] == "delay"


def test_an_unseen_url_gets_the_rule_of_its_sites_application(why, store):
    store.server(WIKI, applications=json.dumps([{"name": "mediawiki", "folder": "/", "page": WIKI + "/"}]))
    assert why(WIKI + "/index.php?title=New&action=history")["rule"] == "mediawiki:history"
    assert why(WIKI + "/index.php?title=New")["reason"] is None


def test_it_names_the_rule(scrapy, store):
    store.url(WIKI + "/a?action=history", state="skipped", reason="application", rule="mediawiki:history")
    assert "Rule     mediawiki:history" in scrapy("why", WIKI + "/a?action=history").out


@pytest.mark.parametrize(
    ("asked", "url"),
    [
        (WIKI + "/all.zip#plans/year 1.txt", WIKI + "/all.zip#plans/year%201.txt"),
        (WIKI + "/app#/page/3", WIKI + "/app#/page/3"),
        (r"\\files\docs\plan.txt", "smb://files/docs/plan.txt"),
    ],
)
def test_members_routes_and_windows_paths_are_found(why, store, asked, url):
    store.page(url.partition("#")[0])
    store.page(url)
    store.set_page(url, remark="2 pages are scans")
    assert (why(asked)["url"], why(asked)["remark"]) == (url, "2 pages are scans")


@pytest.mark.parametrize("text", ["-1", '"', "²", "\0", "#", "smb://", "ftps://x", "\\\\"])
def test_nonsense_is_explained_or_refused_in_a_line(scrapy, text):
    assert scrapy("why", "--", text).status in (0, 2)


def test_a_redirect_is_followed_to_its_end(why, store):
    store.url(WIKI + "/old", state="fetched", reason="redirect", status=301, target=WIKI + "/newer")
    store.url(WIKI + "/newer", state="fetched", reason="redirect", status=302, target=WIKI + "/lost")
    store.fail(WIKI + "/lost", 404)
    answer = why(WIKI + "/old")
    assert answer["leads_to"].items() >= {"url": WIKI + "/lost", "state": "failed", "reason": "http-404"}.items()
    assert answer["detail"].endswith(f"ends at {WIKI}/lost; there, the server answered 404")


@pytest.mark.parametrize(
    ("asked", "served"),
    [
        ("http://pay.corp.example:8443", "https://pay.corp.example:8443"),
        ("http://192.0.2.7:8443", "https://pay.corp.example:8443"),
        ("https://pay.corp.example:8080", "http://pay.corp.example:8080"),
        ("http://pay.corp.example", "https://pay.corp.example"),
        ("http://pay.corp.example:443", "https://pay.corp.example"),
    ],
)
@pytest.mark.parametrize("was_linked", [False, True])
def test_the_wrong_scheme_for_a_port_is_named_as_the_cause(why, store, asked, served, was_linked):
    store.server(served, address="192.0.2.7")
    store.page(served + "/rates")
    if was_linked:
        store.url(asked + "/rates")
        store.server(asked, first_seen=None, state="new")
        assert why(asked + "/rates")["leads_to"] is None
        store.server(asked, first_seen=None, state="asleep", problem="reset", problem_kind="unreachable")
    answer = why(asked + "/rates")
    assert answer["detail"] == f"its server answers as {served} instead; there, it has a record"
    assert answer["leads_to"]["url"] == served + "/rates"
    assert why(served + "/rates")["leads_to"] is None


def test_a_site_that_was_not_read_to_its_end_may_yet_link_to_it(why, store):
    store.server(WIKI, visit_ended_at=1)
    store.tally(WIKI, None)
    assert "discover_only" in why(WIKI + "/a")["detail"]
    store.start_pass()
    store.page(WIKI + "/", WIKI + "/next")
    store.url(WIKI + "/far", state="skipped", reason="max-pages")
    store.tally(WIKI, 1)
    assert why(WIKI + "/a")["detail"].endswith("1 URL still in the queue and 1 URL beyond max_pages")


def test_why_and_export_name_a_pages_kind(why, rows, scrapy, store):
    store.page(WIKI + "/a?rev=1")
    store.set_page(WIKI + "/a?rev=1", page_kind="history")
    assert why(WIKI + "/a?rev=1")["page_kind"] == rows("export", "pages")[0]["page_kind"] == "history"
    assert "Kind     earlier version" in scrapy("why", WIKI + "/a?rev=1").out
