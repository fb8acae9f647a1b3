"""Archives, mail, and the files in them."""

import bz2
import gzip
import io
import tarfile
import time
from email.message import EmailMessage

import compressed_rtf
import pytest

from intranet_crawler.extract import archives, formats, members
from tests.extract import samples
from tests.extract.samples import read_file, zipped
from tests.support.programs import lacking

FILES = {"rules/leave.pdf": samples.pdf("28 days"), "说明.txt": b"read me", "logo.png": b"\x89PNG"}


def opened(body, name="all", **fields):
    return read_file(body, name, archives=True, **fields)


def texts_in(reading):
    assert reading.refusal is None
    return {member.member: member.text for member in reading.members}


def tarred(files, compression=""):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        link = tarfile.TarInfo("link.txt")
        link.type = tarfile.SYMTYPE
        link.linkname = "说明.txt"
        archive.addfile(link)
    return data.getvalue()


@pytest.mark.parametrize("body", [zipped(FILES), *(tarred(FILES, each) for each in ("", "gz", "bz2", "xz"))], ids=len)
def test_each_readable_file_is_a_member(body):
    reading = opened(body)
    assert texts_in(reading) == {"rules/leave.pdf": "28 days", "说明.txt": "read me"}
    assert (reading.text.splitlines(), reading.remark) == (list(FILES), "")
    assert [member.title for member in reading.members] == ["leave.pdf", "说明.txt"]
    assert read_file(body).refusal.rule == "archive"


def test_7z(tmp_path):
    try:
        import libarchive
    except (ImportError, OSError, AttributeError):
        lacking("libarchive is not installed: apt-get install libarchive13")
    with libarchive.file_writer(str(tmp_path / "all.7z"), "7zip") as archive:
        for name, content in FILES.items():
            archive.add_file_from_memory(name, len(content), content)
    whole = (tmp_path / "all.7z").read_bytes()
    assert texts_in(opened(whole)) == {"rules/leave.pdf": "28 days", "说明.txt": "read me"}
    assert opened(whole[:-20]).refusal.reason == "unreadable"


def test_a_single_compressed_file():
    assert texts_in(opened(gzip.compress(samples.pdf("28 days")), "leave.pdf.gz")) == {"leave.pdf": "28 days"}


def test_names_in_a_legacy_charset():
    name = "教职工请假管理办法"
    body = zipped({"_" * 18 + ".txt": "x"}).replace(b"_" * 18, name.encode("gbk"))
    assert list(texts_in(opened(body))) == [f"{name}.txt"]


def test_a_path_is_only_a_name(tmp_path):
    assert texts_in(opened(tarred({f"{tmp_path}/a.txt": b"x"}))) == {f"{tmp_path}/a.txt": "x"}
    assert list(tmp_path.iterdir()) == []


def test_a_bad_member_fails_alone_and_is_named():
    reading = opened(zipped({"a.pdf": samples.pdf("x", encrypted=True), "b.txt": "fine", "__MACOSX/._b.txt": "x"}))
    assert texts_in(reading) == {"b.txt": "fine"}
    assert "a.pdf: The PDF file is encrypted" in reading.remark


def test_nesting_ends():
    body = b"bottom"
    for _ in range(5):
        body = zipped({"note.txt": "here", "in.zip": body})
    reading = opened(body)
    assert [path for path in texts_in(reading) if "note" in path] == [
        "note.txt",
        "in.zip/note.txt",
        "in.zip/in.zip/note.txt",
    ]
    assert "nested more than 3 deep" in reading.remark


@pytest.mark.parametrize(
    "body",
    [
        zipped({"a.txt": "x" * 2000}),
        tarred({"a.png": bytes(2000)}, "gz"),
        bz2.compress(bytes(2000)),
        zipped(dict.fromkeys("abcd", "")),
    ],
    ids=len,
)
def test_too_much_is_refused(body, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 3)
    assert opened(body).refusal.reason == "too-large"


def test_the_limits_hold_across_nested_archives(monkeypatch):
    monkeypatch.setattr(members, "MAX_UNPACKED_BYTES", 3000)
    inner = zipped({"a.txt": "x" * 2000})
    assert list(texts_in(opened(zipped({"1.zip": inner, "2.zip": inner})))) == ["1.zip", "1.zip/a.txt", "2.zip"]


