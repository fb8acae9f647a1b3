import asyncio
import contextlib
import html
import os
import re
import socket
import sys

import pytest
import trustme
import uvloop

from intranet_crawler.fetch import sockets
from intranet_crawler.fetch.files import pool
from intranet_crawler.fetch.files.transport import TurnedAwayError, WrongPasswordError
from intranet_crawler.fetch.ftp.client import FtpClient
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest, UnreachableError
from intranet_crawler.scope import urls
from intranet_crawler.states import RefusedError
from tests.fetch.lab import CA, PASSWORD, listening
from tests.support.programs import require
from tests.support.serving import free_port

LOGIN = {"user": "indexer", "password_env": "WIKI_PASSWORD"}
ONLY_TLS = "ssl_enable=YES allow_anon_ssl=YES force_anon_logins_ssl=YES force_anon_data_ssl=YES require_ssl_reuse=YES"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("ftp")
    files = {
        "pub/read me.txt": b"leave policy\r\n\xff",
        'pub/-l #1?100% "a".txt': b"odd",
        "pub/深/层.txt": b"deep",
        "pub/photo": b"\x89PNG\r\n\x1a\n" + bytes(100_000),
        "big.txt": b"x" * 3_000_000,
        "same/same/same/end.txt": b"",
        "x/a/a.txt": b"",
        "x/b/b.txt": b"",
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    (root / "gbk").mkdir()
    (root / "gbk" / os.fsdecode("报销.txt".encode("gbk"))).write_bytes(b"gbk")
    (root / "empty").mkdir()
    (root / "pub/loop").symlink_to(".")
    (root / "x/a/to-b").symlink_to("../b")
    (root / "x/b/to-a").symlink_to("../a")
    return root


@contextlib.contextmanager
def start_vsftpd(root, folder, switches=""):
    port, config = free_port(), folder / "vsftpd.conf"
    CA.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA).private_key_and_cert_chain_pem.write_to_path(
        folder / "pem"
    )
    config.write_text(
        f"listen=YES\nlisten_address=127.0.0.1\nlisten_port={port}\nanonymous_enable=YES\nanon_root={root}\n"
        "run_as_launching_user=YES\nseccomp_sandbox=NO\nisolate=NO\nisolate_network=NO\n"
        + "\n".join([f"rsa_cert_file={folder}/pem", *switches.split(), ""])
    )
    root.chmod(0o755)
    scheme = "ftps" if "implicit_ssl" in switches else "ftp"
    with listening([require("vsftpd", package="vsftpd"), config], port):
        yield f"{scheme}://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def vsftpd(root, tmp_path_factory):
    with start_vsftpd(root, tmp_path_factory.mktemp("vsftpd")) as origin:
        yield origin


@pytest.fixture(scope="module")
def explicit(root, tmp_path_factory):
    with start_vsftpd(root, tmp_path_factory.mktemp("vsftpd"), ONLY_TLS) as origin:
        yield origin


@pytest.fixture(scope="module")
def implicit(root, tmp_path_factory):
    with start_vsftpd(root, tmp_path_factory.mktemp("vsftpd"), f"{ONLY_TLS} implicit_ssl=YES") as origin:
        yield origin


@contextlib.contextmanager
def start_pyftpdlib(root, *flags):
    port = free_port()
    with listening([sys.executable, "-m", "pyftpdlib", "-i", "127.0.0.1", "-p", str(port), "-d", root, *flags], port):
        yield f"ftp://127.0.0.1:{port}"


@pytest.fixture(scope="module")
def pyftpdlib(root):
    with start_pyftpdlib(root) as origin:
        yield origin


@pytest.fixture(scope="module")
def pyftpdlib_with_tls(root, tmp_path_factory):
    pem = tmp_path_factory.mktemp("pyftpdlib") / "pem"
    CA.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    tls = ["--tls", "--tls-control-required", "--tls-data-required", "--certfile", pem, "--keyfile", pem]
    with start_pyftpdlib(root, *tls) as origin:
        yield origin


