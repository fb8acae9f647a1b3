"""Who may read a file or list a folder on a share, by the server's own access control lists."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from intranet_crawler.access import sids


class Level(Enum):
    """An ACL's place on the way to a file."""

    SHARE = auto()
    FOLDER_ABOVE = auto()
    ITEM = auto()


class Ace(NamedTuple):
    sid: str
    allows: bool = True


# For one right. The first that applies to a person decides, and if none does, they lack the right (MS-DTYP 2.5.3.2).
Aces = tuple[Ace, ...]


class Acl(Struct, frozen=True, array_like=True, cache_hash=True):
    reading: Aces  # a file's content, or a folder's list
    owner: str | None = None
    traversing: Aces | None = None  # a folder, to what is in it; None where that goes with reading
    is_assumed: bool = False

    @property
    def allowed(self) -> set[str]:
        return {ace.sid for ace in self.reading if ace.allows}

    @property
    def denied(self) -> set[str]:
        return {ace.sid for ace in self.reading if not ace.allows}

    def aces_at(self, level: Level) -> Aces:
        if level == Level.FOLDER_ABOVE and self.traversing is not None:
            return self.traversing
        return self.reading


OPEN = Acl((Ace(sids.EVERYONE),))
UNDISCLOSED = Acl(OPEN.reading, is_assumed=True)  # for a share: servers tell its own ACL only to administrators

# Of the share, and then from its root folder down to the file or folder itself. None could not be read or understood.
# It is empty for a server's list of shares, and for a record from before ACLs were read.
AclChain = tuple[Acl | None, ...]
UNREADABLE: AclChain = (None,)


def hurdles(chain: AclChain) -> Iterator[tuple[Level, Aces | None]]:
    """For each ACL of a chain, the entries that must let a person through."""
    for position, acl in enumerate(chain or UNREADABLE):
        if position >= len(chain) - 1:
            level = Level.ITEM
        elif position == 0:
            level = Level.SHARE
        else:
            level = Level.FOLDER_ABOVE
        yield level, acl.aces_at(level) if acl else None


def deciding_ace(aces: Aces, token: sids.Token) -> Ace | None:
    """A denial counts unless the person is known not to be meant."""
    for ace in aces:
        applies = ace.sid in token.held if ace.allows else token.may_hold(ace.sid)
        if applies:
            return ace
    return None


def lets_through(aces: Aces, token: sids.Token) -> bool:
    ace = deciding_ace(aces, token)
    return ace is not None and ace.allows


def is_locked_tighter(chain: AclChain, depth: int) -> bool:
    """Whether someone who may list the folder at `depth`, where a share's root is 1, may be kept from the item.

    This stands in for the ACLs where a viewer has no SIDs to check.
    """
    if not chain:
        return False
    folder, *below = chain[min(max(depth, 1), len(chain) - 1) :]
    return folder is None or not all(acl and _is_as_open(acl, folder) for acl in below)


def _is_as_open(acl: Acl, folder: Acl) -> bool:
    if not acl.denied <= folder.denied:
        return False
    allowed = acl.allowed
    readers = folder.allowed
    # Whoever makes a file or a folder gets an entry of their own. That says nothing of who else may read it.
    if acl.owner in allowed:
        readers.discard(folder.owner or "")
    return all(any(sids.includes(group, reader) for group in allowed) for reader in readers)
