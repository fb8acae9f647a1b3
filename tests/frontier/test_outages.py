"""Deleting waits until the site, or the share, has shown life after it said so."""

import pytest

from intranet_crawler.frontier.messages import Exchange, Redirected
from tests.support.site import words

SITE = "http://10.0.0.1"
NOTICE = "<title>Maintenance</title><p>Back at six."
LOSSES = {
    "404": 404,
    "410": 410,
    "301": Redirected(SITE + "/later.html", exchange=Exchange(status=301)),
    "302": Redirected(SITE + "/later.html", exchange=Exchange(status=302)),
    "a notice": NOTICE,
}


def pages(root, size):
    below = {f"{root}/p{n}": f"<title>Page {n}</title><p>{words((root, n))}" for n in range(size - 1)}
    links = "".join(f'<a href="{url}">{words(url, 1)}</a> ' for url in below)
    return {root + "/": f"<title>Home</title><p>{words(root)}<p>{links}", **below}


def texts(simulation, urls):
    return {url: record["text"] for url, record in simulation.pages().items() if url in urls}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("size", "answered"), [(1, 0), (2, 0), (12, 0), (12, 5)])
def test_an_outage_costs_no_record_whenever_it_begins(simulation, loss, size, answered):
    site = simulation.routes = pages(SITE, size)
    simulation.crawl(SITE + "/")
    before = texts(simulation, site)

    def answer(lease):
        if lease.role != "page":
            return 404
        return site[lease.url] if len(simulation.asked) <= answered else LOSSES[loss]

    simulation.routes = {SITE + "/later.html": NOTICE, SITE + "/*": answer}
    simulation.crawl(SITE + "/")
    assert texts(simulation, site) == before


@pytest.mark.parametrize("size", [2, 12])
def test_the_last_page_to_be_asked_for_is_deleted_in_the_visit_that_finds_it_gone(simulation, size):
    simulation.routes = pages(SITE, size)
    simulation.crawl(SITE + "/")
    del simulation.routes[f"{SITE}/p{size - 2}"]
    simulation.crawl(SITE + "/")
    assert set(simulation.pages()) == set(simulation.routes)


def test_a_site_that_keeps_saying_so_is_believed_at_the_third_visit(simulation):
    simulation.routes = pages(SITE, 6)
    simulation.crawl(SITE + "/")
    simulation.routes = {}
    for left in (6, 6, 0):
        simulation.crawl(SITE + "/")
        assert len(simulation.pages()) == left


def test_one_share_is_no_witness_for_another(simulation):
    away, there = (pages(f"smb://10.0.0.1/{name}", 5) for name in ("away", "there"))
    targets = "smb://10.0.0.1/away/,smb://10.0.0.1/there/"
    simulation.routes = away | there
    simulation.crawl(targets)
    simulation.routes = there
    simulation.crawl(targets)
    assert set(simulation.pages()) == {*away, *there}


@pytest.mark.parametrize("first_alive", [0, 1, 6])
def test_a_notice_in_one_part_of_a_site_overwrites_no_record(simulation, first_alive):
    site = simulation.routes = pages(SITE, 9)
    simulation.crawl(SITE + "/")
    before = texts(simulation, site)
    simulation.routes = site | {f"{SITE}/p{n}": NOTICE for n in range(8) if n not in (first_alive, 7)}
    simulation.crawl(SITE + "/")
    assert texts(simulation, site) == before


def framed(n, text, banner="Open day on Friday."):
    """With a template that the markup does not tell from the text."""
    return f"<title>Topic {words(n, 1)}</title><p>{banner}<p>{words('menu', 80)}<h1>{words(n, 1)}</h1><p>{text}"


@pytest.mark.parametrize("size", [10, 200])
@pytest.mark.parametrize(
    "error", ["Database error {1}.", "数据库连接失败", "The database could not answer this query: SELECT {0}"]
)
def test_an_error_under_each_pages_own_title_overwrites_no_record(simulation, error, size):
    site = pages(SITE, 7) | {f"{SITE}/p{n}": framed(n, words(n, size)) for n in range(6)}
    simulation.routes = site
    simulation.crawl(SITE + "/")
    before = texts(simulation, site)
    simulation.routes = site | {
        f"{SITE}/p{n}": framed(n, error.format(words(~n, 2), f"{n * 9973**3:x}1")) for n in range(6)
    }
    simulation.crawl(SITE + "/")
    assert texts(simulation, site) == before


