"""Who may read a document, and who is asking."""

from typing import Literal

from msgspec import Struct

EVERYONE = "*"  # among the groups of an audience


class Access(Struct, frozen=True):
    """It has no default: whoever makes a document says who may read it."""

    kind: Literal["public", "login"]  # public only where a guest was seen to get it
    published: bool  # everyone may find it: it is public, or its site says so
    readers: tuple[str, ...] = ()  # the groups that may find it otherwise

    @property
    def audience(self) -> tuple[str, ...]:
        return (EVERYONE,) if self.published else self.readers


class Viewer(Struct, frozen=True):
    groups: frozenset[str] = frozenset()
    sees_everything: bool = False

    @property
    def audiences(self) -> frozenset[str]:
        return self.groups | {EVERYONE}

    def may_see(self, access: Access) -> bool:
        return self.sees_everything or not self.audiences.isdisjoint(access.audience)


PUBLIC = Access("public", published=True)
GUEST = Viewer()
OPERATOR = Viewer(sees_everything=True)  # whoever runs a command can read the store's file anyway
