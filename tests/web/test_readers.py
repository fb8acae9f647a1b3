"""Who sees what, behind the nginx that docs/how-to/search-for-staff.md sets up."""

import base64
import json
import re
import socket
import subprocess
from contextlib import closing
from copy import copy
from ipaddress import ip_network
from pathlib import Path
from unittest.mock import Mock

import pytest
from aiohttp.test_utils import make_mocked_request

from intranet_crawler.web.visitors import Proxy
from tests.support.product import Product, wait_for
from tests.support.programs import require
from tests.support.serving import is_listening
from tests.support.site import Site, html
from tests.web.campus import Pages

DOCS = Path(__file__).parents[2] / "docs/how-to/search-for-staff.md"
AROUND = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    access_log off;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    {}
}}
"""


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    require("nginx", "nginx-light")
    folder = tmp_path_factory.mktemp("proxied")
    routes = {
        "/": html("/hr/pay", text="A notice for all"),
        "/hr/pay": html(title="Salaries", text="A notice of rises"),
    }
    site = Site(routes, "127.0.0.2")
    with closing(Product(folder)) as product:
        product.crawl(site, INTRANET_SITES={site.url + "/hr/": {"readers": ["hr", "board"]}})
        site.stop()
        pages = Pages(product, "--groups-header", "X-Groups", "-s", "INTRANET_TITLE=Find <it>")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (folder / "search.passwords").write_text("personnel:{PLAIN}word\nvisitor:{PLAIN}word\n")
        config = re.search("```nginx\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
        config = config.replace("listen 443 ssl", f"listen 127.0.0.1:{port}").replace("127.0.0.1:8000", pages.authority)
        (folder / "nginx.conf").write_text(AROUND.format(re.sub("ssl_certificate.*", "", config)))
        with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                wait_for(lambda: is_listening(port), "nginx")
                front = copy(pages)
                front.authority = f"127.0.0.1:{port}"
                yield front
            finally:
                nginx.terminate()


def signed_in(user):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:word".encode()).decode()}


@pytest.mark.parametrize(("user", "total", "titles"), [("personnel", 2, ["Salaries"]), ("visitor", 1, [])])
def test_each_finds_their_own_whatever_header_they_send(proxied, user, total, titles):
    headers = signed_in(user) | {"X-Groups": "board"}
    response = proxied.request("/find/api/search", headers=headers, q="notice")
    assert (json.loads(response.text)["total"], response.headers["Cache-Control"]) == (total, "no-store")
    assert json.loads(proxied.get("/find/api/complete", headers=headers, q="sal")) == ["sal", titles]
    assert f"{total} page" in proxied.get("/find/", headers=headers)


def test_nothing_is_served_before_the_login_and_no_inventory_after_it(proxied):
    assert proxied.request("/find/search", q="notice").status == 401
    assert proxied.request("/find/servers", headers=signed_in("personnel")).status == 404


def test_a_browser_is_told_the_name_and_the_public_address(proxied):
    description = proxied.get("/find/opensearch.xml", headers=signed_in("visitor"))
    assert "<ShortName>Find &lt;it&gt;</ShortName>" in description
    assert f'template="http://{proxied.authority}/find/search?q={{searchTerms}}"' in description


def test_a_pasted_page_gets_through(proxied):
    assert "too long" in proxied.get("/find/search", headers=signed_in("visitor"), q="报" * 2000)


@pytest.mark.parametrize(
    ("peer", "values", "groups"),
    [
        ("192.0.2.9", ["hr , board,"], {"hr", "board"}),
        ("::1", ["hr"], set()),
        ("192.0.2.99", ["hr"], set()),
        ("192.0.2.9", ["hr", "staff"], set()),
    ],
)
def test_the_header_is_believed_only_once_and_from_a_listed_address(peer, values, groups):
    transport = Mock(get_extra_info={"peername": (peer, 1)}.get)
    request = make_mocked_request("GET", "/", [("X-Groups", value) for value in values], transport=transport)
    assert Proxy("x-groups", (ip_network("192.0.2.0/28"),)).viewer_of(request).groups == groups


@pytest.mark.parametrize("header", ["X-Forwarded-For", "Forwarded", "Via", "X-Real-IP"])
def test_the_inventory_is_not_served_through_a_proxy(campus, header):
    through = {header: "127.0.0.9"}
    statuses = [campus.pages.request(path, headers=through).status for path in ("/why", "/servers", "/status", "/")]
    assert statuses == [404, 404, 404, 200]
    assert "Servers" in campus.pages.get("/") and "Servers" not in campus.pages.get("/", headers=through)


def test_the_inventory_is_not_served_to_a_plain_nginx_unless_asked_for(campus):
    def status(pages):
        host, _, port = pages.authority.rpartition(":")
        with socket.create_connection((host, int(port))) as connection:
            connection.sendall(b"GET /servers HTTP/1.0\r\nHost: localhost\r\n\r\n")
            return int(connection.makefile("rb").readline().split()[1])

    assert (status(campus.pages), status(Pages(campus.product, "--inventory"))) == (404, 200)
