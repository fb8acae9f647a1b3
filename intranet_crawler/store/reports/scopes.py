"""The rules that a store's crawls ran by. One store may be filled by several commands, each with targets of its own."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from intranet_crawler.scope.gate import Gate, Scope
from intranet_crawler.states import Reason
from intranet_crawler.store.queries import LATEST_FIRST, last_pass
from intranet_crawler.store.rules import stored_places
from intranet_crawler.store.servers import ServerTable


class Rules(NamedTuple):
    gate: Gate
    ports: Sequence[int] = ()  # those that the sweep tries
    has_swept: bool = False


def last_scope(db: sqlite3.Connection) -> Scope:
    row = last_pass(db)
    return _scope_of(row) if row else Scope()


def scopes(db: sqlite3.Connection) -> Iterator[tuple[sqlite3.Row, Scope]]:
    """The last pass of each command, latest first. Only that one keeps its scope."""
    for row in db.execute(f"SELECT * FROM passes WHERE scope != '{{}}' ORDER BY {LATEST_FIRST}").fetchall():
        yield row, _scope_of(row)


def gates(db: sqlite3.Connection) -> Iterator[tuple[sqlite3.Row, Gate]]:
    """As `scopes`, with what has been removed since."""
    table = ServerTable(db)
    removed = {"removed": table.removals(), "removed_matches": table.removed_matches()}
    places = stored_places(db)
    for row, scope in scopes(db):
        yield row, Gate(msgspec.structs.replace(scope, **removed), places)


def rules_for(db: sqlite3.Connection, url: str, address: str | None) -> Rules:
    """Those of the latest command whose targets cover the URL, or else of the latest of all."""
    latest = None
    for row, gate in gates(db):
        rules = Rules(gate, json.loads(row["ports"] or "[]"), row["sweep_position"] >= row["sweep_total"])
        refusal = gate.refuse_place(url, address)
        if refusal is None or refusal.reason != Reason.OUT_OF_SCOPE:
            return rules
        latest = latest or rules
    return latest or Rules(Gate(Scope()))


def _scope_of(row: sqlite3.Row) -> Scope:
    return msgspec.json.decode(row["scope"], type=Scope)
