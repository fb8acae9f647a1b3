import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest

from intranet_crawler.frontier.messages import Answered, Broken, Exchange, Redirected, Unreachable
from tests.support.site import binary_tree, html, words

WIKI, LAB = "http://wiki.corp.example", "http://127.0.0.2"
DAY = 86_400


def tree(origin, size):
    return {origin + path: page for path, page in binary_tree(size, origin).items()}


def moved(location, status=302):
    return Redirected(location, exchange=Exchange(status=status))


@pytest.fixture
def sim(simulation):
    simulation.dns.table["wiki.corp.example"] = ["127.0.0.1"]
    simulation.routes = tree(WIKI, 7)
    return simulation


def past_the_front_page(sim, **settings):
    sim.start(WIKI + "/", **settings)
    for _ in ("robots.txt", "front page", "sitemap"):
        sim.answer(sim.lease())


def test_robots_txt_comes_first_and_then_each_page_once_breadth_first(sim):
    sim.routes[WIKI + "/n7"] = html("/", "/n2", text=words(7))
    sim.crawl(WIKI + "/")
    assert sim.leases[0][1].url == WIKI + "/robots.txt"
    assert sim.asked == list(sim.routes) == list(sim.pages())


def test_a_forbidden_page_is_never_lent_and_loses_its_record(sim):
    sim.crawl(WIKI + "/")
    sim.routes[WIKI + "/robots.txt"] = "User-agent: *\nDisallow: /n3"
    sim.crawl(WIKI + "/")
    assert WIKI + "/n3" not in [*sim.asked, *sim.pages()]
    assert sim.why(WIKI + "/n3")["reason"] == "robots"


def test_an_address_has_two_connections_and_a_release_frees_one(sim):
    sim.routes[WIKI + "/"] = html("/n2", "/n3", "/n4")
    past_the_front_page(sim)
    first, _ = sim.lease(), sim.lease()
    assert sim.lease() is None
    sim.frontier.release(first, Answered(exchange=Exchange(status=200)))
    assert sim.lease().url == WIKI + "/n4"


def test_crawl_delay_is_kept_and_holds_up_no_other_server(sim):
    sim.routes |= tree(LAB, 7) | {WIKI + "/robots.txt": "User-agent: *\nCrawl-delay: 10"}
    sim.crawl([WIKI + "/", LAB + "/"])
    slow, quick = ([at for at, lease in sim.leases if lease.url.startswith(origin)] for origin in (WIKI, LAB))
    assert min(later - earlier for earlier, later in pairwise(slow)) >= 10
    assert max(quick) < slow[1]


def test_a_lease_that_never_comes_back_expires_and_its_late_result_is_ignored(sim):
    past_the_front_page(sim)
    lost = sim.lease()
    sim.wait(DAY)
    sim.routes[lost.url] = "<p>late"
    sim.answer(lost)
    sim.routes = tree(WIKI, 7)
    sim.finish()
    assert sim.asked.count(lost.url) == 2
    assert "late" not in sim.pages()[lost.url]["text"]


def test_a_name_fails_over_to_its_spare_address(sim):
    sim.dns.table["wiki.corp.example"] = ["127.0.0.1", "127.0.0.9"]
    sim.routes[WIKI + "/robots.txt"] = lambda lease: 404 if lease.address == "127.0.0.9" else Unreachable("refused")
    sim.crawl(WIKI + "/")
    assert len(sim.pages()) == 7


def test_a_sleeping_server_keeps_its_pages_and_is_tried_after_longer_and_longer_naps(sim):
    sim.crawl(WIKI + "/")
    sim.routes = {WIKI + "/robots.txt": Unreachable("refused")}
    sim.crawl(WIKI + "/", INTRANET_HOST_WAIT=10)
    assert [round(later[0] - earlier[0]) for earlier, later in pairwise(sim.leases)][:3] == [1, 2, 4]
    assert len(sim.pages()) == 7
    assert sim.why(WIKI + "/")["state"] == "waiting"


@pytest.mark.parametrize(("failure", "reason"), [(Broken("cut off"), "error"), (500, "http-500")])
def test_a_failing_page_is_tried_three_times_and_keeps_its_record(sim, failure, reason):
    sim.crawl(WIKI + "/")
    sim.routes[WIKI + "/n2"] = failure
    sim.crawl(WIKI + "/")
    assert sim.asked.count(WIKI + "/n2") == 3
    assert (len(sim.pages()), sim.why(WIKI + "/n2")["reason"]) == (7, reason)


def test_a_long_retry_after_holds_for_the_next_run(sim):
    sim.routes[WIKI + "/n2"] = Answered(exchange=Exchange(status=429, retry_after=7200))
    sim.crawl(WIKI + "/")
    sim.crawl(WIKI + "/")
    assert sim.leases == []
    sim.routes = tree(WIKI, 7)
    sim.time += 7200
    sim.crawl(WIKI + "/")
    assert len(sim.pages()) == 7


