import pytest

from intranet_crawler.extract.titles import SizedLine, file_title, title_lines
from tests.extract.pdf_pages import line, lines, read_pages

BODY = "The fee for a visitor is paid at the gate, where the porter gives out the permits."


def title_of(*opening, stated=""):
    sized = [SizedLine(*each) for each in (*opening, (BODY, 11))]
    return file_title([stated], sized, "", "\n".join(each.text for each in sized))


@pytest.mark.parametrize(
    ("stated", "is_kept"),
    [
        ("Permit scheme", True),
        ("Fee schedule", True),
        ("", False),
        ("Untitled", False),
        ("Template for The Layout", False),
        ("70412 18..33", False),
        ("visitor_v2", False),
    ],
)
def test_a_title_in_the_properties_must_share_something_with_the_text(stated, is_kept):
    assert title_of(("Parking", 20), stated=stated) == (stated if is_kept else "Parking")


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ([("Estates Office", 14), ("Rules for the", 20), ("Car Park*", 20)], "Rules for the Car Park"),
        ([("7", 60), ("Chapter 7", 30), ("Parking", 20)], "Parking"),
        ([("东山大学文件", 36), ("关于调整停车", 22), ("收费的通知", 22)], "关于调整停车收费的通知"),
        ([("停 车\u3000通 知", 22)], "停车通知"),
        ([("Table of Contents", 20), ("Parking", 14)], ""),
        ([("Parking", 12)], ""),
        ([("东山科技有限公司", 26), ("停车管理制度", 20)], "东山科技有限公司 停车管理制度"),
        ([("Acme Ltd.", 26), ("Parking Rules", 20)], "Acme Ltd. Parking Rules"),
        ([("东山有限公司", 26), ("Dongshan Co., Ltd", 22), ("停车制度", 20)], "东山有限公司 停车制度"),
        ([("ACME", 26), ("Parking Rules", 20)], "ACME Parking Rules"),
        ([("PARKING", 26), ("1. Who may park", 14)], "PARKING"),
        ([("Permit for ______", 20)], "Permit for"),
        ([("Parking", 20), ("1st", 40)], "Parking"),
        ([(BODY, 11)] * 20 + [("Conclusions", 20)], ""),
    ],
)
def test_large_type(opening, title):
    assert title_of(*opening) == title


def test_a_title_that_shares_nothing_is_better_than_none():
    assert title_of(stated="Budget 2031") == "Budget 2031"


@pytest.mark.parametrize("stated", ["70412 18..33", "scan0001.jpg", "905_run_b", "10811.exe"])
def test_a_code_is_a_worse_title_than_the_name_of_the_file(stated):
    assert read_pages(line(BODY), info=f"/Title({stated})").title == "file.pdf"


def test_a_bold_first_line_is_a_better_title_than_the_name_of_another_file():
    page = "BT /B 12 Tf 72 730 Td (Permits for visitors) Tj ET " + lines(BODY, BODY)
    assert read_pages(page, info="/Title(my-first-draft)").title == "Permits for visitors"


def test_a_title_may_follow_a_cover_with_no_text():
    title_page = line("Parking", y=740, size=22) + line(BODY)
    assert read_pages("", title_page).title == "Parking"
    assert read_pages(line(BODY), title_page).title == "file.pdf"


@pytest.mark.parametrize(
    ("shown", "title"),
    [
        ("(Permits for visitors)", "Permits for visitors"),
        ("(Please note:)", "file.pdf"),
        ("(Name) -9000 (Room) -9000 (Telephone)", "file.pdf"),
    ],
)
def test_a_bold_first_line_of_a_pdf_file(shown, title):
    assert read_pages(f"BT /B 12 Tf 72 730 Td [{shown}] TJ ET " + lines(BODY, BODY)).title == title


def test_the_lines_of_a_title_are_found_for_a_pipeline_that_edits_them():
    assert title_lines("Notes on Ann Lee", ["Notes", "Notes on", "Ann Lee*", "She left."]) == slice(1, 3)
    assert title_lines("李安", ["李 安", "她走了。"]) == slice(0, 1)


@pytest.mark.parametrize("turn", ["", "0 1 -1 0 800 0 cm "])
def test_the_title_of_a_pdf_file_is_at_the_top_however_it_is_drawn(turn):
    watermark = "BT /F 60 Tf 0.7 0.7 -0.7 0.7 100 300 Tm (DRAFT) Tj ET "
    scaled = "BT /F 1 Tf 20 0 0 20 72 560 Tm (Visitors and) Tj 0 -1.2 Td (their cars) Tj ET "
    page = turn + lines(BODY, BODY, y=480) + line("Fees", y=400, size=20) + watermark + scaled
    assert read_pages(page).title == "Visitors and their cars"


def test_a_subject_and_keywords_are_hints():
    assert read_pages(line(BODY), info="/Subject(Parking)/Keywords(cars, bikes)").hints == "Parking\ncars, bikes"
