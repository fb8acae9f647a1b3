"""Who may find each record when a reader is given other rules than the stored ones. It writes nothing."""

import sqlite3
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from intranet_crawler.access.decision import Verdict
from intranet_crawler.access.permission import Audience, Permission
from intranet_crawler.access.reach import Node
from intranet_crawler.access.rules import Rule, merged
from intranet_crawler.store import rules as stored
from intranet_crawler.store.evidence import StoredGraph
from intranet_crawler.store.feed import Cursor, has_passed, last_cursor

Addresses = Mapping[str, Sequence[str]]  # by name


class Override(NamedTuple):
    url: str
    permission: Permission


Overrides = Mapping[int, Override]  # by page


class Preview(StoredGraph):
    """What the store would say if it were given some rules."""

    def __init__(self, db: sqlite3.Connection, given: Sequence[Rule] = (), addresses: Addresses | None = None) -> None:
        self.overrides: dict[int, Override] = {}
        self._reaches: dict[int, tuple[Audience, bool]] = {}
        rules = stored.stored_rules(db)
        removals = stored.removal_rules(db)
        super().__init__(db, rules + removals, stored.stored_places(db))
        self.servers = dict(self.places.servers)
        for name, found in (addresses or {}).items():
            self.places.learn_addresses(name, found)
        if given:
            self.apply(merged(rules, given, lapses=lambda _: False) + removals)

    def verdict(self, page_id: int) -> Verdict | None:
        row = self.db.execute("SELECT coalesce(container, id) FROM pages WHERE id = ?", (page_id,)).fetchone()
        node = self.node(row[0]) if row else None
        return next((verdict for each, verdict, _ in self.verdicts(node) if each == page_id), None) if node else None

    def take_changes(self, after: int) -> None:
        sql = "SELECT DISTINCT coalesce(container, id) FROM pages WHERE seq > ?"
        self.reconsider([row[0] for row in self.db.execute(sql, (after,))])

    def set_reach(self, node: Node, reach: Audience, *, is_unlinked: bool) -> None:
        node.reach = reach
        node.is_unlinked = is_unlinked
        self._reaches[node.id] = reach, is_unlinked
        self.decide_records(node)

    def decide_records(self, node: Node) -> None:
        for page_id, verdict, differs in self.verdicts(node):
            self.overrides.pop(page_id, None)
            if differs:
                self.overrides[page_id] = Override(node.url, verdict.permission)

    def _node_of(self, row: sqlite3.Row) -> Node:
        node = super()._node_of(row)
        node.reach, node.is_unlinked = self._reaches.get(node.id, (node.reach, node.is_unlinked))
        return node


class GivenRules:
    """The rules in the settings of a command that only reads. Threads may share it.

    What a crawl stores after the command has started is newer than those settings, and wins.
    """

    def __init__(self, db: sqlite3.Connection, rules: Iterable[Rule], addresses: Addresses | None = None) -> None:
        self._stored = {rule.key: rule for rule in stored.stored_rules(db)}
        self._rules = list(rules)
        self._given = set(self._rules)
        self.left_over: list[Rule] = []  # the restrictions that earlier settings had
        self._addresses = addresses
        self._edition = stored.rules_edition(db)
        self._lock = threading.Lock()
        self._preview: Preview | None = None
        self._cursor = Cursor()
        self._overrides: Overrides = {}

    def edited(self, db: sqlite3.Connection, given: Sequence[Rule], addresses: Addresses) -> "GivenRules":
        """For new settings. Only what they change is newer than the store, and a restriction that they lack stays."""
        with self._lock:
            self._yield_to_the_store(db)
            current = [rule for rule in given if rule in self._rules or rule not in self._given]
            spoken_of = {rule.key for rule in given}
            left_over = [rule for rule in self._rules if rule.is_restriction and rule.key not in spoken_of]
        edited = GivenRules(db, [*left_over, *current], {**(self._addresses or {}), **addresses})
        edited._given = set(given)
        edited.left_over = left_over
        return edited

    def preview(self, db: sqlite3.Connection) -> Preview:
        with self._lock:
            self._yield_to_the_store(db)
            return Preview(db, self._rules if self._are_news else (), self._addresses)

    def idle(self, db: sqlite3.Connection) -> list[Rule]:
        return self.preview(db).idle_rules(self._rules) if self._rules else []

    def overrides(self, db: sqlite3.Connection) -> Overrides:
        """The records whose permission is not the stored one. Nearly always there are none."""
        with self._lock:
            self._yield_to_the_store(db)
            if not self._are_news:
                return {}
            cursor = last_cursor(db)
            if self._preview is None or cursor != self._cursor:
                self._preview = self._caught_up(db)
                self._cursor = cursor
                self._overrides = dict(self._preview.overrides)
            return self._overrides

    @property
    def _are_news(self) -> bool:
        return any(self._stored.get(rule.key) != rule for rule in self._rules)

    def _caught_up(self, db: sqlite3.Connection) -> Preview:
        preview = self._preview
        if preview is None or not has_passed(db, self._cursor) or stored.stored_places(db).servers != preview.servers:
            return Preview(db, self._rules, self._addresses)
        preview.db = db
        preview.take_changes(self._cursor.seq)
        return preview

    def _yield_to_the_store(self, db: sqlite3.Connection) -> None:
        """Our exclusions stay, and those of our restrictions that the store had lacked and has not spoken of since."""
        if not self._rules or (edition := stored.rules_edition(db)) == self._edition:
            return
        before = self._stored
        self._stored = {rule.key: rule for rule in stored.stored_rules(db)}
        unspoken = {rule for rule in self._rules if rule != before.get(rule.key) == self._stored.get(rule.key)}
        self._rules = [rule for rule in self._rules if rule.is_ban or (rule.is_restriction and rule in unspoken)]
        self._edition = edition
        self._preview = None
