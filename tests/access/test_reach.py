"""The ledger works out only what has changed. This holds it against working out everything."""

import random
from contextlib import closing

import pytest

from intranet_crawler.access.decision import Cause
from intranet_crawler.access.permission import EVERYONE, NOBODY, either
from intranet_crawler.access.reach import Link
from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.documents.document import Validators
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.visibility import GivenRules, Preview
from tests.commands.stores import WIKI, Store
from tests.support.documents import document

PATHS = ["/", *(f"/{folder}/{n}" for folder in ("a", "a/b", "c", "d") for n in range(3))]
AUDIENCES = [EVERYONE, NOBODY, frozenset({"hr"}), frozenset({"hr", "board"})]


def from_scratch(ledger, nodes):
    reach = {node.id: node.reach if node.is_start or node.is_unlinked else NOBODY for node in nodes}
    for _ in nodes:
        for node in (node for node in nodes if not (node.is_start or node.is_unlinked)):
            for source in ledger.sources(node.id):
                reach[node.id] = either(reach[node.id], Link(source, node).passes_on(reach[source.id]))
    return reach


def permissions(store):
    return dict(map(tuple, store.db.execute("SELECT id, permission FROM pages")))


@pytest.mark.parametrize("seed", range(25))
def test_every_change_leaves_what_a_fresh_reckoning_gives(tmp_path, seed):
    rng = random.Random(seed)
    with closing(Store(tmp_path / "crawl.db")) as store:
        store.db.execute("PRAGMA synchronous = OFF")
        rows = [store.url(WIKI + path, **({} if path == "/" else {"referrer": WIKI + "/"})) for path in PATHS]
        catalogue = Catalogue(store.db)
        ledger = catalogue.ledger
        for _ in range(60):
            row, other = rng.sample(rows, 2)
            match rng.choice(["read"] * 6 + ["refuse", "redirect", "rules"]):
                case "read":
                    ledger.set_links(row.id, [(each.id, "", True, None) for each in rng.sample(rows, rng.randrange(4))])
                    catalogue.put(row, [document(row.url, needs_login=rng.random() < 0.2)], Validators())
                case "refuse":
                    ledger.withhold(row.id, rng.choice([Cause.REFUSED, Cause.NOINDEX]))
                case "redirect":
                    row.target = other.id
                    ledger.note_redirect(row, needs_login=rng.random() < 0.2)
                case "rules":
                    place = rng.choice(["/", "/a/", "/A/", "/a/b/", "/c/"])
                    given = [*ledger.rules, Rule(WIKI + place, RuleKind.AUDIENCE, rng.choice(AUDIENCES))]
                    given = list({rule.key: rule for rule in given}.values())
                    overrides = GivenRules(store.db, given).overrides(store.db)
                    foreseen = permissions(store) | {page: each.permission.id for page, each in overrides.items()}
                    ledger.adopt(given, lambda _: True)
                    assert permissions(store) == foreseen

            nodes = list(filter(None, (ledger.node(row.id) for row in rows)))
            wanted = from_scratch(ledger, nodes)
            assert [node.url for node in nodes if node.hangs_on_links and node.reach != wanted[node.id]] == []
            preview = Preview(store.db)
            assert permissions(store) == {page: preview.verdict(page).permission.id for page in permissions(store)}
