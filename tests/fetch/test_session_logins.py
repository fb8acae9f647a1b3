from pathlib import Path

import pytest

from intranet_crawler.config.sites import Site
from intranet_crawler.fetch.logins.forms import Page
from intranet_crawler.fetch.messages import ExchangeError, FetchResponse, LoginRefusedError
from intranet_crawler.states import RefusedError
from tests.fetch.lab import PASSWORD, SSO, WIKI, example, redirect, reply

FORM = """<form action=/search><input name=q></form>
<form method=post action=/login><input type=hidden name=csrf value=t0k><input name=uid><input type=password name=pw>"""
LOGIN = {"auth": "form", "user": "indexer", "password_env": "WIKI_PASSWORD"}
WALLS = {"redirect": redirect("/login?next=x"), "form": reply(FORM), "401": reply(FORM, 401)}


class Wiki:
    """Its sessions end after a number of pages."""

    def __init__(self, wall=WALLS["redirect"], pages=1000, failure=FORM):
        self.wall, self.pages, self.failure = wall, pages, failure
        self.password, self.sessions, self.posts = PASSWORD, {}, 0

    def __call__(self, hit):
        if hit.method == "POST":
            self.posts += 1
            if hit.form != {"csrf": "t0k", "uid": "indexer", "pw": self.password}:
                return self.failure
            self.sessions[str(self.posts)] = self.pages
            return redirect("/public", set_cookie=f"sid={self.posts}")
        if hit.path.startswith("/login"):
            return FORM
        if hit.path == "/public":
            return "public"
        if hit.path == "/board" or not self.sessions.get(hit.cookies.get("sid")):
            return self.wall
        self.sessions[hit.cookies["sid"]] -= 1
        return redirect("/help/login-tips") if hit.path == "/tips" else f"page {hit.path}"


@pytest.mark.parametrize("wall", WALLS)
@pytest.mark.parametrize("has_login_url", [True, False])
def test_session_is_renewed_once_for_all_requests(lab, wall, has_login_url):
    wiki = Wiki(WALLS[wall], pages=10)
    site = lab.serve(wiki, tls=True)
    lab.configure(example("Form", wiki=site.url) if has_login_url else {site.url: LOGIN})
    answers = [answer for n in range(0, 28, 4) for answer in lab.get_all(f"{site.url}/{n + m}" for m in range(4))]
    assert [answer.body.decode() for answer in answers] == [f"page /{n}" for n in range(28)]
    assert all(answer.logged_in for answer in answers)
    assert wiki.posts == 3


@pytest.mark.parametrize(
    "failure", [FORM, redirect("/login?failed"), reply(status=401), reply(status=403), "Wrong password. Go back."]
)
def test_wrong_password_is_sent_once(lab, failure):
    wiki = Wiki(failure=failure)
    wiki.password = "another"
    site = lab.serve(wiki)
    lab.configure({site.url: LOGIN | {"login_url": site.url + "/login"}})
    assert {type(result) for result in lab.get_all(f"{site.url}/{n}" for n in range(10))} == {LoginRefusedError}
    assert wiki.posts == 1
    assert not lab.get(site.url + "/public").logged_in


@pytest.mark.parametrize("first", ["/1", "/sitemap.xml"])
def test_login_page_that_shows_its_form_again_is_judged_by_what_it_opens(lab, first):
    def wiki(hit):
        if hit.method == "POST":
            return reply(FORM, set_cookie="sid=1")
        return "page" if hit.cookies.get("sid") and hit.path != "/login" else FORM

    site = lab.serve(wiki)
    lab.configure({site.url: LOGIN | {"login_url": site.url + "/login"}})
    assert [lab.get(site.url + path).body for path in (first, "/2")] == [b"page", b"page"]


def test_failed_login_does_not_make_pages_look_gone(lab):
    wiki = Wiki(wall=reply(status=404))
    wiki.password = "another"
    site = lab.serve(wiki)
    lab.configure({site.url: LOGIN | {"login_url": site.url + "/login"}})
    with pytest.raises(LoginRefusedError):
        lab.get(site.url + "/1")


def test_password_changed_in_mid_crawl(lab):
    wiki = Wiki(pages=1)
    site = lab.serve(wiki)
    lab.configure({site.url: LOGIN})
    lab.get(site.url + "/")
    wiki.password = "another"
    assert {type(result) for result in lab.get_all(f"{site.url}/{n}" for n in range(5))} == {LoginRefusedError}
    assert wiki.posts == 2


def test_login_that_keeps_failing_is_given_up(lab):
    wiki = Wiki(failure=reply(status=500))
    wiki.password = "another"
    site = lab.serve(wiki)
    lab.configure({site.url: LOGIN})
    results = [lab.get_all([f"{site.url}/{n}"])[0] for n in range(6)]
    assert [type(result) for result in results] == [ExchangeError] * 2 + [LoginRefusedError] * 4
    assert wiki.posts == 3


