from contextlib import closing
from itertools import pairwise

import pytest

from intranet_crawler.errors import ConfigError
from intranet_crawler.frontier.messages import Exchange, Redirected
from intranet_crawler.store.database import open_to_read
from intranet_crawler.store.reports import lists
from tests.support.site import binary_tree, html, words

SITE = "http://127.0.0.2"
DAY = 86400
HR = {f"{SITE}/hr/{name}" for name in ("", "pay", "leave", "forms/a")}


def page(path, *links):
    return html(*links, title=path, text=words(path))


@pytest.fixture(params=["no crawl", "watch"])
def wiki(request, simulation):
    """It has been crawled. `again` gives what a recrawl then asks for."""
    links = {"/": ["/hr/", "/hr-news", "/item?action=delete", "/private/x"], "/hr/": ["pay", "leave", "forms/a"]}
    for path in ("/", "/hr/", "/hr/pay", "/hr/leave", "/hr/forms/a", "/hr-news"):
        simulation.routes[SITE + path] = page(path, *links.get(path, ()))
    settings = {"INTRANET_EXCLUDE": f"{SITE}/private/", "INTRANET_REVISIT": "learnt", "DOWNLOAD_DELAY": 2}
    if request.param == "watch":
        simulation.start(SITE, INTRANET_WATCH=DAY, **settings)
        simulation.watch(60)
    else:
        simulation.crawl(SITE, **settings)

    def again(path, **options):
        simulation.recrawl(SITE + path, **options)
        if simulation.frontier:
            simulation.watch(60)
        assert simulation.sql("SELECT * FROM recrawls") == []
        return simulation.asked

    simulation.again = again
    return simulation


def test_one_page_is_fetched_whole_and_nothing_else(wiki):
    wiki.routes[f"{SITE}/hr/pay"] = html(title="Rises", text="Everyone gets more")
    assert wiki.again("/hr/pay") == [f"{SITE}/hr/pay"]
    assert wiki.leases[-1][1].validators is None
    assert wiki.pages()[f"{SITE}/hr/pay"]["title"] == "Rises" and len(wiki.pages()) == 6
    assert wiki.again("/hr/pay") == [f"{SITE}/hr/pay"]


def test_a_folder_takes_its_new_pages_and_keeps_the_pace(wiki):
    wiki.routes[f"{SITE}/hr/pay"] = page("/hr/pay", "new")
    wiki.routes |= {f"{SITE}/hr/new": page("new", "newer"), f"{SITE}/hr/newer": page("newer")}
    assert sorted(wiki.again("/hr", folder=True)) == sorted(HR | {f"{SITE}/hr/new", f"{SITE}/hr/newer"})
    assert min(later - earlier for (earlier, _), (later, _) in pairwise(wiki.leases)) >= 2


def test_a_whole_site_still_leaves_actions_and_exclusions_alone(wiki):
    assert sorted(wiki.again("/", folder=True)) == sorted(wiki.pages())


def test_an_unlinked_page_can_be_named(wiki):
    wiki.routes[f"{SITE}/alone"] = page("alone")
    assert wiki.again("/alone") == [f"{SITE}/alone"]
    assert f"{SITE}/alone" in wiki.published()


def test_todays_robots_file_decides(wiki):
    wiki.routes[f"{SITE}/robots.txt"] = "User-agent: *\nDisallow: /hr/pay"
    assert wiki.again("/hr/pay") == []
    assert wiki.why(f"{SITE}/hr/pay")["reason"] == "robots"
    del wiki.routes[f"{SITE}/robots.txt"]
    assert wiki.again("/hr/pay") == [f"{SITE}/hr/pay"]


@pytest.mark.parametrize(
    "url", [f"{SITE}/private/x", f"{SITE}/item?action=delete", f"{SITE}/logout", "http://127.0.0.3/"]
)
def test_what_no_crawl_may_fetch_is_refused(wiki, url):
    with pytest.raises(ConfigError, match=r"left alone|out of scope"):
        wiki.recrawl(url)


def test_a_deleted_page_leaves_only_if_its_site_is_alive(wiki):
    del wiki.routes[f"{SITE}/hr/pay"]
    wiki.again("/hr/pay")
    assert f"{SITE}/hr/pay" not in wiki.pages()
    wiki.routes.clear()
    wiki.again("/hr/", folder=True)
    assert len(wiki.pages()) == 5


@pytest.mark.parametrize("front_page", [html("/hr/", title="A new look", text="Welcome"), 403], ids=["new", "closed"])
def test_a_deleted_page_leaves_though_the_front_page_shows_no_life(wiki, front_page):
    del wiki.routes[f"{SITE}/hr/pay"]
    wiki.routes[f"{SITE}/"] = front_page
    wiki.again("/hr/pay")
    assert wiki.why(f"{SITE}/hr/pay")["state"] == "gone"


