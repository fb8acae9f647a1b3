import socket
import subprocess
import sys
from importlib.util import find_spec

import pytest

from intranet_crawler.config.sites import Sites
from intranet_crawler.errors import ConfigError
from intranet_crawler.fetch.messages import ExchangeError
from intranet_crawler.fetch.render import renderer as render
from tests.fetch.lab import example, redirect, reply
from tests.support.programs import lacking, require

SHOW = "const show = text => document.body.append('[' + text + ']');"


def app(script, html=""):
    return reply(f"<!doctype html><body>{html}<script>{SHOW}{script}</script>", etag='"shell"')


def javascript(source):
    return reply(source, content_type="text/javascript")


@pytest.fixture
def rendered(lab):
    """Serves a site with rendering on. Its host is an address, which a browser with a network could reach."""
    require("chromium", package="chromium")
    if not find_spec("playwright"):
        lacking("pip install '.[render]'")

    def serve(routes, **options):
        site = lab.serve(routes, host="127.0.0.1")
        table = example("Rendering", "rendering.md", wiki=site.url)
        lab.configure({site.url: table[site.url] | options})
        return site

    return serve


def test_page_is_built_from_its_scripts_and_their_data(lab, rendered):
    script = """
        document.cookie = "made=1";
        fetch("/old", {method: "POST", body: "query"}).then(answer => answer.text()).then(show);
        document.querySelector("div").attachShadow({mode: "open"}).innerHTML = "<b>shadow</b><slot></slot>";
    """
    shell = app("", "<div>light</div><noscript>Enable scripts</noscript><script src=/app.js defer></script>")
    site = rendered(
        {"/": shell, "/2": shell, "/app.js": javascript(script), "/old": reply(status=307, location="/data")}
        | {"/data": lambda hit: f"休假 {hit.body.decode()} {hit.cookies['made']}"}
    )
    answer = lab.get(site.url + "/", headers={"User-Agent": "ours", "If-None-Match": '"shell"'})
    html = answer.body.decode()
    assert "[休假 query 1]" in html and "<b>shadow</b><slot>light</slot>" in html and "Enable" not in html
    assert answer.earlier == [(site.url + "/app.js", 200), (site.url + "/old", 307), (site.url + "/data", 200)]
    assert {hit.headers["user-agent"] for hit in site.hits} == {"ours"}
    assert not answer.header("etag") and "if-none-match" not in site.hits[0].headers

    assert "[休假 query 1]" in lab.get(site.url + "/2").body.decode()
    assert site.paths.count("/app.js") == 1


def test_browser_reaches_nothing_that_the_guard_forbids(lab, rendered):
    outside = lab.serve("outside", host="127.0.0.1")
    away, port = outside.url, int(outside.url.rpartition(":")[2])
    lab.forbidden += [away, "/private"]
    links = "".join(f"<link rel={rel} href={away}/{rel}>" for rel in ("preconnect", "prefetch", "stylesheet"))
    html = f"""{links}<img src=/logo><iframe src={away}/frame></iframe><script src={away}/lib.js></script>
        <script type=speculationrules>{{"prefetch": [{{"urls": ["{away}/guess", "/private"]}}]}}</script>"""
    script = f"""
        for (const url of ["{away}/data", "/private", "/leave"]) fetch(url).catch(() => show("blocked"));
        fetch("/page", {{method: "DELETE"}}).catch(() => show("blocked"));
        new WebSocket("ws://127.0.0.1:{port}/");
        new EventSource("{away}/events");
        navigator.sendBeacon("/beacon");
        const work = 'fetch("{away}/work"); new WebSocket("ws://127.0.0.1:{port}/")';
        new Worker(URL.createObjectURL(new Blob([work])));
        new SharedWorker(URL.createObjectURL(new Blob([work])));
        window.open("{away}/popup");
        const servers = ["stun:127.0.0.1:{port}", "turn:127.0.0.1:{port}?transport=tcp"];
        const peer = new RTCPeerConnection({{iceServers: [{{urls: servers, username: "a", credential: "b"}}]}});
        peer.createDataChannel("");
        peer.setLocalDescription();
        for (const wait of [300, 600, 900]) setTimeout(show, wait, "waiting");
    """
    site = rendered({"/": app(script, html), "/leave": redirect(away + "/landing")})
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", port))
        assert lab.get(site.url + "/").body.count(b"[blocked]") == 4
        with pytest.raises(BlockingIOError):
            udp.recv(100, socket.MSG_DONTWAIT)
    assert (outside.connections, site.paths) == (0, ["/", "/leave"])