def test_a_second_pass_changes_only_what_changed_and_checks_unlinked_pages(sim):
    sim.crawl(WIKI + "/")
    before = sim.pages()
    sim.routes[WIKI + "/n3"] = html(text="no more links")
    del sim.routes[WIKI + "/n7"]
    sim.crawl(WIKI + "/")
    after = sim.pages()
    assert [url for url in before if before[url]["seq"] != after.get(url, {}).get("seq")] == [
        WIKI + "/n3",
        WIKI + "/n7",
    ]
    assert sim.asked[-4:] == [WIKI + path for path in ("/n6", "/n7", "/", "/n7")]


def test_a_page_that_an_older_reader_read_is_asked_for_in_full(sim):
    sim.crawl(WIKI + "/")
    with closing(sqlite3.connect(sim.store)) as db, db:
        db.execute("UPDATE pages SET reader = 'html/1' WHERE seq = 2")
    sim.crawl(WIKI + "/")
    assert [lease.url for _, lease in sim.leases if lease.role == "page" and not lease.validators] == [WIKI + "/n2"]


def test_pages_expire_when_their_server_stays_away(sim):
    sim.crawl(WIKI + "/")
    sim.routes = {WIKI + "/robots.txt": Unreachable("refused")}
    for days, left in ((30, 7), (30, 7), (29, 7), (2, 0)):
        sim.time += days * DAY
        sim.crawl(WIKI + "/")
        assert len(sim.pages()) == left


def test_a_kill_loses_only_what_was_not_committed_and_the_next_run_does_that_again(sim):
    past_the_front_page(sim)
    sim.wait(1)
    sim.answer(sim.lease())
    sim.kill()
    assert len(sim.pages()) == 1
    sim.crawl(WIKI + "/")
    assert WIKI + "/" not in sim.asked
    assert len(sim.pages()) == 7


def test_redirects_add_no_depth_and_a_circle_ends(sim):
    sim.routes |= {WIKI + "/n2": moved(WIKI + "/new", 301), WIKI + "/new": html(text="moved here")}
    sim.routes |= {WIKI + "/n3": moved(WIKI + "/round"), WIKI + "/round": moved(WIKI + "/n3")}
    sim.crawl(WIKI + "/")
    assert sim.pages()[WIKI + "/new"]["depth"] == 1
    assert sim.why(WIKI + "/n3")["reason"] == "redirect-loop"


def test_a_site_under_its_address_and_its_name_is_crawled_once_under_its_name(sim):
    sim.routes |= {url.replace(WIKI, "http://127.0.0.1"): page for url, page in sim.routes.items()}
    sim.crawl(["127.0.0.1", "http://127.0.0.1/"])
    assert set(sim.pages()) == set(tree(WIKI, 7))
    assert len(sim.asked) == 8


@pytest.mark.parametrize("exclude", ["wiki.corp.example", "*.corp.example", WIKI + "/"])
def test_an_excluded_name_keeps_its_address_out_when_dns_fails(sim, exclude, caplog):
    sim.routes = tree("http://127.0.0.1", 3)
    for _ in range(2):
        sim.crawl(["127.0.0.1", "http://127.0.0.1/"], INTRANET_EXCLUDE=exclude)
        assert sim.leases == []
        sim.dns.table.clear()
    assert "keeping out of 127.0.0.1" in caplog.text


def test_an_excluded_folder_is_out_by_number_too_and_an_unknown_name_gives_a_warning(sim, caplog):
    sim.routes = tree("http://127.0.0.1", 3)
    sim.crawl("http://127.0.0.1/", INTRANET_EXCLUDE=[WIKI + "/n2", "typo.corp.example"])
    assert sim.asked == ["http://127.0.0.1/", "http://127.0.0.1/n3"]
    assert "typo.corp.example has never resolved" in caplog.text


def test_what_is_learnt_of_a_server_is_saved(sim):
    sim.routes[WIKI + "/n7"] = "<script src=app.js></script><div id=app></div>"
    sim.crawl(WIKI + "/")
    with closing(sqlite3.connect(sim.store)) as db:
        assert db.execute("SELECT script_shells, state FROM servers").fetchall() == [(1, "up")]


def test_a_huge_page_lets_others_go_on_and_is_stored_whole_or_not_at_all(sim, monkeypatch):
    monkeypatch.setattr("intranet_crawler.frontier.links._LINKS_AT_ONCE", 1000)
    pictures = [f"{WIKI}/{n}.jpg" for n in range(20_000)]
    sim.routes = {WIKI + "/": html("/all"), WIKI + "/all": html("/last", *pictures), WIKI + "/last": html()}
    past_the_front_page(sim)
    sim.wait(1)
    sim.answer(sim.lease())
    assert sim.lease().url == WIKI + "/last"
    assert not sim.frontier.seen_among(pictures[-1:])
    sim.wait(1)
    sim.kill()
    assert list(sim.pages()) == [WIKI + "/"]
    sim.crawl(WIKI + "/")
    assert len(sim.pages()[WIKI + "/all"]["links"]) == 20_001
