import asyncio
import contextlib
import gc
import socket
import socketserver
import ssl
import threading

import pytest
import trustme
import uvloop

from intranet_crawler.discovery import probe
from intranet_crawler.discovery.probe import Probe

AUTHORITY = trustme.CA()
NOT_FOUND = b"HTTP/1.1 404 Not Found\r\n\r\n"
BAD_REQUEST = b"HTTP/1.1 400 Bad Request\r\n\r\n"


@pytest.fixture(autouse=True)
def less_patience(monkeypatch):
    monkeypatch.setattr(probe, "PATIENCE", 1.5)


def identify(handle, host="127.0.0.1", other_names=()):
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                handle(self.request)

    async def names():
        return list(other_names)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            connected = socket.create_connection(server.server_address)
            connected.setblocking(False)
            return asyncio.run(Probe(host, *server.server_address, "agent/1", names).identify(connected))
        finally:
            server.shutdown()


def scheme_of(handle):
    found = identify(handle)
    return found and found.origin.scheme


def answering(answer):
    def handle(connection):
        connection.recv(4096)
        connection.sendall(answer)

    return handle


def silent(connection):
    while connection.recv(4096):
        continue


def greeting(banner, reply=b"", *, late=False):
    def handle(connection):
        if late:
            connection.recv(4096)
        connection.sendall(banner)
        answering(reply)(connection)

    return handle


def tls_context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    AUTHORITY.issue_cert("pay.corp.example", "*.corp.example").configure_cert(context)
    return context


def over_tls(handle, context=None, plain=None):
    context = context or tls_context()

    def wrapped(connection):
        if plain and connection.recv(1, socket.MSG_PEEK) != b"\x16":
            return plain(connection)
        with context.wrap_socket(connection, server_side=True) as secure:
            return handle(secure)

    return wrapped


def test_http_is_asked_once_for_robots_txt_under_its_name():
    requests = []

    def handle(connection):
        requests.append(connection.recv(4096).decode())
        connection.sendall(NOT_FOUND)

    found = identify(handle, host="wiki")
    assert (found.origin.scheme, found.origin.host, found.address) == ("http", "wiki", "127.0.0.1")
    [request] = requests
    assert request.startswith(f"GET /robots.txt HTTP/1.1\r\nHost: wiki:{found.origin.port}\r\nUser-Agent: agent/1\r\n")


@pytest.mark.parametrize("answer", [BAD_REQUEST, b"HTTP/1.0 301 Moved\r\nLocation: https://wiki/\r\n\r\n", b"<html>Hi"])
def test_plain_servers_that_might_have_wanted_tls(answer):
    assert scheme_of(answering(answer)) == "http"


def test_an_http_server_that_answers_only_after_tls_was_tried():
    tried = threading.Event()

    def handle(connection):
        if connection.recv(4096).startswith(b"GET"):
            tried.wait(10)
            connection.sendall(NOT_FOUND)
        tried.set()

    assert scheme_of(handle) == "http"


@pytest.mark.parametrize(
    "plain",
    [None, silent, answering(BAD_REQUEST), answering(b"HTTP/1.0 200 OK\r\n\r\nThis server is running in SSL mode")],
)
def test_https_whatever_it_does_with_plain_http(plain):
    found = identify(over_tls(answering(NOT_FOUND), plain=plain))
    assert (found.origin.scheme, found.names) == ("https", ["pay.corp.example"])


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_tls_1_0():
    context = tls_context()
    context.set_ciphers("ALL:@SECLEVEL=0")
    context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1
    assert identify(over_tls(answering(NOT_FOUND), context)).names == ["pay.corp.example"]


@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
def test_a_server_that_wants_a_client_certificate(version):
    context = tls_context()
    context.verify_mode, context.maximum_version = ssl.CERT_REQUIRED, version
    assert scheme_of(over_tls(answering(NOT_FOUND), context)) == "https"


@pytest.mark.parametrize(("other_names", "names"), [([], []), (["a", "pay"], ["pay.corp.example", "pay"])])
def test_a_server_that_insists_on_a_name(other_names, names):
    context = tls_context()
    context.sni_callback = lambda _, name, __: None if name == "pay" else ssl.ALERT_DESCRIPTION_UNRECOGNIZED_NAME
    found = identify(over_tls(answering(NOT_FOUND), context), other_names=other_names)
    assert (found.origin.scheme, found.names) == ("https", names)


@pytest.mark.parametrize(
    "handle",
    [
        greeting(b"220 (vsFTPd 3.0.3)\r\n"),
        greeting(b"220 Microsoft FTP Service\r\n", late=True),
        greeting(b"220-Hello\r\n220 Ready\r\n", b"530 Please log in\r\n"),
        greeting(b"421 Too many FTP users\r\n"),
    ],
)
def test_ftp(handle):
    assert scheme_of(handle) == "ftp"


OTHER_SERVICES = {
    "ssh": greeting(b"SSH-2.0-OpenSSH_9.2\r\n"),
    "smtp": greeting(b"220 ftp.corp.example ESMTP\r\n"),
    "modest smtp": greeting(b"220 ftp.corp.example\r\n", b"502 Unknown command\r\n"),
    "strict smtp": greeting(b"220 Ready\r\n", b"530 5.7.0 Must issue STARTTLS\r\n"),
    "redis": answering(b"-ERR wrong number of arguments\r\n"),
    "imaps": over_tls(greeting(b"* OK IMAP4 ready\r\n")),
    "binary over tls": over_tls(answering(b"")),
    "hangs up": answering(b""),
    "silent": silent,
}


@pytest.mark.parametrize("handle", OTHER_SERVICES.values(), ids=OTHER_SERVICES)
def test_other_services_yield_nothing(handle):
    assert identify(handle) is None


def test_ftp_that_starts_with_tls():
    assert scheme_of(over_tls(greeting(b"220 (vsFTPd 3.0.3)\r\n"))) == "ftps"


def test_a_handshake_that_is_given_up_at_any_moment_logs_nothing(caplog):
    async def no_names():
        return []

    async def give_up(rounds):
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.setblocking(False)
            theirs.sendall(b"220 a late greeting\r\n")
            asking = Probe("127.0.0.1", "127.0.0.1", 21, "agent/1", no_names)
            asking._connected = ours
            trying = asyncio.create_task(asking._try_tls())
            for _ in range(rounds):
                await asyncio.sleep(0)
            trying.cancel()
            await asyncio.sleep(0.01)

    for rounds in range(6):
        uvloop.run(give_up(rounds))
    gc.collect()
    assert not caplog.records
