"""ACLs, hidden files and other names for a path, against Samba."""

import contextlib
import time

import pytest
import smbclient
from smbprotocol.file_info import FileAttributes, FileBasicInformation, InfoType
from smbprotocol.open import SMB2SetInfoRequest

from intranet_crawler import clock
from intranet_crawler.access.acl import UNDISCLOSED
from intranet_crawler.access.sids import EVERYONE as EVERYONE_SID
from intranet_crawler.fetch.messages import FetchRequest
from intranet_crawler.fetch.smb.client import SmbClient
from tests.fetch.samba import PASSWORD, acls_of, links, refusal, serving
from tests.fetch.test_smb_security import ALICE, ALLOW, ATTRIBUTES_ONLY, DENY, HR, ace, descriptor
from tests.support.acls import acl

FULL, READ_CONTROL, WRITE_DAC, WRITE_ATTRIBUTES = 0x1F01FF, 0x20000, 0x40000, 0x100
EVERYONE = ace(ALLOW, EVERYONE_SID, FULL)
GUESTS = "S-1-5-32-546"
HIDDEN, SYSTEM = FileAttributes.FILE_ATTRIBUTE_HIDDEN, FileAttributes.FILE_ATTRIBUTE_SYSTEM
SHORT = "HV7GDP~V"  # Samba's 8.3 name for "Human Resources"
FILES = {
    "acls/hr/pay.txt": b"pay",
    "acls/moving/plan.txt": b"plan",
    "acls/closed/notes.txt": b"notes",
    "acls/stuck/in-use.txt": b"minutes",
    "acls/stuck/too-large.txt": b"budget " * 200,
    "acls/secretive.txt": b"secretive",
    "marked/plain.txt": b"plain",
    "marked/hidden.txt": b"",
    "marked/system.txt": b"",
    "marked/hidden/below/a.txt": b"",
    "marked/customised/a.txt": b"a",
    "marked/.git/config": b"",
    "marked/.rules": b"User-agent: *\nDisallow: /drafts/\n",
    "names/Human Resources/pay scales.txt": b"pay",
    "names/Acme Inc./a:b.txt": b"odd",
    "names/OLD~1.TXT": b"old",
}


def shares(home):
    lines = ["guest ok = yes", "mangled names = yes"]
    for share in ("acls", "marked", "names"):
        lines += [f"[{share}]", f"path = {home}/{share}"]
        lines += [f"[edit-{share}]", f"path = {home}/{share}", "read only = no", "admin users = daemon"]
    for share in ("acls", "edit-acls"):
        lines += [f"[{share}]", "vfs objects = acl_tdb", "acl_tdb:ignore system acls = yes"]
    return lines


@pytest.fixture(scope="module")
def samba():
    with serving(FILES, shares) as (url, home):
        (home / "marked/robots.txt").symlink_to(".rules")
        (home / "names/link").symlink_to("Human Resources")
        yield url


@pytest.fixture(scope="module")
def old_samba():
    with serving(FILES, lambda home: ["server max protocol = SMB2_10", *shares(home)]) as (url, _):
        yield url


@contextlib.contextmanager
def editing(samba, path, access):
    account = {"port": int(samba.rpartition(":")[2]), "username": "daemon", "password": PASSWORD}
    connections = {}
    windows_path = "\\\\127.0.0.1\\edit-" + path.replace("/", "\\")
    options = {"desired_access": access, "file_type": "file" if path.endswith(".txt") else "dir"}
    try:
        with smbclient.open_file(windows_path, "rb", 0, connection_cache=connections, **account, **options) as file:
            yield file.fd
    finally:
        smbclient.reset_connection_cache(connection_cache=connections)


def set_info(handle, **fields):
    request = SMB2SetInfoRequest()
    for name, value in {"file_id": handle.file_id, **fields}.items():
        request[name] = value
    tree = handle.tree_connect
    handle.connection.receive(handle.connection.send(request, tree.session.session_id, tree.tree_connect_id))


def permit(samba, path, *aces):
    with editing(samba, path, WRITE_DAC | READ_CONTROL) as handle:
        data = descriptor(aces, owner=None)
        set_info(handle, info_type=InfoType.SMB2_0_INFO_SECURITY, additional_information=4, buffer=data)