@pytest.fixture(params=["vsftpd", "explicit", "implicit", "pyftpdlib", "pyftpdlib_with_tls"])
def origin(request):
    return request.getfixturevalue(request.param)


def fetch(url, credentials=None, **options):
    async def run():
        async with new_client() as client:
            return await client.fetch(FetchRequest(url=url, address="127.0.0.1", **options), credentials)

    return uvloop.run(run())


@contextlib.asynccontextmanager
async def new_client():
    client = FtpClient()
    try:
        yield client
    finally:
        await client.close()


def walk(start):
    """Every URL below a folder, with its answer."""

    async def run():
        answers, queue = {}, [start]
        async with new_client() as client:
            while queue and len(answers) < 100:
                if (url := queue.pop()) in answers:
                    continue
                answer = answers[url] = await client.fetch(FetchRequest(url=url, address="127.0.0.1"), None)
                if answer.status == 301:
                    queue.append(answer.header("location"))
                elif answer.header("content-type"):
                    links = re.findall(r'href="(.*?)"', answer.body.decode())
                    queue += ["/".join(url.split("/")[:3]) + html.unescape(link) for link in links]
        assert not queue
        return answers

    return uvloop.run(run())


def files_in(answers):
    return sorted(url.split("/", 3)[3] for url, a in answers.items() if a.status == 200 and not url.endswith("/"))


def test_a_walk_finds_each_file_once_despite_a_loop(origin):
    answers = walk(f"{origin}/pub/")
    assert files_in(answers) == [
        "pub/%E6%B7%B1/%E5%B1%82.txt",
        "pub/-l%20%231%3F100%25%20%22a%22.txt",
        "pub/photo",
        "pub/read%20me.txt",
    ]
    assert answers[f"{origin}/pub/read%20me.txt"].body == b"leave policy\r\n\xff"
    assert {answer.status for answer in answers.values()} == {200, 301}


def test_folders_that_link_to_each_other_end(origin):
    assert {"x/a/a.txt", "x/b/b.txt"} <= set(files_in(walk(f"{origin}/x/")))


def test_folders_of_one_name_are_no_loop(origin):
    assert files_in(walk(f"{origin}/same/")) == ["same/same/same/end.txt"]


def test_gbk_names_keep_their_bytes(vsftpd):
    answers = walk(f"{vsftpd}/gbk/")
    assert ">报销.txt<" in answers[f"{vsftpd}/gbk/"].body.decode()
    assert answers[f"{vsftpd}/gbk/%B1%A8%CF%FA.txt"].body == b"gbk"


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/", 200),
        ("/empty/", 200),
        ("/robots.txt", 404),
        ("/none/", 404),
        ("/big.txt/", 404),
        ("/x/a/a.txt;type=i", 200),
    ],
)
def test_statuses(origin, path, status):
    assert fetch(origin + path).status == status


def test_a_folder_without_its_slash_redirects(origin):
    answer = fetch(f"{origin}/pub")
    assert (answer.status, answer.header("location")) == (301, f"{origin}/pub/")


def test_an_unchanged_file_is_not_sent_again(origin):
    first = fetch(f"{origin}/x/a/a.txt")
    assert first.header("last-modified").endswith("GMT")
    assert fetch(f"{origin}/x/a/a.txt", headers={"If-None-Match": first.header("etag")}).status == 304
    assert fetch(f"{origin}/x/a/a.txt", headers={"If-None-Match": '"other"'}).status == 200


def test_size_limit(origin):
    with pytest.raises(RefusedError) as error:
        fetch(f"{origin}/big.txt", max_size=1000)
    assert error.value.refusal.reason == "too-large"
    assert fetch(f"{origin}/big.txt", max_size=1000, truncate=True).body == b"x" * 1000
    assert len(fetch(f"{origin}/big.txt", max_size=3_000_000).body) == 3_000_000


