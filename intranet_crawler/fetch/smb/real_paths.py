"""Where a path really leads. Short (8.3) names and linked folders would otherwise get round every rule for a path."""

import contextlib

from smbprotocol import exceptions as smb
from smbprotocol.file_info import FileAttributes
from smbprotocol.open import Open

from intranet_crawler.fetch.smb import names, statuses
from intranet_crawler.fetch.smb.session import LOOK, Session


def real_path(session: Session, path: list[str], handle: Open) -> list[str]:
    """`path` itself where only the case differs, since rules hold in any case."""
    if len(path) == 1:
        return path
    normalized_name = _normalized_name(session, path, handle)
    if normalized_name is not None:
        real = [path[0], *_spellable(normalized_name, path[1:])]
        if _is_same(real, path):
            return path
        if _exists(session, real):  # a link may lead out of the share
            return real
    real = _with_long_names(session, path)
    return path if _is_same(real, path) else real


def _normalized_name(session: Session, path: list[str], handle: Open) -> list[str] | None:
    if handle.file_attributes & FileAttributes.FILE_ATTRIBUTE_DIRECTORY:
        # Samba resolves a link only before the last name. Windows refuses the dot, and does not need it.
        with contextlib.suppress(smb.SMBResponseException), session.open([*path, "."], LOOK) as folder:
            return session.normalized_name(folder)
    return session.normalized_name(handle)


def _spellable(real: list[str], asked: list[str]) -> list[str]:
    """Samba lists a name that Windows cannot spell, such as `a:b`, by its short name. That one has to stay."""
    spelt = list(real)
    for back in range(1, min(len(real), len(asked)) + 1):
        if not names.is_spellable(real[-back]):
            spelt[-back] = asked[-back]
    return spelt


def _with_long_names(session: Session, path: list[str]) -> list[str]:
    """For servers before SMB 3.1.1: a search for a short name finds the long one."""
    real = path[:1]
    for name in path[1:]:
        listed = session.find([*real, name]) if names.may_be_short(name) else None
        real.append(listed.name if listed else name)
    return real


def _exists(session: Session, path: list[str]) -> bool:
    try:
        with session.open(path, LOOK):
            return True
    except smb.SMBResponseException as error:
        if error.status in statuses.SERVER_TROUBLE:
            raise
        return error.status not in statuses.MISSING


def _is_same(one: list[str], other: list[str]) -> bool:
    return [name.lower() for name in one] == [name.lower() for name in other]
