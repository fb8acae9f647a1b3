"""Who finds what after a series of crawls."""

import pytest

from intranet_crawler.errors import ConfigError
from intranet_crawler.frontier.messages import Answered, Exchange, Redirected, Refused
from intranet_crawler.states import Reason, Refusal
from intranet_crawler.store import removal
from intranet_crawler.store.database import editing
from tests.support.simulation import BehindLogin
from tests.support.site import html, words

WIKI, MACHINE, SHOP = (f"http://{name}.corp.example" for name in ("wiki", "vm17", "shop"))
PAY, FILE = WIKI + "/hr/pay", WIKI + "/files/pay"
FOR_HR = {WIKI + "/hr/": {"readers": ["hr"]}}
NOINDEX = '<meta name="robots" content="noindex,nofollow">'
LOGIN_FORM = "<title>Sign in</title><form><input name=user><input type=password></form>"


def site(origin, title="Wiki"):
    """Only the page on pay links to the file."""
    notices = {f"{origin}/n{n}": html(title=f"Notice {n}", text=words((title, n))) for n in range(3)}
    return notices | {
        origin + "/": html("/n0", "/n1", "/n2", "/hr/pay", title=title, text=words(title)),
        origin + "/hr/pay": html("/files/pay", title="Pay", text=f"secret {words((title, 'pay'))}"),
        origin + "/files/pay": html("/files/more", title="Scales", text=f"secret {words((title, 'scales'))}"),
        origin + "/files/more": html("/files/pay", title="More", text=words((title, "more"))),
    }


def moved(to, status=302):
    return Redirected(to, exchange=Exchange(status=status))


@pytest.fixture
def sim(simulation):
    simulation.routes = site(WIKI) | site(MACHINE)
    simulation.dns.table = {f"{name}.corp.example": ["127.0.0.1"] for name in ("vm17", "wiki", "shop")}
    return simulation


def test_a_restriction_stays_until_a_rule_lifts_it(sim, caplog):
    sim.crawl(WIKI, INTRANET_SITES=FOR_HR)
    sim.routes[PAY] += '<a href="/hr/bonus">Bonus</a>'
    sim.routes[WIKI + "/hr/bonus"] = html(title="Bonus", text="secret")
    for sites in (None, {WIKI: {"publish": True}}):
        sim.crawl(WIKI, INTRANET_SITES=sites)
        assert (sim.found("secret"), sim.found("secret", "hr")) == (set(), {PAY, FILE, WIKI + "/hr/bonus"})
    assert f'restriction readers = ["hr"] for {WIKI}/hr/, which still holds' in caplog.text
    assert sim.why(PAY).items() >= {"readers": ["hr"], "access_cause": "rule", "access_rule": WIKI + "/hr/"}.items()
    sim.crawl("http://127.0.0.9/", INTRANET_SITES={WIKI + "/hr/": {"publish": "default"}})
    assert sim.published() == set(sim.pages())


def test_a_restriction_that_is_left_over_does_not_undo_a_tighter_one(sim):
    sim.crawl(WIKI, INTRANET_SITES=FOR_HR)
    sim.crawl(WIKI, INTRANET_SITES={WIKI: {"publish": False}})
    assert sim.found("secret", "hr") == set()


def test_publish_lapses_with_a_run_for_its_site_and_with_no_other(sim):
    sim.routes[PAY] = BehindLogin(sim.routes[PAY])
    sim.crawl(WIKI, INTRANET_SITES={WIKI: {"publish": True}})
    sim.crawl("http://127.0.0.9/")
    assert sim.found("secret") == {PAY, FILE}
    sim.crawl(WIKI)
    assert sim.found("secret") == set()


@pytest.mark.parametrize("option", [{"publish": False}, {"readers": []}])
def test_a_narrower_rule_opens_a_part_of_what_is_for_nobody(sim, option):
    sim.crawl(WIKI, INTRANET_SITES={WIKI: option, WIKI + "/n1": {"publish": True}})
    assert sim.published() == {WIKI + "/n1"}