def test_media_is_known_by_its_first_bytes(origin):
    with pytest.raises(RefusedError) as error:
        fetch(f"{origin}/pub/photo", skip_media=True)
    assert error.value.refusal.reason == "media"
    assert fetch(f"{origin}/pub/read%20me.txt", skip_media=True).status == 200


def test_a_closed_port_is_unreachable():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(UnreachableError):
            fetch(f"ftp://127.0.0.1:{reserved.getsockname()[1]}/")


class Scripted:
    """A server whose replies a test can replace, for what real ones do only on a bad day."""

    def __init__(self, address="127.0.0.1", data=b"text", **replies):
        self.address, self.data, self.commands, self.connections = address, data, [], []
        self.hung_up = asyncio.Event()
        self.replies = {
            "greeting": "220-Welcome\r\n to the archive\r\n220 Ready",
            "USER": "331 Password",
            "PASS": "230 In",
            "PWD": '257 "/"',
            "CWD": "550 No",
            "EPSV": "229 Passive (|||{port}|)",
            "PASV": "227 Passive (127,0,0,2,{high},{low})",
            "RETR": "150 Here",
            "done": "226 Done",
        } | replies

    @property
    def passwords(self):
        return [command.removeprefix("PASS ") for command in self.commands if command.startswith("PASS ")]

    async def serve(self, reader, writer):
        def reply(key):
            text = self.replies.get(key, "500 What").format(port=port, high=port // 256, low=port % 256)
            writer.write(text.encode() + b"\r\n" if text else b"")
            return text

        self.connections.append(writer)
        channels = asyncio.Queue()
        async with await asyncio.start_server(lambda _, w: channels.put_nowait(w), self.address, 0) as data_server:
            port = data_server.sockets[0].getsockname()[1]
            reply("greeting")
            with contextlib.closing(writer), contextlib.suppress(ConnectionError):
                while line := (await reader.readline()).decode().strip():
                    self.commands.append(line)
                    verb = line.split()[0]
                    answer = reply(verb)
                    if answer.startswith("234"):  # it has no TLS to go on with
                        break
                    is_accepted = answer.startswith("150")
                    if verb in ("RETR", "MLSD", "LIST", "NLST"):
                        with contextlib.closing(await channels.get()) as channel:
                            if is_accepted:
                                channel.write(self.data[verb] if isinstance(self.data, dict) else self.data)
                                reply("done")
        self.hung_up.set()

    def run(self, scenario):
        async def run():
            async with await asyncio.start_server(self.serve, self.address, 0) as server, new_client() as client:

                async def get(path="/a", credentials=None, **options):
                    url = f"ftp://files:{server.sockets[0].getsockname()[1]}{path}"
                    return await client.fetch(FetchRequest(url=url, address=self.address, **options), credentials)

                try:
                    return await asyncio.wait_for(scenario(get), 30)
                finally:
                    await client.close()
                    if self.connections:
                        await self.hung_up.wait()

        return asyncio.run(run())

    def get(self, *arguments, **options):
        return self.run(lambda get: get(*arguments, **options))


@pytest.mark.parametrize(
    ("replies", "status"),
    [
        ({"greeting": "421 Too many users"}, 503),
        ({"PASS": "530 Sorry, the maximum number of clients are already connected"}, 503),
        ({"PASS": "530 Not logged in, only one session from same IP allowed at a time"}, 503),
        ({"RETR": "550 Access is denied"}, 403),
        ({"RETR": "550 Failed to open file", "SIZE": "213 4"}, 403),
        ({"RETR": "550 /denied/limits.txt: No such file"}, 404),
        ({"RETR": "550 The file is being used by another process"}, 423),
        ({"RETR": "550 The file is being used by another process", "SIZE": "213 4"}, 423),
        ({"RETR": "451 Local error"}, 503),
    ],
)
def test_refusals_in_http_terms(replies, status):
    assert Scripted(**replies).get().status == status


@pytest.mark.parametrize(
    "replies",
    [{"done": "426 Aborted"}, {"greeting": "SSH-2.0"}, {"RETR": ""}, {"EPSV": "500 No", "PASV": "227 (1,1,1,1,999,9)"}],
)
def test_half_an_answer_is_an_error(replies):
    with pytest.raises(ExchangeError):
        Scripted(**replies).get(timeout=0.5)


def test_the_size_limit_holds_without_the_size_command():
    with pytest.raises(RefusedError, match="larger"):
        Scripted().get(max_size=3)


def test_data_goes_to_the_checked_address_whatever_pasv_says():
    assert Scripted(EPSV="502 No").get().body == b"text"


def test_both_connections_come_from_the_bind_address(lab, pyftpdlib):
    """This server refuses a data connection from another address than that of the control connection."""
    peers = []
    port = lab.listen(lambda _, writer: (peers.append(writer.get_extra_info("peername")[0]), writer.close()))
    lab.configure({}, bind_address="127.0.0.9")
    assert lab.get(pyftpdlib + "/").status == 200
    with pytest.raises(ExchangeError):
        lab.get(f"ftp://127.0.0.1:{port}/")
    assert peers == ["127.0.0.9"]


def test_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("there is no IPv6 loopback")
    assert Scripted("::1").get().body == b"text"


@pytest.mark.parametrize("path", ["/a%0D%0ADELE%20b", "/a%00", "/pub/..%2Fprivate", "/pub/..%5Cprivate"])
def test_a_path_cannot_add_a_command_or_leave_its_folder(path):
    server = Scripted()
    assert (server.get(path).status, server.commands) == (404, [])


def test_paths_start_at_the_login_folder():
    server = Scripted(PWD='257 "/home/ann" is current')
    assert server.get("/a", ("ann", "secret")).logged_in
    assert {"USER ann", "PASS secret", "RETR /home/ann/a"} <= set(server.commands)


def test_a_refused_password_is_sent_once():
    async def twice(get):
        for _ in range(2):
            with pytest.raises(WrongPasswordError, match="530 Login incorrect"):
                await get("/a", ("ann", "wrong"))

    server = Scripted(PASS="530 Login incorrect")
    server.run(twice)
    assert server.commands.count("PASS wrong") == 1


@pytest.mark.parametrize("step", ["greeting", "USER"])
def test_a_refusal_before_the_password_is_quoted_and_is_no_wrong_password(step):
    with pytest.raises(TurnedAwayError, match="530 Sessions must use encryption") as error:
        Scripted(**{step: "530 Sessions must use encryption"}).get("/a", ("ann", "secret"))
    assert not isinstance(error.value, WrongPasswordError)


def test_a_device_that_does_not_answer_auth_tls_is_asked_without(monkeypatch):
    async def twice(get):
        return [(await get()).body for _ in range(2)]

    monkeypatch.setattr(sockets, "CONNECT_TIMEOUT", 0.5)
    server = Scripted(AUTH="")
    assert server.run(twice) == [b"text"] * 2
    assert server.commands.count("AUTH TLS") == 1


def test_a_limit_on_sessions_is_known_in_any_words():
    async def scenario(get):
        await get("/a", ("ann", "secret"))
        server.replies["PASS"] = "530 Nur eine Sitzung"
        return await asyncio.gather(*(get("/a", ("ann", "secret")) for _ in range(4)))

    server = Scripted()
    assert [answer.body for answer in server.run(scenario)] == [b"text"] * 4


@pytest.mark.parametrize(("path", "status"), [("/plan.txt", 403), ("/other.txt", 404)])
def test_a_file_refused_in_unknown_words_is_gone_only_if_its_folder_agrees(path, status):
    class FilesAreNoFolders(dict):
        def get(self, verb, default):
            return "250 OK" if server.commands[-1:] == ["CWD /"] else super().get(verb, default)

    server = Scripted(data=b"-rw-r--r-- 1 0 0 1 Jan  5 12:00 plan.txt\r\n", RETR="550 Geht nicht", LIST="150 Here")
    server.replies = FilesAreNoFolders(server.replies)
    assert server.get(path).status == status


def test_a_server_without_nlst_shows_the_lines_that_are_understood():
    data = b"what is this\r\n-rw-r--r-- 1 0 0 1 Jan  5 12:00 a.txt\r\n"
    assert b'href="/a.txt"' in Scripted(data=data, CWD="250 OK", LIST="150 Here").get("/").body


def test_an_unknown_listing_falls_back_to_names():
    data = {"LIST": b"A.TXT;1 2 5-JAN-2020\r\n", "NLST": b"a.txt\r\n"}
    server = Scripted(data=data, FEAT="211-\r\n MLST\r\n211 End", CWD="250 OK", LIST="150 Here", NLST="150 Here")
    assert b'href="/a.txt"' in server.get("/").body


@pytest.mark.parametrize("farewell", [b"", b"421 Timeout\r\n"])
def test_a_connection_is_reused_and_replaced_when_the_server_drops_it(farewell):
    async def scenario(get):
        await get()
        await get()
        assert len(server.connections) == 1
        server.connections[0].write(farewell)
        server.connections[0].close()
        return await get()

    server = Scripted()
    assert server.run(scenario).body == b"text"
    assert len(server.connections) == 2


def test_an_idle_connection_is_closed(monkeypatch):
    async def scenario(get):
        await get()
        await server.hung_up.wait()

    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.01)
    server = Scripted()
    server.run(scenario)
    assert server.commands[-1] == "QUIT"


