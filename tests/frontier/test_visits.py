"""Each site on its own clock, outages, identity and clock steps."""

import pytest

from intranet_crawler.frontier.messages import Answered, Exchange, Locked, Unreachable
from tests.support.site import binary_tree, html, words

NEWS, SLOW = "http://127.0.0.2", "http://127.0.0.3"
HOUR, DAY = 3600, 86_400
NOTICE = html(title="Maintenance", text="Back soon")
ASLEEP = Unreachable("refused")


def tree(origin, size, tag=None):
    return {origin + path: page for path, page in binary_tree(size, tag or origin).items()}


@pytest.fixture
def sim(simulation):
    simulation.routes = tree(NEWS, 15)
    return simulation


@pytest.fixture
def with_a_slow_site(sim):
    sim.routes |= tree(SLOW, 60) | {SLOW + "/robots.txt": "User-agent: *\nCrawl-delay: 10"}
    return [NEWS + "/", SLOW + "/"]


def test_a_slow_site_holds_up_no_other_and_is_not_started_again(sim, with_a_slow_site):
    sim.start(with_a_slow_site, INTRANET_WATCH=100)
    sim.watch(450)
    assert sim.asked.count(NEWS + "/n15") == 5
    slow = [url for url in sim.asked if url.startswith(SLOW)]
    assert len(slow) == len(set(slow)) > 30
    assert sim.sql("SELECT id, ended_at FROM passes ORDER BY run DESC LIMIT 1") == [(1, None)]


@pytest.mark.parametrize(("limit", "visits"), [(60, 1), (0, 0)])
def test_a_time_limited_run_revisits_what_is_done_and_resumes_the_rest(sim, with_a_slow_site, limit, visits):
    for _ in range(2):
        sim.start(with_a_slow_site, CLOSESPIDER_TIMEOUT=limit)
        sim.watch(60)
    assert sim.asked.count(NEWS + "/n15") == visits
    assert SLOW + "/" not in sim.asked and SLOW + "/n8" in sim.asked


def test_every_sets_a_sites_own_interval(sim):
    sim.routes |= tree(SLOW, 3)
    sim.start([NEWS + "/", SLOW + "/"], INTRANET_WATCH=DAY, INTRANET_SITES={NEWS: {"every": HOUR}})
    sim.watch(3.5 * HOUR, step=60)
    assert (sim.asked.count(NEWS + "/"), sim.asked.count(SLOW + "/")) == (4, 1)


