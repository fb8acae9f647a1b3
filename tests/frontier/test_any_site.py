"""Sites that no file describes, judged by what they do."""

import hashlib
import random
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from string import ascii_lowercase

import pytest

from intranet_crawler.frontier.messages import Exchange, Redirected
from intranet_crawler.store.database import open_to_read
from intranet_crawler.store.reports.families import families
from tests.support.simulation import BehindLogin

SITE = "http://10.0.0.1"
NOINDEX = '<meta name="robots" content="noindex">'


def words(seed, count=50):
    dice = random.Random(str(seed))
    return " ".join("".join(dice.choices(ascii_lowercase, k=7)) for _ in range(count))


def html(text, *links, title="Page"):
    return f"<title>{title}</title><p>{text}</p>" + "".join(f'<a href="{link}">more</a> ' for link in links)


def by_hashes(text, links):
    """As a timeline lists revisions."""
    return html(text) + "".join(f'<a href="{link}">{commit(link)[:10]}</a> ' for link in links)


def menu_of(links):
    return "<nav>" + "".join(f'<a href="{link}">more</a> ' for link in links) + "</nav>"


def in_a_menu(links):
    return html(words("front")) + menu_of(links)


def serve(simulation, routes, *, listed=True):
    front = {"/": html(words("front"), *routes)} if listed else {}
    simulation.routes.update({SITE + path: route for path, route in (front | routes).items()})


def select(simulation, columns, condition="1"):
    with closing(sqlite3.connect(simulation.store)) as db:
        rows = db.execute(f"SELECT url, {columns} FROM pages JOIN urls USING (id) WHERE {condition}")
        return {url.removeprefix(SITE): value for url, value in rows}


def changed(simulation):
    return set(select(simulation, "1", "changed_pass = (SELECT max(id) FROM passes)"))


def commit(seed):
    return hashlib.sha1(str(seed).encode()).hexdigest()


@pytest.mark.parametrize(
    "spell",
    [
        lambda page, n: f"/wiki/{page}?rev={n}",
        lambda page, n: f"/wiki/{page}?stand=alt{n}",
        lambda page, n: f"/asof?t=2024-03-01+{n:02}:{page[5:]:0>2}",
        lambda page, n: f"/wiki/{page}/{n}/annotate",
        lambda page, n: f"/at/{commit(n)}/{page}",
    ],
)
def test_old_revisions_are_sampled_and_given_up(simulation, spell):
    pages = [f"topic{n}" for n in range(12)]
    routes = {"/": html(words("front"), *(f"/wiki/{page}" for page in pages))}
    for page in pages:
        old = {spell(page, n): html(f"{words(page)} draft {words((page, n), 2)}") for n in range(20)}
        routes |= {f"/wiki/{page}": html(words(page), *old), **old}
    serve(simulation, routes, listed=False)
    for _ in range(2):
        simulation.crawl(SITE + "/")
        assert len(simulation.asked) <= 25
        assert set(select(simulation, "1", "page_kind = 'content'")) == {"/", *(f"/wiki/{page}" for page in pages)}
    assert not changed(simulation)
    assert simulation.why(SITE + spell("topic11", 19))["reason"] == "given-up"


@pytest.mark.parametrize("spell", ["/info/{}", "/file/{}/notes.txt"])
def test_pages_that_are_titled_by_their_short_hash_are_revisions(simulation, spell):
    files = {f"/file?name=topic{n}&ci=tip": html(words(n)) for n in range(10)}
    old = {
        spell.format(commit(n)[:16]): html(f"{words(n % 10)} {words(('draft', n), 2)}", title=f"[{commit(n)[:10]}]")
        for n in range(200)
    }
    routes = {"/": by_hashes(words("front"), old) + html("", "/files"), "/files": html("Files", *files)}
    serve(simulation, routes | files | old, listed=False)
    for _ in range(2):
        simulation.crawl(SITE + "/")
        assert len(simulation.asked) <= 30
        assert set(select(simulation, "1", "page_kind = 'content'")) == {*routes, *files}


def test_pages_under_a_hash_that_cite_other_hashes_are_revisions(simulation):
    def blame(n):
        return html(" ".join(f"{commit(n + line)[:10]} 2024-03-{line:02} {n}" for line in range(1, 20)), title="Blame")

    routes = {f"/blame?file=notes&checkin={commit(n)[:16]}": blame(n) for n in range(100)}
    serve(simulation, {"/": by_hashes(words("front"), routes), **routes})
    simulation.crawl(SITE + "/")
    assert len(simulation.asked) < 15


def test_a_short_hash_of_digits_alone_is_a_revision_like_the_others(simulation):
    hashes = ["8832311461738809", *(commit(n)[:16] for n in range(3))]
    old = {f"/diff?id={name}": html(f"{words('leave')} {words(name, 2)}", title="Changes to Leave") for name in hashes}
    routes = {"/leave": html(words("leave"), "/versions", title="Leave"), "/versions": by_hashes("Versions", old)}
    serve(simulation, {"/": html(words("front"), "/leave"), **routes, **old}, listed=False)
    simulation.crawl(SITE + "/")
    assert set(select(simulation, "1", "page_kind = 'history'")) == set(old)


def test_a_page_that_has_a_hash_where_its_twin_has_a_name_is_a_revision(simulation):
    name = commit(1)[:12]
    routes = {
        "/file/tip/leave": html(words("new"), f"/file/{name}/leave", title="leave"),
        f"/file/{name}/leave": html(f"As of {name}. {words('old')}", title="leave"),
    }
    serve(simulation, {"/": html(words("front"), "/file/tip/leave"), **routes}, listed=False)
    simulation.crawl(SITE + "/")
    assert [select(simulation, "page_kind")[path] for path in routes] == ["content", "history"]