def test_under_a_login_for_a_bare_host_it_is_crawled_as_a_guest(explicit, lab):
    lab.configure({"127.0.0.1": {"user": "anonymous", "password_env": "WIKI_PASSWORD"}})
    answer = lab.get(explicit + "/")
    assert (answer.status, answer.logged_in) == (200, False)


@pytest.mark.parametrize("pattern", ["127.0.0.1", "127.0.0.1:{port}", "http://127.0.0.1:{port}"])
def test_a_web_login_stays_off_ftp(lab, pattern):
    server = Scripted(PASS="530 Login incorrect")
    port = lab.listen(server.serve)
    lab.configure({pattern.format(port=port): LOGIN})
    with pytest.raises(RefusedError, match=f'530 Login incorrect.* for "ftp://127.0.0.1:{port}"'):
        lab.get(f"ftp://127.0.0.1:{port}/a")
    assert server.passwords == ["intranet-crawler@"]


def test_a_file_that_is_closed_to_guests_says_which_pattern_to_write(lab):
    origin = f"ftp://127.0.0.1:{lab.listen(Scripted(RETR='550 Access is denied').serve)}"
    lab.configure({"127.0.0.1": LOGIN})
    with pytest.raises(RefusedError, match=f'add one for "{origin}"'):
        lab.get(origin + "/a")


