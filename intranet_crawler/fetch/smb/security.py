"""Who may read, by a security descriptor (MS-DTYP 2.4.6).

smbprotocol's parser loses its place after a padded ACE, and misreads a NULL DACL.
"""

import struct
from collections.abc import Iterator

from intranet_crawler.access.acl import EVERYONE_SID, Acl

_OWNER_RIGHTS_SID = "S-1-3-4"
_UNIX_SIDS = "S-1-22-"
_READS = 0x0000_0001 | 0x1000_0000 | 0x8000_0000  # FILE_READ_DATA, GENERIC_ALL, GENERIC_READ
_INHERIT_ONLY = 0x08
# ACE types: 2.4.4.1.
_ALLOW, _DENY = 0x00, 0x01
_OTHER_ALLOWS = (0x04, 0x05, 0x09, 0x0B)  # compound, object, callback, callback object

_DESCRIPTOR_HEADER = struct.Struct("<B3xI8xI")  # revision, and the offsets of the owner and the DACL
_ACL_HEADER = struct.Struct("<2xHH2x")  # size, number of ACEs
_ACE_HEADER = struct.Struct("<BBH")  # type, flags, size
_MASK = struct.Struct("<I")
_SID_HEADER = struct.Struct("BB6s")  # revision, number of sub-authorities, authority


def parse_acl(descriptor: bytes) -> Acl | None:
    """None if it is malformed, or may deny in a way that is not understood."""
    try:
        return _parse(descriptor)
    except (struct.error, ValueError):
        return None


def _parse(descriptor: bytes) -> Acl:
    revision, owner_at, dacl_at = _DESCRIPTOR_HEADER.unpack_from(descriptor)
    if revision != 1:
        raise ValueError("unknown revision")
    owner = _sid(descriptor[owner_at:]) if owner_at else None
    if not dacl_at:
        return Acl((EVERYONE_SID,), owner=owner)
    allowed: set[str] = set()
    denied: set[str] = set()
    left_out: set[str] = set()
    for kind, flags, body in _aces(descriptor[dacl_at:]):
        if flags & _INHERIT_ONLY or kind in _OTHER_ALLOWS:
            continue
        if kind not in (_ALLOW, _DENY):
            raise ValueError("an ACE of another type may deny")
        (mask,) = _MASK.unpack_from(body)
        sid = _sid(body[_MASK.size :])
        if mask & _READS:
            (allowed if kind == _ALLOW else denied).add(sid)
        elif kind == _ALLOW and sid != EVERYONE_SID and (not mask or sid.startswith(_UNIX_SIDS)):
            left_out.add(sid)
    # Samba shows a POSIX entry such as `u:bob:---` as an empty grant, though it keeps its holder from a wider one.
    if allowed - {owner}:
        denied |= left_out - allowed
    return Acl(_resolved(allowed, owner), _resolved(denied, owner), owner)


def _resolved(sids: set[str], owner: str | None) -> tuple[str, ...]:
    if _OWNER_RIGHTS_SID in sids:
        if owner is None:
            raise ValueError("an ACE is for an owner who is not named")
        sids = (sids - {_OWNER_RIGHTS_SID}) | {owner}
    return tuple(sorted(sids))


def _aces(acl: bytes) -> Iterator[tuple[int, int, bytes]]:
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