def test_a_page_that_quotes_its_referrer_under_a_numbered_title_is_a_tool(simulation):
    tickets = {f"/ticket?id={n}": html(words(n), f"/event?id={n + 70}", title=words(-n, 2)) for n in range(1, 9)}
    events = {f"/event?id={n + 70}": html(words(n), title=f"Ticket {n}, event {n + 70}") for n in range(1, 9)}
    serve(simulation, {"/": html(words("front"), *tickets), **tickets, **events}, listed=False)
    simulation.crawl(SITE + "/")
    kinds = select(simulation, "page_kind")
    assert {kinds[path] for path in tickets} == {"content"}
    assert {kinds[path] for path in list(events)[1:]} == {"tool"}


@pytest.mark.parametrize("spell", ["{}?sort=name", "/view?p={}", "{}?at=" + commit(1)])
@pytest.mark.parametrize("status", [301, 302, 404])
def test_a_page_that_moves_to_a_url_like_a_views_stays_content(simulation, spell, status):
    pages = {f"/{words(n, 1)}": html(words(n), title=words(n, 2)) for n in range(6)}
    serve(simulation, pages)
    simulation.crawl(SITE + "/")
    moved = {spell.format(path): page for path, page in pages.items()}
    serve(simulation, moved if status == 404 else pages)
    for path in pages:
        redirect = Redirected(SITE + spell.format(path), exchange=Exchange(status=status))
        serve(simulation, {path: 404 if status == 404 else redirect, **moved}, listed=False)
    for _ in range(2):
        simulation.crawl(SITE + "/")
        assert set(select(simulation, "1", "page_kind = 'content'")) == {"/", *moved}


def test_a_view_that_only_a_tool_page_of_the_same_title_leads_to_is_a_tool_too(simulation):
    last = f"/log/{commit(1)[:12]}?count=2"
    routes = {f"/log?count={n}": html("Log of changes", f"/log?count={n + 1}", title="Log") for n in range(4)}
    routes["/log?count=4"] = html("Log of changes", last, title="Log")
    routes[last] = html("Log of changes<p>Log 17", title="Log")
    serve(simulation, {"/": html(words("front"), "/log?count=0"), **routes}, listed=False)
    simulation.crawl(SITE + "/")
    assert select(simulation, "page_kind")[last] == "tool"


def test_a_fresh_drawing_in_signs_is_no_news(simulation):
    def challenge(n):
        drawing = " ".join(random.Random(n).choices(["/", "_", "|", "(_)", "__|", "/_/", "|___"], k=80))
        return html(f"Please enter the code<pre>{drawing}</pre>")

    routes = {f"/blame?file=n{n % 20}&at={commit(n)[:32]}": challenge(n) for n in range(200)}
    serve(simulation, {"/": in_a_menu(routes), **routes})
    simulation.crawl(SITE + "/")
    assert len(simulation.asked) < 30


def test_what_an_old_revision_links_to_under_a_hash_is_history_too(simulation):
    raw = f"/raw/{commit(1)[:16]}"
    routes = {"/a": html(words("a"), "/a?rev=1"), "/a?rev=1": html(words("a") + " once", raw)}
    serve(simulation, {"/": html(words("front"), "/a"), raw: html(words("a") + " once"), **routes}, listed=False)
    simulation.crawl(SITE + "/")
    assert select(simulation, "page_kind")[raw] == "history"


def test_views_that_are_named_by_the_start_of_their_path_are_given_up(simulation):
    routes = {"/": html(words("front"), *(f"/file/tip/lib/{words(n, 1)}" for n in range(30)))}
    for n in range(30):
        views = [f"/{start}/lib/{words(n, 1)}" for start in ("raw/tip", "blame/tip", f"blame/{commit(n)[:12]}")]
        routes |= {f"/file/tip/lib/{words(n, 1)}": html(words(n), *views)} | dict.fromkeys(views, html(words(n) + " 1"))
    serve(simulation, routes, listed=False)
    for most_requests in (95, 65):
        simulation.crawl(SITE + "/")
        assert len(simulation.asked) < most_requests
    assert len(select(simulation, "1", "page_kind = 'content' AND url LIKE '%/file/%'")) == 30


@pytest.mark.parametrize("spell", ["/{}/staff/guide/{}", "/staff/{}/{}"])
def test_a_translation_is_found_among_pages_that_have_none(simulation, spell):
    texts = {(language, words(n, 1)): words(n) for language in ("en", "zh-CN") for n in range(40)}
    texts["zh-CN", words(39, 1)] = words("translated")
    serve(simulation, {spell.format(*name): html(text) for name, text in texts.items()})
    simulation.crawl(SITE + "/")
    assert len(simulation.pages()) == 81


def test_a_few_revisions_are_kept_as_history(simulation):
    serve(simulation, {"/a?rev=1": html(words("a") + " once"), "/a": html(words("a"))})
    simulation.crawl(SITE + "/")
    assert select(simulation, "page_kind") == {"/": "content", "/a": "content", "/a?rev=1": "history"}


@pytest.mark.parametrize(
    ("spell", "text"),
    [
        (lambda n: f"/show.php?id={n}", lambda n: f"Item {n}"),
        (lambda n: f"/show.php?dept=3&id={n}", lambda n: f"{words('template')} {words(n, 2)}"),
        (lambda n: f"/notes/{commit(n)}", words),
        (lambda n: f"/show?key={commit(n)[:32]}", lambda n: f"{words('template')} {n}"),
        (lambda n: f"/show/{commit(n)[:16]}", lambda n: f"{words('template')} {n}"),
        (lambda n: f"/order/{commit(n)[:16]}/details", lambda n: f"{words('template')} {n}"),
        (lambda n: f"/{words(n % 2, 1)}/staff/forms/{words(n // 2, 1)}", words),
        (lambda n: f"/show?doc={n}&version=1", words),
    ],
)
def test_an_archive_is_crawled_whole_whatever_its_urls_look_like(simulation, spell, text):
    serve(simulation, {spell(n): html(text(n)) for n in range(60)})
    simulation.crawl(SITE + "/")
    assert list(select(simulation, "page_kind").values()) == ["content"] * 61


