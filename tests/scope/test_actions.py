import pytest

from intranet_crawler.scope.actions import action_in

ACTIONS = """/logout /account/sign-out/ /Logoff.aspx /wp-login.php?action=logout /index.php?logout
    /wiki/Special:UserLogout /index.php?title=Special:UserLogout /items/3/delete /items/delete/3
    /deleteUser.do?id=3 /a.php?do=del&id=3
    /cgi-bin/reboot.cgi /list?unsubscribe=1 /docs/admin.php?cmd=purge /%6Cogout /logout;x=1"""
READING = """/ /docs/delete /wiki/Logout /how-to-delete-your-account /delete-your-account.php /reset.pdf /models /skills
    /search?q=delete /list?delete=0 /a.php?action=view /cancellation-policy /help/logout.html /delete/readme.txt"""


@pytest.mark.parametrize("path", ACTIONS.split())
def test_links_that_act(path):
    assert action_in(path)


@pytest.mark.parametrize("path", READING.split())
def test_links_that_only_read(path):
    assert action_in(path) is None
