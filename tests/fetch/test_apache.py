"""Digest, NTLM, Kerberos and client certificates against a real Apache and a real KDC."""

import hashlib
import os
import shutil
import socket
import subprocess
import tempfile
from base64 import b64decode, b64encode
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import spnego

from intranet_crawler.fetch.logins.secrets import has_kerberos
from intranet_crawler.fetch.messages import LoginRefusedError
from intranet_crawler.states import RefusedError
from tests.fetch.lab import CA, WIKI, example, listening, reply
from tests.support.programs import lacking, require

PASSWORD = "s3cret-passw0rd"
MODULES = Path("/usr/lib/apache2/modules")
LOADED = "mpm_prefork authn_core authn_file authz_core authz_user auth_digest auth_gssapi ssl"

APACHE = """
ServerName {host}
PidFile apache.pid
DefaultRuntimeDir {root}
ErrorLog error.log
User nobody
Group nogroup
KeepAlive On
DocumentRoot {root}/pages
Listen 127.0.0.1:{http}
Listen 127.0.0.1:{https}
Listen 127.0.0.1:{mutual}
SSLCertificateFile server.pem
<VirtualHost 127.0.0.1:{https}>
    SSLEngine on
    SSLCertificateFile server.pem
</VirtualHost>
<VirtualHost 127.0.0.1:{mutual}>
    SSLEngine on
    SSLCertificateFile server.pem
    SSLCACertificateFile ca.pem
    SSLVerifyClient require
</VirtualHost>
<Location /digest>
    AuthType Digest
    AuthName wiki
    AuthUserFile digest.txt
    Require valid-user
</Location>
<Location /ntlm>
    AuthType GSSAPI
    GssapiAllowedMech ntlmssp
    GssapiConnectionBound On
    Require valid-user
</Location>
<Location /kerberos>
    AuthType GSSAPI
    GssapiAllowedMech krb5
    Require valid-user
</Location>
"""
KERBEROS = """
[libdefaults]
default_realm = CORP.EXAMPLE
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
rdns = false
[realms]
CORP.EXAMPLE = {{
    kdc = 127.0.0.1:{kdc}
    kdc_listen = 127.0.0.1:{kdc}
    kdc_tcp_listen = 127.0.0.1:{kdc}
    database_name = {root}/principals
    key_stash_file = {root}/stash
}}
[logging]
kdc = FILE:{root}/kdc.log
"""


def free_ports(*names):
    with ExitStack() as stack:
        return {name: stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}


def write_site(root, ports):
    for folder in ("digest", "ntlm", "kerberos", "open"):
        (root / "pages" / folder).mkdir(parents=True)
        for number in range(6):
            (root / "pages" / folder / str(number)).write_text(f"page {number}")
    CA.cert_pem.write_to_path(root / "ca.pem")
    CA.issue_cert(WIKI).private_key_and_cert_chain_pem.write_to_path(root / "server.pem")
    (root / "digest.txt").write_text(f"indexer:wiki:{hashlib.md5(f'indexer:wiki:{PASSWORD}'.encode()).hexdigest()}\n")
    (root / "ntlm.txt").write_text(f"CORP:indexer:{PASSWORD}\n")
    modules = "".join(f"LoadModule {name}_module {MODULES}/mod_{name}.so\n" for name in LOADED.split())
    (root / "apache.conf").write_text(modules + APACHE.format(root=root, host=WIKI, **ports))
    (root / "krb5.conf").write_text(KERBEROS.format(root=root, **ports))


def create_realm(root, env):
    create = [require("kdb5_util", package="krb5-kdc"), "create", "-s", "-P", "master"]
    subprocess.run(create, env=env, check=True, capture_output=True)
    for query in (
        f"addprinc +requires_preauth -pw {PASSWORD} indexer",
        f"addprinc -randkey HTTP/{WIKI}",
        f"ktadd -k {root}/keytab HTTP/{WIKI}",
    ):
        admin = require("kadmin.local", package="krb5-admin-server")
        subprocess.run([admin, "-q", query], env=env, check=True, capture_output=True)
    (root / "keytab").chmod(0o644)


@pytest.fixture(scope="module")
def servers():
    apache2, kdc = require("apache2", package="apache2"), require("krb5kdc", package="krb5-kdc")
    if not (MODULES / "mod_auth_gssapi.so").exists() or not any(Path("/etc/gss/mech.d").glob("*ntlmssp*")):
        lacking("apt-get install libapache2-mod-auth-gssapi gss-ntlmssp")
    root = Path(tempfile.mkdtemp())  # Apache's workers cannot enter pytest's own folder
    root.chmod(0o755)
    ports = free_ports("http", "https", "mutual", "kdc")
    env = os.environ | {
        "KRB5_CONFIG": f"{root}/krb5.conf",
        "KRB5_KDC_PROFILE": f"{root}/krb5.conf",
        "KRB5_KTNAME": f"{root}/keytab",
        "KRB5RCACHETYPE": "none",
        "NTLM_USER_FILE": f"{root}/ntlm.txt",
    }
    write_site(root, ports)
    create_realm(root, env)
    with (
        listening([kdc, "-n"], ports["kdc"], env=env),
        listening([apache2, "-d", root, "-f", "apache.conf", "-DFOREGROUND"], ports["http"], env=env),
    ):
        yield SimpleNamespace(
            root=root,
            http=f"http://{WIKI}:{ports['http']}",
            https=f"https://{WIKI}:{ports['https']}",
            mutual=f"https://{WIKI}:{ports['mutual']}",
        )
    shutil.rmtree(root)