def test_an_archive_that_starts_with_a_gap_is_taken_up_again(simulation):
    serve(simulation, {f"/minutes/{n}": html(words(n)) if n >= 60 else 404 for n in range(90)})
    simulation.crawl(SITE + "/")
    assert len(simulation.pages()) == 31


@pytest.mark.parametrize("answer", [404, NOINDEX + html("A form")])
def test_a_dead_family_is_remembered_and_sampled_until_it_lives(simulation, answer):
    paths = [f"/old/{n}" for n in range(100)]
    serve(simulation, {"/": in_a_menu(paths)} | dict.fromkeys(paths, answer))
    for most_requests in (35, 12):
        simulation.crawl(SITE + "/")
        assert 1 < len(simulation.asked) <= most_requests
    serve(simulation, {path: html(words(path)) for path in paths}, listed=False)
    simulation.crawl(SITE + "/")
    assert len(simulation.pages()) == 101


def test_paging_that_is_noindex_is_followed_for_what_it_lists(simulation):
    routes = {"/": html("News", "/news?order=date&from=0")}
    for n in range(30):
        routes[f"/news?order=date&from={n}"] = NOINDEX + html("", f"/item/{n}", f"/news?order=date&from={n + 1}")
        routes[f"/item/{n}"] = html(words(n))
    serve(simulation, routes, listed=False)
    simulation.crawl(SITE + "/")
    assert len(simulation.pages()) == 31


def test_a_list_that_quotes_a_post_stands_below_it(simulation):
    tag = f'<title>Tag</title><h1>Tag: pay</h1><h2><a href="/pay/">Pay day</a></h2><p>{words("pay")}'
    post = f'<title>Pay day</title><h1><a href="/pay/">Pay day</a></h1><p>{words("pay")}'
    serve(simulation, {"/": html("Blog", "/tag/pay/"), "/tag/pay/": tag, "/pay/": post}, listed=False)
    simulation.crawl(SITE + "/")
    assert select(simulation, "page_kind") == {"/": "content", "/tag/pay/": "list", "/pay/": "content"}


@pytest.mark.parametrize(
    "recurring",
    [
        lambda visit, n: f"<div>Served on {('Mon 31 May', 'Tue 1 June')[visit]} in 0.{n}{visit} s</div>",
        lambda visit, n: f'<div>Last seen: <a href="/p{(n + visit) % 10}">{words((n + visit) % 10, 2)}</a></div>',
    ],
)
def test_text_that_moves_on_every_page_is_no_change_but_a_price_is(simulation, recurring):
    for visit in (0, 1):
        price = lambda n: 10 + (visit if n < 4 else 0)  # noqa: B023, E731
        pages = {f"/p{n}": html(f"{words(n)}<p>Price: {price(n)}") + recurring(visit, n) for n in range(10)}
        serve(simulation, pages)
        simulation.crawl(SITE + "/")
    assert changed(simulation) == {"/p0", "/p1", "/p2", "/p3"}


def test_an_age_is_no_change_even_on_one_page(simulation):
    for age in ("less than a minute", "3 days"):
        serve(simulation, {"/a": html(f"{words('a')}<p>Updated {age} ago")})
        simulation.crawl(SITE + "/")
    assert not changed(simulation)


@pytest.mark.parametrize(
    "failure",
    [html("Try the search.", title="Not Found"), Redirected(f"{SITE}/error.html", exchange=Exchange(status=301))],
)
def test_a_soft_error_makes_no_record_and_costs_none(simulation, failure):
    pages = {f"/p{n}": html(words(n)) for n in range(5)}
    serve(simulation, pages | {"/dead": failure})
    simulation.routes[f"{SITE}/error.html"] = html("Something went wrong.")
    simulation.crawl(SITE + "/")
    simulation.routes[f"{SITE}/p3"] = failure
    simulation.crawl(SITE + "/")
    records = simulation.pages()
    assert set(records) == {SITE + path for path in ["/", *pages]}
    assert words(3) in records[f"{SITE}/p3"]["text"]


def test_a_users_own_application_is_recognised_and_why_names_its_rule(simulation, tmp_path):
    rule = "[[rules]]\nkind = 'history'\nwhat = 'an earlier edition'\nmatch = '^was/'"
    (tmp_path / "ledger.toml").write_text(f"title = 'Ledger'\ngenerator = '^Ledger'\n{rule}")
    front = '<meta name="generator" content="Ledger 2">' + html("Accounts", "/was/1")
    serve(simulation, {"/": front, "/was/1": html(words(1))}, listed=False)
    simulation.crawl(SITE + "/", INTRANET_APPLICATIONS=str(tmp_path))
    assert "in Ledger this is an earlier edition" in simulation.why(f"{SITE}/was/1")["detail"]
    simulation.crawl(SITE + "/", INTRANET_APPLICATIONS=str(tmp_path), INTRANET_SITES={SITE: {"application": "none"}})
    assert f"{SITE}/was/1" in simulation.pages()


def test_a_chosen_application_has_its_rules_before_any_of_its_pages_is_read(simulation):
    history = "/git/team/tool/commits/branch/main"
    serve(simulation, {"/": html("Start", history), history: html(words(1))}, listed=False)
    simulation.crawl(SITE + "/", INTRANET_SITES={SITE + "/git/": {"application": "gitea"}})
    assert simulation.why(SITE + history)["reason"] == "application"


@pytest.mark.parametrize(("text", "stays"), [(words("a") + " edited", True), (words("a"), False)])
def test_a_page_outlasts_the_noindex_that_follows_an_edit(simulation, text, stays):
    head = '<meta name="generator" content="DokuWiki">'
    serve(simulation, {"/doku.php?id=a": head + html(words("a"))})
    simulation.crawl(SITE + "/")
    simulation.routes[f"{SITE}/doku.php?id=a"] = head + '<meta name="robots" content="noindex,nofollow">' + html(text)
    simulation.crawl(SITE + "/")
    assert (f"{SITE}/doku.php?id=a" in simulation.pages()) is stays