@pytest.mark.parametrize(
    "edited",
    [
        lambda n: framed(n, words(n), banner="The lifts are under maintenance."),
        lambda n: framed(n, words(n)) + "<p>If you cannot connect, ring the help desk.",
        lambda n: f'<title>New {n}</title><p><a href="/">Databases</a><p>{words(~n, 5)}',
        lambda n: framed(n, f"Database {words(~n)}"),
        lambda n: framed(n, "Error: this topic cannot be shown to you."),
    ],
)
def test_an_edit_of_every_page_is_no_outage(simulation, edited):
    simulation.routes = pages(SITE, 7) | {f"{SITE}/p{n}": framed(n, words(n)) for n in range(6)}
    simulation.crawl(SITE + "/")
    before = texts(simulation, [f"{SITE}/p{n}" for n in range(6)])
    simulation.routes |= {f"{SITE}/p{n}": edited(n) for n in range(6)}
    simulation.crawl(SITE + "/")
    assert not before.items() & texts(simulation, before).items()
    assert len(simulation.pages()) == 7


def front_page(*links):
    return {SITE + "/": f"<p>{words('front')}" + "".join(f'<a href="{link}">Go</a>' for link in links)}


@pytest.mark.parametrize("head", ["", '<meta name="generator" content="DokuWiki">'])
@pytest.mark.parametrize(
    ("folder", "way_in"), [("/wiki", "/wiki/"), ("/wiki", "/wiki"), ("/apps/wiki", "/apps/wiki/start.jsp?tab=1")]
)
def test_a_front_page_is_no_witness_for_an_application_in_a_folder(simulation, folder, way_in, head):
    front = front_page(way_in, "/apps/other") | {SITE + "/apps/other": f"<p>{words('other')}"}
    wiki = {url: head + page for url, page in pages(SITE + folder, 5).items()}
    redirect = {SITE + way_in: Redirected(f"{SITE}{folder}/", exchange=Exchange(status=302))}
    simulation.routes = front | redirect | wiki
    simulation.crawl(SITE + "/")
    simulation.routes = front
    for left in (7, 7, 2):
        simulation.crawl(SITE + "/")
        assert len(simulation.pages()) == left


@pytest.mark.parametrize("answer", [404, Redirected(SITE + "/", exchange=Exchange(status=302))])
@pytest.mark.parametrize("link", ["/go", "/wiki/p1"])
def test_a_folder_is_doubted_by_whatever_way_it_is_reached(simulation, link, answer):
    front = front_page(link) | {SITE + "/go": Redirected(SITE + "/wiki/", exchange=Exchange(status=302))}
    wiki = {url: page + '<a href="/wiki/">Start</a>' for url, page in pages(SITE + "/wiki", 5).items()}
    for simulation.routes in (front | wiki, front | dict.fromkeys(wiki, answer)):
        simulation.crawl(SITE + "/")
    assert set(simulation.pages()) == {SITE + "/", *wiki}


@pytest.mark.parametrize(("links", "left"), [([], []), (["/old/"], ["/old/p3"])])
def test_a_folder_is_believed_at_once_when_its_link_has_gone_or_one_of_its_pages_lives(simulation, links, left):
    old, news = pages(SITE + "/old", 5), pages(SITE + "/news", 2)
    simulation.routes = front_page("/news/", "/old/") | news | old
    simulation.crawl(SITE + "/")
    simulation.routes = front_page("/news/", *links) | news | {SITE + path: old[SITE + path] for path in left}
    simulation.crawl(SITE + "/")
    assert set(simulation.pages()) == set(simulation.routes)


def test_a_folder_that_has_stayed_away_is_no_reason_to_believe_an_outage_of_the_rest(simulation):
    rest = front_page("/old/", "/news/") | pages(SITE + "/news", 5)
    for simulation.routes in (rest | pages(SITE + "/old", 5), rest, rest, {}):
        simulation.crawl(SITE + "/")
    assert set(simulation.pages()) == set(rest)
