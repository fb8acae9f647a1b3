"""What Windows may answer and Samba does not. A proxy in front of Samba puts those answers in."""

import asyncio
import struct
from typing import NamedTuple

import pytest
from smbprotocol.header import Commands

from intranet_crawler.access.acl import UNDISCLOSED, UNREADABLE
from intranet_crawler.fetch.messages import ExchangeError, LoginRefusedError
from intranet_crawler.fetch.smb.statuses import Status
from tests.fetch.samba import PASSWORD, acls_of, links, refusal, serving

HEADER = 64
MORE_PROCESSING_REQUIRED, PENDING, NOT_FOUND = 0xC000_0016, 0x103, 0xC000_0225
PIPE_BROKEN, ERROR_ACCESS_DENIED = 0xC000_014B, 5
OFFLINE, REPARSE_POINT, RECALL_ON_OPEN, RECALL_ON_DATA_ACCESS = 0x1000, 0x400, 0x4_0000, 0x40_0000
FILES = {
    "team/guide.txt": b"guide",
    "team/odd.txt": b"odd",
    "team/robots.txt": b"User-agent: *\nDisallow: /drafts/\n",
}


class Question(NamedTuple):
    command: int
    message: bytes

    def names(self, text):
        return text.encode("utf-16-le") in self.message

    def opens(self, name):
        return self.command == Commands.SMB2_CREATE and self.names(name)

    def opens_to_read(self, name):
        return self.opens(name) and bool(self.message[HEADER + 24] & 1)


def status_of(answer):
    return int.from_bytes(answer[8:12], "little")


def failed(answer, status):
    empty_error = struct.pack("<H7x", 9)
    return answer[:8] + status.to_bytes(4, "little") + answer[12:HEADER] + empty_error


def with_number(answer, at, number):
    return answer[:at] + number.to_bytes(4, "little") + answer[at + 4 :]


class Proxy:
    """`rewrite(question, answer)` may return another answer."""

    def __init__(self, lab, samba):
        self.questions = []
        self.connections = 0
        self.rewrite = lambda question, answer: None
        self._port = int(samba.rpartition(":")[2])
        self.url = f"smb://files.test:{lab.listen(self._serve)}"

    def fail(self, status, applies):
        self.rewrite = lambda question, answer: failed(answer, status) if applies(question, answer) else None

    async def _serve(self, client, to_client):
        self.connections += 1
        server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
        try:
            while True:
                message = await self._receive(client)
                question = Question(int.from_bytes(message[12:14], "little"), message)
                self.questions.append(question)
                to_server.write(len(message).to_bytes(4) + message)
                answer = await self._receive(server)
                while status_of(answer) == PENDING:
                    to_client.write(len(answer).to_bytes(4) + answer)
                    answer = await self._receive(server)
                answer = self.rewrite(question, answer) or answer
                to_client.write(len(answer).to_bytes(4) + answer)
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            to_server.close()
            to_client.close()

    @staticmethod
    async def _receive(stream):
        return await stream.readexactly(int.from_bytes(await stream.readexactly(4)))


@pytest.fixture(scope="module")
def samba():
    def shares(home):
        namespace = ["[dfs]", "msdfs root = yes", r"msdfs proxy = \member.test\root"]
        return ["guest ok = yes", "[team]", f"path = {home}/team", *namespace]

    with serving(FILES, shares) as (url, _):
        yield url


@pytest.fixture
def windows(samba, lab):
    return Proxy(lab, samba)


@pytest.fixture
def member(windows, lab, monkeypatch):
    monkeypatch.setenv("SHARE_PASSWORD", PASSWORD)
    lab.configure({windows.url: {"user": "daemon", "password_env": "SHARE_PASSWORD"}})
    return lab


def ends_login(question, answer):
    return question.command == Commands.SMB2_SESSION_SETUP and status_of(answer) != MORE_PROCESSING_REQUIRED


