import hashlib
import ssl
from base64 import b64encode
from contextlib import nullcontext
from pathlib import Path

import pytest
import trustme

from intranet_crawler.errors import ConfigError
from intranet_crawler.fetch.logins import attempts
from intranet_crawler.fetch.logins.digest import Digest, best_digest
from intranet_crawler.fetch.logins.offers import Offer, parse_offers
from intranet_crawler.fetch.messages import FetchResponse, LoginRefusedError
from intranet_crawler.states import RefusedError
from tests.fetch.lab import CA, PASSWORD, WIKI, example, reply, server_context

TOKEN = b64encode(f"indexer:{PASSWORD}".encode()).decode()
CHALLENGE = reply(status=401, www_authenticate='Basic realm="wiki"')
LOGIN = {"auth": "basic", "user": "indexer", "password_env": "WIKI_PASSWORD"}


def guarded(hit):
    return "inside" if hit.headers.get("authorization") == f"Basic {TOKEN}" else CHALLENGE


def tries(*servers):
    return sum("authorization" in hit.headers for server in servers for hit in server.hits)


def test_public_pages_stay_public_and_protected_folders_take_one_request(lab):
    site = lab.serve({"/": "front", "/news": "news", "*": guarded}, tls=True)
    lab.configure(example("Basic", wiki=site.url))
    answers = [lab.get(site.url + path) for path in ("/", "/in/1", "/in/2", "/secret", "/news")]
    assert [answer.logged_in for answer in answers] == [False, True, True, True, False]
    assert [answer.earlier for answer in answers[1:3]] == [[(site.url + "/in/1", 401)], []]


def test_session_cookie_does_not_make_a_page_look_public(lab):
    def answer(hit):
        return reply("inside", set_cookie="s=1; Path=/") if hit.cookies or guarded(hit) == "inside" else CHALLENGE

    site, neighbour = lab.serve(answer), lab.serve("next door")
    lab.configure({site.url: LOGIN})
    assert [lab.get(site.url + path).logged_in for path in ("/a/1", "/b/1")] == [True, True]
    lab.get(neighbour.url + "/")
    assert not {"cookie", "authorization"} & set(neighbour.hits[0].headers)


def test_wrong_password_is_tried_once_for_all_sites(lab, monkeypatch):
    monkeypatch.setenv("WIKI_PASSWORD", "wrong")
    sites = [lab.serve({"/": "front", "*": guarded}) for _ in range(2)]
    lab.configure({site.url: LOGIN for site in sites})
    results = lab.get_all(f"{site.url}/in/{n}" for n in range(10) for site in sites)
    assert all(isinstance(result, LoginRefusedError) for result in results)
    assert "Basic" in str(results[0]) and "WIKI_PASSWORD" in str(results[0])
    assert tries(*sites) == 1
    assert lab.get(sites[0].url + "/").body == b"front"


def test_refusal_by_one_site_spares_another_where_the_password_works(lab):
    good, bad = lab.serve(guarded), lab.serve(CHALLENGE)
    lab.configure({good.url: LOGIN, bad.url: LOGIN})
    lab.get(good.url + "/")
    lab.get_all(f"{bad.url}/{n}" for n in range(5))
    assert (tries(bad), lab.get(good.url + "/2").body) == (1, b"inside")


def test_refusal_in_another_process(lab):
    site = lab.serve(guarded)
    lab.configure({site.url: LOGIN})
    with pytest.raises(LoginRefusedError):
        lab.get(site.url + "/", login_refused=True)
    assert tries(site) == 0


def test_closed_pages_do_not_end_the_login(lab):
    site = lab.serve({"/board": CHALLENGE, "*": guarded})
    lab.configure({site.url: LOGIN})
    lab.get(site.url + "/")
    assert {type(result) for result in lab.get_all(f"{site.url}/board?{n}" for n in range(8))} == {RefusedError}
    assert lab.get(site.url + "/more").body == b"inside"


def test_password_changed_in_mid_crawl(lab):
    site = lab.serve(guarded)
    lab.configure({site.url: LOGIN})
    lab.get(site.url + "/")
    site.answer, site.hits = CHALLENGE, []
    results = [lab.get_all([f"{site.url}/{n}"])[0] for n in range(20)]
    assert isinstance(results[-1], LoginRefusedError)
    assert tries(site) == 3


