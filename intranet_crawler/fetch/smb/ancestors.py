"""The ACLs and attributes of the share and the folders above a file, cached for its neighbours."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from smbprotocol.exceptions import SMBResponseException

from intranet_crawler import clock
from intranet_crawler.access.acl import Acl
from intranet_crawler.fetch.smb import statuses
from intranet_crawler.fetch.smb.session import LOOK, Session, is_hidden

# Seconds. A worker does not learn when a new visit begins, so nothing may last from one visit to the next.
_LIFETIME = 2


class Folder(NamedTuple):
    acl: Acl | None
    is_hidden: bool


class Ancestors:
    """As one account sees them on one server. Sessions' threads share it, and a race costs only a second look."""

    def __init__(self) -> None:
        self._shares: dict[str, Folder] = {}
        self._folders: dict[tuple[str, ...], Folder] = {}
        self._expires_at = clock.monotonic() + _LIFETIME

    @property
    def has_expired(self) -> bool:
        return self._expires_at <= clock.monotonic()

    def of(self, session: Session, path: Sequence[str]) -> Iterator[Folder]:
        """The share, and then from its root down to the parent."""
        share = path[0]
        if share not in self._shares:
            self._shares[share] = Folder(session.share_acl(share), is_hidden=False)
        yield self._shares[share]
        for depth in range(1, len(path)):
            above = tuple(path[:depth])
            if above not in self._folders:
                self._folders[above] = _look_at(session, above)
            yield self._folders[above]


def _look_at(session: Session, path: Sequence[str]) -> Folder:
    try:
        with session.open_with_acl(path, LOOK) as (handle, acl):
            return Folder(acl, is_hidden(path, handle.file_attributes))
    except SMBResponseException as error:
        if error.status in statuses.SERVER_TROUBLE:
            raise
        return Folder(None, is_hidden=False)  # an account may pass through a folder that it may not open