def test_a_fresh_token_in_every_link_costs_a_few_requests_and_no_page(simulation):
    names = [f"p{letter}" for letter in ascii_lowercase]

    def page(lease):
        name = lease.url.partition("?")[0].rpartition("/")[2]
        following = names[names.index(name) + 1 :][:1] if name else []
        links = [f"/{each}?zq={commit((lease.id, each))[:32]}" for each in (*names[:3], *following)]
        return html(words(name), *links, title=name)

    simulation.routes[SITE + "/*"] = lambda lease: page(lease) if lease.role == "page" else 404
    for _ in range(4):
        simulation.crawl(SITE + "/")
        assert {record["title"] for record in simulation.pages().values()} >= set(names)
        assert len(simulation.asked) < 3 * len(names)
        assert len(simulation.pages()) < len(names) + 7


def test_a_feeds_own_clock_is_no_change_but_a_new_entry_is(simulation):
    def visit(second, *entries):
        items = "".join(f"<item><title>{entry}</title></item>" for entry in entries)
        built = f"<lastBuildDate>Sat, 26 Dec 2026 07:27:{second} +0000</lastBuildDate>"
        serve(simulation, {"/news.rss": f'<?xml version="1.0"?><rss><channel>{built}{items}</channel></rss>'})
        simulation.crawl(SITE + "/")
        return changed(simulation)

    visit(10, "Open day")
    assert visit(20, "Open day") == set()
    assert visit(30, "Sports day", "Open day") == {"/news.rss"}


def test_a_link_in_the_main_text_is_tried_however_many_like_it_are_dead(simulation):
    serve(simulation, {f"/docs/{words(n, 1)}.html": html(words(n)) if n == 77 else 404 for n in range(90)})
    simulation.crawl(SITE + "/")
    assert len(simulation.pages()) == 2


def test_a_page_in_the_place_of_a_file_is_kept_only_if_it_names_the_file(simulation):
    check = html("Complete the information to go on.", title="One moment")
    serve(simulation, {"/form.pdf": check, "/File:plan.pdf": html("Uploaded in May.", title="File:plan.pdf")})
    simulation.crawl(SITE + "/")
    assert set(simulation.pages()) == {f"{SITE}/", f"{SITE}/File:plan.pdf"}


def test_a_number_in_a_url_or_an_article_on_an_error_is_no_error_page(simulation):
    room = {"/rooms/404": Redirected(f"{SITE}/rooms/404/", exchange=Exchange(status=301))}
    article = {"/help/17": "<h1>File not found</h1><p>If the payroll program says this, map drive P: and restart it."}
    serve(simulation, room | article)
    simulation.routes[f"{SITE}/rooms/404/"] = html("Seats forty.", title="Seminar room")
    simulation.crawl(SITE + "/")
    assert set(select(simulation, "1")) == {"/", "/rooms/404/", "/help/17"}


@pytest.mark.parametrize(("line", "is_change"), [("Price: £{}.00", True), ("In stock: {}", True), ("Views: {}", False)])
def test_a_figure_that_moves_on_every_page_is_a_change_unless_it_moves_with_each_request(simulation, line, is_change):
    def product(visit, n):
        return lambda lease: html(f"{words(n)}<p>" + line.format(7 * n + visit if is_change else lease.id))

    for visit in (0, 1):
        serve(simulation, {f"/p{n}": product(visit, n) for n in range(10)})
        simulation.crawl(SITE + "/")
    assert changed(simulation) == ({f"/p{n}" for n in range(10)} if is_change else set())


def test_a_page_with_a_line_of_its_own_outlives_the_links_to_it(simulation):
    serve(simulation, {f"/item?id={n}": html(f"{words('template', 200)}<p>Part {n}") for n in range(2)})
    simulation.crawl(SITE + "/")
    serve(simulation, {"/item?id=0": simulation.routes[f"{SITE}/item?id=0"]})
    simulation.crawl(SITE + "/")
    assert f"{SITE}/item?id=1" in simulation.pages()


def chinese(seed, count):
    """From so few characters that a site has soon shown them all."""
    return "".join(chr(0x4E00 + 7 * n) for n in random.Random(str(seed)).choices(range(200), k=count))


def kinds_of(simulation, paths):
    kinds = select(simulation, "page_kind")
    return {kinds.get(path) for path in paths}


def serve_with_views(simulation, text, view, size=30):
    """Each page links to one view of itself. Returns the views' paths."""
    views = {f"/show?id={n}&tab=more": html(view(n), "/") for n in range(size)}
    pages = {f"/show?id={n}": html(text(n), f"/show?id={n}&tab=more") for n in range(size)}
    serve(simulation, {"/": html(chinese("front", 2000), *pages), **pages, **views}, listed=False)
    return list(views)


def test_a_new_passage_of_known_words_is_content(simulation):
    tabs = serve_with_views(simulation, lambda n: chinese(n, 150), lambda n: f"{chinese(n, 150)}<p>{chinese(~n, 100)}")
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, tabs) == {"content"}


@pytest.mark.parametrize(
    ("line", "line_of_view", "are_kept"),
    [("", "Part {}", True), ("Price {}", "Price {}", True), ("Views: {}", "Views: {}", False)],
)
def test_views_with_figures_of_their_own_are_kept_but_a_counter_is_none(simulation, line, line_of_view, are_kept):
    views = serve_with_views(
        simulation,
        lambda n: f"{words(n)}<p>{line.format(5000 + n)}",
        lambda n: f"{words(n)}<p>{line_of_view.format(7000 + n)}",
    )
    for _ in range(2):
        simulation.crawl(SITE + "/")
        assert kinds_of(simulation, views) == ({"tool"} if are_kept else {"tool", None})


EMPTY_TABS = {
    "the page again": lambda name, text: html(text, title=f"{name} - Wiki"),
    "a template": lambda name, text: html(f"Nobody has written about {name} yet.", title=f"Talk: {name} - Wiki"),
    "both": lambda name, text: html(f"{text}<p>No comments.", title=f"Comments on {name}"),
    "Chinese": lambda name, text: html("暂无评论", title=f"{name}的评论"),
    "not found": lambda name, text: 404,
}


