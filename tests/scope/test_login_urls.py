import pytest

from intranet_crawler.scope.login_urls import is_login_url

LOGINS = """
    /login /Login.aspx /users/sign_in /Account/LogOn?ReturnUrl=%2F /wp-login.php /dologin.action /showLogin.do
    /login.jsp;jsessionid=1A /NoAuth/Login.html /moodle/login/index.php /wiki/Special:UserLogin /login_form
    /index.php?title=Special%3AUserLogin&returnto=Home /doku.php?id=start&do=login /index.php?r=site/login /?login
    /cas/login?service=x /sso /sso/start /adfs/ls/ /oauth2/authorize /realms/staff/protocol/openid-connect/auth
    /idp/profile/SAML2/Redirect/SSO /go?SAMLRequest=abc /start?client_id=wiki&response_type=code
"""
OTHERS = """
    / /catalogin /designin /docs/how-to-login /news/login-problems /cas/about /authors/ann /docs/auth/overview
    /auth/setting-up-tokens /sso/overview.html /search?q=login /home?next=/login /wiki/Login_problems /blogin
"""


@pytest.mark.parametrize("path", LOGINS.split())
def test_a_login_page(path):
    assert is_login_url("https://wiki.corp" + path)


@pytest.mark.parametrize("path", OTHERS.split())
def test_another_page(path):
    assert not is_login_url("https://login.corp" + path)