def never(question, answer):
    return False


@pytest.mark.parametrize("status", [Status.NETLOGON_NOT_STARTED, Status.INVALID_LOGON_HOURS, 0xC000_0001])
def test_a_login_that_fails_for_another_reason_than_the_account_is_tried_again(windows, member, status):
    windows.fail(status, ends_login)
    with pytest.raises(ExchangeError, match="takes no login now"):
        member.get(windows.url + "/team/guide.txt")
    windows.fail(status, never)
    assert member.get(windows.url + "/team/guide.txt").body == b"guide"


@pytest.mark.parametrize("status", [Status.ACCOUNT_LOCKED_OUT, Status.LOGON_TYPE_NOT_GRANTED])
def test_an_account_that_is_not_admitted_is_tried_once_a_visit(windows, member, status):
    windows.fail(status, ends_login)
    for _ in range(3):
        assert status.name in refusal(member, windows.url + "/team/guide.txt").detail
    assert windows.connections == 1
    windows.fail(status, never)
    member.get(windows.url + "/robots.txt")
    assert member.get(windows.url + "/team/guide.txt").body == b"guide"


@pytest.mark.parametrize("status", [Status.LOGON_FAILURE, Status.WRONG_PASSWORD])
def test_a_bad_password_is_not_tried_at_the_next_visit(windows, member, status):
    windows.fail(status, ends_login)
    for _ in range(2):
        member.get(windows.url + "/robots.txt")
        with pytest.raises(LoginRefusedError):
            member.get(windows.url + "/team/guide.txt")
        windows.fail(status, never)


@pytest.mark.parametrize("status", [Status.VIRUS_INFECTED, Status.IO_REPARSE_TAG_NOT_HANDLED, 0xC000_CF01])
@pytest.mark.parametrize("command", [Commands.SMB2_CREATE, Commands.SMB2_READ])
def test_an_odd_status_fails_one_file_and_keeps_the_session(windows, lab, status, command):
    lab.get(windows.url + "/team/guide.txt")
    windows.fail(status, lambda question, _: question.command == command)
    assert refusal(lab, windows.url + "/team/odd.txt").reason == "error"
    windows.fail(status, never)
    assert (lab.get(windows.url + "/team/guide.txt").body, windows.connections) == (b"guide", 1)


@pytest.mark.parametrize("status", [Status.DELETE_PENDING, Status.VIRUS_INFECTED])
def test_a_file_that_cannot_be_looked_at_has_no_readable_acl(windows, lab, status):
    windows.fail(status, lambda question, _: question.opens("odd.txt"))
    assert acls_of(lab, windows.url + "/team/odd.txt") == UNREADABLE


def test_an_expired_session_is_replaced(windows, lab):
    lab.get(windows.url + "/team/guide.txt")
    windows.fail(Status.NETWORK_SESSION_EXPIRED, lambda *_: windows.connections == 1)
    assert (lab.get(windows.url + "/team/guide.txt").body, windows.connections) == (b"guide", 2)


@pytest.mark.parametrize("status", [Status.VOLUME_DISMOUNTED, Status.FVE_LOCKED_VOLUME, Status.DEVICE_NOT_READY])
def test_a_volume_that_is_away_is_not_a_missing_file(windows, lab, status):
    windows.fail(status, lambda question, _: question.command == Commands.SMB2_CREATE)
    with pytest.raises(ExchangeError, match=status.name):
        lab.get(windows.url + "/team/guide.txt")


def test_a_share_that_comes_back_has_its_robots_txt_obeyed(windows, lab):
    windows.fail(Status.BAD_NETWORK_NAME, lambda question, _: question.command == Commands.SMB2_TREE_CONNECT)
    assert lab.get(windows.url + "/team/drafts/").status == 404
    windows.fail(Status.BAD_NETWORK_NAME, never)
    assert refusal(lab, windows.url + "/team/drafts/").reason == "robots"


