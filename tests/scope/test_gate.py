import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.scope import urls
from intranet_crawler.scope.gate import Gate, Scope
from intranet_crawler.scope.places import KnownServer
from intranet_crawler.states import Role


def reason(url, address="192.0.2.1", depth=1, role=Role.PAGE, **rules):
    scope = Scope(**{"targets": ("192.0.2.0/24",)} | rules)
    refusal = Gate(scope).refuse(url, address, depth, role)
    return refusal and refusal.reason


HR = {"targets": ("http://wiki/hr/index.html",)}


@pytest.mark.parametrize(
    ("url", "options", "expected"),
    [
        ("http://wiki/", {}, None),
        ("http://wiki/", {"address": "198.51.100.1"}, "out-of-scope"),
        ("http://wiki/", {"address": None}, None),
        ("http://198.51.100.1/", {"address": None}, "out-of-scope"),
        ("http://other/", {"address": None, **HR}, "out-of-scope"),
        ("file:///etc/passwd", {}, "out-of-scope"),
        ("https://wiki/hr/pay", HR, None),
        ("http://wiki/hrm/", HR, "out-of-scope"),
        ("http://wiki:8080/hr/", HR, "out-of-scope"),
        ("http://wiki/hr/..%2Fit/", HR, "out-of-scope"),
        ("http://wiki/robots.txt", {"role": Role.ROBOTS, **HR}, None),
        ("http://wiki/sitemap.xml", {"role": Role.SITEMAP, **HR}, None),
        ("http://wiki/", {"targets": ("http://192.0.2.1/",)}, "out-of-scope"),
        ("http://wiki/", {"exclude": ("192.0.2.0/30",)}, "excluded"),
        ("http://wiki/robots.txt", {"role": Role.ROBOTS, "exclude": ("wiki",)}, "excluded"),
        ("http://wiki/", {"exclude": ("wiki:8080",)}, None),
        ("https://wiki/hr/pay", {"exclude": ("http://wiki/hr",)}, "excluded"),
        ("http://wiki:8443/", {"exclude": ("https://wiki:8443/",)}, "excluded"),
        ("http://wiki/hrm", {"exclude": ("http://wiki/hr",)}, None),
        ("http://wiki//hr/pay", {"exclude": ("http://wiki/hr/",)}, "excluded"),
        ("http://wiki/hr;v=1/pay", {"exclude": ("http://wiki/hr",)}, "excluded"),
        ("http://wiki/a%2Fb", {"exclude": ("http://wiki/a%2Fb",)}, "excluded"),
        ("http://wiki/hr/pay", {"removed": ("http://wiki/hr/",)}, "removed"),
        ("http://wiki/old/", {"deny": ("/old/",), "depth": 0}, "denied"),
        ("http://wiki/a", {"allow": ("/docs/",)}, "denied"),
        ("http://wiki/a", {"allow": ("/docs/",), "depth": 0}, None),
        ("http://wiki/a.png", {}, "media"),
        ("http://wiki/logout", {}, "action"),
        ("http://wiki/logout", {"always_follow": ("logout",)}, None),
        ("ftp://wiki/delete/", {}, None),
        ("http://wiki/a", {"depth_limit": 2, "depth": 2}, None),
        ("http://wiki/a", {"depth_limit": 2, "depth": 3}, "depth"),
        pytest.param("http://wiki/" + "a" * 8000, {}, "too-large", id="long"),
    ],
)
def test_each_refusal_has_its_reason(url, options, expected):
    assert reason(url, **options) == expected


def test_a_refusal_says_what_to_change():
    refusal = Gate(Scope(targets=("wiki",))).refuse_server("http://hr", "192.0.2.1")
    assert refusal.detail == "no target covers http://hr (192.0.2.1); add it to targets to crawl it"


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["http", "https", "ftp"]),
    st.sampled_from(["wiki", "WIKI.", "192.0.2.1", "0xc0000201", "[::ffff:192.0.2.1]", "hr@wiki:8080"]),
    st.text("/a.?%2e", max_size=8),
    st.sampled_from(Role),
    st.integers(0, 2),
)
def test_exclude_wins_however_a_url_is_spelled(scheme, host, path, role, depth):
    url = urls.normalize(f"{scheme}://{host}/{path}")
    rules = {"targets": (url, "wiki", "192.0.2.0/24"), "exclude": ("192.0.2.1",), "always_follow": (".",)}
    assert reason(url, depth=depth, role=role, **rules) == "excluded"


def test_a_verdict_is_given_anew_once_a_server_is_known_to_be_an_alias():
    gate = Gate(Scope(targets=("wiki", "docs"), exclude=("http://wiki/hr/",)))
    edition = gate.edition
    assert gate.refuse("http://docs/hr/pay", None, 1) is None
    gate.review(gate.places.learn(KnownServer("http://wiki", alias_of="http://docs")))
    assert gate.refuse("http://docs/hr/pay", None, 1).reason == "excluded"
    assert gate.edition is not edition