def serve_with_tabs(simulation, spell, empty, tabs=1, kind=str):
    """Of forty pages, one has filled its last tab. Returns that tab's path."""
    names = [words(n, 1) for n in range(40)]
    routes = {"/": html(words("front"), *(f"/wiki/{name}" for name in names))}
    for name in names:
        paths = [spell.format(name, words(tab, 1)) for tab in range(tabs)]
        routes[f"/wiki/{name}"] = html(words(("text", name)), title=f"{name} - Wiki") + menu_of(paths)
        routes |= dict.fromkeys(paths, EMPTY_TABS[empty](name, words(("text", name))))
    filled = spell.format(names[36], words(tabs - 1, 1))
    routes[filled] = f"{routes[filled]}<p>{words('filled')}"
    serve(simulation, {path: kind(page) for path, page in routes.items() if page != 404}, listed=False)
    return filled


@pytest.mark.parametrize("empty", EMPTY_TABS)
@pytest.mark.parametrize("spell", ["/wiki/{}?tab={}", "/wiki/{}/{}", "/{1}.php?page={0}"])
def test_a_tab_that_one_page_fills_is_found_in_the_first_visit(simulation, spell, empty):
    filled = serve_with_tabs(simulation, spell, empty)
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, [filled]) == {"content"}


@pytest.mark.parametrize("empty", EMPTY_TABS)
def test_many_tabs_are_tried_in_turn_and_the_empty_ones_do_not_pile_up(simulation, empty):
    filled = serve_with_tabs(simulation, "/wiki/{}?tab={}", empty, tabs=5)
    for visit in range(8):
        simulation.crawl(SITE + "/")
        assert len(simulation.asked) < 180
        assert not visit or "content" not in kinds_of(simulation, changed(simulation))
    assert kinds_of(simulation, [filled]) == {"content"}
    assert len(simulation.pages()) < 110


@pytest.mark.parametrize(("tabs", "is_advised"), [(1, True), (5, False)])
def test_deny_is_advised_for_a_tab_only_once_every_pages_has_been_tried(simulation, tabs, is_advised):
    pages = {f"/show?id={n}": [f"/show?id={n}&tab={words(tab, 1)}" for tab in range(tabs)] for n in range(40)}
    for path, views in pages.items():
        serve(simulation, dict.fromkeys([path, *views], html(words(path)) + menu_of(views)), listed=False)
    serve(simulation, {"/": html(words("front"), *pages)}, listed=False)
    simulation.crawl(SITE + "/")
    with closing(open_to_read(simulation.store)) as db:
        assert any(row["deny"] for row in families(db)) is is_advised


def test_deny_is_not_advised_for_a_tab_that_is_mostly_missing_and_still_untried(simulation):
    tabs = {f"/show?id={n}": f"/show?id={n}&tab=talk" for n in range(80)}
    pages = {path: html(words(path)) + menu_of([tab]) for path, tab in tabs.items()}
    routes = {"/": html(words("front"), *pages), **pages, "/show?id=0&tab=talk": pages["/show?id=0"]}
    serve(simulation, {path: BehindLogin(page) for path, page in routes.items()}, listed=False)
    simulation.crawl(SITE + "/")
    with closing(open_to_read(simulation.store)) as db:
        assert [row["deny"] for row in families(db) if "tab=talk" in row["family"]] == [None]


def test_a_tab_that_is_filled_later_has_its_turn_and_is_new(simulation):
    filled = serve_with_tabs(simulation, "/wiki/{}?tab={}", "a template")
    page = simulation.routes[SITE + filled]
    simulation.routes[SITE + filled] = page.rpartition("<p>")[0]
    simulation.crawl(SITE + "/")
    simulation.routes[SITE + filled] = page
    for _ in range(23):
        simulation.crawl(SITE + "/")
        if filled in changed(simulation):
            break
    assert kinds_of(simulation, changed(simulation) & {filled}) == {"content"}


def test_links_that_give_their_page_back_under_a_login_get_no_spare_requests(simulation):
    serve_with_tabs(simulation, "/wiki/{}?tab={}", "the page again", kind=BehindLogin)
    simulation.crawl(SITE + "/")
    assert len(simulation.asked) < 55


def test_views_of_views_are_soon_given_up_and_later_visits_add_none(simulation):
    text = html(words("list"))
    views = dict.fromkeys((f"/{tool}.php?order={n}" for n in range(20) for tool in ascii_lowercase), text)
    routes = {"/": html(words("front"), "/list"), "/list": text + '<a href="/list?order=name"></a>', **views}
    routes["/list?order=name"] = text + "".join(f'<a href="{view}"></a>' for view in views)
    serve(simulation, routes, listed=False)
    simulation.crawl(SITE + "/")
    assert len(simulation.asked) < 100
    records = len(simulation.pages())
    for _ in range(3):
        simulation.crawl(SITE + "/")
    assert len(simulation.pages()) == records


def test_a_log_whose_pages_differ_in_their_readings_is_no_calendar(simulation):
    def day(n):
        readings = f"Flow {400 + n * 7 % 13}<p>Heat {200 + n * 5 % 11}<p>Gas meter {70000 + n * 31}"
        return html(readings, f"/log?day={min(n + 1, 29)}")

    log = {f"/log?day={n}": day(n) for n in range(30)}
    serve(simulation, {"/": html(words("front"), "/log?day=0"), **log}, listed=False)
    for _ in range(2):
        simulation.crawl(SITE + "/", INTRANET_TRAP_PATIENCE=10)
        assert kinds_of(simulation, log) == {"content"}


def test_a_record_that_shows_checksums_is_no_revision(simulation):
    def package(n):
        return html(f"{words(n)}<p>Checksum {commit(n)}<p>Signed {commit(~n)}<p>Key {commit((n, 1))[:12]}")

    packages = {f"/package/{commit(n)}": package(n) for n in range(20)}
    serve(simulation, packages)
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, packages) == {"content"}


