"""Catalogues, notices and archives under random URL forms, with random machinery around them."""

import hashlib
import os
import random
import uuid
from urllib.parse import quote

import pytest

from tests.support.site import words

SITE = "http://10.0.0.1"
SEEDS = range(*map(int, os.environ.get("SITE_SEEDS", "0 16").split()))
REQUESTS_FOR_EACH_MACHINE = 45
REQUESTS_FOR_A_CALENDAR = 260
REQUESTS_FOR_A_PAGE_AND_ITS_TABS = 3.2


def digest(seed, length):
    return "1a" + hashlib.sha1(str(seed).encode()).hexdigest()[: length - 2]


FORMS = [
    "/{s}/item.php?id={n}&lang=en",
    "/{s}/list?page=0&id={n}",
    "/{s}/list?id={n}",
    "/{s}/show?doc={n}&version=1",
    "/{s}/show?sort=name&order=asc&id={n}",
    "/{s}/show?revision={n}",
    "/{s}/show?key={long}",
    "/{s}/show?guid={guid}&tab=main",
    "/{s}/at?t=2024-03-01+10:00&n={n}",
    "/{s}/{n}",
    "/{s}/{n}/details",
    "/{s}/history/{n}",
    "/{s}/commit/{long}",
    "/{s}/{short}",
    "/{s}/{guid}/view/",
    "/{s}/list/{slug}",
    "/{s}/2024/{n}/{slug}.html",
]
# Each gives a title and a text. No two entries have both alike.
SHELVES = {
    "catalogue": lambda s, n: (f"Bolt M{n % 7} x {n // 7}", f"<p>{words(s, 40)} Part {4700 + n}. Price {n % 9}.50"),
    "catalogue under one title": lambda s, n: ("Stores", f"<p>{words(s, 40)}<p>Part {4700 + n}"),
    "catalogue titled by its id": lambda s, n: (f"Item {n}", f"<p>{words(s, 40)}<p>Stock: {n * 7 % 31}"),
    "notices": lambda s, n: ("Notice", f"<p>{words(s, 80)}<p>{words((s, n), 4)}<p>{words((s, 'end'), 30)}"),
    "notices in one paragraph": lambda s, n: (words((s, n), 2), f"<p>{words(s, 80)} {words((s, n), 2)}"),
    "archive": lambda s, n: (words((s, n), 3), f"<p>{words((s, n), 60)}"),
}


def added(url, parameter):
    return url + ("&" if "?" in url else "?") + parameter