def test_server_that_refuses_with_403(lab):
    site = lab.serve(lambda hit: reply(status=403) if "authorization" in hit.headers else CHALLENGE)
    lab.configure({site.url: LOGIN})
    assert isinstance(lab.get_all(f"{site.url}/{n}" for n in range(10))[-1], LoginRefusedError)
    assert tries(site) == 3


def test_site_with_no_login_says_what_to_set(lab):
    site = lab.serve(reply(status=401, www_authenticate="Negotiate, NTLM"))
    with pytest.raises(RefusedError, match=r'Negotiate or NTLM login; set auth = "ntlm"') as caught:
        lab.get(site.url + "/")
    assert caught.value.refusal.reason == "login-required"
    assert lab.get(site.url + "/robots.txt").status == 401


def test_password_is_not_sent_by_a_weaker_scheme(lab):
    site = lab.serve(guarded)
    lab.configure({site.url: LOGIN | {"auth": "digest"}})
    with pytest.raises(RefusedError, match='set auth = "basic"'):
        lab.get(site.url + "/")
    assert tries(site) == 0


def test_robots_txt_is_read_with_the_login(lab, monkeypatch):
    site = lab.serve(guarded)
    lab.configure({site.url: LOGIN})
    assert lab.get(site.url + "/robots.txt").body == b"inside"
    monkeypatch.setenv("WIKI_PASSWORD", "wrong")
    lab.configure({site.url: LOGIN})
    assert lab.get(site.url + "/robots.txt").status == 401


def test_echoed_secrets_are_blanked(lab):
    echo = reply(f"{TOKEN} {PASSWORD}", x_debug=TOKEN, set_cookie="session=abc")
    site = lab.serve(lambda hit: echo if guarded(hit) == "inside" else CHALLENGE)
    lab.configure({site.url: LOGIN})
    answer = lab.get(site.url + "/")
    assert (answer.body, answer.header("x-debug"), answer.header("set-cookie")) == (b"******** ********", "*" * 8, "")


def test_credentials_need_a_certificate_that_verifies(lab):
    private = trustme.CA()
    site = lab.serve({"/": "front", "*": guarded}, tls=server_context(WIKI, authority=private))
    for options in ({}, {"fingerprint": "00" * 32}):
        lab.configure({site.url: LOGIN | options})
        with pytest.raises(RefusedError, match="does not verify"):
            lab.get(site.url + "/in")
    assert tries(site) == 0

    fingerprint = hashlib.sha256(lab.get(site.url + "/").tls.certificate).digest().hex(":")
    as_printed = f"sha256 Fingerprint={fingerprint}"
    for options in ({"fingerprint": fingerprint}, {"fingerprint": as_printed}, {"verify": False}):
        lab.configure({site.url: LOGIN | options})
        assert lab.get(site.url + "/in").body == b"inside"


def test_private_authority_for_a_whole_domain(lab, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    site = lab.serve(guarded, tls=True)
    lab.configure(example("Server certificates") | {site.url: LOGIN})
    assert lab.get(site.url + "/").body == b"inside"


def test_token(lab, monkeypatch):
    site = lab.serve(lambda hit: "inside" if hit.headers["authorization"] == "Bearer t0ken" else CHALLENGE, tls=True)
    monkeypatch.setenv("WIKI_TOKEN", "t0ken")
    lab.configure(example("Token", wiki=site.url))
    assert lab.get(site.url + "/").logged_in
    monkeypatch.setenv("WIKI_TOKEN", "old")
    lab.configure(example("Token", wiki=site.url))
    assert {type(result) for result in lab.get_all([site.url + "/"] * 5)} == {LoginRefusedError}
    assert len(site.hits) == 2


def test_ftp_password_is_supplied_and_not_repeated(lab, monkeypatch):
    passwords = []

    async def refuse(reader, writer):
        writer.write(b"220 Hello\r\n")
        while line := await reader.readline():
            if line.startswith(b"PASS"):
                passwords.append(line[5:].strip())
            writer.write(b"331 Password\r\n" if line.startswith(b"USER") else b"530 Login incorrect\r\n")
        writer.close()

    url = f"ftp://files.corp.example:{lab.listen(refuse)}"
    monkeypatch.setenv("FILES_PASSWORD", "wrong")
    lab.configure(example("FTP", files=url))
    assert {type(result) for result in lab.get_all(f"{url}/{n}/" for n in range(5))} == {LoginRefusedError}
    assert passwords == [b"wrong"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"user": "a", "password_env": "NOT_SET"}, "NOT_SET is not set"),
        ({"user": "a", "password_env": "hunter2!"}, "its variable is not set"),
        ({"user": "a", "password_file": "missing.txt"}, "missing.txt cannot be read"),
        ({"auth": "cookies", "cookie_file": "wiki-password.txt"}, "neither"),
        ({"auth": "cookies", "cookie_file": "other.txt"}, "no cookie for wiki"),
        ({"ca_file": "wiki-password.txt"}, "cannot be loaded"),
        ({"client_cert": "missing.pem"}, "cannot be read"),
    ],
)
def test_missing_secrets_are_found_at_the_start(lab, options, message):
    Path("other.txt").write_text("bank.example\tFALSE\t/\tFALSE\t0\tsid\t42\n")
    with pytest.raises(ConfigError, match=message) as caught:
        lab.configure({"wiki": options})
    assert PASSWORD not in str(caught.value)


