"""Signing in with a password, and what a session or a token is worth afterwards."""

import stat
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network
from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from intranet_crawler.web.sign_in.browsers import own_page
from intranet_crawler.web.visitors import Proxy
from tests.support.directories import LOCKOUT_THRESHOLD, PASSWORD
from tests.support.serving import free_port
from tests.web.sign_in.serving import FINANCE, HR, PUBLIC

INVENTORY = ["servers", "site", "why", "status"]


@pytest.fixture
def client(start, openldap):
    return start(openldap.sign_in)


def signed_in(client, name):
    visitor = client()
    assert visitor.sign_in(name).status_code == 303
    return visitor


def member_of_hr(server, name):
    server.add_person(name)
    server.change("hr", "add", member=server.dn(name))
    return name


def test_each_finds_the_pages_of_their_groups(start, server):
    client = start(server.sign_in)
    visitors = client(), signed_in(client, "bob"), signed_in(client, "carol")
    assert [each.finds() for each in visitors] == [PUBLIC, HR, FINANCE]


@pytest.mark.parametrize("page", ["", "search?q=rises+cuts+-notice"])
def test_a_guest_is_told_that_signing_in_finds_more(client, page):
    invitation = "Sign in to find everything that you may open"
    assert [invitation in each.get(page).text for each in (client(), signed_in(client, "dave"))] == [True, False]


def test_only_its_owner_is_told_that_a_password_has_to_be_changed(start, domain):
    domain.add_person("newcomer", pwdLastSet=0)
    visitor = start(domain.sign_in)()
    assert "The name or the password is wrong." in visitor.sign_in("newcomer", "a guess").text
    assert "Your password has to be changed." in visitor.sign_in("newcomer").text
    assert visitor.finds() == PUBLIC


@pytest.mark.parametrize(("user", "password"), [("dave", ""), ("dave", "\0"), ("da*", PASSWORD), ("", PASSWORD)])
def test_a_failure_says_no_more_than_that(client, user, password):
    visitor = client()
    assert "The name or the password is wrong." in visitor.sign_in(user, password).text
    assert visitor.finds() == PUBLIC


def test_the_cookie_is_secure_and_new_and_no_secret_is_stored(client, tmp_path):
    visitor = signed_in(client, "bob")
    first = visitor.cookies["__Host-intranet_session"]
    token = visitor.make_token()
    response = visitor.sign_in("bob")
    cookie = next(each for each in response.raw.headers.getlist("Set-Cookie") if "session" in each)
    assert set(cookie.split("; ")[1:]) == {"HttpOnly", "Path=/", "SameSite=Lax", "Secure"}
    assert "Salaries" not in client().get("search?q=notice", cookies={"__Host-intranet_session": first}).text
    assert visitor.get("search?q=notice").headers["Cache-Control"] == "no-store"
    stored = tmp_path / "sign-in.db"
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    secrets = visitor.cookies["__Host-intranet_session"], token, PASSWORD
    assert [secret for secret in secrets if secret.encode() in stored.read_bytes()] == []


def test_signing_out_ends_a_copy_of_the_cookie_too(client):
    visitor, copy = signed_in(client, "bob"), client()
    copy.cookies.update(visitor.cookies)
    visitor.get("sign-out")
    assert copy.finds() == HR
    visitor.submit("sign-out")
    assert (visitor.finds(), copy.finds()) == (PUBLIC, PUBLIC)


@pytest.mark.parametrize("page", ["sign-in", "sign-out", "tokens"])
def test_a_forged_form_does_nothing(client, page):
    victim = signed_in(client, "bob")
    fields = {"user": "carol", "password": PASSWORD, "label": "forged"}
    others = signed_in(client, "carol").hidden_fields(page)
    responses = [
        victim.post(page, data=fields),
        victim.post(page, data=fields | others),
        victim.post(page, data=fields | victim.hidden_fields(page), headers={"Sec-Fetch-Site": "same-site"}),
        victim.post(page, data=b"\xff", headers={"Content-Type": "application/x-www-form-urlencoded"}),
    ]
    assert [response.status_code for response in responses] == [403] * 4
    assert victim.finds() == HR and "forged" not in victim.get("tokens").text


@pytest.mark.parametrize(
    ("wanted", "location"),
    [("search?q=a%20b", "./search?q=a%20b"), ("/servers", "./servers"), ("//127.0.0.9/", "./"), ("sign-out", "./")],
)
def test_sign_in_leads_back_to_the_page(client, wanted, location):
    assert client().sign_in("bob", next=wanted).headers["Location"] == location


