"""How long searches take for a signed-in person: python -m benchmarks.permissions [--store FILE]

The files and queries are those of benchmarks.search. Each permission is that of a file three folders below a share's
root, with a few groups in each ACL and a denial in one of ten. Three people in 200 groups each search: the groups of
one open few of the files, those of another about half, and those of the last nearly all.
"""

import argparse
import json
import random
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.search import build, summary, time_searches
from intranet_crawler.access.acl import OPEN, Ace, Acl, AclChain
from intranet_crawler.access.decision import Evidence, decide
from intranet_crawler.access.permission import EVERYONE, Permission, Viewer
from intranet_crawler.access.rules import Coverage, Rule, RuleKind
from intranet_crawler.store import searchable
from intranet_crawler.store.database import open_to_read

FILES = 100_000
PERMISSIONS = 5_000
GROUPS = 2_000
GROUPS_OF_A_PERSON = 200
QUERIES_OF_A_KIND = 20
RULE = Rule("smb://files.corp.example/dept/", RuleKind.AUDIENCE, frozenset({"group 0"}))
# Each ACL names one of the first 100 groups. A person is in so many of those.
BROAD_GROUPS = 100
PEOPLE = {"few": 20, "half": 70, "nearly all": 100}


def sid(group: int) -> str:
    return f"S-1-5-21-3623811015-3361044348-30300820-{1100 + group}"


def random_acl(rng: random.Random) -> Acl:
    denied = [rng.randrange(BROAD_GROUPS, GROUPS)] if rng.random() < 0.1 else []
    allowed = [rng.randrange(BROAD_GROUPS), *rng.sample(range(BROAD_GROUPS, GROUPS), 4)]
    return Acl((*(Ace(sid(group), allows=False) for group in denied), *(Ace(sid(group)) for group in allowed)))


def permissions() -> list[Permission]:
    rng = random.Random(4)
    departments: list[AclChain] = [(OPEN, OPEN, random_acl(rng)) for _ in range(50)]
    teams = [(*rng.choice(departments), random_acl(rng)) for _ in range(500)]
    found: dict[Permission, None] = {}
    while len(found) < PERMISSIONS:
        folder = random_acl(rng)
        evidence = Evidence(needs_login=True, acls=(*rng.choice(teams), folder, folder))
        found[decide(evidence, Coverage((RULE,), RULE), EVERYONE).permission] = None
    return list(found)


def person(broad_groups: int) -> Viewer:
    others = random.Random(5).sample(range(BROAD_GROUPS, GROUPS), GROUPS_OF_A_PERSON - broad_groups)
    groups = [*range(broad_groups), *others]
    names = frozenset(f"group {group}" for group in groups)
    return Viewer(names, sids=frozenset(map(sid, groups)), domains=frozenset({"corp", "corp.example"}))


def measure(store: Path | None = None) -> dict[str, Any]:
    """A `store` is kept, and used again if it is there."""
    figures: dict[str, Any] = {"files": FILES, "permissions": PERMISSIONS, "groups": GROUPS_OF_A_PERSON}
    with tempfile.TemporaryDirectory() as folder:
        path = store or Path(folder) / "permissions.db"
        if not path.exists():
            build(path, FILES, permissions())
        for name, broad_groups in PEOPLE.items():
            viewer = person(broad_groups)
            by_kind = time_searches(path, viewer, QUERIES_OF_A_KIND)
            times = [each for of_a_kind in by_kind.values() for each in of_a_kind]
            with closing(open_to_read(path)) as db:
                may_open, _ = searchable.size(db, viewer, {})
            first_ms = round(1000 * times[0].clock, 1)  # in which their permissions are worked out
            figures[name] = {"may_open": may_open, "searches": len(times), "first_ms": first_ms, **summary(times)}
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time the searches of signed-in people on a made-up share.")
    parser.add_argument("--store", type=Path, help="keep the store here, and use it again")
    print(json.dumps(measure(parser.parse_args().store), indent=2))
