"""INTRANET_SIGN_IN, and `serve` as it starts with it."""

import json

import pytest

from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.config.sign_in import parse_sign_in
from intranet_crawler.errors import ConfigError, StoreError
from intranet_crawler.store.sign_ins import SignInStore
from intranet_crawler.web import sign_in
from intranet_crawler.web.sign_in.service import SignIn
from intranet_crawler.web.visitors import Proxy

LDAP = {"ldap": "ldaps://localhost", "base": "DC=corp"}
OIDC = {"oidc": "https://localhost", "client_id": "search", "client_secret_env": "SECRET"}


@pytest.mark.parametrize(
    ("value", "error"),
    [
        ({}, "give either ldap"),
        (LDAP | OIDC, "give either ldap"),
        (True, "it is a table"),
        ({"ldap": "ldaps://localhost"}, "missing required field `base`"),
        (LDAP | {"ldap": "localhost"}, "not a URL such as"),
        (LDAP | {"ldap": "ldaps://localhost:x"}, "not a URL such as"),
        (LDAP | {"ldap": "ldaps://localhost:389"}, "write ldap://localhost:389"),
        (LDAP | {"ldap": "ldap://localhost:636"}, "write ldaps://localhost:636"),
        (LDAP | {"base": "corp.example"}, "not a distinguished name"),
        (LDAP | {"user": "indexer"}, "together with password_env"),
        (LDAP | {"password": "hunter2"}, "settings hold no secret"),
        (LDAP | {"verify": False}, "unknown field `verify`"),
        (LDAP | {"admins": "it"}, r'admins = \["it"\]'),
        (LDAP | {"admins": ["CN=it,DC=corp"]}, 'write "it"'),
        (OIDC | {"admins": ["*"]}, "admins is a list of groups"),
        (LDAP | {"INTRANET_TITLE": "x"}, "INTRANET_TITLE"),
        (OIDC | {"oidc": "http://login.corp.example"}, "not an issuer's URL"),
        (OIDC | {"client_secret_env": None}, "give one of client_secret_env"),
    ],
)
def test_a_wrong_setting_is_named(value, error):
    with pytest.raises(ConfigError, match=error):
        parse_sign_in(value)


def test_without_the_extra(monkeypatch):
    monkeypatch.setattr(sign_in, "find_spec", lambda name: None)
    with pytest.raises(ConfigError, match=r"pip install '.\[sign-in\]'"):
        sign_in.look_up({"INTRANET_SIGN_IN": LDAP}, "bob")


def test_sessions_never_go_into_a_crawls_store(office):
    with pytest.raises(StoreError, match="it holds something else"):
        SignInStore(office.store)


def test_passwords_are_not_taken_over_plain_http_from_other_machines(product, office, openldap):
    options = openldap.sign_in | {"database": "sessions.db"}
    settings = ["-s", f"INTRANET_STORE={office.store}", "-s", f"INTRANET_SIGN_IN={json.dumps(options)}"]
    log = product.command("serve", "--bind", "0.0.0.0", "--port", 0, *settings).finish(status=2)
    assert log.startswith("error: sign-in needs HTTPS") and log.count("\n") == 1


@pytest.mark.parametrize(
    ("proxy", "named"), [(None, "'finanse', 'serch-admins'"), (Proxy("X-Groups"), "'serch-admins'")]
)
def test_a_misspelt_group_gives_a_warning(openldap, tmp_path, caplog, proxy, named):
    rules = [Rule("files/", RuleKind.AUDIENCE, frozenset(readers)) for readers in (["hr", "finanse"], ["*"])]
    options = parse_sign_in(openldap.sign_in | {"admins": ["serch-admins"]})
    SignIn(options, tmp_path / "crawl.db", proxy).check(rules)
    assert caplog.messages == [f"`readers` or `admins` names {named}, but the directory has no such security group"]
