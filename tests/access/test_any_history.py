"""Random rules, spellings, names, refusals and runs, against a model that knows what each URL really is."""

import random
from dataclasses import dataclass, field

import pytest

from intranet_crawler.frontier.messages import Unreachable
from intranet_crawler.scope import urls
from tests.support.simulation import BehindLogin
from tests.support.site import html, words

NAMES = ["wiki.corp.example", "vm17.corp.example", "127.0.0.1"]  # of one site
PLACES = ["/", "/hr/", "/hr/board/", "/it/"]
PAGES = ["/hr/a", "/hr/b", "/hr/board/c", "/it/d", "/it/e", "/f", "/g", "/files/h", "/files/i"]
SPELLINGS = [str, str, str.upper, "/{}".format, lambda path: path.replace("/", "%2F").replace("%2F", "/", 1)]
ANSWERS = ["open"] * 5 + ["login", "login", "403", "denied", "noindex"]
VIEWERS = frozenset({"guest", "hr", "board"})
OPTIONS = [
    ({"publish": True}, VIEWERS),
    ({"publish": "default"}, None),
    ({"publish": False}, set()),
    ({"readers": []}, set()),
    ({"readers": ["hr"]}, {"hr"}),
    ({"readers": ["board"]}, {"board"}),
    ({"readers": ["hr", "board"]}, {"hr", "board"}),
]


def real_path(url):
    return "/" + urls.split(url)[1].lower().replace("%2f", "/").lstrip("/")


@dataclass
class World:
    rng: random.Random
    links: dict = field(default_factory=dict)  # by page, as they are spelt
    answers: dict = field(default_factory=dict)  # by page
    is_up: bool = True
    told: dict = field(default_factory=dict)  # by URL: the last answer, or that it has been excluded since
    rules: dict = field(default_factory=dict)  # by name and place: the audience

    def __post_init__(self):
        for number, page in enumerate(PAGES):  # each has a link from the front page or an earlier page
            for source in (self.rng.choice(["/", "/", *PAGES[:number]]), self.rng.choice(PAGES)):
                self.links.setdefault(source, []).append(self.rng.choice(SPELLINGS)(page))

    def serve(self, lease):
        page = real_path(lease.url)
        if not self.is_up:
            return Unreachable("refused")
        if page not in ("/", *PAGES):
            return 404
        answer = self.told[lease.url] = self.answers.get(page, "open")
        origin = urls.split(lease.url)[0]
        links = (origin + link for link in self.links.get(page, ()))
        body = html(*links, title=f"Page {page}", text=f"memo {words(page)}")
        return {
            "open": body,
            "login": BehindLogin(body),
            "403": 403,
            "denied": "<title>Error</title><h1>Access denied</h1>",
            "noindex": '<meta name="robots" content="noindex">' + body,
        }[answer]

    def settings(self):
        sites = {}
        for _ in range(self.rng.choice([0, 0, 1, 2, 3])):
            name, place = self.rng.choice(NAMES), self.rng.choice(PLACES)
            sites[f"http://{name}{place}"], self.rules[name, place] = self.rng.choice(OPTIONS)
        return sites

    def may_find(self, url):
        """At most. A page that is in the store under several URLs is judged by the best of their answers."""
        page = real_path(url)
        answers = {answer for asked, answer in self.told.items() if real_path(asked) == page}
        own = {self.told[url]} if url in self.told else answers  # the record may have moved to another name
        if own.isdisjoint({"open", "login"}):
            return set()
        covering = {key: audience for key, audience in self.rules.items() if page.startswith(key[1])}
        depth = max((len(place) for (_, place), audience in covering.items() if _restricts(audience)), default=0)
        deciding = [audience for (_, place), audience in covering.items() if len(place) >= depth]
        granted = set().union(*filter(None, deciding))
        is_unrestricted = not depth or None in deciding
        return VIEWERS if is_unrestricted and "open" in own and self._has_a_way(page) else granted

    def _has_a_way(self, page, passed=()):
        """By pages that a guest has got, or that a rule may have published."""
        sources = [source for source, links in self.links.items() if page in {real_path("http://x" + k) for k in links}]
        return page == "/" or any(
            source not in passed and self._lets_pass(source, passed=(*passed, page)) for source in sources
        )

    def _lets_pass(self, page, passed):
        has_a_rule = any(page.startswith(place) and audience for (_, place), audience in self.rules.items())
        answers = {answer for url, answer in self.told.items() if real_path(url) == page}
        return has_a_rule or (bool(answers & {"open", "noindex"}) and self._has_a_way(page, passed))


def _restricts(audience):
    return audience is not None and audience != VIEWERS


@pytest.mark.parametrize("seed", [*range(30), 47, 221])
def test_no_page_is_shown_to_the_wrong_viewer(simulation, seed):
    rng = random.Random(seed)
    world = World(rng)
    simulation.dns.table = {name: ["127.0.0.1"] for name in NAMES[:2]}
    simulation.routes = {f"http://{name}/*": world.serve for name in NAMES}
    for run in range(5):
        world.answers |= {page: rng.choice(ANSWERS) for page in rng.sample(PAGES, 3)}
        world.is_up = run == 0 or rng.random() < 0.8
        excluded = rng.choice(PLACES[1:]) if rng.random() < 0.2 else None
        world.told |= {url: "excluded" for url in world.told if excluded and real_path(url).startswith(excluded)}
        simulation.crawl(
            [f"http://{name}/" for name in rng.sample(NAMES, rng.choice([1, 1, 2]))],
            INTRANET_SITES=world.settings(),
            INTRANET_EXCLUDE=excluded and f"http://{rng.choice(NAMES)}{excluded}",
        )
        for viewer in VIEWERS:
            found = simulation.found("memo", viewer)
            assert [url for url in found if viewer not in world.may_find(url)] == [], (run, viewer, world)

    # Nothing was lost by it either.
    world.answers = {}
    world.is_up = True
    lifted = {f"http://{name}{place}": {"publish": "default"} for name, place in world.rules}
    simulation.crawl([f"http://{name}/" for name in NAMES], INTRANET_SITES=lifted)
    assert {real_path(url) for url in simulation.found("memo")} == {"/", *PAGES}
