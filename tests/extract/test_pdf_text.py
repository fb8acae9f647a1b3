import textwrap

import pytest

from tests.extract.pdf_pages import by_rows, line, lines, read_pages

# Only the opening of a file is measured word by word.
OPENING = lines(*["one two three four five six seven eight nine ten"] * 12)
CANTEEN = (
    "The canteen serves hot meals from noon until two on every working day, and cold ones until it closes. Staff pay"
    " with their cards, which can be topped up at the machine by the door or from their own desks."
)
POST = (
    "Letters are collected from each floor twice a day and leave the building at five. Parcels must be brought to"
    " the post room in person, where they are weighed and charged to the department of the sender."
)
KEYS = (
    "Keys are lent by the porter against a signature and must come back the same evening. Anyone who loses one"
    " should say so at once, since the lock will have to be changed before the building closes for the night."
)


def shown(operators):
    return f"BT /F 12 Tf 72 700 Td {operators} ET"


def raised(mark):
    return f"/F 7 Tf 5 Ts ({mark}) Tj /F 12 Tf 0 Ts"


@pytest.mark.parametrize(
    ("operators", "text"),
    [
        (r"[(M) -111 (\4) 444 (uller caf) -111 (\3) 444 (e au lait)] TJ", "Müller café au lait"),
        (r"[(Mu) 444 (\4) -111 (ller)] TJ", "Müller"),
        (r"[(Mart) 27 (\3) 305 (\5n)] TJ", "Martín"),
        (r"[(gar) -83 (\6) 416 (con)] TJ", "garçon"),
        (r"(in Koln today) Tj 22.5 0 Td (\4) Tj", "in Köln today"),
        (r"(it\3s x^y) Tj", "it´s x^y"),
    ],
)
def test_an_accent_joins_the_letter_that_it_is_drawn_on(operators, text):
    assert read_pages(shown(operators)).text == text


@pytest.mark.parametrize(
    ("operators", "text"),
    [
        (r"[(a speci\1 ) 278 (c \2) 278 ( oor of it)] TJ", "a specific floor of it"),
        ("[(a half ) 120 (day)] TJ", "a half day"),
        (f"(on leave) Tj {raised(12)} (, in 2019) Tj {raised(3)}", "on leave 12, in 2019 3"),
        (f"{raised(4)} (See below) Tj", "4 See below"),
        (f"(of 40 m) Tj {raised(2)}", "of 40 m2"),
        (f"(on the 21) Tj {raised('st')}", "on the 21st"),
        ("(room A305 has CO) Tj /F 7 Tf -2 Ts (2) Tj", "room A305 has CO2"),
    ],
)
def test_words_part_where_they_are_seen_to(operators, text):
    assert read_pages(shown(operators)).text == text
    assert read_pages(OPENING, shown(operators)).text.endswith(f"ten\n{text}")


def test_a_second_mark_stays_on_its_letter_though_it_is_drawn_over_the_next():
    page = shown(r"[(mi\10) -111 (\3) 444 (n nam)] TJ")
    assert read_pages(page, unicodes={8: ord("ê"), 3: 0x300}).text == "miền nam"


def test_an_accent_that_is_drawn_after_a_hyphen_leaves_no_word_broken():
    page = shown(r"[(in Koln the depart-) 6400 (\4)] TJ")
    assert read_pages(page + line("ment meets", y=686)).text == "in Köln the department meets"


def test_false_spaces_at_the_start_have_the_whole_file_measured():
    page = shown("[(hand ) 278 (book)] TJ")
    assert read_pages(page, OPENING, page).text.count("handbook") == 2


@pytest.mark.parametrize("claim", [0, 0xE00A, 0xFFFD])
@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        (r"The \1rst \2oor", "The first floor"),
        (r"a lea\2et on the \1eld", "a leaflet on the field"),
    ],
)
def test_a_ligature_with_no_character(drawn, text, claim):
    assert read_pages(line(drawn), unicodes={1: claim, 2: claim}).text == text


def test_a_ligature_that_the_substitute_font_lacks():
    reading = read_pages(line(r"Sta\12 in the o\13ce"), unicodes={10: 0, 11: 0})
    assert reading.text == "Staff in the office"


