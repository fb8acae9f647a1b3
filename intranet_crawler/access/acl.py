"""Who may read a file or list a folder on a share, by the server's own access control list."""

from msgspec import Struct

# Well-known SIDs: MS-DTYP 2.4.2.4.
EVERYONE_SID = "S-1-1-0"


class Acl(Struct, frozen=True, array_like=True):
    """The SIDs, sorted, that are given or denied the right to read its content. A denial wins."""

    allowed: tuple[str, ...]
    denied: tuple[str, ...] = ()
    owner: str | None = None


# From the share's root folder down to the file or folder itself. None is a list that could not be read or understood.
AclChain = tuple[Acl | None, ...]