def test_a_notice_beside_a_login_box_is_content_and_may_be_renamed(simulation):
    box = "<form>User <input name=u> Password <input type=password></form>"
    for title in ("Water", "No water"):
        serve(simulation, {"/notice": html("The water is off on Friday.", title=title) + box, "/enter": html("") + box})
        simulation.crawl(SITE + "/")
        assert select(simulation, "page_kind") == {"/": "content", "/notice": "content", "/enter": "login-form"}
        assert select(simulation, "title")["/notice"] == title


def test_an_article_on_logging_in_is_content(simulation):
    serve(simulation, {"/help/login": html(words("help", 30), title="How to log in")})
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, ["/help/login"]) == {"content"}


@pytest.mark.parametrize("line", ["Price: {} EUR, viewed {} times", "价格：{}元 浏览：{}"])
def test_a_price_on_the_line_of_a_counter_is_a_change(simulation, line):
    def product(price, n):
        return lambda lease: html(f"{words(n)}<p>" + line.format(price + n, 100 * len(prices) + lease.id))

    prices = []
    for price, changes in ((10, 11), (11, 10), (11, 0)):
        prices.append(price)
        serve(simulation, {f"/p{n}": product(price, n) for n in range(10)})
        simulation.crawl(SITE + "/")
        assert len(changed(simulation)) == changes


@pytest.mark.parametrize(
    ("line", "is_change"), [("Views: {}", False), ("浏览次数：{}", False), ("Seats left: {}", True)]
)
def test_a_counter_that_counts_each_visitor_once_is_no_change(simulation, line, is_change):
    for visit in (0, 1):
        serve(simulation, {f"/p{n}": html(f"{words(n)}<p>{line.format(7 * n + visit)}") for n in range(10)})
        simulation.crawl(SITE + "/")
    assert len(changed(simulation)) == 10 * is_change


@pytest.mark.parametrize("spell", ["/{}?lang={}", "/show?id={}&locale={}"])
@pytest.mark.parametrize(("languages", "is_found"), [("en zh", True), ("en zh de fr es it ja ko", False)])
def test_each_page_is_asked_for_in_each_of_a_few_languages(simulation, spell, languages, is_found):
    pages, routes = [], {}
    for name in (words(n, 1) for n in range(40)):
        translations = [spell.format(name, language) for language in languages.split()]
        pages.append(spell.rpartition("&" if "&" in spell else "?")[0].format(name))
        menu = "".join(f'<a href="{url}">{url[-2:]}</a> ' for url in translations)
        routes |= dict.fromkeys([pages[-1], *translations], f"{html(words(name))}<nav>{menu}</nav>")
    translated = spell.format(words(37, 1), "zh")
    serve(simulation, {"/": html(words("front"), *pages), **routes, translated: html(words("zh"))}, listed=False)
    simulation.crawl(SITE + "/")
    assert set(select(simulation, "1", "page_kind = 'content'")) == {"/", *pages, *[translated] * is_found}
    assert len(simulation.asked) < 140


def test_a_folder_of_copies_is_no_trap(simulation):
    names = [f"{words(n, 1)}.html" for n in range(150)]
    routes = {
        f"/{language}/{name}": html(words(name), *names[n + 1 : n + 3])
        for language in ("de", "en")
        for n, name in enumerate(names)
    }
    routes[f"/en/{names[-1]}"] = html(words("translated"))
    serve(simulation, {"/": html(words("front"), f"/de/{names[0]}", f"/en/{names[0]}"), **routes}, listed=False)
    for _ in range(2):
        simulation.crawl(SITE + "/")
        assert kinds_of(simulation, routes) == {"content"}


def test_notices_that_differ_only_in_a_date_are_no_calendar(simulation):
    def notice(n):
        return html(f"The water will be off on {date(2024, 1, 1) + timedelta(3 * n)}.", title="Notice")

    notices = {f"/notice?id={n}": notice(n) for n in range(150)}
    lists = {f"/list?page={n}": html("Notices", *list(notices)[n::15], f"/list?page={(n + 1) % 15}") for n in range(15)}
    serve(simulation, {"/": html(words("front"), "/list?page=0"), **lists, **notices}, listed=False)
    for _ in range(2):
        simulation.crawl(SITE + "/")
        assert kinds_of(simulation, notices) == {"content"}


@pytest.mark.parametrize("author", ["/user/{}", "/member.php?u={}", "/~{}/"])
@pytest.mark.parametrize("tag", ["p", "h3"])
def test_a_thread_whose_posts_link_to_their_authors_is_no_list(simulation, author, tag):
    names = [f"account{n}" for n in range(6)]
    posts = (f'<{tag}><a href="{author.format(name)}">{name}</a></{tag}><p>{words(name, 20)}' for name in names)
    serve(simulation, {"/thread?id=1": "<title>Parking</title><h1>Parking</h1>" + "".join(posts)})
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, ["/thread?id=1"]) == {"content"}


def test_menus_of_the_same_dishes_are_content_however_long_their_empty_future(simulation):
    def menu(week):
        dishes = random.Random(week).choices(words("dishes", 12).split(), k=10)
        days = "".join(f"<p>Day {day}: {dishes[day]} or {dishes[day + 5]}" for day in range(5))
        links = (f"/menu?week={other}" for other in (max(week - 1, 1), week + 1))
        return html(days if week <= 130 else "No menu yet.", *links, title=f"Week {week}")

    menus = {f"/menu?week={week}": menu(week) for week in range(1, 400)}
    serve(simulation, {"/": html(words("front"), "/menu?week=130"), **menus}, listed=False)
    for _ in range(2):
        simulation.crawl(SITE + "/")
        assert kinds_of(simulation, list(menus)[:130]) == {"content"}
        assert len(simulation.asked) < 300


def test_links_to_single_posts_are_given_up_and_their_threads_are_not(simulation):
    threads = {f"/topic?t={n}": html(words(n), *(f"/topic?p={n}{post}" for post in range(5))) for n in range(10, 40)}
    posts = {f"/topic?p={path[-2:]}{post}": page for path, page in threads.items() for post in range(5)}
    serve(simulation, {"/": html(words("front"), *threads), **threads, **posts}, listed=False)
    for _ in range(3):
        simulation.crawl(SITE + "/")
        assert kinds_of(simulation, threads) == {"content"}
        assert len(simulation.asked) < 65


