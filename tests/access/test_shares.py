"""Which rule covers which file."""

import pytest

from intranet_crawler.access.acl import EVERYONE_SID, Acl
from intranet_crawler.access.decision import Cause, Evidence, decide
from intranet_crawler.access.permission import EVERYONE
from intranet_crawler.access.rules import RuleBook
from intranet_crawler.config.access import rules_of
from intranet_crawler.config.sites import Sites
from intranet_crawler.scope.places import KnownServer, Places

HR, BOARD, ANN, BOB, DOMAIN_USERS = (f"S-1-5-21-1-2-3-{n}" for n in (1101, 1102, 1201, 1202, 513))
OPEN = Acl((EVERYONE_SID,))
FOR_HR = Acl((HR,))


def verdict(sites, acls=(OPEN, OPEN, OPEN), needs_login=False):
    book = RuleBook(rules_of(Sites(sites), ()), Places([KnownServer("smb://files", "127.0.0.2")]))
    return decide(
        Evidence(needs_login, acls), book.of_server("smb://files").coverage("smb://files/d/hr/a.txt"), EVERYONE
    )


@pytest.mark.parametrize("pattern", [None, "files", "files:445", "127.0.0.0/24", "http://files/", "smb://files/e/"])
@pytest.mark.parametrize("option", [{"publish": True}, {"readers": ["hr"]}])
def test_nobody_finds_a_file_that_guests_can_read_until_a_rule_names_its_share(pattern, option):
    found = verdict({pattern: option} if pattern else {})
    assert (found.permission.audience, found.cause) == (set(), Cause.SHARE)


@pytest.mark.parametrize(
    ("folder", "file", "is_covered"),
    [
        (FOR_HR, FOR_HR, True),
        (FOR_HR, Acl((HR, BOARD)), True),
        (FOR_HR, OPEN, True),
        (FOR_HR, Acl(("S-1-5-11",)), True),
        (FOR_HR, Acl((DOMAIN_USERS,)), True),
        (Acl((HR,), (BOB,)), Acl((HR,), (BOB,)), True),
        (Acl((HR, ANN), owner=ANN), Acl((HR, BOB), owner=BOB), True),
        (Acl((HR, ANN), owner=ANN), Acl((BOB,), owner=BOB), False),
        (FOR_HR, Acl((BOARD,)), False),
        (FOR_HR, Acl((HR,), (ANN,)), False),
        (FOR_HR, Acl((EVERYONE_SID,), (ANN,)), False),
        (Acl((HR, BOARD)), FOR_HR, False),
        (OPEN, Acl(("S-1-5-11",)), False),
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
