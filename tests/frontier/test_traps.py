"""Each case is a site as a function from a path to its text and links."""

import datetime
import random
import re
import zlib

import pytest

from tests.support.site import words

ROOT = "http://10.0.0.1/"


@pytest.fixture
def walk(simulation):
    def crawl(site, **settings):
        def answer(lease):
            if lease.role != "page":
                return 404
            assert len(simulation.leases) < 700
            text, links = site(lease.url.removeprefix(ROOT))
            anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
            return "<p>" + text.replace("\n", "<p>") + f"<p>{anchors}"

        simulation.routes = {ROOT + "*": answer}
        simulation.crawl(ROOT, **settings)
        return simulation.asked

    return crawl


def noise(value):
    return zlib.crc32(words(value, 1).encode())


def number(path):
    return int((re.findall(r"\d+", path) or [0])[-1])


def calendar(path):
    day = datetime.date.fromisoformat(path[-10:]) if path else datetime.date(2020, 1, 1)
    links = [f"/cal/{day + datetime.timedelta(step)}" for step in (-1, 1)]
    return f"Bookings for {day:%A %d %B %Y}\nNone.\nRequest {noise(path) % 16**8:08x}, 0.{noise(path) % 999} s", links


def filters(path):
    chosen = set(re.findall(r"(\w+)=1", path))
    facets = ["red", "blue", "green", "small", "large", "wool", "silk", "new", "used", "sale", "kids", "eco", "top"]
    products = [words(n, 8) for n in range(40) if noise((n, path)) % 3]
    links = ["/shop?" + "&".join(f"{facet}=1" for facet in sorted(chosen | {more})) for more in facets]
    return "\n".join([f"Chosen: {' '.join(chosen)}", *products]), links


TRAPS = {
    "calendar": calendar,
    "filters": filters,
    "filters on one line": lambda path: (filters(path)[0].replace("\n", " "), filters(path)[1]),
    "deeper paths": lambda path: (f"Welcome to /{path}", ["a/", "b/", "c/", "d/"]),
    "deeper numbered paths": lambda path: (f"Level /{path}", ["1/", "2/", "3/"]),
    "growing query": lambda path: ("List", [f"/{path}{'&' if path else '?'}p={len(path)}"]),
    "200 to everything": lambda path: ("Sorry, no such page", ["/" + word for word in words(path, 3).split()]),
}


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_ends(walk, name):
    assert len(walk(TRAPS[name])) < 260


def test_patience_0_switches_the_verdict_off(walk):
    assert len(walk(calendar, INTRANET_TRAP_PATIENCE=0, DEPTH_LIMIT=150)) > 300


def archive_behind_bare_indexes(path):
    n = number(path)
    if path.startswith("story"):
        return words(path), []
    return f"Archive, page {n}", [f"/list?page={min(n + 1, 149)}", f"/story-{words(n, 1)}"]


REAL = {
    "numbered pages": (lambda path: (words(number(path)), [f"/news/{min(number(path) + 1, 299)}"]), 300),
    "a small vocabulary": (
        lambda path: (
            " ".join(random.Random(path).choices(words("few", 40).split(), k=30)),
            [f"/news/{min(number(path) + 1, 299)}"],
        ),
        300,
    ),
    "bare indexes": (archive_behind_bare_indexes, 300),
    "a flat list of look-alikes": (lambda path: ("Invoice", [] if path else [f"/{n}" for n in range(299)]), 300),
    "tables of numbers": (
        lambda path: (
            " ".join(f"{noise((path, n)) % 10**5 / 100}" for n in range(24)),
            [f"/day/{min(number(path) + 1, 249)}"],
        ),
        250,
    ),
}


@pytest.mark.parametrize("name", REAL)
def test_a_real_site_is_crawled_whole(walk, name):
    site, size = REAL[name]
    assert len(walk(site)) == size


def test_a_trap_does_not_take_its_neighbour_with_it(walk):
    def site(path):
        if not path:
            return "Front page", ["/loop/", "/list?page=0"]
        return ("Welcome", ["a/", "b/", "c/"]) if path.startswith("loop") else archive_behind_bare_indexes(path)

    assert sum("story" in url for url in walk(site)) == 150