def test_a_page_is_no_view_of_itself_under_a_query_that_was_met_first(simulation):
    thread = html(words("thread"), "/topic/parking")
    serve(
        simulation, {"/": html(words("front"), "/topic/parking?post=7"), "/topic/parking?post=7": thread}, listed=False
    )
    simulation.routes[SITE + "/topic/parking"] = thread
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, ["/topic/parking"]) == {"content"}


def test_a_form_below_a_page_that_takes_its_title_is_a_tool(simulation):
    titles = {f"/wiki/{words(n, 1)}/": words(n, 3) for n in range(6)}
    pages = {path: html(words(path), path + "files/", title=title) for path, title in titles.items()}
    forms = {path + "files/": html("Nothing is attached.", title=f"Files: {title}") for path, title in titles.items()}
    serve(simulation, {"/": html(words("front"), *pages), **pages, **forms}, listed=False)
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, list(forms)[1:]) == {"tool"}


@pytest.mark.parametrize("message", ["The requested topic does not exist.", "该文章不存在或已被删除！"])
def test_a_page_leaves_whatever_its_site_calls_it_and_an_article_on_the_message_stays(simulation, message):
    serve(simulation, {"/a": html(words("a")), "/help/17": html(message, title="Message seventeen")})
    simulation.crawl(SITE + "/")
    simulation.routes[SITE + "/a"] = html(message, title="Information")
    for _ in range(2):
        simulation.crawl(SITE + "/")
    assert set(select(simulation, "1")) == {"/", "/help/17"}


@pytest.mark.parametrize(
    ("line", "is_change"),
    [
        ("Views: {}", False),
        ("{} views", False),
        ("点击数：{}", False),
        ("The meter reads {}", True),
        ("请访问{}号楼", True),
    ],
)
def test_a_labelled_counter_is_no_change_even_on_one_page(simulation, line, is_change):
    for figure in (17, 18):
        serve(simulation, {"/a": html(f"{words('a')}<p>{line.format(figure)}")})
        simulation.crawl(SITE + "/")
    assert bool(changed(simulation)) is is_change


def test_the_samples_of_a_login_form_do_not_pile_up(simulation):
    forms = dict.fromkeys((f"/reply?post={n}" for n in range(100)), html("<input type=password>", title="Log in"))
    serve(simulation, {"/": in_a_menu(forms), **forms}, listed=False)
    for most_requests in (40, 15, 15):
        simulation.crawl(SITE + "/")
        assert len(simulation.asked) <= most_requests
        assert len(simulation.pages()) == 2


def test_teasers_that_are_picked_at_random_make_no_calendar_a_series_of_menus(simulation):
    def month(number):
        picked = random.Random(number).sample(range(30), 3)
        teasers = "".join(f'<p><a href="/story{n}">{words(n, 3)}</a> {words(~n, 9)}' for n in picked)
        return html(f"No events.{teasers}", f"/cal?m={number + 1}")

    routes = {f"/cal?m={n}": month(n) for n in range(400)} | {f"/story{n}": html(words(n)) for n in range(30)}
    serve(simulation, {"/": html(words("front"), "/cal?m=0"), **routes}, listed=False)
    simulation.crawl(SITE + "/")
    assert len(simulation.asked) < 200


@pytest.mark.parametrize("text", [words, lambda seed, count: chinese(seed, 2 * count)])
@pytest.mark.parametrize(
    ("spell", "title"),
    [
        (lambda name, n: f"/wiki/{name}/{n}/lines", "Version {1} - {0}"),
        (lambda name, n: f"/+show/+{commit((name, n))[:32]}/{name}", "{0}"),
        (lambda name, n: f"/journal/{int(commit((name, n))[:5], 16)}/compare?field=4", "{0}"),
    ],
)
def test_a_short_page_with_other_wording_under_a_number_is_an_earlier_version(simulation, text, spell, title):
    routes, old = {}, {}
    for name in (words(n, 1) for n in range(12)):
        versions = {
            spell(name, n): html(text(name, 20) + text((name, n), 7), title=title.format(name, n)) for n in (1, 2)
        }
        routes[f"/wiki/{name}"] = html(text(name, 20) + text((name, 3), 7), *versions, title=name)
        old |= versions
    serve(simulation, {"/": html(words("front"), *routes), **routes, **old}, listed=False)
    simulation.crawl(SITE + "/")
    assert set(select(simulation, "1", "page_kind = 'content'")) == {"/", *routes}


@pytest.mark.parametrize("spell", [lambda n: f"/notices/{n}", lambda n: f"/notices/{commit(n)}"])
def test_notices_of_one_wording_are_no_versions_of_the_page_that_quotes_them(simulation, spell):
    notices = {spell(n): html(f"{words(n, 2)} {words('form', 40)}", title="Notices") for n in range(12)}
    excerpts = "".join(f"<p>{words(n, 2)} {words('form', 30)} ..." for n in range(12))
    routes = {"/": html(words("front"), "/notices"), "/notices": html(excerpts, *notices, title="Notices")}
    serve(simulation, routes | notices, listed=False)
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, notices) == {"content"}


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Cannot log in", "Since Monday the mail page rejects me, though my account works on the desktop."),
        ("无法登录财务系统", "输入密码后页面一直转圈，换了浏览器也不行，请尽快处理。"),
    ],
)
def test_a_ticket_about_logging_in_is_content_where_every_page_has_a_login_box(simulation, title, text):
    box = "<aside><form>User <input name=u> Password <input type=password></form></aside>"
    routes = {"/issue7": html(text, title=title), "/login": html(text, title=title), "/enter": html("", title=title)}
    routes["/help/login"] = html(text, title=title)
    routes["/"] = html(words("front", 200), *routes)
    serve(simulation, {path: page + box for path, page in routes.items()}, listed=False)
    simulation.crawl(SITE + "/")
    assert set(select(simulation, "1", "page_kind = 'login-form'")) == {"/login", "/enter"}


