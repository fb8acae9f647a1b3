"""The table of distinct permissions, and which of them a viewer passes."""

import sqlite3
from functools import lru_cache

import msgspec

from intranet_crawler import clock
from intranet_crawler.access.permission import AclCheck, Permission, Viewer
from intranet_crawler.store.passes import DAY
from intranet_crawler.store.rules import as_text, audience_of

COLUMNS = "audience, is_withdrawn, acl_check"
_UNUSED_DAYS = 7


def store_permission(db: sqlite3.Connection, permission: Permission) -> None:
    check = permission.acl_check
    values = permission.id, as_text(permission.audience), permission.is_withdrawn, check and check.as_text()
    db.execute("INSERT OR IGNORE INTO permissions VALUES (?, ?, ?, ?, NULL)", values)


def forget_unused(db: sqlite3.Connection) -> None:
    """Each changed ACL leaves one behind. It is kept for a while, as an index that is behind may still hold its id."""
    now = clock.now()
    db.execute("UPDATE permissions SET unused_since = NULL WHERE unused_since AND id IN (SELECT permission FROM pages)")
    db.execute(
        "UPDATE permissions SET unused_since = ?"
        " WHERE unused_since IS NULL AND acl_check IS NOT NULL AND id NOT IN (SELECT permission FROM pages)",
        (now,),
    )
    db.execute("DELETE FROM permissions WHERE unused_since < ?", (now - _UNUSED_DAYS * DAY,))


def permission_of(row: sqlite3.Row) -> Permission:
    """Of a row with COLUMNS."""
    return _parsed(row["audience"], row["is_withdrawn"], row["acl_check"])


def passed_and_closed(db: sqlite3.Connection, viewer: Viewer) -> tuple[frozenset[int], frozenset[int]]:
    """The ids of the permissions that a viewer passes, and of the others. This is the one filter of every index."""
    verdicts = _verdicts_on(viewer)
    ids = frozenset(row[0] for row in db.execute("SELECT id FROM permissions"))
    for unknown in ids.difference(verdicts):
        row = db.execute(f"SELECT {COLUMNS} FROM permissions WHERE id = ?", (unknown,)).fetchone()
        if row:
            verdicts[unknown] = viewer.may_see(permission_of(row))
    passed = frozenset(filter(verdicts.get, ids))
    return passed, ids - passed


@lru_cache(maxsize=128)
def _verdicts_on(viewer: Viewer) -> dict[int, bool]:
    """By id. That is a hash of the permission, so a verdict holds for ever and in every store."""
    return {}


@lru_cache(maxsize=16384)
def _parsed(audience: str, is_withdrawn: int, check: str | None) -> Permission:
    acl_check = msgspec.json.decode(check, type=AclCheck) if check else None
    return Permission(audience_of(audience), bool(is_withdrawn), acl_check)
