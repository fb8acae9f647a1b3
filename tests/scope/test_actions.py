import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.scope.actions import rules

HEX = "9f86d081884c7d659a2feaa0c55ad015"

PLAINLY_ACTING = """/logout /account/sign-out/ /Logoff.aspx /wp-login.php?action=logout /index.php?logout
    /wiki/Special:UserLogout /index.php?title=Special:UserLogout /items/3/delete /items/delete/3
    /deleteUser.do?id=3 /a.php?do=del&id=3 /cgi-bin/reboot.cgi /list?unsubscribe=1 /docs/admin.php?cmd=purge
    /_delete/Front%20Page /+destroy/Leave
    /%6Cogout /logout;x=1 /Ticket/Display.html?Action=Take&id=3 /news/5/toggle /post.php?post=1&_wpnonce=a1b2c3d4e5"""

ONLY_UNDER_A_LOGIN = {
    "verb": """/toggle/5 /topic/7/pinTopic /setlang/en /markallread /mark-all-as-read /ticket_take.php?id=3
        /TOGGLEFLAG?id=3 /takeTicket?id=3 /setdefault.php?id=2 /ticketclose?id=3 /list?hide=7 /x?setLang=de
        /x.php?id=3&what=unpin /index.php?r=task/close&id=3 /?q=node/5/edit /Dashboards/SetDefault.html?id=2
        /dounpin?id=3 /wiki/Special:Block /it/wiki/sidebar/edit /pinpost/3 /tasks/5/删除 /置顶/5
        /people/mark-all-read /users/markallread /people/7/mark-absent /people/mark-smith/delete /users/ban-user
        /users/grant-admin /users/ban-smith?id=3 /users/sync-ldap /members/join /team/follow /users/mark-as-spam
        /tickets/printer-jam/mark-urgent /users/grant-editor/7 /x?user=delete /profile/delphoto /users/block
        /users/ban-spammers""",
    "name-or-verb": "/about/mark-smith /inbox/mark-urgent /mark-smith/papers /faculty/ban-ki-moon /users/block-ip",
    "unknown-action": """/news.php?act=shanchu&id=9 /x?action=frob /x?do=edit /x?@action=retire /x?action=frobPage
        /tasks/5/frob /x?DefaultAction=7 /index.php?task=article.frob /x?op=listAndDelete""",
    "token": f"""/x?id=3&t={HEX} /x?{HEX}=1 /x?id=3&k=Qx81mZpa0L /x?token=abc /viewtopic.php?t=3&hash=1a2b3c4d
        /task/5/frob/{HEX} /report.pdf?access_token=abc""",
    "secret": f"""/activity.atom?key={HEX} /NoAuth/rss/root/{HEX[:16]}/?Query=x /calendar/{HEX}.ics /s/Qx81mZpa0LbT4
        /NoAuth/iCal/root/{HEX[:16]}/Owner /NoAuth/rss/root/2281269454276395/ /iCal/{HEX}/x
        /public/board/{HEX} /?controller=FeedController&action=user&token={HEX}""",
    "area": """/wp-admin/ /admin/users /Prefs/Other.html /user/settings /Helpers/Toggle/TicketBookmark?id=1
        /my/account /index.php?title=Special:Preferences /?controller=ConfigController /ucp.php?i=1 /ajax/frob""",
}

READING = f"""/ /docs/delete /wiki/Logout /how-to-delete-your-account /delete-your-account.php /reset.pdf /models
    /skills /search?q=delete /list?delete=0 /a.php?action=view /cancellation-policy /help/logout.html
    /course.php?id=7 /tasks/5 /download.php?id=3 /download.php?f={HEX} /view?id={HEX} /x?action=showArticle&id=3
    /wiki/Set_theory /wiki/Settings /wiki/Take /2024/05/12/take-ownership/ /take-your-dog-to-work /password-reset
    /marketing/5 /address.php?id=3 /delivery?id=3 /settlement.php?id=4 /dataset/5 /pineapple/3 /start?id=3
    /questions/123/parking-permits /pages/123/Parking /node/5/revisions /projects/5/wiki /admin/budget.pdf
    /sql-delete.html /admin.html /docs/admin/users /printer-settings/ /index.php?title=Delete /doku.php?id=it:reset
    /viewtopic.php?t=5&start=20 /repo/commit/{HEX} /?p=100 /ajax/list?page=2 /x?sku=AB12CD34EF /runs?run_id=4
    /attachments/download/5/plan.docx /x?list=0f8fad5b-d9cb-469f-a165-70867728950e&page=2
    /issues?set_filter=1 /docs/sql/delete /issues/5 /blog/5/set-up-vpn
    /people/mark-smith /people/mark-jones/papers /staff/Grant_Williams /en/team/grant-lee/ /users/mark /~grant/
    /people/delphine-roy /people/takeshi-ito /people/mark.williams
    /members/MarkReed /list?author=grant /docs/发布流程 /news/5/发布会 /审批 /list?type=审批"""


@pytest.mark.parametrize("path", PLAINLY_ACTING.split())
def test_nobody_follows_what_plainly_acts(path):
    assert rules.refuse_as_guest(path)
    assert rules.refuse_under_login(path)


@pytest.mark.parametrize(
    ("rule", "path"), [(rule, path) for rule, paths in ONLY_UNDER_A_LOGIN.items() for path in paths.split()]
)
def test_under_a_login_only_what_is_known_to_read_is_followed(rule, path):
    assert rules.refuse_under_login(path).rule == rule


@pytest.mark.parametrize("path", READING.split())
def test_articles_and_plain_pages_are_followed(path):
    assert rules.refuse_under_login(path) is None


@pytest.mark.parametrize("path", ["/pin/3", "/photos?set=3", "/x?action=edit", "/admin/", f"/x?id=3&t={HEX}"])
def test_a_guest_follows_what_only_might_act(path):
    assert rules.refuse_as_guest(path) is None


def test_a_folder_that_the_user_named_is_no_area():
    assert rules.refuse_under_login("/admin/minutes", start="/admin/") is None
    assert rules.refuse_under_login("/admin/settings", start="/admin/").rule == "area"


@pytest.mark.parametrize(
    ("path", "body", "reads"),
    [
        ("/api/news/list", b"{}", True),
        ("/graphql", b'{"query": "{ pages { title } }"}', True),
        ("/graphql", b'{"query": "mutation { seen }"}', False),
        ("/api/notifications/markRead", b'{"limit": 9}', False),
        ("/rpc", b'{"method": "getPage"}', True),
        ("/rpc", b"action=heartbeat&query=1", False),
        ("/api/visits", b"{}", False),
    ],
)
def test_a_scripts_post_must_say_that_it_reads(path, body, reads):
    assert rules.post_only_reads(path, body) == reads


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from([*"/?&=;.%-5", "feed", "token", "delete", HEX, "Special:", "删"]), max_size=10))
def test_a_url_that_lost_its_token_is_still_left_alone(parts):
    path = "/" + "".join(parts)
    kept = rules.without_secrets("http://wiki" + path).removeprefix("http://wiki")
    assert kept == path or rules.refuse_under_login(kept)
