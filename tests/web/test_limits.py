"""Clients that stall, send too much or leave, against the real server with a few plain routes."""

import asyncio
import socket
import ssl
import threading
from contextlib import ExitStack, suppress

import pytest
import trustme
import uvloop
from aiohttp import web

from intranet_crawler.web.connections import Limits
from intranet_crawler.web.server import run
from intranet_crawler.web.workers import Workers
from tests.support.product import wait_for

AUTHORITY = trustme.CA()
LARGE = 30 * 2**20  # more than the kernel buffers


def get(path):
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


STALLS = {
    "silent": b"",
    "in the head": b"GET / HTTP/1.1\r\nHost: loc",
    "in the body": b"POST /form HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nuser=",
    "after an answer": get("/"),
}


class Server:
    def __init__(self, stack, limits, is_secure):
        self._stack = stack
        self.asked, self.begun, self.cancelled = [], [], []
        self.may_finish = threading.Event()
        self._workers = Workers(threads=1)
        self._trust = tls = None
        if is_secure:
            tls, self._trust = (
                ssl.create_default_context(ssl.Purpose.CLIENT_AUTH),
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            )
            AUTHORITY.issue_cert("localhost").configure_cert(tls)
            AUTHORITY.configure_trust(self._trust)
        app = web.Application()
        app.router.add_route("*", "/{name:.*}", self._handle)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self._address = listener.getsockname()
        loop = uvloop.new_event_loop()
        stack.callback(loop.close)
        running = loop.create_task(run(app, listener, tls, limits))
        thread = threading.Thread(target=loop.run_until_complete, args=[asyncio.wait([running])])
        thread.start()
        stack.callback(thread.join)
        stack.callback(loop.call_soon_threadsafe, running.cancel)
        stack.callback(self.may_finish.set)

    async def _handle(self, request):
        name = request.match_info["name"]
        await request.read()
        self.asked.append(name)
        if name.startswith("work"):
            try:
                await self._workers.run(request.remote, lambda: (self.begun.append(name), self.may_finish.wait()))
            except asyncio.CancelledError:
                self.cancelled.append(name)
                raise
        return web.Response(body=bytes(LARGE) if name == "large" else b"done")

    def client(self, sends=b"", source="127.0.0.1", shakes_hands=True):
        sock = socket.create_connection(self._address, timeout=30, source_address=(source, 0))
        if self._trust and shakes_hands:
            sock = self._trust.wrap_socket(sock, server_hostname="localhost")
        self._stack.enter_context(sock).sendall(sends)
        return sock


@pytest.fixture(params=[False, True], ids=["http", "https"])
def start(request, caplog):
    with ExitStack() as stack:
        yield lambda **limits: Server(stack, Limits(**limits), request.param)
    assert [record for record in caplog.get_records("call") if record.levelname == "ERROR"] == []


def status(client):
    return int(client.recv(4096).split()[1])


def bytes_until_closed(client):
    size = 0
    with suppress(ConnectionError, ssl.SSLError):
        while data := client.recv(2**20):
            size += len(data)
    return size


def test_a_stalled_client_is_closed_at_any_step(start):
    server = start(client_seconds=0.5)
    clients = [server.client(shakes_hands=False), *map(server.client, STALLS.values())]
    assert [bool(bytes_until_closed(client)) for client in clients] == [False, False, False, False, True]


def test_sending_a_byte_now_and_then_gains_no_time(start):
    client = start(client_seconds=0.5).client(b"GET /")
    with pytest.raises(OSError):
        wait_for(lambda: client.sendall(b"a"), "the server to close the connection")


def test_a_reply_that_is_not_read_is_given_up(start):
    server = start(client_seconds=0.5)
    slow = server.client(get("/large"))
    assert status(slow) == 200
    bytes_until_closed(server.client())  # by now its time is up too
    assert bytes_until_closed(slow) < LARGE / 2


def test_unread_replies_have_only_so_much_memory(start):
    server = start(memory=LARGE * 3 // 2, client_seconds=600)
    first = server.client(get("/large"))
    assert status(first) == 200
    assert status(server.client(get("/large"))) == 200
    assert bytes_until_closed(first) < LARGE / 2


@pytest.mark.parametrize("stall", [*STALLS, "in the handshake"])
def test_a_full_server_closes_the_stalled_and_answers_the_rest(start, stall):
    server = start(connections=5, client_seconds=600)
    neighbour = server.client(source="127.0.0.2")
    working = server.client(get("/work"))
    wait_for(lambda: server.begun, "the work")
    stalled = [server.client(STALLS.get(stall, b""), shakes_hands=stall in STALLS) for _ in range(12)]
    assert status(server.client(get("/"))) == 200
    bytes_until_closed(stalled[0])
    server.may_finish.set()
    neighbour.sendall(get("/"))
    assert status(working) == status(neighbour) == 200


@pytest.mark.parametrize(
    "sent",
    [
        get("/" + "a" * 2_000_000),
        b"GET / HTTP/1.1\r\n" + b"".join(b"X-%d: %s\r\n" % (n, b"a" * 5000) for n in range(100)),
        b"POST /form HTTP/1.1\r\nHost: localhost\r\nContent-Length: 500000\r\n\r\n" + b"a" * 500_000,
    ],
    ids=["url", "headers", "body"],
)
def test_too_large_a_request_is_told_the_limit(start, sent):
    reply = start().client(sent).recv(4096)
    assert reply.startswith(b"HTTP/1.1 413 ") and reply.endswith(b"the limit is 128 KB.\n")


def test_the_size_limit_is_for_each_request_of_a_connection(start):
    client = start().client()
    for _ in range(5):
        client.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nX-Groups: %s\r\n\r\n" % (b"a" * 100_000))
        assert status(client) == 200


def test_work_that_takes_too_long_is_answered_as_busy(start):
    assert status(start(answer_seconds=0.1).client(get("/work"))) == 503


def test_work_is_dropped_when_its_client_leaves(start):
    server = start()
    server.client(get("/work-first"))
    wait_for(lambda: server.begun, "the work")
    leaving = server.client(get("/work-dropped"))
    wait_for(lambda: len(server.asked) == 2, "the request")
    leaving.close()
    wait_for(lambda: server.cancelled, "the server to notice")
    server.may_finish.set()
    assert status(server.client(get("/work-last"))) == 200
    assert server.begun == ["work-first", "work-last"]


def test_one_clients_backlog_does_not_go_before_another_client(start):
    server = start()
    for _ in range(10):
        server.client(get("/work-many"))
    wait_for(lambda: len(server.asked) == 10, "the requests")
    other = server.client(get("/work-other"), source="127.0.0.2")
    wait_for(lambda: len(server.asked) == 11, "the request")
    server.may_finish.set()
    assert status(other) == 200
    assert server.begun.index("work-other") == 1
