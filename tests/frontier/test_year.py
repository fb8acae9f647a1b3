"""A year of servers that sleep, move, fail and change, with the crawler killed now and then."""

import random

from intranet_crawler.frontier.messages import Broken, Unreachable
from tests.support.site import html, words

DAY = 86_400
TABLES = ("urls", "links", "pages", "tombstones", "requests", "sightings", "server_passes", "bands", "revisits")


class Machine:
    """Each day it drops its oldest article and gains a new one, and something may be wrong with it."""

    def __init__(self, number, dice):
        self.name, self.number, self.dice = f"m{number}.corp.example", number, dice
        self.origin = f"http://{self.name}"
        self.address = f"127.0.{number}.1"
        self.first_article = 0
        self.trouble = None

    def pages(self):
        articles = [f"/a{n}" for n in range(self.first_article, self.first_article + 4)]
        pages = {"/": html("/about", *articles, title="Home"), "/about": html(title="About", text=words(self.number))}
        return pages | {path: html(title=path, text=words((self.number, path))) for path in articles}

    def live_a_day(self, *, is_calm):
        self.first_article += 1
        self.trouble = None if is_calm else self.dice.choice([None] * 8 + ["asleep", "notice", "404", "500", "cut"])
        if not is_calm and self.dice.random() < 0.03:
            self.address = f"127.0.{self.number}.{self.dice.randrange(1, 200)}"

    def answer(self, lease):
        if self.trouble == "asleep" or lease.address != self.address:
            return Unreachable("no route")
        if lease.role != "page":
            return 404
        troubles = {"notice": html(title="Closed", text="Back soon"), "404": 404, "500": 500, "cut": Broken("cut off")}
        return troubles.get(self.trouble) or self.pages().get(lease.url.removeprefix(self.origin), 404)


def test_every_live_page_is_stored_and_the_store_stops_growing(simulation):
    sim, dice = simulation, random.Random(365)
    machines = [Machine(number, dice) for number in range(1, 4)]
    sim.routes = {machine.origin + "/*": machine.answer for machine in machines}
    sizes = {}
    for day in range(365):
        for machine in machines:
            machine.live_a_day(is_calm=day > 360)
            sim.dns.table[machine.name] = [machine.address]
        if sim.frontier is None:
            sim.start([machine.origin + "/" for machine in machines], INTRANET_WATCH=DAY, RETRY_TIMES=0)
        midnight = sim.time + DAY
        if dice.random() < 0.05 and day < 360:
            for _ in range(dice.randrange(20)):
                if lease := sim.lease():
                    sim.answer(lease)
                sim.watch(dice.choice([0, 0, 1]))
            sim.kill()
        else:
            sim.watch(DAY - 1, step=DAY / 4)
        sim.time = max(sim.time, midnight)
        sim.leases = []
        if day in (240, 364):
            sizes[day] = {table: sim.sql(f"SELECT count(*) FROM {table}")[0][0] for table in TABLES}

    live = {machine.origin + path for machine in machines for path in machine.pages()}
    assert set(sim.pages()) == live
    assert [table for table in TABLES if sizes[364][table] > 1.2 * sizes[240][table] + 10] == []
