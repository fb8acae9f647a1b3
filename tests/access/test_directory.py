"""People of a real domain find what its file server lets them open."""

import json

import pytest
import smbclient
from smbprotocol.exceptions import SMBResponseException

from tests.support.directories import PASSWORD
from tests.support.serving import run

READ, TRAVERSE, ATTRIBUTES = 0x1200A9, 0x1200A0, 0x120088
ACLS = {
    "": [("A", READ, "Domain Users")],
    "menu.txt": [("A", READ, "Domain Users")],
    "hr": [("A", READ, "hr"), ("A", TRAVERSE, "finance")],
    "hr/grievance.txt": [("D", READ, "alice"), ("A", READ, "hr")],
    "hr/claims.txt": [("A", READ, "carol"), ("A", READ, "dave"), ("A", ATTRIBUTES, "hr")],
}
FILES = [path for path in ACLS if path.endswith(".txt")]


@pytest.fixture(scope="module")
def share(domain):
    """Its own ACL keeps dave out."""
    for path in FILES:
        (domain.share / "office" / path).parent.mkdir(parents=True, exist_ok=True)
        (domain.share / "office" / path).write_text(f"memo {path}")
    for path, entries in ACLS.items():
        aces = (f"({kind};;{mask:#x};;;{domain.sid(name)})" for kind, mask, name in entries)
        domain.set_acl(f"office/{path}", "O:BAG:BAD:P" + "".join(aces))
    with domain.settings.open("a") as settings:
        settings.write(f"\n[office]\npath = {domain.share}/office\n")
    sddl = f"D:(D;;{READ:#x};;;{domain.sid('dave')})(A;;{READ:#x};;;WD)"
    run("sharesec", "office", f"--setsddl={sddl}", f"--configfile={domain.settings}")
    return f"smb://{domain.address}/office/"


def may_open(domain, name):
    account = {"username": f"CORP\\{name}", "password": PASSWORD, "auth_protocol": "ntlm", "connection_cache": {}}
    opened = set()
    try:
        for path in FILES:
            try:
                smbclient.open_file(f"//{domain.address}/office/{path}", **account).close()
            except (OSError, SMBResponseException):
                continue
            opened.add(path)
    finally:
        smbclient.reset_connection_cache(connection_cache=account["connection_cache"])
    return opened


def test_each_person_finds_what_they_may_open_and_why_explains_it(domain, share, product):
    # Samba tells a share's own ACL to no lesser account.
    login = {"user": "CORP\\Administrator", "password_file": str(domain.password_file)}
    log = product.crawl(share, INTRANET_SITES={share: {**login, "readers": ["domain users"]}})
    assert "share permissions" not in log

    def ask(*words, status=0):
        return product.command(*words, "-s", f"INTRANET_SIGN_IN={json.dumps(domain.sign_in)}").finish(status)

    expected = {
        "alice": {"menu.txt"},
        "bob": {"menu.txt", "hr/grievance.txt"},
        "carol": {"menu.txt", "hr/claims.txt"},
        "dave": set(),
    }
    for name, paths in expected.items():
        rows = ask("search", "memo", "--json", "--user", name).splitlines()
        assert {json.loads(row)["url"].removeprefix(share) for row in rows} == paths == may_open(domain, name)

    answer = ask("why", share + "hr/grievance.txt", "--user", "alice")
    assert "alice does not find it" in answer and "grievance.txt denies alice" in answer
    assert "Visible  to those whom its ACLs let read it" in answer
    assert "one of their groups read; it allows carol, dave" in ask("why", share + "hr/claims.txt", "--user", "bob")
    answer = json.loads(ask("why", share + "menu.txt", "--user", "dave", "--json"))
    (failed,) = (check["detail"] for check in answer["user_checks"] if not check["passes"])
    assert not answer["user_finds_it"] and failed.startswith("the ACL of the share")
    assert "no such account" in ask("why", share, "--user", "nobody-known", status=2)