def test_a_machine_that_is_on_for_three_hours_a_day_is_found_and_kept_fresh(sim):
    began = sim.time

    def robots(lease):
        return 404 if 5 <= (sim.time - began) % DAY / HOUR < 8 else ASLEEP

    sim.routes |= {NEWS + "/robots.txt": robots}
    sim.start(NEWS + "/", INTRANET_WATCH=DAY)
    sim.watch(30 * DAY, step=1200)
    days = {int((at - began) // DAY) for at, lease in sim.leases if lease.url == NEWS + "/n15"}
    assert days == set(range(30))
    assert len([lease for _, lease in sim.leases if lease.role == "robots"]) < 60


def test_max_pages_is_a_budget_for_each_visit(sim):
    for _ in range(2):
        sim.crawl(NEWS + "/", INTRANET_SITES={NEWS: {"max_pages": 4}})
        assert len(sim.asked) == len(sim.pages()) == 4
    assert sim.why(NEWS + "/n5")["reason"] == "max-pages"


def test_learnt_revisits_go_where_pages_change_and_reach_every_page_in_eight_visits(sim):
    sim.routes = tree(NEWS, 60)
    asked = []
    for visit in range(18):
        sim.routes |= {f"{NEWS}/n{n}": html(text=words((n, visit))) for n in (58, 59, 60)}
        sim.time += DAY
        sim.crawl(NEWS + "/", INTRANET_REVISIT="learnt", INTRANET_EXPIRE_DAYS=2)
        assert NEWS + "/n60" in sim.asked and len(sim.pages()) == 60
        asked.append(sim.asked)
    assert sum(map(len, asked[2:])) < 0.3 * 60 * 16
    assert all(len(set().union(*asked[start : start + 8])) == 60 for start in range(10))


def test_learnt_revisits_pass_over_no_file_on_a_share_since_its_acl_may_have_changed(sim):
    share = "smb://127.0.0.2/dept/"
    sim.routes = {share: html(share + "pay.txt"), share + "pay.txt": html(text=words("pay"))}
    for _ in range(5):
        sim.crawl(share, INTRANET_REVISIT="learnt")
        assert share + "pay.txt" in sim.asked


def test_a_newer_lastmod_or_a_new_lock_brings_pages_forward(sim):
    def sitemap(date):
        entry = f"<url><loc>{NEWS}/n9</loc><lastmod>{date}</lastmod></url>"
        sim.routes[NEWS + "/sitemap.xml"] = f"<urlset>{entry}</urlset>"
        sim.crawl(NEWS + "/", INTRANET_REVISIT="learnt")

    for _ in range(5):
        sitemap("2020-01-01")
    assert sim.asked == [NEWS + "/"]
    sitemap("2020-02-01")
    assert sim.asked == [NEWS + "/", NEWS + "/n9"]
    sim.routes = dict.fromkeys(sim.routes, Locked("a login"))
    sim.crawl(NEWS + "/", INTRANET_REVISIT="learnt")
    assert not any(page["published"] for page in sim.pages().values())


@pytest.mark.parametrize(
    "answer",
    [
        404,
        NOTICE,
        "<meta name=robots content=noindex><p>Staging",
        lambda lease: html("/help", title="Oops", text=f"No {lease.url[16:]} at {lease.id}"),
    ],
)
def test_an_outage_costs_no_record_until_later_visits_confirm_it(sim, answer):
    sim.routes[NEWS + "/n15"] = html("/unlinked", text=words(15))
    sim.routes[NEWS + "/unlinked"] = html(text=words("unlinked"))
    sim.crawl(NEWS + "/")
    del sim.routes[NEWS + "/n15"]
    sim.crawl(NEWS + "/")
    good, before = sim.routes, sim.pages()

    def visit(routes):
        sim.routes = routes | {NEWS + "/robots.txt": 404, NEWS + "/sitemap.xml": 404}
        sim.crawl(NEWS + "/")
        pages = sim.pages()
        is_kept = all(pages.get(url, {}).get("text") == page["text"] for url, page in before.items())
        return is_kept, sim.sql("SELECT outage IS NOT NULL FROM servers")[0][0]

    bad = {NEWS + "/*": answer}
    assert [visit(routes) for routes in (bad, bad, good)] == [(True, 1), (True, 1), (True, 0)]
    assert [visit(bad) for _ in range(3)] == [(True, 1), (True, 1), (False, 0)]


def test_an_outage_in_the_middle_of_a_visit_is_told_from_a_deleted_folder(sim):
    sim.routes = tree(NEWS, 63)
    sim.crawl(NEWS + "/")
    whole = sim.routes
    sim.routes = {url: lambda lease, page=page: page if len(sim.asked) < 5 else 404 for url, page in whole.items()}
    sim.crawl(NEWS + "/")
    assert len(sim.pages()) >= 58
    sim.routes = dict(list(whole.items())[:10])
    sim.crawl(NEWS + "/")
    assert len(sim.pages()) == 10


def test_a_site_that_is_rebuilt_is_no_outage_and_hiding_is_never_put_off(sim):
    sim.crawl(NEWS + "/")
    sim.routes = {NEWS + "/": html("/a", "/b", "/c", title="New")} | {f"{NEWS}/{x}": html(text=words(x)) for x in "abc"}
    sim.crawl(NEWS + "/")
    assert set(sim.pages()) == set(sim.routes)
    sim.routes = {NEWS + "/": NOTICE, NEWS + "/a": 403, NEWS + "/b": NOTICE, NEWS + "/c": NOTICE}
    sim.crawl(NEWS + "/")
    assert [url for url, page in sim.pages().items() if not page["published"]] == [NEWS + "/a"]


def test_identical_pages_that_change_cost_in_proportion_to_their_number(sim):
    paths = [f"/{n}" for n in range(200)]
    for edition in range(3):
        sim.routes = {NEWS + "/": html(*paths)} | {NEWS + path: html(text=words(edition)) for path in paths}
        sim.crawl(NEWS + "/")
    assert max(page["seq"] for page in sim.pages().values()) < 10 * len(paths)
    assert {page["text"] for page in sim.pages().values() if page["depth"]} == {words(2)}


NAME = "http://pc.corp.example"


@pytest.fixture
def named(sim):
    sim.dns.table["pc.corp.example"] = ["127.0.0.2"]
    sim.routes |= tree(NAME, 15, NEWS)
    targets = ["127.0.0.2-9", NEWS + "/"]
    sim.crawl(targets)
    assert set(sim.pages()) == set(tree(NAME, 15))
    return targets


def test_a_site_whose_name_leaves_dns_moves_to_its_address_at_the_second_visit(sim, named):
    sim.dns.table.clear()
    for origin in (NAME, NEWS):
        sim.crawl(named)
        assert set(sim.pages()) == set(tree(origin, 15))


def test_an_address_that_changes_hands_is_a_site_of_its_own(sim, named):
    sim.dns.table["pc.corp.example"] = ["127.0.0.9"]
    sim.routes[NEWS + "/robots.txt"] = ASLEEP
    sim.crawl(named)
    assert sim.sql("SELECT count(alias_of) FROM servers") == [(0,)]


def test_software_belongs_to_what_answers_now(sim):
    for software in ("Apache", ""):
        sim.routes[NEWS + "/robots.txt"] = Answered(exchange=Exchange(status=404, software=software))
        sim.crawl(NEWS + "/")
        assert sim.sql("SELECT software FROM servers") == [(software or None,)]


@pytest.mark.parametrize("step", [400 * DAY, -400 * DAY])
def test_a_clock_step_stalls_nothing_and_expires_nothing(sim, step):
    sim.routes |= tree(SLOW, 3) | {NEWS + "/robots.txt": "User-agent: *\nCrawl-delay: 6"}
    sim.start([NEWS + "/", SLOW + "/"], INTRANET_WATCH=HOUR)
    sim.watch(HOUR / 2, step=60)
    sim.routes[SLOW + "/robots.txt"] = ASLEEP
    for error in (step, 0):
        sim.clock_error, sim.leases = error, []
        sim.watch(1.2 * HOUR, step=60)
        assert 1 <= sim.asked.count(NEWS + "/n15") <= 2
        assert len(sim.pages()) == 18
    assert sim.sql("SELECT id FROM passes ORDER BY active_at DESC LIMIT 1") == sim.sql("SELECT max(id) FROM passes")


def test_a_server_that_forbids_everything_is_one_server_while_its_name_shows_the_same(sim, named):
    for origin in (NEWS, NAME):
        sim.routes[origin + "/robots.txt"] = "User-agent: *\nDisallow: /"
    sim.store = sim.store.with_name("forbidden.db")
    sim.crawl(named)
    assert sim.sql("SELECT origin FROM servers WHERE alias_of") == [(NEWS,)]
    sim.routes[NAME + "/robots.txt"] = 404
    sim.crawl(named)
    assert sim.sql("SELECT origin FROM servers WHERE alias_of") == []
