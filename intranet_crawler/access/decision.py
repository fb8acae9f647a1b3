"""Who may find a document: a pure function of what its server said, the operator's rules, and who can get to it."""

from enum import StrEnum
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from intranet_crawler.access.acl import OPEN, AclChain, hurdles, is_locked_tighter
from intranet_crawler.access.permission import (
    EVERYONE,
    NOBODY,
    PRIVATE,
    WITHDRAWN,
    AclCheck,
    Audience,
    Permission,
    both,
)
from intranet_crawler.access.rules import Coverage, Rule


class Cause(StrEnum):
    """What decided who may find a document. These are stored."""

    GUEST = "guest"  # a guest got it, by way of public pages
    RULE = "rule"
    LOGIN = "login"
    SHARE = "share"
    ACL = "acl"
    PRIVATE_LINKS = "private-links"
    # These withhold a record until it has been read again, whatever the rules say.
    REFUSED = "refused"
    EXCLUDED = "excluded"
    NOINDEX = "noindex"
    NOT_FOUND = "not-found"
    UNREADABLE = "unreadable"  # as when its owner has given the file a password


class Evidence(Struct, frozen=True):
    """What a server said of a URL."""

    needs_login: bool  # false only where a guest was seen to get it
    acls: AclChain | None = None  # None for what is not on a share
    withheld: Cause | None = None


class Verdict(Struct, frozen=True):
    permission: Permission
    cause: Cause
    rule: Rule | None = None
    # For a file that a rule shows on a share: the verdict before its ACLs had their say, and those.
    by_rules: "Verdict | None" = None
    acls: AclChain = ()


def decide(evidence: Evidence, coverage: Coverage, reach: Audience) -> Verdict:
    """`reach` is who can get to the URL by links: see `passed_on`."""
    if coverage.ban:
        return Verdict(WITHDRAWN, Cause.EXCLUDED, coverage.ban)
    if evidence.withheld:
        is_locked = evidence.withheld in (Cause.REFUSED, Cause.UNREADABLE)
        return Verdict(PRIVATE if is_locked else WITHDRAWN, evidence.withheld)
    verdict = _granted(evidence, coverage.deciding)
    for rule in coverage.narrowing:
        verdict = _narrowed(verdict, rule.audience, Cause.RULE, rule)
    if evidence.acls is None:  # on a share, the folders above take the place of links
        return _narrowed(verdict, reach, Cause.PRIVATE_LINKS)
    if coverage.deciding and verdict.permission.audience:
        return _narrowed_by_acls(verdict, evidence.acls, coverage.deciding)
    return verdict


def passed_on(evidence: Evidence, source: Coverage, target: Coverage, reach: Audience) -> Audience:
    """Who can get to a URL by a link. `evidence`, `source` and `reach` are those of the page with the link.

    The rules that the URL is under anyway are left aside, so the answer is nearly always everyone.
    """
    if target.deciding and target.deciding not in source.naming:
        return EVERYONE  # a rule opens its place, however that is reached from outside
    if evidence.acls is not None:
        return decide(evidence, source, reach).permission.audience
    is_closed = source.ban or evidence.withheld in (Cause.REFUSED, Cause.EXCLUDED)
    if is_closed or (evidence.needs_login and not source.deciding):
        return NOBODY
    for rule in source.in_force:
        if rule not in target.in_force:
            reach = both(reach, rule.audience)
    return reach


def _granted(evidence: Evidence, rule: Rule | None) -> Verdict:
    if rule:
        return Verdict(Permission(rule.audience), Cause.RULE, rule)
    if evidence.acls is not None:  # a share is often open to guests by accident
        return Verdict(PRIVATE, Cause.SHARE)
    if evidence.needs_login:
        return Verdict(PRIVATE, Cause.LOGIN)
    return Verdict(Permission(EVERYONE), Cause.GUEST)


def _narrowed_by_acls(by_rules: Verdict, acls: AclChain, rule: Rule) -> Verdict:
    """An ACL never widens a rule. Without SIDs to check, the rule covers what is as open as its own folder."""
    permission = _permission_under(acls, by_rules.permission.audience, rule.depth)
    if permission.audience:
        return replace(by_rules, permission=permission, by_rules=by_rules, acls=acls)
    return Verdict(permission, Cause.ACL, rule, by_rules, acls)


@lru_cache(maxsize=4096)
def _permission_under(acls: AclChain, audience: Audience, depth: int) -> Permission:
    without_sids = NOBODY if is_locked_tighter(acls, depth) else audience
    check = _acl_check(acls, audience)
    return Permission(without_sids, acl_check=None if check == AclCheck(without_sids) else check)


def _acl_check(acls: AclChain, audience: Audience) -> AclCheck:
    distinct = set()
    for _, aces in hurdles(acls):
        if not aces:
            return AclCheck(NOBODY)
        is_open_to_all = OPEN.reading[0] in aces and all(ace.allows for ace in aces)
        if not is_open_to_all:
            distinct.add(aces)
    return AclCheck(audience, tuple(sorted(distinct)))


def _narrowed(verdict: Verdict, audience: Audience, cause: Cause, rule: Rule | None = None) -> Verdict:
    left = both(verdict.permission.audience, audience)
    return verdict if left == verdict.permission.audience else Verdict(Permission(left), cause, rule)
