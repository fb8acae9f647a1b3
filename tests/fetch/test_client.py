import asyncio
import gzip
import socket
import ssl
import zlib

import brotli
import pytest

from intranet_crawler.fetch.http import pool
from intranet_crawler.fetch.http.compression import zstd
from intranet_crawler.fetch.messages import ExchangeError, UnreachableError
from intranet_crawler.states import RefusedError
from tests.fetch.lab import WIKI, Last, redirect, reply, server_context

PAGE = b"<html><title>Leave</title>Twenty-five days a year.</html>"
OK = b"HTTP/1.1 200 OK\r\n"
LENGTH = b"Content-Length: %d\r\n" % len(PAGE)
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
CHUNKS = b"6;x=y\r\n%s\r\n%X\r\n%s\r\n" % (PAGE[:6], len(PAGE) - 6, PAGE[6:])

ACCEPTED = {
    "bad header name": OK + b"X Bad(name): 1\r\n" + LENGTH + b"\r\n" + PAGE,
    "no colon": OK + b"oops\r\n" + LENGTH + b"\r\n" + PAGE,
    "bare line feeds": b"HTTP/1.1 200 OK\n" + LENGTH.strip() + b"\n\n" + PAGE,
    "no reason phrase": b"HTTP/1.1 200\r\n" + LENGTH + b"\r\n" + PAGE,
    "no headers": Last(b"HTTP/1.0 200 OK\r\n\r\n" + PAGE),
    "junk first": b"\r\n\0\xef\xbb\xbf" + reply(PAGE),
    "length twice": OK + LENGTH + LENGTH + b"\r\n" + PAGE,
    "lengths that differ": Last(OK + LENGTH + b"Content-Length: 999\r\n\r\n" + PAGE),
    "length too great": Last(reply(PAGE, content_length=999)),
    "length too small": reply(PAGE + b"\r\n", content_length=len(PAGE)),
    "length not a number": Last(reply(PAGE, content_length="-1")),
    "interim answers": b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n" + reply(PAGE),
    "chunks and trailers": CHUNKED + CHUNKS + b"0\r\nX-Sum: 1\r\n\r\n",
    "no last chunk": Last(CHUNKED + CHUNKS),
    "not chunked after all": Last(CHUNKED + PAGE),
    "gzip": reply(gzip.compress(PAGE), content_encoding="gzip"),
    "gzip with no checksum": reply(gzip.compress(PAGE)[:-8], content_encoding="gzip"),
    "gzip with a wrong checksum": reply(gzip.compress(PAGE)[:-8] + bytes(8), content_encoding="gzip"),
    "gzip twice": reply(gzip.compress(gzip.compress(PAGE)), content_encoding="gzip, gzip"),
    "deflate": reply(zlib.compress(PAGE), content_encoding="deflate"),
    "raw deflate": reply(zlib.compress(PAGE)[2:-4], content_encoding="deflate"),
    "brotli unasked": reply(brotli.compress(PAGE), content_encoding="br"),
    "zstd unasked": reply(zstd.compress(PAGE), content_encoding="zstd"),
    **{f"false {name}": reply(PAGE, content_encoding=name) for name in ("gzip", "deflate", "br", "zstd", "UTF-8")},
}
BROKEN = {
    "nothing": Last(b""),
    "another protocol": Last(b"SSH-2.0-OpenSSH_9.2\r\n"),
    "cut-off head": Last(OK + b"Content-Ty"),
    "endless head": OK + b"X: y\r\n" * 60_000,
    "cut-off body": Last(reply(PAGE)[:-20]),
    "cut-off chunk": Last(CHUNKED + CHUNKS[:-20]),
    "cut off between chunks": Last(CHUNKED + CHUNKS[:15]),
    "bad chunk size": CHUNKED + CHUNKS + b"zz\r\n",
    "damaged gzip": reply(gzip.compress(PAGE)[:10] + b"\xff" * 40, content_encoding="gzip"),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_accepts_what_browsers_accept(lab, case):
    server = lab.serve(ACCEPTED[case])
    for _ in range(2):
        answer = lab.get(server.url + "/")
        assert (answer.status, answer.body, answer.header("content-encoding")) == (200, PAGE, "")


@pytest.mark.parametrize("case", ["junk first", "interim answers", "chunks and trailers", "gzip"])
def test_answer_that_comes_a_byte_at_a_time(lab, case):
    async def talk(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        for byte in ACCEPTED[case]:
            writer.write(bytes([byte]))
            await asyncio.sleep(0.001)
        writer.close()

    assert lab.get(f"http://{WIKI}:{lab.listen(talk)}/").body == PAGE


@pytest.mark.parametrize("case", BROKEN)
def test_broken_answer_is_worth_a_retry(lab, case):
    with pytest.raises(ExchangeError):
        lab.get(lab.serve(BROKEN[case]).url + "/")


def test_folded_header_is_joined(lab):
    server = lab.serve(OK + b"X-Robots-Tag: noindex,\r\n\tnofollow\r\nContent-Length: 0\r\n\r\n")
    assert lab.get(server.url + "/").header("x-robots-tag") == "noindex, nofollow"


def test_request_goes_out_as_spelled(lab):
    server = lab.serve(redirect("/next"))
    answer = lab.get(server.url + "/%7ea//b%2f?q=%e4|[]", headers={"Referer": "a\r\nEvil: 1"})
    assert answer.status == 302
    assert server.paths == ["/%7ea//b%2f?q=%e4|[]"]
    assert server.hits[0].headers["host"] == server.url.removeprefix("http://")
    assert "evil" not in server.hits[0].headers


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("GET", 304), ("GET", 204)])
def test_answers_that_have_no_body(lab, method, status):
    server = lab.serve(reply(status=status, content_length=50))
    assert lab.get(server.url + "/", method=method).body == b""


