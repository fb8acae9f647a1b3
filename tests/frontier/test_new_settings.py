"""A running `watch` that is given other settings."""

import random
from collections import Counter
from itertools import pairwise

import pytest

from tests.support.site import binary_tree

A, B = "http://127.0.0.2", "http://127.0.0.3"
DAILY = {"INTRANET_WATCH": 86400}


@pytest.fixture
def sites(simulation):
    for site in (A, B):
        simulation.routes |= {site + path: text for path, text in binary_tree(20, site).items()}
    return simulation


def visited(simulation):
    """The sites that are asked for a page in the next minutes."""
    simulation.leases = []
    simulation.watch(120)
    return {url[: len(A)] for url in simulation.asked}


def test_only_the_sites_that_an_edit_bears_on_are_visited(sites):
    sites.start(A, INTRANET_EXCLUDE=f"{A}/n7", **DAILY)
    assert visited(sites) == {A}
    sites.edit_settings([A, B], INTRANET_EXCLUDE=f"{A}/n7", **DAILY)
    assert visited(sites) == {B}
    sites.edit_settings([A, B], **DAILY)
    assert visited(sites) == {A} and len(sites.pages()) == 40
    sites.edit_settings([A, B], INTRANET_SITES={B: {"readers": ["hr"], "delay": 3, "owner": "HR"}}, **DAILY)
    assert len(sites.published()) == 20 and visited(sites) == set()
    assert sites.sql("SELECT owner FROM servers ORDER BY origin") == [(None,), ("HR",)]
    sites.edit_settings([A, B], INTRANET_SITES={A: {"every": 100}}, **DAILY)
    assert visited(sites) == {A} and len(sites.published()) == 20


@pytest.mark.parametrize("settings", [{"INTRANET_TARGETS": B}, {"INTRANET_EXCLUDE": A}, {"INTRANET_DENY": A}])
def test_a_narrower_scope_holds_for_what_is_queued_and_can_be_undone(sites, settings):
    sites.start([A, B], **DAILY)
    for _ in range(10):
        sites.answer(sites.lease())
    sites.edit_settings([A, B], **settings, **DAILY)
    assert visited(sites) == {B}
    sites.edit_settings([A, B], **DAILY)
    sites.watch(120)
    assert len(sites.pages()) == 40


@pytest.mark.parametrize("seed", range(5))
def test_edits_at_any_moment_lose_no_url_and_repeat_only_what_was_out(sites, seed):
    dice = random.Random(seed)
    sites.start(A, **DAILY)
    answered = Counter()
    for step in range(60):
        lease = sites.lease()
        if dice.random() < 0.3:
            sites.edit_settings([A, f"http://127.0.1.{step + 1}"], DOWNLOAD_TIMEOUT=step + 1, **DAILY)
        elif lease:
            answered[lease.url] += 1
        if lease:
            sites.answer(lease)  # too late, after an edit
        sites.wait(0.1)
    sites.leases = []
    sites.watch(120)
    answered.update(sites.asked)
    assert len(sites.pages()) == 20
    assert {answered[url] for url in sites.pages()} == {1}


def test_a_delay_outlasts_an_edit(sites):
    sites.routes[f"{A}/robots.txt"] = "User-agent: *\nCrawl-delay: 4"
    sites.start(A, **DAILY)
    for timeout in range(1, 6):
        sites.watch(9)
        sites.edit_settings(A, DOWNLOAD_TIMEOUT=timeout, **DAILY)
    assert min(later - earlier for (earlier, _), (later, _) in pairwise(sites.leases)) >= 4
