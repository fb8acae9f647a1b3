"""ACLs and people, written briefly."""

from intranet_crawler.access.acl import Ace, Acl
from intranet_crawler.access.permission import Viewer

DOMAIN = "S-1-5-21-1-2-3"
DOMAIN_USERS = f"{DOMAIN}-513"


def acl(*entries, owner=None):
    """Each entry is a SID that is allowed, or one with a minus before it that is denied."""
    return Acl(tuple(Ace(entry.lstrip("-"), not entry.startswith("-")) for entry in entries), owner)


def person(*sids, groups=("staff",)):
    return Viewer(frozenset(groups), "someone", frozenset({*sids, DOMAIN_USERS}), frozenset({"corp"}))