def test_connection_is_kept_and_a_stale_one_replaced(lab):
    server = lab.serve(lambda hit: Last(b"") if len(server.hits) == 3 else "page")
    assert [lab.get(server.url + "/").body for _ in range(3)] == [b"page"] * 3
    assert server.connections == 2


def test_post_is_never_sent_twice(lab):
    server = lab.serve(lambda hit: Last(b"") if hit.method == "POST" else "page")
    lab.get(server.url + "/")
    with pytest.raises(ExchangeError):
        lab.get(server.url + "/", method="POST", body=b"a=1")
    assert [hit.body for hit in server.hits] == [b"", b"a=1"]


def wait_until_closed(lab, server):
    async def wait():
        while server.writers:
            await asyncio.sleep(0.01)

    lab.run(asyncio.wait_for(wait(), 20))


def test_idle_connection_makes_way_for_another_to_the_address(lab, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 600)
    first, second = lab.serve("a"), lab.serve("b")
    lab.get(first.url + "/")
    lab.get(second.url + "/")
    wait_until_closed(lab, first)
    assert len(second.writers) == 1


def test_idle_connection_is_closed(lab, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0)
    server = lab.serve("a")
    lab.get(server.url + "/")
    wait_until_closed(lab, server)
    assert not server.writers


def test_dripping_body_ends(lab):
    async def drip(reader, writer):
        writer.write(OK + b"\r\n")
        while not writer.is_closing():
            writer.write(b"x")
            await asyncio.sleep(0.01)

    with pytest.raises(ExchangeError, match="DOWNLOAD_TIMEOUT"):
        lab.get(f"http://{WIKI}:{lab.listen(drip)}/", timeout=0.5)


LARGE = {
    "counted": reply(b"x" * 50_000),
    "endless": OK + b"\r\n" + b"x" * 50_000,
    "chunked": CHUNKED + b"ffffff\r\n" + b"x" * 50_000,
    "gzip bomb": reply(gzip.compress(b"x" * 5_000_000), content_encoding="gzip"),
    "brotli bomb": reply(brotli.compress(b"x" * 5_000_000, quality=4), content_encoding="br"),
}