@given(st.lists(st.sampled_from(["/", "\\", "..", "a", "a.b", "https:", "?", "@", "\r\n", "\t", "%2f", "é"])))
@settings(derandomize=True)
def test_it_never_leads_out_of_our_pages(pieces):
    page = own_page("".join(pieces))
    assert urljoin("https://127.0.0.1/find/sign-in", page).startswith("https://127.0.0.1/find/")
    assert page.isascii() and page.isprintable()


@pytest.mark.parametrize("inventory", [None, True])
def test_admins_alone_see_the_inventory(start, openldap, inventory):
    client = start(openldap.sign_in | {"admins": ["Search-Admins"]}, inventory=inventory)
    admin = signed_in(client, "dave")
    assert "127.0.0.2" in admin.get("servers").text and 'href="./servers"' in admin.get("").text
    for other in signed_in(client, "bob"), client(token=admin.make_token()):
        assert [other.get(page).status_code for page in INVENTORY] == [404] * 4
        assert 'href="./servers"' not in other.get("").text
    assert admin.finds() == FINANCE


@pytest.mark.parametrize("page", [*INVENTORY, "servers.csv", "site?url=http://127.0.0.99", "remove?url=http://a/"])
def test_a_guest_is_sent_to_sign_in_from_an_admins_page_and_then_back(start, openldap, page):
    visitor = start(openldap.sign_in)()
    refused = visitor.get(page, allow_redirects=False)
    assert (refused.status_code, refused.text) == (303, "")
    assert 'href="./servers"' not in visitor.get("").text
    welcome = visitor.submit(refused.headers["Location"], user="dave", password=PASSWORD)
    assert welcome.headers["Location"] == f"./{page}"


def test_no_inventory_holds_for_admins_too(start, openldap):
    client = start(openldap.sign_in, inventory=False)
    assert [each.get("servers").status_code for each in (client(), signed_in(client, "dave"))] == [404, 404]


def test_required_leaves_a_guest_nothing(start, openldap):
    guest = start(openldap.sign_in | {"required": True})()
    assert guest.get("search?q=notice").url == guest.url + "sign-in?next=search%3Fq%3Dnotice"
    assert (guest.finds(), guest.get("api/complete?q=can").status_code) == (401, 401)
    assert guest.get("opensearch.xml", allow_redirects=False).status_code == 200


def test_groups_are_looked_up_again_and_a_session_ends(start, server, wait):
    visitor = signed_in(start(server.sign_in), member_of_hr(server, "mover"))
    server.change("hr", "delete", member=server.dn("mover"))
    server.change("finance", "add", member=server.dn("mover"))
    assert visitor.finds() == HR
    wait(minutes=5)
    assert visitor.finds() == FINANCE
    wait(minutes=12 * 60)
    assert visitor.finds() == PUBLIC


def test_disabling_an_account_ends_its_sessions_and_tokens_for_good(client, openldap, wait):
    visitor = signed_in(client, member_of_hr(openldap, "dismissed"))
    program = client(token=visitor.make_token())
    openldap.disable("dismissed")
    wait(minutes=5)
    assert visitor.finds() == PUBLIC
    openldap.change("dismissed", "delete", pwdAccountLockedTime="000001010000Z")
    wait(minutes=5)
    assert (visitor.finds(), program.finds()) == (PUBLIC, 401)


def test_a_directory_that_is_down_closes(client, start, openldap, wait):
    admin = signed_in(client, "dave")
    cut_off = start(openldap.sign_in | {"ldap": f"ldaps://127.0.0.1:{free_port()}"})
    program, visitor = cut_off(token=admin.make_token()), cut_off()
    visitor.cookies.update(admin.cookies)
    assert (visitor.finds(), program.finds()) == (FINANCE, FINANCE)
    wait(minutes=5)
    page = visitor.get("search?q=notice").text
    assert "Canteen" in page and "Budget" not in page and "only public pages" in page
    assert (visitor.finds(), program.finds(), visitor.get("servers").status_code) == (503, 503, 503)
    assert (cut_off().sign_in("bob").status_code, cut_off().finds()) == (503, PUBLIC)
    assert admin.finds() == FINANCE  # the session has outlasted it


def test_a_token_searches_as_its_maker_until_it_is_revoked_or_expires(client, wait):
    bob, carol = signed_in(client, "bob"), signed_in(client, "carol")
    first, second = (client(token=bob.make_token(label)) for label in ("first", "second"))
    carol.submit("tokens", revoke="first")
    assert (first.finds(), first.get("tokens").status_code) == (HR, 403)
    assert client(token=bob.cookies["__Host-intranet_session"]).finds() == 401
    bob.submit("tokens", revoke="first")
    bob.submit("sign-out")
    wait(minutes=29 * 24 * 60)
    assert (first.finds(), second.finds()) == (401, HR)
    wait(minutes=24 * 60)
    assert second.finds() == 401