@pytest.mark.parametrize("pattern", [WIKI + "/hr/", "https://wiki.corp.example/HR", "http://127.0.0.1/hr/"])
@pytest.mark.parametrize("target", [MACHINE, "127.0.0.1," + MACHINE])
def test_a_restriction_covers_its_place_under_another_name(sim, pattern, target):
    sim.crawl(target)
    assert sim.found("secret") == {MACHINE + "/hr/pay", MACHINE + "/files/pay"}
    assert sim.found("secret", rules={pattern: {"readers": ["hr"]}}) == set()
    sim.crawl("http://127.0.0.9/", INTRANET_SITES={pattern: {"readers": ["hr"]}})
    assert (sim.found("secret"), len(sim.found("secret", "hr"))) == (set(), 2)


def test_a_restriction_stays_with_the_records_when_its_name_moves_on(sim):
    sim.crawl(MACHINE, INTRANET_SITES=FOR_HR)
    sim.dns.table["wiki.corp.example"] = ["127.0.0.7"]
    sim.crawl(MACHINE, INTRANET_SITES=FOR_HR)
    assert sim.found("secret") == set()


@pytest.mark.parametrize("pattern", ["wiki.corp.example", WIKI + "/hr/"])
def test_another_site_of_the_machine_is_spared(sim, pattern):
    sim.routes |= site(SHOP, "Shop")
    sim.routes[WIKI + "/"] = BehindLogin(sim.routes[WIKI + "/"])
    sim.crawl([SHOP, WIKI], INTRANET_SITES={pattern: {"readers": ["hr"]}})
    assert sim.found("secret") == {SHOP + "/hr/pay", SHOP + "/files/pay"}


def test_a_neighbour_whose_front_page_redirects_is_spared(sim):
    sim.routes |= site(SHOP, "Shop")
    sim.routes |= {SHOP + "/": moved(SHOP + "/start"), SHOP + "/start": sim.routes[SHOP + "/"]}
    sim.crawl([SHOP, WIKI], INTRANET_SITES=FOR_HR)
    assert sim.found("secret") == {SHOP + "/hr/pay", SHOP + "/files/pay"}


def test_a_rule_that_hides_pages_of_another_name_says_so(sim, caplog):
    sim.crawl(WIKI, INTRANET_SITES={SHOP: {"publish": False}})
    assert f"publish = false for {SHOP} also hides pages of {WIKI}," in caplog.text
    sim.crawl(WIKI, INTRANET_SITES={SHOP: {"publish": False}, WIKI + "/": {"publish": "default"}})
    assert (sim.found("secret"), caplog.text.count("also hides")) == ({PAY, FILE}, 1)


def test_a_final_star_means_the_folder_and_any_other_is_refused(sim):
    sim.crawl(WIKI, INTRANET_SITES={WIKI + "/hr/*": {"readers": ["hr"]}})
    assert (sim.found("secret"), sim.found("secret", "hr")) == (set(), {PAY, FILE})
    with pytest.raises(ConfigError, match="a path takes no wildcard"):
        sim.crawl(WIKI, INTRANET_EXCLUDE=WIKI + "/*/pay")


def test_publish_covers_only_what_it_names(sim):
    spellings = ["/open/a", "/OPEN/a", "/open/..;/a", "/opening"]
    sim.routes |= {origin + "/": html(*spellings, title=origin) for origin in (WIKI, MACHINE)}
    sim.routes |= {f"{origin}/*": lambda lease: BehindLogin(html(text=words(lease.url))) for origin in (WIKI, MACHINE)}
    sim.routes |= {f"{origin}/{name}": 404 for origin in (WIKI, MACHINE) for name in ("robots.txt", "sitemap.xml")}
    sim.crawl([WIKI, MACHINE], INTRANET_SITES={WIKI + "/open": {"publish": True}})
    assert sim.published() == {WIKI + "/", MACHINE + "/", WIKI + "/open/a"}


def test_a_rule_that_matches_nothing_gives_a_warning(sim, caplog):
    sim.crawl(WIKI, INTRANET_SITES={**FOR_HR, WIKI + "/hr2/": {"publish": False}, WIKI + "/N1": {"publish": True}})
    warned = [record.args[0].split()[6] for record in caplog.records if "matches no stored page" in record.message]
    assert warned == [WIKI + "/hr2/", WIKI + "/N1"]


def test_an_excluded_page_is_hidden_until_it_is_read_again(sim):
    sim.crawl(WIKI)
    sim.crawl(WIKI, INTRANET_EXCLUDE=MACHINE + "//HR")
    assert sim.found("secret") == set()
    page, sim.routes[PAY] = sim.routes[PAY], 500
    sim.crawl(WIKI)
    assert (sim.found("secret"), sim.why(PAY)["access_cause"]) == (set(), "excluded")
    sim.routes[PAY] = page
    sim.crawl(WIKI)
    assert sim.found("secret") == {PAY, FILE}


