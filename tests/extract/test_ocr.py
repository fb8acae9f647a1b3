import time

import pytest

from intranet_crawler.errors import ConfigError
from intranet_crawler.extract import formats
from intranet_crawler.extract.ocr import check_ocr
from tests.extract import samples
from tests.extract.pdf_pages import line, lines, read_pages
from tests.extract.samples import read_file
from tests.support.programs import require


def test_a_scan_in_a_mail_is_read():
    require("tesseract", "tesseract-ocr")
    body = samples.mail("Notice", "Attached.", [("a.pdf", samples.scan("The library closes at noon"))])
    assert formats.has_unread_scans(read_file(body))
    reading = read_file(body, ocr="eng")
    assert reading.members[0].text == "The library closes at noon"
    assert formats.is_current(reading.reader, ocr="eng")


def test_a_page_that_ocr_reads_has_its_large_type_for_a_title():
    require("tesseract", "tesseract-ocr")
    page = line("Winter Hours", y=740, size=24) + lines("The library closes at noon on Fridays,", "and opens by eight.")
    reading = read_pages(page, unicodes={code: 0xE000 + code for code in range(33, 127)}, ocr="eng")
    assert reading.title == "Winter Hours"
    assert reading.text.splitlines()[1:] == ["The library closes at noon on Fridays,", "and opens by eight."]


@pytest.mark.parametrize("text", ["", "typed"])
def test_a_blank_page_and_a_typed_one_are_no_scans(text):
    assert not formats.has_unread_scans(read_file(samples.pdf(text)))


def test_pages_that_the_time_does_not_reach_are_counted():
    reading = read_file(samples.scan("x"), ocr="eng", deadline=time.monotonic() - 1)
    assert "unread: 1. INTRANET_OCR_TIMEOUT" in reading.remark


def test_a_scan_is_tried_again_after_an_error(monkeypatch):
    monkeypatch.setenv("PATH", "")
    reading = read_file(samples.scan("x"), ocr="eng")
    assert reading.remark.startswith("OCR failed") and formats.has_unread_scans(reading)


def test_what_is_missing_is_named(monkeypatch):
    require("tesseract", "tesseract-ocr")
    check_ocr({"eng"})
    with pytest.raises(ConfigError, match=r"no language xyz_old.*tesseract-ocr-xyz-old"):
        check_ocr({"eng", "xyz_old"})
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ConfigError, match="apt-get install tesseract-ocr tesseract-ocr-eng"):
        check_ocr({"eng"})
