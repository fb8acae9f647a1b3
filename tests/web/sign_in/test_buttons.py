"""The admins' buttons, in a browser and against forged requests."""

import json
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from intranet_crawler.store.database import editing
from intranet_crawler.store.removal import removals, remove, undo
from intranet_crawler.store.reports.status import status
from tests.support.directories import PASSWORD
from tests.support.product import wait_for
from tests.support.site import html
from tests.web.campus import Pages
from tests.web.sign_in.serving import Client

ADMIN, VIEWER = "dave", "bob"


@pytest.fixture
def wiki(product, serve, openldap):
    """A crawled site, with no crawl running, and `serve` on it."""
    routes = {path: html(title=path, text=f"Notice {path}") for path in ("/lift", "/hr/pay", "/hr/leave")}
    site = serve({**routes, "/": html(*routes, title="Wiki")})
    product.crawl(site)
    site.hits.clear()
    return SimpleNamespace(site=site, url=Pages(product, "-s", f"INTRANET_SIGN_IN={json.dumps(openldap.sign_in)}").url)


def sign_in(tab, wiki, name):
    tab.goto(wiki.url + "sign-in")
    tab.locator("[name=user]").fill(name)
    tab.locator("[name=password]").fill(PASSWORD)
    tab.keyboard.press("Enter")
    expect(tab.locator(".who")).to_be_visible(timeout=30_000)


def test_an_admin_recrawls_and_removes(product, wiki, tab):
    site = wiki.site
    sign_in(tab, wiki, ADMIN)
    site.routes["/lift"] = html(title="Mended")
    tab.goto(f"{wiki.url}why?url={site.url}/lift")
    tab.get_by_role("button", name="Recrawl this page").click()
    expect(tab.locator("h1")).to_have_text("Recrawl requested")
    wait_for(lambda: not product.read(status)["recrawls"], "the recrawl")
    assert (site.paths, product.pages()[site.url + "/lift"]["title"]) == (["/lift"], "Mended")

    tab.goto(f"{wiki.url}remove?url={site.url}/list%3Fa=1%26b=2")
    expect(tab.locator("main code")).to_have_text(f"intranet-crawler remove --undo '{site.url}/list?a=1&b=2'")

    tab.goto(f"{wiki.url}why?url={site.url}/hr/")
    tab.get_by_role("link", name="Remove").click()
    expect(tab.locator("h1")).to_have_text("Remove 2 pages?")
    assert len(product.pages()) == 4
    tab.get_by_role("button", name="Remove").click()
    expect(tab.locator("h1")).to_have_text("Removed 2 pages")
    tab.goto(wiki.url + "search?q=notice")
    expect(tab.locator(".results h2")).to_have_count(0)

    site.hits.clear()
    tab.goto(f"{wiki.url}site?url={site.url}")
    tab.get_by_role("button", name="Crawl this site now").click()
    expect(tab.locator("h1")).to_have_text("Recrawl requested")
    wait_for(lambda: not product.read(status)["recrawls"], "the site's recrawl")
    assert sorted(site.paths) == ["/", "/lift"]


def test_nobody_else_can_press_them(product, wiki, browser, office):
    fields = {"url": wiki.site.url + "/lift"}
    tab = browser.new_page()
    sign_in(tab, wiki, VIEWER)
    assert tab.goto(f"{wiki.url}remove?url={fields['url']}").status == 403
    expect(tab.locator("h1")).to_have_text("Only an administrator who has signed in can do that.")
    own_token = {"form_token": tab.locator("[name=form_token]").input_value()}
    post = "([url, fields]) => fetch(url, {method: 'POST', body: new URLSearchParams(fields)}).then(r => r.status)"
    assert [tab.evaluate(post, [path, fields | own_token]) for path in ("recrawl", "remove")] == [403, 403]
    tab.close()

    admin, guest = Client(office, wiki.url), Client(office, wiki.url)
    admin.sign_in(ADMIN)
    program = Client(office, wiki.url, admin.make_token())
    genuine = fields | {"form_token": admin.hidden_fields("tokens")["form_token"]}
    for path in ("recrawl", "remove"):
        refused = [
            guest.post(path, data=guest.hidden_fields("sign-in") | fields),
            program.post(path, data=genuine),
            admin.post(path, data=fields),
            admin.post(path, data=fields | own_token),
            admin.post(path, data=genuine, headers={"Sec-Fetch-Site": "same-site"}),
        ]
        assert [response.status_code for response in refused] == [403] * 5
        admin.get(path, params=genuine)
        assert admin.post(path, data=genuine | {"url": "<b>"}).status_code == 400
    assert "out of scope" in admin.post("recrawl", data=genuine | {"url": "http://127.0.0.99/"}).text
    assert (product.read(status)["recrawls"], product.read(removals), wiki.site.hits) == ([], [], [])


def test_why_offers_only_the_buttons_that_would_work(product, wiki, office):
    admin = Client(office, wiki.url)
    admin.sign_in(ADMIN)

    def buttons(url):
        page = admin.get("why", params={"url": url}).text
        return [label for label in ("Recrawl this page", "Recrawl what is below", "Remove…") if label in page]

    url = wiki.site.url
    with editing(product.store) as db:
        remove(db, url + "/hr/")
        remove(db, "lift$", is_regex=True)
    assert [buttons(url + path) for path in ("/hr/pay", "/hr/unseen", "/lift")] == [[], [], []]
    assert buttons("http://127.0.0.99/") == ["Remove…"]
    with editing(product.store) as db:
        undo(db, url + "/hr/")
    assert len(buttons(url + "/hr/pay")) == 3


def test_without_sign_in_there_are_no_buttons(campus):
    assert "<button>Recrawl" not in campus.pages.get("/why", url=campus.wiki.url)
    assert {campus.pages.request(path, "POST").status for path in ("/recrawl", "/remove")} == {405}
