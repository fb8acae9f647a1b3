import gzip
import io
import random
import time
import zipfile

import pytest

from intranet_crawler.extract import formats
from intranet_crawler.extract.limits import MAX_UNPACKED_BYTES, MB
from intranet_crawler.extract.reading import Link
from intranet_crawler.extract.titles import best_title
from tests.extract import samples
from tests.extract.samples import read_file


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
    assert reading.text == reading.main_text == ("One\n" if "xls" in form else "") + "休假制度 café"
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
        (rb"{\rtf1{\info{\upr{\title ? 2}{\*\ud{\title \u36890? 2}}}}x}", "通 2"),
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
        (samples.ole({"VisioDocument": b"x"}), "a.vsd", "unreadable", "Visio"),
        (
            samples.with_parts(samples.odt("x"), {"META-INF/manifest.xml": "<encryption-data/>"}),
            "a",
            "unreadable",
            "password",
        ),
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


def test_feed_gives_the_text_and_links_of_its_html_but_not_its_identifiers():
    entry = b"&lt;a href=&quot;http://hr.test/1?a=1&amp;amp;b=2&quot;&gt;Pay day&lt;/a&gt;"
    guid = b'<guid isPermaLink="false">http://hr.test/change-7</guid>'
    reading = read_file(
        b"<rss><item>%b<description>%b</description></item></rss>" % (guid, entry), content_type="text/xml"
    )
    assert (reading.text, reading.links) == ("Pay day", [Link("http://hr.test/1?a=1&b=2")])
    assert reading.content_type == "application/rss+xml"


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


def test_a_file_with_no_text_says_why():
    assert "no text" in read_file(samples.docx("")).remark
    assert "INTRANET_OCR" in read_file(samples.scan("Fire drill")).remark
    assert read_file(samples.docx("x")).remark == ""


@pytest.mark.parametrize(
    ("body", "date"),
    [
        (samples.pdf("x", info="/ModDate(D:20190304120000+08'00')/CreationDate(D:20010101)"), "2019-03-04T04:00"),
        (samples.pdf("x", info="/ModDate(D:16010101)/CreationDate(D:20010203)"), "2001-02-03T00:00"),
        (samples.pdf("x", info="/ModDate(D:29990101)"), None),
        (rb"{\rtf1{\info{\revtim\yr2015\mo6\dy7\hr8\min9}}x}", "2015-06-07T08:09"),
        (
            samples.with_parts(samples.odt("x"), {"meta.xml": "<m><date>2012-01-02T03:04:05.123456789</date></m>"}),
            "2012-01-02T03:04",
        ),
        (
            samples.with_parts(
                samples.docx("x"), {"docProps/core.xml": "<p><modified>2020-05-06T07:08:00Z</modified></p>"}
            ),
            "2020-05-06T07:08",
        ),
        (b"Date: Tue, 1 Mar 2022 10:00:00 +0100\n" + samples.mail("x", "y"), "2022-03-01T09:00"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_is_dated_by_its_own_properties(body, date):
    moment = read_file(body).modified_at
    assert (moment and time.strftime("%Y-%m-%dT%H:%M", time.gmtime(moment))) == date


@pytest.mark.parametrize(
    "title",
    [
        "Untitled Document",
        "Unbenanntes Dokument",
        "Documento sin título",
        "Без названия",
        "无标题文档",
        "無題ドキュメント",
        "Folie 1",
        "Слайд 1",
        "Nouvelle page 1",
        "Classeur1",
        "????",
        "PowerPoint-Präsentation",
        "Presentación de PowerPoint",
        "(anonymous)",
        "draft3.docx",
    ],
)
def test_placeholder_titles_give_way(title):
    assert best_title(title, "Fire drill", text="Fire drill at noon") == "Fire drill"


@pytest.mark.parametrize(
    "title", ["Building 1", "Form T2", "Room 214", "2024", "PowerPoint tips", "Title IX", "标题格式"]
)
def test_titles_that_an_author_wrote_stay(title):
    assert best_title(title, "Fire drill", text="Leave the building") == title


@pytest.mark.parametrize(
    ("label", "settings", "is_kept"),
    [
        ("{pdf}", {"ocr": "eng", "archives": True}, True),
        ("pdf/1", {}, False),
        ("{pdf} ocr=off", {}, True),
        ("{pdf} ocr=off", {"ocr": "eng"}, False),
        ("{pdf} ocr=eng", {"ocr": "eng"}, True),
        ("{pdf} ocr=eng", {"ocr": "eng+deu"}, False),
        ("{pdf} ocr=eng", {}, True),
        ("{mail} archives=off", {}, True),
        ("{mail} archives=off", {"archives": True}, False),
        ("{mail} pdf/1", {}, False),
    ],
)
def test_only_a_file_that_would_gain_is_read_again(label, settings, is_kept):
    label = label.format(pdf=formats.PDF.label, mail=formats.MAIL.label)
    assert formats.is_current(label, **settings) == is_kept


@pytest.mark.parametrize("form", ["pdf", "docx", "xlsx", "pptx", "odt", "rtf", "doc", "xls", "ppt"])
def test_a_damaged_file_gives_text_or_a_reason(form):
    whole = getattr(samples, form)("annual leave")
    chance = random.Random(form)
    for _ in range(40):
        data = bytearray(whole)
        for _ in range(4):
            data[chance.randrange(8, min(len(data), 4000))] = chance.randrange(256)
        reading = read_file(bytes(data))
        assert reading.text or reading.remark or reading.refusal.detail
        assert not reading.refusal or "could not be read" not in reading.refusal.detail


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
@pytest.mark.parametrize(("lines", "is_cut"), [(90, False), (120, True)])
def test_a_text_that_is_cut_says_so(name, lines, is_cut, monkeypatch):
    for module in ("text", "draft", "read"):
        monkeypatch.setattr(f"intranet_crawler.extract.{module}.MAX_TEXT_CHARS", 500)
    monkeypatch.setattr("intranet_crawler.extract.text._PIECE_CHARS", 50)
    reading = read_file((b"<p>word\n" if name == "a.html" else b"word      \n\n") * lines, name)
    assert (len(reading.text), "first 500 characters" in reading.remark) == ((499, True) if is_cut else (449, False))


@pytest.mark.parametrize(("name", "reason"), [("Help.CHM", "unreadable"), ("a.one", "unreadable"), ("a.bin", "media")])
def test_a_document_of_a_kind_that_is_not_read_is_no_media(name, reason):
    assert read_file(bytes(range(256)), name).refusal.reason == reason


def test_links_that_are_left_out_are_remarked_on(monkeypatch):
    for module in ("links", "read"):
        monkeypatch.setattr(f"intranet_crawler.extract.{module}.MAX_LINKS", 3)
    assert "after the first 3" in read_file(b"".join(b'<a href="%d">x</a>' % n for n in range(5)), "a.html").remark


@pytest.mark.parametrize(
    ("page", "is_captcha"),
    [
        ('请输入验证码<input id="v"><img src="/system/createimage.jsp"><input type="button">', True),
        ('<form><div class="g-recaptcha"></div><button>Go on</button></form>', True),
        ('Write to us<textarea></textarea><input><img src="captcha.png">', False),
        ('<input type="password"><img src="captcha.png">', False),
        ('<input name="q"><img src="qrcode.png">Your security code comes by post.', False),
    ],
)
def test_a_captcha_asks_for_nothing_else(page, is_captcha):
    assert read_file(f"<html>{page}".encode()).is_captcha is is_captcha