def test_when_time_runs_out_the_list_is_kept():
    reading = opened(zipped(FILES), deadline=time.monotonic() - 1)
    assert (texts_in(reading), "INTRANET_READ_TIMEOUT" in reading.remark) == ({}, True)


def test_only_whole_urls_in_a_member_are_links():
    reading = opened(zipped({"a.htm": '<html><a href="b.htm">b</a><a href="/c">c</a><a href="http://hr.test/">HR</a>'}))
    assert [link.url for link in reading.links] == ["http://hr.test/"]


def test_archives_with_the_same_names_are_no_copies():
    assert opened(zipped({"a.txt": "one"})).content_hash != opened(zipped({"a.txt": "two"})).content_hash


def test_mail_has_its_subject_and_attachments():
    attachments = [("表.txt", b"one"), ("表.txt", b"two"), ("more.zip", zipped({"a.txt": "three"}))]
    body = samples.mail("放假通知", "See http://hr.test/leave", attachments)
    reading = read_file(b"Bcc: board@campus.test\n" + body)
    assert (reading.title, reading.content_type) == ("放假通知", "message/rfc822")
    assert "board" not in reading.text
    assert [link.url for link in reading.links] == ["http://hr.test/leave"]
    assert texts_in(reading) == {"表.txt": "one", "表 (2).txt": "two"}
    assert formats.ARCHIVES_OFF in reading.reader
    assert texts_in(opened(body))["more.zip/a.txt"] == "three"


def test_mail_in_raw_legacy_bytes():
    body = (
        "Subject: 会议安排\nContent-Type: multipart/mixed; boundary=b\n\n"
        "--b\nContent-Type: text/plain; charset=gb2312\n\n"
        '周一开会\n--b\nContent-Type: text/plain; name="议程.txt"\n\nagenda\n--b--\n'
    )
    reading = read_file(body.encode("gbk"), "a.eml")
    assert (reading.text, texts_in(reading)) == ("会议安排\n周一开会", {"议程.txt": "agenda"})


def test_alternatives_are_read_once_and_a_forwarded_mail_is_a_member():
    inner = EmailMessage()
    inner["Subject"] = "Earlier"
    message = EmailMessage()
    message.set_content("The lift is\nout of order.")
    message.add_alternative("<p>The lift is <b>out</b> of order.", subtype="html")
    message.add_attachment(inner)
    reading = read_file(bytes(message), content_type="message/rfc822")
    assert (reading.text, texts_in(reading)) == ("The lift is out of order.", {"message.eml": "Earlier"})


def test_a_memo_is_no_mail():
    assert read_file(b"From: the dean\nTo: staff\nSubject: keys\n\nReturn them.").content_type == "text/plain"


def test_outlook_mail_with_a_file_and_a_mail_attached():
    file = samples.msg_folder({0x3707: "议程.pdf"}, x3701=samples.pdf("agenda"))
    inner = {"__properties_version1.0": b"", **samples.msg_folder({0x37: "Earlier"})}
    forwarded = {**samples.msg_folder({0x3001: "Earlier"}), "__substg1.0_3701000D": inner}
    reading = read_file(samples.msg({0x37: "会议", 0x1000: "On Monday"}, [file, forwarded]))
    assert (reading.title, reading.text) == ("会议", "会议\nOn Monday")
    assert texts_in(reading) == {"议程.pdf": "agenda", "Earlier.eml": "Earlier"}


@pytest.mark.parametrize(
    "body",
    [
        {"x1013": b"<p>On Monday".ljust(4096)},
        {"x1009": compressed_rtf.compress(rb"{\rtf1\fromhtml1{\*\htmltag <p>}On Monday}")},
    ],
    ids=["html", "rtf"],
)
def test_outlook_mail_with_no_plain_body(body):
    assert read_file(samples.msg({}, **body)).text == "On Monday"


def test_pdf_attachments_are_members():
    names = "/Names<</EmbeddedFiles<</Names[(a)<</Type/Filespec/F(a.txt)/EF<</F 8 0 R>>>>]>>>>"
    document = samples.pdf("Cover", catalog=names, more=["<</Length 6>>\nstream\ninside\nendstream"])
    assert texts_in(read_file(document)) == {"a.txt": "inside"}