@pytest.mark.parametrize("case", LARGE)
def test_size_limit(lab, case):
    url = lab.serve(LARGE[case]).url + "/"
    with pytest.raises(RefusedError) as caught:
        lab.get(url, max_size=10_000)
    assert caught.value.refusal.reason == "too-large"
    assert lab.get(url, max_size=10_000, truncate=True).body == b"x" * 10_000


def test_body_of_exactly_the_limit_is_kept(lab):
    assert lab.get(lab.serve(reply(PAGE)).url + "/", max_size=len(PAGE)).body == PAGE


def test_media_is_left_after_its_first_bytes(lab):
    server = lab.serve(reply(b"\x89PNG" + bytes(100), content_type="image/png", content_length=10**9))
    with pytest.raises(RefusedError) as caught:
        lab.get(server.url + "/", skip_media=True, max_size=10_000)
    assert caught.value.refusal.reason == "media"


@pytest.mark.parametrize(("body", "status"), [(PAGE, 200), (b"%PDF-1.7", 200), (b"\x89PNG" + bytes(100), 404)])
def test_mislabelled_pages_and_errors_are_not_media(lab, body, status):
    server = lab.serve(reply(body, status, content_type="image/png"))
    assert lab.get(server.url + "/", skip_media=True).body == body


def test_refused_connection(lab):
    with socket.socket() as unheard, pytest.raises(UnreachableError, match="connection refused"):
        unheard.bind(("127.0.0.1", 0))
        lab.get(f"http://{WIKI}:{unheard.getsockname()[1]}/")


def test_failed_handshake(lab):
    async def plain(reader, writer):
        await reader.read(1)
        writer.write(reply(status=400))
        writer.close()

    with pytest.raises(UnreachableError, match="TLS"):
        lab.get(f"https://{WIKI}:{lab.listen(plain)}/")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_old_tls_with_the_wrong_certificate(lab):
    context, names = server_context("elsewhere.example"), []
    context.set_ciphers("AES128-SHA:ECDHE-ECDSA-AES128-SHA:@SECLEVEL=0")
    context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    answer = lab.get(lab.serve("old", tls=context).url + "/")
    assert (answer.body, answer.tls.version, names) == (b"old", "TLSv1", [WIKI])
    assert b"elsewhere.example" in answer.tls.certificate


def test_only_an_explicit_proxy_is_used(lab, monkeypatch):
    site, proxy = lab.serve("direct"), lab.serve("proxied", host="127.0.0.1")
    monkeypatch.setenv("http_proxy", proxy.url)
    assert lab.get(site.url + "/").body == b"direct"
    assert lab.get(site.url + "/", proxy=proxy.url.replace("//", "//a:b@")).body == b"proxied"
    assert (proxy.paths, proxy.hits[0].headers["proxy-authorization"]) == ([site.url + "/"], "Basic YTpi")


def test_https_goes_through_a_tunnel(lab):
    requests = []

    async def tunnel(reader, writer):
        requests.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(OK + b"\r\n")
        await writer.start_tls(server_context(WIKI))
        await reader.readuntil(b"\r\n\r\n")
        writer.write(reply("inside"))
        writer.close()

    port = lab.listen(tunnel)
    assert lab.get(f"https://{WIKI}:{port}/", proxy=f"http://127.0.0.1:{port}").body == b"inside"
    assert requests[0].startswith(b"CONNECT 127.0.0.1:%d " % port)


def test_cookies_are_kept_and_merged_with_the_callers(lab):
    server = lab.serve(reply(set_cookie="gate=open"))
    lab.get(server.url + "/")
    lab.get(server.url + "/", headers={"Cookie": "own=1"})
    assert server.hits[1].cookies == {"own": "1", "gate": "open"}


def test_cookies_can_be_switched_off(lab):
    server = lab.serve(reply(set_cookie="gate=open"))
    lab.configure({}, cookies=False)
    lab.get(server.url + "/")
    lab.get(server.url + "/")
    assert server.hits[1].cookies == {}
