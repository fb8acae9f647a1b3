"""A web server for one test, which remembers what it was asked."""

import random
import socket
import ssl
import string
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

UNPROMPTED = ("/robots.txt", "/sitemap.xml")


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Hit:
    method: str
    path: str
    headers: dict
    body: bytes
    at: float
    status: int = 0


def html(*links, title="Untitled", text=""):
    return f"<title>{title}</title><p>{text}</p>" + "".join(f'<p><a href="{link}">more</a>' for link in links)


def moved(to, status=302, **headers):
    return Reply(status=status, headers={"Location": to, **headers})


def words(seed, count=50):
    """Text that shares nothing with another seed's."""
    dice = random.Random(repr(seed))
    return " ".join("".join(dice.choices(string.ascii_lowercase, k=7)) for _ in range(count))


def binary_tree(size, tag=""):
    """Routes for `size` different pages, each with two children."""

    def path(n):
        return f"/n{n}" if n > 1 else "/"

    def page(n):
        children = [path(child) for child in (2 * n, 2 * n + 1) if child <= size]
        return html(*children, title=f"{tag} node {n}", text=words((tag, n)))

    return {path(n): page(n) for n in range(1, size + 1)}


class Site:
    """`routes` maps a path, or "*", to text, a Reply, or a function of the Hit that returns one. None is a 404."""

    def __init__(self, routes, address="127.0.0.1", port=0, delay=0, tls: ssl.SSLContext | None = None):
        self.routes, self.address, self.port, self.delay, self.tls = routes, address, port, delay, tls
        self.hits, self.peak = [], 0
        self._busy, self._lock, self._sockets = 0, threading.Lock(), set()
        self.start()
        host = f"[{address}]" if ":" in address else address
        self.target = f"{host}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.target}"

    @property
    def paths(self):
        return [hit.path for hit in self.hits if hit.path not in UNPROMPTED]

    def urls(self, paths=None):
        return {self.url + path for path in (self.routes if paths is None else paths) if path not in UNPROMPTED}

    def start(self):
        self._stopped = threading.Event()
        self._server = _Server(self)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop_listening(self):
        self._server.shutdown()
        self._server.socket.close()

    def stop(self):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._sockets):
            try:
                connection.shutdown(socket.SHUT_RDWR)
            except OSError:
                continue

    def answer(self, hit):
        with self._lock:
            self.hits.append(hit)
            self._busy += 1
            self.peak = max(self.peak, self._busy)
            route = self.routes.get(hit.path, None if hit.path in UNPROMPTED else self.routes.get("*"))
            reply = route(hit) if callable(route) else route
        reply = Reply("No such page", 404) if reply is None else reply if isinstance(reply, Reply) else Reply(reply)
        hit.status = reply.status
        self._stopped.wait(reply.delay or self.delay)
        with self._lock:
            self._busy -= 1
        return reply


class _Server(ThreadingHTTPServer):
    block_on_close = False
    request_queue_size = 128

    def __init__(self, site):
        self.site = site
        self.address_family = socket.AF_INET6 if ":" in site.address else socket.AF_INET
        super().__init__((site.address, site.port), _Handler)

    def server_bind(self):
        # HTTPServer's own would look up the address's name.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]

    def finish_request(self, request, client_address):
        if self.site.tls:
            request = self.site.tls.wrap_socket(request, server_side=True)
        self.site._sockets.add(request)
        with request:
            super().finish_request(request, client_address)
        self.site._sockets.discard(request)

    def handle_error(self, request, client_address):
        """Crawls are killed and hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.site.answer(Hit(self.command, self.path, headers, body, time.monotonic()))
        content = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response_only(reply.status)
        for name, value in {"Content-Type": reply.type, "Content-Length": len(content), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_POST = do_HEAD = do_GET

    def log_message(self, *_):
        pass
