"""What the reports say of a site while things go wrong with it, or change around it."""

from contextlib import closing

import pytest

from intranet_crawler.frontier.messages import Exchange, Redirected, Unreachable
from intranet_crawler.store.database import open_to_read
from intranet_crawler.store.reports import health, inventory, lists
from intranet_crawler.store.reports.changes import changes, stale
from intranet_crawler.store.reports.families import families
from intranet_crawler.store.reports.history import page_counts
from intranet_crawler.store.reports.status import status
from tests.support.site import binary_tree, html, words

ADDRESS = "192.0.2.7"
SITE = f"http://{ADDRESS}"
NAMED = "http://wiki.corp.example"
OFF = Unreachable("connection refused")


def read(simulation, query, *arguments):
    with closing(open_to_read(simulation.store)) as db:
        answer = query(db, *arguments)
        return answer if isinstance(answer, dict) else list(answer)


def serve(simulation, routes, *origins):
    simulation.routes.update({origin + path: route for origin in origins or [SITE] for path, route in routes.items()})


def visit(simulation, targets=SITE + "/", **settings):
    simulation.time += 3600
    simulation.crawl(targets, **settings)


def visit_range(simulation, *origins):
    """The start URLs stand in for the sweep."""
    visit(simulation, ",".join(["192.0.2.0/24", *(origin + "/" for origin in origins or [SITE])]))


def fail_after(simulation, pages, answer):
    working = simulation.routes

    def route(lease):
        return answer if len(simulation.asked) > pages else working.get(lease.url, 404)

    simulation.routes = {SITE + "/*": route}
    return working


@pytest.mark.parametrize("answer", [OFF, 502, 503])
@pytest.mark.parametrize(("size", "read_first"), [(121, 14), (30, 10)])
def test_urls_wait_for_a_server_that_fails_in_the_middle_of_a_visit(simulation, answer, size, read_first):
    serve(simulation, binary_tree(size))
    visit(simulation)
    working = fail_after(simulation, read_first, answer)
    visit(simulation)
    assert read(simulation, health.problems) == []
    assert [visit["pages"] for visit in read(simulation, page_counts, SITE)] == [size, size]
    assert [(server["origin"], server["urls"]) for server in read(simulation, status)["waiting"]] == [
        (SITE, size - read_first)
    ]
    assert read(simulation, inventory.hosts)[0]["change"] == ("missing" if answer is OFF else None)
    assert read(simulation, lists.unchecked) == read(simulation, changes) == []
    simulation.routes = working
    visit(simulation)
    assert read(simulation, status)["waiting"] == read(simulation, changes) == []


def test_the_last_few_urls_of_a_visit_fail_and_are_still_counted(simulation):
    serve(simulation, binary_tree(12))
    visit(simulation)
    fail_after(simulation, 8, 502)
    visit(simulation)
    assert read(simulation, health.problems) == read(simulation, changes) == []
    assert [visit["pages"] for visit in read(simulation, page_counts, SITE)] == [12, 12]


def test_one_page_behind_a_dead_gateway_fails_and_holds_nothing_up(simulation):
    serve(simulation, binary_tree(12) | {"/n12": 502})
    visit(simulation)
    assert (simulation.why(SITE + "/n12")["state"], read(simulation, status)["waiting"]) == ("failed", [])


def test_a_site_whose_pages_mostly_fail_has_an_outage_and_no_collapse(simulation):
    serve(simulation, binary_tree(20))
    visit(simulation)
    fail_after(simulation, 3, 500)
    visit(simulation)
    assert [problem["problem"] for problem in read(simulation, health.problems)] == ["outage"]


