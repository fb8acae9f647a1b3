"""Who may find a document, and who is asking."""

import hashlib
from functools import lru_cache

import msgspec
from msgspec import Struct

from intranet_crawler.access.acl import Aces, lets_through
from intranet_crawler.access.sids import token_of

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


class AclCheck(Struct, frozen=True, array_like=True, cache_hash=True):
    """What a viewer with SIDs must pass to find a file on a share."""

    audience: Audience  # by the operator's rules alone
    hurdles: tuple[Aces, ...] = ()  # distinct and sorted, so that the files of a folder share a permission

    def as_text(self) -> str:
        return msgspec.json.encode(self, order="deterministic").decode()


class Permission(Struct, frozen=True):
    audience: Audience
    is_withdrawn: bool = False  # it is not to be found at all, even by the operator's own searches
    acl_check: AclCheck | None = None  # takes the place of `audience` for a viewer with SIDs

    @property
    def is_public(self) -> bool:
        """Whether a guest finds it. An ACL may still keep it from someone who has signed in."""
        return self.audience == EVERYONE

    @property
    def id(self) -> int:
        """Indexes hold this in its place. It is the same in every store."""
        return _id_of(self)


@lru_cache(maxsize=4096)
def _id_of(permission: Permission) -> int:
    # Ids are stored, so a change to this needs a migration.
    content = ",".join([str(int(permission.is_withdrawn)), *sorted(permission.audience)])
    if permission.acl_check:
        content += "\n" + permission.acl_check.as_text()
    return int.from_bytes(hashlib.sha256(content.encode()).digest()[:8], signed=True)


class Viewer(Struct, frozen=True):
    """Who is asking. With no fields, a guest."""

    groups: frozenset[str] = frozenset()  # by the names that `readers` uses, with nested groups
    name: str | None = None  # of the account, if they have signed in
    # Their own SID and those of all their groups, as a directory gave them. Empty if there is none to ask.
    sids: frozenset[str] = frozenset()
    # The names of the directory's domain, such as corp and corp.example. None unless the groups are from a directory.
    domains: frozenset[str] | None = None
    is_operator: bool = False

    def may_see(self, permission: Permission) -> bool:
        if self.is_operator:
            return not permission.is_withdrawn
        check = permission.acl_check
        if check is None or not self.sids:
            return self.is_among(permission.audience)
        token = token_of(self.sids)
        return self.is_among(check.audience) and all(lets_through(aces, token) for aces in check.hurdles)

    def is_among(self, audience: Audience) -> bool:
        if audience == EVERYONE:
            return True
        if self.domains is None:
            return not self.groups.isdisjoint(audience)
        return not _lowered(self.groups).isdisjoint(bare_name(name, self.domains) for name in audience)


@lru_cache(maxsize=1024)
def _lowered(groups: frozenset[str]) -> frozenset[str]:
    """A directory ignores case. casefold() would also merge names that it may keep apart, as by a ligature."""
    return frozenset(map(str.lower, groups))


def bare_name(group: str, domains: frozenset[str]) -> str:
    """A rule may spell hr as CORP\\hr or hr@corp.example."""
    group = group.lower()
    for domain in domains:
        group = group.removeprefix(f"{domain}\\").removesuffix(f"@{domain}")
    return group


PUBLIC = Permission(EVERYONE)
PRIVATE = Permission(NOBODY)
WITHDRAWN = Permission(NOBODY, is_withdrawn=True)

GUEST = Viewer()
OPERATOR = Viewer(is_operator=True)  # whoever runs a command can read the store's file anyway