def test_filters_that_count_their_matches_are_given_up_once_they_are_combined(simulation):
    def shop(lease):
        chosen = sorted(filter(None, lease.url.partition("?")[2].split("&")))
        links = ["/shop?" + "&".join(sorted({*chosen, f"with={facet}"})) for facet in "abcdefghi"]
        return html(f"{int(commit(chosen)[:4], 16)} matches", title="Shop") + menu_of(links)

    serve(simulation, {"/": html(words("front"), "/shop")}, listed=False)
    simulation.routes[SITE + "/*"] = lambda lease: shop(lease) if lease.role == "page" else 404
    simulation.crawl(SITE + "/")
    assert len(simulation.asked) < 70


@pytest.mark.parametrize(("line", "is_change"), [("It is now 09:04:{}Z.", False), ("We open at 9:{}.", True)])
def test_a_time_to_the_second_is_no_change_even_on_one_page(simulation, line, is_change):
    for figure in (15, 45):
        serve(simulation, {"/a": html(f"{words('a')}<p>{line.format(figure)}")})
        simulation.crawl(SITE + "/")
    assert bool(changed(simulation)) is is_change


@pytest.mark.parametrize(
    ("columns", "is_change"),
    [("Replies|Views", False), ("作者|回复/查看", False), ("Room|Seats", True), ("Views|Price", True)],
)
def test_a_column_of_counters_is_no_change(simulation, columns, is_change):
    for visit in (0, 1):
        rows = "".join(f"<tr><td>{words(n, 3)}<td>{n}<td>{3 * n + visit}" for n in range(8))
        serve(simulation, {"/a": html("") + f"<table><tr><th>Topic<th>{columns.replace('|', '<th>')}{rows}</table>"})
        simulation.crawl(SITE + "/")
    assert bool(changed(simulation)) is is_change


def test_a_page_that_gives_way_to_a_denial_under_its_own_title_is_hidden(simulation):
    denial = "You must log in to view this page."
    serve(simulation, {"/pay": html(words("pay")), "/help": html(denial), "/slip": html(words("slip"))})
    simulation.crawl(SITE + "/")
    serve(simulation, {"/pay": html(denial), "/help": html(denial) + " ", "/slip": html(f"{words('slip')}<p>{denial}")})
    simulation.crawl(SITE + "/")
    assert simulation.published() == {SITE + path for path in ("/", "/help", "/slip")}


def test_a_time_stamp_in_every_link_adds_no_record_and_no_change(simulation):
    pages = {f"/p{n}": html(words(n)) for n in range(10)}
    simulation.routes[SITE + "/*"] = lambda lease: pages.get(lease.url.removeprefix(SITE).partition("?")[0], 404)
    for day in range(3):
        serve(simulation, {"/": html(words("front"), *(f"{path}?ts={1790000000 + day}" for path in pages))})
        simulation.crawl(SITE + "/")
        assert len(simulation.pages()) == 11
        assert not (day and changed(simulation))


def test_links_that_are_picked_at_random_are_no_change(simulation):
    for visit in range(4):
        picks = {n: random.Random(f"{visit} {n}").sample(range(12), 3) for n in range(12)}
        links = {n: "".join(f'<li><a href="/p{other}">{words(other, 2)}</a>' for other in picks[n]) for n in picks}
        serve(
            simulation, {f"/p{n}": f"<main>{html(words(~n))}<h2>See also</h2><ul>{links[n]}</ul></main>" for n in links}
        )
        simulation.crawl(SITE + "/")
        assert not (visit and changed(simulation))


def test_a_form_with_its_pages_text_on_one_line_is_a_tool_however_long_its_help(simulation):
    def page(n):
        return f"{words(n, 15)}<p>{words(~n, 15)}"

    forms = serve_with_views(simulation, page, lambda n: f"# {page(n).replace('<p>', ' ')}<p>{words('help', 60)}")
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, forms[2:]) <= {"tool", None}


def test_a_revision_that_has_since_been_rewritten_is_known_by_its_heading(simulation):
    head = "<title>Leave</title><h1>Leave</h1>"
    serve(simulation, {"/leave": head + words("now"), "/leave?rev=1": head + words("then")})
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, ["/leave?rev=1"]) == {"history"}


@pytest.mark.parametrize("spell", ["/orders/{}", "/orders?key={}"])
def test_records_that_show_their_hash_under_their_lists_title_are_no_revisions(simulation, spell):
    orders = {spell.format(commit(n)): html(f"Order {commit(n)}<p>{words(n, 9)}", title="Orders") for n in range(20)}
    routes = {"/": html(words("front"), "/orders"), "/orders": html(words("list"), *orders, title="Orders")}
    serve(simulation, routes | orders, listed=False)
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, orders) == {"content"}


@pytest.mark.parametrize(
    ("line", "is_change"),
    [("« Previous | 3 of 10 | Next »", False), ("上一页 3/10 下一页", False), ("Previous owner: 3, next door", True)],
)
def test_a_pager_that_comes_and_goes_is_no_change(simulation, line, is_change):
    for extra in ("", line):
        serve(simulation, {"/a": html(f"{words('a')}<p>{extra}")})
        simulation.crawl(SITE + "/")
    assert bool(changed(simulation)) is is_change


def test_a_message_that_its_issue_shows_in_full_is_a_tool(simulation):
    issues = {f"/issue{n}": html(words(n), f"/msg{n}", title=words(-n, 2)) for n in range(1, 9)}
    messages = {f"/msg{n}": html(f"{words(n)}<p>Linked to issue{n}", title=f"Message {n}") for n in range(1, 9)}
    serve(simulation, {"/": html(words("front"), *issues), **issues, **messages}, listed=False)
    simulation.crawl(SITE + "/")
    assert kinds_of(simulation, issues) == {"content"}
    assert kinds_of(simulation, list(messages)[1:]) == {"tool"}
