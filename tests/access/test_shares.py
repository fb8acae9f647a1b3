"""Which rule covers which file, and whom its ACLs let through."""

import random

import pytest

from intranet_crawler.access import sids
from intranet_crawler.access.acl import OPEN, UNDISCLOSED
from intranet_crawler.access.decision import Cause, Evidence, decide
from intranet_crawler.access.explanation import steps
from intranet_crawler.access.permission import EVERYONE, GUEST, OPERATOR, Viewer
from intranet_crawler.access.rules import RuleBook
from intranet_crawler.config.access import rules_of
from intranet_crawler.config.sites import Sites
from intranet_crawler.fetch.smb.security import parse_acl
from intranet_crawler.scope.places import KnownServer, Places
from tests.fetch.test_smb_security import ALLOW, ATTRIBUTES_ONLY, DENY, INHERIT_ONLY, READ, ace, descriptor
from tests.support.acls import acl, person

HR, BOARD, ANN, BOB, DOMAIN_USERS = (f"S-1-5-21-1-2-3-{n}" for n in (1101, 1102, 1201, 1202, 513))
ADMINISTRATORS = "S-1-5-32-544"
FOR_HR = acl(HR)


FILE = "smb://files/d/hr/a.txt"
FOR_STAFF = {"smb://files/d/": {"readers": ["staff"]}}


def verdict(sites, acls=(OPEN, OPEN, OPEN), needs_login=False, share=UNDISCLOSED):
    book = RuleBook(rules_of(Sites(sites), ()), Places([KnownServer("smb://files", "127.0.0.2")]))
    chain = (share, *acls) if acls else ()
    return decide(Evidence(needs_login, chain), book.of_server("smb://files").coverage(FILE), EVERYONE)


def finds(viewer, found):
    """The explanation has to agree."""
    may_see = viewer.may_see(found.permission)
    assert all(step.passes for step in steps(viewer, FILE, found)) == may_see
    return may_see


@pytest.mark.parametrize("pattern", [None, "files", "files:445", "127.0.0.0/24", "http://files/", "smb://files/e/"])
@pytest.mark.parametrize("option", [{"publish": True}, {"readers": ["hr"]}])
def test_nobody_finds_a_file_that_guests_can_read_until_a_rule_names_its_share(pattern, option):
    found = verdict({pattern: option} if pattern else {})
    assert (found.permission.audience, found.cause) == (set(), Cause.SHARE)


@pytest.mark.parametrize(
    ("folder", "file", "is_covered"),
    [
        (FOR_HR, FOR_HR, True),
        (FOR_HR, acl(HR, BOARD), True),
        (FOR_HR, OPEN, True),
        (FOR_HR, acl("S-1-5-11"), True),
        (FOR_HR, acl(DOMAIN_USERS), True),
        (acl(f"-{BOB}", HR), acl(f"-{BOB}", HR), True),
        (acl(HR, ANN, owner=ANN), acl(HR, BOB, owner=BOB), True),
        (acl(HR, ANN, owner=ANN), acl(BOB, owner=BOB), False),
        (FOR_HR, acl(BOARD), False),
        (FOR_HR, acl(f"-{ANN}", HR), False),
        (FOR_HR, acl(f"-{ANN}", sids.EVERYONE), False),
        (acl(HR, BOARD), FOR_HR, False),
        (OPEN, acl("S-1-5-11"), False),
        (FOR_HR, None, False),
        (None, OPEN, False),
    ],
)
def test_a_rule_covers_what_is_as_open_as_its_folder(folder, file, is_covered):
    found = verdict({"smb://files/d/hr/": {"readers": ["hr"]}}, (None, folder, file), needs_login=True)
    assert (found.permission.audience, found.cause) == (({"hr"}, Cause.RULE) if is_covered else (set(), Cause.ACL))


@pytest.mark.parametrize(
    ("pattern", "is_covered"),
    [("smb://files", False), ("smb://files/d/", False), (r"\\files\D\HR", True), ("smb://files/d/hr/a.txt", True)],
)
def test_an_open_file_in_a_locked_folder_needs_a_rule_for_that_folder(pattern, is_covered):
    assert verdict({pattern: {"publish": True}}, (OPEN, FOR_HR, OPEN)).permission.is_public == is_covered


