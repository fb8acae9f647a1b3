"""Against Samba."""

import asyncio
import socket
import time

import pytest
import smbclient

from intranet_crawler.discovery.probe import Probe
from intranet_crawler.fetch.messages import ExchangeError, LoginRefusedError, UnreachableError
from intranet_crawler.scope import urls
from tests.fetch.samba import PASSWORD, links, refusal, serving

MANY = [f"team-{number:03}" for number in range(150)]  # their list takes several RPC fragments
FILES = {
    "public/read me #1.txt": b"leave policy",
    "public/表单/报销.txt": "报销".encode(),
    "public/empty.txt": b"",
    "public/~$draft.docx": b"lock",
    "public/$RECYCLE.BIN/old.txt": b"old",
    "public/.snapshot/daily/old.txt": b"old",
    "large/big.txt": bytes(range(256)) * 12_000,
    "large/photo": b"\x89PNG\r\n\x1a\n" + bytes(100_000),
    "ruled/robots.txt": b"User-agent: *\nDisallow: /Drafts/\n",
    "ruled/drafts/plan.txt": b"plan",
    "ruled/final.txt": b"final",
    "slow/robots.txt": b"User-agent: *\nCrawl-delay: 0.2\n",
    "hr/pay.txt": b"salary scales",
    "edited/minutes.txt": b"minutes",
    "dfs/here.txt": b"here",
}


def shares(home):
    lines = []
    for share in ("public", "large", "ruled", "slow", "edited"):
        lines += [f"[{share}]", f"path = {home}/{share}", "guest ok = yes", "read only = no"]
    for share in ("hr", "D$", "hidden$", *MANY):
        lines += [f"[{share}]", f"path = {home}/hr", "valid users = daemon", f"comment = Files of {share}"]
    lines += ["[sealed]", f"path = {home}/hr", "valid users = daemon", "smb encrypt = required"]
    lines += ["[dfs]", f"path = {home}/dfs", "guest ok = yes", "msdfs root = yes"]
    return lines


@pytest.fixture(scope="module")
def samba():
    with serving(FILES, shares) as (url, home):
        (home / "edited/minutes.txt").chmod(0o666)
        (home / "public/表单/up").symlink_to("..")
        (home / "dfs/moved").symlink_to(r"msdfs:elsewhere.test\archive")
        yield url


@pytest.fixture
def member(samba, lab, monkeypatch):
    monkeypatch.setenv("SHARE_PASSWORD", PASSWORD)
    lab.configure({samba: {"user": "daemon", "password_env": "SHARE_PASSWORD"}})
    return lab


def test_a_server_lists_its_shares_less_the_administrative_and_hidden_ones(samba, lab):
    shares = ["public", "large", "ruled", "slow", "edited", "hr", "sealed", "dfs", *MANY]
    assert links(lab.get(samba + "/")) == [f"/{share}/" for share in sorted(shares)]


def test_a_folder_leaves_out_lock_files_bins_and_snapshots(samba, lab):
    expected = ["/public/empty.txt", "/public/read%20me%20%231.txt", "/public/%E8%A1%A8%E5%8D%95/"]
    assert links(lab.get(samba + "/public/")) == expected
    assert refusal(lab, samba + "/public/$RECYCLE.BIN/old.txt").reason == "denied"


@pytest.mark.parametrize(
    ("path", "status", "location"),
    [
        ("/robots.txt", 404, ""),
        ("/none/", 404, ""),
        ("/public/none/a.txt", 404, ""),
        ("/public/empty.txt", 200, ""),
        ("/public/empty.txt::$DATA", 404, ""),
        ("/public/..%5Chr", 404, ""),
        ("/public", 301, "/public/"),
        ("/public/%E8%A1%A8%E5%8D%95/up/", 301, "/public/"),
        ("/dfs/here.txt", 200, ""),
    ],
)
def test_statuses(samba, lab, path, status, location):
    response = lab.get(samba + path)
    assert (response.status, response.header("location").removeprefix(samba)) == (status, location)


def test_a_dfs_link_is_a_redirect_and_is_not_followed(samba, lab):
    assert "/dfs/moved/" in links(lab.get(samba + "/dfs/"))
    assert lab.get(samba + "/dfs/moved/").header("location") == "smb://elsewhere.test/archive/"
    assert lab.get(samba + "/dfs/moved/a/b.txt").header("location") == "smb://elsewhere.test/archive/a/b.txt"


def test_files_come_whole_within_the_limit_and_not_again_unchanged(samba, lab):
    url = samba + "/large/big.txt"
    first = lab.get(url)
    assert first.body == FILES["large/big.txt"] and first.header("last-modified") and not first.logged_in
    assert lab.get(url, headers={"If-None-Match": first.header("etag")}).status == 304
    assert refusal(lab, url, max_size=1000).reason == "too-large"
    assert refusal(lab, samba + "/large/photo", skip_media=True).reason == "media"


