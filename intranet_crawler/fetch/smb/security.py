"""Who may read, by a security descriptor (MS-DTYP 2.4.6).

smbprotocol's parser loses its place after a padded ACE, and misreads a NULL DACL.
"""

import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

from intranet_crawler.access import sids
from intranet_crawler.access.acl import OPEN, Ace, Aces, Acl

_UNIX_SIDS = "S-1-22-"
_UNIX_GROUPS = "S-1-22-2-"
# Access masks: 2.4.3, and MS-SMB2 2.2.13.1.
_GENERIC_ALL = 0x1000_0000
_READ = 0x01 | 0x8000_0000 | _GENERIC_ALL  # FILE_READ_DATA or FILE_LIST_DIRECTORY, and GENERIC_READ
_ADD_FILE = 0x02 | 0x4000_0000  # and GENERIC_WRITE
_TRAVERSE = 0x20 | 0x2000_0000 | _GENERIC_ALL  # and GENERIC_EXECUTE
_INHERIT_ONLY = 0x08
# ACE types: 2.4.4.1.
_ALLOW, _DENY = 0x00, 0x01
_OTHER_ALLOWS = (0x04, 0x05, 0x09, 0x0B)  # compound, object, callback, callback object

_DESCRIPTOR_HEADER = struct.Struct("<B3xII4xI")  # revision, and the offsets of the owner, the group and the DACL
_ACL_HEADER = struct.Struct("<2xHH2x")  # size, number of ACEs
_ACE_HEADER = struct.Struct("<BBH")  # type, flags, size
_MASK = struct.Struct("<I")
_SID_HEADER = struct.Struct("BB6s")  # revision, number of sub-authorities, authority


class _Entry(NamedTuple):
    sid: str
    allows: bool
    mask: int


class _Descriptor(NamedTuple):
    owner: str | None
    group: str | None
    entries: list[_Entry]


def parse_acl(descriptor: bytes) -> Acl | None:
    """None if it is malformed, or may deny in a way that is not understood."""
    try:
        return _parse(descriptor)
    except (struct.error, ValueError):
        return None


def _parse(data: bytes) -> Acl:
    revision, owner_at, group_at, dacl_at = _DESCRIPTOR_HEADER.unpack_from(data)
    if revision != 1:
        raise ValueError("unknown revision")
    owner = _sid(data[owner_at:]) if owner_at else None
    group = _sid(data[group_at:]) if group_at else None
    if not dacl_at:
        return Acl(OPEN.reading, owner)
    descriptor = _Descriptor(owner, group, list(_entries(data[dacl_at:], owner)))
    reading = _aces(descriptor, _bears_on_reading)
    traversing = _aces(descriptor, _bears_on_traversing)
    return Acl(reading, owner, None if traversing == reading else traversing)


def _bears_on_reading(entry: _Entry) -> bool:
    return bool(entry.mask & _READ)


def _bears_on_traversing(entry: _Entry) -> bool:
    if not entry.allows:
        return bool(entry.mask & (_TRAVERSE | _READ))
    # What lies in a drop box, or in a Unix folder of mode 711, is kept private by its names being secret.
    keeps_names_secret = not entry.mask & _READ and (entry.mask & _ADD_FILE or entry.sid == sids.EVERYONE)
    return bool(entry.mask & _TRAVERSE) and not keeps_names_secret


def _aces(descriptor: _Descriptor, bears_on_right: Callable[[_Entry], bool]) -> Aces:
    """Those for one right, less any that can never decide."""
    aces = [Ace(entry.sid, entry.allows) for entry in descriptor.entries if bears_on_right(entry)]
    named = {ace.sid for ace in aces}
    for entry in descriptor.entries:
        if entry.sid not in named and _is_posix_refusal(entry):
            aces.insert(_place_of_posix_refusal(entry.sid, aces, descriptor), Ace(entry.sid, allows=False))
    first_for_each: dict[str, Ace] = {}
    for ace in aces:
        first_for_each.setdefault(ace.sid, ace)
    aces = list(first_for_each.values())
    while aces and not aces[-1].allows:
        aces.pop()
    return tuple(aces)


def _is_posix_refusal(entry: _Entry) -> bool:
    """Samba shows a POSIX entry such as `u:bob:---` as an empty grant, though it keeps its holder from a wider one."""
    may_be_posix = not entry.mask or entry.sid.startswith(_UNIX_SIDS)
    return entry.allows and may_be_posix and entry.sid != sids.EVERYONE


def _place_of_posix_refusal(sid: str, aces: list[Ace], descriptor: _Descriptor) -> int:
    """A group's entry overrides only the one for everyone else. A user's overrides all but the owner's."""
    is_group = sid == descriptor.group or sid.startswith(_UNIX_GROUPS)
    for position, ace in enumerate(aces):
        is_overridden = ace.sid == sids.EVERYONE if is_group else ace.sid != descriptor.owner
        if is_overridden:
            return position
    return len(aces)


def _entries(acl: bytes, owner: str | None) -> Iterator[_Entry]:
    """Those that hold for the file or folder itself."""
    for kind, flags, body in _raw_entries(acl):
        if flags & _INHERIT_ONLY or kind in _OTHER_ALLOWS:
            continue
        if kind not in (_ALLOW, _DENY):
            raise ValueError("an ACE of another type may deny")
        (mask,) = _MASK.unpack_from(body)
        sid = _sid(body[_MASK.size :])
        if sid == sids.OWNER_RIGHTS:
            if not mask:  # it only takes away the owner's right to change the ACL
                continue
            if owner is None:
                raise ValueError("an ACE is for an owner who is not named")
            sid = owner
        yield _Entry(sid, kind == _ALLOW, mask)


def _raw_entries(acl: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The type, flags and body of each."""
    acl_size, count = _ACL_HEADER.unpack_from(acl)
    acl = acl[:acl_size]
    at = _ACL_HEADER.size
    for _ in range(count):
        kind, flags, size = _ACE_HEADER.unpack_from(acl, at)
        if size < _ACE_HEADER.size or at + size > len(acl):
            raise ValueError("an ACE does not fit its list")
        yield kind, flags, acl[at + _ACE_HEADER.size : at + size]
        at += size


def _sid(data: bytes) -> str:
    revision, count, authority = _SID_HEADER.unpack_from(data)
    sub_authorities = struct.unpack_from(f"<{count}I", data, _SID_HEADER.size)
    return "-".join(map(str, ["S", revision, int.from_bytes(authority), *sub_authorities]))
