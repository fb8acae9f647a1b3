"""OpenID Connect, against npm's oidc-provider and in Chromium."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import KeySet, OctKey, RSAKey
from playwright.sync_api import expect

from intranet_crawler.config.sign_in import parse_sign_in
from intranet_crawler.web.sign_in.people import UnavailableError
from intranet_crawler.web.sign_in.provider import Provider
from tests.support.product import PROJECT, wait_for
from tests.support.programs import lacking, require
from tests.support.serving import free_port, running
from tests.web.sign_in.serving import FINANCE, HR, PUBLIC

SCRIPT = PROJECT / "tests/support/oidc/provider.js"
SECRET = "a secret: with + and %"


@pytest.fixture(scope="module")
def running_provider(office, tmp_path_factory):
    node = require("node", "nodejs npm")
    if not (SCRIPT.parent / "node_modules").exists():
        lacking("oidc-provider is not installed: run npm ci in tests/support/oidc")
    folder = tmp_path_factory.mktemp("provider")
    (folder / "secret").write_text(SECRET)
    our_port, its_port = free_port(), free_port()
    issuer = f"https://127.0.0.2:{its_port}"  # another site, as a browser's cookies see it
    client = {
        "client_id": "search",
        "client_secret": SECRET,
        "redirect_uris": [f"https://127.0.0.1:{our_port}/sign-in"],
        "grant_types": ["authorization_code", "refresh_token"],
    }
    files = {"accounts": str(folder / "accounts.json"), "certificate": str(office.certificate)}
    (folder / "settings.json").write_text(json.dumps({"issuer": issuer, "clients": [client], **files}))
    sign_in = {
        "oidc": issuer,
        "client_id": "search",
        "client_secret_file": str(folder / "secret"),
        "ca_file": str(office.ca_file),
        "admins": ["search-admins"],
    }

    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.2", its_port)) == 0

    def set_accounts(**accounts):
        (folder / "accounts.json").write_text(json.dumps(accounts))

    with running(node, SCRIPT, folder / "settings.json"):
        wait_for(answers, "the provider")
        yield SimpleNamespace(sign_in=sign_in, our_port=our_port, set_accounts=set_accounts)


@pytest.fixture
def provider(running_provider):
    running_provider.set_accounts(bob={"name": "Bob <b>", "groups": ["hr"], "realm": {"roles": "finance"}})
    return running_provider


@pytest.fixture
def start_pages(start, provider):
    return lambda **changes: start(provider.sign_in | changes, port=provider.our_port)


def way_back(visitor, page="sign-in"):
    """Signs bob in at the provider, and gives the URL with which it sends him back."""
    url = visitor.get(page).url + "?login=bob"
    while not url.startswith(visitor.url):
        url = visitor.get(url, allow_redirects=False).next.url
    return url


def test_in_a_browser_from_a_search_to_a_token_and_out(start_pages, provider, tab, wait):
    client = start_pages(required=True)
    tab.goto(client().url + "search?q=notice")
    assert "notice" not in tab.url
    tab.locator("[name=login]").fill("bob")
    tab.keyboard.press("Enter")
    expect(tab).to_have_url(client().url + "search?q=notice")
    expect(tab.locator(".who")).to_have_text("Bob <b>")
    assert set(tab.locator(".results h2").all_inner_texts()) == HR

    provider.set_accounts(bob={"groups": ["finance", "search-admins"]})
    wait(minutes=5)
    tab.reload()
    assert set(tab.locator(".results h2").all_inner_texts()) == FINANCE
    expect(tab.get_by_role("link", name="Servers")).to_be_visible()

    tab.get_by_role("link", name="Tokens").click()
    tab.get_by_role("link", name="Allow offline access").click()
    tab.get_by_label("Name").fill("script")
    tab.get_by_role("button", name="Make a token").click()
    program = client(token=tab.locator(".to-copy").inner_text())
    tab.get_by_role("button", name="Sign out").click()
    expect(tab.locator("h1")).to_have_text("You have signed out.")
    provider.set_accounts(bob={"groups": ["hr"]})
    wait(minutes=5)
    assert program.finds() == HR


def test_the_way_back_works_once_and_only_in_the_browser_that_set_out(start_pages):
    client = start_pages()
    bob, other = client(), client()
    url = way_back(bob)
    own_state = parse_qs(urlsplit(other.get("sign-in", allow_redirects=False).next.url).query)["state"]
    assert other.get(url).status_code == 403
    assert other.get("sign-in", params=parse_qs(urlsplit(url).query) | {"state": own_state}).status_code == 403
    assert other.finds() == PUBLIC
    assert (bob.get(url).status_code, bob.finds(), bob.get(url).status_code) == (200, HR, 403)


def test_cancelling_at_the_provider(start_pages):
    visitor = start_pages()()
    assert "You were not signed in." in visitor.get(visitor.get("sign-in").url + "?cancel").text


def test_the_claim_may_be_nested_and_need_a_scope(start_pages):
    bob = start_pages(groups_claim="realm.roles", scopes=["roles"])()
    bob.get(way_back(bob))
    assert bob.finds() == FINANCE


def test_a_refresh_token_is_used_once_however_many_ask(start, start_pages, provider, wait):
    clients = [start_pages(), start(provider.sign_in)]
    bob = clients[0]()
    bob.get(way_back(bob, "sign-in?consent=1"))
    token = bob.make_token()
    for _ in range(2):
        wait(minutes=5)
        with ThreadPoolExecutor(6) as threads:
            assert list(threads.map(lambda client: client(token=token).finds(), clients * 3)) == [HR] * 6


@pytest.mark.parametrize("page", ["sign-in", "sign-in?consent=1"])
def test_someone_whom_the_provider_has_dropped_is_sent_there_once(start_pages, provider, wait, page):
    bob = start_pages()()
    bob.get(way_back(bob, page))
    provider.set_accounts()
    wait(minutes=5)
    assert bob.finds() == PUBLIC
    assert [bob.get("search?q=notice", allow_redirects=False).status_code for _ in range(2)] == [303, 200]


def test_a_provider_that_is_down_closes(start, start_pages, provider, wait):
    bob = start_pages()()
    bob.get(way_back(bob))
    bob.url = start(provider.sign_in | {"oidc": f"https://127.0.0.2:{free_port()}"})().url
    wait(minutes=5)
    assert (bob.finds(), bob.get("sign-in").status_code) == (503, 503)


def test_a_wrong_secret_and_an_unknown_authority_are_named(start_pages, provider, monkeypatch, caplog):
    monkeypatch.setenv("OUTDATED", "outdated")
    bob = start_pages(client_secret_file=None, client_secret_env="OUTDATED")()
    assert bob.get(way_back(bob)).status_code == 503 and "check client_id and its secret" in caplog.text
    with pytest.raises(UnavailableError, match="certificate is not trusted"):
        Provider(parse_sign_in(provider.sign_in | {"ca_file": None})).check()


def test_an_id_token_must_be_the_providers_and_for_us_and_current(provider, monkeypatch):
    key, strangers_key = RSAKey.generate_key(2048), RSAKey.generate_key(2048)
    ours = Provider(parse_sign_in(provider.sign_in))
    monkeypatch.setattr(ours, "_keys", lambda: KeySet([key]))
    good = {"iss": provider.sign_in["oidc"], "aud": "search", "sub": "bob", "exp": int(time.time()) + 60}
    assert ours._verified(jwt.encode({"alg": "RS256"}, good, key)) == good
    faults = [{"iss": "https://127.0.0.9"}, {"aud": "other"}, {"azp": "other"}, {"exp": 1}, {"sub": None}]
    bad = [jwt.encode({"alg": "RS256"}, good | fault, key) for fault in faults]
    bad.append(jwt.encode({"alg": "RS256"}, good, strangers_key))
    bad.append(jwt.encode({"alg": "HS256"}, good, OctKey.import_key(SECRET)))
    unsigned = "eyJhbGciOiJub25lIn0." + bad[-1].split(".")[1] + "."
    for token in [*bad, unsigned, ""]:
        with pytest.raises(UnavailableError, match="ID token is not valid"):
            ours._verified(token)
