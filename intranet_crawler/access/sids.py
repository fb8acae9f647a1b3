"""Security identifiers: the well-known ones (MS-DTYP 2.4.2.4), and which of them a person has on a file server."""

from functools import lru_cache

EVERYONE = "S-1-1-0"
OWNER_RIGHTS = "S-1-3-4"
_NETWORK = "S-1-5-2"
_ANONYMOUS = "S-1-5-7"
_AUTHENTICATED_USERS = "S-1-5-11"
_THIS_ORGANIZATION = "S-1-5-15"
_BUILTIN = "S-1-5-32-"
_ADMINISTRATORS = "S-1-5-32-544"
_USERS = "S-1-5-32-545"
_GUESTS = "S-1-5-32-546"
_ACCOUNTS = "S-1-5-21-"  # of a domain or a machine
# These follow the SID of a domain or a machine.
_DOMAIN_ADMINS = "-512"
_DOMAIN_USERS = "-513"
_DOMAIN_GUESTS = "-514"
_BUILT_IN_ACCOUNTS = ("-500", "-501")  # Administrator and Guest

NAMES = {
    EVERYONE: "Everyone",
    _NETWORK: "Network",
    _AUTHENTICATED_USERS: "Authenticated Users",
    _THIS_ORGANIZATION: "This Organization",
    _ADMINISTRATORS: "BUILTIN\\Administrators",
    _USERS: "BUILTIN\\Users",
    _GUESTS: "BUILTIN\\Guests",
}

_OF_EVERY_PERSON = {EVERYONE, _NETWORK, _AUTHENTICATED_USERS, _THIS_ORGANIZATION, _USERS}
# Nobody; dial-up, batch, interactive and service logons; anonymous; domain controllers; terminal sessions; the
# system's own accounts; and local accounts.
_OF_NO_PERSON = {"S-1-0-0", _GUESTS, *(f"S-1-5-{n}" for n in (1, 3, 4, 6, 7, 9, 13, 14, 17, 18, 19, 20, 113, 114))}
_PREFIXES_OF_NO_PERSON = ("S-1-2-", "S-1-3-", "S-1-5-80-", "S-1-15-")  # consoles, placeholders, services and apps


class Token:
    """What a file server would know of a person who connects to it, as far as their directory can tell."""

    def __init__(self, from_directory: frozenset[str]) -> None:
        # A directory's BUILTIN groups are its controllers'. A file server fills its own when it joins the domain.
        held = {sid for sid in from_directory if not sid.startswith(_BUILTIN)}
        if _ADMINISTRATORS in from_directory and any(sid.endswith(_DOMAIN_ADMINS) for sid in held):
            held.add(_ADMINISTRATORS)
        if _GUESTS in from_directory or any(sid.endswith(_DOMAIN_GUESTS) for sid in held):
            held.add(_GUESTS)
        self.held = frozenset(held | _OF_EVERY_PERSON)
        accounts = [sid for sid in held if sid.startswith(_ACCOUNTS)]
        at_home = [sid for sid in accounts if sid.endswith(_DOMAIN_USERS)] or accounts
        self._domains = set(map(_domain_of, at_home))

    def may_hold(self, sid: str) -> bool:
        """The directory does not know who is in a server's own groups, or in those of another domain."""
        if sid in self.held:
            return True
        if sid.startswith(_ACCOUNTS):
            return _domain_of(sid) not in self._domains and not sid.endswith(_BUILT_IN_ACCOUNTS)
        return sid not in _OF_NO_PERSON and not sid.startswith(_PREFIXES_OF_NO_PERSON)


token_of = lru_cache(maxsize=256)(Token)


def includes(group: str, sid: str) -> bool:
    """As far as can be told with no directory to ask."""
    if group in (sid, EVERYONE):
        return True
    if group == _AUTHENTICATED_USERS:
        return sid not in (EVERYONE, _ANONYMOUS, _GUESTS)
    return group == _domain_of(sid) + _DOMAIN_USERS


def _domain_of(sid: str) -> str:
    return sid.rpartition("-")[0]
