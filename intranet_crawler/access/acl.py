"""Who may read a file or list a folder on a share, by the server's own access control list."""

from msgspec import Struct

# Well-known SIDs: MS-DTYP 2.4.2.4.
EVERYONE_SID = "S-1-1-0"
_AUTHENTICATED_USERS = "S-1-5-11"
_UNAUTHENTICATED = (EVERYONE_SID, "S-1-5-7", "S-1-5-32-546")  # with Anonymous and Guests
_DOMAIN_USERS = "-513"  # after the SID of a domain


class Acl(Struct, frozen=True, array_like=True):
    """The SIDs, sorted, that are given or denied the right to read its content. A denial wins."""

    allowed: tuple[str, ...]
    denied: tuple[str, ...] = ()
    owner: str | None = None


# From the share's root folder down to the file or folder itself. None is a list that could not be read or understood.
AclChain = tuple[Acl | None, ...]
UNREADABLE: AclChain = (None,)


def is_locked_tighter(chain: AclChain, depth: int) -> bool:
    """Whether someone who may list the folder at `depth`, where a share's root is 1, may be kept from the item."""
    if not chain:  # a server's list of shares, or a record from before lists were read
        return False
    folder, *below = chain[min(max(depth, 1), len(chain)) - 1 :]
    return folder is None or not all(acl and _is_as_open(acl, folder) for acl in below)


def _is_as_open(acl: Acl, folder: Acl) -> bool:
    if not set(acl.denied) <= set(folder.denied):
        return False
    readers = set(folder.allowed)
    # Whoever makes a file or a folder gets an entry of their own. That says nothing of who else may read it.
    if acl.owner in acl.allowed:
        readers.discard(folder.owner or "")
    return all(any(_includes(group, reader) for group in acl.allowed) for reader in readers)


def _includes(group: str, sid: str) -> bool:
    """As far as can be told with no directory to ask."""
    if group in (sid, EVERYONE_SID):
        return True
    if group == _AUTHENTICATED_USERS:
        return sid not in _UNAUTHENTICATED
    return group == sid.rpartition("-")[0] + _DOMAIN_USERS