@pytest.mark.parametrize(
    ("file", "is_found"),
    [
        (acl(HR), True),
        (acl(ANN), True),
        (acl(BOARD, BOB), False),
        (acl(), False),
        (None, False),
        (acl(f"-{ANN}", HR), False),
        (acl(f"-{HR}", ANN), False),
        (acl(ANN, f"-{HR}", BOARD), True),  # her own entry comes before an inherited denial
        (acl(f"-{BOB}", HR), True),
        *((acl(sid), True) for sid in ("S-1-5-11", "S-1-5-2", "S-1-5-32-545", DOMAIN_USERS)),
        *((acl(sid), False) for sid in ("S-1-5-4", "S-1-5-18", "S-1-3-0", "S-1-5-32-544", "S-1-5-21-9-9-9-513")),
        # Denials that cannot mean her
        *((acl(f"-{sid}", HR), True) for sid in ("S-1-5-7", "S-1-5-4", "S-1-5-32-546", "S-1-5-21-9-9-9-501")),
        # Denials of groups whose members only the server knows
        *((acl(f"-{sid}", HR), False) for sid in ("S-1-5-21-9-9-9-1001", "S-1-5-32-551", "S-1-22-2-100")),
    ],
)
def test_a_person_finds_what_its_acl_lets_them_read(file, is_found):
    assert finds(person(ANN, HR), verdict(FOR_STAFF, (OPEN, OPEN, file))) == is_found


@pytest.mark.parametrize("group", [ADMINISTRATORS, "S-1-5-32-551"])
def test_the_builtin_groups_of_a_controller_open_nothing_on_a_file_server(group):
    assert not finds(person(group), verdict(FOR_STAFF, (OPEN, OPEN, acl(group))))


def test_domain_admins_are_among_the_administrators_of_a_file_server():
    assert finds(person(ADMINISTRATORS, "S-1-5-21-1-2-3-512"), verdict(FOR_STAFF, (OPEN, OPEN, acl(ADMINISTRATORS))))


@pytest.mark.parametrize("closed", [acl(BOARD), None])
@pytest.mark.parametrize("position", range(4))
def test_each_acl_on_the_way_counts_wherever_the_rule_is(position, closed):
    share, *acls = (closed if each == position else FOR_HR for each in range(4))
    assert not finds(person(HR), verdict({FILE: {"readers": ["staff"]}}, acls, share=share))


def test_a_record_from_before_acls_were_read_is_hidden_from_a_person():
    assert not finds(person(HR), verdict(FOR_STAFF, ()))


def test_a_published_file_is_kept_from_a_person_whom_its_acl_keeps_out():
    found = verdict({"smb://files/d/": {"publish": True}}, (FOR_HR, FOR_HR, FOR_HR))
    assert [finds(viewer, found) for viewer in (GUEST, person(HR), person(BOARD))] == [True, True, False]


def test_an_acl_never_widens_a_rule():
    viewers = [person(HR, groups=[name]) for name in ("Staff", "visitors")]
    assert [finds(viewer, verdict(FOR_STAFF)) for viewer in viewers] == [True, False]
    for sites in ({}, FOR_STAFF | {"smb://files/d/HR/": {"publish": False}}):
        assert not finds(viewers[0], verdict(sites))


def test_files_of_different_owners_share_a_permission():
    first, second = (verdict(FOR_STAFF, (OPEN, FOR_HR, acl(HR, owner=owner))) for owner in (ANN, BOB))
    assert first.permission.id == second.permission.id


def is_granted(entries, held, wanted):
    """The access check of MS-DTYP 2.5.3.2."""
    for kind, sid, mask, flags in entries:
        if sid in held and not flags & INHERIT_ONLY:
            if kind == DENY and mask & wanted:
                return False
            if kind == ALLOW:
                wanted &= ~mask
    return not wanted


def test_random_acls_are_decided_as_the_server_decides():
    chance = random.Random(1)
    accounts = [HR, BOARD, ANN, BOB]
    implied = [sids.EVERYONE, "S-1-5-11", DOMAIN_USERS]
    read_data, traverse = 0x01, 0x20

    def entry():
        kind = chance.choice([ALLOW, ALLOW, ALLOW, DENY])
        mask = chance.choice([READ, READ, READ, ATTRIBUTES_ONLY])
        return kind, chance.choice(accounts + implied), mask, chance.choice([0] * 5 + [INHERIT_ONLY])

    found_by_some = 0
    permissions = {}
    for _ in range(600):
        lists = [[entry() for _ in range(chance.randint(2, 6))] for _ in range(4)]
        share, *acls = (parse_acl(descriptor([ace(*each) for each in entries])) for entries in lists)
        found = verdict(FOR_STAFF, acls, share=share)
        assert permissions.setdefault(found.permission.id, found.permission) == found.permission
        assert OPERATOR.may_see(found.permission) and not finds(GUEST, found)
        assert finds(Viewer(frozenset({"staff"})), found) == (found.cause == Cause.RULE)
        for _ in range(5):
            own = chance.sample(accounts, chance.randint(0, 3))
            asked = zip(lists, [read_data, traverse, traverse, read_data], strict=True)
            may_open = all(is_granted(entries, own + implied, right) for entries, right in asked)
            assert finds(person(*own), found) == may_open
            assert not finds(person(*own, groups=["visitors"]), found)
            found_by_some += may_open
    assert 200 < found_by_some < 2800
