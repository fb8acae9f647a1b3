"""Small servers on loopback, and a Fetcher aimed at them."""

import asyncio
import re
import ssl
import subprocess
import tomllib
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl

import trustme

from intranet_crawler.config.sites import Sites
from intranet_crawler.fetch.fetcher import Fetcher
from intranet_crawler.fetch.logins.secrets import check_secrets
from intranet_crawler.fetch.messages import FetchRequest
from intranet_crawler.scope import urls
from tests.support.product import wait_for
from tests.support.serving import is_listening

DOCS = Path(__file__).parents[2] / "docs/reference"
PASSWORD = "s3cret-pässword"
WIKI = "wiki.corp.example"
SSO = "sso.corp.example"
CA = trustme.CA()


def example(heading, document="logins.md", **servers):
    """The INTRANET_SITES table under a heading of the docs, with the servers' real URLs put in."""
    text = (DOCS / document).read_text().split(f"# {heading}\n")[1]
    toml = re.search(r"```toml\n(.*?)```", text, re.S)[1]
    for name, url in servers.items():
        toml = re.sub(rf"\w+://{name}\.corp\.example", url, toml)
    return tomllib.loads(toml)["INTRANET_SITES"]


def server_context(*names, authority=CA):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*names).configure_cert(context)
    return context


@contextmanager
def listening(command, port, **options):
    """A real server, from when it listens. It is asked to stop, since a killed Apache leaves its workers behind."""
    # In a session of its own, because Apache signals its whole process group when it stops.
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options) as process:
        try:
            wait_for(lambda: process.poll() is not None or is_listening(port), command[0])
            assert process.poll() is None, f"{command} did not start"
            yield
        finally:
            process.terminate()


@dataclass
class Hit:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode(), keep_blank_values=True))

    @property
    def cookies(self):
        return dict(pair.partition("=")[::2] for pair in self.headers.get("cookie", "").split("; ") if pair)


def reply(body="", status=200, **headers):
    body = body.encode() if isinstance(body, str) else body
    fields = {"content_type": "text/html; charset=utf-8", "content_length": len(body), **headers}
    lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return f"HTTP/1.1 {status} X\r\n{lines}\r\n".encode() + body


def redirect(location, **headers):
    return reply(status=302, location=location, **headers)


class Last(bytes):
    """Bytes after which the server hangs up."""


@dataclass
class Server:
    """`answer` is bytes, text, a dictionary of them by path, or a function of the Hit."""

    answer: object
    url: str = ""
    hits: list = field(default_factory=list)
    connections: int = 0
    writers: set = field(default_factory=set)

    @property
    def paths(self):
        return [hit.path for hit in self.hits]

    async def talk(self, reader, writer):
        self.connections += 1
        self.writers.add(writer)
        with suppress(OSError, EOFError, asyncio.CancelledError):
            while not isinstance(await self._serve_one(reader, writer), Last):
                pass
        self.writers.discard(writer)
        writer.close()

    async def _serve_one(self, reader, writer):
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        hit = Hit(*first.split(" ")[:2], headers, await reader.readexactly(int(headers.get("content-length", 0))))
        self.hits.append(hit)
        answer = self.answer
        if isinstance(answer, dict):
            answer = answer.get(hit.path.partition("?")[0], answer.get("*", reply(status=404)))
        answer = answer(hit) if callable(answer) else answer
        writer.write(reply(answer) if isinstance(answer, str) else answer)
        await writer.drain()
        return answer


class Lab:
    """It is the Fetcher's guard too: its own servers are in scope, less the URLs that contain a word in `forbidden`."""

    def __init__(self, runner):
        self.run = runner.run
        self.forbidden = []
        self.fetcher = Fetcher(Sites({}), self)
        self._listeners = []
        self._ports = set()

    def listen(self, talk, tls=None):
        self._listeners.append(self.run(asyncio.start_server(talk, "127.0.0.1", 0, ssl=tls)))
        port = self._listeners[-1].sockets[0].getsockname()[1]
        self._ports.add(port)
        return port

    def serve(self, answer, host=WIKI, tls=None):
        server = Server(answer)
        tls = server_context(host) if tls is True else tls
        server.url = f"{'https' if tls else 'http'}://{host}:{self.listen(server.talk, tls)}"
        return server

    def configure(self, table, **options):
        sites = Sites(table)
        check_secrets(sites)
        self.run(self.fetcher.close())
        self.fetcher = Fetcher(sites, self, **options)

    def get(self, url, **fields):
        return self.run(self._fetch(url, **fields))

    def get_all(self, many):
        async def together():
            return await asyncio.gather(*map(self._fetch, many), return_exceptions=True)

        return self.run(together())

    async def permit(self, url, post=None, fetch=None):
        return None if any(word in url for word in self.forbidden) else await self.sign_on_address(url)

    async def sign_on_address(self, url, known=None):
        return "127.0.0.1" if urls.origin_of(url).port in self._ports else None

    def close(self):
        self.run(self.fetcher.close())
        for listener in self._listeners:
            listener.close()

    def _fetch(self, url, timeout=20, **fields):
        return self.fetcher.fetch(FetchRequest(url=url, address="127.0.0.1", timeout=timeout, **fields))
