"""`serve --cert --key`."""

import re
import signal
import ssl
from datetime import UTC, datetime
from http.client import HTTPSConnection

import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from intranet_crawler.errors import ConfigError
from intranet_crawler.web.tls import name_in, server_context
from tests.support.product import wait_for


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def files(authority, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    ours = authority.issue_cert("127.0.0.1")
    key = ours.private_key_pem.bytes()
    locked = serialization.load_pem_private_key(key, None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"word")
    )
    expired = authority.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 2, tzinfo=UTC))
    contents = {
        "cert": ours.cert_chain_pems[0].bytes(),
        "key": key,
        "locked": locked,
        "damaged": key[:60] + key[90:],
        "other": authority.issue_cert("other.example").private_key_pem.bytes(),
        "rsa": authority.issue_cert("other.example", key_type=trustme.KeyType.RSA).private_key_pem.bytes(),
        "binary": bytes(range(256)),
        "expired": expired.private_key_and_cert_chain_pem.bytes(),
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.mark.parametrize(
    ("names", "announced"),
    [(["*.corp.example", "search.corp.example"], "search.corp.example"), (["127.0.0.1"], None)],
)
def test_the_address_to_announce_is_one_that_the_certificate_covers(authority, tmp_path, names, announced):
    authority.issue_cert(*names).cert_chain_pems[0].write_to_path(tmp_path / "cert")
    assert name_in(tmp_path / "cert") == announced


def test_the_pages_are_served_over_https_under_any_name(campus, authority, files):
    run = campus.product.command("serve", "--port", 0, "--cert", files / "cert", "--key", files / "key")
    wait_for(lambda: "\n" in run.log, "the web pages")
    context = ssl.create_default_context()
    authority.configure_trust(context)
    connection = HTTPSConnection(re.search(r"https://(\S+)/", run.log)[1], context=context, timeout=30)
    connection.request("GET", "/search?q=expenses", headers={"Host": "search.corp.example"})
    response = connection.getresponse()
    assert "<mark>expenses</mark>" in response.read().decode()
    assert response.headers["Strict-Transport-Security"] == "max-age=31536000"
    assert "Strict-Transport-Security" not in campus.pages.request("/").headers
    run.send_signal(signal.SIGTERM)
    assert len(run.finish().splitlines()) == 1
    connection.close()


@pytest.mark.parametrize(
    ("cert", "key", "said"),
    [
        ("cert", None, "needs both"),
        (None, "key", "needs both"),
        ("absent", "key", "cannot read --cert .*absent: No such file"),
        ("cert", ".", "cannot read --key .*: Is a directory"),
        ("key", "cert", "key holds no certificate"),
        ("binary", "key", "binary holds no certificate"),
        ("cert", "cert", "cert holds no private key"),
        ("cert", "locked", "has a passphrase"),
        ("cert", "damaged", "cannot be used"),
        ("cert", "other", "is not the key of"),
        ("cert", "rsa", "is not the key of"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(files, cert, key, said):
    with pytest.raises(ConfigError, match=said):
        server_context(cert and files / cert, key and files / key)


def test_one_file_may_hold_both_and_an_expired_certificate_is_a_warning(files, caplog):
    assert server_context(files / "expired", files / "expired")
    assert "expired on 2020-01-02" in caplog.text
