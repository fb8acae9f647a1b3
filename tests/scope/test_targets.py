from ipaddress import IPv4Address, ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.errors import ConfigError
from intranet_crawler.scope.targets import TargetSet, parse_target
from intranet_crawler.scope.urls import parse_origin


@pytest.mark.parametrize(
    ("text", "first", "size", "port"),
    [
        ("192.0.2.7", "192.0.2.7", 1, None),
        ("192.000.002.010", "192.0.2.10", 1, None),
        ("192.0.2.7/24", "192.0.2.0", 256, None),
        ("192.0.2.0/255.255.255.128", "192.0.2.0", 128, None),
        ("192.0.2.*", "192.0.2.0", 256, None),
        ("192.0.2.10-40", "192.0.2.10", 31, None),
        ("192.0.2.255-192.0.3.0:8080", "192.0.2.255", 2, 8080),
        ("0.0.0.0/0", "0.0.0.0", 2**32, None),
        ("2001:db8::/120", "2001:db8::", 256, None),
        ("2001:db8::a-f", "2001:db8::a", 6, None),
        ("[::1]:8080", "::1", 1, 8080),
        ("::ffff:192.0.2.7", "192.0.2.7", 1, None),
        ("::ffff:192.0.2.0/120", "192.0.2.0", 256, None),
        ("ftp://192.0.2.9/pub/", "192.0.2.9", 1, 21),
    ],
)
def test_addresses(text, first, size, port):
    target = parse_target(text)
    assert (str(target.first), target.size, target.port) == (first, size, port)


@pytest.mark.parametrize(
    ("text", "name", "suffix", "is_swept"),
    [
        ("Wiki.Corp.Example.", "wiki.corp.example", None, True),
        ("wiki:8080", "wiki", None, True),
        ("bücher.example", "xn--bcher-kva.example", None, True),
        ("*.Corp.example", None, ".corp.example", False),
        ("HTTPS://wiki/hr/", "wiki", None, False),
    ],
)
def test_names(text, name, suffix, is_swept):
    target = parse_target(text)
    assert (target.name, target.suffix, target.is_swept) == (name, suffix, is_swept)


MISTAKES = """192.0.2 192.0.2.256 192.0.2.0/33 192.0.2.9-1 192.0.2.1-::2 192.*.2.1 3221225985 0xc0000201 fe80::1%eth0 *
    wiki:0 wiki:65536 wiki/hr ann@wiki a..b *.192.0.2.1 file:///etc http://*.corp.example/ http://[oops/ 192.0.2.0/"""


@pytest.mark.parametrize("text", MISTAKES.split())
def test_a_mistake_is_named(text):
    with pytest.raises(ConfigError) as error:
        parse_target(text)
    assert repr(text) in str(error.value)


@pytest.mark.parametrize("url", ["https://ann:secret@wiki/", "sftp://ann:secret@wiki/", "https://ann:secret@wiki:x/"])
def test_a_password_is_refused_and_not_repeated(url):
    with pytest.raises(ConfigError, match="INTRANET_SITES") as error:
        parse_target(url)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("target", "origin", "address", "is_covered"),
    [
        ("192.0.2.0/24", "ftp://192.0.2.9:2121", None, True),
        ("192.0.2.0/24", "http://wiki", "192.0.2.9", True),
        ("192.0.2.0/24", "http://wiki", "192.0.3.0", False),
        ("192.0.2.0/24", "http://[::ffff:c000:209]", None, True),
        ("192.0.2.0/24", "http://[::c000:209]", None, False),
        ("wiki", "https://wiki.:8443", None, True),
        ("wiki:8080", "http://wiki", None, False),
        ("*.corp.example", "http://a.b.corp.example", None, True),
        ("*.corp.example", "http://notcorp.example", None, False),
        ("http://wiki/", "https://wiki", None, True),
        ("http://wiki/", "ftp://wiki", None, False),
        ("http://wiki:8080/", "https://wiki:8080", None, False),
    ],
)
def test_coverage(target, origin, address, is_covered):
    assert bool(TargetSet([target]).matching(parse_origin(origin), address)) == is_covered


@pytest.mark.parametrize(
    ("url", "pattern"),
    [
        ("http://wiki.corp.example/hr", "http://wiki.corp.example/hr"),
        ("http://wiki.corp.example/%68r/pay?x", "http://wiki.corp.example/hr"),
        ("http://wiki.corp.example/hrm", "wiki.corp.example"),
        ("http://pay.corp.example/", "*.corp.example"),
        ("http://pay/", "192.0.2.0/28"),
    ],
)
def test_the_most_specific_pattern_names_a_url(url, pattern):
    patterns = ["192.0.2.0/24", "192.0.2.0/28", "*.example", "*.corp.example", "wiki.corp.example"]
    assert TargetSet([*patterns, "http://wiki.corp.example/hr"]).naming(url, "192.0.2.1").text == pattern


@settings(derandomize=True, deadline=None)
@given(st.ip_addresses(v=4), st.integers(0, 32), st.integers(0, 31))
def test_a_range_covers_what_its_network_holds(base, prefix, bit):
    address = IPv4Address(int(base) ^ 1 << bit)
    found = TargetSet([f"{base}/{prefix}"]).matching(parse_origin(f"http://{address}"))
    assert bool(found) == (address in ip_network((base, prefix), strict=False))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*".:/-*[]%@a1²", "192.0.2.1", "::", "http://", "x:"]), max_size=7).map("".join))
def test_any_text_is_one_kind_of_target_or_a_mistake(text):
    try:
        target = parse_target(text)
    except ConfigError as error:
        assert "\n" not in str(error)
    else:
        assert [target.first, target.name, target.suffix].count(None) == 2