def test_requests_go_one_at_a_time(lab, rendered, monkeypatch):
    monkeypatch.setattr("intranet_crawler.fetch.http.pool.IDLE_SECONDS", 600)  # Chromium may be slow to start
    site = rendered({"/": app("for (let n = 0; n < 8; n++) fetch('/' + n).then(() => show('got'))"), "*": "data"})
    assert lab.get(site.url + "/", pause=0.01).body.count(b"[got]") == 8
    assert site.connections == 1


def test_data_behind_the_login_makes_the_page_private(lab, rendered):
    def data(hit):
        return "salaries" if "authorization" in hit.headers else reply(status=401, www_authenticate="Basic realm=x")

    login = {"user": "indexer", "password_env": "WIKI_PASSWORD"}
    site = rendered({"/": app("fetch('/data').then(answer => answer.text()).then(show)"), "/data": data})
    stranger = lab.serve(app(f"fetch('{site.url}/data').catch(() => show('refused'))"), host="127.0.0.1")
    lab.configure({site.url: login | {"render": True}, stranger.url: {"render": True}})
    answer = lab.get(site.url + "/")
    assert b"[salaries]" in answer.body and answer.logged_in
    assert b"[refused]" in lab.get(stranger.url + "/").body


def test_scripts_get_no_login_of_a_bare_host_over_http(lab, rendered):
    challenge = reply(status=401, www_authenticate="Basic realm=x")
    site = rendered({"/": app("fetch('/data').catch(() => show('refused'))"), "/data": challenge})
    lab.configure({"127.0.0.1": {"auth": "header", "password_env": "WIKI_PASSWORD", "render": True}})
    assert b"[refused]" in lab.get(site.url + "/").body
    assert [hit.headers.get("authorization") for hit in site.hits] == [None, None]


def test_odd_pages(lab, rendered):
    site = rendered(
        {
            "/moves": app("location.href = '/new'"),
            "/routes": app("history.pushState({}, '', '/other'); alert('hello'); show('routed')"),
            "/ticks": app("setInterval(show, 20, 'tick')"),
            "/spins": app("while (true);"),
            "/outage": app("fetch('/down')"),
            "/down": reply(status=503),
        }
    )
    assert lab.get(site.url + "/moves").header("location") == site.url + "/new"
    assert b"[routed]" in lab.get(site.url + "/routes").body
    assert b"[tick]" in lab.get(site.url + "/ticks", timeout=3).body
    assert lab.get(site.url + "/spins", timeout=2).body == site.answer["/spins"].partition(b"\r\n\r\n")[2]
    with pytest.raises(ExchangeError, match="503"):
        lab.get(site.url + "/outage")
    assert "/new" not in site.paths


def test_page_with_no_script_needs_no_browser(lab):
    site = lab.serve("<p>plain")
    lab.configure({site.url: {"render": True}}, chromium="/no/such/program")
    assert lab.get(site.url + "/").body == b"<p>plain"


def test_what_is_missing_is_named(monkeypatch):
    sites = Sites({"wiki": {"render": True}})
    monkeypatch.setattr(render, "find_spec", lambda name: True)
    with pytest.raises(ConfigError, match="apt-get install chromium"):
        render.check_renderer(sites, "/no/such/program")
    monkeypatch.setattr(render, "find_spec", lambda name: None)
    with pytest.raises(ConfigError, match=r"'\.\[render\]'"):
        render.check_renderer(sites, None)
    render.check_renderer(Sites({"wiki": {"delay": 1}}), None)


def test_heavy_libraries_are_imported_only_when_needed():
    program = "import sys, intranet_crawler.fetch.fetcher; print({'playwright', 'spnego', 'scrapy'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"
