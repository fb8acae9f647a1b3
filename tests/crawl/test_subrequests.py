"""What no lease covers passes the gate all the same."""

import asyncio
from types import SimpleNamespace

import pytest

from intranet_crawler.components.subrequests import SubrequestGuard
from intranet_crawler.scope.gate import Gate, Scope
from intranet_crawler.scope.places import KnownServer, Places
from intranet_crawler.scope.robots import RobotsPolicy

SITE, NAME = "http://127.0.0.1", "http://wiki.corp.example"


def ask(question, path):
    scope = Scope(targets=("127.0.0.1",), exclude=(f"{NAME}/hr",), logins=(SITE,))
    gate = Gate(scope, Places([KnownServer(SITE, ignores_case=True), KnownServer(NAME, "127.0.0.1", alias_of=SITE)]))
    policy = RobotsPolicy(b"User-agent: *\nDisallow: /private", "ours")
    frontier = SimpleNamespace(gate=gate, robots=lambda origin: policy)
    checkpoint = SubrequestGuard(SimpleNamespace(dns_timeout=1), frontier, fetch=None)
    return asyncio.run(getattr(checkpoint, question)(SITE + path))


@pytest.mark.parametrize("path", ["/hr/pay", "/HR/pay", "/private", "/PRIVATE", "/x?do=frob"])
def test_a_scripts_request_is_refused_under_any_name_and_in_any_case(path):
    assert ask("permit", path) is None
    assert ask("permit", "/news") == "127.0.0.1"


def test_a_login_keeps_out_of_what_is_excluded():
    assert ask("sign_on_address", "/HR/login") is None
    assert ask("sign_on_address", "/private/login") == "127.0.0.1"
