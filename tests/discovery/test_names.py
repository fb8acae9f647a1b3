import asyncio
import contextlib
import socket
import subprocess
import sys
import threading

import pytest

from intranet_crawler.discovery.names import Resolver, host_names


def ask(method, *arguments, timeout=10):
    async def run():
        with contextlib.closing(Resolver(timeout)) as resolver:
            return await getattr(resolver, method)(*arguments)

    return asyncio.run(run())


def answers(*addresses):
    return [(0, 0, 0, "", (address, 0)) for address in addresses]


def test_localhost_resolves():
    assert ask("addresses", "localhost")[0] == "127.0.0.1"


@pytest.mark.parametrize(("literal", "address"), [("192.0.2.1", "192.0.2.1"), ("::ffff:192.0.2.1", "192.0.2.1")])
def test_an_address_gives_itself(literal, address):
    assert ask("addresses", literal) == [address]


def test_ipv4_comes_first_and_a_filters_answer_is_dropped(monkeypatch):
    found = answers("2001:db8::1", "192.0.2.9", "0.0.0.0", "192.0.2.10", "192.0.2.9")
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
    assert ask("addresses", "wiki") == ["192.0.2.9", "192.0.2.10", "2001:db8::1"]


@pytest.mark.parametrize("error", [socket.gaierror(-2, "unknown"), UnicodeError("label too long")])
def test_a_failed_lookup_gives_nothing(monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(socket, "getaddrinfo", fail)
    assert ask("addresses", "wiki") == []


def test_reverse_names_are_tidied(monkeypatch):
    aliases = ["wiki", "WIKI", "two words", "1.2.0.192.in-addr.arpa", "192.0.2.1"]
    monkeypatch.setattr(socket, "gethostbyaddr", lambda _: ("Wiki.Corp.Example.", aliases, []))
    assert ask("names", "192.0.2.1") == ["wiki.corp.example", "wiki"]


@pytest.mark.parametrize("name", ["", "a..b", "-a", "a/b", "a:80", "a\n", "*.a", "a.0x7f", "2130706433", "a" * 64])
def test_what_is_no_host_name(name):
    assert host_names([name]) == []


def test_hanging_lookups_do_not_starve_others(monkeypatch):
    released = threading.Event()

    def lookup(name, *_, **__):
        if name != "good":
            released.wait()
        return answers("192.0.2.1")

    async def run():
        with contextlib.closing(Resolver(0.5)) as resolver:
            return await asyncio.gather(*map(resolver.addresses, [*["stuck"] * 70, "good"]))

    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    try:
        assert asyncio.run(run()) == [*[[]] * 70, ["192.0.2.1"]]
    finally:
        released.set()


def test_a_hanging_lookup_does_not_block_exit():
    program = (
        "import asyncio, socket, threading\n"
        "from intranet_crawler.discovery.names import Resolver\n"
        "socket.getaddrinfo = lambda *_, **__: threading.Event().wait()\n"
        "print(asyncio.run(Resolver(0.01).addresses('stuck')))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60) == "[]\n"