@pytest.mark.parametrize("size", [1, 4, 30])
@pytest.mark.parametrize("front", ["/", "/home"])
@pytest.mark.parametrize("is_rewritten", [False, True])
def test_a_site_has_its_front_pages_present_title(simulation, size, front, is_rewritten):
    routes = binary_tree(size, "old")
    routes[front] = routes.pop("/")
    routes.setdefault("/", Redirected(SITE + front, exchange=Exchange(status=302)))
    serve(simulation, routes)
    visit(simulation)
    renamed = routes[front].replace("old node 1", "Physics")
    serve(simulation, {front: html("/n2", title="Physics", text=words("new")) if is_rewritten else renamed})
    for _ in range(2):
        visit(simulation)
        title = simulation.pages()[SITE + front]["title"]
        assert read(simulation, inventory.hosts)[0]["title"] == title
    assert title == "Physics"


def test_a_title_that_a_recrawl_finds_behind_a_redirect_is_shown_after_the_next_visit(simulation):
    serve(simulation, {"/": Redirected(SITE + "/home", exchange=Exchange(status=302)), "/home": html(title="Old")})
    visit(simulation)
    serve(simulation, {"/home": html(title="Physics")})
    simulation.recrawl(SITE + "/home")
    visit(simulation)
    assert read(simulation, inventory.hosts)[0]["title"] == "Physics"


def test_a_port_that_goes_off_is_named_and_its_certificate_is_not_current(simulation):
    secure = f"https://{ADDRESS}"
    serve(simulation, binary_tree(6), SITE, secure)
    visit_range(simulation, SITE, secure)
    simulation.routes = {secure + "/*": OFF}
    serve(simulation, binary_tree(6))
    for _ in range(3):
        visit_range(simulation, SITE, secure)
    (host,) = read(simulation, inventory.hosts)
    assert (host["url"], host["change"], list(host["asleep_aliases"])) == (SITE, None, [secure])


@pytest.mark.parametrize("routes", [binary_tree(9), {"/": 403}], ids=["site", "closed"])
def test_a_server_that_gains_a_name_is_the_same_server(simulation, routes):
    serve(simulation, routes, SITE, NAMED)
    visit_range(simulation)
    (before,) = read(simulation, inventory.hosts)
    simulation.dns.table["wiki.corp.example"] = [ADDRESS]
    visit_range(simulation)
    (host,) = read(simulation, inventory.hosts, NAMED)
    assert (host["url"], host["change"], host["first_seen"]) == (NAMED, None, before["first_seen"])
    assert read(simulation, changes) == []
    if host["pages"]:
        assert [visit["pages"] for visit in read(simulation, page_counts, NAMED)] == [9, 9]


def test_pages_keep_their_age_when_their_site_gains_a_name(simulation):
    routes = {path: html("/a", "/b", title=path, text=words(path)) for path in ("/", "/a", "/b")}
    serve(simulation, routes, SITE, NAMED)
    visit_range(simulation)
    simulation.time += 10 * 86400
    simulation.dns.table["wiki.corp.example"] = [ADDRESS]
    serve(simulation, {"/b": html("/a", "/b", title="/b", text=words("other"))}, SITE, NAMED)
    visit_range(simulation)
    ages = {row["url"].removeprefix(NAMED): (row["days"], row["dated_by"]) for row in read(simulation, stale)}
    assert ages == {"/": (10, "first-seen"), "/a": (10, "first-seen"), "/b": (0, "change-seen")}
    assert [(row["url"], row["change"]) for row in read(simulation, changes)] == [(f"{NAMED}/b", "changed")]
    assert simulation.sql("SELECT * FROM former_pages") == []


@pytest.mark.parametrize("links", [("/a", "/b"), ("/a",)], ids=["linked", "unlinked"])
@pytest.mark.parametrize("status", [404, 503])
def test_a_page_that_is_deleted_as_its_site_gains_a_name_is_gone(simulation, links, status):
    serve(simulation, {path: html("/a", "/b", text=words(path)) for path in ("/", "/a", "/b")}, SITE, NAMED)
    visit_range(simulation)
    simulation.dns.table["wiki.corp.example"] = [ADDRESS]
    serve(simulation, {path: html(*links, text=words(path)) for path in ("/", "/a")} | {"/b": status}, SITE, NAMED)

    def gone(*site):
        return [(row["url"], row["reason"]) for row in read(simulation, changes, *site) if row["change"] == "gone"]

    visit_range(simulation)
    assert gone() == gone(NAMED) == ([(f"{NAMED}/b", "http-404")] if status == 404 else [])
    assert set(simulation.pages()) == {f"{NAMED}/", f"{NAMED}/a", *[f"{NAMED}/b"] * (status == 503)}
    visit_range(simulation)
    assert gone() == []