class RandomSite:
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        self.routes = {}
        self.real = set()
        machines = [self.printing, self.revisions, self.editing, self.signing_in, self.talk, self.sorting]
        self.machines = dice.sample(machines, dice.randint(1, 4))
        self.menu = dice.choice(["nav", "div"])
        self.has_clock = dice.random() < 0.5
        self.shelves = dice.sample(sorted(SHELVES), 2)
        self.has_calendar = dice.random() < 0.3
        starts = [self.shelf(f"s{letter}", SHELVES[name]) for letter, name in zip("ab", self.shelves, strict=True)]
        starts += ["/cal?y=2031&m=1"] * self.has_calendar
        self.add("/", "Home", words("home", 30), [(url, words(url, 2)) for url in starts])

    def add(self, url, title, text, links=(), tools=()):
        def anchors(pairs):
            return "".join(f'<li><a href="{target}">{label}</a>' for target, label in pairs)

        def answer(lease):
            clock = f"<p>Served at 10:{lease.id // 60 % 60:02}:{lease.id % 60:02} in 0.{lease.id % 97} s"
            menu = f"<{self.menu}>{anchors(tools)}</{self.menu}>"
            return (
                f"<title>{title}</title>{menu}<h1>{title}</h1>{text}<ul>{anchors(links)}</ul>{clock * self.has_clock}"
            )

        self.routes[SITE + url] = answer

    def shelf(self, name, entry):
        dice = self.dice
        form, size = dice.choice(FORMS), dice.choice([12, 40, 130])
        has_own_labels, on_a_page, dead = dice.random() < 0.5, dice.choice([5, 20, 200]), dice.choice([0, 0, 30])
        links = []
        for n in range(dead + size):
            names = {"short": digest(n, 12), "long": digest(n, 40), "guid": uuid.UUID(digest(n, 32))}
            url = form.format(s=name, n=n, slug=words((name, n), 1), **names)
            title, text = entry(name, n)
            links.append((url, f"{title} {words((name, n, 'label'), 1)}" if has_own_labels else "Details"))
            if n >= dead:
                self.real.add(SITE + url)
                self.add(url, title, text, tools=[link for each in self.machines for link in each(url, title, text)])
        for start in range(0, len(links), on_a_page):
            number = start // on_a_page
            onwards = [(f"/{name}/list?page={number + 1}", "Next")] * (start + on_a_page < len(links))
            self.add(
                f"/{name}/list?page={number}", "List", f"Page {number}", links[start : start + on_a_page] + onwards
            )
        self.routes[f"{SITE}/{name}/list"] = self.routes[f"{SITE}/{name}/list?page=0"]
        return f"/{name}/list" + dice.choice(["", "?page=0"])

    def printing(self, url, title, text):
        self.add(added(url, "print=1"), title, text)
        return [(added(url, "print=1"), "Print")]

    def revisions(self, url, title, text):
        links = [(added(url, f"oldid={n}"), f"1{n}:30, 4 May") for n in range(3)]
        for target, label in links:
            self.add(target, title, f"<p>As of {label}{text} {words(target, 1)}")
        return links

    def editing(self, url, title, text):
        self.add(added(url, "tab=form"), f"Editing {title}", "<p>Only members can save a page.")
        return [(added(url, "tab=form"), "Form")]

    def signing_in(self, url, title, text):
        self.add(f"/login?next={quote(url, safe='')}", "Sign in", "<input type=password>")
        return [(f"/login?next={quote(url, safe='')}", "Sign in")]

    def talk(self, url, title, text):
        return [(added(url, "view=talk"), "Discussion")]

    def sorting(self, url, title, text):
        links = [(added(url, f"filter={key}"), key) for key in ("new", "old")]
        for target, _ in links:
            self.add(target, title, text, tools=links)
        return links

    def serve(self, simulation):
        def calendar(lease):
            if "/cal?" not in lease.url:
                return 404
            month = int(lease.url.partition("m=")[2].partition("&")[0])
            days = "".join(f'<a href="/cal?y=2031&m={month}&d={day}">{day}</a> ' for day in range(1, 6))
            event = '<a href="/open-day">Open day</a>' * (month == 13)
            return (
                f'<title>Month {month}</title><p>Mon Tue Wed</p>{days}<a href="?y=2031&m={month + 1}">Next</a>{event}'
            )

        self.add("/open-day", "Open day", words("open day"))
        self.real |= {SITE + "/open-day"} if self.has_calendar else set()
        simulation.routes = self.routes | {SITE + "/*": calendar}

    @property
    def most_requests(self):
        lists = [url for url in self.routes if "/list?page=" in url and url.count("=") == 1]
        junk = REQUESTS_FOR_EACH_MACHINE * len(self.machines) + REQUESTS_FOR_A_CALENDAR * self.has_calendar
        pages = len(self.real) + len(lists)
        return max(pages + 2 * 30 + junk, REQUESTS_FOR_A_PAGE_AND_ITS_TABS * pages)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_distinct_page_is_recorded_within_a_budget(simulation, seed):
    site = RandomSite(seed)
    site.serve(simulation)
    for _ in range(2):
        simulation.crawl(SITE + "/")
        kinds = dict(simulation.sql("SELECT url, page_kind FROM pages JOIN urls USING (id)"))
        assert {url: simulation.why(url)["detail"] for url in sorted(site.real - set(kinds))[:3]} == {}
        assert len(simulation.asked) <= site.most_requests
        assert {url: kinds[url] for url in site.real if kinds[url] != "content"} == {}