def test_a_site_that_shows_no_life_is_asked_for_three_other_pages(wiki):
    wiki.routes.clear()
    assert wiki.again("/hr/pay") == [SITE + path for path in ("/hr/pay", "/", "/hr/", "/hr-news")]
    assert len(wiki.pages()) == 6


def test_the_http_form_of_an_https_port_means_the_site_there(simulation):
    secure = "https://127.0.0.2:8443"
    simulation.routes |= {f"{secure}/": page("/", "/a"), f"{secure}/a": page("a")}
    simulation.crawl(f"127.0.0.0/24,{secure}/")
    simulation.recrawl("http://127.0.0.2:8443/a")
    assert simulation.asked == [f"{secure}/a"]


def test_a_server_that_is_down_keeps_the_request_in_its_queue(wiki, caplog):
    caplog.set_level("INFO")
    wiki.routes[f"{SITE}/robots.txt"] = 503
    assert wiki.again("/hr/pay") == wiki.again("/hr/pay") == []
    assert "waits" in caplog.text and "answers again" not in caplog.text
    assert wiki.why(f"{SITE}/hr/pay")["state"] == "waiting"
    del wiki.routes[f"{SITE}/robots.txt"]
    assert wiki.again("/hr/pay") == [f"{SITE}/hr/pay"]


def crawl_a_part(simulation):
    simulation.routes |= {SITE + path: text for path, text in binary_tree(40).items()}
    simulation.start(SITE)
    for _ in range(10):
        simulation.answer(simulation.lease())
    simulation.wait(1)
    return simulation.asked


def test_it_goes_ahead_of_a_running_crawls_queue(simulation):
    before = crawl_a_part(simulation)
    simulation.recrawl(f"{SITE}/n2")
    simulation.wait(1)
    simulation.finish()
    assert simulation.asked[0] == f"{SITE}/n2"
    assert len(before) + len(simulation.asked) == 41


def test_a_stopped_crawl_is_left_to_resume(simulation):
    before = crawl_a_part(simulation)
    simulation.stop()
    passes = simulation.sql("SELECT * FROM passes")
    simulation.recrawl(f"{SITE}/n2")
    assert (simulation.asked, simulation.sql("SELECT * FROM passes")) == ([f"{SITE}/n2"], passes)
    simulation.crawl(SITE)
    assert len(before) + len(simulation.asked) == len(simulation.pages()) == 40


def test_a_recrawl_lifts_no_restriction(simulation):
    simulation.routes |= {
        f"{SITE}/": page("/", "/hr/"),
        f"{SITE}/hr/": page("hr", "/files/a"),
        f"{SITE}/files/a": page("a"),
    }
    simulation.crawl(SITE, INTRANET_SITES={f"{SITE}/hr/": {"readers": ["hr"]}})
    simulation.recrawl(f"{SITE}/files/a")
    simulation.recrawl(SITE, folder=True)
    assert simulation.published() == {f"{SITE}/"}


@pytest.mark.parametrize("folder", [False, True])
def test_a_page_that_has_moved_is_followed(wiki, folder):
    wiki.routes[f"{SITE}/hr/pay"] = Redirected(f"{SITE}/on", exchange=Exchange(status=301))
    wiki.routes[f"{SITE}/on"] = Redirected(f"{SITE}/salaries", exchange=Exchange(status=301))
    wiki.routes[f"{SITE}/salaries"] = page("/hr/pay")
    wiki.again("/hr/" if folder else "/hr/pay", folder=folder)
    assert f"{SITE}/salaries" in wiki.published() and f"{SITE}/hr/pay" not in wiki.pages()


def test_a_mended_link_leaves_the_report_at_once(wiki):
    def broken():
        with closing(open_to_read(wiki.store)) as db:
            return [row["url"] for row in lists.broken(db)]

    wiki.routes[f"{SITE}/hr/pay"] = page("/hr/pay", "lost")
    wiki.again("/hr/", folder=True)
    assert broken() == [f"{SITE}/hr/lost"]
    wiki.routes[f"{SITE}/hr/pay"] = page("/hr/pay")
    wiki.again("/hr/pay")
    assert broken() == []


def test_a_server_in_range_that_no_crawl_has_met_can_be_named(simulation):
    other = "http://127.0.0.3"
    simulation.routes |= {f"{SITE}/": page("one"), f"{other}/": page("two", "/a"), f"{other}/a": page("a")}
    simulation.crawl(f"127.0.0.0/24,{SITE}/")
    simulation.recrawl(other, folder=True)
    assert simulation.published() == set(simulation.routes)