@pytest.mark.parametrize("wall", WALLS)
@pytest.mark.parametrize("path", ["/board", "/login"])
def test_page_that_always_shows_the_form_is_refused_alone(lab, wall, path):
    site = lab.serve(wiki := Wiki(WALLS[wall]))
    lab.configure({site.url: LOGIN | {"login_url": site.url + "/login"}})
    lab.get(site.url + "/1")
    assert type(lab.get_all([site.url + path])[0]) is RefusedError
    assert (lab.get(site.url + "/2").body, wiki.posts) == (b"page /2", 1)


def test_closed_first_page_does_not_end_the_login(lab):
    site = lab.serve(Wiki())
    lab.configure({site.url: LOGIN | {"login_url": site.url + "/login"}})
    assert type(lab.get_all([site.url + "/login"])[0]) is RefusedError
    assert lab.get(site.url + "/2").body == b"page /2"


def test_redirect_that_only_sounds_like_a_login(lab):
    site = lab.serve(Wiki())
    lab.configure({site.url: LOGIN})
    lab.get(site.url + "/1")
    assert lab.get(site.url + "/tips").header("location") == "/help/login-tips"


def test_pages_before_the_login_are_public(lab):
    site = lab.serve(Wiki())
    lab.configure({site.url: LOGIN})
    assert [lab.get(site.url + path).logged_in for path in ("/public", "/1")] == [False, True]


def test_password_does_not_follow_a_form_to_another_server(lab):
    other = lab.serve("thanks")
    site = lab.serve(FORM.replace("/login", other.url + "/login"))
    lab.configure({site.url: LOGIN})
    with pytest.raises(RefusedError, match="sign_on_hosts"):
        lab.get(site.url + "/")
    assert other.connections == 0


def test_login_page_with_no_form(lab):
    site = lab.serve({"/login": "<div id=app></div>", "*": redirect("/login")})
    lab.configure({site.url: LOGIN | {"login_url": site.url + "/login"}})
    with pytest.raises(RefusedError, match="no login form"):
        lab.get(site.url + "/")


def test_single_sign_on(lab):
    def sign_on(hit):
        relay = f"<form method=post action={site.url}/acs><input type=hidden name=SAMLResponse value=ok></form>"
        if hit.cookies.get("sso") or hit.form == {"realm": "staff", "secret": PASSWORD}:
            return reply(relay, set_cookie="sso=1")
        if hit.form.get("email") == "indexer":
            return "<form method=post><input type=password name=secret></form>"
        return "<form method=post><input type=email name=email></form>"

    def wiki(hit):
        if hit.form == {"SAMLResponse": "ok"}:
            return redirect("/?ticket=abc", set_cookie=f"sid={session}")
        return "inside" if hit.cookies == {"sid": session} else redirect(sso.url + "/start?state=abc")

    sso, site = lab.serve(sign_on, host=SSO, tls=True), lab.serve(wiki, tls=True)
    lab.configure(example("Single sign-on", wiki=site.url, sso=sso.url))
    for session in ("first", "second"):  # noqa: B007 (the wiki reads it)
        answer = lab.get(site.url + "/page")
        assert answer.body == b"inside"
        assert (sso.url + "/start", 200) in answer.earlier
    assert sum("secret" in hit.form for hit in sso.hits) == 1
    assert not any("sid" in hit.cookies for hit in sso.hits)


def test_each_application_gets_its_own_ticket(lab):
    def sign_on(hit):
        if hit.cookies.get("sso") or hit.form.get("pw") == PASSWORD:
            return redirect(f"{site.url}{hit.path}?ticket", set_cookie="sso=1; Path=/")
        return FORM.replace("action=/login", "")

    def application(hit):
        if hit.path.endswith("?ticket"):
            return reply("welcome", set_cookie="sid=1")  # for its own folder
        return "inside" if hit.cookies else redirect(sso.url + hit.path)

    sso, site = lab.serve(sign_on, host=SSO), lab.serve(application)
    lab.configure({site.url: LOGIN | {"sign_on_hosts": [sso.url]}})
    assert [lab.get(site.url + path).body for path in ("/hr/", "/it/")] == [b"inside"] * 2
    assert sum(hit.method == "POST" for hit in sso.hits) == 1


@pytest.mark.parametrize("path", ["/login?next=", "/page?"])
def test_silent_refusal_is_not_repeated_for_every_page(lab, path):
    wiki = Wiki(wall=redirect("/sso/start"), failure="Go back.")
    wiki.password = "another"
    site = lab.serve(wiki)
    lab.configure({site.url: LOGIN | {"login_url": site.url + "/login"}})
    assert isinstance(lab.get_all(f"{site.url}{path}{n}" for n in range(10))[-1], LoginRefusedError)
    assert wiki.posts <= 3


