"""A small crawled intranet, and `scrapy serve` on top of it."""

import re
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode

from tests.support.product import wait_for
from tests.support.site import Reply, html, words

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
ESCAPED = MARKUP.replace("<", "&lt;")
NOTICES = 23
LOGIN = {"auth": "basic", "user": "crawler", "password_env": "STAFF_PASSWORD"}
_ADDRESS = re.compile(r"http://(\S+)/")


class Response(NamedTuple):
    status: int
    headers: dict
    text: str


class Pages:
    def __init__(self, product, *options):
        self.run = product.command("serve", "--port", 0, *options)
        wait_for(lambda: _ADDRESS.search(self.run.log) or self.run.poll() is not None, "the web pages")
        found = _ADDRESS.search(self.run.log)
        assert found, self.run.log
        self.url, self.authority = found[0], found[1]

    def request(self, path, method="GET", headers=(), **parameters):
        connection = HTTPConnection(self.authority, timeout=30)
        try:
            connection.request(method, f"{path}?{urlencode(parameters)}", headers=dict(headers))
            response = connection.getresponse()
            return Response(response.status, dict(response.headers), response.read().decode())
        finally:
            connection.close()

    def get(self, path, **parameters):
        response = self.request(path, **parameters)
        assert response.status == 200, self.run.log
        return response.text


def wiki_routes():
    routes = {
        "/expenses": html(title="Expenses", text="How to claim expenses for a journey. 差旅费报销流程"),
        "/odd": f'<title>{ESCAPED}</title><p>needle {ESCAPED} {"x" * 300}<a href="/lost">{ESCAPED}</a>',
        "/notice.txt": Reply("A notice in plain text", type="text/plain"),
        **{f"/notice{n}": html(title=f"Notice {n}", text=words(n)) for n in range(NOTICES)},
    }
    start = html(*routes, "/private/plans", "javascript:alert(3)", title="Wiki")
    return routes | {"/": start, "/robots.txt": Reply("User-agent: *\nDisallow: /private/", type="text/plain")}


def locked_routes(wiki):
    """Every word that must not be seen starts with "secret"."""
    links = f'<a href="{wiki.url}/expenses">secretlabel</a> <a href="/lost">secretlink</a> <a href="/draft">more</a>'
    pages = {
        "/": f"<title>secrettitle</title><p>secrettext notice</p>{links}",
        "/draft": '<meta name="robots" content="noindex"><title>secretdraft</title><a href="/lost">secretnote</a>',
    }
    challenge = Reply(status=401, headers={"WWW-Authenticate": 'Basic realm="staff"'})
    return {"*": lambda hit: pages.get(hit.path) if "authorization" in hit.headers else challenge}
