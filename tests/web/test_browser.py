"""The pages in Chromium."""

from contextlib import closing
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.commands.stores import LAB, WIKI, Store
from tests.support.site import binary_tree
from tests.web.campus import MARKUP, NOTICES, Pages


def test_search_by_keyboard_alone(campus, tab):
    campus.wiki.routes["/favicon.ico"] = ""  # or the browser complains when it gets there
    tab.goto(campus.pages.url)
    expect(tab.get_by_role("combobox")).to_be_focused()
    tab.keyboard.type("claiming")
    tab.keyboard.press("Enter")
    expect(tab.locator(".snippet mark")).to_have_text("claim")
    tab.keyboard.press("Tab")
    expect(tab.get_by_role("link", name="Skip to content")).to_be_in_viewport()
    for key in ("Enter", *["Tab"] * 5, "Enter"):
        tab.keyboard.press(key)
    expect(tab).to_have_url(campus.wiki.url + "/expenses")


def test_a_title_is_completed_and_back_restores_the_earlier_query(campus, tab):
    tab.goto(campus.pages.url + "search?q=notice")
    box = tab.get_by_role("combobox")
    box.fill("expe")
    expect(tab.get_by_role("option")).to_have_text(["Expenses"])
    box.press("ArrowDown")
    box.press("Enter")
    expect(tab).to_have_url(campus.pages.url + "search?q=Expenses")
    tab.go_back()
    expect(box).to_have_value("notice")


def test_a_correction_has_a_way_back(campus, tab):
    tab.goto(campus.pages.url + "search?q=expneses")
    expect(tab.locator(".corrected strong")).to_have_text("expenses")
    tab.get_by_role("link", name="expneses").click()
    expect(tab.locator("h1")).to_have_text("No page matches")


def test_filters_and_paging_keep_each_other(campus, tab):
    tab.goto(campus.pages.url + "search?q=notice")
    tab.locator("summary", has_text="Any site").click()
    tab.get_by_role("navigation", name="Filters").get_by_role("link", name=campus.wiki.target).click()
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator("h1")).to_have_text(f"{NOTICES + 1} results, page 2")
    tab.locator("summary", has_text="Any type").click()
    tab.get_by_role("link", name="Text 1").click()
    expect(tab.locator(".results .url")).to_have_text([campus.wiki.url + "/notice.txt"])


def test_crawled_markup_is_shown_as_text(campus, tab):
    tab.goto(campus.pages.url + "search?q=needle")
    expect(tab.locator(".results h2")).to_have_text(MARKUP)
    expect(tab.locator("main img, main script")).to_have_count(0)


def test_from_the_address_map_to_a_site_and_to_why(campus, tab):
    tab.goto(campus.pages.url + "servers")
    expect(tab.locator(".block figcaption a")).to_have_text(["127.0.0.0/24", "127.0.1.0/24"])
    tab.locator(".block rect").first.click()
    expect(tab.locator("h1")).to_have_text("Wiki")
    expect(tab.locator("#broken tbody td")).to_contain_text([MARKUP, "404", campus.wiki.url + "/odd"])
    tab.locator("#skipped summary", has_text="robots").click()
    tab.get_by_role("link", name="/private/plans").click()
    expect(tab.locator(".verdict")).to_contain_text("Disallow: /private/")
    expect(tab.locator(".path li")).to_have_text([campus.wiki.url + "/", campus.wiki.url + "/private/plans"])


def test_a_sites_list_is_paged_in_place_and_downloaded(campus, tab):
    tab.goto(campus.pages.url + "site?url=" + quote(campus.wiki.url))
    tab.locator("#changes summary").click()
    tab.locator("#changes").get_by_role("link", name="Next").click()
    expect(tab.locator("#changes li")).to_have_count(NOTICES + 4 - 25)
    expect(tab.locator("#changes li").first).to_be_in_viewport()
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download as CSV: Broken links").click()
    assert download.value.suggested_filename == f"broken-127.0.0.2_{campus.wiki.port}.csv"
    assert download.value.path().read_text().startswith("\ufeffurl,status,referrer,text")


def test_a_chip_and_a_typed_filter_both_hold_and_the_chip_is_in_view_on_a_phone(campus, tab):
    tab.set_viewport_size({"width": 320, "height": 568})
    tab.goto(campus.pages.url + "servers?show=certificate")
    chosen = tab.locator(".chips [aria-current]")
    expect(chosen).to_be_in_viewport(ratio=1)
    tab.get_by_role("link", name="New").click()
    tab.get_by_role("searchbox").fill("library")
    tab.keyboard.press("Enter")
    expect(tab.locator("td.lead a")).to_have_text([campus.library.url])
    expect(chosen).to_have_text("New 1")


def test_from_waiting_urls_to_a_missing_server_and_a_redirect_to_nowhere(product, tab):
    with closing(Store(product.store)) as store:
        store.page(LAB + "/", LAB + "/old", LAB + "/a")
        store.url(LAB + "/old", state="fetched", reason="redirect", status=301, target=LAB + "/lost")
        store.fail(LAB + "/lost", 404)
        store.server(LAB, state="asleep", problem="connection refused", problem_kind="unreachable")
    tab.goto(Pages(product).url + "status")
    tab.get_by_role("link", name="1 waiting").click()
    tab.locator("#waiting").get_by_role("link", name=LAB).click()
    expect(tab.locator(".notice").first).to_contain_text("Missing since 20")
    tab.locator("#broken").get_by_role("link", name="/old").click()
    expect(tab.locator(".verdict .tag")).to_have_text(["redirect", "failed", "http-404"])
    expect(tab.locator(".verdict .fetched")).to_have_count(0)


def test_every_page_fits_a_small_phone_and_loads_nothing_from_elsewhere(campus, tab):
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    tab.set_viewport_size({"width": 320, "height": 640})
    odd = quote(campus.wiki.url + "/odd")
    for path in ("", "search?q=notice", "search?q=needle", "servers", "status", f"site?url={odd}", f"why?url={odd}"):
        tab.goto(campus.pages.url + path)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 320, path
    assert all(url.startswith(campus.pages.url) for url in requested)


@pytest.mark.parametrize(("scheme", "is_light"), [("light", True), ("dark", False)])
def test_it_follows_the_colour_scheme(campus, tab, scheme, is_light):
    tab.emulate_media(color_scheme=scheme)
    tab.goto(campus.pages.url)
    red = int(tab.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"))
    assert (red > 128) == is_light


def test_status_follows_a_crawl_and_says_when_it_has_lost_touch(product, serve, tab):
    site = serve(binary_tree(3))
    product.crawl(site)
    pages = Pages(product)
    tab.goto(pages.url + "status")
    stored = tab.locator(".figures dd").first
    expect(stored).to_have_text("3")
    site.routes.update(binary_tree(7))
    product.crawl(site)
    expect(stored).to_have_text("7", timeout=60_000)
    pages.run.kill_group()
    expect(tab.get_by_role("status")).to_be_visible(timeout=60_000)


def test_status_shows_a_kill_while_a_link_keeps_the_focus(product, tab):
    with closing(Store(product.store)) as store:
        store.server(WIKI, login_refused=1)
        store.set_pass(running=1, ended_at=None)
        tab.goto(Pages(product).url + "status")
        link = tab.locator("#live a").first
        link.focus()
        expect(tab.locator("h2 .tag")).to_have_text("running")
    expect(tab.locator("h2 .tag")).to_have_text("stopped early", timeout=60_000)
    expect(link).to_be_focused()
