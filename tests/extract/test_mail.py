"""Mail as real programs write it, which is not always as the standards say."""

import base64
import datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import pkcs7
from hypothesis import given, settings
from hypothesis import strategies as st

from intranet_crawler.extract.mail.signed import signed_content
from tests.extract import samples
from tests.extract.samples import read_file

INNER = samples.mail("inner", "Bids close in May.", [("terms.txt", b"Pay in thirty days.")])


def b64(data):
    return base64.b64encode(data).decode()


def read_mail(text):
    reading = read_file(text if isinstance(text, bytes) else text.replace("\n", "\r\n").encode(), "a.eml")
    assert reading.refusal is None
    return reading


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        (f"回复： =?gb2312?B?{b64('值班表'.encode('gbk'))}?=", "回复： 值班表"),
        ("=?iso-8859-1?q?caf=E9?= für alle", "café für alle"),
        ("Re:=?utf-8?Q?two words?=!", "Re:two words!"),
        (f"=?utf-8?b?{b64('值班'.encode()[:4])}?=\n =?UTF-8?b?{b64('值班'.encode()[4:])}?=", "值班"),
        (f"=?utf-8?b?{b64(b'rota').rstrip('=')}?=", "rota"),
        (f"=?utf-8?b?{b64(b'rota')}", "rota"),
        ("=?no-such-charset?q?caf=C3=A9?=", "café"),
        ("=?utf-8?q?Caf=C3=A9_open?_Yes?= =?utf-8?q?_Why??=", "Café open? Yes Why?"),
        ("Is x =? y", "Is x =? y"),
    ],
)
def test_subjects(subject, title):
    assert read_mail(f"Subject: {subject}\n\nText").title == title


@pytest.mark.parametrize(
    "mail",
    [
        f"X-Path: a,\nb c\nSubject: Rota\nContent-Transfer-Encoding: base64\n\n{b64(b'On Monday')}",
        f"Subject: Rota\nContent-Transfer-Encoding: base64\nX-Path: a,\nb c\n\n{b64(b'On Monday')}",
        "Subject: Rota\nContent-Type: multipart/mixed;\nboundary=b\n\n--b\nX: a\nb c\nY: d\n\nOn Monday\n--b--",
        "Bcc: dean@campus.test,\nboard@campus.test\nSubject : Rota\n\nOn Monday",
        f"Content-Transfer-Encoding: base64\nb c\nSubject: Rota\n\n{b64(b'On Monday')}",
        f"Subject: Rota\nContent-Transfer-Encoding: base64\nb c\nd e\n\n{b64(b'On Monday')}",
        f"Subject: Rota\nContent-Transfer-Encoding: BASE64 \n\n{b64(b'On Monday')}",
        "Subject: Rota\nContent-Transfer-Encoding: quoted-printable;\n\nOn Mon=\nday",
        "Content-Type: text/html\nb c\nSubject: Rota\n\n<p>On <b>Monday</b>",
        'Content-Type: multipart/mixed; boundary="b"\nb c\nSubject: Rota\n\n--b\n\nOn Monday\n--b--',
        "Saved from the archive\nSubject: Rota\n\nOn Monday",
        "Subject: Rota\nOn Monday",
        'Subject: Rota\nContent-Type: multipart/mixed; boundary="b"\n--b\n\nOn Monday\n--b--',
        "From dean Mon Mar 17 11:15:17 2014\nSubject: Rota\n\nOn Monday",
        "Subject: Rota\nContent-Type: text/plain\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nOn Monday\n--b--",
        "Subject: Rota\nContent-Type: multipart/mixed; boundary=b\nContent-Type: text/plain\n\n--b\n\nOn Monday\n--b--",
        "Subject: Rota\nContent-Type: text/plain\nContent-Type: text/html\n\n<p>On <b>Monday</b>",
        "Subject: Rota\nContent-Type: text/html\nContent-Type: multipart/mixed; boundary=b\n\n<p>On <b>Monday</b>",
    ],
)
def test_bad_headers(mail):
    reading = read_mail(mail)
    assert (reading.title, reading.text) == ("Rota", "Rota\nOn Monday")


@pytest.mark.parametrize(
    "rest",
    [
        "Content-Type: text/plain; format=flowed\n\nOn \nMonday",
        "Content-Type: text/plain; format=flowed; delsp=yes\n\nOn Mon \nday",
        "\n-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\nOn Monday\n"
        "-----BEGIN PGP SIGNATURE-----\nComment: made-up\n\niQEzBAEB\n-----END PGP SIGNATURE-----\n",
    ],
)
def test_plain_text_as_a_mail_program_shows_it(rest):
    assert read_mail(f"Subject: Rota\n{rest}").text == "Rota\nOn Monday"


