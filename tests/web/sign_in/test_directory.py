"""The directory client, against a Samba domain controller and OpenLDAP."""

import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.config.sign_in import parse_sign_in
from intranet_crawler.errors import ConfigError
from intranet_crawler.web.sign_in import look_up
from intranet_crawler.web.sign_in.ldap.accounts import UNREADABLE_POLICY, Lockout, LoginName
from intranet_crawler.web.sign_in.ldap.directory import Directory
from intranet_crawler.web.sign_in.people import UnavailableError
from tests.support.directories import BASE, LOCKOUT_THRESHOLD, PASSWORD, OpenLdap
from tests.support.serving import free_port


def client(server, **changes):
    return Directory(parse_sign_in(server.sign_in | changes))


def authenticate(directory, name, password):
    account, _ = directory.find(LoginName.parse(name))
    return directory.authenticate(account, password)


@pytest.mark.parametrize("name", ["bob", " BOB ", "CORP\\bob", "corp.example\\Bob", "bob@corp.example"])
def test_every_form_of_a_name_gives_the_nested_groups(server, name):
    bob = authenticate(client(server), name, PASSWORD)
    assert (bob.name, bob.groups - {"Domain Users", "Users"}) == ("bob", {"managers", "hr"})


@pytest.mark.parametrize(
    "name",
    ["", "*", "bo*", "bob)(cn=*", "bob)(cn=bob", "b\\6fb", "bob\0", "OTHER\\bob", "bob@other.example", "hr", "DC$"],
)
def test_what_is_nobodys_name_finds_nobody(server, name):
    assert client(server).look_up(name) is None


@given(st.text(st.sampled_from("ab@\\ .*\0\ud800é")))
@settings(derandomize=True)
def test_a_name_that_parses_has_an_account_and_can_be_sent(typed):
    name = LoginName.parse(typed)
    assert name is None or (name.account and name.account.encode() in name.whole.encode())


def test_a_wrong_or_empty_password_lets_nobody_in(server):
    server.add_person("forgetful")
    assert [authenticate(client(server), "forgetful", password) for password in ("", "wrong")] == [None, None]
    assert server.failures("forgetful") == 1


def test_a_name_may_have_any_letters(server):
    server.add_person("张伟 (IT)", displayName="Zhang Wei")
    assert authenticate(client(server), "张伟 (IT)", PASSWORD).display_name == "Zhang Wei"


def test_a_disabled_account_is_nobody(server):
    server.add_person("leaver")
    directory = client(server)
    person = directory.look_up("leaver")
    server.disable("leaver")
    assert (directory.refresh(person), authenticate(directory, "leaver", PASSWORD)) == (None, None)


def test_an_expired_account_is_nobody(domain, openldap):
    domain.add_person("temp", accountExpires=130_000_000_000_000_000)
    openldap.add_person("temp", shadowExpire=15_000)
    openldap.add_person("intern", pwdEndTime="202001010000Z")
    assert [client(domain).look_up("temp"), *map(client(openldap).look_up, ("temp", "intern"))] == [None] * 3


def test_a_new_account_with_an_old_name_is_another_person(server):
    server.add_person("reused")
    directory = client(server)
    first = directory.look_up("reused")
    assert directory.refresh(first) == first
    server.delete("reused")
    server.add_person("reused")
    assert directory.refresh(first) is None


def test_a_domain_gives_sids_and_the_primary_group(domain):
    viewer = look_up({"INTRANET_SIGN_IN": domain.sign_in}, "bob")
    assert viewer.sids >= set(map(domain.sid, ("bob", "managers", "hr", "Domain Users")))
    assert "Domain Users" in viewer.groups


def test_a_rule_may_name_a_group_in_any_case_and_with_its_domain(server):
    bob = client(server).look_up("bob").viewer
    assert all(bob.is_among(frozenset({name})) for name in ("hr", "HR", "CORP\\hr", "hr@corp.example"))
    assert not bob.is_among(frozenset({"OTHER\\hr", "hr@other.example", "CORP\\finance", "\\hr", "CORP"}))


def test_a_group_cannot_be_named_so_as_to_pass_for_another(openldap):
    openldap.add_person("mimic")
    for name in ("finance@corp.example", "staﬀ"):
        openldap.add_group(name, "mimic")
    mimic = client(openldap).look_up("mimic").viewer
    assert len(mimic.groups) == 2 and not mimic.is_among(frozenset({"finance", "finance@corp.example", "staff"}))