def test_a_server_that_begins_to_fail_changes_neither_its_broken_links_nor_its_skipped_urls(simulation):
    paths = [f"/{number}" for number in range(20)]
    serve(simulation, {"/": html("/dead", *paths)} | {path: html(text=words(path)) for path in paths})
    visit_range(simulation)
    serve(simulation, dict.fromkeys(["/dead", *paths], 502))
    visit_range(simulation)
    assert [(row["status"], row["reason"]) for row in read(simulation, lists.broken)] == [(404, "http-404")]
    assert [row["url"] for row in read(simulation, lists.skipped)] == [f"{SITE}/dead"]


def test_links_to_a_silent_server_or_a_name_that_does_not_resolve_are_unchecked(simulation):
    links = ["http://192.0.2.99/a", "http://gone.corp.example/b", "/moved"]
    serve(simulation, {"/": html(*links, "http://198.51.100.1/", "mailto:desk@corp.example")})
    serve(simulation, {"/moved": Redirected(links[0], exchange=Exchange(status=301))})
    simulation.routes["http://192.0.2.99/*"] = OFF
    for _ in range(2):
        visit_range(simulation)
        found = {row["url"].removeprefix(SITE): row["reason"] for row in read(simulation, lists.unchecked)}
        assert found == dict.fromkeys(links, "unreachable")


NOINDEX = '<meta name="robots" content="noindex">'


@pytest.mark.parametrize(
    "mending",
    [
        {"/lost": html(title="Found", text=words("found"))},
        {"/lost": Redirected(SITE + "/n2", exchange=Exchange(status=301))},
        {"/notes": NOINDEX + html(title="Notes")},
        {"/notes": Redirected(SITE + "/n2", exchange=Exchange(status=302))},
        {"/n5": html(title="node 5", text=words(5))},
    ],
    ids=["answers", "redirects", "link removed", "page redirects", "page unlinked"],
)
def test_a_mended_link_is_no_longer_listed(simulation, mending):
    notes = {"/n5": html("/notes", title="node 5", text=words(5)), "/notes": NOINDEX + html("/lost", title="Notes")}
    serve(simulation, binary_tree(6) | notes)
    visit(simulation)
    assert [row["url"] for row in read(simulation, lists.broken)] == [SITE + "/lost"]
    serve(simulation, mending)
    visit(simulation)
    assert read(simulation, lists.broken) == []


def test_no_pattern_is_advised_for_a_dead_link_or_on_one_page_for_any_name(simulation):
    hidden = '<meta name="robots" content="noindex">'
    serve(simulation, {"/": html("/old/", "/show?id=1", "/draft.html", "/edit?id=1")})
    serve(simulation, {"/draft.html": hidden, "/edit?id=1": hidden})
    visit_range(simulation)
    assert [row["example"] for row in read(simulation, families) if row["deny"]] == [f"{SITE}/edit?id=1"]


def test_an_unchanged_pages_link_stays_out_of_scope_until_a_target_covers_it(simulation):
    other = "http://192.0.2.99"
    serve(simulation, {"/": html(f"{other}/a")})
    serve(simulation, {"/a": html(text=words("a"))}, other)
    for _ in range(2):
        simulation.crawl(SITE + "/")
        assert simulation.why(f"{other}/a")["reason"] == "out-of-scope"
        assert simulation.sql(f"SELECT pass = (SELECT max(id) FROM passes) FROM urls WHERE url = '{other}/a'") == [(1,)]
    simulation.crawl(f"{SITE}/,{other}/")
    assert f"{other}/a" in simulation.pages()