def test_a_share_has_its_own_robots_txt_in_any_case(samba, lab):
    assert lab.get(samba + "/ruled/final.txt").body == b"final"
    assert "Disallow: /Drafts/" in refusal(lab, samba + "/RULED/drafts/plan.txt").detail


def test_a_share_has_its_own_crawl_delay(samba, lab):
    began = time.monotonic()
    lab.get_all([samba + "/slow/"] * 3)
    assert time.monotonic() - began >= 0.6


def test_a_guest_is_told_what_is_missing(samba, lab):
    found = refusal(lab, samba + "/hr/")
    assert found.reason == "login-required" and "STATUS_ACCESS_DENIED" in found.detail


@pytest.mark.parametrize("share", ["hr", "sealed", "hidden$"])
def test_an_account_reads_what_a_guest_cannot(samba, member, share):
    response = member.get(f"{samba}/{share}/pay.txt")
    assert response.body == b"salary scales" and response.logged_in


def test_an_administrative_share_stays_shut_to_an_account(samba, member):
    assert refusal(member, samba + "/d$/").reason == "denied"


def test_a_share_that_is_open_to_guests_shows_under_an_account_too(samba, member):
    assert [member.get(f"{samba}/{share}/").logged_in for share in ("public", "hr")] == [False, True]


@pytest.mark.parametrize("user", ["daemon", "nobody-known"])
def test_a_wrong_password_is_sent_once(samba, lab, monkeypatch, user):
    from intranet_crawler.fetch.smb.session import Session

    logins, log_in = [], Session.log_in
    monkeypatch.setattr(Session, "log_in", lambda session: log_in(logins.append(session) or session))
    lab.configure({samba: {"user": user, "password_env": "WIKI_PASSWORD"}})
    answers = lab.get_all([samba + "/hr/pay.txt"] * 5)
    assert {type(answer) for answer in answers} == {LoginRefusedError} and len(logins) == 1


def test_an_editor_and_the_crawl_do_not_hold_each_other_up(samba, lab, monkeypatch):
    from intranet_crawler.fetch.smb.session import Session

    editor = {"port": int(samba.rpartition(":")[2]), "username": "daemon", "password": PASSWORD, "connection_cache": {}}
    path = r"\\127.0.0.1\edited\minutes.txt"
    url = samba + "/edited/minutes.txt"
    chunks = Session.chunks

    def edited_meanwhile(session, file):
        with smbclient.open_file(path, "ab", share_access="r", **editor) as document:
            document.write(b" and more")
        return chunks(session, file)

    try:
        with smbclient.open_file(path, "ab", share_access=None, **editor):
            assert lab.get(url).status == 423
        with monkeypatch.context() as patch:
            patch.setattr(Session, "chunks", edited_meanwhile)
            assert lab.get(url).status == 423
        assert lab.get(url).body == b"minutes and more"
    finally:
        smbclient.reset_connection_cache(connection_cache=editor["connection_cache"])


def test_the_probe_knows_a_share_server(samba, monkeypatch):
    port = int(samba.rpartition(":")[2])
    monkeypatch.setitem(urls.DEFAULT_PORTS, "smb", port)
    connected = socket.create_connection(("127.0.0.1", port))
    connected.setblocking(False)
    assert asyncio.run(Probe("127.0.0.1", "127.0.0.1", port, "agent", None).identify(connected)).origin.scheme == "smb"


def test_a_port_with_something_else_is_unreachable(lab):
    port = lab.listen(lambda reader, writer: writer.close())
    with pytest.raises(UnreachableError, match="does not speak SMB"):
        lab.get(f"smb://127.0.0.1:{port}/robots.txt")


def test_a_silent_server_times_out(lab):
    async def silent(reader, writer):
        await reader.read()
        writer.close()

    with pytest.raises(ExchangeError, match="DOWNLOAD_TIMEOUT"):
        lab.get(f"smb://127.0.0.1:{lab.listen(silent)}/", timeout=0.3)


def test_a_crawl_keeps_a_share_unpublished_until_the_site_says_so(samba, product):
    url = samba + "/public/read%20me%20%231.txt"
    product.crawl(samba + "/public", INTRANET_FILES_DIR="copies")
    assert (product.pages()[url]["text"], product.pages()[url]["published"]) == ("leave policy", False)
    assert not list(product.folder.glob("copies/*"))
    product.crawl(samba + "/public", INTRANET_SITES={samba + "/PUBLIC/": {"publish": True}})
    assert product.pages()[url]["published"]
