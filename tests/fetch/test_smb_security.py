"""Security descriptors, as bytes."""

import random
import struct

import pytest

from intranet_crawler.access.acl import Acl
from intranet_crawler.access.sids import EVERYONE as EVERYONE_SID
from intranet_crawler.fetch.smb.security import parse_acl
from tests.support.acls import acl

ALICE, HR, OWNER_RIGHTS = "S-1-5-21-1-2-4000000000-1104", "S-1-5-21-1-2-3-513", "S-1-3-4"
UNIX_USER, UNIX_GROUP = "S-1-22-1-1001", "S-1-22-2-100"
ALLOW, DENY, ALLOW_OBJECT, DENY_OBJECT, ALLOW_IF, DENY_IF = 0, 1, 5, 6, 9, 10
READ, ATTRIBUTES_ONLY, GENERIC_ALL, GENERIC_WRITE, GENERIC_READ = 0x1200A9, 0x120088, 1 << 28, 1 << 30, 1 << 31
LIST, ADD_FILE, TRAVERSE = 0x01, 0x02, 0x20
INHERIT_ONLY, INHERITED = 0x08, 0x10


def sid(text):
    authority, *rest = map(int, text.split("-")[2:])
    return bytes([1, len(rest)]) + authority.to_bytes(6) + struct.pack(f"<{len(rest)}I", *rest)


def ace(kind, who, mask=READ, flags=0, padding=0):
    body = struct.pack("<I", mask) + sid(who) + bytes(padding)
    return struct.pack("<BBH", kind, flags, 4 + len(body)) + body


def descriptor(aces, owner=ALICE, control=0x8004):
    """No ACEs at all, as opposed to an empty list, make a NULL DACL."""
    owner = sid(owner) if owner else b""
    header = struct.pack("<BxHIIII", 1, control, 20 if owner else 0, 0, 0, 0 if aces is None else 20 + len(owner))
    if aces is None:
        return header + owner
    return header + owner + struct.pack("<BxHHxx", 2, 8 + sum(map(len, aces)), len(aces)) + b"".join(aces)


@pytest.mark.parametrize(
    ("aces", "entries"),
    [
        (None, [EVERYONE_SID]),
        ([], []),
        ([ace(ALLOW, ALICE), ace(ALLOW, HR, flags=INHERITED), ace(ALLOW, HR)], [ALICE, HR]),
        ([ace(DENY, ALICE, padding=8), ace(ALLOW, HR)], [f"-{ALICE}", HR]),
        (
            [ace(ALLOW, ALICE), ace(DENY, HR, flags=INHERITED), ace(ALLOW, EVERYONE_SID)],
            [ALICE, f"-{HR}", EVERYONE_SID],
        ),
        ([ace(DENY, ALICE, GENERIC_ALL), ace(ALLOW, HR, GENERIC_READ)], [f"-{ALICE}", HR]),
        ([ace(DENY, ALICE, GENERIC_WRITE), ace(ALLOW, HR, ATTRIBUTES_ONLY)], []),
        ([ace(kind, HR, flags=INHERIT_ONLY) for kind in (DENY, DENY_IF, ALLOW)], []),
        ([ace(ALLOW_IF, EVERYONE_SID, padding=12), ace(ALLOW_OBJECT, ALICE), ace(ALLOW, HR)], [HR]),
        ([ace(ALLOW, OWNER_RIGHTS)], [ALICE]),
        ([ace(DENY, OWNER_RIGHTS), ace(ALLOW, HR)], [f"-{ALICE}", HR]),
        ([ace(ALLOW, OWNER_RIGHTS, 0), ace(ALLOW, HR)], [HR]),
        # As Samba shows POSIX permissions
        ([ace(ALLOW, EVERYONE_SID), ace(ALLOW, HR, 0)], [f"-{HR}", EVERYONE_SID]),
        ([ace(ALLOW, UNIX_USER, GENERIC_WRITE), ace(ALLOW, HR)], [f"-{UNIX_USER}", HR]),
        ([ace(ALLOW, UNIX_GROUP, 0), ace(ALLOW, HR)], [HR]),
        ([ace(ALLOW, UNIX_GROUP, 0), ace(ALLOW, HR), ace(ALLOW, EVERYONE_SID)], [HR, f"-{UNIX_GROUP}", EVERYONE_SID]),
        ([ace(ALLOW, EVERYONE_SID, 0), ace(ALLOW, HR)], [HR]),
        ([ace(ALLOW, HR, 0), ace(ALLOW, ALICE)], [ALICE]),
    ],
)
def test_who_may_read(aces, entries):
    found = parse_acl(descriptor(aces))
    assert (found.reading, found.owner) == (acl(*entries).reading, ALICE)


@pytest.mark.parametrize(
    ("aces", "entries"),
    [
        ([ace(ALLOW, HR, TRAVERSE)], [HR]),
        ([ace(ALLOW, HR, LIST)], []),
        ([ace(DENY, ALICE, TRAVERSE), ace(ALLOW, HR)], [f"-{ALICE}", HR]),
        ([ace(DENY, ALICE, LIST), ace(ALLOW, HR, TRAVERSE)], [f"-{ALICE}", HR]),
        ([ace(ALLOW, HR, TRAVERSE | ADD_FILE), ace(ALLOW, ALICE, TRAVERSE)], [ALICE]),
        ([ace(ALLOW, EVERYONE_SID, TRAVERSE), ace(ALLOW, ALICE, TRAVERSE)], [ALICE]),
    ],
)
def test_who_may_pass_through_a_folder(aces, entries):
    assert parse_acl(descriptor(aces)).traversing == acl(*entries).reading


def test_an_absent_dacl_allows_everyone():
    assert parse_acl(descriptor(None, owner=None, control=0x8000)) == acl(EVERYONE_SID)


@pytest.mark.parametrize("kind", [DENY_OBJECT, DENY_IF, 0x0C, 0x7F])
def test_an_unknown_ace_that_may_deny_is_not_understood(kind):
    assert parse_acl(descriptor([ace(ALLOW, HR), ace(kind, ALICE)])) is None


def test_the_rights_of_an_unknown_owner_are_not_understood():
    assert parse_acl(descriptor([ace(DENY, OWNER_RIGHTS), ace(ALLOW, HR)], owner=None)) is None


def test_random_lists_are_read_whole_or_not_at_all():
    chance = random.Random(1)
    for _ in range(500):
        people = [f"S-1-5-21-{chance.getrandbits(32)}-{number}" for number in range(chance.randint(1, 8))]
        entries = [(chance.choice([ALLOW, DENY]), who, chance.choice([READ, ATTRIBUTES_ONLY])) for who in people]
        data = descriptor([ace(*entry, padding=chance.choice([0, 4])) for entry in entries])
        allowed = {who for kind, who, mask in entries if (kind, mask) == (ALLOW, READ)}
        assert parse_acl(data).allowed == allowed
        assert parse_acl(data[: chance.randrange(len(data))]) is None
        damaged = bytearray(data)
        damaged[chance.randrange(len(data))] = chance.getrandbits(8)
        assert isinstance(parse_acl(bytes(damaged)), Acl | None)
