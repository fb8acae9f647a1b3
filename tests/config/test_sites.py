import pytest

from intranet_crawler.config.sites import Sites
from intranet_crawler.errors import ConfigError

LOGIN = {"user": "indexer", "password_env": "WIKI_PASSWORD"}
FORM = LOGIN | {"auth": "form"}


def test_most_specific_pattern_wins_each_option():
    sites = Sites(
        {
            "192.0.2.0/24": {"delay": 1, "owner": "Network"},
            "*.corp.example": {"delay": 2, "render": True},
            "https://wiki.corp.example/hr/": {"delay": 3},
        }
    )
    site = sites.options("https://wiki.corp.example/hr/leave", "192.0.2.7")
    assert (site.delay, site.owner, site.render) == (3, "Network", True)
    assert sites.options("https://wiki.corp.example/it/").delay == 2


def test_logins_are_not_mixed():
    sites = Sites({"wiki": LOGIN | {"publish": True}, "http://wiki/hr/": {"user": "hr", "password_file": "hr.txt"}})
    site = sites.options("http://wiki/hr/leave")
    assert (site.user, site.password_env, site.publish) == ("hr", None, True)


@pytest.mark.parametrize(
    ("pattern", "url", "applies"),
    [
        ("https://wiki", "https://wiki/a", True),
        ("https://wiki", "http://wiki/a", False),
        ("http://wiki", "https://wiki/a", True),
        ("http://wiki", "http://wiki:8080/", False),
        ("http://wiki/hr/", "http://wiki/it/", False),
        ("http://wiki:21", "ftp://wiki/", False),
        ("http://wiki", "smb://wiki/hr/", False),
        ("wiki", "https://wiki:8443/", True),
        ("wiki", "http://wiki/", False),
        ("wiki", "https://old.wiki/", False),
        ("wiki", "ftp://wiki/", False),
        ("wiki", "ftps://wiki/", False),
        ("wiki", "smb://wiki/hr/", False),
        ("wiki:8080", "https://wiki:8080/", True),
        ("wiki:8080", "http://wiki:8080/", False),
        ("wiki:445", "smb://wiki/hr/", False),
        ("192.0.2.7", "https://192.0.2.7/", True),
        ("192.0.2.7", "http://192.0.2.7/", False),
        ("192.0.2.7", "https://blog/", False),
        ("ftp://wiki", "ftp://wiki/", True),
        ("ftps://wiki:21", "ftp://wiki/", False),
        (r"\\wiki\hr", "smb://wiki/hr/pay.txt", True),
    ],
)
def test_where_a_login_goes(pattern, url, applies):
    assert Sites({pattern: LOGIN}).options(url, "192.0.2.7").has_login is applies


@pytest.mark.parametrize(
    ("pattern", "options", "message"),
    [
        ("192.0.2.0/24", LOGIN, "never to a range"),
        ("*.corp.example", {"client_cert": "a.pem"}, "never to a range"),
        ("wiki", {"rendr": True}, "rendr"),
        ("wiki", {"auth": "oauth"}, "oauth"),
        ("wiki", {"user": "a", "password": "hunter2"}, "use password_env"),
        ("wiki", {"auth": "basic"}, "needs a user"),
        ("wiki", {"password_env": "A"}, "needs a user"),
        ("wiki", {"user": "a"}, "needs password_env"),
        ("wiki", {"auth": "header"}, "needs password_env"),
        ("wiki", LOGIN | {"password_file": "a"}, "not both"),
        ("wiki", LOGIN | {"login_url": "http://wiki/login"}, 'login_url needs auth = "form" or "cookies"'),
        ("wiki", {"auth": "cookies"}, "needs cookie_file"),
        ("wiki", {"auth": "header", "password_env": "A", "header_name": "X-Key:"}, "not a header"),
        ("wiki", FORM | {"login_url": "/login"}, "not a whole"),
        ("https://wiki", FORM | {"login_url": "http://wiki/login"}, 'write the pattern as "http://wiki"'),
        ("wiki", FORM | {"login_url": "http://wiki:8080/login"}, 'write the pattern as "http://wiki:8080"'),
        ("wiki", FORM | {"login_url": "http://sso/", "sign_on_hosts": ["sso"]}, 'add "http://sso" to sign_on_hosts'),
        ("wiki", FORM | {"sign_on_hosts": ["*.corp.example"]}, "never to a range"),
        ("ftp://files", FORM, "FTP"),
        ("files", LOGIN | {"allow_plaintext": True}, "starts with ftp://"),
        ("ftp://files", {"allow_plaintext": True}, "goes with a login"),
        ("wiki", {"read_only": True}, "under the same pattern as that login"),
        ("wiki", {"fingerprint": "ab:cd"}, "64 hexadecimal"),
        ("wiki", {"ca_file": "ca.pem", "verify": False}, "only one"),
        ("wiki", {"client_key": "a.key"}, "need client_cert"),
        ("http://wiki", {"client_cert": "a.pem"}, "https"),
    ],
)
def test_mistakes_are_named(pattern, options, message):
    with pytest.raises(ConfigError, match=message) as caught:
        Sites({pattern: options})
    assert str(caught.value).startswith(f"INTRANET_SITES: {pattern}: ")
    assert "hunter2" not in str(caught.value)


def test_an_http_pattern_without_a_login_does_not_unlock_that_of_a_bare_name():
    assert not Sites({"wiki": LOGIN, "http://wiki": {"delay": 1}}).options("http://wiki/").has_login


@pytest.mark.parametrize(("pattern", "hosts"), [("http://wiki", []), ("https://wiki", ["http://sso"])])
def test_login_url_may_be_http_where_a_pattern_says_so(pattern, hosts):
    sites = Sites({pattern: FORM | {"login_url": "http://sso/login", "sign_on_hosts": hosts}})
    assert sites.login_pattern("https://wiki/") == pattern


def test_a_wide_pattern_does_not_loosen_the_trust_of_a_narrow_one():
    sites = Sites({"*.corp.example": {"verify": False}, "hr.corp.example": LOGIN | {"ca_file": "ca.pem"}})
    assert sites.options("https://hr.corp.example/").verify
    assert not sites.options("https://it.corp.example/").verify