def test_a_mail_with_a_stray_line_is_known_without_its_name():
    body = b"Received: by a\nand b\nFrom: dean@campus.test\nSubject: Rota\n\nOn Monday"
    assert read_file(body).title == "Rota"


@pytest.mark.parametrize("codec", ["utf-16", "utf-16le", "utf-16be"])
def test_utf_16(codec):
    text = "周一开会, at nine"
    whole = f"Subject: 通知\r\nContent-Type: text/plain; charset=gbk\r\n\r\n{text}".encode(codec)
    head = f"Subject: =?utf-8?b?{b64('通知'.encode())}?=\r\nContent-Type: text/plain; charset={codec}\r\n"
    in_base64 = f"{head}Content-Transfer-Encoding: base64\r\n\r\n{b64(text.encode(codec))}".encode()
    in_binary = f"{head}\r\n".encode() + text.encode(codec)
    assert [read_mail(mail).text for mail in (whole, in_base64, in_binary)] == [f"通知\n{text}"] * 3


@pytest.fixture(scope="module")
def signer():
    key = rsa.generate_private_key(65537, 2048)
    name = x509.Name.from_rfc4514_string("CN=registry")
    day = datetime.datetime(2020, 1, 1)
    return x509.CertificateBuilder(name, name, key.public_key(), 1, day, day).sign(key, hashes.SHA256()), key


def signed(content, signer):
    builder = pkcs7.PKCS7SignatureBuilder().set_data(content).add_signer(*signer, hashes.SHA256())
    return builder.sign(serialization.Encoding.DER, [pkcs7.PKCS7Options.Binary])


def wrapped(data, kind="application/pkcs7-mime"):
    return f"Subject: Bids\nContent-Type: {kind}\nContent-Transfer-Encoding: base64\n\n{b64(data)}"


@pytest.mark.parametrize("kind", ["application/x-pkcs7-mime", "application/octet-stream; name=smime.p7m"])
def test_signed_mail_gives_its_body_and_attachments(kind, signer):
    reading = read_mail(wrapped(signed(INNER, signer), kind))
    assert (reading.text, reading.remark) == ("Bids\nBids close in May.", "")
    assert [(member.member, member.text) for member in reading.members] == [("terms.txt", "Pay in thirty days.")]


def test_signed_mail_in_outlook(signer):
    for content in (signed(INNER, signer), INNER):
        attachment = samples.msg_folder({0x3707: "smime.p7m"}, x3701=content)
        assert read_file(samples.msg({0x37: "Bids"}, [attachment])).text == "Bids\nBids close in May."


def test_signed_content_in_pieces_of_unstated_length():
    def value(tag, *children):
        return bytes([tag, 0x80]) + b"".join(children) + b"\0\0"

    content = value(0x30, b"\x06\x01\x00", value(0xA0, value(0x24, b"\x04\x02a\0", b"\x04\x81\x02\0b")))
    kind = bytes.fromhex("06092a864886f70d010702")
    assert signed_content(value(0x30, kind, value(0xA0, value(0x30, b"\x02\x01\x01", b"\x31\0", content)))) == b"a\0\0b"


def test_encrypted_mail_says_so(signer):
    builder = pkcs7.PKCS7EnvelopeBuilder().set_data(INNER).add_recipient(signer[0])
    reading = read_mail(wrapped(builder.encrypt(serialization.Encoding.DER, [])))
    assert (reading.text, reading.members) == ("Bids", [])
    assert "encrypted" in reading.remark


LINES = [
    b"",
    b"--b",
    b"--b--",
    b" x",
    b"x y",
    b"Content-Type: multipart/mixed; boundary=b",
    b"To: =?\xff?b?=",
    b"\xff:",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*LINES, b"Content-Type: application/pkcs7-mime", b"0\x80"]), max_size=12))
def test_any_lines_after_the_subject_leave_a_mail(lines):
    assert read_mail(b"\r\n".join([b"Subject: Rota", b"X: y", *lines])).title == "Rota"


def test_a_signed_message_is_known_without_a_sender_or_a_name():
    headers = "MIME-Version: 1.0\nContent-Type: multipart/signed; boundary=b\n\n"
    parts = "--b\n\nBids close in May.\n--b\nContent-Type: application/pkcs7-signature\n\nAAAA\n--b--\n"
    assert read_file((headers + parts).encode(), "notice.p7s").text == "Bids close in May."