def test_tls_shows_its_certificate(explicit):
    assert fetch(explicit + "/").tls.certificate


def test_a_server_that_keeps_tls_for_its_accounts_is_asked_without(root, tmp_path):
    with start_vsftpd(root, tmp_path, "ssl_enable=YES allow_anon_ssl=NO") as origin:
        answer = fetch(origin + "/pub/read%20me.txt")
    assert (answer.status, answer.tls) == (200, None)


@pytest.mark.parametrize("kind", ["explicit", "implicit"])
def test_a_password_goes_only_to_the_expected_certificate(kind, request, lab):
    origin = request.getfixturevalue(kind)
    login = {"user": "anonymous", "password_env": "WIKI_PASSWORD"}
    lab.configure({origin: {**login, "ca_file": "corp-ca.pem"}})
    assert lab.get(origin + "/pub/").logged_in
    lab.configure({origin: {**login, "fingerprint": "00" * 32}})
    with pytest.raises(RefusedError, match="does not verify"):
        lab.get(origin + "/pub/")


def test_the_sweep_finds_a_server_with_implicit_tls(implicit, product):
    product.crawl(implicit.removeprefix("ftps://"), discover_only=1)
    assert [url.partition(":")[0] for url in product.hosts()] == ["ftps"]


def test_a_pinned_site_never_gets_its_password_in_the_clear(vsftpd, lab):
    lab.configure({vsftpd: {"user": "anonymous", "password_env": "WIKI_PASSWORD", "ca_file": "corp-ca.pem"}})
    with pytest.raises(RefusedError, match="AUTH TLS"):
        lab.get(vsftpd + "/")