@pytest.mark.parametrize(("label", "error"), [("taken", "already have"), (" ", "a name of"), ("x" * 61, "a name of")])
def test_a_token_needs_a_name_of_its_own(client, label, error):
    bob = signed_in(client, "bob")
    bob.make_token("taken")
    response = bob.submit("tokens", label=label)
    assert response.status_code == 400 and error in response.text


def test_guesses_at_two_servers_at_once_and_under_every_name_lock_no_account(start, server):
    server.add_person("target")
    clients = [start(server.sign_in), start(server.sign_in)]
    names = ["target", "TARGET", "CORP\\target", "target@corp.example"] * 2
    with ThreadPoolExecutor(len(names)) as threads:
        tries = threads.map(lambda at: clients[at % 2]().sign_in(names[at], f"guess {at}"), range(len(names)))
        assert sorted(each.status_code for each in tries) == [403] * 2 + [429] * 6
    assert 0 < server.failures("target") < LOCKOUT_THRESHOLD
    assert clients[0]().sign_in("target").status_code == 429
    assert signed_in(clients[0], "bob").finds() == HR


def test_failures_elsewhere_count_and_the_pause_lasts_as_long_as_the_directory_remembers(start, server, wait):
    server.add_person("typist")
    assert not server.accepts("typist", "mistyped")
    visitor = start(server.sign_in)()
    assert [visitor.sign_in("typist", "guess").status_code for _ in range(2)] == [403, 429]
    wait(minutes=29)
    assert visitor.sign_in("typist").status_code == 429
    wait(minutes=3)
    assert visitor.sign_in("typist").status_code == 303


def test_a_name_that_nobody_has_is_paused_like_any_other(client):
    tries = [client().sign_in(name, "guess") for name in ("ghost", "Ghost", "CORP\\ghost")]
    assert [each.status_code for each in tries] == [403, 403, 429]


@pytest.mark.parametrize("name", ["carol", "ghost"])
def test_tries_under_another_domain_do_not_tell_whether_a_name_exists(client, name):
    tries = [client().sign_in(each, "guess") for each in (f"OTHER\\{name}", f"{name}@other.example", name)]
    assert [each.status_code for each in tries] == [403, 403, 429]


def test_one_address_cannot_try_every_account(start, openldap, wait):
    client = start(openldap.sign_in, proxy=Proxy(None, (ip_network("127.0.0.1"),)))
    sprayer, colleague = client(), client()
    colleague.headers["X-Forwarded-For"] = "127.0.0.8"
    statuses = []
    for number in range(21):
        sprayer.headers["X-Forwarded-For"] = f"127.0.1.{number}, 127.0.0.9"  # the first is the sprayer's own word
        statuses.append(sprayer.sign_in(f"user{number}").status_code)
    assert statuses == [403] * 20 + [429]
    assert (sprayer.sign_in("bob").status_code, colleague.sign_in("bob").status_code) == (429, 303)
    wait(minutes=5)
    assert sprayer.sign_in("bob").status_code == 303


def test_behind_a_proxy_the_cookies_are_secure_and_plain_http_gets_no_form(start, openldap):
    visitor = start(openldap.sign_in, tls=False)()
    assert "Secure" in visitor.get("sign-in", headers={"X-Forwarded-Proto": "https"}).headers["Set-Cookie"]
    assert "needs HTTPS" in visitor.get("sign-in", headers={"X-Forwarded-Proto": "http"}).text
    assert (visitor.sign_in("bob").status_code, visitor.finds()) == (303, HR)  # on this machine


def test_a_groups_header_still_counts_for_those_without_a_session(start, openldap):
    visitor = start(openldap.sign_in | {"required": True}, proxy=Proxy("X-Groups"))()
    visitor.headers["X-Groups"] = "CN=hr,DC=corp; CN=search-admins,DC=corp"
    assert (visitor.finds(), visitor.get("servers", allow_redirects=False).status_code) == (HR, 303)


def test_in_a_browser_in_chinese(client, tab):
    tab.set_extra_http_headers({"Accept-Language": "zh-CN"})
    tab.goto(client().url + "search?q=notice")
    tab.get_by_role("link", name="登录").click()
    tab.get_by_label("用户名").fill("CORP\\bob")
    tab.get_by_label("密码").fill(PASSWORD)
    tab.keyboard.press("Enter")
    expect(tab.get_by_title("当前用户：bob")).to_be_visible()
    assert set(tab.locator(".results h2").all_inner_texts()) == HR
    tab.get_by_role("button", name="退出登录").click()
    expect(tab.locator("h1")).to_have_text("您已退出登录。")
