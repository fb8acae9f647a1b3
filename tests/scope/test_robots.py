import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.scope.robots import RobotsPolicy


def policy(content):
    return RobotsPolicy(content if isinstance(content, bytes) else content.encode(), "intranet-crawler/1.0")


@pytest.mark.parametrize(
    ("rules", "allowed", "refused"),
    [
        ("Disallow:", "/ /a", ""),
        ("Disallow: /", "/robots.txt", "/ /a"),
        ("Disallow: /a # private", "/ /A /b/a", "/a /ab /a?x"),
        ("Disallow: /a\nAllow: /a/b", "/a/b/c", "/a/c"),
        ("Disallow: /a\nAllow: /a", "/a", ""),
        ("Disallow: /\nAllow: /index.html", "/index.html", "/"),
        ("Disallow: /*.pdf$", "/a.pdf?x /a.pdfs", "/a.pdf /b/.pdf"),
        ("Disallow: /*?*edit", "/edit", "/a?do=edit"),
        ("Disallow: /a%2A", "/ab", "/a*"),
        ("Disallow: /a$b", "/a", "/a$b"),
        ("Disallow: /%7eann\nDisallow: /a%2fb", "/a/b", "/~ann /%7Eann /a%2Fb"),
        ("Disallow: /报", "/a", "/%E6%8A%A5 /%e6%8a%a5"),
        ("Disallow: /a b|c", "/a", "/a%20b|c /a%20b%7Cc"),
        ("dissallow /a\nDISALLOW：/b", "/c", "/a /b"),
    ],
)
def test_rules(rules, allowed, refused):
    robots = policy(f"User-agent: *\n{rules}")
    assert [path for path in f"{allowed} {refused}".split() if robots.refuse(path)] == refused.split()


@pytest.mark.parametrize(
    ("content", "refused"),
    [
        ("Disallow: /a", ""),
        ("User-agent: *\nDisallow: /a\nUser-agent: Intranet-Crawler/2\nDisallow: /b", "/b"),
        ("User-agent: *\nDisallow: /a\nUser-agent: intranet-crawler\nDisallow:", ""),
        ("User-agent: intranet\nDisallow: /a\nUser-agent: *\nDisallow: /b", "/b"),
        ("User-agent: *\n\nUser-agent: other\nDisallow: /a\nUser-agent: *\nDisallow: /b", "/a /b"),
        ("User-agent: *\rSitemap: /map.xml\rDisallow: /a", "/a"),
    ],
)
def test_groups(content, refused):
    assert [path for path in ("/a", "/b") if policy(content).refuse(path)] == refused.split()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_encodings(encoding):
    refusal = policy("User-agent: *\r\nDisallow: /报销/".encode(encoding)).refuse("/%E6%8A%A5%E9%94%80/a")
    assert (refusal.reason, refusal.detail) == ("robots", "robots.txt says Disallow: /报销/")


@pytest.mark.parametrize(
    ("value", "seconds"), [("2", 2), ("0,5", 0.5), ("3s", 3), ("-1", 0), ("soon", 0), ("9" * 400, 0)]
)
def test_crawl_delay(value, seconds):
    assert policy(f"User-agent: *\nCrawl-delay: {value}").delay == seconds


def test_another_agents_delay_is_not_ours():
    robots = policy("User-agent: *\nDisallow: /a\n\nUser-agent: other\nCrawl-delay: 60\n\nUser-agent: *\nDisallow: /b")
    assert robots.delay == 0
    assert policy("User-agent: *\nCrawl-delay: 1\n\nUser-agent: other\nCrawl-delay: 60").delay == 1


def test_sitemaps_belong_to_no_group():
    assert policy("Sitemap: http://wiki/a.xml\nUser-agent: other\nsitemap: /b.xml").sitemaps == [
        "http://wiki/a.xml",
        "/b.xml",
    ]


def test_a_server_that_ignores_case_has_no_way_round_a_rule():
    robots = policy("User-agent: *\nDisallow: /Private/")
    assert not robots.refuse("/PRIVATE/a")
    assert robots.refuse("/PRIVATE/a", ignore_case=True)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("ab/*", max_size=6), st.booleans(), st.text("ab/", max_size=8))
def test_patterns_match_as_regular_expressions_would(pattern, anchored, path):
    rule = f"/{pattern}" + "$" * anchored
    refusal = policy(f"User-agent: *\nDisallow: {rule}").refuse(f"/{path}")
    spellings = f"/{path}", re.sub("/+", "/", f"/{path}")
    assert bool(refusal) == any(re.match(rule.replace("*", ".*"), spelling) for spelling in spellings)


def test_a_doubled_slash_gets_round_no_rule():
    policy = RobotsPolicy(b"User-agent: *\nDisallow: /hr/pay/", "intranet-crawler")
    assert policy.refuse("//hr///pay/2031") and not policy.refuse("//hr/leave?next=//hr/pay/")