def test_a_principal_name_need_not_be_like_the_account_or_the_domain(domain):
    domain.add_person("u1234", userPrincipalName="first.last@mail.example")
    assert client(domain).look_up("first.last@mail.example").name == "u1234"


def test_posix_groups_and_groups_that_hold_each_other(openldap):
    openldap.add_person("unix", gidNumber=500)
    openldap.add(openldap.dn("primary"), objectClass="posixGroup", gidNumber=500)
    openldap.add(openldap.dn("wheel"), objectClass="posixGroup", gidNumber=501, memberUid="unix")
    openldap.add_group("ring-a", "wheel", "ring-b")
    openldap.add(openldap.dn("ring-b"), objectClass="groupOfUniqueNames", uniqueMember=openldap.dn("ring-a"))
    person = client(openldap).look_up("unix")
    assert (person.groups, person.sids) == ({"primary", "wheel", "ring-a", "ring-b"}, set())


def test_a_name_that_two_accounts_have_is_neither_s(openldap):
    openldap.add_person("twin-1", uid="twin")
    openldap.add_person("twin-2", uid="twin")
    assert client(openldap).look_up("twin") is None


@pytest.mark.parametrize("url", ["url", "starttls_url"])
def test_the_certificate_is_verified(openldap, tmp_path, url):
    url = getattr(openldap, url)
    assert client(openldap, ldap=url).look_up("bob")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    for changes in ({"ca_file": str(tmp_path / "other.pem")}, {"ldap": url.replace("127.0.0.1", "localhost")}):
        with pytest.raises(UnavailableError, match="certificate is not trusted"):
            client(openldap, **{"ldap": url} | changes).look_up("bob")


def test_the_next_server_is_asked_when_one_is_down(openldap):
    assert client(openldap, ldap=[f"ldaps://127.0.0.1:{free_port()}", openldap.url]).look_up("bob")


def test_our_own_wrong_password_is_tried_once(openldap, tmp_path):
    openldap.add_person("service")
    (tmp_path / "password").write_text("outdated")
    directory = client(openldap, user=openldap.dn("service"), password_file=str(tmp_path / "password"))
    for _ in range(5):
        with pytest.raises(ConfigError, match="refuses the user cn=service"):
            directory.check()
    assert openldap.failures("service") == 1


def test_a_lockout_policy_outside_the_base_counts(openldap):
    _, lockout = client(openldap, base=openldap.dn("bob")).find(LoginName.parse("bob"))
    assert lockout == Lockout(LOCKOUT_THRESHOLD, OpenLdap.LOCKOUT_WINDOW)


def test_a_fine_grained_policy_counts(domain):
    domain.add_person("guarded")
    rules = ["--account-lockout-threshold=2", "--account-lockout-duration=90", "--reset-account-lockout-after=90"]
    domain.tool("domain", "passwordsettings", "pso", "create", "strict", "1", *rules)
    domain.tool("domain", "passwordsettings", "pso", "apply", "strict", "guarded")
    directories = client(domain, user=domain.administrator), client(domain)
    lockouts = [directory.find(LoginName.parse("guarded"))[1] for directory in directories]
    assert lockouts == [Lockout(2, 90 * 60), Lockout(*UNREADABLE_POLICY)]


def test_a_base_that_does_not_exist_is_named(server):
    with pytest.raises(ConfigError, match="has no OU=nowhere"):
        client(server, base=f"OU=nowhere,{BASE}").check()


def test_a_base_without_people_is_named(server):
    client(server).check()
    with pytest.raises(ConfigError, match="no people under"):
        client(server, base=server.dn("hr")).check()


def test_a_mistake_in_our_own_account_is_named(domain):
    domain.add_person("stale", pwdLastSet=0)
    for changes, error in [
        ({"user": None, "password_file": None}, "Active Directory needs user"),
        ({"user": "nobody-known"}, "write it as name@corp.example"),
        ({"user": "stale@corp.example"}, "password of stale@corp.example has to be changed"),
    ]:
        with pytest.raises(ConfigError, match=error):
            client(domain, **changes).check()


def test_names_that_admit_nobody_are_told_from_groups(server):
    unknown = ["OTHER\\hr", "bob", "finanse"]
    assert client(server).unknown_groups(["HR", "CORP\\finance", "managers@corp.example", *unknown]) == unknown


def test_a_distribution_list_is_no_group(domain):
    domain.add(domain.dn("newsletter"), objectClass="group", sAMAccountName="newsletter", groupType=2)
    assert client(domain).unknown_groups(["newsletter", "Domain Users", "Users"]) == ["newsletter"]