def test_a_bullet_or_an_apostrophe_with_no_character_is_no_ligature():
    assert read_pages(line(r"\10item isn\11t"), unicodes={8: 0, 9: 0}).text == "item isnt"


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        (["the depart-", "ment"], "the department"),
        (["ANNUAL RE-", "PORT"], "ANNUAL REPORT"),
        (["to Baden-", "Baden by e-", "mail in mid-", "2031."], "to Baden-Baden by e-mail in mid-2031."),
        (["a state-of-", "the-art lab"], "a state-of-the-art lab"),
        (["a long-", "term or long-term"], "a long-term or long-term"),
        (["with or with-", "out: out, without"], "with or without: out, without"),
        (["a part-", "time post, a part-", "ner"], "a part-time post, a partner"),
        (["a rota-", "based plan"], "a rota-based plan"),
        (["a badge-", "controlled door and a badge"], "a badge-controlled door and a badge"),
        (["the Ein-", "und Ausgang"], "the Ein- und Ausgang"),
        (["a list -", "of things"], "a list -\nof things"),
        (["the depart-", "17"], "the depart-\n17"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(drawn, text):
    assert read_pages(lines(*drawn)).text == text


def test_a_file_that_breaks_no_words_keeps_its_hyphens():
    reading = read_pages(lines("an e-", "mail, an X-", "ray, a U-", "turn and a follow-", "up"))
    assert reading.text.endswith("follow-up")


def test_an_ending_is_joined_among_any_number_of_compounds():
    reading = read_pages(lines("an e-", "mail, an X-", "ray, a U-", "turn and a regis-", "tration"))
    assert reading.text.endswith("registration")


@pytest.mark.parametrize("drop", [0, 5])
@pytest.mark.parametrize("texts", [[CANTEEN, POST], [CANTEEN, POST, KEYS]])
def test_columns_that_are_drawn_by_rows_are_read_one_by_one(texts, drop):
    columns = [textwrap.wrap(text, 110 // len(texts)) for text in texts]
    heading = "Services of the building, for all the staff who work in it and for their guests"
    reading = read_pages(line(heading, y=730) + by_rows(*columns, drop=drop) + line("Page 1", y=40))
    assert " ".join(reading.text.split()) == " ".join([heading, *texts, "Page 1"])


@pytest.mark.parametrize("turn", ["0 1 -1 0 800 0 cm ", "0 -1 1 0 -150 700 cm "])
def test_a_page_that_is_drawn_sideways_is_read_as_an_upright_one(turn):
    columns = by_rows(textwrap.wrap(CANTEEN, 55), textwrap.wrap(POST, 55))
    assert " ".join(read_pages(turn + columns).text.split()) == f"{CANTEEN} {POST}"
    assert read_pages(turn + shown(f"(on leave) Tj {raised(12)}")).text == "on leave 12"


def test_chinese_columns_that_are_drawn_by_rows():
    left = "食堂每个工作日中午十二点到两点供应热餐，其余时间只供应冷餐。"
    left += "员工刷卡付款，饭卡可以在门口的机器上充值，也可以在自己的电脑上办理。"
    right = "信件每天从各楼层收取两次，下午五点统一寄出。"
    right += "包裹须由本人送到收发室称重，费用记在寄件人所在部门的账上，月底由财务处统一结算。"
    reading = read_pages(by_rows(textwrap.wrap(left, 16), textwrap.wrap(right, 16)))
    assert reading.text.replace("\n", "") == left + right


@pytest.mark.parametrize(
    "rows",
    [
        [(f"Head of the {name} department, main site", f"Deputy for the {name} office, annex") for name in "ABCDE"],
        [(f"spare parts for the pumps in hall {n}, boxed", f"{n},250.00") for n in range(6)],
        [(f"open_file, close_file_{n}", f"opens or closes the file in slot {n}, if any") for n in range(6)],
    ],
)
def test_the_rows_of_a_table_stay_whole(rows):
    assert read_pages(by_rows(*zip(*rows, strict=True))).text.split("\n") == list(map(" ".join, rows))


def test_cells_of_prose_stay_in_their_rows():
    cells = [textwrap.wrap(text, 55)[:3] for text in (CANTEEN, POST, KEYS, CANTEEN)]
    text = read_pages(by_rows(*cells[:2]) + by_rows(*cells[2:], y=660)).text
    assert text.index("Letters are") < text.index("Keys are")


@pytest.mark.parametrize("shift", [0xE000, 0x2700, 0x80], ids=["private", "dingbats", "latin-1"])
def test_a_page_of_implausible_characters_is_left_for_ocr(shift):
    reading = read_pages(line(KEYS[:60]), unicodes={code: shift + code for code in range(33, 127)})
    assert "INTRANET_OCR" in reading.remark and "ocr=off" in reading.reader


def test_dots_rules_and_code_are_plausible():
    assert not read_pages(
        lines("=" * 60, "if [ $# -gt 1 ]; then echo ${x} | tee <in >out & fi; ls *?!", "*" * 60)
    ).remark
    assert not read_pages(line("Contents " + "." * 60), unicodes={ord("."): 0xE000}).remark


def test_pages_that_are_left_out_are_remarked_on(monkeypatch):
    monkeypatch.setattr("intranet_crawler.extract.pdf.reader.MAX_PDF_PAGES", 2)
    assert read_pages(line("one"), line("two")).remark == ""
    reading = read_pages(line("one"), line("two"), line("three"))
    assert (reading.text, reading.remark) == ("one\ntwo", "Only the first 2 of its 3 pages were read.")


def test_positions_of_pages_and_of_bookmarked_sections():
    reading = read_pages(
        lines("Handbook", "1 Leave", "Ask first."),
        "",
        lines("Chapter 2: Pay 3", "Then go.", "2 Pay", "Monthly."),
        lines("Yearly?", "A map"),
        bookmarks=[("Leave", 0), ("2. Pay", 2), ("Not in the text", 3)],
    )
    assert [(each.number or each.name, reading.text[each.start : each.end]) for each in reading.positions] == [
        (1, "Handbook\n1 Leave\nAsk first."),
        ("Leave", "1 Leave\nAsk first.\nChapter 2: Pay 3\nThen go."),
        (3, "Chapter 2: Pay 3\nThen go.\n2 Pay\nMonthly."),
        ("2. Pay", "2 Pay\nMonthly."),
        (4, "Yearly?\nA map"),
    ]