def test_remove_takes_a_folder_under_a_name_that_was_never_crawled(sim):
    sim.routes[MACHINE + "/"] += f'<a href="{MACHINE}//HR/pay">Again</a>'
    sim.routes[MACHINE + "//HR/pay"] = html(text="secret")
    sim.crawl(MACHINE)
    with editing(sim.store) as db:
        assert len(removal.remove(db, WIKI + "/hr/", addresses=sim.dns.table).pages) == 2
    assert sim.found("secret") == set()
    sim.crawl(MACHINE)
    assert ([url for url in sim.asked if "hr" in url.lower()], sim.found("secret")) == ([], set())


@pytest.mark.parametrize("sites", [None, {WIKI: {"publish": True}}, {WIKI: {"readers": ["hr"]}}])
@pytest.mark.parametrize(
    "answer",
    [
        400,
        401,
        403,
        LOGIN_FORM,
        "<title>Wiki</title><h1>Access denied</h1>",
        "<title>提示</title><p>对不起，您没有访问该页面的权限。",
        NOINDEX + "<title>Login required</title><p>Please log in to view other pages.",
        moved(WIKI + "/login"),
        moved(WIKI + "/login", 301),
        moved("http://sso.other.example/start"),
    ],
)
def test_a_refusal_hides_a_page_and_what_only_it_leads_to(sim, sites, answer):
    sim.crawl(WIKI, INTRANET_SITES=sites)
    page, sim.routes[PAY] = sim.routes[PAY], answer
    for _ in range(2):
        sim.crawl(WIKI, INTRANET_SITES=sites)
        assert sim.found("secret", "hr") == set()
        assert sim.found("notice", "hr") == {f"{WIKI}/n{n}" for n in range(3)}
    sim.routes[PAY] = page
    sim.crawl(WIKI, INTRANET_SITES=sites)
    assert sim.found("secret", "hr") == {PAY, FILE}


@pytest.mark.parametrize(
    ("answer", "is_hidden"),
    [
        (NOINDEX + "<p>Staging", True),
        ("<h1>403 Forbidden</h1>", True),
        ("<title>Portal</title><a href=/sso>Sign in with your account</a>", True),
        ("<title>Maintenance</title><p>Back at noon.", False),
        ('<meta http-equiv=refresh content="0;url=http://id.other.example/start">', True),
        ('<meta http-equiv=refresh content="0;url=/maintenance.html">', False),
        (404, False),
        (429, False),
    ],
)
def test_an_outage_keeps_the_records_and_hides_them_if_it_may_be_a_lock(sim, answer, is_hidden):
    sim.crawl(WIKI, INTRANET_SITES={WIKI: {"publish": True}})
    before = set(sim.pages())
    sim.routes = dict.fromkeys(site(WIKI), answer)
    sim.crawl(WIKI, INTRANET_SITES={WIKI: {"publish": True}})
    assert set(sim.pages()) == before
    assert sim.published() == (set() if is_hidden else before)


@pytest.mark.parametrize(("host", "is_hidden"), [("id.other.example", True), ("maintenance.other.example", False)])
def test_a_site_that_sends_every_path_to_another_host_is_hidden(sim, host, is_hidden):
    sim.crawl(WIKI)
    before = sim.published()
    pages, sim.routes = sim.routes, {WIKI + "/robots.txt": moved(f"http://{host}/robots.txt")}
    sim.crawl(WIKI)
    assert sim.published() == (set() if is_hidden else before)
    sim.routes = pages
    sim.crawl(WIKI)
    assert sim.published() == before


def test_a_short_page_with_a_login_box_can_be_retitled(sim):
    for title in ("Menu", "Menu of the second week"):
        sim.routes[PAY] = LOGIN_FORM.replace("Sign in", title) + '<a href="/files/pay">The canteen serves soup.</a>'
        sim.crawl(WIKI)
        assert {PAY, FILE} <= sim.published()


@pytest.mark.parametrize("answer", ["<title>Page not found</title><p>Sorry.", moved(WIKI + "/404.html")])
def test_a_page_that_keeps_saying_not_found_is_hidden_and_then_leaves(sim, answer):
    sim.crawl(WIKI)
    sim.routes |= {PAY: answer, WIKI + "/404.html": "<title>Oops</title><p>Nothing here."}
    sim.crawl(WIKI)
    assert PAY in set(sim.pages()) - sim.published()
    sim.crawl(WIKI)
    assert PAY not in sim.pages()


