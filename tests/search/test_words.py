"""A word is found however a page writes it, and the very word comes first."""

import pytest

from intranet_crawler.search import numerals

# The query, the page's text, and what is highlighted.
FOUND = [
    ("parental leave", "See ParentalLeavePolicy", ["ParentalLeave"]),
    ("http", "An XMLHttpRequest", ["Http"]),
    ("305", "综合楼A305室", ["305"]),
    ("A305", "Room A-305", ["A-305"]),
    ("iso 9001", "ISO9001 audit", ["ISO9001"]),
    ("TravelPolicy", "The travel policy", ["travel policy"]),
    ("helpdesk", "Call the help desk", ["help desk"]),
    ("help desks", "Call the helpdesk", ["helpdesk"]),
    ("login", "How to log in", ["log in"]),
    ("log in", "Your login", ["login"]),
    ("pharma*", "Pharmacology, not a farm", ["Pharmacology"]),
    ("accounti*", "Account for accounting", ["accounting"]),
    ("02079460321", "Lodge: (020) 7946-0321", ["020) 7946-0321"]),
    ("01632 960888", "Desk: 01632960888", ["01632960888"]),
    ("0207 946 0321", "Room 12 020 7946 0321", ["020 7946 0321"]),
    ("+442079460321", "Lodge: +44 (0)20 7946 0321", ["44 (0)20 7946 0321"]),
    ("+44 (0)20 7946 0321", "Lodge: +442079460321", ["442079460321"]),
    ("+33199001234", "+33 (0)1 99 00 12 34", ["33 (0)1 99 00 12 34"]),
    ("0199001234", "01.99.00.12.34", ["01.99.00.12.34"]),
    ("1250", "It costs £1,250.", ["1,250"]),
    ("£1,250,000", "1250000 pounds", ["1250000"]),
    ("1250.50", "1 250,50 €", ["1 250,50"]),
    ("12500元", "补贴12,500元", ["12,500元"]),
    ("15000", "上限为1.5万", ["1.5万"]),
    ("30,000元", "上限为3万元", ["3万元"]),
    ("1.5万元", "上限为15,000元", ["15,000元"]),
    ("3万", "上限为30000", ["30000"]),
    ("PO20240173", "Order PO-2024-0173", ["PO-2024-0173"]),
    ("3楼", "财务处在三楼办公", ["三楼"]),
    ("三楼", "财务处在3楼办公", ["3楼"]),
    ("第十二届", "第12届运动会", ["第12届"]),
    ("2024年", "二〇二四年", ["二〇二四年"]),
    ("两千元", "2000元", ["2000元"]),
    ("مكتبة", "مَكْتَبَة الجامعة", ["مَكْتَبَة"]),
    ("احمد 3", "أحمـد ٣", ["أحمـد", "٣"]),
    ("שלום", "שָׁלוֹם", ["שָׁלוֹם"]),
    ("οδος", "Η οδός", ["οδός"]),
    ("елка", "Ёлка", ["Ёлка"]),
    ("हिन्दी", "हिन्दी भाषा", ["हिन्दी"]),
    ("Auflage", "Die Auf\u200clage", ["Auf\u200clage"]),
    ("liai\u200dson", "A liaison", ["liaison"]),
]
NOT_FOUND = [
    ("therapist", "the rapist"),
    ("formats", "The form at the desk"),
    ("1250", "12.50"),
    ("15000", "15万"),
    ("10.10.110.11", "10.101.10.11"),
    ('"helpdesk"', "help desk"),
    ('"pharma*"', "pharmacology"),
    ("office -pharma*", "pharmacology office"),
    ("p*", "pharmacology"),
    ("fs", "PDFs"),
    ("हिन", "हिन्दी"),
]


@pytest.mark.parametrize(("query", "text", "highlighted"), FOUND)
def test_found(shelf, query, text, highlighted):
    shelf.add("/", text)
    for match in ("all", "best"):
        results = shelf.search(query, match=match)
        (hit,) = results.hits
        assert (hit.missing, results.corrected) == ([], None)
        assert [hit.snippet[start:end] for start, end in hit.highlights] == highlighted


@pytest.mark.parametrize(("query", "text"), NOT_FOUND)
def test_not_found(shelf, query, text):
    shelf.add("/", text)
    assert shelf.found(query) == []


def test_both_spellings_are_found_and_the_typed_one_first(shelf):
    shelf.add("/apart", "Call the help desk")
    shelf.add("/joined", "Call the new helpdesk")
    assert shelf.found("helpdesk") == ["/joined", "/apart"]
    assert shelf.found("help desk") == ["/apart", "/joined"]


def test_a_numeral_inside_a_question(shelf):
    shelf.add("/third", "3楼有打印机")
    shelf.add("/fourth", "4楼有打印机")
    first = shelf.search("请问三楼有打印机吗", match="best").hits[0]
    assert (first.url[-6:], first.missing) == ("/third", [])


