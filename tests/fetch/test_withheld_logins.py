from pathlib import Path

import pytest

from intranet_crawler.states import RefusedError
from tests.fetch.lab import WIKI, redirect, reply
from tests.support.site import Reply

PASSWORD = {"user": "indexer", "password_env": "WIKI_PASSWORD"}
LOGINS = {
    "any": PASSWORD,
    **{auth: PASSWORD | {"auth": auth} for auth in ("basic", "digest", "ntlm", "negotiate", "form")},
    "header": {"auth": "header", "password_env": "WIKI_PASSWORD"},
    "cookies": {"auth": "cookies", "cookie_file": "cookies.txt"},
}
CHALLENGE = reply(status=401, www_authenticate='NTLM, Negotiate, Digest realm="a", nonce="n", Basic realm="a"')
FORM = "<form method=post action=/login><input name=user><input type=password name=pw></form>"


@pytest.fixture(autouse=True)
def cookie_file(lab):
    Path("cookies.txt").write_text(f"{WIKI}\tFALSE\t/\tFALSE\t0\tsid\t42\n")


def assert_only_a_guest_came(server):
    assert {hit.method for hit in server.hits} == {"GET"}
    assert not any({"authorization", "cookie"} & hit.headers.keys() for hit in server.hits)


@pytest.mark.parametrize("auth", LOGINS)
@pytest.mark.parametrize("has_port", [False, True])
def test_no_secret_goes_over_http_to_a_bare_host(lab, auth, has_port):
    site = lab.serve(CHALLENGE)
    lab.configure({site.url.removeprefix("http://") if has_port else WIKI: LOGINS[auth]})
    assert lab.get(site.url + "/robots.txt").status == 401
    with pytest.raises(RefusedError, match=f'add one for "{site.url}" to INTRANET_SITES') as caught:
        lab.get(site.url + "/")
    assert caught.value.refusal.reason == "login-required"
    assert_only_a_guest_came(site)


@pytest.mark.parametrize("auth", ["form", "cookies", "header"])
@pytest.mark.parametrize("wall", [FORM, redirect("/login?next=/"), reply(status=403)], ids=["form", "redirect", "403"])
def test_demand_without_a_401_gets_the_same_advice(lab, auth, wall):
    site = lab.serve(wall)
    lab.configure({WIKI: LOGINS[auth]})
    with pytest.raises(RefusedError, match=f'add one for "{site.url}"'):
        lab.get(site.url + "/")
    assert_only_a_guest_came(site)


def test_public_pages_are_still_crawled_with_one_warning(lab, caplog):
    site = lab.serve(f"<p>{'Canteen menu. ' * 100}</p>{FORM}")
    lab.configure({WIKI: LOGINS["form"]})
    answers = [lab.get(site.url + path) for path in ("/", "/menu")]
    assert [(answer.status, answer.logged_in) for answer in answers] == [(200, False)] * 2
    assert caplog.text.count(f"{site.url} is crawled as a guest") == 1


def test_redirect_to_https_is_followed_and_the_session_stays_there(lab):
    def wiki(hit):
        if hit.method == "POST":
            return redirect("/", set_cookie="sid=1")
        return "inside" if hit.cookies else FORM

    secure = lab.serve(wiki, tls=True)
    plain = lab.serve(redirect(secure.url + "/login"))
    lab.configure({WIKI: LOGINS["form"]})
    assert lab.get(secure.url + "/").body == b"inside"
    assert lab.get(plain.url + "/").header("location") == secure.url + "/login"
    assert_only_a_guest_came(plain)


def test_proxy_sees_no_login_of_a_bare_host(lab):
    proxy = lab.serve(CHALLENGE, host="127.0.0.1")
    lab.configure({WIKI: LOGINS["header"]})
    origin = proxy.url.replace("127.0.0.1", WIKI)
    with pytest.raises(RefusedError, match=f'add one for "{origin}"'):
        lab.get(origin + "/", proxy=proxy.url)
    assert_only_a_guest_came(proxy)


def test_callback_that_handles_401_still_gets_it(lab):
    site = lab.serve(CHALLENGE)
    lab.configure({WIKI: LOGINS["form"]})
    assert lab.get(site.url + "/", takes_401=True).status == 401


def test_why_and_the_summary_say_which_pattern_to_write(product, serve):
    site = serve({"/": Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="wiki"'})})
    login = {"user": "indexer", "password_file": "wiki-password.txt"}
    log = product.crawl(site, INTRANET_SITES={site.target: login})
    advice = f'add one for "{site.url}" to INTRANET_SITES'
    assert advice in product.why(site.url + "/")["detail"]
    assert advice in log.partition("asked for a login:")[2]