def test_a_file_that_is_given_a_password_is_hidden(sim):
    sim.crawl(WIKI)
    sim.routes[FILE] = Refused(Refusal(Reason.UNREADABLE, "it is encrypted"), exchange=Exchange(status=200))
    sim.crawl(WIKI)
    assert sim.found("secret") == {PAY}


@pytest.mark.parametrize("link", ["", '<a rel=nofollow href="/hr/pay?print=1">Print</a>'])
def test_a_record_that_is_no_longer_linked_is_asked_for_again(sim, link):
    front = sim.routes[WIKI + "/"]
    sim.routes |= {WIKI + "/": front + '<a href="/hr/pay?print=1">Print</a>'}
    sim.routes[PAY + "?print=1"] = sim.routes[PAY] + "<p>For the notice board"
    sim.crawl(WIKI)
    sim.routes |= {WIKI + "/": front + link, PAY + "?print=1": 403}
    sim.crawl(WIKI)
    assert PAY + "?print=1" in set(sim.asked) - sim.published()


def test_another_case_of_a_page_does_not_outlive_its_refusal(sim):
    sim.routes[WIKI + "/"] += "".join(f'<a href="{path}">Again</a>' for path in ("/N0", "/N1", "/HR/pay"))
    sim.routes[WIKI + "/*"] = lambda lease: sim.routes.get(lease.url.lower(), 404)
    sim.crawl(WIKI)
    sim.routes[PAY] = 403
    sim.crawl(WIKI)
    assert sim.found("secret") == set()


def test_a_file_is_for_those_who_can_get_to_it(sim):
    sim.routes[PAY] = BehindLogin(sim.routes[PAY])
    sim.crawl(WIKI)
    assert (sim.found("secret"), sim.why(FILE)["access_cause"]) == (set(), "private-links")
    notice = sim.routes[WIKI + "/n2"]
    sim.routes |= {WIKI + "/n2": notice + '<a href="/old">More</a>', WIKI + "/old": moved(WIKI + "/files/more", 301)}
    sim.crawl(WIKI)
    assert sim.found("secret") == {FILE}
    sim.routes[WIKI + "/old"] = 404
    sim.crawl(WIKI)
    assert sim.found("secret") == set()


def test_a_file_of_a_restricted_folder_is_not_published_with_its_site(sim):
    sim.routes = {url: BehindLogin(page) for url, page in site(WIKI).items()}
    sim.crawl(WIKI, INTRANET_SITES={WIKI: {"publish": True}, **FOR_HR})
    assert (sim.found("secret"), sim.found("secret", "hr")) == (set(), {PAY, FILE})


@pytest.mark.parametrize("is_private", [False, True])
def test_a_page_that_nothing_links_to_any_more_keeps_its_audience(sim, is_private):
    kind = BehindLogin if is_private else str
    sim.routes[PAY] = kind(sim.routes[PAY])
    sim.crawl(WIKI)
    sim.routes[PAY] = kind(html(title="Pay", text="Nothing is attached."))
    sim.crawl(WIKI)
    assert sim.found("secret") == (set() if is_private else {FILE})


def test_a_front_page_that_redirects_to_one_with_a_login_box_stays_a_public_way_in(sim):
    sim.crawl(WIKI)
    home = sim.routes[WIKI + "/"] + "<form><input name=user><input type=password></form>" + words("long", 400)
    sim.routes |= {WIKI + "/": moved(WIKI + "/home"), WIKI + "/home": home}
    for _ in range(2):
        sim.crawl(WIKI)
        assert sim.found("secret") == {PAY, FILE}


def test_an_offer_of_tls_is_remembered_under_every_name_of_the_server(sim):
    sim.routes["ftp://wiki.corp.example/*"] = Answered(exchange=Exchange(status=404, offers_tls=True))
    sim.crawl("ftp://wiki.corp.example/")
    sim.routes = {}
    for origin, is_remembered in [("wiki.corp.example", True), ("127.0.0.1", True), ("127.0.0.1:2121", False)]:
        sim.crawl(f"ftp://{origin}/")
        assert {lease.offers_tls for _, lease in sim.leases} == {is_remembered}