@pytest.mark.parametrize("tls", [True, None])
@pytest.mark.parametrize("way", ["redirect", "form's action"])
def test_bare_sign_on_host_gets_nothing_over_http(lab, tls, way):
    sso = lab.serve(FORM, host=SSO)
    wall = redirect(sso.url + "/start") if way == "redirect" else FORM.replace("/login", sso.url + "/start")
    site = lab.serve(wall, tls=tls)
    lab.configure({site.url: LOGIN | {"sign_on_hosts": [SSO]}})
    with pytest.raises(RefusedError, match=f'unencrypted, add "{sso.url}" to sign_on_hosts'):
        lab.get(site.url + "/")
    assert sso.connections == 0


@pytest.mark.parametrize("way", ["307", "form's action"])
def test_password_does_not_leave_https_for_the_same_host(lab, way):
    plain = lab.serve("thanks")
    form = FORM if way == "307" else FORM.replace("/login", plain.url + "/login")
    site = lab.serve(lambda hit: form if hit.method == "GET" else reply(status=307, location=plain.url), tls=True)
    lab.configure({WIKI: LOGIN})
    with pytest.raises(RefusedError):
        lab.get(site.url + "/")
    assert plain.connections == 0


@pytest.mark.parametrize("wall", WALLS)
def test_browser_cookies(lab, wall):
    wiki = Wiki(WALLS[wall])
    wiki.sessions["42"] = 1
    site = lab.serve(wiki, tls=True)
    Path("cookies.txt").write_text(f"{WIKI}\tFALSE\t/\tTRUE\t0\tsid\t42\nbank.example\tFALSE\t/\tTRUE\t0\tpin\t1\n")
    lab.configure(example("Browser cookies", wiki=site.url))
    assert lab.get(site.url + "/1").logged_in
    assert site.hits[0].cookies == {"sid": "42"}
    with pytest.raises(LoginRefusedError, match="export the cookies again"):
        lab.get(site.url + "/2")


@pytest.mark.parametrize(
    ("html", "user_box", "encoded"),
    [
        ("<form><input name=a><input name=b><input type=password name=p><input name=c>", "b", "a=&b=&c=&p=%C3%A4"),
        ("<form><input name=username><input name=org><input type=password name=p>", "username", None),
        ("<table><form><tr><td><input name=u><tr><td><input type=password name=p></form></table>", "u", "u=&p=%C3%A4"),
        ("<meta charset=iso-8859-1><form><input type=password name=p>", None, "p=%E4"),
        (
            "<form><input type=password name=x><input type=password name=y></form>"
            "<form><input type=password name=p><input type=checkbox name=no><input type=checkbox name=yes checked>"
            "<select name=s><option>1<option selected value=2>two</select><input name=off disabled>"
            "<button name=cancel>No</button><button name=go value=1>Yes</button><input type=submit name=other>",
            None,
            "yes=on&s=2&go=1&p=%C3%A4",
        ),
    ],
)
def test_forms_are_read_as_a_browser_would(html, user_box, encoded):
    form = Page("http://wiki/", FetchResponse(status=200, body=html.encode())).login_form(Site())
    assert form.user_box == user_box
    assert encoded in (None, form.encode({"p": "ä"}))


def test_session_that_ends_in_404s_is_renewed(lab):
    wiki = Wiki(wall=reply(status=404), pages=3)
    site = lab.serve(wiki)
    lab.configure({site.url: LOGIN | {"login_url": site.url + "/login"}})
    assert [lab.get(f"{site.url}/{n}").body.decode() for n in range(5)] == [f"page /{n}" for n in range(5)]
    assert wiki.posts == 2


def test_page_that_is_really_gone_costs_no_login(lab):
    site = lab.serve(wiki := Wiki(wall=reply(status=404)))
    lab.configure({site.url: LOGIN | {"login_url": site.url + "/login"}})
    lab.get(site.url + "/1")
    assert (lab.get(site.url + "/board").status, wiki.posts) == (404, 1)


def test_stale_cookies_do_not_make_pages_look_gone(lab, tmp_path):
    site = lab.serve(wiki := Wiki(wall=reply(status=404)))
    (tmp_path / "cookies.txt").write_text(f"{WIKI}\tFALSE\t/\tFALSE\t0\tsid\tmine\n")
    lab.configure({site.url: {"auth": "cookies", "cookie_file": str(tmp_path / "cookies.txt")}})
    assert type(lab.get_all([site.url + "/1"])[0]) is RefusedError
    wiki.sessions["mine"] = 2
    assert [lab.get(site.url + path).status for path in ("/1", "/board")] == [200, 404]
    assert type(lab.get_all([site.url + "/2"])[0]) is LoginRefusedError
