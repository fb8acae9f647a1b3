import gzip
import io
import zipfile

import pytest

from intranet_crawler.extract.limits import MAX_UNPACKED_BYTES, MB
from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Link, Source
from tests.extract import samples


def read_file(body, name="file", **fields):
    return read(Source(url=f"http://wiki.test/docs/{name}", body=body, **fields))


@pytest.mark.parametrize("declared", ["", "application/octet-stream", "text/html", "text/plain"])
@pytest.mark.parametrize(
    ("form", "content_type"),
    [
        ("docx", "wordprocessingml.document"),
        ("xlsx", "spreadsheetml.sheet"),
        ("pptx", "presentationml.presentation"),
        ("doc", "msword"),
        ("xls", "ms-excel"),
        ("ppt", "ms-powerpoint"),
        ("odt", "opendocument.text"),
        ("rtf", "rtf"),
    ],
)
def test_office_files_are_known_by_content(form, content_type, declared):
    reading = read_file(getattr(samples, form)("休假制度 café"), content_type=declared)
    assert reading.refusal is None
    assert reading.text == reading.main_text == "休假制度 café"
    assert reading.content_type.endswith(content_type)


def test_pdf_gives_text_title_and_links():
    reading = read_file(samples.pdf("see http://hr.test/pay.", title="Travel", link="forms.pdf"))
    assert (reading.content_type, reading.title, reading.text) == (
        "application/pdf",
        "Travel",
        "see http://hr.test/pay.",
    )
    assert [link.url for link in reading.links] == ["http://wiki.test/docs/forms.pdf", "http://hr.test/pay"]


def test_pdf_after_the_stray_output_of_a_download_script():
    assert read_file(b"\r\n<br>Notice\n" + samples.pdf("travel"), content_type="text/html").text == "travel"


def test_docx_gives_links():
    assert read_file(samples.docx("Pay", link="http://hr.test/pay")).links == [Link("http://hr.test/pay", "Pay")]


@pytest.mark.parametrize(
    ("body", "title"),
    [
        (samples.docx("x", title="Pay &amp; leave", heading="Heading"), "Pay & leave"),
        (samples.docx("x", title="Document1", heading="Heading"), "Heading"),
        (samples.docx("x"), "年报 2.bin"),
        (samples.odt("x", title="HostQueue"), "HostQueue"),
        (samples.doc("x", title="通知"), "通知"),
        (samples.rtf("x", title=r"Caf\'e9 \u36890?"), "Café 通"),
        (samples.pdf("x", title="Microsoft Word - draft.doc"), "年报 2.bin"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_title_is_metadata_then_heading_then_file_name(body, title):
    assert read_file(body, "%E5%B9%B4%E6%8A%A5%202.bin?v=1").title == title


@pytest.mark.parametrize(
    "disposition",
    [
        "attachment; filename=x.txt; filename*=UTF-8''%E5%B9%B4%E6%8A%A5.txt",
        'attachment; filename="C:\\out\\年报.txt"',
        "attachment; filename=%E5%B9%B4%E6%8A%A5.txt",
        "attachment; filename=" + "年报.txt".encode().decode("latin-1"),
    ],
)
def test_file_name_from_content_disposition(disposition):
    assert read_file(b"notes", disposition=disposition).title == "年报.txt"


def test_copies_under_other_names_match_but_different_scans_do_not():
    assert read_file(b"notes", "a.txt").content_hash == read_file(b"notes\r\n", "b.txt").content_hash
    assert read_file(samples.pdf("")).content_hash != read_file(samples.pdf("") + b"\n").content_hash


@pytest.mark.parametrize(
    ("body", "name", "reason", "words"),
    [
        (samples.docx("x")[:200], "a.docx", "unreadable", "damaged"),
        (samples.doc("x")[:900], "a.doc", "unreadable", "damaged"),
        (samples.pdf("x")[:60], "a", "unreadable", "damaged"),
        (samples.pdf("x", encrypted=True), "a", "unreadable", "password"),
        (samples.ole({"EncryptedPackage": b"x", "EncryptionInfo": b"y"}), "a", "unreadable", "password"),
        (b"", "a.pdf", "unreadable", "empty"),
        (bytes(range(256)) * 9, "a.xls", "unreadable", "damaged"),
        (bytes(range(256)) * 9, "a", "media", "binary"),
        (bytes(5000), "a", "media", "binary"),
        (b"\x89PNG\r\n\x1a\n", "a", "media", "binary"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "a", "media", "drawing"),
        (samples.zipped({"a.txt": "x"}), "a", "media", "archive"),
        (gzip.compress(b"a log"), "a", "media", "archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(body, name, reason, words):
    refusal = read_file(body, name).refusal
    assert refusal.reason == reason
    assert words in refusal.detail


def test_zip_bomb_is_refused():
    data = io.BytesIO(samples.docx("x"))
    with (
        zipfile.ZipFile(data, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as package,
        package.open("word/styles.xml", "w") as part,
    ):
        for _ in range(MAX_UNPACKED_BYTES // MB + 1):
            part.write(bytes(MB))
    assert read_file(data.getvalue()).refusal.reason == "too-large"


def test_plain_text_keeps_markup_and_gives_its_urls():
    reading = read_file(b"Use <b> tags\r\n\r\n (see http://hr.test/a_(b)).\x1a", content_type="text/plain")
    assert reading.text == "Use <b> tags\n(see http://hr.test/a_(b))."
    assert reading.links == [Link("http://hr.test/a_(b)")]


@pytest.mark.parametrize("declared", ["", "text/plain", "application/pdf", "application/vnd.ms-excel", "image/png"])
def test_html_under_another_type(declared):
    reading = read_file(b"\n<!-- x --><HTML><title>Sign in</title>", content_type=declared)
    assert (reading.content_type, reading.title) == ("text/html", "Sign in")


def test_feed_gives_its_entries():
    feed = b"<rss><channel><title>News</title><item><link>http://hr.test/1?a=1&amp;b=2</link></item></channel></rss>"
    reading = read_file(feed, content_type="text/xml")
    assert (reading.title, reading.links) == ("News", [Link("http://hr.test/1?a=1&b=2")])


def test_web_archive_named_as_a_word_file():
    archive = (
        b"MIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n boundary=cut\r\n\r\n--cut\r\n"
        b"Content-Type: text/html; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
        b"<p>caf=C3=A9</p>\r\n--cut--\r\n"
    )
    assert read_file(archive, "export.doc", content_type="application/msword").text == "café"


def test_robots_header_applies_to_documents():
    reading = read_file(samples.pdf("x", link="a.htm"), robots_tags=["none"])
    assert reading.noindex
    assert [link.follow for link in reading.links] == [False]