@pytest.fixture
def apache(servers, lab, monkeypatch):
    monkeypatch.setenv("KRB5_CONFIG", f"{servers.root}/krb5.conf")
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{Path.cwd()}/tickets")
    set_password(monkeypatch, PASSWORD)
    return servers


def set_password(monkeypatch, password):
    monkeypatch.setenv("WIKI_PASSWORD", password)
    Path("wiki-password.txt").write_text(password + "\n")


def require_kerberos():
    if not has_kerberos():
        lacking("pip install '.[kerberos]'")


def assert_all_open(lab, folder):
    answers = lab.get_all(f"{folder}/{n}" for n in range(3)) + [lab.get(f"{folder}/{n}") for n in range(3, 6)]
    assert [(answer.body, answer.logged_in) for answer in answers] == [(b"page %d" % n, True) for n in range(6)]
    return answers


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("kind", ["Digest", "NTLM", "Kerberos"])
def test_login(lab, apache, kind, scheme):
    if kind == "Kerberos":
        require_kerberos()
    url = getattr(apache, scheme)
    lab.configure(example(kind, wiki=url))
    answers = assert_all_open(lab, f"{url}/{kind.lower()}")
    assert len(answers[-1].earlier) == (kind == "Kerberos")  # the nonce, or the connection's login, is used again
    assert not lab.get(url + "/open/1").logged_in


@pytest.mark.parametrize(
    ("kind", "log", "failure"),
    [
        ("Digest", "error.log", "password mismatch"),
        ("NTLM", "error.log", "gss_accept_sec_context"),
        ("Kerberos", "kdc.log", "PREAUTH_FAILED"),
    ],
)
def test_wrong_password_fails_once(lab, apache, monkeypatch, kind, log, failure):
    if kind == "Kerberos":
        require_kerberos()
    set_password(monkeypatch, "wrong")
    before = (apache.root / log).read_text().count(failure)
    lab.configure(example(kind, wiki=apache.https))
    results = lab.get_all(f"{apache.https}/{kind.lower()}/{n}" for n in range(6))
    assert {type(result) for result in results} == {LoginRefusedError}
    assert "check the user and the password" in str(results[0])
    failures = (apache.root / log).read_text().count(failure) - before
    if kind == "Kerberos":  # its library asks the primary KDC again after a failure, so compare with one kinit
        subprocess.run([require("kinit", package="krb5-user"), "indexer"], input=b"wrong", capture_output=True)
        assert (apache.root / log).read_text().count(failure) - before == 2 * failures > 0
    else:
        assert failures == 1


@pytest.mark.parametrize(("folder", "user"), [("digest", "indexer"), ("ntlm", "CORP\\indexer")])
def test_scheme_is_found_without_auth(lab, apache, folder, user):
    lab.configure({apache.http: {"user": user, "password_env": "WIKI_PASSWORD"}})
    assert_all_open(lab, f"{apache.http}/{folder}")


def test_ntlm_for_a_server_that_takes_only_kerberos(lab, apache):
    lab.configure(example("NTLM", wiki=apache.http))
    with pytest.raises(RefusedError, match="does not take NTLM"):
        lab.get(apache.http + "/kerberos/1")


def test_kerberos_ticket_from_kinit(lab, apache):
    require_kerberos()
    lab.configure({apache.http: {"auth": "negotiate"}})
    with pytest.raises(RefusedError, match="Kerberos gave no ticket"):
        lab.get(apache.http + "/kerberos/1")
    kinit = require("kinit", package="krb5-user")
    subprocess.run([kinit, "indexer"], input=PASSWORD.encode(), check=True, capture_output=True)
    lab.configure({apache.http: {"auth": "negotiate"}})
    assert_all_open(lab, apache.http + "/kerberos")


def test_client_certificate(lab, apache):
    with pytest.raises(RefusedError, match="client_cert"):
        lab.get(apache.mutual + "/open/1")
    assert lab.get(apache.mutual + "/robots.txt").status == 401
    identity = CA.issue_cert("indexer@corp.example")
    identity.cert_chain_pems[0].write_to_path("indexer.pem")
    identity.private_key_pem.write_to_path("indexer.key")
    lab.configure(example("Client certificate", wiki=apache.mutual))
    assert_all_open(lab, apache.mutual + "/open")


def test_negotiate_goes_on_with_ntlm_for_a_host_with_no_spn(lab, apache, monkeypatch):
    """The KDC is real. Apache's NTLM takes no name@REALM, as Windows does, so pyspnego stands in for the server."""
    require_kerberos()
    Path("users.txt").write_text(f":indexer@CORP.EXAMPLE:{PASSWORD}\n")
    monkeypatch.setenv("NTLM_USER_FILE", "users.txt")
    acceptor = spnego.server(protocol="ntlm", options=spnego.NegotiateOptions.use_ntlm)

    def answer(hit):
        token = b64decode(hit.headers.get("authorization", "").removeprefix("Negotiate "))
        challenge = b64encode(token and (acceptor.step(token) or b"")).decode()
        return "inside" if acceptor.complete else reply(status=401, www_authenticate=f"Negotiate {challenge}")

    site = lab.serve(answer, host="alias.corp.example")
    lab.configure(example("Kerberos", wiki=site.url))
    assert lab.get(site.url + "/").body == b"inside"