def mark(samba, path, attributes):
    basic = FileBasicInformation()
    for time_field in ("creation_time", "last_access_time", "last_write_time", "change_time"):
        basic[time_field] = 0
    basic["file_attributes"] = attributes
    with editing(samba, path, WRITE_ATTRIBUTES) as handle:
        set_info(handle, info_type=basic.INFO_TYPE, file_info_class=basic.INFO_CLASS, buffer=basic.pack())


def readers(chain):
    """From the share's root down."""
    return [each and tuple(sorted(each.allowed)) for each in chain[1:]]


@pytest.fixture
def acls(samba):
    permit(samba, "acls", EVERYONE)
    return samba + "/acls/"


def test_each_name_in_a_path_has_its_acl(samba, acls, lab):
    permit(samba, "acls/hr", EVERYONE, ace(ALLOW, HR))
    permit(samba, "acls/hr/pay.txt", ace(DENY, ALICE), EVERYONE, ace(ALLOW, HR, ATTRIBUTES_ONLY))
    root = "S-1-22-1-0"
    chain = (UNDISCLOSED, acl(EVERYONE_SID, owner=root), acl(EVERYONE_SID, HR, owner=root))
    chain += (acl(f"-{ALICE}", EVERYONE_SID, owner=root),)
    assert acls_of(lab, acls + "hr/pay.txt") == chain
    assert acls_of(lab, acls + "hr/") == chain[:3]
    assert acls_of(lab, acls) == chain[:2]
    assert acls_of(lab, samba + "/") == ()


@pytest.mark.parametrize("is_worker", [False, True])
def test_the_next_visit_sees_new_acls_on_an_unchanged_file(samba, acls, lab, monkeypatch, is_worker):
    now = time.monotonic()
    monkeypatch.setattr(clock, "monotonic", lambda: now)
    url = acls + "moving/plan.txt"
    permit(samba, "acls/moving", EVERYONE)
    permit(samba, "acls/moving/plan.txt", EVERYONE)
    unchanged = {"If-None-Match": lab.get(url).header("etag")}
    permit(samba, "acls/moving", EVERYONE, ace(ALLOW, HR))
    permit(samba, "acls/moving/plan.txt", EVERYONE, ace(ALLOW, ALICE))
    assert readers(acls_of(lab, url, headers=unchanged)) == [(EVERYONE_SID,), (EVERYONE_SID,), (EVERYONE_SID, ALICE)]
    if is_worker:
        now += 2
    else:
        lab.get(samba + "/robots.txt")
    assert lab.get(url, headers=unchanged).status == 304
    assert readers(acls_of(lab, url, headers=unchanged)) == [(EVERYONE_SID,), (EVERYONE_SID, HR), (EVERYONE_SID, ALICE)]


def test_a_file_is_read_though_its_acl_may_not_be(samba, acls, lab):
    permit(samba, "acls/secretive.txt", ace(ALLOW, EVERYONE_SID, FULL & ~READ_CONTROL))
    assert lab.get(acls + "secretive.txt").body == b"secretive"
    assert readers(acls_of(lab, acls + "secretive.txt")) == [(EVERYONE_SID,), None]


def test_a_guest_and_an_account_each_have_their_own_view(samba, acls, lab):
    permit(samba, "acls/closed/notes.txt", EVERYONE)
    permit(samba, "acls/closed", ace(DENY, GUESTS, READ_CONTROL), EVERYONE)
    request = FetchRequest(url=acls + "closed/notes.txt", address="127.0.0.1")
    with contextlib.closing(SmbClient()) as client:
        for credentials, expected in [(("daemon", PASSWORD), (EVERYONE_SID,)), (None, None)]:
            lab.run(client.fetch(request, ["acls", "closed", "notes.txt"], credentials, is_rules=False))
            assert readers(request.acls)[1] == expected


@pytest.fixture(scope="module")
def marked(samba):
    mark(samba, "marked", HIDDEN | SYSTEM)
    mark(samba, "marked/hidden.txt", HIDDEN)
    mark(samba, "marked/system.txt", SYSTEM)
    mark(samba, "marked/hidden", HIDDEN)
    mark(samba, "marked/customised", SYSTEM)
    mark(samba, "marked/robots.txt", HIDDEN)
    return samba + "/marked/"