def test_a_number_in_chinese_reads_back_as_itself():
    for number in map(str, [*range(1200), *range(1200, 10**8, 99_991)]):
        for han in numerals.in_han(number):
            assert numerals.HAN_NUMERAL.fullmatch(han)
            assert numerals.in_digits(han) == number


def test_a_file_is_found_by_its_folders(shelf):
    for url in ("/Aurora/minutes.txt", "/ProjectZephyr/minutes.txt", "/财务/old.zip#Zephyr/plan.txt"):
        shelf.add(url, f"Text {len(url)}", content_type="text/plain")
    assert shelf.found("zephyr minutes") == ["/ProjectZephyr/minutes.txt"]
    assert shelf.found("財務 zephyr") == ["/财务/old.zip#Zephyr/plan.txt"]


QUESTIONS = """
请假怎么办 請假怎麼辦 为什么请假 怎么样请假 请假咋办 何时请假 在哪请假 谁请假 我想知道请假制度
请假多少钱 請假是多少 请假需要多久 请假多长时间 请假有多长 几点请假 請假有幾個 能不能请假 我可不可以请假
请假几天 请假多少次
"""


@pytest.mark.parametrize("question", QUESTIONS.split())
def test_a_chinese_question_word_finds_nothing(shelf, question):
    shelf.add("/faq", QUESTIONS.replace("请假", "，").replace("請假", "，").replace("制度", ""))
    shelf.add("/leave", "员工请假制度")
    assert [(hit.url[-6:], hit.missing) for hit in shelf.search(question, match="best").hits] == [("/leave", [])]


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("许多少年", "少年"),
        ("多伦多大学", "大学"),
        ("解析几何", "几何"),
        ("茶几尺寸", "茶几"),
        ("功能不能用", "功能"),
        ("任何时间", "时间"),
        ("还有多少年假", "年假"),
    ],
)
def test_a_word_is_not_cut_for_a_question_word(shelf, query, word):
    shelf.add("/", f"关于{word}的说明")
    (hit,) = shelf.search(query, match="best").hits
    assert [hit.snippet[start:end] for start, end in hit.highlights] == [word]


def test_how_much_is_no_part_of_the_subject(shelf):
    shelf.add("/thanks", "Many thanks, and much luck")
    shelf.add("/lunch", "Lunch costs four pounds")
    assert shelf.found("how much is lunch", match="best") == ["/lunch"]


@pytest.mark.parametrize(
    ("query", "word", "apart"), [("B超", "含B超检查", "B 楼超市，B 区"), ("A型", "血是A型的", "型号 A 或 B")]
)
def test_a_letter_is_part_of_a_chinese_word(shelf, query, word, apart):
    shelf.add("/apart", apart)
    shelf.add("/word", word)
    assert shelf.found(query, match="best")[0] == "/word"


@pytest.mark.parametrize("rivals", [1, 120])
def test_the_very_word_comes_before_its_stem(shelf, rivals):
    for n in range(rivals):
        shelf.add(f"/{n}", f"Your account {n}: reset an account, or lock an account.")
    shelf.add("/exact", "The accounting office is upstairs, and is open to all staff on each working day.")
    assert shelf.found("accounting")[:2] == ["/exact", "/0"]


def test_a_repeated_word_counts_more(shelf):
    shelf.add("/desk", "The front desk")
    shelf.add("/pension", "The pension plan")
    assert shelf.found("front desk pension", match="best") == ["/desk", "/pension"]
    first, second = shelf.search("Pension? front desk: pension, pension, pension", match="best").hits
    assert (first.url[-8:], second.missing) == ("/pension", ["Pension"])


@pytest.mark.parametrize(
    ("typed", "corrected"),
    [("canten", "canteen"), ("lookin", "looking"), ("holday", "holiday"), ("accountin", "accounting"), ("wifi", None)],
)
def test_a_typo_is_corrected_among_words_as_spelt(shelf, typed, corrected):
    for n in range(3):
        shelf.add(f"/{n}", f"We cant hold account {n}, as we are looking. A wife")
    shelf.add("/food", "The canteen of accounting has Wi-Fi. Look in front on a holiday.")
    assert shelf.search(typed, match="best").corrected == corrected


def test_a_real_word_is_searched_as_typed_and_another_suggested(shelf):
    shelf.add("/", "We design things in the office")
    results = shelf.search("resign", match="best")
    assert (results.hits, results.corrected, results.suggested) == ([], None, "design")
    results = shelf.search("resign ofice", match="best")
    assert (results.corrected, results.suggested) == ("resign office", "design office")
    assert shelf.search("designs", match="best").suggested is None


@pytest.mark.parametrize(
    ("query", "suggested"), [("acid leak", None), ("dog leak", "dog lead"), ("acid wish", None), ("wish", None)]
)
def test_a_suggestion_fits_the_other_words_and_is_no_stop_word(shelf, query, suggested):
    shelf.add("/spills", "Cover acid with sand")
    shelf.add("/pets", "Keep your dog on a lead")
    assert shelf.search(query, match="best").suggested == suggested
