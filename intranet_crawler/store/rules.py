"""The operator's rules as the store keeps them, and what is known of the servers that they may stand for."""

import sqlite3
from collections.abc import Iterable

from intranet_crawler.access.permission import Audience
from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.scope.places import NameRecord, Places
from intranet_crawler.store.servers import ServerTable


def as_text(audience: Audience) -> str:
    """A group's name has no comma."""
    return ",".join(sorted(audience))


def audience_of(text: str) -> Audience:
    return frozenset(filter(None, text.split(",")))


def stored_rules(db: sqlite3.Connection) -> list[Rule]:
    """Those that have come from settings."""
    rows = db.execute("SELECT pattern, kind, audience, is_left_over FROM rules ORDER BY pattern")
    return [Rule(pattern, RuleKind(kind), audience_of(groups), bool(flag)) for pattern, kind, groups, flag in rows]


def removal_rules(db: sqlite3.Connection) -> list[Rule]:
    return [Rule(pattern, RuleKind.REMOVE) for pattern in ServerTable(db).removals()]


def store_rules(db: sqlite3.Connection, rules: Iterable[Rule]) -> None:
    db.execute("DELETE FROM rules")
    rows = [(rule.pattern, rule.kind.value, as_text(rule.audience), rule.is_left_over) for rule in rules]
    db.executemany("INSERT OR REPLACE INTO rules VALUES (?, ?, ?, ?)", rows)
    db.execute("UPDATE counters SET value = value + 1 WHERE name = 'rules'")


def rules_edition(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT value FROM counters WHERE name = 'rules'").fetchone()[0])


def stored_names(db: sqlite3.Connection) -> list[NameRecord]:
    return [NameRecord(name, address, bool(flag)) for name, address, flag in db.execute("SELECT * FROM names")]


def store_addresses(db: sqlite3.Connection, name: str, addresses: Iterable[str]) -> None:
    db.execute("UPDATE names SET is_current = 0 WHERE name = ?", (name,))
    db.executemany("INSERT OR REPLACE INTO names VALUES (?, ?, 1)", [(name, address) for address in addresses])


def stored_places(db: sqlite3.Connection) -> Places:
    return Places(ServerTable(db).known(), stored_names(db))
