"""The pages with sign-in, served in this process so that a test can move their clock, and a visitor to them."""

import asyncio
import re
import socket
import ssl
import threading
from contextlib import closing, contextmanager, suppress
from html import unescape
from urllib.parse import urljoin

import requests

from intranet_crawler.config.curation import Curation
from intranet_crawler.config.sign_in import parse_sign_in
from intranet_crawler.search.index.backend import StoreBackend
from intranet_crawler.search.index.reader import IndexReader
from intranet_crawler.search.opensearch.backend import OpenSearchBackend
from intranet_crawler.web import server
from intranet_crawler.web.actions import Actions
from intranet_crawler.web.app import Options, make_app
from intranet_crawler.web.connections import Limits
from intranet_crawler.web.sign_in.service import SignIn
from tests.support.directories import PASSWORD

PUBLIC, HR, FINANCE = {"Canteen"}, {"Canteen", "Salaries"}, {"Canteen", "Budget"}  # the titles that each finds


@contextmanager
def serving(office, sign_in, *, port=0, proxy=None, inventory=None, tls=True, shared=None):
    """Gives the URL of the front page. With a `shared` index, it searches that and keeps its sessions there."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(office.certificate)
    with closing(IndexReader(office.store)) as index, socket.create_server(("127.0.0.1", port)) as listener:
        backend = StoreBackend(office.store, index, lambda *_: {}).under(())
        if shared:
            backend = OpenSearchBackend(shared, lambda _: {})
        service = SignIn(parse_sign_in(sign_in), shared or office.store, proxy)
        options = Options(None, Curation(), backend, proxy, inventory, service, Actions(office.store))
        app = make_app(lambda: options, is_loopback=True)
        loop = asyncio.new_event_loop()
        running = loop.create_task(server.run(app, listener, context if tls else None, Limits()))

        def run():
            with closing(loop), suppress(asyncio.CancelledError):
                loop.run_until_complete(running)

        thread = threading.Thread(target=run)
        thread.start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            loop.call_soon_threadsafe(running.cancel)
            thread.join()


class Client(requests.Session):
    def __init__(self, office, url, token=None):
        super().__init__()
        self.url, self.verify, self.trust_env = url, str(office.ca_file), False
        self.headers["Connection"] = "close"
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def request(self, method, url, **options):
        return super().request(method, urljoin(self.url, url), timeout=30, **options)

    def hidden_fields(self, page):
        fields = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', self.get(page).text)
        return {name: unescape(value) for name, value in fields}

    def submit(self, page, **fields):
        return self.post(page, data=self.hidden_fields(page) | fields, allow_redirects=False)

    def sign_in(self, user, password=PASSWORD, **fields):
        return self.submit("sign-in", user=user, password=password, **fields)

    def make_token(self, label="script"):
        return re.search(r"ict_[\w-]+", self.submit("tokens", label=label, days="30").text)[0]

    def finds(self):
        """The titles, or the status of a refusal."""
        response = self.get("api/search?q=notice")
        return {hit["title"] for hit in response.json()["results"]} if response.ok else response.status_code
