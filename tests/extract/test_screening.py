import pytest

from intranet_crawler.config.sites import Site
from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source
from intranet_crawler.extract.screening import screen
from intranet_crawler.scope.gate import Gate, Scope
from intranet_crawler.sites.known import Applications

PAGE = "http://desk.corp.example/app/"
SITE = "http://desk.corp.example"
KNOWN = Applications()
HEX = "9f86d081884c7d659a2feaa0c55ad015"


def screened(html, **options):
    reading = read(Source(url=PAGE, body=html.encode(), content_type="text/html"))
    screen(reading, PAGE, Gate(Scope(targets=(PAGE,))), KNOWN, logged_in=False, site=Site(**options))
    return reading


def test_hash_routes_are_links_only_where_pages_are_rendered():
    html = "".join(f'<a href="{to}">go</a>' for to in ("#/page/a b", "#!faq", "#top", "#/", "#/logout"))
    assert not screened(html).links
    assert [link.url for link in screened(html, render=True).links] == [f"{PAGE}#/page/a%20b", f"{PAGE}#!faq"]


def test_a_route_to_a_section_of_the_same_page_is_no_page():
    html = '<h2 id="staff">Staff</h2>' + "".join(f'<a href="{to}">go</a>' for to in ("#/?id=staff", "#/?id=7"))
    assert [link.url for link in screened(html, render=True).links] == [f"{PAGE}#/?id=7"]


def test_directives_that_are_set_aside_still_leave_actions_alone():
    html = '<meta name="robots" content="none"><a href="a">A</a><a href="b" data-confirm="Sure?">B</a>'
    reading = screened(html, page_directives="ignore")
    assert not reading.noindex
    assert [link.follow for link in reading.links] == [True, False]


@pytest.mark.parametrize(
    ("generator", "application", "is_shortened"),
    [("MediaWiki 1.39", None, True), ("MediaWiki 1.39", "none", False), ("", None, False), ("", "mediawiki", True)],
)
def test_a_red_link_to_a_category_stands_for_the_category(generator, application, is_shortened):
    plain = [f"{PAGE}index.php?title={title}" for title in ("Category:R%26D", "Wanted")]
    red = [url + "&action=edit&redlink=1" for url in plain]
    html = f'<meta name="generator" content="{generator}">' + "".join(f'<a href="{url}">red</a>' for url in red)
    reading = screened(html, application=application)
    assert [link.url for link in reading.links] == [plain[0] if is_shortened else red[0], red[1]]


def followed(*paths, page="/", head="", label="", logged_in=True, read_only=False):
    """Those of a page's links that a crawl with a login goes on to."""
    html = head + "".join(f'<a href="{path}">{label}</a>' for path in paths)
    reading = read(Source(url=SITE + page, body=html.encode(), content_type="text/html"))
    gate = Gate(Scope(targets=(SITE,), logins=(SITE,), read_only=(SITE,) if read_only else ()))
    screen(reading, SITE + page, gate, KNOWN, logged_in=logged_in, site=Site())
    assert HEX not in str([link.url for link in reading.links if not link.follow])
    return [link.url.removeprefix(SITE) for link in reading.links if link.follow]


@pytest.mark.parametrize("logged_in", [True, False])
@pytest.mark.parametrize("name", ["mark-jones", "grant-writing", "star-chamber", "lock-washer", "takeshi-ito/"])
def test_a_doubtful_name_is_followed_from_a_list_of_names(name, logged_in):
    others = ["/about/ann-lee", "/about/lab-safety"]
    assert followed(f"/about/{name}", logged_in=logged_in) == []
    assert followed(f"/about/{name}", *others, logged_in=logged_in) == [f"/about/{name}", *others]


@pytest.mark.parametrize("command", ["mark-all-read", "mark-handled", "run-backup", "clear-cache", "star", "mark"])
def test_a_command_among_names_is_still_a_command(command):
    others = ["/jobs/nightly-report", "/jobs/queue-status"]
    assert followed(f"/jobs/{command}", *others) == others


def test_a_page_shows_that_its_own_name_is_one():
    below = ["/about/mark-jones/papers", "/about/mark-jones/delete", "/about/mark-urgent/papers"]
    assert followed(*below, page="/about/mark-jones") == below[:1]


def test_an_applications_content_rule_beats_guesses_from_words():
    head = '<link rel="stylesheet" href="/s/1/_/download/batch/confluence.web/batch.css">'
    pages = ["/spaces/IT/pages/7/Reset+password", "/spaces/IT/pages/8/Delete", "/display/ADMIN/Logout"]
    assert followed(*pages, label="Delete") == []
    assert followed(*pages, head=head, label="Delete") == pages
    assert followed(pages[0] + "?action=frob", pages[0] + f"?atl_token={HEX}", head=head) == []
    assert followed(head=head + f'<a href="{pages[0]}" data-method="post">') == []


def test_a_read_only_account_follows_what_a_guest_would_and_keeps_its_secrets():
    harmless = ["/courses/101/syllabus", "/admin/", "/x?do=frob", "/pin/3", f"/x?id=3&t={HEX}"]
    others = ["/logout", "/items/3/delete", f"/activity.atom?key={HEX}", f"/x?api_key={HEX}"]
    assert followed(*harmless, *others, label="Close", read_only=True) == harmless


def test_a_token_that_the_page_prints_is_in_no_field_and_moves_no_section():
    feed = f"{SITE}/activity.atom?key={HEX}"
    html = (
        f'<title>Key {HEX}</title><meta name="description" content="{HEX}"><a href="/help" title="{HEX}"></a>'
        f'<h2>Key {HEX}</h2><a href="{feed}">Feed</a><p>{feed}<h2 id="pay">Pay</h2><p>Monthly'
    )
    reading = read(Source(url=SITE + "/", body=html.encode(), content_type="text/html"))
    screen(reading, SITE + "/", Gate(Scope(targets=(SITE,), logins=(SITE,))), KNOWN, logged_in=True, site=Site())
    assert HEX not in repr(reading)
    assert reading.packed is None
    assert [reading.text[each.start : each.end] for each in reading.positions] == ["Pay\nMonthly"]