def test_a_folder_in_a_domain_namespace_is_found_from_its_root(windows, lab):
    windows.fail(NOT_FOUND, lambda question, _: question.command == Commands.SMB2_IOCTL and question.names("dfs\\"))
    assert lab.get(windows.url + "/dfs/hr/pay/").header("location") == "smb://member.test/root/hr/pay/"


def test_a_namespace_that_is_unavailable_is_not_missing(windows, lab):
    windows.fail(Status.DFS_UNAVAILABLE, lambda question, _: question.command == Commands.SMB2_IOCTL)
    with pytest.raises(ExchangeError, match="DFS_UNAVAILABLE"):
        lab.get(windows.url + "/dfs/hr/")


def test_shares_are_listed_by_the_name_of_the_server(windows, lab):
    assert links(lab.get(windows.url + "/")) == ["/dfs/", "/team/"]
    calls = [question for question in windows.questions if question.command == Commands.SMB2_WRITE]
    assert calls[-1].names("\\\\files.test\0")


def test_a_share_that_keeps_its_acl_to_administrators_is_asked_once(windows, lab):
    def deny(question, answer):
        is_rpc_response = question.command == Commands.SMB2_READ and answer[HEADER + 16 : HEADER + 19] == b"\5\0\2"
        return with_number(answer, len(answer) - 4, ERROR_ACCESS_DENIED) if is_rpc_response else None

    windows.rewrite = deny
    for _ in range(2):
        lab.get(windows.url + "/robots.txt")
        assert acls_of(lab, windows.url + "/team/guide.txt")[0] == UNDISCLOSED
    assert sum(question.opens("srvsvc") for question in windows.questions) == 1


def test_the_acl_of_a_share_is_unreadable_while_its_pipe_is_broken(windows, lab):
    windows.fail(PIPE_BROKEN, lambda question, _: question.command == Commands.SMB2_WRITE)
    assert acls_of(lab, windows.url + "/team/guide.txt")[0] is None
    windows.fail(PIPE_BROKEN, never)
    lab.get(windows.url + "/robots.txt")
    assert acls_of(lab, windows.url + "/team/guide.txt")[0] == UNDISCLOSED


def make_cold(windows, name, when_opened, when_listed=0):
    def rewrite(question, answer):
        if status_of(answer):
            return None
        if question.opens(name):
            return with_number(answer, HEADER + 56, when_opened)
        if question.command == Commands.SMB2_QUERY_DIRECTORY and question.names(name):
            return with_number(answer, HEADER + 8 + 56, when_listed)
        return None

    windows.rewrite = rewrite
    windows.questions.clear()


@pytest.mark.parametrize("attributes", [(OFFLINE,), (RECALL_ON_DATA_ACCESS,), (REPARSE_POINT, RECALL_ON_OPEN)])
def test_a_cold_file_is_never_opened_to_read_and_still_has_its_acl(windows, lab, attributes):
    url = windows.url + "/team/guide.txt"
    unchanged = {"If-None-Match": lab.get(url).header("etag")}
    warm_acls = acls_of(lab, url)
    make_cold(windows, "guide.txt", *attributes)
    assert lab.get(url, headers=unchanged).status == 304
    assert "cold storage" in refusal(lab, url).detail
    assert acls_of(lab, url) == acls_of(lab, url, headers=unchanged) == warm_acls
    assert not any(question.opens_to_read("guide.txt") for question in windows.questions)


def test_a_deduplicated_file_is_not_cold(windows, lab):
    make_cold(windows, "guide.txt", REPARSE_POINT, REPARSE_POINT)
    assert lab.get(windows.url + "/team/guide.txt").body == b"guide"


def test_a_cold_robots_txt_is_obeyed(windows, lab):
    make_cold(windows, "robots.txt", OFFLINE)
    assert refusal(lab, windows.url + "/team/drafts/").reason == "robots"
