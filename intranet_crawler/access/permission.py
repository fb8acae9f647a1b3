"""Who may find a document, and who is asking."""

import hashlib
from functools import lru_cache

from msgspec import Struct

Audience = frozenset[str]  # of groups

ANY_GROUP = "*"
EVERYONE: Audience = frozenset({ANY_GROUP})
NOBODY: Audience = frozenset()


def either(first: Audience, second: Audience) -> Audience:
    return EVERYONE if EVERYONE in (first, second) else first | second


def both(first: Audience, second: Audience) -> Audience:
    if EVERYONE in (first, second):
        return second if first == EVERYONE else first
    return first & second


def is_no_wider(first: Audience, second: Audience) -> bool:
    return both(first, second) == first


class Permission(Struct, frozen=True):
    audience: Audience
    is_withdrawn: bool = False  # it is not to be found at all, even by the operator's own searches

    @property
    def is_public(self) -> bool:
        return self.audience == EVERYONE

    @property
    def id(self) -> int:
        """Indexes hold this in its place. It is the same in every store."""
        return _id_of(self)


@lru_cache(maxsize=4096)
def _id_of(permission: Permission) -> int:
    # Ids are stored, so a change to this needs a migration.
    content = ",".join([str(int(permission.is_withdrawn)), *sorted(permission.audience)])
    return int.from_bytes(hashlib.sha256(content.encode()).digest()[:8], signed=True)


class Viewer(Struct, frozen=True):
    """Who is asking. With no fields, a guest."""

    groups: frozenset[str] = frozenset()  # by the names that `readers` uses, with nested groups
    name: str | None = None  # of the account, if they have signed in
    # Their own SID and those of all their groups, as a directory gave them. Empty if there is none to ask.
    sids: frozenset[str] = frozenset()
    is_operator: bool = False

    def may_see(self, permission: Permission) -> bool:
        if self.is_operator:
            return not permission.is_withdrawn
        return permission.is_public or not self.groups.isdisjoint(permission.audience)


PUBLIC = Permission(EVERYONE)
PRIVATE = Permission(NOBODY)
WITHDRAWN = Permission(NOBODY, is_withdrawn=True)

GUEST = Viewer()
OPERATOR = Viewer(is_operator=True)  # whoever runs a command can read the store's file anyway