def request_for(url, **fields):
    return FetchRequest(url=url, address="127.0.0.1", **fields)


@pytest.mark.parametrize(("kind", "offers"), [("vsftpd", False), ("explicit", True), ("implicit", True)])
def test_an_offer_of_tls_is_reported_on_every_request(kind, offers, request, lab):
    requests = [request_for(request.getfixturevalue(kind) + path) for path in ("/robots.txt", "/pub/")]
    for each in requests:
        lab.run(lab.fetcher.fetch(each))
    assert [each.offers_tls for each in requests] == [offers] * 2


@pytest.mark.parametrize("auth_reply", ["502 No", "534 Not now", "", "234 Go ahead"])
@pytest.mark.parametrize("options", [{}, {"verify": False}])
def test_a_server_that_offered_tls_in_an_earlier_run_gets_no_password_without(lab, monkeypatch, auth_reply, options):
    monkeypatch.setattr(sockets, "CONNECT_TIMEOUT", 0.5)
    server = Scripted(AUTH=auth_reply)
    origin = f"ftp://127.0.0.1:{lab.listen(server.serve)}"
    lab.configure({origin: LOGIN | options})
    with pytest.raises(RefusedError, match=f'offered TLS before.* allow_plaintext = true for "{origin}"'):
        lab.get(origin + "/a", offers_tls=True)
    assert server.commands.count("USER indexer") == 0
    assert server.passwords == []


def test_a_failed_handshake_counts_as_an_offer(lab):
    server = Scripted(AUTH="234 Go ahead")
    origin = f"ftp://127.0.0.1:{lab.listen(server.serve)}"
    lab.configure({origin: LOGIN})
    request = request_for(origin + "/a")
    with pytest.raises(RefusedError, match="handshake failed"):
        lab.run(lab.fetcher.fetch(request))
    assert (request.offers_tls, server.passwords) == (True, [])


def test_an_offer_to_a_guest_under_another_name_protects_the_password(lab):
    server = Scripted(AUTH="234 Go ahead")
    port = lab.listen(server.serve)
    lab.configure({f"ftp://files:{port}": LOGIN})
    assert lab.get(f"ftp://127.0.0.1:{port}/a").body == b"text"
    server.replies["AUTH"] = "502 No"
    with pytest.raises(RefusedError, match="offered TLS before"):
        lab.get(f"ftp://files:{port}/a")
    assert server.passwords == ["intranet-crawler@"]


def test_tls_that_goes_away_in_mid_crawl_is_worth_a_retry(root, lab, tmp_path):
    with start_vsftpd(root, tmp_path, ONLY_TLS) as origin:
        lab.configure({origin: LOGIN | {"user": "anonymous"}})
        assert lab.get(origin + "/pub/").tls
    server = Scripted()
    with contextlib.closing(lab.run(asyncio.start_server(server.serve, "127.0.0.1", urls.parse_origin(origin).port))):
        results = lab.get_all([origin + "/pub/"] * 2)  # the first may still get the old session
    assert isinstance(results[-1], ExchangeError) and "offered TLS before" in str(results[-1])
    assert server.passwords == []


@pytest.mark.parametrize(("offers_tls", "options"), [(False, {}), (True, {"allow_plaintext": True})])
def test_a_password_goes_unencrypted_where_tls_was_never_offered_or_is_waived(lab, offers_tls, options):
    server = Scripted()
    origin = f"ftp://127.0.0.1:{lab.listen(server.serve)}"
    lab.configure({origin: LOGIN | options})
    assert lab.get(origin + "/a", offers_tls=offers_tls).logged_in
    assert server.passwords == [PASSWORD]
