"""Serving the campus on free loopback ports."""

import logging
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from tempfile import TemporaryDirectory

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import FTPServer

from demo.campus import FTP_FILES, Page, Site

ADDRESS = "127.0.0.1"


@contextmanager
def web_server(site: Site) -> Iterator[int]:
    """Gives its port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            page = site(self.path, dict(self.headers)) or Page("Not found", status=404)
            body = page.body.encode() if isinstance(page.body, str) else page.body
            self.send_response_only(page.status)
            for name, value in {"Content-Type": page.type, "Content-Length": str(len(body)), **page.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """The crawl's own output is the show."""

    with socketserver.ThreadingTCPServer((ADDRESS, 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextmanager
def ftp_server() -> Iterator[int]:
    """Gives its port."""
    logging.getLogger("pyftpdlib").addHandler(logging.NullHandler())
    with TemporaryDirectory() as root:
        for name, text in FTP_FILES.items():
            Path(root, name).parent.mkdir(exist_ok=True)
            Path(root, name).write_text(text)
        FTPHandler.authorizer = DummyAuthorizer()
        FTPHandler.authorizer.add_anonymous(root)
        server = FTPServer((ADDRESS, 0), FTPHandler)
        threading.Thread(target=server.serve_forever, kwargs={"handle_exit": False}, daemon=True).start()
        yield server.address[1]