def offers_in(*headers):
    return parse_offers(FetchResponse(status=401, headers=[("www-authenticate", header) for header in headers]))


def test_offers_are_parsed():
    assert offers_in('Basic realm="a, \\"b\\"", charset = UTF-8, Negotiate', "NTLM TlRM+/==") == [
        Offer("basic", "", {"realm": 'a, "b"', "charset": "UTF-8"}),
        Offer("negotiate"),
        Offer("ntlm", "TlRM+/=="),
    ]


@pytest.mark.parametrize(
    ("algorithms", "response"),
    [
        (["MD5"], "8ca523f5e9506fed4657c9700eebdbec"),
        (["MD5", "SHA-256"], "753927fa0e85d155564e2e272a28d1802ca10daf4496794697cf8db5856cb6c1"),
    ],
)
def test_digest_examples_of_rfc_7616(algorithms, response):
    common = 'realm="http-auth@example.org", qop="auth, auth-int", nonce="7ypf/xlj9XXwfDPEoM4URrv/xwf94BcCAzFZH4GiTo0v"'
    offer = best_digest(offers_in(*(f"Digest {common}, algorithm={name}" for name in algorithms)))
    digest = Digest(offer, "Mufasa", "Circle of Life")
    header = digest.authorization("GET", "/dir/index.html", b"", "f2/wE4q74E6zIJEtWaHKaf5wv/H5QzzpXusqGemxURZJ")
    assert f'response="{response}"' in header


def test_a_password_that_a_page_escapes_is_blanked(lab, monkeypatch):
    monkeypatch.setenv("WIKI_PASSWORD", "Tr0ub4dor&3x")
    site = lab.serve(lambda hit: "Tr0ub4dor&amp;3x" if "authorization" in hit.headers else CHALLENGE)
    lab.configure({site.url: LOGIN})
    assert lab.get(site.url + "/").body == b"********"


def test_an_account_that_may_not_read_robots_txt_is_not_given_up(lab):
    site = lab.serve({"/robots.txt": CHALLENGE, "*": guarded})
    lab.configure({site.url: LOGIN})
    assert [lab.get(site.url + path).status for path in ("/robots.txt", "/hr/")] == [401, 200]


def test_robots_txt_costs_a_wrong_password_one_more_try_in_all(lab, monkeypatch):
    monkeypatch.setattr(attempts, "_VERDICT_SECONDS", 0.01)
    monkeypatch.setenv("WIKI_PASSWORD", "wrong")
    sites = [lab.serve(guarded) for _ in range(4)]
    lab.configure({site.url: LOGIN for site in sites})
    for path in ("/robots.txt", "/hr/"):
        lab.get_all(site.url + path for site in sites)
    assert tries(*sites) == 2


@pytest.mark.parametrize(("ciphers", "is_safe"), [("AES128-GCM-SHA256", True), ("CAMELLIA128-SHA", False)])
def test_old_ciphers_cost_the_login_at_most(lab, ciphers, is_safe):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    CA.issue_cert(WIKI, key_type=trustme.KeyType.RSA).configure_cert(tls)
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    tls.set_ciphers(ciphers)
    site = lab.serve(guarded, tls=tls)
    lab.configure({site.url: LOGIN})
    with nullcontext() if is_safe else pytest.raises(RefusedError, match="too old"):
        assert lab.get(site.url + "/in").body == b"inside"


def test_a_digest_session_keeps_its_cnonce():
    digest = Digest(Offer("digest", "", {"nonce": "n", "qop": "auth", "algorithm": "MD5-sess"}), "ann", "secret")
    assert len({digest.authorization("GET", "/", b"").partition("cnonce=")[2] for _ in range(2)}) == 1