def test_a_folder_lists_what_explorer_shows(marked, lab):
    assert links(lab.get(marked)) == ["/marked/customised/", "/marked/plain.txt"]
    assert lab.get(marked + "customised/a.txt").body == b"a"


@pytest.mark.parametrize("path", ["hidden.txt", "system.txt", "hidden/", "hidden/below/a.txt", ".git/config"])
def test_what_is_hidden_is_refused(marked, lab, path):
    assert refusal(lab, marked + path).reason == "hidden"


def test_a_hidden_robots_txt_is_obeyed_and_not_crawled(marked, lab):
    assert refusal(lab, marked + "drafts/").reason == "robots"
    assert refusal(lab, marked + "robots.txt").reason == "hidden"


def place_of(lab, url):
    response = lab.get(url)
    return response.status, response.header("location").partition("/names/")[2]


@pytest.mark.parametrize("server", ["samba", "old_samba"])
def test_a_short_name_redirects_to_the_long_one(request, lab, server):
    share = request.getfixturevalue(server) + "/names/"
    assert place_of(lab, share + SHORT) == (301, "Human%20Resources/")
    assert place_of(lab, f"{share}{SHORT.lower()}/pay%20scales.txt") == (301, "Human%20Resources/pay%20scales.txt")
    assert place_of(lab, share + "human%20resources/") == (200, "")
    assert place_of(lab, share + "OLD~1.TXT") == (200, "")


@pytest.mark.parametrize("server", ["samba", "old_samba"])
def test_a_name_that_windows_cannot_spell_stays_short(request, lab, server):
    url = request.getfixturevalue(server)
    (file,) = links(lab.get(url + "/names/AE0703~F/"))
    assert lab.get(url + file).body == b"odd"


def test_a_linked_folder_redirects_to_the_real_one(samba, lab):
    assert place_of(lab, samba + "/names/link/") == (301, "Human%20Resources/")
    assert place_of(lab, samba + "/names/link/pay%20scales.txt") == (301, "Human%20Resources/pay%20scales.txt")


def test_exclude_holds_for_short_names_and_links(samba, product):
    share = samba + "/names/"
    product.crawl(f"{share},{share}{SHORT}/", exclude=share + "Human%20Resources/")
    assert sorted(page["text"] for url, page in product.pages().items() if not url.endswith("/")) == ["odd", "old"]


def test_a_crawl_hides_a_file_whose_acl_alone_has_tightened(samba, acls, product):
    url = acls + "hr/pay.txt"
    sites = {acls: {"publish": True}}
    permit(samba, "acls/hr", EVERYONE)
    for aces, is_published in [([], True), ([ace(DENY, ALICE)], False), ([], True)]:
        permit(samba, "acls/hr/pay.txt", *aces, EVERYONE)
        log = product.crawl(acls + "hr/", INTRANET_SITES=sites)
        assert product.pages()[url]["published"] == is_published
        assert ("Active Directory shows 1 record of shares" in log) != is_published


@pytest.mark.parametrize("readers", [["hr"], []])
def test_a_crawl_names_a_share_that_is_shown_though_its_own_acl_is_unknown(acls, product, readers):
    log = product.crawl(acls, INTRANET_SITES={acls: {"readers": readers}})
    assert (f"1 share; check that `publish` or `readers` admits nobody else:\n  {acls}\n" in log) == bool(readers)


def test_a_file_that_cannot_be_read_again_follows_its_new_acl(samba, acls, product):
    names = ["in-use.txt", "too-large.txt"]
    options = {"INTRANET_SITES": {acls: {"publish": True}}}
    for name in ("", *names):
        permit(samba, f"acls/stuck/{name}".rstrip("/"), EVERYONE)
    product.crawl(acls + "stuck/", **options)
    assert all(product.pages()[f"{acls}stuck/{name}"]["published"] for name in names)
    for name in names:
        permit(samba, f"acls/stuck/{name}", ace(DENY, ALICE), EVERYONE)
    with editing(samba, "acls/stuck/in-use.txt", FULL):
        product.crawl(acls + "stuck/", DOWNLOAD_MAXSIZE=1000, **options)
    assert [product.reason(f"{acls}stuck/{name}") for name in names] == ["http-423", "too-large"]
    assert not any(product.pages()[f"{acls}stuck/{name}"]["published"] for name in names)
