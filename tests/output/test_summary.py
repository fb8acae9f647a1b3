from intranet_crawler.output.summary import summarize
from tests.commands.stores import LAB, WIKI


def summary(store):
    return "\n".join(summarize(store.db))


def test_it_says_what_was_found_and_left_and_what_to_run(store):
    store.page(WIKI + "/")
    store.url(WIKI + "/secret", state="skipped", reason="robots")
    store.fail(WIKI + "/lost", 404)
    for year in (2030, 2031):
        store.url(f"{WIKI}/calendar/{year}", state="skipped", reason="trap", detail="/calendar/N\x1b")
    store.server(WIKI, script_shells=4)
    store.server(LAB, login_refused=1, login_problem="the password was turned down")
    store.tally(WIKI, 1)
    store.tally(LAB, 0)
    text = summary(store)
    for words in (
        "Found 1 page on 2 servers.",
        "Skipped 3 URLs:\n  2 in traps\n  1 forbidden by robots.txt",
        "1 answered 404",
        f"{WIKI}/calendar/2030 and 1 more: /calendar/N",
        f"{LAB}: the password was turned down",
        "render = true",
        "intranet-crawler report broken",
        f"INTRANET_STORE={store.path}",
    ):
        assert words in text


def test_a_copy_is_named_by_its_url_and_not_by_its_site(store):
    store.page(WIKI + "/")
    store.url(WIKI + "/?oldid=3", state="fetched", reason="given-up", detail="it is a copy")
    store.tally(WIKI, 1)
    assert f"Found nothing new in 1 kind of URL:\n  {WIKI}/?oldid=3: it is a copy\n" in summary(store)


def test_targets_that_all_fail_are_said_plainly(store):
    store.url(LAB + "/", depth=0)
    store.server(LAB, first_seen=None, state="asleep", problem="connection refused", problem_kind="unreachable")
    text = summary(store)
    assert text.startswith("No target answered")
    assert f"{LAB}: connection refused" in text
    assert "search" not in text


def test_an_empty_sweep_is_said_plainly(store):
    store.set_pass(sweep_position=2048, sweep_total=2048)
    assert summary(store).startswith("No server answered in 2,048 connection attempts.")


def test_a_start_page_that_was_refused_is_explained(store):
    store.url(WIKI + "/", depth=0, state="skipped", reason="robots", detail="robots.txt says Disallow: /")
    assert f"{WIKI}/: robots.txt says Disallow: /" in summary(store)


def test_discovery_alone_does_not_speak_of_skipped_pages(store):
    store.url(WIKI + "/", depth=0, state="skipped", reason="denied")
    store.tally(WIKI, None)
    assert summary(store).startswith("Found 1 server. Leave out discover_only to crawl.\nNext")


def test_a_stopped_pass_says_how_to_go_on(store):
    store.page(WIKI + "/", WIKI + "/next")
    store.set_pass(ended_at=None)
    assert "1 URL in the queue; the same command resumes" in summary(store)


def test_a_later_pass_says_what_changed(store):
    store.page(WIKI + "/")
    store.start_pass()
    store.page(WIKI + "/", text="new words")
    store.page(LAB + "/")
    store.tally(WIKI, 1)
    store.tally(LAB, 1)
    assert "Since the last pass: 1 page new, 1 page changed, 1 new server." in summary(store)


def test_it_stays_short_with_a_thousand_troubled_servers(store):
    for number in range(1000):
        origin = f"http://host{number}"
        store.url(origin + "/", state="skipped", reason="trap", detail="x" * 5000)
        store.server(
            origin, problem="timed out", problem_kind="unreachable", login_problem="offers NTLM", script_shells=1
        )
    lines = summarize(store.db)
    assert len(lines) < 40
    assert max(map(len, lines)) <= 300


def test_it_shows_where_requests_went_and_how_to_be_rid_of_what_is_denied(store):
    store.start_pass(deny=("oldid=",))
    for number in range(20):
        store.request(f"{WIKI}/log?from={number}")
    store.page(WIKI + "/a?oldid=1")
    store.page(WIKI + "/doku.php?id=start")
    store.request(WIKI + "/doku.php?id=start")
    store.tally(WIKI, 1)
    text = summary(store)
    assert "20 to /log?from=*, for 0 pages of content" in text
    assert r"-a deny='^http://wiki\.corp\.example/log\?" in text
    assert text.count("-a deny=") == 1
    assert "deny matches 1 stored page" in text
    assert "remove --match=oldid=" in text


def test_it_does_not_advise_denying_the_family_that_has_the_sites_content(store):
    store.start_pass()
    for number in range(30):
        if number < 10:
            store.page(f"{WIKI}/news/{number}", text=f"Item {number}")
        store.request(f"{WIKI}/news/{number}")
    store.tally(WIKI, 10)
    text = summary(store)
    assert "30 to /news/<n>, for 10 pages of content" in text
    assert "-a deny=" not in text


def test_it_does_not_advise_denying_the_way_to_the_content(store):
    store.start_pass()
    for number in range(30):
        listing = f"{WIKI}/news?page={number // 10}" if number else WIKI + "/"
        store.page(f"{WIKI}/news/{number}", referrer=listing)
        store.request(f"{WIKI}/news/{number}")
    for listing in ("/", "/news?page=0", "/news?page=1", "/news?page=2"):
        store.request(WIKI + listing)
    store.tally(WIKI, 30)
    text = summary(store)
    assert "3 to /news?page=*, for 0 pages of content" in text
    assert "1 to /, for 0 pages of content" in text
    assert "-a deny=" not in text


def test_it_counts_what_a_setting_would_read_and_paging_that_it_left(store):
    store.url(WIKI + "/all.zip", state="skipped", reason="media", rule="archive")
    for name, reader in (("mail.eml", "mail 1 archives=off"), ("scan.pdf", "pdf 1 ocr=off")):
        store.page(f"{WIKI}/{name}")
        store.set_page(f"{WIKI}/{name}", reader=reader)
    store.server(WIKI, post_pagers=3)
    store.page("smb://files/docs/plan.txt", access="login")
    text = summary(store)
    assert "Kept 1 record of shares from the search pages" in text
    for words in ("2 archives unopened", "INTRANET_ARCHIVES=1", "1 file with scanned pages", "INTRANET_OCR", "3 lists"):
        assert words in text
