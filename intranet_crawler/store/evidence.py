"""The store's evidence and links as the graph that access/reach.py works on."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import msgspec

from intranet_crawler.access import reach as reaching
from intranet_crawler.access.acl import AclChain
from intranet_crawler.access.decision import Cause, Evidence, Verdict, decide
from intranet_crawler.access.permission import Audience
from intranet_crawler.access.reach import Node
from intranet_crawler.access.rules import NO_RULES, Rule, RuleBook, RuleKind, ServerRules
from intranet_crawler.scope import urls
from intranet_crawler.scope.places import Places
from intranet_crawler.store.rules import audience_of

_COLUMNS = (
    "evidence.id, url, needs_login, (SELECT chain FROM acls WHERE id = evidence.acls), withheld,"
    " is_start, reach, is_unlinked, redirect, redirect_needs_login"
)
_NODES = f"SELECT {_COLUMNS} FROM evidence CROSS JOIN urls USING (id)"
_ONE = f"{_NODES} WHERE evidence.id = ?"
_ON_SERVER = (
    f"SELECT {_COLUMNS} FROM urls CROSS JOIN evidence USING (id)"
    " WHERE server = (SELECT id FROM servers WHERE origin = ?)"
)
_SOURCES = (
    f"SELECT {_COLUMNS} FROM links CROSS JOIN evidence ON evidence.id = source CROSS JOIN urls ON urls.id = source"
    f" WHERE links.target = ?1 AND source != ?1 UNION ALL {_NODES} WHERE redirect = ?1 AND evidence.id != ?1"
)
_TARGETS = (
    "SELECT id FROM (SELECT target FROM links WHERE source = ?1 UNION ALL SELECT redirect FROM evidence WHERE id = ?1)"
    " CROSS JOIN evidence ON id = target WHERE id != ?1"
)
_UNSETTLED_TARGETS = f"{_TARGETS} AND (reach != '*' OR is_unlinked)"
_RECORDS = "SELECT id, access = 'login', permission, cause FROM pages WHERE id = ?1 OR container = ?1"
_RECORD_URLS = (
    "SELECT url FROM pages CROSS JOIN urls USING (id) WHERE pages.server = (SELECT id FROM servers WHERE origin = ?)"
)

_audience_of = lru_cache(maxsize=1024)(audience_of)


class StoredGraph(ABC):
    """A subclass says where the results go: into the store, or beside it."""

    def __init__(self, db: sqlite3.Connection, rules: Iterable[Rule], places: Places) -> None:
        self.db = db
        self.places = places
        self._book = RuleBook(rules, places)
        self._applied = {origin: self._book.of_server(origin) for origin in places.servers}

    @abstractmethod
    def set_reach(self, node: Node, reach: Audience, *, is_unlinked: bool) -> None: ...

    @abstractmethod
    def decide_records(self, node: Node) -> None:
        """For a node whose evidence, rules or reach have changed."""

    def node(self, url_id: int) -> Node | None:
        row = self.db.execute(_ONE, (url_id,)).fetchone()
        return self._node_of(row) if row else None

    def sources(self, url_id: int) -> Iterator[Node]:
        return map(self._node_of, self.db.execute(_SOURCES, (url_id,)))

    def targets(self, url_id: int, *, unsettled_only: bool = False) -> list[int]:
        return [row[0] for row in self.db.execute(_UNSETTLED_TARGETS if unsettled_only else _TARGETS, (url_id,))]

    def rules_of(self, url: str) -> ServerRules:
        origin = urls.split(url)[0]
        if origin not in self._applied:
            self._applied[origin] = self._book.of_server(origin)
        return self._applied[origin]

    def apply(self, rules: Iterable[Rule]) -> None:
        """Decides anew wherever these rules differ from those so far."""
        self._book = RuleBook(rules, self.places)
        self.review(list(self._applied))

    def review(self, origins: Iterable[str]) -> None:
        """For when other rules may now bear on these servers."""
        before = {origin: self._applied.get(origin, NO_RULES) for origin in origins}
        self._applied |= {origin: self._book.of_server(origin) for origin in before}
        self.reconsider(list(self._covered_otherwise(before)))

    def reconsider(self, url_ids: list[int]) -> None:
        """For URLs whose evidence or rules have changed, and so what their links pass on."""
        linked = {target for url_id in url_ids for target in self.targets(url_id)}
        reaching.reconsider(self, sorted(linked.union(url_ids)))
        for node in filter(None, map(self.node, url_ids)):
            self.decide_records(node)

    def verdicts(self, node: Node) -> Iterator[tuple[int, Verdict, bool]]:
        """For a URL's record and its members: the id, the verdict, and whether the store has another."""
        for page_id, needs_login, permission, cause in self.db.execute(_RECORDS, (node.id,)).fetchall():
            verdict = verdict_on(node, needs_login=needs_login)
            yield page_id, verdict, (verdict.permission.id, verdict.cause) != (permission, cause)

    def idle_rules(self, rules: Iterable[Rule]) -> list[Rule]:
        """Those that bear on no record. That is as it should be for an exclusion."""
        idle = {rule for rule in rules if not rule.is_ban}
        for origin, on_server in self._applied.items():
            sought = idle & on_server.rules
            for url in self._record_urls(origin) if sought else ():
                idle -= on_server.bearing_on(url)
                if idle.isdisjoint(sought):
                    break
        return sorted(idle, key=str)

    def covered_neighbours(self) -> Iterator[tuple[Rule, str]]:
        """Each restriction of one name that hides records of another, with that origin."""
        for origin, on_server in self._applied.items():
            host = urls.parse_origin(origin).host
            unnamed = on_server.restrictions - on_server.naming
            foreign = {rule for rule in unnamed if rule.target.name not in (None, host)}
            for url in self._record_urls(origin) if foreign and not urls.parse_address(host) else ():
                if hiding := foreign.intersection(on_server.coverage(url).narrowing):
                    yield min(hiding, key=str), origin
                    break

    def superseded_by(self, given: Sequence[Rule]) -> set[Rule]:
        """The inferred rules for all of whose records the operator's own rules now speak."""
        book = RuleBook(given, self.places)
        superseded = {rule for rule in self._book.rules if rule.kind == RuleKind.INFERRED}
        for origin, on_server in self._applied.items():
            of_given = book.of_server(origin)
            for url in self._record_urls(origin) if superseded & on_server.rules else ():
                best = of_given.coverage(url).naming[-1:]
                in_force = on_server.coverage(url).in_force
                superseded -= {rule for rule in in_force if not (best and best[0].supersedes(rule))}
                if superseded.isdisjoint(on_server.rules):
                    break
        return superseded

    def _record_urls(self, origin: str) -> Iterator[str]:
        return (url for (url,) in self.db.execute(_RECORD_URLS, (origin,)))

    def _covered_otherwise(self, before: Mapping[str, ServerRules]) -> Iterator[int]:
        for origin, former in before.items():
            if former != self._applied[origin]:
                nodes = map(self._node_of, self.db.execute(_ON_SERVER, (origin,)))
                yield from (node.id for node in nodes if node.coverage != former.coverage(node.url))

    def _node_of(self, row: sqlite3.Row) -> Node:
        url_id, url, needs_login, chain, withheld, is_start, reach, is_unlinked, redirect, redirect_needs_login = row
        return Node(
            id=url_id,
            url=url,
            evidence=Evidence(bool(needs_login), chain and _acls_of(chain), withheld and Cause(withheld)),
            coverage=self.rules_of(url).coverage(url),
            is_start=bool(is_start),
            reach=_audience_of(reach),
            is_unlinked=bool(is_unlinked),
            redirect=redirect,
            redirect_needs_login=bool(redirect_needs_login),
        )


def verdict_on(node: Node, *, needs_login: bool) -> Verdict:
    """For one of a URL's documents. A pipeline may say that a member needs a login where its archive does not."""
    evidence = msgspec.structs.replace(node.evidence, needs_login=True) if needs_login else node.evidence
    return decide(evidence, node.coverage, node.reach)


@lru_cache(maxsize=1024)
def _acls_of(chain: str) -> AclChain:
    return msgspec.json.decode(chain, type=AclChain)
